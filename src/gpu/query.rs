//! Waiting for a query. Asking for its result outright never returns on a driver that does not answer.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use glow::HasContext;

use super::Gpu;

/// Sleeping sooner would leave the GPU idle for a share of the wait that shows in its times.
const BUSY_WAIT: Duration = Duration::from_millis(10);
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
#[error("the driver does not answer its {0} queries, even after all its work is finished")]
pub(super) struct Unanswered(&'static str);

impl Gpu {
    /// Needs OpenGL 3.3.
    pub(super) fn answer_to(&self, query: glow::Query, kind: &'static str) -> Result<u64> {
        if !self.answers(query)? {
            // The work may just be long.
            self.finish();
            if !self.answers(query)? {
                bail!(Unanswered(kind));
            }
        }
        // SAFETY: the query is alive, and its result is there.
        Ok(unsafe { self.gl().get_query_parameter_u64(query, glow::QUERY_RESULT) })
    }

    fn answers(&self, query: glow::Query) -> Result<bool> {
        let started = Instant::now();
        // SAFETY: the query is alive, and OpenGL refuses one that was never issued.
        while unsafe { self.gl().get_query_parameter_u32(query, glow::QUERY_RESULT_AVAILABLE) } == 0 {
            match started.elapsed() {
                waited if waited < BUSY_WAIT => std::thread::yield_now(),
                waited if waited < PATIENCE => std::thread::sleep(waited / 200),
                _ => return self.check("waiting for a query").map(|()| false),
            }
        }
        Ok(true)
    }
}
