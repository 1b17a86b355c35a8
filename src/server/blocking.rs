//! Keeps work on large bodies off the I/O threads, and its memory from piling up.

use std::ffi::c_long;
use std::sync::{LazyLock, Mutex};

use mimalloc::sys::mi_option_purge_delay as PURGE_DELAY;
use tokio::runtime::{Handle, RuntimeFlavor};

use super::lock;

/// Work on more bytes than this is kept off the I/O threads.
pub const LARGE: usize = 256 << 10;

/// Runs `work`. If `bytes` is large, other connections first move to another thread.
pub fn run_blocking_if_large<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if bytes > LARGE && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread {
        let _job = LargeJob::start();
        tokio::task::block_in_place(work)
    } else {
        work()
    }
}

/// The allocator keeps freed pages for a moment, which spares ordinary requests their page faults.
/// Large jobs on many threads would pile up such pages, so while one runs they go back at once.
struct LargeJob;

static RUNNING: Mutex<usize> = Mutex::new(0);
static USUAL_DELAY: LazyLock<c_long> = LazyLock::new(|| mimalloc::option_get(PURGE_DELAY));

impl LargeJob {
    fn start() -> Self {
        LazyLock::force(&USUAL_DELAY);
        let mut running = lock(&RUNNING);
        *running += 1;
        mimalloc::option_set(PURGE_DELAY, 0);
        Self
    }
}

impl Drop for LargeJob {
    fn drop(&mut self) {
        let mut running = lock(&RUNNING);
        *running -= 1;
        if *running == 0 {
            mimalloc::option_set(PURGE_DELAY, *USUAL_DELAY);
        }
    }
}
