//! The three simulations and the CPU's, kept in step.

use glam::{UVec2, Vec2};

use super::pane::Pane;
use crate::app::live_tab::Bench;
use crate::app::theme;
use crate::experiments::ping_pong::{Field, Rule, Storage};

const SIZE: UVec2 = UVec2::splat(96);
const BRUSH_RADIUS: f32 = 0.06;

pub struct Run {
    pub rule: Rule,
    pub exact: Field,
    pub panes: [Pane; 3],
    pub passes: u64,
}

impl Run {
    pub fn start(bench: &Bench, rule: Rule) -> Self {
        let exact = if rule == Rule::Life { Field::noise(rule, SIZE, 4) } else { Field::discs(SIZE, 4) };
        let formats =
            [(Storage::Rgba2, theme::ERROR), (Storage::Rgba8, theme::WARNING), (Storage::Rgba32f, theme::GOOD)];
        let panes = formats.map(|(storage, colour)| Pane::new(bench, rule, storage, colour, &exact));
        Self { rule, exact, panes, passes: 0 }
    }

    pub fn advance(&mut self, bench: &Bench, passes: u32) {
        self.panes.iter_mut().for_each(|pane| pane.advance(bench, passes));
        (0..passes).for_each(|_| self.exact = self.exact.after(self.rule));
        self.passes += u64::from(passes);
    }

    pub fn paint(&mut self, centre: Vec2, level_of: impl Fn(usize) -> Option<f64>) {
        let stroke = |field: &mut Field| field.paint(centre, BRUSH_RADIUS, &level_of);
        stroke(&mut self.exact);
        self.panes.iter_mut().for_each(|pane| pane.edit(stroke));
    }
}
