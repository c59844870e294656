//! A frame: a list of named passes. A pass's name is also its timer and its debug group.

use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use glow::HasContext;
use indexmap::IndexMap;

use super::{Clock, Gpu, Need, Pass, State};

/// Milliseconds by pass name, in the order of first use.
pub type PassTimes = IndexMap<String, f64>;

pub struct Frame {
    /// The context of the last pass.
    gpu: Gpu,
    /// Whether that pass was a user's calls, whose state is their own.
    is_foreign: bool,
    has_passes: bool,
    /// What the processor has spent in timed passes.
    pub processor_time: Duration,
    clock: Option<Clock>,
    /// Each moment at which the timed name changes, with the name from then on. Passes of one name in a row thus
    /// share one interval, which is how work too short for the timer is batched.
    marks: Vec<(Mark, Option<String>)>,
}

enum Mark {
    Timestamp(Gpu, glow::Query),
    Fenced(Instant),
}

impl Frame {
    pub fn timed(gpu: &Gpu, clock: Clock) -> Self {
        Self::new(gpu, Some(clock))
    }

    fn new(gpu: &Gpu, clock: Option<Clock>) -> Self {
        Self {
            gpu: gpu.clone(),
            is_foreign: false,
            has_passes: false,
            processor_time: Duration::ZERO,
            clock,
            marks: Vec::new(),
        }
    }

    /// Later passes are on this context. The change counts in no time.
    pub fn turn_to(&mut self, gpu: &Gpu) -> Result<()> {
        if !self.gpu.is(gpu) {
            if self.has_passes {
                self.time_as(None)?;
                self.gpu.check("drawing a frame")?;
            }
            (self.gpu, self.is_foreign) = (gpu.clone(), false);
        }
        Ok(())
    }

    /// A pass of a user's calls, on their context. Without a name it is not timed.
    pub fn calls(&mut self, gpu: &Gpu, name: Option<&str>, run: impl FnOnce() -> Result<()>) -> Result<()> {
        self.turn_to(gpu)?;
        self.is_foreign = true;
        self.time_as(name)?;
        let (started, outcome) = (Instant::now(), run());
        self.processor_time += if name.is_some() { started.elapsed() } else { Duration::ZERO };
        outcome
    }

    /// Runs work whose time nobody asks for, such as set-up and checks.
    pub fn once(gpu: &Gpu, record: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut frame = Self::new(gpu, None);
        record(&mut frame)?;
        frame.submit().map(drop)
    }

    pub fn pass(&mut self, name: &str, record: impl FnOnce(&mut Pass) -> Result<()>) -> Result<()> {
        self.time_as(Some(name))?;
        let (started, outcome) = (Instant::now(), self.run(name, record));
        self.processor_time += started.elapsed();
        outcome
    }

    /// A pass that is left out of the frame's time.
    pub fn untimed_pass(&mut self, name: &str, record: impl FnOnce(&mut Pass) -> Result<()>) -> Result<()> {
        self.time_as(None)?;
        self.run(name, record)
    }

    fn run(&self, name: &str, record: impl FnOnce(&mut Pass) -> Result<()>) -> Result<()> {
        let (gl, grouped) = (self.gpu.gl(), self.gpu.capabilities().has(Need::DebugOutput));
        if grouped {
            // SAFETY: debug output is present.
            unsafe { gl.push_debug_group(glow::DEBUG_SOURCE_APPLICATION, 0, name) };
        }
        let outcome = Pass::run(&self.gpu, name, record);
        if grouped {
            // SAFETY: the group was pushed above.
            unsafe { gl.pop_debug_group() };
        }
        outcome
    }

    fn time_as(&mut self, name: Option<&str>) -> Result<()> {
        self.has_passes = true;
        let current = self.marks.last().and_then(|(_, name)| name.as_deref());
        let mark = match self.clock.filter(|_| name != current) {
            None => return Ok(()),
            // SAFETY: this clock is chosen only where timer queries exist.
            Some(Clock::Gpu) => unsafe {
                let query = self.gpu.gl().create_query().map_err(Error::msg)?;
                self.gpu.gl().query_counter(query, glow::TIMESTAMP);
                Mark::Timestamp(self.gpu.clone(), query)
            },
            Some(Clock::Wall) => {
                self.gpu.finish();
                Mark::Fenced(Instant::now())
            }
        };
        self.marks.push((mark, name.map(str::to_owned)));
        Ok(())
    }

    pub fn submit(mut self) -> Result<SubmittedFrame> {
        self.time_as(None)?;
        // egui's painter does not reset all that a pass may have set.
        if !self.is_foreign {
            State::default().apply(&self.gpu);
        }
        let gl = self.gpu.gl();
        // SAFETY: a fence is made only where they exist.
        let fence = unsafe {
            let has_fences = self.gpu.capabilities().has(Need::Fences);
            let fence = has_fences.then(|| gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0).ok()).flatten();
            gl.flush();
            fence
        };
        let submitted = SubmittedFrame { frame: self, fence };
        submitted.frame.gpu.check("drawing a frame")?;
        Ok(submitted)
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        for (mark, _) in &self.marks {
            if let Mark::Timestamp(gpu, query) = mark {
                // SAFETY: this is the name's only owner.
                unsafe { gpu.gl().delete_query(*query) }
            }
        }
    }
}

pub struct SubmittedFrame {
    frame: Frame,
    fence: Option<glow::Fence>,
}

impl SubmittedFrame {
    /// Whether its times and output can be read without waiting.
    pub fn is_done(&self) -> bool {
        // SAFETY: the fence is alive.
        let status = |fence| unsafe { self.frame.gpu.gl().client_wait_sync(fence, glow::SYNC_FLUSH_COMMANDS_BIT, 0) };
        self.fence.is_none_or(|fence| status(fence) != glow::TIMEOUT_EXPIRED)
    }

    /// Waits for the frame if it is not done.
    pub fn times(self) -> Result<PassTimes> {
        let Frame { gpu, marks, .. } = &self.frame;
        let started = marks.iter().find_map(|(mark, _)| if let Mark::Fenced(at) = mark { Some(*at) } else { None });
        let nanoseconds = |mark: &Mark| match mark {
            Mark::Timestamp(gpu, query) => gpu.answer_to(*query, "timer"),
            Mark::Fenced(at) => Ok(at.duration_since(started.unwrap_or(*at)).as_nanos() as u64),
        };
        let moments = marks.iter().map(|(mark, _)| nanoseconds(mark)).collect::<Result<Vec<u64>>>()?;
        let bits = if started.is_some() { 64 } else { gpu.capabilities().timestamp_bits };
        let mut times = PassTimes::new();
        for ((_, name), interval) in marks.iter().zip(moments.windows(2)) {
            if let Some(name) = name {
                *times.entry(name.clone()).or_default() += elapsed(interval, bits) as f64 / 1e6;
            }
        }
        gpu.check("reading the timers")?;
        Ok(times)
    }
}

impl Drop for SubmittedFrame {
    fn drop(&mut self) {
        if let Some(fence) = self.fence {
            // SAFETY: this is the fence's only owner.
            unsafe { self.frame.gpu.gl().delete_sync(fence) }
        }
    }
}

/// From one reading of a counter of so many bits to the next, across its wrap.
fn elapsed(readings: &[u64], bits: u32) -> u64 {
    match bits {
        // This one never wraps, so a step back is two units' clocks disagreeing.
        64.. => readings[1].saturating_sub(readings[0]),
        _ => readings[1].wrapping_sub(readings[0]) % (1 << bits),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_interval_across_the_counters_wrap_keeps_its_length() {
        for bits in [30, 36] {
            assert_eq!(super::elapsed(&[(1 << bits) - 400, 600], bits), 1000);
        }
        assert_eq!([[5, 1005], [6, 5]].map(|readings| super::elapsed(&readings, 64)), [1000, 0]);
    }
}
