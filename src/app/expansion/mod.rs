//! The Expansion tab: letters repeated by the GPU, and a curve that it subdivides and merges.

mod curve;
mod letters;

use std::time::{Duration, Instant};

use anyhow::Result;
use egui::{TextEdit, Ui};

use self::curve::Curve;
use self::letters::Letters;
use super::live_tab::{self, Bench, Transport};
use super::{code, live_times, theme, widgets};
use crate::experiments::expansion::Method;

const METHODS: [(Method, &str); 2] = [
    (Method::Feedback, "A geometry shader emits the outputs, and transform feedback packs them into a buffer."),
    (Method::Scan, "Compute shaders count the outputs, scan the counts, and scatter to the places found."),
];

pub struct ExpansionTab {
    /// Which of the method's files is shown, and its text once that is read.
    code: (usize, Option<(&'static str, String)>),
    method: Method,
    counts: String,
    transport: Transport,
    generations_a_second: u32,
    stepped_at: Instant,
    /// With what it was made from.
    letters: Option<(Method, String, Result<Letters>)>,
    curve: Curve,
}

impl Default for ExpansionTab {
    fn default() -> Self {
        Self {
            code: (0, None),
            method: Method::Feedback,
            counts: "2, 3, 5, 2".into(),
            transport: Transport::default(),
            generations_a_second: 3,
            stepped_at: Instant::now(),
            letters: None,
            curve: Curve::default(),
        }
    }
}

impl ExpansionTab {
    pub fn show(&mut self, ui: &mut Ui, bench: &Bench) {
        if bench.controls(ui, Method::Feedback.needs(), |ui| self.controls(ui, bench)) {
            self.advance(ui, bench);
        }
        let frame = egui::Frame::new().fill(theme::WELL).inner_margin(10);
        let width = ui.available_width();
        egui::Panel::right("expansion code")
            .frame(frame)
            .default_size(width * 0.56)
            .max_size(width * 0.8)
            .show(ui, |ui| self.code(ui, bench));
        live_tab::stage(ui, |ui| {
            match &self.letters {
                Some((.., Ok(letters))) => letters.show(ui),
                Some((.., Err(error))) => widgets::fault(ui, error),
                None => {}
            }
            ui.separator();
            self.curve.show(ui, theme::colour(self.method.colour()));
        });
    }

    fn code(&mut self, ui: &mut Ui, bench: &Bench) {
        let files: &[&str] = match self.method {
            Method::Feedback => &["feedback.geom", "feedback.vert", "rule.glsl"],
            _ => &["count.comp", "scan.comp", "scatter.comp", "prefix.glsl", "rule.glsl"],
        };
        let (chosen, read) = &mut self.code;
        *chosen = (*chosen).min(files.len() - 1);
        read.take_if(|(name, _)| *name != files[*chosen]);
        let (_, text) = read.get_or_insert_with(|| {
            let text = bench.files.read(&format!("experiments/expansion/{}", files[*chosen]));
            (files[*chosen], text.map_or_else(|error| format!("{error:#}"), |own| own.text))
        });
        widgets::section(ui, &format!("The code of {}", self.method));
        let tabs = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 1.0;
            ui.horizontal_wrapped(|ui| {
                files.iter().enumerate().for_each(|(place, name)| drop(ui.selectable_value(chosen, place, *name)))
            });
        };
        code::view(ui, tabs, text, code::Language::Glsl);
    }

    pub fn error(&self) -> Option<&anyhow::Error> {
        self.letters.as_ref().and_then(|(.., letters)| letters.as_ref().err()).or(self.curve.error.as_ref())
    }

    fn controls(&mut self, ui: &mut Ui, bench: &Bench) {
        widgets::section(ui, "Method");
        let lack = |method: Method| bench.gpu.capabilities().require(method.needs()).err();
        ui.horizontal(|ui| {
            for (method, about) in METHODS {
                ui.add_enabled_ui(lack(method).is_none(), |ui| {
                    widgets::swatch(ui, theme::colour(method.colour()));
                    ui.selectable_value(&mut self.method, method, method.to_string()).on_hover_text(about);
                });
            }
        });
        if let Some(lack) = lack(Method::Scan) {
            widgets::note(ui, &format!("scan {lack}."), theme::QUIET);
        }

        widgets::section(ui, "Letters");
        let tooltip = "How many outputs A, B, C and so on each give. The list is uploaded and expanded as you type.";
        widgets::row(ui, "Counts", tooltip, true, |ui| ui.add(TextEdit::singleline(&mut self.counts)));

        widgets::section(ui, "Curve");
        self.transport.show(ui, "generation");
        widgets::row(ui, "Speed", "Generations a second, each from one buffer to the other.", true, |ui| {
            ui.add(egui::Slider::new(&mut self.generations_a_second, 1..=30).suffix(" /s"))
        });

        live_times::heading(ui);
        let colour = theme::colour(self.method.colour());
        if let Some((.., Ok(letters))) = &self.letters {
            letters.times.show(ui, "letters: ", colour);
        }
        self.curve.times.show(ui, "curve: ", colour);
    }

    fn advance(&mut self, ui: &Ui, bench: &Bench) {
        if self.letters.as_ref().is_none_or(|(method, counts, _)| (*method, counts) != (self.method, &self.counts)) {
            self.letters = Some((self.method, self.counts.clone(), Letters::expand(bench, self.method, &self.counts)));
            ui.request_repaint();
        }
        if std::mem::take(&mut self.transport.restart) {
            (self.curve, self.stepped_at) = (Curve::default(), Instant::now());
        }
        let interval = Duration::from_secs(1) / self.generations_a_second;
        if std::mem::take(&mut self.transport.step) || !self.transport.paused && self.stepped_at.elapsed() >= interval {
            self.curve.step(bench, self.method);
            self.stepped_at = Instant::now();
            ui.request_repaint();
        } else if !self.transport.paused {
            ui.request_repaint_after(interval.saturating_sub(self.stepped_at.elapsed()));
        }
    }
}
