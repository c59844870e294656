//! The side panel: scene, technique, primer and what is shown.

use egui::{Checkbox, DragValue, Ui};

use super::TransparencyTab;
use crate::app::subject::Subject;
use crate::app::theme;
use crate::app::widgets::{fix_menu, note, row, section};
use crate::experiments::PRIMER_LENGTHS;
use crate::gpu::Need;
use crate::oit::{Method, Settings};
use crate::report;

/// Shallow enough that the array's size, not the sort, sets the time.
const EFFECT_SCENE: &str = "spheres";

pub fn show(ui: &mut Ui, tab: &mut TransparencyTab, subject: &mut Subject, measuring: bool) {
    let capabilities = subject.gpu.capabilities().clone();
    if let Err(lack) = capabilities.require(Need::Compute) {
        note(ui, &format!("Exact transparency {lack}. What cannot run is greyed out."), theme::WARNING);
    }
    ui.add_enabled_ui(capabilities.has(Need::Gl33) && !measuring, |ui| {
        subject.controls(ui);
        section(ui, "Technique");
        subject.techniques.controls(ui, "Method", &mut subject.selection.settings, &capabilities);
        let method = &subject.selection.settings.method;
        note(ui, &method.about, theme::QUIET);
        let own_file = [format!("{}.toml", method.short_name().trim_end_matches(".toml"))];
        tab.wants_fix =
            fix_menu(ui, if method.file.is_some() || method.is_users() { &own_file } else { tab.live.shaders() });
        ui.add_enabled_ui(capabilities.has(Need::Compute), |ui| primer_controls(ui, tab, subject));
        view_controls(ui, tab, subject);
    });
}

fn primer_controls(ui: &mut Ui, tab: &mut TransparencyTab, subject: &mut Subject) {
    section(ui, "Primer");
    ui.checkbox(&mut subject.selection.primer, "Run a big-array compute shader first").on_hover_text(
        "Dispatches, once, a compute shader that declares a large local array. On some drivers other shaders with \
         arrays are faster from then on. The effect lasts as long as the process, so each switch starts a new \
         worker to draw.",
    );
    let help = "The primer's array. It can be changed while the primer is off.";
    row(ui, "Length", help, !subject.selection.primer, |ui| {
        ui.add(DragValue::new(&mut subject.selection.primer_length).range(PRIMER_LENGTHS).speed(8).suffix(" vec4s"))
    });
    let largest = tab.live.largest_array().map(|(bytes, owner)| format!("{} ({owner})", report::bytes(*bytes as f64)));
    note(ui, &format!("Largest local array so far: {}", largest.as_deref().unwrap_or("none")), theme::QUIET)
        .on_hover_text("Any shader with a large array primes the process, a resolve shader included.");

    let settings = &subject.selection.settings;
    if settings.array_length().is_none() && !settings.method.is_users() {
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
        subject.selection.settings = Settings::of(&method).with("array_size", 1024);
        subject.open(EFFECT_SCENE);
    }
}

fn view_controls(ui: &mut Ui, tab: &mut TransparencyTab, subject: &mut Subject) {
    section(ui, "View");
    ui.checkbox(&mut subject.selection.heat_map, "Heat map of depth complexity").on_hover_text(
        "Colours each pixel by its number of transparent fragments. The technique still runs and is timed.",
    );
    let tooltip = "Marks the pixels that have more fragments than the array holds.";
    let highlight = Checkbox::new(&mut subject.selection.mark_truncated, "Highlight truncated pixels");
    ui.add_enabled(subject.selection.settings.array_length().is_some(), highlight)
        .on_hover_text(tooltip)
        .on_disabled_hover_text(tooltip);
    ui.checkbox(&mut subject.selection.draws_only_on_change, "Draw only on change")
        .on_hover_text("Lets the GPU rest. The plot then stands still.");
    ui.horizontal(|ui| {
        subject.camera_buttons(ui);
        if ui.button("Save picture…").on_hover_text("Reads the picture back as shown, and writes it as PNG.").clicked()
        {
            tab.saving.ask("Save the picture", &[("PNG", &["png"])], Some("vitro.png".into()));
        }
    });
}
