//! The side panel: which experiment, its axes, and run, cancel and export.

use egui::{Button, RichText, TextEdit, Ui};
use serde_json::Value;

use super::{ExperimentsTab, Page};
use crate::app::theme;
use crate::app::widgets::{note, section};
use crate::experiments::user;
use crate::measure::{API_AXIS, Axis, Choices, Domain, Sweep, text_of};

pub fn show(ui: &mut Ui, tab: &mut ExperimentsTab) {
    section(ui, "Experiment");
    ui.horizontal_wrapped(|ui| {
        for (index, page) in tab.pages.iter().enumerate() {
            ui.selectable_value(&mut tab.selected, index, &page.declaration.name)
                .on_hover_text(&page.declaration.question);
        }
        let tooltip =
            "A shader, an experiment file or a result. A file runs in a worker, and again each time it is saved.";
        if ui.button("Open file…").on_hover_text(tooltip).clicked() {
            let extensions = [user::SHADER_EXTENSIONS, &["toml", "json"]].concat();
            tab.opening.ask(
                "Open a shader, experiment or result",
                &[("Shaders, experiments and results", &extensions)],
                None,
            );
        }
    });
    egui::Panel::bottom("run controls")
        .frame(egui::Frame::new().inner_margin(egui::vec2(0.0, 6.0)))
        .show(ui, |ui| actions(ui, tab));

    if let Page { file: Some(file), record: Some(record), .. } = &mut tab.pages[tab.selected] {
        file.show_preview(ui, record);
    }
    let (idle, scale) = (!tab.is_measuring(), tab.scale);
    let Page { declaration, experiment: Some(experiment), choices, .. } = &mut tab.pages[tab.selected] else { return };
    section(ui, "Axes");
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.add_enabled_ui(idle, |ui| {
            let sweep = experiment.sweep(scale);
            for axis in &declaration.axes {
                ui.push_id((&declaration.name, &axis.name), |ui| {
                    axis_controls(ui, axis, sweep.main.values_of(axis), choices)
                });
            }
        });
    });
}

/// A toggle for each value worth offering, and a field for any other.
fn axis_controls(ui: &mut Ui, axis: &Axis, defaults: Vec<Value>, choices: &mut Choices) {
    let mut chosen = choices.get(&axis.name).unwrap_or(&defaults).clone();
    let mut offered = axis.values.clone();
    offered.extend(chosen.iter().filter(|value| !axis.values.contains(value)).cloned());
    let unit = if axis.unit.is_empty() { String::new() } else { format!(" ({})", axis.unit) };
    ui.spacing_mut().item_spacing = egui::vec2(3.0, 2.0);
    note(ui, &format!("{}{unit}", axis.name), theme::QUIET).on_hover_text(&axis.about);

    let (typed_id, complaint_id) = (ui.scope_id().with("typed"), ui.scope_id().with("complaint"));
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().button_padding = egui::vec2(5.0, 1.0);
        for value in &offered {
            let is_chosen = chosen.contains(value);
            let toggle = Button::selectable(is_chosen, text_of(value)).frame_when_inactive(true);
            if ui.add(toggle).on_hover_text(&axis.about).clicked() {
                chosen = offered.iter().filter(|other| chosen.contains(other) != (*other == value)).cloned().collect();
            }
        }
        if axis.domain != Domain::Choice {
            let mut typed: String = ui.data(|data| data.get_temp(typed_id)).unwrap_or_default();
            let field = ui.add(TextEdit::singleline(&mut typed).hint_text("other").desired_width(48.0));
            if field.lost_focus() && !typed.trim().is_empty() {
                let parsed = axis.parse(&std::mem::take(&mut typed));
                ui.data_mut(|data| data.insert_temp(complaint_id, parsed.as_ref().err().map(ToString::to_string)));
                chosen.extend(parsed.ok().filter(|value| !chosen.contains(value)));
            }
            field.on_hover_text(format!("Takes {}. Press Enter to add it.", axis.accepted()));
            ui.data_mut(|data| data.insert_temp(typed_id, typed));
        }
    });
    if let Some(complaint) = ui.data(|data| data.get_temp::<Option<String>>(complaint_id)).flatten() {
        note(ui, &complaint, theme::ERROR);
    }
    ui.add_space(2.0);
    if chosen.is_empty() || chosen == defaults {
        choices.shift_remove(&axis.name);
    } else {
        choices.insert(axis.name.clone(), chosen);
    }
}

fn actions(ui: &mut Ui, tab: &mut ExperimentsTab) {
    if tab.is_measuring() {
        return tab.show_progress(ui, "Cancel");
    }
    let page = &tab.pages[tab.selected];
    let cases = page.experiment.as_ref().map(|experiment| Sweep::cases(experiment.as_ref(), tab.scale, &page.choices));
    let (name, has_record, has_choices) =
        (page.declaration.name.clone(), page.record.is_some(), !page.choices.is_empty());
    match &cases {
        Some(Ok(cases)) => {
            // Which are installed is found out by the run, since loading them would change this process.
            let has_apis = page.declaration.axes.iter().any(|axis| axis.name == API_AXIS);
            let more = if has_apis && !page.choices.contains_key(API_AXIS) { "; more with CUDA or OpenCL" } else { "" };
            note(ui, &format!("{} cases, each in at least three processes{more}", cases.len()), theme::QUIET)
        }
        Some(Err(error)) => note(ui, &format!("{error:#}"), theme::ERROR),
        None if page.file.is_some() => note(ui, "The file has a mistake in it.", theme::QUIET),
        None => note(ui, "This result cannot be run again from here.", theme::QUIET),
    };
    ui.horizontal(|ui| {
        let run = Button::new(RichText::new("Run").strong()).fill(theme::ACCENT).min_size(egui::vec2(72.0, 24.0));
        let tooltip = "Measures in worker processes, one at a time. The window stops its own drawing meanwhile.";
        if ui.add_enabled(matches!(cases, Some(Ok(_))), run).on_hover_text(tooltip).clicked() {
            tab.start(tab.selected, tab.scale.quick);
        }
        ui.checkbox(&mut tab.scale.quick, "Quick").on_hover_text("A small sweep with few samples.");
        if ui.add_enabled(has_choices, Button::new("Defaults")).on_hover_text("Back to the default sweep.").clicked() {
            tab.pages[tab.selected].choices.clear();
        }
        let tooltip = "HTML, Markdown for a forum post, JSON or CSV, by the file's extension.";
        if ui.add_enabled(has_record, Button::new("Export…")).on_hover_text(tooltip).clicked() {
            tab.exporting.ask("Export the result", &super::REPORT_FORMATS, Some(format!("{name}.html")));
        }
    });
}
