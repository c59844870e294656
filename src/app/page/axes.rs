//! A chip for each value of each axis. One is lit if, and only if, a case that will run has that value.

use egui::{Button, RichText, TextEdit, Ui};
use indexmap::IndexSet;
use serde_json::Value;

use super::Page;
use crate::app::theme;
use crate::app::widgets::note;
use crate::experiments::{Run, fix};
use crate::measure::{Axis, Domain, Params, text_of};

impl Page {
    pub fn show_axes(&mut self, ui: &mut Ui) {
        let Some(plan) = self.plan.clone() else { return };
        let (is_planned, Run { added, skipped, questions, .. }) = (self.is_planned(), &mut self.run);
        if !added.is_empty() || !skipped.is_empty() || !questions.is_empty() {
            ui.horizontal(|ui| {
                note(
                    ui,
                    if questions.is_empty() {
                        "You have changed the sweep."
                    } else {
                        "Only what the tested questions need."
                    },
                    theme::QUIET,
                );
                if ui.small_button("Defaults").on_hover_text("Back to the default sweep.").clicked() {
                    (*added, *skipped, *questions) = Default::default();
                }
            });
        }
        let cases = plan.cases.as_deref().unwrap_or_default();
        for axis in plan.declaration.axes.iter().filter(|axis| axis.name != fix::AXIS) {
            ui.push_id((&self.name, &axis.name), |ui| chips(ui, axis, cases, &mut self.run, is_planned));
        }
    }
}

/// Lighting a chip only ever adds cases, and putting one out only takes cases away.
fn toggle(run: &mut Run, setting: String, is_lit: bool) {
    let (undone, done) = if is_lit { (&mut run.added, &mut run.skipped) } else { (&mut run.skipped, &mut run.added) };
    match undone.iter().position(|own| *own == setting) {
        Some(place) => drop(undone.remove(place)),
        None if done.contains(&setting) => done.retain(|own| *own != setting),
        None => done.push(setting),
    }
}

/// And a field for any other value.
fn chips(ui: &mut Ui, axis: &Axis, cases: &[Params], run: &mut Run, is_planned: bool) {
    let lit = IndexSet::<&Value>::from_iter(cases.iter().filter_map(|case| case.get(&axis.name)));
    let (prefix, setting) = (format!("{}=", axis.name), |value: &Value| format!("{}={}", axis.name, text_of(value)));
    let values_in =
        |list: &[String]| Vec::from_iter(list.iter().filter_map(|own| axis.parse(own.strip_prefix(&prefix)?).ok()));
    let (added, skipped) = (values_in(&run.added), values_in(&run.skipped));
    let mut offered =
        IndexSet::<&Value>::from_iter(axis.values.iter().chain(lit.clone()).chain(&added).chain(&skipped));
    if offered.iter().all(|value| value.is_number()) {
        offered.sort_by(|a, b| a.as_f64().unwrap_or_default().total_cmp(&b.as_f64().unwrap_or_default()));
    }
    let (typed_id, complaint_id) = (ui.scope_id().with("typed"), ui.scope_id().with("complaint"));
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().item_spacing, ui.spacing_mut().button_padding) = (egui::vec2(3.0, 2.0), egui::vec2(5.0, 1.0));
        let unit = if axis.unit.is_empty() { String::new() } else { format!(" ({})", axis.unit) };
        ui.label(RichText::new(format!("{}{unit} ", axis.name)).small().color(theme::QUIET)).on_hover_text(&axis.about);
        for value in offered {
            let text = text_of(value);
            let name = if text.starts_with(['/', '.']) || text.contains(":\\") {
                text.rsplit(['/', '\\']).next()
            } else {
                None
            };
            let chip = Button::selectable(lit.contains(value), name.unwrap_or(&text)).frame_when_inactive(true);
            if ui.add(chip).on_hover_text(&axis.about).clicked() && is_planned {
                toggle(run, setting(value), lit.contains(value));
            }
        }
        if axis.domain != Domain::Choice {
            let mut typed: String = ui.data(|data| data.get_temp(typed_id)).unwrap_or_default();
            let field = ui.add(TextEdit::singleline(&mut typed).hint_text("other").desired_width(48.0));
            if field.lost_focus() && !typed.trim().is_empty() {
                let parsed = axis.parse(&std::mem::take(&mut typed));
                ui.data_mut(|data| data.insert_temp(complaint_id, parsed.as_ref().err().map(ToString::to_string)));
                parsed
                    .into_iter()
                    .filter(|value| !lit.contains(value))
                    .for_each(|value| toggle(run, setting(&value), false));
            }
            field.on_hover_text(format!("Takes {}. Press Enter to add it.", axis.accepted()));
            ui.data_mut(|data| data.insert_temp(typed_id, typed));
        }
    });
    if let Some(complaint) = ui.data(|data| data.get_temp::<Option<String>>(complaint_id)).flatten() {
        note(ui, &complaint, theme::ERROR);
    } else if let Some(idle) = added.iter().find(|value| is_planned && !lit.contains(value)) {
        note(ui, &format!("None of these cases takes {}; another axis decides that.", setting(idle)), theme::WARNING);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::page::{Ground, Plan};

    #[test]
    fn a_chip_only_adds_or_only_takes_away_and_a_second_click_undoes_it() {
        for name in crate::experiments::names() {
            let (usual, cases) = (Run { quick: true, ..Run::of(name) }, |run: &Run| {
                Plan::of(run, &Ground::default(), &mut Vec::new()).unwrap().cases.unwrap_or_default()
            });
            let before = cases(&usual);
            for axis in crate::experiments::declaration(name).unwrap().axes {
                let Some(value) = axis.values.last() else { continue };
                let has = |case: &Params| case.get(&axis.name) == Some(value);
                let (mut run, setting, is_lit) =
                    (usual.clone(), format!("{}={}", axis.name, text_of(value)), before.iter().any(has));
                toggle(&mut run, setting.clone(), is_lit);
                let after = cases(&run);
                match is_lit {
                    true => {
                        assert_eq!(after, Vec::from_iter(before.iter().filter(|case| !has(case)).cloned()), "{setting}")
                    }
                    false => assert!(before.iter().all(|case| after.contains(case)), "{name} {setting}"),
                }
                toggle(&mut run, setting, after.iter().any(has));
                assert_eq!(run, usual);
            }
        }
    }
}
