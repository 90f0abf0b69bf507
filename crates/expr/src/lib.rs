//! JSON values, the expression language and templates.

mod error;
mod value;

pub use error::{Error, closest};
pub use value::{Array, Number, Object, Value};
