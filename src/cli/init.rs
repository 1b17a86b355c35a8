//! `clarigate init`.
