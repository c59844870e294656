//! The top bar: the tabs, and which device and clock the live figures come from.

use clap::ValueEnum;
use egui::{Align, Layout, RichText, Ui};

use super::live_tab::Bench;
use super::{Tab, theme};
use crate::gpu::Clock;

pub fn show(ui: &mut Ui, tab: &mut Tab, bench: &Bench) {
    let (capabilities, clock) = (bench.gpu.capabilities(), bench.clock);
    egui::Panel::top("header").frame(theme::panel()).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.label(RichText::new("vitro").size(19.0).strong());
            ui.add_space(14.0);
            for &other in Tab::value_variants() {
                ui.selectable_value(tab, other, RichText::new(other.to_string()).size(14.0));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                // In a narrow window the tabs come first.
                ui.shrink_clip_rect(ui.max_rect());
                match clock {
                    Clock::Gpu => {
                        ui.weak("GPU timer").on_hover_text("The driver's timer agreed with the wall clock at start-up.")
                    }
                    Clock::Wall => ui.colored_label(theme::WARNING, "wall clock, fenced").on_hover_text(
                        "The driver's timer is missing or disagreed with the wall clock at start-up, so each pass is \
                         timed between two calls of glFinish.",
                    ),
                };
                ui.separator();
                if let Some(folder) = bench.files.folder() {
                    let name = folder.file_name().unwrap_or(folder.as_os_str()).display();
                    ui.colored_label(theme::WARNING, format!("shaders from {name}"))
                        .on_hover_text(format!("The files in {} take the place of vitro's own.", folder.display()));
                    ui.separator();
                }
                if capabilities.is_software() {
                    ui.colored_label(theme::WARNING, "software renderer").on_hover_text(
                        "The processor stands in for a GPU. Its times say nothing about graphics cards.",
                    );
                    ui.separator();
                }
                let (major, minor) = capabilities.version;
                let device = RichText::new(format!("{}, OpenGL {major}.{minor}", capabilities.renderer)).weak();
                ui.add(egui::Label::new(device).truncate()).on_hover_text(&capabilities.version_text);
            });
        });
    });
}
