//! A bounded buffer between the threads that log and stderr. One thread drains it, so a blocked
//! stderr drops lines and never holds up a request.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

const MAX_WAITING_BYTES: usize = 1 << 20;
/// Lines gather for this long, so that a busy gateway makes few system calls for them.
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct LogBuffer {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    waiting: Vec<u8>,
    /// The writer has written everything, and sleeps until it is woken.
    idle: bool,
    dropped: u64,
}

impl LogBuffer {
    pub fn start(output: impl Write + Send + 'static) -> io::Result<Arc<Self>> {
        let buffer = Arc::new(Self::default());
        let writer = Arc::clone(&buffer);
        thread::Builder::new()
            .name("log".to_owned())
            .spawn(move || writer.drain_into(output))?;
        Ok(buffer)
    }

    /// The number of lines that found the buffer full.
    pub fn dropped(&self) -> u64 {
        self.queue().dropped
    }

    /// Waits until all is written, but not for an output that stays blocked.
    pub fn wait_until_written(&self, timeout: Duration) {
        let busy = |queue: &mut Queue| !queue.idle;
        drop(self.changed.wait_timeout_while(self.queue(), timeout, busy));
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, event: &[u8]) {
        let mut rest = event.strip_suffix(b"\n").unwrap_or(event);
        let mut queue = self.queue();
        if queue.waiting.len() + event.len() > MAX_WAITING_BYTES {
            queue.dropped += 1;
            return;
        }
        // One event is one line, whatever its message holds.
        while let Some(at) = memchr::memchr2(b'\n', b'\r', rest) {
            let escape = if rest[at] == b'\n' { b"\\n" } else { b"\\r" };
            queue.waiting.extend_from_slice(&rest[..at]);
            queue.waiting.extend_from_slice(escape);
            rest = &rest[at + 1..];
        }
        queue.waiting.extend_from_slice(rest);
        queue.waiting.push(b'\n');
        if std::mem::take(&mut queue.idle) {
            self.changed.notify_all();
        }
    }

    fn drain_into(&self, mut output: impl Write) {
        let mut batch = Vec::new();
        let mut reported = 0;
        loop {
            let mut queue = self.queue();
            if queue.waiting.is_empty() {
                queue.idle = true;
                self.changed.notify_all();
                let woken = self.changed.wait_while(queue, |queue| queue.idle);
                queue = woken.unwrap_or_else(PoisonError::into_inner);
            }
            std::mem::swap(&mut batch, &mut queue.waiting);
            let dropped = queue.dropped;
            drop(queue);
            // There is nowhere left to report a log that cannot be written.
            let _ = output.write_all(&batch);
            batch.clear();
            if dropped > reported {
                let lines = dropped - reported;
                tracing::warn!(lines, "log lines were dropped: stderr was not read in time");
                reported = dropped;
            }
            thread::sleep(PAUSE);
        }
    }
}

/// The formatter hands over each event in one call.
impl Write for &LogBuffer {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.push(event);
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn an_event_stays_on_one_line() {
        let (reader, writer) = io::pipe().unwrap();
        LogBuffer::start(writer).unwrap().push(b"one\r\ntwo\n");
        let line = BufReader::new(reader).lines().next().unwrap().unwrap();
        assert_eq!(line, r"one\r\ntwo");
    }

    #[test]
    fn a_blocked_output_costs_counted_lines_and_no_more_memory() {
        let (reader, writer) = io::pipe().unwrap();
        let buffer = LogBuffer::start(writer).unwrap();
        for _ in 0..5000 {
            buffer.push(&[b'x'; 999]);
        }
        assert!(buffer.queue().waiting.len() <= MAX_WAITING_BYTES + 1);
        buffer.wait_until_written(Duration::from_millis(1));

        let kept = 5000 - buffer.dropped() as usize;
        assert!(kept < 2500, "{kept}");
        let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
        assert!(lines.by_ref().take(kept).all(|line| line.len() == 999));
        buffer.push(b"again\n");
        assert_eq!(lines.next().unwrap(), "again");
    }
}
