//! JSON values, the expression language and templates.
