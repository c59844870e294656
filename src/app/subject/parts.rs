//! The list of the scene's parts or of its materials, each with its visibility, colour, opacity and blend mode.

use egui::{Align, Checkbox, CollapsingHeader, DragValue, Layout, RichText, ScrollArea, TextEdit, Ui};
use indexmap::IndexMap;
use strum::VariantArray;

use super::Subject;
use crate::app::widgets::one_of;
use crate::oit::Surfaces;
use crate::scene::{self, BlendMode, PartStyle, PartStyles};

const ROWS_SHOWN: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, strum::Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
enum By {
    #[default]
    Parts,
    Materials,
}

#[derive(Default)]
pub struct PartsList {
    /// The names of parts, and those of materials. What shares a name is listed, and changed, as one.
    rows: [IndexMap<String, Row>; 2],
    by: By,
    filter: String,
}

/// Of the first part that has the name.
struct Row {
    material: String,
    opacity: f32,
    colour: [u8; 3],
    blend: BlendMode,
}

impl PartsList {
    pub fn of(surfaces: &Surfaces, former: Self, is_same_scene: bool) -> Self {
        let mut rows = [IndexMap::new(), IndexMap::new()];
        for (names @ [_, material], opacity, colour, blend) in surfaces.parts() {
            for (rows, name) in rows.iter_mut().zip(names) {
                rows.entry(name.to_owned()).or_insert(Row { material: material.into(), opacity, colour, blend });
            }
        }
        Self { rows, by: former.by, filter: if is_same_scene { former.filter } else { String::new() } }
    }
}

impl Subject {
    pub(super) fn parts_list(&mut self, ui: &mut Ui) {
        let header = CollapsingHeader::new(format!("Parts ({})", self.parts.rows[0].len())).id_salt("parts");
        let list = header.show_unindented(ui, |ui| self.parts_and_buttons(ui));
        list.header_response
            .on_hover_text("Hide parts, or give them their own colour and opacity. Nothing is uploaded again.");
    }

    fn parts_and_buttons(&mut self, ui: &mut Ui) {
        let (Some(view), PartsList { rows, by, filter }) = (&mut self.selection.view, &mut self.parts) else { return };
        ui.horizontal(|ui| {
            one_of(ui, by, By::VARIANTS).on_hover_text("By material, a row changes every part that has it.");
            ui.add(TextEdit::singleline(filter).hint_text("Filter, as in gl*s").desired_width(f32::INFINITY));
        });
        let (pattern, row_height) = (format!("*{}*", filter.to_lowercase()), ui.spacing().interact_size.y);
        let listed =
            Vec::from_iter(rows[*by as usize].iter().filter(|(name, _)| scene::fits(&pattern, &name.to_lowercase())));
        let (styles, below) = if *by == By::Parts {
            (&mut view.parts, &view.materials)
        } else {
            (&mut view.materials, &PartStyles::new())
        };
        let height = (row_height + ui.spacing().item_spacing.y) * ROWS_SHOWN as f32;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show_rows(
            ui,
            row_height,
            listed.len(),
            |ui, places| {
                for &(name, row) in &listed[places] {
                    let seen = PartStyle::of(name, &row.material, [styles, below]);
                    let (opacity, colour) =
                        (seen.opacity.or(view.opacity).unwrap_or(row.opacity), seen.colour.unwrap_or(row.colour));
                    ui.push_id(name, |ui| {
                        part_row(ui, styles, name, (opacity, colour, seen.blend.unwrap_or(row.blend)))
                    });
                }
            },
        );
        let mut resets = false;
        ui.horizontal(|ui| {
            for (label, hidden) in [("Show", false), ("Hide", true)] {
                if ui.button(label).on_hover_text("Applies to all that is listed.").clicked() {
                    listed.iter().for_each(|&(name, _)| styles.entry(name.clone()).or_default().hidden = hidden);
                }
            }
            resets = ui.button("Reset").on_hover_text("Shows every part and material as the scene has it.").clicked();
            let tooltip = "Writes all that is on screen as a scene file, which `vitro compare` reads too.";
            if ui.button("Save set-up…").on_hover_text(tooltip).clicked() {
                self.saving.ask("Save the set-up", &[("Scene files", &["toml"])], Some("scene.toml".into()));
            }
        });
        if resets {
            (view.parts, view.materials) = Default::default();
        }
    }
}

fn part_row(
    ui: &mut Ui,
    styles: &mut PartStyles,
    name: &str,
    (mut opacity, mut colour, blend): (f32, [u8; 3], BlendMode),
) {
    let mut visible = styles.get(name).is_none_or(|style| !style.hidden);
    ui.allocate_ui_with_layout(egui::vec2(ui.available_width(), 0.0), Layout::right_to_left(Align::Min), |ui| {
        let number = DragValue::new(&mut opacity).range(0.0..=1.0).speed(0.005).min_decimals(2).max_decimals(3);
        let number = number.custom_parser(|text| {
            let (digits, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
            digits.trim().replace(',', ".").parse::<f64>().ok().map(|own| own / whole)
        });
        let tooltip = "Its opacity. At 1 it is opaque, and no fragments are stored for it.";
        if ui.add_enabled(visible, number.clamp_existing_to_range(false)).on_hover_text(tooltip).changed() {
            styles.entry(name.into()).or_default().opacity = Some(opacity);
        }
        ui.spacing_mut().interact_size.x = 22.0;
        if ui
            .color_edit_button_srgb(&mut colour)
            .on_hover_text("Its colour, which multiplies its vertices' and its texture's.")
            .changed()
        {
            styles.entry(name.into()).or_default().colour = Some(colour);
        }
        let short = if blend == BlendMode::Multiply { "mul".into() } else { blend.to_string() };
        let menu = ui.menu_button(RichText::new(short).small(), |ui| {
            for &mode in BlendMode::VARIANTS {
                if ui.selectable_label(mode == blend, mode.to_string()).clicked() {
                    styles.entry(name.into()).or_default().blend = Some(mode);
                }
            }
        });
        menu.response.on_hover_text("Whether it covers the light behind it, adds to it or multiplies it.");
        ui.with_layout(Layout::left_to_right(Align::Min), |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            let switch = ui.add(Checkbox::new(&mut visible, if name.is_empty() { "(unnamed)" } else { name }));
            if switch.on_hover_text(format!("Whether the triangles of {name} are drawn.")).changed() {
                styles.entry(name.into()).or_default().hidden = !visible;
            }
        });
    });
}
