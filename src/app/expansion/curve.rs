//! A curve that the GPU subdivides and merges. Each generation is read back only to be checked and drawn.

use anyhow::{Result, bail};
use egui::{Color32, Pos2, Sense, Ui, vec2};

use crate::app::live_tab::Bench;
use crate::app::live_times::LiveTimes;
use crate::app::widgets;
use crate::experiments::expansion::rule::{self, Rule};
use crate::experiments::expansion::{Expander, FEWEST_VERTICES, Method, difference};

const POINTS: u32 = 17;
const HALVINGS: u32 = 6;
/// Room is found for this many generations at a time.
const PLANNED: u32 = 3 * HALVINGS;
const MOST_DOTS: usize = 400;

pub struct Curve {
    list: Vec<u32>,
    generation: u32,
    /// With its method, and the generation up to which it has room.
    expander: Option<(Expander, Method, u32)>,
    pub times: LiveTimes,
    pub error: Option<anyhow::Error>,
}

impl Default for Curve {
    fn default() -> Self {
        Self { list: rule::circle(POINTS), generation: 0, expander: None, times: LiveTimes::of_last(1), error: None }
    }
}

impl Curve {
    pub fn step(&mut self, bench: &Bench, method: Method) {
        self.error = self.try_step(bench, method).err();
    }

    fn try_step(&mut self, bench: &Bench, method: Method) -> Result<()> {
        let spacing_of = |generation| rule::spacing(POINTS, HALVINGS, generation);
        let (mut expander, until) = match self.expander.take() {
            Some((expander, built, until)) if built == method && self.generation < until => (expander, until),
            _ => {
                let until = self.generation + PLANNED;
                let mut expander = Expander::new(&mut bench.compiler(), method, Rule::Curve, FEWEST_VERTICES)?;
                expander.load(&self.list, &Vec::from_iter((self.generation..until).map(spacing_of)))?;
                (expander, until)
            }
        };
        let spacing = spacing_of(self.generation);
        self.times.run(&bench.gpu, bench.clock, 1, |frame| expander.step(frame, spacing))?;
        let list = expander.output()?;
        if let Some(difference) = difference(&list, &Rule::Curve.apply(&self.list, spacing), 2) {
            bail!("the GPU's curve is wrong: {difference}");
        }
        (self.list, self.generation, self.expander) = (list, self.generation + 1, Some((expander, method, until)));
        Ok(())
    }

    pub fn show(&self, ui: &mut Ui, colour: Color32) {
        let points = rule::curve_points(&self.list);
        widgets::section(ui, &format!("Generation {}: {} points", self.generation, points.len()));
        if let Some(error) = &self.error {
            widgets::fault(ui, error);
        }
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::hover());
        let reach = points.iter().map(|point| point.abs().max_element()).fold(1.2, f64::max);
        let scale = response.rect.size().min_elem() / 2.0 / reach as f32;
        let on_screen = |point: &glam::DVec2| response.rect.center() + vec2(point.x as f32, -point.y as f32) * scale;
        let places: Vec<Pos2> = points.iter().map(on_screen).collect();
        // A line's joins would spike at the curve's sharp corners.
        for ends in places.windows(2) {
            painter.line_segment([ends[0], ends[1]], (1.5, colour));
        }
        for &place in places.iter().filter(|_| places.len() <= MOST_DOTS) {
            painter.circle_filled(place, 2.0, Color32::WHITE);
        }
    }
}
