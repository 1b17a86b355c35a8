//! `clarigate eval`.
