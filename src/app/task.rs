//! Work on another thread, so that the window never waits for it.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

pub struct Task<T> {
    thread: JoinHandle<Result<T>>,
    started: Instant,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self { thread: std::thread::spawn(work), started: Instant::now() }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits if it is not finished.
    pub fn outcome(self) -> Result<T> {
        self.thread.join().unwrap_or_else(|_| Err(anyhow!("the work stopped on an internal error")))
    }
}
