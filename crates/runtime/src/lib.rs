//! Launches, the life of a run, and secrets.
