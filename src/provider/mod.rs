//! Upstream calls and fallback.
