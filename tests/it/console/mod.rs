//! The console's files and routes, and `clarigate demo`. The pages are tested in tests/browser.

mod demo;
mod routes;
