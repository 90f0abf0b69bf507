//! Tests of the real binary, against peers on loopback.

mod api;
mod cli;
mod durability;
mod models;
mod payments;
mod registry;
mod support;
