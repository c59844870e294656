//! A page's questions with their answers, or else its charts, its table or its shaders.

use std::rc::Rc;

use egui::{Align, Button, Color32, Layout, RichText, ScrollArea, Ui, vec2};
use strum::VariantArray;

use super::bank_diagram::BankDiagram;
use super::manual::Explanation;
use super::{Page, chart, inspector};
use crate::app::{theme, widgets};
use crate::experiments::banks;
use crate::measure::{Finding, Record, Verdict};
use crate::report::{self, Answer, Cells, Plot};

const NARROWEST_CHART: f32 = 420.0;
const WIDEST_OWN_CHART: f32 = 640.0;

#[derive(Clone, Copy, Default, PartialEq, strum::Display, VariantArray)]
enum Part {
    #[default]
    Answers,
    Charts,
    Cases,
    Shaders,
}

#[derive(Default)]
pub struct ResultView {
    part: Part,
    prepared: Option<Rc<Prepared>>,
    inspected: inspector::Selection,
    banks: BankDiagram,
    why: Option<Explanation>,
}

/// All that is worked out from a record, once.
struct Prepared {
    whole: Rc<Record>,
    /// With short names for its files.
    record: Record,
    answers: Vec<(Answer, Option<Plot>)>,
    plots: Vec<Plot>,
    cells: Cells,
}

impl Prepared {
    fn of(whole: &Rc<Record>) -> Self {
        let record = if whole.files.is_empty() { (**whole).clone() } else { report::with_short_names(whole) };
        let answers =
            record.findings.iter().map(|own| (Answer::of(own), report::plot_of_finding(&record, own))).collect();
        Self { whole: Rc::clone(whole), answers, plots: report::plots(&[&record]), cells: Cells::of(&record), record }
    }
}

impl Page {
    /// `shows_untested` is for a page whose questions are what the user came for.
    pub fn show_results(&mut self, ui: &mut Ui, shows_untested: bool) {
        widgets::dismissable(ui, theme::ERROR, &mut self.error);
        widgets::dismissable(ui, theme::QUIET, &mut self.notice);
        self.view.why.take_if(|why| !why.show(ui.ctx()));
        self.view.prepared.take_if(|own| self.record.as_ref().is_none_or(|record| !Rc::ptr_eq(record, &own.whole)));
        let Some(record) = &self.record else {
            ScrollArea::vertical()
                .id_salt(&self.name)
                .auto_shrink(false)
                .show(ui, |ui| self.questions(ui, shows_untested));
            return;
        };
        let prepared = Rc::clone(self.view.prepared.get_or_insert_with(|| Prepared::of(record).into()));
        let Prepared { record, plots, cells, .. } = &*prepared;
        ui.horizontal(|ui| {
            widgets::one_of(ui, &mut self.view.part, Part::VARIANTS);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(egui::Label::new(RichText::new(&record.device.renderer).weak()).truncate())
                    .on_hover_text(&record.device.version);
            });
        });
        ui.separator();
        if self.is_stale() {
            widgets::banner(ui, theme::WARNING, |ui| {
                ui.colored_label(theme::WARNING, "This result is from before the last edit.")
            });
            ui.multiply_opacity(0.45);
        }
        let area = ScrollArea::vertical().id_salt((&self.name, self.view.part as u8)).auto_shrink(false);
        match self.view.part {
            Part::Answers => drop(area.show(ui, |ui| self.answers(ui, &prepared, shows_untested))),
            Part::Charts => drop(area.show(ui, |ui| self.charts(ui, record, plots))),
            Part::Cases => drop(area.hscroll(true).show(ui, |ui| table(ui, cells, false))),
            Part::Shaders => {
                self.wants_fix =
                    inspector::show(ui, record, &mut self.view.inspected, shows_untested && self.plan.is_some())
            }
        }
    }

    fn questions(&mut self, ui: &mut Ui, shows_untested: bool) {
        for question in self.plan.clone().iter().flat_map(|plan| &plan.questions).filter(|_| shows_untested) {
            card(ui, |ui| self.heading(ui, question));
        }
        if self.name == banks::NAME {
            self.view.banks.show(ui, None);
        }
    }

    fn answers(&mut self, ui: &mut Ui, Prepared { record, answers, cells, .. }: &Prepared, shows_untested: bool) {
        let is_builtin = !self.run.is_users() && self.run.fix.is_empty();
        let is_shown = |(own, _): &(&Finding, _)| shows_untested || !is_builtin || own.verdict != Verdict::Untested;
        let mut shown = Vec::from_iter(record.findings.iter().zip(answers).filter(is_shown));
        // While it runs they keep their places.
        shown.sort_by_key(|(own, _)| own.verdict == Verdict::Untested && !self.is_measuring());
        for (place, (finding, (told, plot))) in shown.iter().enumerate() {
            ui.push_id(place, |ui| {
                card(ui, |ui| {
                    self.heading(ui, finding);
                    if finding.verdict != Verdict::Untested || !self.is_measuring() {
                        answer(ui, told);
                    }
                    ui.set_max_width(ui.available_width().min(WIDEST_OWN_CHART));
                    plot.iter().for_each(|plot| chart::show(ui, plot));
                });
            });
        }
        if shown.is_empty() {
            card(ui, |ui| ScrollArea::horizontal().show(ui, |ui| table(ui, cells, false)));
        }
        Cells::standings(record).iter().for_each(|cells| table(ui, cells, false));
        let left_out = record.cases.iter().filter(|case| !case.is_ranked()).count();
        let left_out = (left_out > 0)
            .then(|| format!("{left_out} of {} cases are not ranked; Cases says why.", record.cases.len()));
        let cautions = report::cautions(record).into_iter().chain(left_out).map(|text| (text, theme::WARNING));
        for (text, colour) in cautions.chain(record.notes.iter().map(|note| (note.clone(), theme::QUIET))) {
            widgets::note(ui, &text.replace('`', ""), colour);
        }
        ui.horizontal_wrapped(|ui| (ui.weak("Repeat it with"), ui.code(&record.command)));
    }

    /// The claim, with the buttons that test it and explain it.
    fn heading(&mut self, ui: &mut Ui, finding: &Finding) {
        let asked =
            self.plan.iter().flat_map(|plan| &plan.questions).find(|own| finding.claim.ends_with(&own.claim)).cloned();
        let was_run = |params| self.record.iter().flat_map(|record| &record.cases).any(|case| case.params == params);
        let was_tried =
            asked.as_ref().is_some_and(|own| !own.lacks.is_empty() && own.lacks.iter().cloned().all(was_run));
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            if let Some(why) = asked.as_ref().map(|own| own.why).filter(|why| !why.is_empty())
                && ui.button("Why?").on_hover_text("What the manual says of this.").clicked()
            {
                self.view.why = Explanation::of(&self.run.subjects[0].to_string_lossy(), why);
            }
            if finding.verdict == Verdict::Untested && asked.is_some() && !was_tried && !self.is_measuring() {
                let tooltip = "Runs the cases that this needs, and again those of the answers so far.";
                if ui.add(Button::new("Test this").fill(theme::ACCENT)).on_hover_text(tooltip).clicked() {
                    self.test(&finding.claim);
                }
            }
            let claim = egui::Label::new(RichText::new(&finding.claim).size(14.0)).wrap();
            ui.with_layout(Layout::top_down(Align::Min), |ui| ui.add(claim));
        });
    }

    fn charts(&mut self, ui: &mut Ui, record: &Record, plots: &[Plot]) {
        if record.experiment == banks::NAME {
            self.view.banks.show(ui, Some(record));
        }
        let columns = ((ui.available_width() / NARROWEST_CHART) as usize).clamp(1, plots.len().clamp(1, 2));
        for row in plots.chunks(columns) {
            ui.columns(columns, |columns| columns.iter_mut().zip(row).for_each(|(ui, plot)| chart::show(ui, plot)));
            ui.add_space(6.0);
        }
    }
}

fn card<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) {
    egui::Frame::new().fill(theme::PANEL).corner_radius(6).inner_margin(vec2(12.0, 8.0)).show(ui, |ui| {
        ui.set_min_width(ui.available_width());
        content(ui)
    });
}

/// Without its claim.
pub fn answer(ui: &mut Ui, Answer { verdict, sentence, cells, notes, .. }: &Answer) {
    let (size, colour) = (if *verdict == Verdict::Untested { 13.0 } else { 15.0 }, verdict_colour(*verdict));
    ui.add(egui::Label::new(RichText::new(sentence).size(size).color(colour)).wrap())
        .on_hover_text(verdict.to_string());
    if !cells.rows.is_empty() {
        ScrollArea::horizontal().show(ui, |ui| table(ui, cells, true));
    }
    notes.iter().for_each(|note| drop(widgets::note(ui, note, theme::QUIET)));
}

fn verdict_colour(verdict: Verdict) -> Color32 {
    match verdict {
        Verdict::Reproduced => theme::GOOD,
        Verdict::NotReproduced => theme::ERROR,
        Verdict::Unclear => theme::WARNING,
        Verdict::Untested => theme::QUIET,
        Verdict::Measured => Color32::from_rgb(0x9c, 0xc8, 0xff),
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
    egui::Grid::new("cases").striped(true).spacing(if is_small { [10.0, 1.0] } else { [16.0, 3.0] }).show(ui, |ui| {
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
