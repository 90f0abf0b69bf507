//! The runs that a server starts by itself: the occurrences of schedules, and the `onError` flows of failed runs.

use hawker_flow::Schedule;
use jiff::Timestamp;

use crate::sql::{Row, Statement, sql};
use crate::{AgentId, AgentRecord, Result, RunId, Store};

const ALERTS_AT_ONCE: u32 = 256;

/// A run that is owed. Its [`Claim`](crate::Claim) crosses it off, in the commit that records the run.
#[derive(Clone, Debug)]
pub enum Duty {
    /// Stands for all the occurrences from `due` until just before `next`.
    Occurrence {
        agent: AgentId,
        due: Timestamp,
        next: Option<Timestamp>,
    },
    Alert {
        failed: RunId,
    },
}

impl Duty {
    pub(crate) fn done_by(&self, run: &RunId) -> Vec<Statement> {
        let mut writes = vec![self.cross_off()];
        if let Self::Occurrence { agent, .. } = self {
            writes.push(sql!("UPDATE schedules SET last_run = $2 WHERE agent_id = $1", agent, run));
        }
        writes
    }

    fn cross_off(&self) -> Statement {
        match self {
            Self::Occurrence { agent, due, next } => {
                sql!("UPDATE schedules SET next_at = $3 WHERE agent_id = $1 AND next_at = $2", agent, *due, *next)
            }
            Self::Alert { failed } => sql!("UPDATE runs SET alert = 0 WHERE id = $1", failed),
        }
    }
}

pub struct DueSchedule {
    pub agent: AgentId,
    pub version: u32,
    pub cron: String,
    pub timezone: String,
    pub due: Timestamp,
    /// Its previous run is unfinished.
    pub busy: bool,
}

impl Store {
    /// The longest overdue first.
    pub async fn due_schedules(&self, now: Timestamp) -> Result<Vec<DueSchedule>> {
        let text =
            "SELECT agent_id, cron, timezone, next_at, (SELECT version FROM agents WHERE id = agent_id) AS version,
            (SELECT COUNT(*) FROM runs WHERE id = last_run AND status = 'running') AS busy
            FROM schedules WHERE next_at <= $1 ORDER BY next_at";
        sql!(text, now).all(&self.readers, read_due).await
    }

    /// The oldest few failed runs whose `onError` flow has yet to start.
    pub async fn due_alerts(&self) -> Result<Vec<RunId>> {
        let text = "SELECT id FROM runs WHERE alert = 1 AND status = 'error' ORDER BY id LIMIT $1";
        sql!(text, ALERTS_AT_ONCE).all(&self.readers, |row| row.get("id")).await
    }

    /// Crosses a duty off without a run.
    pub async fn waive(&self, duty: &Duty) -> Result<()> {
        self.writer.run(duty.cross_off()).await.map(drop)
    }
}

/// A schedule that stays the same keeps its place, so that a launch loses no occurrence that is due.
pub(crate) fn set_schedule(agent: &AgentRecord, schedule: Option<&Schedule>) -> Statement {
    let Some(schedule) = schedule else { return sql!("DELETE FROM schedules WHERE agent_id = $1", &agent.id) };
    let text = "INSERT INTO schedules (agent_id, cron, timezone, next_at) VALUES ($1, $2, $3, $4)
        ON CONFLICT (agent_id) DO UPDATE SET cron = $2, timezone = $3, next_at = $4
        WHERE schedules.cron <> $2 OR schedules.timezone <> $3";
    sql!(text, &agent.id, schedule.cron(), schedule.timezone(), schedule.next_after(agent.updated_at))
}

fn read_due(row: &Row) -> Result<DueSchedule> {
    Ok(DueSchedule {
        agent: row.get("agent_id")?,
        version: row.get("version")?,
        cron: row.get("cron")?,
        timezone: row.get("timezone")?,
        due: row.get("next_at")?,
        busy: row.get("busy")?,
    })
}
