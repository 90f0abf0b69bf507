//! The journal of effects, and the daily budgets that they draw on.
//!
//! Each write here may be sent twice, since a caller that hears of a failure cannot know that nothing was committed.

use hawker_flow::{Attempt, Ending, Intent, OverBudget, Usdc};
use jiff::Timestamp;

use crate::sql::{Param, Row, Statement, optional_json, params, run_each, sql};
use crate::writer::{Db, Insert};
use crate::{AgentId, Result, RunId, Store, WorkspaceId};

const DAY_SECONDS: i64 = 86_400;

const WRITE_ATTEMPT: Insert = Insert {
    head: "INSERT INTO attempts (run_id, path, attempt, request_hash, repeatable, reserved, cost, reopened, written_at,
        failure, output) VALUES",
    tail: "ON CONFLICT (run_id, path, attempt) DO UPDATE
        SET cost = excluded.cost, written_at = excluded.written_at, failure = excluded.failure, output = excluded.output",
};

/// A daily limit, and whose it is.
#[derive(Clone, Debug)]
pub struct Budget<Id> {
    pub of: Id,
    pub limit: Usdc,
}

/// The budgets that a run's spending counts against. A draft run has no agent.
#[derive(Clone, Debug)]
pub struct Payers {
    pub workspace: Budget<WorkspaceId>,
    pub agent: Option<Budget<AgentId>>,
}

impl Payers {
    fn each(&self) -> impl Iterator<Item = (&str, Usdc)> {
        let agent = self.agent.as_ref().map(|agent| (agent.of.as_str(), agent.limit));
        agent.into_iter().chain([(self.workspace.of.as_str(), self.workspace.limit)])
    }

    async fn left(&self, db: &mut Db, day: i64) -> Result<Usdc> {
        let mut left = Usdc::MAX;
        for (spender, limit) in self.each().collect::<Vec<_>>() {
            left = left.min(limit - spent(db, spender, day).await?);
        }
        Ok(left)
    }

    fn add(&self, millionths: i64, day: i64) -> Vec<Statement> {
        let text = "INSERT INTO spending (spender, day, amount) VALUES ($1, $2, $3)
            ON CONFLICT (spender, day) DO UPDATE SET amount = spending.amount + $3";
        self.each().map(|(spender, _)| sql!(text, spender, day, millionths)).collect()
    }
}

impl Store {
    /// What the tighter of the budgets has left on the day of `now`.
    pub async fn budget_left(&self, payers: &Payers, now: Timestamp) -> Result<Usdc> {
        payers.left(&mut *self.readers.acquire().await?, day_of(now)).await
    }

    /// What an agent or a workspace has spent and reserved on the day of `now`.
    pub async fn spent_today(&self, spender: &str, now: Timestamp) -> Result<Usdc> {
        spent(&mut *self.readers.acquire().await?, spender, day_of(now)).await
    }

    /// Records the intent and reserves its cost, both or neither.
    pub async fn begin_attempt(
        &self,
        run: &RunId,
        intent: &Intent,
        payers: &Payers,
        now: Timestamp,
    ) -> Result<Result<(), OverBudget>> {
        let row = attempt_row(run, intent, None, now)?;
        if intent.reserved.is_zero() {
            return self.writer.insert(&WRITE_ATTEMPT, row).await.map(Ok);
        }
        let mut writes = payers.add(intent.reserved.millionths() as i64, day_of(now));
        writes.push(WRITE_ATTEMPT.statement(&row));
        let data = (find_open(run, intent), payers.clone(), intent.reserved, writes);
        let begun = self.writer.change(data, move |db, (open, payers, reserved, writes)| {
            Box::pin(async move {
                if open.clone().first(&mut *db, |_| Ok(())).await?.is_some() {
                    return Ok(Ok(()));
                }
                if payers.left(db, day_of(now)).await? < *reserved {
                    return Ok(Err(OverBudget));
                }
                run_each(db, writes).await.map(Ok)
            })
        });
        begun.await
    }

    /// Records the ending, and gives back what it did not use to the day of its reservation.
    pub async fn finish_attempt(
        &self,
        run: &RunId,
        intent: &Intent,
        ending: &Ending,
        payers: &Payers,
        now: Timestamp,
    ) -> Result<()> {
        let row = attempt_row(run, intent, Some(ending), now)?;
        let unused = (intent.reserved - ending.cost).millionths() as i64;
        if unused == 0 {
            return self.writer.insert(&WRITE_ATTEMPT, row).await;
        }
        let finish = WRITE_ATTEMPT.statement(&row);
        let data = (find_open(run, intent), payers.clone(), finish);
        let finished = self.writer.change(data, move |db, (open, payers, finish)| {
            Box::pin(async move {
                let Some(begun) = open.clone().first(&mut *db, |row| row.get("written_at")).await? else {
                    return Ok(());
                };
                finish.clone().run(&mut *db).await?;
                run_each(db, &payers.add(-unused, day_of(begun))).await
            })
        });
        finished.await
    }

    pub async fn journal(&self, run: &RunId) -> Result<Vec<Attempt>> {
        sql!("SELECT * FROM attempts WHERE run_id = $1 ORDER BY path, attempt", run).all(&self.readers, read).await
    }
}

pub(crate) fn day_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(DAY_SECONDS)
}

async fn spent(db: &mut Db, spender: &str, day: i64) -> Result<Usdc> {
    let find = sql!("SELECT amount FROM spending WHERE spender = $1 AND day = $2", spender, day);
    Ok(find.first(db, |row| row.get("amount")).await?.unwrap_or_default())
}

fn find_open(run: &RunId, intent: &Intent) -> Statement {
    let text = "SELECT written_at FROM attempts
        WHERE run_id = $1 AND path = $2 AND attempt = $3 AND failure IS NULL AND output IS NULL";
    sql!(text, run, &intent.path, intent.attempt)
}

fn attempt_row(run: &RunId, intent: &Intent, ending: Option<&Ending>, now: Timestamp) -> Result<Vec<Param>> {
    let Intent { path, attempt, request_hash, reserved, repeatable } = intent;
    let cost = ending.map_or(*reserved, |ending| ending.cost);
    let failure = optional_json(ending.and_then(|ending| ending.result.as_ref().err()))?;
    let output = ending.and_then(|ending| ending.result.as_ref().ok());
    Ok(params![run, path, *attempt, request_hash, *repeatable, *reserved, cost, false, now, failure, output])
}

fn read(row: &Row) -> Result<Attempt> {
    let intent = Intent {
        path: row.get("path")?,
        attempt: row.get("attempt")?,
        request_hash: row.get("request_hash")?,
        reserved: row.get("reserved")?,
        repeatable: row.get("repeatable")?,
    };
    let result = row.get::<Option<_>>("output")?.map(Ok).or(row.json::<Option<_>>("failure")?.map(Err));
    let cost = row.get("cost")?;
    Ok(Attempt { intent, ending: result.map(|result| Ending { cost, result }), reopened: row.get("reopened")? })
}
