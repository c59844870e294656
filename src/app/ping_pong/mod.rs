//! The Ping-pong tab: one simulation in three formats, beside the CPU's in double precision.

mod pane;
mod run;

use egui::{Slider, Ui};
use egui_plot::{Legend, Line, LineStyle, Plot};
use strum::VariantArray;

use self::run::Run;
use super::live_tab::{self, Bench, Transport};
use super::{live_times, theme, widgets};
use crate::experiments::ping_pong::{Field, Rule};
use crate::gpu::Need;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
enum Brush {
    White,
    Red,
    Green,
    Blue,
    Black,
}

impl Brush {
    fn level(self, channel: usize) -> f64 {
        f64::from(self == Self::White || [Self::Red, Self::Green, Self::Blue].get(channel) == Some(&self))
    }
}

pub struct PingPongTab {
    rule: Rule,
    transport: Transport,
    passes_a_frame: u32,
    brush: Brush,
    difference: bool,
    /// Where the user is painting, as a share of a picture from its bottom left.
    stroke: Option<glam::Vec2>,
    run: Option<Run>,
}

impl Default for PingPongTab {
    fn default() -> Self {
        Self {
            rule: Rule::Diffusion,
            transport: Transport::default(),
            passes_a_frame: 1,
            brush: Brush::White,
            difference: false,
            stroke: None,
            run: None,
        }
    }
}

impl PingPongTab {
    pub fn show(&mut self, ui: &mut Ui, bench: &Bench) {
        if bench.controls(ui, Need::Framebuffers, |ui| self.controls(ui)) {
            self.advance(ui, bench);
        }
        live_tab::stage(ui, |ui| {
            let Some(run) = &mut self.run else { return };
            widgets::section(ui, &format!("Pass {}", run.passes));
            let side = (ui.available_width() / 3.0 - 8.0).min(ui.available_height() - 190.0).max(16.0);
            ui.columns(run.panes.len(), |columns| {
                for (ui, pane) in columns.iter_mut().zip(&mut run.panes) {
                    self.stroke = pane.show(ui, side, &run.exact, self.difference).or(self.stroke);
                }
            });
            widgets::section(ui, "Red, along the middle row");
            profile(ui, run);
        });
    }

    /// A format that the device lacks is no error.
    pub fn error(&self) -> Option<&anyhow::Error> {
        let mut errors = self.run.as_ref()?.panes.iter().filter_map(|pane| pane.state.as_ref().err());
        errors.find(|error| !error.is::<crate::gpu::Unsupported>())
    }

    fn controls(&mut self, ui: &mut Ui) {
        widgets::section(ui, "Simulation");
        let tooltip = "The fragment shader of each pass: the mean of five cells, or Conway's Life in each channel.";
        widgets::row(ui, "Rule", tooltip, true, |ui| widgets::one_of(ui, &mut self.rule, Rule::VARIANTS));
        widgets::row(ui, "Passes", "Draws from one texture into the other, for each frame shown.", true, |ui| {
            ui.add(Slider::new(&mut self.passes_a_frame, 1..=32).logarithmic(true))
        });
        self.transport.show(ui, "pass");

        widgets::section(ui, "Picture");
        let tooltip = "Drag on any picture to upload this colour into all three textures.";
        widgets::row(ui, "Paint", tooltip, true, |ui| widgets::one_of(ui, &mut self.brush, Brush::VARIANTS));
        ui.checkbox(&mut self.difference, "Difference from double precision")
            .on_hover_text("Compares each texture with the same passes on the CPU. The GPU's work stays the same.");
        if self.difference {
            pane::legend(ui);
        }

        live_times::heading(ui);
        for pane in self.run.iter().flat_map(|run| &run.panes) {
            pane.times.show(ui, &format!("{}: a ", pane.storage), pane.colour);
        }
    }

    fn advance(&mut self, ui: &Ui, bench: &Bench) {
        let restart = std::mem::take(&mut self.transport.restart);
        self.run.take_if(|run| restart || run.rule != self.rule);
        let run = self.run.get_or_insert_with(|| Run::start(bench, self.rule));
        if let Some(centre) = self.stroke.take() {
            run.paint(centre, |channel| Some(self.brush.level(channel)));
        }
        if std::mem::take(&mut self.transport.step) {
            run.advance(bench, 1);
        } else if !self.transport.paused {
            run.advance(bench, self.passes_a_frame);
            ui.request_repaint();
        }
    }
}

/// Stalling shows here as a line that the CPU's leaves behind.
fn profile(ui: &mut Ui, run: &Run) {
    let reds = |field: &Field| -> Vec<[f64; 2]> {
        let row = field.values.chunks(field.size.x as usize * field.channels).nth(field.size.y as usize / 2);
        (0..).zip(row.into_iter().flatten().step_by(field.channels)).map(|(x, &red)| [f64::from(x), red]).collect()
    };
    let plot = Plot::new("profile").legend(Legend::default()).x_axis_label("cell").include_y(0.0);
    plot.sense(egui::Sense::hover()).allow_zoom(false).allow_scroll(false).show(ui, |plot| {
        for pane in &run.panes {
            if let Ok((_, cells)) = &pane.state {
                plot.line(Line::new(pane.storage.to_string(), reds(cells)).color(pane.colour).width(2.0));
            }
        }
        plot.line(Line::new("double", reds(&run.exact)).color(theme::TEXT).style(LineStyle::dotted_dense()));
    });
}
