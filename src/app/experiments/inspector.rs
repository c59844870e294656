//! The shader inspector: a case's programs as the driver saw them, and what it revealed.

use egui::{ComboBox, RichText, ScrollArea, TextStyle, Ui};

use crate::app::{theme, widgets};
use crate::gpu::ShaderListing;
use crate::measure::{CaseResult, Record, label_of, milliseconds};
use crate::report::is_lmem_line;

#[derive(Default)]
pub struct Selection {
    case: usize,
    /// Counted from the case's last program, which is usually the one under test.
    program: usize,
}

pub fn show(ui: &mut Ui, record: &Record, selection: &mut Selection) {
    let label = |case: &CaseResult| {
        let varies = |(axis, value): &(&String, &_)| {
            record.cases.iter().any(|other| record.value_of(other, axis) != Some(value))
        };
        label_of(case.params.iter().filter(|param| record.cases.len() == 1 || varies(param)))
    };
    let Some(case) = pick(ui, "Case", &mut selection.case, &record.cases.iter().collect::<Vec<_>>(), label) else {
        return;
    };
    let programs: Vec<&ShaderListing> =
        case.shaders.iter().rev().filter_map(|&index| record.shaders.get(index)).collect();
    let Some(listing) = pick(ui, "Program", &mut selection.program, &programs, |listing| listing.label.clone()) else {
        ui.weak("This case has no shaders on record.");
        return;
    };
    ui.weak(format!(
        "Compiled and linked in {}; the driver's shader cache shortens that.",
        milliseconds(listing.compile_ms)
    ));
    if !case.driver_messages.is_empty() {
        ui.collapsing(format!("The driver's debug output ({} messages)", case.driver_messages.len()), |ui| {
            let messages = ScrollArea::vertical().max_height(140.0);
            messages.show(ui, |ui| {
                case.driver_messages.iter().for_each(|message| drop(widgets::note(ui, message, theme::TEXT)))
            });
        });
    }
    let sources =
        listing.sources.iter().rev().map(|source| format!("// ---- {} shader\n{}\n", source.stage, source.text));
    let sources: String = sources.collect();
    ui.columns_const(|[left, right]| {
        code(left, "Expanded source", &sources);
        match &listing.assembly {
            Some(assembly) => {
                let lines = assembly.lines().filter(|line| is_lmem_line(line)).count();
                code(right, &format!("Assembly: {lines} lines use local memory (lmem)"), assembly);
            }
            None => drop(right.weak("This driver does not show its assembly.")),
        }
    });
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

fn code(ui: &mut Ui, title: &str, text: &str) {
    ui.strong(title);
    ui.spacing_mut().item_spacing.y = 0.0;
    let (lines, height) = (text.lines().collect::<Vec<_>>(), ui.text_style_height(&TextStyle::Monospace));
    egui::Frame::new().fill(theme::PANEL).inner_margin(6).show(ui, |ui| {
        ScrollArea::both().id_salt(title).auto_shrink(false).show_rows(ui, height, lines.len(), |ui, rows| {
            for line in &lines[rows] {
                let colour = if is_lmem_line(line) { theme::WARNING } else { theme::TEXT };
                ui.add(egui::Label::new(RichText::new(*line).monospace().color(colour)).extend());
            }
        });
    });
}
