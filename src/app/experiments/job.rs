//! A measurement running beside the window.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use anyhow::Result;

use crate::app::task::Task;
use crate::measure::{self, Progress, Record, Request};

pub struct Job {
    task: Option<Task<Record>>,
    cancel: Arc<AtomicBool>,
    news: Receiver<(Record, Progress)>,
    pub progress: Progress,
}

impl Job {
    pub fn start(request: Request) -> Self {
        let (cancel, (sender, news)) = (Arc::new(AtomicBool::new(false)), mpsc::sync_channel(4));
        let flag = Arc::clone(&cancel);
        let task = Task::start(move || {
            // A minimised window reads no news, and needs only the last.
            let mut watch = |record: &Record, progress| drop(sender.try_send((record.clone(), progress)));
            measure::run(crate::experiments::catalogue, &request, &flag, &mut watch)
        });
        Self { task: Some(task), cancel, news, progress: Progress { doing: "starting".into(), ..Progress::default() } }
    }

    /// The record so far, if it has changed.
    pub fn take_news(&mut self) -> Option<Record> {
        let (record, progress) = self.news.try_iter().last()?;
        self.progress = progress;
        Some(record)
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
