//! The cap on open connections, and who makes room when it is reached.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

/// Places past the cap, in which a caller is told that the server is full, or is given its health.
pub const SPARE_CONNECTIONS: usize = 128;

pub struct Places {
    limit: usize,
    regular: Arc<Pool>,
    spare: Arc<Pool>,
}

struct Pool {
    free: Arc<Semaphore>,
    wanted: Notify,
    /// How long a new connection is left alone, so that its request can arrive.
    grace: Duration,
}

pub struct Place {
    pub is_spare: bool,
    pool: Arc<Pool>,
    _permit: Option<OwnedSemaphorePermit>,
}

impl Places {
    pub fn new(limit: usize) -> Self {
        let pool = |size, grace| Arc::new(Pool { free: Arc::new(Semaphore::new(size)), wanted: Notify::new(), grace });
        Self {
            limit,
            regular: pool(limit, Duration::from_secs(1)),
            spare: pool(SPARE_CONNECTIONS, Duration::from_millis(100)),
        }
    }

    pub fn taken(&self) -> usize {
        self.limit - self.regular.free.available_permits()
    }

    /// At the cap, every regular place is asked back. When the spare ones are gone too, the oldest of those is.
    pub async fn take(&self) -> Place {
        if let Ok(permit) = self.regular.free.clone().try_acquire_owned() {
            return Place { is_spare: false, pool: self.regular.clone(), _permit: Some(permit) };
        }
        self.regular.wanted.notify_waiters();
        if self.spare.free.available_permits() == 0 {
            self.spare.wanted.notify_one();
        }
        let permit = self.spare.free.clone().acquire_owned().await.ok();
        Place { is_spare: true, pool: self.spare.clone(), _permit: permit }
    }
}

impl Place {
    pub async fn asked_back(&self) {
        tokio::time::sleep(self.pool.grace).await;
        self.pool.wanted.notified().await;
    }
}
