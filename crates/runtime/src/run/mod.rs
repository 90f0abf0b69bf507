//! The life of a run on a server.

mod admit;
mod control;
mod history;
mod host;
mod live;
mod object;
mod read;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hawker_expr::Value;
use hawker_flow::Program;
use hawker_store::{RunHead, RunId};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tokio_util::task::TaskTracker;

pub use admit::Started;
pub use history::RecordedStep;
use live::Live;
pub use object::{RunDetail, RunListing, RunObject};
pub use read::Event;

const SHUTDOWN_GRACE: Duration = Duration::from_secs(30);

/// All that it takes to run, or to run again.
pub(crate) struct Plan {
    pub head: RunHead,
    pub program: Arc<Program>,
    pub input: Value,
}

/// The runs of this process.
pub(crate) struct Runs {
    /// Those that are on disk as unfinished, or about to be.
    live: Mutex<HashMap<RunId, Arc<Live>>>,
    slots: Arc<Semaphore>,
    tasks: TaskTracker,
    stop_by: OnceLock<Instant>,
}

impl Runs {
    pub fn new(limit: usize) -> Self {
        let slots = Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        Self { live: Mutex::default(), slots, tasks: TaskTracker::new(), stop_by: OnceLock::new() }
    }

    pub async fn drain(&self) {
        self.tasks.close();
        let deadline = *self.stop_by.get_or_init(|| Instant::now() + SHUTDOWN_GRACE);
        tokio::time::timeout_at(deadline, self.tasks.wait()).await.ok();
    }

    fn find(&self, id: &RunId) -> Option<Arc<Live>> {
        self.live.lock().get(id).cloned()
    }
}
