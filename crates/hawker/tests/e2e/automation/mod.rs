//! Provider webhooks, schedules, `onError`, state, paging and flow tests.

mod examples;
mod on_error;
mod providers;
mod schedules;
mod state;
mod testing;
