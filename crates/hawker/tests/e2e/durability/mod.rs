//! What survives a crash, a failing database and a full disk, and how a server is operated.

mod backup;
mod crashes;
mod formats;
#[cfg(target_os = "linux")]
mod full_disk;
mod gate;
mod load;
mod metrics;
mod recovery;
mod retention;
mod shop;
#[cfg(debug_assertions)]
mod store_faults;

pub use self::formats::{newest_format, stored, use_everything};
pub use self::gate::Gate;
pub use self::shop::{Shop, all_runs_end, order};
