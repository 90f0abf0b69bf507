//! The life of a run on a server.

mod admit;
mod control;
mod export;
mod history;
mod host;
mod inspect;
mod live;
mod object;
mod read;
mod recover;
mod sold;
mod state;
mod task;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hawker_expr::Value;
use hawker_flow::Program;
use hawker_store::{RunHead, RunId, Sale};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use admit::Started;
pub use history::RecordedStep;
pub(crate) use host::RunHost;
pub use inspect::LoopItem;
use live::Live;
pub use object::{RunDetail, RunListing, RunObject};
pub use read::Event;
pub use task::{Stage, Task};

const SHUTDOWN_GRACE: Duration = Duration::from_secs(30);
/// After the grace no effect starts, and those in flight have this long to end with a known outcome.
const LAST_EFFECTS: Duration = Duration::from_secs(2);
const LAST_WRITES: Duration = Duration::from_secs(1);
const FIRST_STORE_RETRY: Duration = Duration::from_millis(20);
const SLOWEST_STORE_RETRY: Duration = Duration::from_secs(1);

/// All that it takes to run, or to run again.
pub(crate) struct Plan {
    pub head: RunHead,
    pub program: Arc<Program>,
    pub input: Value,
    pub sale: Option<Sale>,
    /// How many calls between agents led to it. A recovery or a resume counts from nothing.
    pub hops: u32,
}

/// The runs of this process.
pub(crate) struct Runs {
    /// Those that are on disk as unfinished, or about to be.
    live: Mutex<HashMap<RunId, Arc<Live>>>,
    slots: Arc<Semaphore>,
    recovery_reads: Semaphore,
    tasks: TaskTracker,
    stop_by: OnceLock<Instant>,
    /// Tells the runs that are left to make way for the next server.
    hand_over: CancellationToken,
}

impl Runs {
    pub fn new(limit: usize) -> Self {
        let slots = Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        let (tasks, hand_over) = (TaskTracker::new(), CancellationToken::new());
        let recovery_reads = Semaphore::new(recover::READS_AT_ONCE);
        Self { live: Mutex::default(), slots, recovery_reads, tasks, stop_by: OnceLock::new(), hand_over }
    }

    pub async fn drain(&self) {
        self.tasks.close();
        let deadline = *self.stop_by.get_or_init(|| Instant::now() + SHUTDOWN_GRACE);
        tokio::time::timeout_at(deadline + LAST_EFFECTS, self.tasks.wait()).await.ok();
        self.hand_over.cancel();
        tokio::time::timeout_at(deadline + LAST_EFFECTS + LAST_WRITES, self.tasks.wait()).await.ok();
    }

    fn is_past_grace(&self) -> bool {
        self.stop_by.get().is_some_and(|deadline| Instant::now() >= *deadline)
    }

    pub fn free_slots(&self) -> usize {
        self.slots.available_permits()
    }

    fn find(&self, id: &RunId) -> Option<Arc<Live>> {
        self.live.lock().get(id).cloned()
    }
}

/// Asks the database until it answers.
pub(crate) async fn until_ok<T, E: Display, F: Future<Output = Result<T, E>>>(run: Option<&RunId>, ask: impl Fn() -> F) -> T {
    let mut pause = FIRST_STORE_RETRY;
    loop {
        match ask().await {
            Ok(answer) => return answer,
            Err(error) if pause == FIRST_STORE_RETRY => {
                tracing::error!(run = run.map(display), %error, "waiting for the database");
            }
            Err(_) => {}
        }
        tokio::time::sleep(pause).await;
        pause = SLOWEST_STORE_RETRY.min(pause * 2);
    }
}
