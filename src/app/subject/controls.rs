//! The side panel's part for the scene.

use egui::{ComboBox, Slider, Ui};

use super::Subject;
use crate::app::theme;
use crate::app::widgets::{note, one_of, row, section};
use crate::oit::{ColourBy, Faces};
use crate::scene;

impl Subject {
    pub fn controls(&mut self, ui: &mut Ui) {
        section(ui, "Scene");
        ui.horizontal(|ui| {
            let name = self.scene.as_ref().map_or("none", |scene| &scene.name).to_owned();
            let menu = ComboBox::from_id_salt("scene")
                .selected_text(name)
                .truncate()
                .width(ui.available_width() - 66.0)
                .height(560.0);
            let menu = menu.show_ui(ui, |ui| {
                let opened = Vec::from_iter(self.opened.iter().map(|path| (path.clone(), path.clone())));
                for (name, about) in opened.into_iter().chain(scene::built_in()) {
                    let short = name.rsplit(['/', '\\']).next().unwrap_or_default();
                    if ui.selectable_label(self.selection.scene == name, short).on_hover_text(about).clicked() {
                        self.open(&name);
                    }
                }
            });
            menu.response.on_hover_text("The files that you have opened, and the built-in scenes. Choosing one uploads its triangles to the GPU.");
            if ui
                .button("Open…")
                .on_hover_text("A model or a scene file. You can also drop one on the window.")
                .clicked()
            {
                self.opening.ask("Open a model or scene", &[("Models and scenes", scene::EXTENSIONS)], None);
            }
        });
        if let Some(scene) = self.scene.as_ref().filter(|scene| !scene.about.is_empty()) {
            note(ui, &scene.about, theme::QUIET);
        }
        let Some(view) = &mut self.selection.view else { return };
        let tooltip = "Each material's own opacity, or one for all. At 1 surfaces are opaque, and no fragments are stored for them.";
        row(ui, "Opacity", tooltip, true, |ui| {
            let (mut kind, mut opacity) =
                (if view.opacity.is_some() { "all" } else { "own" }, view.opacity.unwrap_or(0.35));
            let switch = one_of(ui, &mut kind, &["own", "all"]);
            ui.spacing_mut().slider_width -= switch.rect.width() + 2.0;
            let slider = Slider::new(&mut opacity, 0.0..=1.0).min_decimals(2).clamping(egui::SliderClamping::Edits);
            let slider = ui.add_enabled(kind == "all", slider);
            view.opacity = (kind == "all").then_some(opacity);
            switch | slider
        });
        let tooltip = "The sides of triangles that the rasteriser keeps. Only the front halves a closed surface's layers. \
                       By material, a transparent glTF material decides for itself.";
        row(ui, "Faces", tooltip, true, |ui| {
            one_of(ui, &mut view.faces, &[Faces::Both, Faces::Front, Faces::Material])
        });
        let tooltip =
            "The model's own colours, or a hue for each part, which shows errors of order that one colour hides.";
        row(ui, "Colour by", tooltip, true, |ui| {
            one_of(ui, &mut view.colour_by, &[ColourBy::Material, ColourBy::Part])
        });
        self.conditions(ui);
        self.parts_list(ui);
    }
}
