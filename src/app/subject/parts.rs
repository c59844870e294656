//! The list of the scene's parts, each with its visibility and opacity.

use egui::{Align, Checkbox, CollapsingHeader, DragValue, Layout, ScrollArea, TextEdit, Ui};

use super::Subject;
use crate::oit::View;

const ROWS_SHOWN: usize = 8;

impl Subject {
    pub(super) fn parts_list(&mut self, ui: &mut Ui) {
        let header = CollapsingHeader::new(format!("Parts ({})", self.parts.len())).id_salt("parts");
        let list = header.show_unindented(ui, |ui| self.parts_and_buttons(ui));
        list.header_response.on_hover_text("Hide parts, or give them their own opacity. Nothing is uploaded again.");
    }

    fn parts_and_buttons(&mut self, ui: &mut Ui) {
        let Some(view) = &mut self.selection.view else { return };
        if self.parts.len() > ROWS_SHOWN {
            ui.add(
                TextEdit::singleline(&mut self.part_filter).hint_text("Filter by name").desired_width(f32::INFINITY),
            );
        }
        let (filter, row_height) = (self.part_filter.to_lowercase(), ui.spacing().interact_size.y);
        let listed: Vec<_> = self.parts.iter().filter(|(name, _)| name.to_lowercase().contains(&filter)).collect();
        let height = (row_height + ui.spacing().item_spacing.y) * ROWS_SHOWN as f32;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show_rows(
            ui,
            row_height,
            listed.len(),
            |ui, rows| {
                listed[rows].iter().for_each(|&(name, &opacity)| part_row(ui, view, name, opacity));
            },
        );
        ui.horizontal(|ui| {
            for (label, hidden) in [("Show", false), ("Hide", true)] {
                if ui.button(label).on_hover_text("Applies to all the parts listed.").clicked() {
                    listed.iter().for_each(|&(name, _)| view.parts.entry(name.clone()).or_default().hidden = hidden);
                }
            }
            if ui.button("Reset").on_hover_text("Shows every part, with no opacity of its own.").clicked() {
                view.parts.clear();
            }
            let tooltip = "Writes the camera, opacities and hidden parts as a scene file, which `vitro compare` reads.";
            if ui.button("Save set-up…").on_hover_text(tooltip).clicked() {
                self.saving.ask("Save the set-up", &[("Scene files", &["toml"])], Some("scene.toml".into()));
            }
        });
    }
}

fn part_row(ui: &mut Ui, view: &mut View, name: &str, own_opacity: f32) {
    let style = view.parts.get(name).copied().unwrap_or_default();
    let (mut visible, mut opacity) = (!style.hidden, style.opacity.or(view.opacity).unwrap_or(own_opacity));
    ui.allocate_ui_with_layout(egui::vec2(ui.available_width(), 0.0), Layout::right_to_left(Align::Min), |ui| {
        let number = DragValue::new(&mut opacity).range(0.0..=1.0).speed(0.005).min_decimals(2).max_decimals(3);
        let tooltip = "This part's opacity. At 1 it is opaque, and no fragments are stored for it.";
        if ui.add_enabled(visible, number.clamp_existing_to_range(false)).on_hover_text(tooltip).changed() {
            view.parts.entry(name.into()).or_default().opacity = Some(opacity);
        }
        ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            let switch = ui.add(Checkbox::new(&mut visible, if name.is_empty() { "(unnamed)" } else { name }));
            if switch.on_hover_text(format!("Whether the triangles of {name} are drawn.")).changed() {
                view.parts.entry(name.into()).or_default().hidden = !visible;
            }
        });
    });
}
