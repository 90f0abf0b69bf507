//! What survives a crash, a failing database and a full disk, and how a server is operated.

mod backup;
mod crashes;
mod formats;
#[cfg(target_os = "linux")]
mod full_disk;
mod load;
mod metrics;
mod recovery;
mod retention;
mod shop;
#[cfg(debug_assertions)]
mod store_faults;
