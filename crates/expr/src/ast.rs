use std::ops::Range;

use smol_str::SmolStr;

use crate::{Builtin, Value, operators::Operator};

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub kind: Kind,
    pub span: Range<usize>,
}

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Literal(Value),
    /// A name that the scope supplies.
    Variable(SmolStr),
    /// The item of an enclosing `map`, counted from the outermost.
    Item(usize),
    Member(Box<Node>, SmolStr),
    Index(Box<[Node; 2]>),
    Not(Box<Node>),
    Negate(Box<Node>),
    Binary(Operator, Box<[Node; 2]>),
    Ternary(Box<[Node; 3]>),
    Array(Vec<Node>),
    Object(Vec<(SmolStr, Node)>),
    Call(&'static Builtin, Vec<Node>),
    /// The list and the body of the lambda.
    Map(Box<[Node; 2]>),
}

impl Node {
    pub fn literal_text(&self) -> Option<&str> {
        if let Kind::Literal(value) = &self.kind { value.as_str() } else { None }
    }
}
