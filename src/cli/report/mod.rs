//! `clarigate report`.
