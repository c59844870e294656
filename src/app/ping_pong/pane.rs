//! One format's simulation and its picture. The cells are read back to be shown, which any context can do.

use anyhow::Result;
use egui::{Color32, ColorImage, Image, RichText, Sense, TextureHandle, TextureOptions, Ui, vec2};
use glam::Vec2;

use crate::app::live_tab::Bench;
use crate::app::live_times::LiveTimes;
use crate::app::{theme, widgets};
use crate::experiments::ping_pong::{Design, Field, Rule, Simulation, Storage, Swap};
use crate::gpu::Target;
use crate::oit::heat_colour;

/// The difference view spans this many powers of ten below 1.
const DECADES: u8 = 8;

pub struct Pane {
    pub storage: Storage,
    pub colour: Color32,
    /// The simulation, and its cells as last read.
    pub state: Result<(Simulation, Field)>,
    pub times: LiveTimes,
    stalled: bool,
    picture: Option<TextureHandle>,
}

impl Pane {
    pub fn new(bench: &Bench, rule: Rule, storage: Storage, colour: Color32, start: &Field) -> Self {
        let design = Design { rule, storage, target: Target::TwoD, swap: Swap::TwoFbos, size: start.size };
        let state = Simulation::new(&mut bench.compiler(), design).map(|simulation| (simulation, start.clone()));
        let mut pane = Self { storage, colour, state, times: LiveTimes::of_last(60), stalled: false, picture: None };
        pane.edit(|_| {});
        pane
    }

    pub fn advance(&mut self, bench: &Bench, passes: u32) {
        let Ok((simulation, cells)) = &mut self.state else { return };
        let ran =
            self.times.run(&bench.gpu, bench.clock, passes, |frame| frame.pass("pass", |pass| simulation.step(pass)));
        match ran.and_then(|()| simulation.read()) {
            // Life repeats itself without having stalled.
            Ok(next) => (self.stalled, *cells) = (simulation.design.rule == Rule::Diffusion && next == *cells, next),
            Err(error) => self.state = Err(error),
        }
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Field)) {
        let Ok((simulation, cells)) = &mut self.state else { return };
        change(cells);
        self.stalled = false;
        if let Err(error) = simulation.load(cells) {
            self.state = Err(error);
        }
    }

    /// Gives the place being painted, if any.
    pub fn show(&mut self, ui: &mut Ui, side: f32, exact: &Field, difference: bool) -> Option<Vec2> {
        ui.horizontal(|ui| {
            widgets::swatch(ui, self.colour);
            ui.label(RichText::new(self.storage.to_string().to_uppercase()).strong());
            if let Ok((simulation, _)) = &self.state {
                ui.weak(format!("{} bits stored", simulation.precision.stored_bits()));
            }
        });
        let (_, cells) = self.state.as_ref().inspect_err(|error| widgets::fault(ui, error)).ok()?;
        let image = picture_of(cells, difference.then_some(exact));
        let picture = self.picture.insert(ui.ctx().load_texture("cells", image, TextureOptions::NEAREST));
        let image = Image::new((picture.id(), vec2(side, side))).alt_text(format!("The {} cells", self.storage));
        let response = ui.add(image.sense(Sense::drag())).on_hover_cursor(egui::CursorIcon::Crosshair);
        ui.horizontal(|ui| {
            ui.label(format!("{} is off by {:.1e}", self.storage, cells.furthest_from(exact)))
                .on_hover_text("The furthest cell from the CPU's double-precision run, on a scale of 0 to 1.");
            if self.stalled {
                ui.colored_label(theme::WARNING, "stalled")
                    .on_hover_text("Every change is now smaller than half a stored step, and is rounded away.");
            }
        });
        let from_corner = (response.interact_pointer_pos()? - response.rect.left_bottom()) / side;
        ui.request_repaint();
        Some(Vec2::new(from_corner.x, -from_corner.y))
    }
}

fn picture_of(cells: &Field, against: Option<&Field>) -> ColorImage {
    let [width, height] = cells.size.as_usizevec2().into();
    let colour = |cell: usize| {
        let rgb = |field: &Field| [0, 1, 2].map(|channel| field.values[cell * field.channels + channel]);
        let Some(exact) = against else { return theme::colour(rgb(cells).map(|level| (level * 255.0).round() as u8)) };
        let error = rgb(cells).into_iter().zip(rgb(exact)).map(|(one, other)| (one - other).abs()).fold(0.0, f64::max);
        error_colour(error)
    };
    ColorImage::new([width, height], (0..height).rev().flat_map(|y| y * width..(y + 1) * width).map(colour).collect())
}

fn error_colour(error: f64) -> Color32 {
    theme::colour(heat_colour((1.0 + error.log10() / f64::from(DECADES)).clamp(0.0, 1.0) as f32))
}

pub fn legend(ui: &mut Ui) {
    ui.horizontal(|ui| {
        for decade in (0..=DECADES).rev().step_by(2) {
            let error = 0.1f64.powi(decade.into());
            widgets::swatch(ui, error_colour(error));
            widgets::note(ui, &if decade == 0 { "1".into() } else { format!("{error:.0e}") }, theme::QUIET);
        }
    });
}
