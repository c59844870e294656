//! The controls for a real renderer's conditions.

use egui::{CollapsingHeader, DragValue, Response, Slider, SliderClamping, Ui};
use strum::VariantArray;

use super::Subject;
use crate::app::widgets::{one_of, row};
use crate::scene::conditions::{MOST_EMISSIVE, MOST_LIGHTS, MOST_STOPS, SAMPLE_COUNTS, STROKES};
use crate::scene::{BlendMode, Emissive, Shape, ToneMap};

/// Edits a condition that is `shown` so, and states it only once it is changed.
fn stated<T: Copy + PartialEq>(own: &mut Option<T>, shown: T, control: impl FnOnce(&mut T) -> Response) -> Response {
    let mut value = shown;
    let response = control(&mut value);
    *own = if value == shown { *own } else { Some(value) };
    response
}

/// One of these, or else what goes by the `other` word.
fn optional<T: Copy + PartialEq + ToString>(ui: &mut Ui, chosen: &mut Option<T>, other: &str, all: &[T]) -> Response {
    let words = Vec::from_iter([other.to_owned()].into_iter().chain(all.iter().map(T::to_string)));
    let former = chosen.map_or(other.to_owned(), |own| own.to_string());
    let mut word = &former;
    let response = one_of(ui, &mut word, &Vec::from_iter(&words));
    *chosen = all.iter().copied().find(|own| own.to_string() == *word);
    response
}

impl Subject {
    pub(super) fn conditions(&mut self, ui: &mut Ui) {
        let Some(view) = &self.selection.view else { return };
        let count = view.conditions.keys().count();
        let title = if count == 0 { "Conditions".into() } else { format!("Conditions ({count})") };
        let list = CollapsingHeader::new(title).id_salt("conditions").show_unindented(ui, |ui| self.condition_rows(ui));
        list.header_response
            .on_hover_text("What a real renderer has: antialiasing, bright light, blend modes and dear shading.");
    }

    fn condition_rows(&mut self, ui: &mut Ui) {
        let (Some(view), Some(surfaces)) = (&mut self.selection.view, &self.surfaces) else { return };
        let (was, own) = (view.conditions, &mut view.conditions);
        let tooltip = "Multisampling. Each fragment is shaded once, and covers some of its pixel's samples. By itself the Transparency \
                       tab takes 4 where the technique can and the GPU is fast enough, and the Compare tab takes 1.";
        row(ui, "Samples", tooltip, true, |ui| optional(ui, &mut own.msaa, "auto", &SAMPLE_COUNTS));
        if own.msaa != was.msaa {
            self.selection.options.conditions.msaa = own.msaa;
        }
        let tooltip = "Further lights for each lit fragment. A technique that shades it again pays for them again.";
        row(ui, "Lights", tooltip, true, |ui| {
            stated(&mut own.shading, was.lights(), |lights| {
                ui.add(Slider::new(lights, 0..=MOST_LIGHTS).logarithmic(true))
            })
        });
        row(ui, "Exposure", "Each stop doubles the light. Above 0, stored colours are half floats.", true, |ui| {
            let range = -MOST_STOPS..=MOST_STOPS;
            stated(&mut own.exposure, was.stops(), |stops| {
                ui.add(Slider::new(stops, range).clamping(SliderClamping::Edits).max_decimals(1))
            })
        });
        row(ui, "Tone map", "What becomes of light beyond white. Each sample is mapped for itself.", true, |ui| {
            stated(&mut own.tone_map, was.tone_map.unwrap_or_default(), |map| one_of(ui, map, ToneMap::VARIANTS))
        });
        let tooltip =
            "Red, green and blue light that every transparent surface gives off. Stored colours are then half floats.";
        row(ui, "Emissive", tooltip, true, |ui| {
            let (mut replaces, mut levels) = (own.emissive.is_some(), own.emissive.map_or([1.0; 3], |own| own.0));
            ui.spacing_mut().item_spacing.x = 3.0;
            let switch = ui.checkbox(&mut replaces, "");
            let number = |level| {
                ui.add_enabled(replaces, DragValue::new(level).range(0.0..=MOST_EMISSIVE).speed(0.02).max_decimals(2))
            };
            let response = levels.iter_mut().map(number).fold(switch, |all, next| all | next);
            own.emissive = replaces.then_some(Emissive(levels));
            response
        });
        let tooltip = "One blend mode for every transparent surface. Each part has its own in the list of parts.";
        row(ui, "Blend", tooltip, true, |ui| optional(ui, &mut own.blend, "own", BlendMode::VARIANTS));
        for (label, shape, pixels, shown) in [
            ("Points", Shape::Points, &mut own.point_size, was.point_pixels()),
            ("Lines", Shape::Lines, &mut own.line_width, was.line_pixels()),
        ] {
            row(
                ui,
                label,
                "How wide they are drawn, if the scene has any. Each is two triangles.",
                surfaces.has_any(shape),
                |ui| {
                    stated(pixels, shown, |own| {
                        ui.add(
                            Slider::new(own, STROKES)
                                .logarithmic(true)
                                .clamping(SliderClamping::Edits)
                                .max_decimals(1)
                                .suffix(" px"),
                        )
                    })
                },
            );
        }
        let tooltip = "The resolve also works out each pixel's alpha, which a saved picture keeps.";
        stated(&mut own.clear, was.is_clear(), |is_clear| ui.checkbox(is_clear, "Transparent background"))
            .on_hover_text(tooltip);
    }
}
