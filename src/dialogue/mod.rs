//! The gate as a library: one conversation, in process.
