//! A worker that stays up with one case, and draws a picture whenever it is asked. Nothing here waits for it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use super::process::Worker;
use super::protocol::{Ending, Order, Reply, Task};
use super::{LiveFrame, Params, Plan, Recipe};
use crate::gpu::Clock;

pub struct LiveWorker {
    requests: mpsc::Sender<Value>,
    frames: mpsc::Receiver<Result<LiveFrame>>,
    cancel: Arc<AtomicBool>,
}

impl LiveWorker {
    pub fn start(recipe: Recipe, params: Params, device: Option<usize>) -> Self {
        let ((requests, requested), (drawn, frames)) = (mpsc::channel(), mpsc::channel());
        let cancel = Arc::new(AtomicBool::new(false));
        let is_cancelled = Arc::clone(&cancel);
        let serve = move |drawn: &mpsc::Sender<_>| {
            let mut worker = Worker::start()?;
            let mut ask = |task| match worker.ask(&Order { device, task }, Plan::THOROUGH.timeout, &is_cancelled) {
                Some(Reply::NoDevice(reason) | Reply::Refused(reason) | Reply::Ended(Ending { reason, .. })) => {
                    bail!(reason)
                }
                reply => reply.ok_or_else(|| anyhow!("it was stopped")),
            };
            let clock = if let Reply::Described(_, clock) = ask(Task::Describe)? { clock } else { Clock::Wall };
            ask(Task::Keep(Box::new(recipe), params))?;
            for input in requested {
                let Reply::Drawn(frame, _) = ask(Task::Draw(input, clock))? else {
                    bail!("the worker answered another question")
                };
                let _ = drawn.send(Ok(frame));
            }
            Ok(())
        };
        std::thread::spawn(move || serve(&drawn).map_err(|error| drawn.send(Err(error)).is_ok()));
        Self { requests, frames, cancel }
    }

    /// Each request gets one frame, unless an error ends the worker.
    pub fn request(&self, input: Value) {
        let _ = self.requests.send(input);
    }

    pub fn poll(&self) -> Option<Result<LiveFrame>> {
        match self.frames.try_recv() {
            Err(mpsc::TryRecvError::Disconnected) => Some(Err(anyhow!("the worker has ended"))),
            frame => frame.ok(),
        }
    }
}

/// Also kills a worker that hangs.
impl Drop for LiveWorker {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}
