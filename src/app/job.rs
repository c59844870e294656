//! A measurement running beside the window.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use anyhow::Result;

use crate::app::task::Task;
use crate::measure::{self, Progress, Record, Request};

/// The next record so far waits this many times as long as the last took to make, so a long sweep is not slowed.
const RESTS_PER_RECORD: u32 = 20;

pub struct Job {
    task: Option<Task<Record>>,
    cancel: Arc<AtomicBool>,
    news: Receiver<(Option<Record>, Progress)>,
    pub progress: Progress,
}

impl Job {
    pub fn start(request: Request) -> Self {
        let (cancel, (sender, news)) = (Arc::new(AtomicBool::new(false)), mpsc::sync_channel(4));
        let flag = Arc::clone(&cancel);
        let task = Task::start(move || {
            let mut next_at = Instant::now();
            let mut watch = |so_far: &dyn Fn() -> Record, progress| {
                let started = Instant::now();
                let record = (started >= next_at).then(so_far);
                next_at = next_at.max(started + started.elapsed() * RESTS_PER_RECORD);
                // A minimised window reads no news, and needs only the last.
                let _ = sender.try_send((record, progress));
                Ok(())
            };
            measure::run(crate::experiments::catalogue, &request, &flag, &mut watch)
        });
        Self { task: Some(task), cancel, news, progress: Progress { doing: "starting".into(), ..Progress::default() } }
    }

    /// The record so far, if it has changed.
    pub fn take_news(&mut self) -> Option<Record> {
        let mut latest = None;
        for (record, progress) in self.news.try_iter() {
            (latest, self.progress) = (record.or(latest), progress);
        }
        latest
    }

    pub fn outcome(&mut self) -> Option<Result<Record>> {
        self.task.take_if(|task| task.is_finished()).map(Task::outcome)
    }

    pub fn cancel(&self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

impl Drop for Job {
    /// Closing the window leaves no worker behind.
    fn drop(&mut self) {
        self.cancel();
        self.task.take().map(Task::outcome);
    }
}
