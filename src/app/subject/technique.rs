//! Choosing a technique, and those settings that it takes.

use std::ops::RangeInclusive;

use egui::{ComboBox, Response, Slider, Ui};
use strum::VariantArray;

use crate::app::theme;
use crate::app::widgets::{one_of, row, swatch};
use crate::gpu::Capabilities;
use crate::oit::{ARRAY_SIZES, FRAMES, LAYERS, METHODS, MOMENT_COUNTS, PASS_LIMITS, SAMPLE_COUNTS};
use crate::oit::{Method, Setting, Settings, Sort, Weight};

pub fn technique_controls(ui: &mut Ui, label: &str, settings: &mut Settings, capabilities: &Capabilities) {
    row(ui, label, "How transparent fragments are stored, ordered and blended.", true, |ui| {
        swatch(ui, theme::colour(settings.method.colour));
        let menu =
            ComboBox::from_id_salt(label).selected_text(settings.method.name).width(ui.available_width()).height(400.0);
        menu.show_ui(ui, |ui| METHODS.iter().for_each(|method| method_entry(ui, settings, method, capabilities)))
            .response
    });
    let method = settings.method;
    if method.stages.len() > 1 {
        let tooltip = "Which kind of shader sorts and blends. Some GPUs run compute shaders on more of their cores.";
        row(ui, "Stage", tooltip, true, |ui| one_of(ui, &mut settings.stage, method.stages));
    }
    method.settings.iter().for_each(|&setting| setting_row(ui, settings, setting));
}

fn setting_row(ui: &mut Ui, settings: &mut Settings, setting: Setting) {
    let Settings { sort, array_size, pass_limit, layers, weight, moments, samples, frames, .. } = settings;
    let (label, tooltip, control): (_, _, &mut dyn FnMut(&mut Ui) -> Response) = match setting {
        Setting::MemoryMib => return,
        Setting::Sort => {
            ("Sort", "How each pixel's local array is sorted. Changing it recompiles the resolve shader.", &mut |ui| {
                one_of(ui, sort, Sort::VARIANTS)
            })
        }
        Setting::ArraySize => (
            "Array size",
            "The length of the largest local array, in fragments. A driver may reserve it for every thread, used or \
             not. A deeper pixel keeps its nearest fragments.",
            &mut |ui| slider(ui, array_size, ARRAY_SIZES),
        ),
        Setting::PassLimit => (
            "Pass limit",
            "The most times that the scene is drawn to peel it. At 0 it is peeled until nothing is left.",
            &mut |ui| slider(ui, pass_limit, PASS_LIMITS),
        ),
        Setting::Layers => (
            "Layers",
            "How many layers each pixel keeps apart. Every one takes memory in every pixel, used or not.",
            &mut |ui| slider(ui, layers, LAYERS),
        ),
        Setting::Weight => (
            "Weight",
            "How a fragment's weight falls with depth, by the equation's number in McGuire and Bavoil's paper.",
            &mut |ui| one_of(ui, weight, Weight::VARIANTS),
        ),
        Setting::Moments => (
            "Moments",
            "How many powers of depth each pixel sums. More tell more layers apart, for more bandwidth and arithmetic.",
            &mut |ui| one_of(ui, moments, MOMENT_COUNTS),
        ),
        Setting::Samples => {
            ("Samples", "Random depth samples a pixel and frame. Every four take another float target.", &mut |ui| {
                one_of(ui, samples, SAMPLE_COUNTS)
            })
        }
        Setting::Frames => {
            ("Frames", "How many frames of samples are drawn at once. The time is that of them all.", &mut |ui| {
                slider(ui, frames, FRAMES)
            })
        }
    };
    row(ui, label, tooltip, true, control);
}

/// Each value means new shaders, so one that is being dragged waits until it is let go.
fn slider(ui: &mut Ui, value: &mut u32, range: RangeInclusive<u32>) -> Response {
    let dragged = ui.next_auto_id().with("being dragged");
    let mut shown = ui.data(|data| data.get_temp(dragged)).unwrap_or(*value);
    let response = ui.add(Slider::new(&mut shown, range).logarithmic(true).update_while_editing(false));
    if response.is_pointer_button_down_on() || response.dragged() {
        ui.data_mut(|data| data.insert_temp(dragged, shown));
    } else {
        ui.data_mut(|data| data.remove::<u32>(dragged));
        *value = shown;
    }
    response
}

fn method_entry(ui: &mut Ui, settings: &mut Settings, method: &'static Method, capabilities: &Capabilities) {
    let lack = capabilities.require(method.needs).err();
    ui.horizontal(|ui| {
        swatch(ui, theme::colour(method.colour));
        let entry = egui::Button::selectable(settings.method == method, method.name)
            .min_size(egui::vec2(ui.available_width(), 0.0));
        let response = ui.add_enabled(lack.is_none(), entry).on_hover_text(method.about);
        if response.on_disabled_hover_text(lack.map(|lack| format!("It {lack}.")).unwrap_or_default()).clicked() {
            settings.method = method;
        }
    });
}
