mod places;
mod properties;
mod reading;
mod rendering;

use serde_json::Value;

use super::{Format, Source};
use crate::problem::Problem;

fn source(text: impl AsRef<[u8]>, format: Format) -> Source {
    Source::parse("flow", text.as_ref(), format).unwrap()
}

fn value(text: impl AsRef<[u8]>, format: Format) -> Value {
    source(text, format).value().clone()
}

fn refusal(text: impl AsRef<[u8]>, format: Format) -> Problem {
    Source::parse("flow", text.as_ref(), format).unwrap_err()
}

fn position(problem: &Problem) -> (usize, usize) {
    (problem.line.unwrap(), problem.column.unwrap())
}
