//! The recent frames' times, and the moments at which something was changed.

use std::collections::VecDeque;

use crate::gpu::PassTimes;
use crate::measure::median;

pub const KEPT_FRAMES: usize = 400;
/// A median is of at most this many frames.
const MEDIAN_FRAMES: usize = 60;

pub struct Sample {
    pub frame: usize,
    pub passes: PassTimes,
    /// The technique's.
    pub colour: [u8; 3],
}

impl Sample {
    pub fn total(&self) -> f64 {
        self.passes.values().sum()
    }
}

pub struct Mark {
    /// The first frame after it.
    pub frame: usize,
    pub label: String,
    /// The median frame time on either side, of frames that have the same view and nothing else changed.
    pub before_ms: Option<f64>,
    pub after_ms: Option<f64>,
}

#[derive(Default)]
pub struct Timeline {
    pub samples: VecDeque<Sample>,
    /// The last stays after it has scrolled away, so that its medians can still be read.
    pub marks: VecDeque<Mark>,
    pub next_frame: usize,
    /// The first frame since the view or anything marked last changed.
    steady_from: usize,
}

impl Timeline {
    pub fn push(&mut self, passes: PassTimes, colour: [u8; 3], view_moved: bool) {
        if view_moved {
            self.steady_from = self.next_frame;
            // A mark that was followed at once by a move has nothing to compare.
            self.marks
                .back_mut()
                .filter(|mark| mark.after_ms.is_none())
                .into_iter()
                .for_each(|mark| mark.before_ms = None);
        }
        self.samples.push_back(Sample { frame: self.next_frame, passes, colour });
        self.next_frame += 1;
        if self.samples.len() > KEPT_FRAMES {
            self.samples.pop_front();
        }
        let (steady_from, steady_ms) = (self.steady_from, self.steady_median(Sample::total));
        let is_open = |mark: &&mut Mark| mark.frame == steady_from && self.next_frame <= mark.frame + MEDIAN_FRAMES;
        if let Some(mark) = self.marks.back_mut().filter(is_open) {
            mark.after_ms = steady_ms;
        }
        while self.marks.len() > 1 && self.marks[0].frame + KEPT_FRAMES < self.next_frame {
            self.marks.pop_front();
        }
    }

    pub fn mark(&mut self, label: &str) {
        let before_ms = self.steady_median(Sample::total);
        self.marks.push_back(Mark { frame: self.next_frame, label: label.into(), before_ms, after_ms: None });
        self.steady_from = self.next_frame;
    }

    /// Over the latest frames since anything changed.
    pub fn steady_median(&self, of: impl Fn(&Sample) -> f64) -> Option<f64> {
        let steady =
            self.samples.iter().rev().take(MEDIAN_FRAMES).take_while(|sample| sample.frame >= self.steady_from);
        let values: Vec<f64> = steady.map(of).collect();
        (!values.is_empty()).then(|| median(&values))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marks_medians_leave_out_frames_of_other_views() {
        let mut timeline = Timeline::default();
        let run = |timeline: &mut Timeline, frames: usize, ms: f64, moved: bool| {
            for frame in 0..frames {
                timeline.push([("resolve".to_owned(), ms)].into(), [0; 3], moved && frame == 0);
            }
        };
        run(&mut timeline, 50, 9.0, true);
        run(&mut timeline, 5, 4.0, true);
        timeline.mark("primer");
        run(&mut timeline, 5, 2.0, false);
        run(&mut timeline, 1000, 7.0, true);
        let mark = timeline.marks.back().unwrap();
        assert_eq!((mark.frame, mark.before_ms, mark.after_ms), (55, Some(4.0), Some(2.0)));
        assert_eq!((timeline.samples.len(), timeline.steady_median(Sample::total)), (KEPT_FRAMES, Some(7.0)));
    }
}
