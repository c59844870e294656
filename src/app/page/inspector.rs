//! The shader inspector: a case's programs as the driver saw them, and what it revealed.

use egui::{ComboBox, ScrollArea, Ui};

use crate::app::code::{self, Language};
use crate::app::{theme, widgets};
use crate::gpu::ShaderListing;
use crate::measure::{CaseResult, Record, label_of, milliseconds};
use crate::report::{is_lmem_line, stage_text};

#[derive(Default)]
pub struct Selection {
    case: usize,
    /// Counted from the case's last program, which is usually the one under test.
    program: usize,
    /// Counted from the last stage. After those comes the assembly.
    text: usize,
}

/// Gives the built-in shader on which the user wants to try a fix.
pub fn show(ui: &mut Ui, record: &Record, selection: &mut Selection, may_fix: bool) -> Option<String> {
    let label = |case: &CaseResult| {
        let varies = |(axis, value): &(&String, &_)| {
            record.cases.iter().any(|other| record.value_of(other, axis) != Some(value))
        };
        label_of(case.params.iter().filter(|param| record.cases.len() == 1 || varies(param)))
    };
    let case = pick(ui, "Case", &mut selection.case, &record.cases.iter().collect::<Vec<_>>(), label)?;
    let programs: Vec<&ShaderListing> =
        case.shaders.iter().rev().filter_map(|&index| record.shaders.get(index)).collect();
    let Some(listing) = pick(ui, "Program", &mut selection.program, &programs, |listing| listing.label.clone()) else {
        ui.weak("This case has no shaders on record.");
        return None;
    };
    ui.weak(format!(
        "Compiled and linked in {}; the driver's shader cache shortens that.",
        milliseconds(listing.compile_ms)
    ));
    listing.stages.iter().for_each(|stage| drop(ui.label(stage_text(stage))));
    if !case.driver_messages.is_empty() {
        ui.collapsing(format!("The driver's debug output ({} messages)", case.driver_messages.len()), |ui| {
            let messages = ScrollArea::vertical().max_height(140.0);
            messages.show(ui, |ui| {
                case.driver_messages.iter().for_each(|message| drop(widgets::note(ui, message, theme::TEXT)))
            });
        });
    }
    let sources = listing.sources.iter().rev().map(|source| (source.stage.clone(), &source.text, Language::Glsl));
    let assembly = listing.assembly.as_ref().map(|text| {
        let title = match text.lines().filter(|line| is_lmem_line(line)).count() {
            0 => "assembly".into(),
            lines => format!("assembly, with lmem in {lines} lines"),
        };
        (title, text, Language::Assembly)
    });
    let (texts, mut fixed) = (Vec::from_iter(sources.chain(assembly)), None);
    let (_, text, language) = texts.get(selection.text).or(texts.first())?;
    let title = |ui: &mut Ui| {
        selection.text = if selection.text < texts.len() { selection.text } else { 0 };
        texts
            .iter()
            .enumerate()
            .for_each(|(place, (name, ..))| drop(ui.selectable_value(&mut selection.text, place, name)));
        fixed = (may_fix && !listing.files.is_empty()).then(|| widgets::fix_menu(ui, &listing.files)).flatten();
    };
    code::view(ui, title, text, *language);
    fixed
}

fn pick<'a, T>(
    ui: &mut Ui,
    name: &str,
    chosen: &mut usize,
    all: &[&'a T],
    label: impl Fn(&T) -> String,
) -> Option<&'a T> {
    *chosen = (*chosen).min(all.len().checked_sub(1)?);
    widgets::row(ui, name, "What to inspect.", true, |ui| {
        ComboBox::from_id_salt(name)
            .truncate()
            .height(420.0)
            .show_index(ui, chosen, all.len(), |index| label(all[index]))
    });
    Some(all[*chosen])
}
