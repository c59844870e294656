//! The pass times of small work that the window waits for.

use std::collections::VecDeque;

use anyhow::Result;
use egui::{Align, Color32, Layout, Ui};

use super::{theme, widgets};
use crate::gpu::{Clock, Frame, Gpu, PassTimes};
use crate::measure::{median, milliseconds};

/// The medians of the last few frames.
pub struct LiveTimes {
    frames: VecDeque<PassTimes>,
    kept: usize,
}

impl LiveTimes {
    pub fn of_last(frames: usize) -> Self {
        Self { frames: VecDeque::new(), kept: frames }
    }

    /// Runs a frame that does the same work `repeats` times, and keeps the time of one.
    pub fn run(
        &mut self,
        gpu: &Gpu,
        clock: Clock,
        repeats: u32,
        mut work: impl FnMut(&mut Frame) -> Result<()>,
    ) -> Result<()> {
        let mut frame = Frame::timed(gpu, clock);
        (0..repeats).try_for_each(|_| work(&mut frame))?;
        let mut times = frame.submit()?.times()?;
        times.values_mut().for_each(|ms| *ms /= f64::from(repeats));
        self.frames.push_front(times);
        self.frames.truncate(self.kept);
        Ok(())
    }

    /// A line for each pass, with `owner` before its name.
    pub fn show(&self, ui: &mut Ui, owner: &str, colour: Color32) {
        for name in self.frames.front().into_iter().flat_map(PassTimes::keys) {
            let ms = median(&Vec::from_iter(self.frames.iter().filter_map(|times| times.get(name).copied())));
            ui.horizontal(|ui| {
                widgets::swatch(ui, colour);
                ui.label(format!("{owner}{name}"));
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.monospace(milliseconds(ms)));
            });
        }
    }
}

pub fn heading(ui: &mut Ui) {
    widgets::section(ui, "Live times");
    widgets::note(
        ui,
        "Work this small is mostly overhead. For figures to quote, use the Experiments tab.",
        theme::QUIET,
    );
}
