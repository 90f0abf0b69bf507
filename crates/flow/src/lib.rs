//! The flow model, its checks and its interpreter.
