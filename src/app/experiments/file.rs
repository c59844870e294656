//! A user's shader or experiment file in the window: noticing saves, and showing what it draws.

use anyhow::Result;
use egui::{ColorImage, ComboBox, TextureHandle, TextureOptions, Ui};

use crate::app::watcher::PolledFiles;
use crate::app::{theme, widgets};
use crate::description::Options;
use crate::measure::{Recipe, Record};

const PREVIEW_HEIGHT: f32 = 170.0;

pub struct UserFile {
    pub options: Options,
    pub files: PolledFiles,
    /// A save repeats the last kind of run. Opening makes a quick one.
    pub quick: bool,
    pub wants_run: bool,
    /// Why the file as last saved does not run.
    pub fault: Option<String>,
    previewed: usize,
    picture: Option<(Vec<u8>, TextureHandle)>,
}

impl UserFile {
    pub fn new(options: Options) -> Self {
        let (files, wants_run, fault, previewed, picture) = Default::default();
        let options = Options { preview: true, ..options };
        Self { options, files, quick: true, wants_run, fault, previewed, picture }
    }

    /// This compiles nothing: a stranger's shader runs only in workers.
    pub fn read(&mut self) -> Result<Recipe> {
        let (recipe, sought) = self.options.open();
        self.files = PolledFiles::new(sought);
        recipe
    }

    /// What stands for the file on a command line.
    pub fn arguments(&self) -> Vec<String> {
        self.options.paths.iter().map(|path| path.display().to_string()).collect()
    }

    pub fn show_fault(&self, ui: &mut Ui, has_result: bool) {
        let Some(fault) = &self.fault else { return };
        widgets::banner(ui, theme::ERROR, |ui| {
            egui::ScrollArea::vertical().id_salt("fault").max_height(130.0).show(ui, |ui| {
                ui.label(egui::RichText::new(fault).monospace().color(theme::ERROR));
            });
            let kept = if has_result { "The result below is from before this edit. " } else { "" };
            widgets::note(ui, &format!("{kept}It runs again when you save."), theme::QUIET);
        });
    }

    pub fn show_preview(&mut self, ui: &mut Ui, record: &Record) {
        let pictured: Vec<_> = record.cases.iter().filter_map(|case| Some((case, case.picture.as_ref()?))).collect();
        let Some(last) = pictured.len().checked_sub(1) else { return };
        self.previewed = self.previewed.min(last);
        widgets::section(ui, "Output");
        if last > 0 {
            let axes = record.varying_axes();
            let label = |index: usize| axes.label(&pictured[index].0.params);
            let choice = ComboBox::from_id_salt("previewed").width(ui.available_width()).truncate();
            choice
                .show_index(ui, &mut self.previewed, last + 1, label)
                .on_hover_text("The case whose output is shown.");
        }
        let png = pictured[self.previewed].1;
        if self.picture.as_ref().is_none_or(|(shown, _)| shown != png) {
            self.picture = image::load_from_memory(png).ok().map(image::DynamicImage::into_rgb8).map(|picture| {
                let picture = ColorImage::from_rgb([picture.width() as usize, picture.height() as usize], &picture);
                (png.clone(), ui.ctx().load_texture("preview", picture, TextureOptions::NEAREST))
            });
        }
        if let Some((_, texture)) = &self.picture {
            let (room, size) = (egui::vec2(ui.available_width(), PREVIEW_HEIGHT), texture.resolution_vec2());
            let shown = (size * (room / size).min_elem()).max(egui::Vec2::splat(16.0));
            let tooltip = "What a worker read back after one run. A buffer is folded into a square.";
            ui.add(egui::Image::new((texture.id(), shown)).alt_text("Preview")).on_hover_text(tooltip);
        }
    }
}
