//! A result: the question, then its charts and findings, its table, or its shaders.

use egui::{Align, Color32, Layout, RichText, ScrollArea, Ui, vec2};
use strum::VariantArray;

use super::bank_diagram::BankDiagram;
use super::{chart, inspector};
use crate::app::{theme, widgets};
use crate::experiments::banks;
use crate::measure::{Declaration, Finding, Record, Verdict};
use crate::report::{self, Cells};

const NARROWEST_CHART: f32 = 420.0;

#[derive(Clone, Copy, Default, PartialEq, strum::Display, VariantArray)]
enum Part {
    #[default]
    Findings,
    Cases,
    Shaders,
}

#[derive(Default)]
pub struct ResultView {
    part: Part,
    inspected: inspector::Selection,
    banks: BankDiagram,
}

pub fn show(ui: &mut Ui, declaration: &Declaration, record: Option<&Record>, view: &mut ResultView) {
    ui.label(RichText::new(&declaration.question).size(16.0).strong());
    if declaration.name == banks::NAME {
        view.banks.show(ui, record);
    }
    let Some(record) = record else {
        ui.add_space(8.0);
        ui.weak("Press Run to find out on this GPU, or drop a shader, an experiment file or a result here.");
        return;
    };
    ui.horizontal(|ui| {
        widgets::one_of(ui, &mut view.part, Part::VARIANTS);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(egui::Label::new(RichText::new(&record.device.renderer).weak()).truncate())
                .on_hover_text(&record.device.version);
        });
    });
    for caution in report::cautions(record) {
        widgets::note(ui, &caution, theme::WARNING);
    }
    for note in &record.notes {
        widgets::note(ui, note, theme::TEXT);
    }
    ui.separator();
    match view.part {
        Part::Findings => drop(ScrollArea::vertical().auto_shrink(false).show(ui, |ui| findings(ui, record))),
        Part::Cases => drop(ScrollArea::both().auto_shrink(false).show(ui, |ui| table(ui, &Cells::of(record), false))),
        Part::Shaders => inspector::show(ui, record, &mut view.inspected),
    }
}

fn findings(ui: &mut Ui, record: &Record) {
    Cells::standings(record).iter().for_each(|cells| table(ui, cells, false));
    let plots = report::plots(&[record]);
    let columns = ((ui.available_width() / NARROWEST_CHART) as usize).clamp(1, plots.len().clamp(1, 2));
    for row in plots.chunks(columns) {
        ui.columns(columns, |columns| columns.iter_mut().zip(row).for_each(|(ui, plot)| chart::show(ui, plot)));
        ui.add_space(6.0);
    }
    let left_out = record.cases.iter().filter(|case| !case.is_ranked()).count();
    if left_out > 0 {
        widgets::note(
            ui,
            &format!("{left_out} of {} cases are not ranked; Cases says why.", record.cases.len()),
            theme::WARNING,
        );
    }
    record.findings.iter().for_each(|own| finding(ui, own, true));
    ui.add_space(10.0);
    ui.horizontal_wrapped(|ui| {
        ui.weak("Repeat it with");
        ui.code(&record.command);
    });
}

/// With its verdict beside it where there is width for that, and otherwise above.
pub fn finding(ui: &mut Ui, Finding { claim, verdict, evidence }: &Finding, is_wide: bool) {
    ui.add_space(5.0);
    let parts = |ui: &mut Ui| {
        let colour = verdict_colour(*verdict);
        let badge = egui::Frame::new().fill(colour.gamma_multiply(0.16)).corner_radius(4).inner_margin(vec2(6.0, 2.0));
        badge.show(ui, |ui| {
            ui.add_sized([92.0, 15.0], egui::Label::new(RichText::new(verdict.to_string()).color(colour)))
        });
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.label(RichText::new(claim).strong());
            ui.label(evidence);
        });
    };
    if is_wide { _ = ui.horizontal_top(parts) } else { parts(ui) }
}

fn verdict_colour(verdict: Verdict) -> Color32 {
    match verdict {
        Verdict::Reproduced => theme::GOOD,
        Verdict::NotReproduced => theme::ERROR,
        Verdict::Unclear => theme::WARNING,
        Verdict::Untested => theme::QUIET,
        Verdict::Measured => Color32::from_rgb(0x7c, 0xb8, 0xff),
    }
}

pub fn table(ui: &mut Ui, cells: &Cells, is_small: bool) {
    if is_small {
        ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
        ui.spacing_mut().interact_size = vec2(0.0, 12.0);
    }
    if !cells.fixed.is_empty() {
        ui.weak(&cells.fixed);
    }
    egui::Grid::new("cases").striped(true).spacing(if is_small { [8.0, 1.0] } else { [16.0, 3.0] }).show(ui, |ui| {
        cells.header.iter().for_each(|name| drop(ui.strong(name)));
        ui.end_row();
        for row in &cells.rows {
            for (cell, &numeric) in row.iter().zip(&cells.numeric) {
                ui.label(if numeric && !is_small { RichText::new(cell).monospace() } else { RichText::new(cell) });
            }
            ui.end_row();
        }
    });
    cells.footnotes.iter().for_each(|footnote| drop(widgets::note(ui, footnote, theme::WARNING)));
}
