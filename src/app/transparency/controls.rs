//! The side panel: scene, technique, primer and what is shown.

use egui::{Checkbox, ComboBox, DragValue, Slider, Ui};
use strum::VariantArray;

use super::{TransparencyTab, viewport};
use crate::app::theme;
use crate::app::widgets::{note, one_of, row, section, swatch};
use crate::experiments::PRIMER_LENGTHS;
use crate::gpu::{Capabilities, Need};
use crate::oit::{ARRAY_SIZES, METHODS, Method, ResolveStage, Setting, Settings, Sort};
use crate::{report, scene};

/// Shallow enough that the array's size, not the sort, sets the time.
const EFFECT_SCENE: &str = "spheres";

pub fn show(ui: &mut Ui, tab: &mut TransparencyTab, measuring: bool) {
    let capabilities = tab.live.gpu().capabilities().clone();
    if let Err(lack) = capabilities.require(Need::Compute) {
        note(ui, &format!("Exact transparency {lack}. What cannot run is greyed out."), theme::WARNING);
    }
    ui.add_enabled_ui(capabilities.has(Need::Gl33) && !measuring, |ui| {
        scene_controls(ui, tab);
        technique_controls(ui, &mut tab.wishes.settings, &capabilities);
        ui.add_enabled_ui(capabilities.has(Need::Compute), |ui| primer_controls(ui, tab));
        view_controls(ui, tab);
    });
}

fn scene_controls(ui: &mut Ui, tab: &mut TransparencyTab) {
    section(ui, "Scene");
    ui.horizontal(|ui| {
        let name = tab.scene.as_ref().map_or("none", |scene| &scene.name).to_owned();
        let menu = ComboBox::from_id_salt("scene").selected_text(name).truncate().width(ui.available_width() - 66.0);
        let menu = menu.show_ui(ui, |ui| {
            for (name, about) in scene::built_in() {
                if ui.selectable_label(tab.wishes.scene == name, &name).on_hover_text(about).clicked() {
                    tab.open(&name);
                }
            }
        });
        menu.response.on_hover_text("The built-in scenes. Choosing one uploads its triangles to the GPU.");
        if ui.button("Open…").on_hover_text("A model or a scene file. You can also drop one on the window.").clicked()
        {
            tab.opening.ask("Open a model or scene", &[("Models and scenes", scene::EXTENSIONS)], None);
        }
    });
    if let Some(scene) = tab.scene.as_ref().filter(|scene| !scene.about.is_empty()) {
        note(ui, &scene.about, theme::QUIET);
    }
    let Some(view) = &mut tab.wishes.view else { return };
    let tooltip = "Replaces every material's opacity. At 1 surfaces are opaque, and no fragments are stored for them.";
    row(ui, "Opacity", tooltip, true, |ui| {
        let (mut replaced, mut opacity) = (view.opacity.is_some(), view.opacity.unwrap_or(0.35));
        let switch = ui.add(Checkbox::without_text(&mut replaced));
        if !replaced {
            view.opacity = None;
            return switch | ui.weak("each material's own");
        }
        ui.spacing_mut().slider_width -= switch.rect.width() + 6.0;
        let slider = ui.add(Slider::new(&mut opacity, 0.0..=1.0).min_decimals(2).clamping(egui::SliderClamping::Edits));
        view.opacity = Some(opacity);
        switch | slider
    });
    ui.checkbox(&mut view.cull, "Cull back faces")
        .on_hover_text("The rasteriser drops triangles that face away, which halves a closed surface's layers.");
}

fn technique_controls(ui: &mut Ui, settings: &mut Settings, capabilities: &Capabilities) {
    section(ui, "Technique");
    row(ui, "Method", "How transparent fragments are stored, ordered and blended.", true, |ui| {
        swatch(ui, theme::colour(settings.method.colour));
        let menu = ComboBox::from_id_salt("method")
            .selected_text(settings.method.name)
            .width(ui.available_width())
            .height(400.0);
        menu.show_ui(ui, |ui| METHODS.iter().for_each(|method| method_entry(ui, settings, method, capabilities)))
            .response
    });
    let method = settings.method;
    note(ui, method.about, theme::QUIET);

    let tooltip = "Which kind of shader sorts and blends. Some GPUs run compute shaders on more of their cores.";
    row(ui, "Stage", tooltip, method.stages.len() > 1, |ui| {
        let mut stage = settings.stage();
        let response = one_of(ui, &mut stage, ResolveStage::VARIANTS);
        if stage != settings.stage() {
            settings.stage = stage;
        }
        response
    });
    let tooltip = "How each pixel's local array is sorted. Changing it recompiles the resolve shader.";
    row(ui, "Sort", tooltip, method.takes(Setting::Sort), |ui| one_of(ui, &mut settings.sort, Sort::VARIANTS));
    let tooltip = "The length of the largest local array, in fragments. A driver may reserve it for every thread, used \
                   or not. A deeper pixel keeps its nearest fragments.";
    row(ui, "Array size", tooltip, method.takes(Setting::ArraySize), |ui| {
        // Each value is a new shader, so one that is being dragged waits until it is let go.
        let dragged = egui::Id::unique("array size being dragged");
        let mut size = ui.data(|data| data.get_temp(dragged)).unwrap_or(settings.array_size);
        let response = ui.add(Slider::new(&mut size, ARRAY_SIZES).logarithmic(true).update_while_editing(false));
        if response.is_pointer_button_down_on() || response.dragged() {
            ui.data_mut(|data| data.insert_temp(dragged, size));
        } else {
            ui.data_mut(|data| data.remove::<u32>(dragged));
            settings.array_size = size;
        }
        response
    });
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

fn primer_controls(ui: &mut Ui, tab: &mut TransparencyTab) {
    section(ui, "Primer");
    ui.checkbox(&mut tab.wishes.primer, "Run a big-array compute shader first").on_hover_text(
        "Dispatches, once, a compute shader that declares a large local array. On some drivers other shaders with \
         arrays are faster from then on. The effect lasts as long as the process, so switching it off restarts vitro, \
         with the scene, camera and settings kept.",
    );
    row(ui, "Length", "The primer's array. It can be changed while the primer is off.", !tab.wishes.primer, |ui| {
        ui.add(DragValue::new(&mut tab.wishes.primer_length).range(PRIMER_LENGTHS).speed(8).suffix(" vec4s"))
    });
    let largest =
        tab.live.largest_array.as_ref().map(|(bytes, owner)| format!("{} ({owner})", report::bytes(*bytes as f64)));
    note(ui, &format!("Largest local array so far: {}", largest.as_deref().unwrap_or("none")), theme::QUIET)
        .on_hover_text("Any shader with a large array primes the process, a resolve shader included.");

    let settings = tab.wishes.settings;
    if settings.depth_limit().is_none() {
        note(
            ui,
            &format!("{} has no big array, so it has nothing to gain from the primer.", settings.method.name),
            theme::QUIET,
        );
    }
    let tooltip =
        "Picks a shallow scene and lists with an array of 1024. Then switch the primer on, and watch the plot.";
    if ui.button("Show the effect").on_hover_text(tooltip).clicked()
        && let Ok(method) = Method::named("lists")
    {
        tab.wishes.settings = Settings { method, array_size: *ARRAY_SIZES.end(), ..Settings::default() };
        tab.open(EFFECT_SCENE);
    }
}

fn view_controls(ui: &mut Ui, tab: &mut TransparencyTab) {
    section(ui, "View");
    ui.checkbox(&mut tab.wishes.heat_map, "Heat map of depth complexity").on_hover_text(
        "Colours each pixel by its number of transparent fragments. The technique still runs and is timed.",
    );
    let tooltip = "Marks the pixels that have more fragments than the array holds.";
    let highlight = Checkbox::new(&mut tab.wishes.mark_truncated, "Highlight truncated pixels");
    ui.add_enabled(tab.wishes.settings.depth_limit().is_some(), highlight)
        .on_hover_text(tooltip)
        .on_disabled_hover_text(tooltip);
    ui.checkbox(&mut tab.paused, "Draw only on change").on_hover_text("Lets the GPU rest. The plot then stands still.");
    ui.horizontal(|ui| {
        let (frame, reset) = (ui.button("Frame"), ui.button("Reset camera"));
        if let (Some(view), Some(bounds), Some(home)) = (&mut tab.wishes.view, tab.live.bounds(), &tab.home) {
            if frame.on_hover_text("Fits the whole scene in the picture (F).").clicked() {
                viewport::frame(view, bounds);
            }
            if reset.on_hover_text("Back to the camera that the scene opened with.").clicked() {
                view.camera = home.camera;
            }
        }
        if ui.button("Save picture…").on_hover_text("Reads the picture back as shown, and writes it as PNG.").clicked()
        {
            tab.saving.ask("Save the picture", &[("PNG", &["png"])], Some("vitro.png".into()));
        }
    });
}
