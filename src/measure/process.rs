//! The runner's end of a worker process: starting it, waiting with a deadline, and making sure that it is gone.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::protocol::{Ending, Order, REPLY_MARK, Reply};
use super::{Cause, WORKER_COMMAND};

const POLL: Duration = Duration::from_millis(20);
/// Opening a context is not the case's doing, so it has a deadline of its own.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// A worker that leaves by itself lets the driver save its shader cache.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Worker {
    child: Child,
    replies: Receiver<Reply>,
    errors: Option<JoinHandle<String>>,
}

impl Worker {
    pub fn start() -> Result<Self> {
        Self::with(std::iter::empty())
    }

    pub fn with(environment: impl Iterator<Item = (&'static str, String)>) -> Result<Self> {
        let mut child = Command::new(crate::system::own_executable()?)
            .arg(WORKER_COMMAND)
            // NVIDIA's OpenCL compiler says nothing of a kernel that it finds in its cache.
            .env("CUDA_CACHE_DISABLE", "1")
            .envs(environment)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("a worker process could not be started")?;
        let (output, mut errors) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            let (mut output, mut line) = (BufReader::new(output), Vec::new());
            while output.read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
                if let Some(json) = std::mem::take(&mut line).strip_prefix(REPLY_MARK.as_bytes()) {
                    let unreadable =
                        |error| Reply::Ended(Ending::failed(format!("the worker's reply is unreadable: {error}")));
                    let _ = sender.send(read_reply(json, &mut output).unwrap_or_else(unreadable));
                }
            }
        });
        let errors = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = errors.read_to_end(&mut bytes);
            String::from_utf8_lossy(&bytes).into_owned()
        });
        Ok(Self { child, replies, errors: Some(errors) })
    }

    /// `None` if cancelled. A hang or a crash comes back as [`Reply::Ended`], after which the worker is of no use.
    pub fn ask(&mut self, order: &Order, timeout: Duration, cancel: &AtomicBool) -> Option<Reply> {
        self.send(Some(order));
        let (mut allowed, mut started, mut is_at_work) = (START_TIMEOUT, Instant::now(), false);
        loop {
            let reply = self.replies.recv_timeout(POLL.min(allowed));
            let (reason, cause) = match reply {
                Ok(Reply::Ready) => {
                    (allowed, started, is_at_work) = (timeout, Instant::now(), true);
                    continue;
                }
                Ok(reply) => return Some(reply),
                Err(_) if cancel.load(Ordering::Relaxed) => {
                    self.kill();
                    return None;
                }
                Err(RecvTimeoutError::Timeout) if started.elapsed() < allowed => continue,
                Err(RecvTimeoutError::Timeout) => {
                    self.kill();
                    (format!("timed out after {} s; --timeout allows more", allowed.as_secs_f64()), Cause::Hang)
                }
                Err(RecvTimeoutError::Disconnected) => (self.obituary(), Cause::Crash),
            };
            // What happens before the task, and a panic of our own, say nothing of the case.
            let has_panicked = self.child.wait().is_ok_and(|status| status.code() == Some(101));
            let cause = (is_at_work && !has_panicked).then_some(cause);
            return Some(Reply::Ended(Ending { cause, ..Ending::failed(reason) }));
        }
    }

    /// No order tells the worker to leave. A dead one shows up when its reply does not.
    fn send(&mut self, order: Option<&Order>) {
        if let (Some(input), Ok(json)) = (&mut self.child.stdin, serde_json::to_string(&order)) {
            let _ = input.write_all(format!("{json}\n").as_bytes());
        }
    }

    /// Ends it, and gives all that it wrote to standard error.
    pub fn finish(&mut self) -> String {
        self.send(None);
        self.wait_briefly();
        self.errors.take().and_then(|errors| errors.join().ok()).unwrap_or_default()
    }

    fn obituary(&mut self) -> String {
        let errors = self.finish();
        let status = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let lines: Vec<&str> = errors.lines().filter(|line| !line.trim().is_empty()).collect();
        let last_words = lines[lines.len().saturating_sub(3)..].join(" ");
        format!("the worker process crashed or was killed ({status}) {last_words}").trim_end().to_owned()
    }

    fn wait_briefly(&mut self) {
        let started = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && started.elapsed() < EXIT_TIMEOUT {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.kill();
    }

    fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read_reply(json: &[u8], rest: &mut impl Read) -> Result<Reply> {
    let mut reply = serde_json::from_slice(json)?;
    if let Reply::Drawn(frame, bytes) = &mut reply {
        frame.pixels.resize(*bytes, 0);
        rest.read_exact(&mut frame.pixels)?;
    }
    Ok(reply)
}

impl Drop for Worker {
    /// Waits, so that only one process ever has work on the GPU.
    fn drop(&mut self) {
        self.send(None);
        self.wait_briefly();
    }
}
