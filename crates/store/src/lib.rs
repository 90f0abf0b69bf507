//! All SQL, the migrations and the batching writer.
