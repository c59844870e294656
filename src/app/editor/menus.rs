//! The editor's toolbar: which draft, where a new one comes from, saving, and A and B.

use anyhow::Result;
use egui::{Button, ComboBox, Key, Modifiers, ScrollArea, Ui};
use include_dir::{Dir, include_dir};

use super::desk::Desk;
use super::{Draft, EditorTab};
use crate::app::theme;
use crate::experiments::{self, Run, Site, user};
use crate::gpu::ShaderFiles;
use crate::oit::Methods;

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/examples");

impl EditorTab {
    pub(super) fn toolbar(&mut self, ui: &mut Ui, site: &Site) {
        ui.horizontal_wrapped(|ui| {
            if let Some(last) = self.desks.len().checked_sub(1) {
                let title = |place: usize| format!("{}: {}", place + 1, self.desks[place].draft.title());
                let menu = ComboBox::from_id_salt("drafts").width(170.0).truncate();
                menu.show_index(ui, &mut self.selected, last + 1, title)
                    .on_hover_text("What is open. Each paste is one more.");
            }
            if ui
                .button("Paste")
                .on_hover_text("Opens what is on the clipboard. So does Ctrl+V outside a text.")
                .clicked()
            {
                ui.memory_mut(|memory| memory.stop_text_input());
                ui.send_viewport_cmd(egui::ViewportCommand::RequestPaste);
            }
            if ui
                .button("Open…")
                .on_hover_text(
                    "A shader, calls in C, a piglit test, an experiment or technique file, Shadertoy's JSON or a post.",
                )
                .clicked()
            {
                self.opening.ask_for_runnable();
            }
            let chosen =
                [ui.menu_button("Examples", examples).inner, ui.menu_button("Built-in", |ui| built_in(ui, site)).inner];
            chosen.into_iter().flatten().flatten().for_each(|draft| self.open(draft, false));
            let Some(desk) = self.desks.get_mut(self.selected) else { return };
            ui.separator();
            let is_asked = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::S));
            let save = ui.add_enabled(desk.draft.is_unsaved(), Button::new("Save"));
            if save.on_hover_text("Writes each changed text to its file, or asks for one (Ctrl+S).").clicked()
                || is_asked
            {
                self.saving.start(desk);
            }
            super::sheets::undo_buttons(ui, desk);
            self.is_closing |= ui.button("Close").on_hover_text("Asks first if that would lose text.").clicked();
            ui.separator();
            fix_buttons(ui, desk);
        });
        if self.is_closing {
            self.close(ui.ctx());
        }
    }

    fn close(&mut self, context: &egui::Context) {
        let Some(desk) = self.desks.get_mut(self.selected) else { return self.is_closing = false };
        if desk.draft.is_unsaved() {
            let modal = egui::Modal::new(egui::Id::unique("closing")).show(context, |ui| {
                ui.label(format!("{} has text that is not saved.", desk.draft.title()));
                ui.horizontal(|ui| (ui.button("Discard it").clicked(), ui.button("Keep it open").clicked())).inner
            });
            self.is_closing = !modal.inner.1 && !modal.should_close();
            if !modal.inner.0 {
                return;
            }
        }
        self.error = self.desks.remove(self.selected).store(false).err().map(|error| format!("{error:#}"));
        (self.is_closing, self.selected) = (false, self.selected.saturating_sub(1));
    }
}

fn fix_buttons(ui: &mut Ui, desk: &mut Desk) {
    let (is_fixing, sheets) = (desk.draft.is_fixing(), &mut desk.draft.sheets);
    if !is_fixing {
        let tooltip = "Keeps the text as A. From then on you edit B, which is checked and timed against A.";
        if ui
            .add_enabled(!sheets.is_empty(), Button::new("Try a fix").fill(theme::ACCENT))
            .on_hover_text(tooltip)
            .clicked()
        {
            sheets.iter_mut().for_each(|sheet| sheet.before = Some(sheet.text.clone()));
        }
        return desk.shows_before = false;
    }
    ui.selectable_value(&mut desk.shows_before, true, "A")
        .on_hover_text("The text that was kept. It cannot be edited.");
    ui.selectable_value(&mut desk.shows_before, false, "B").on_hover_text("The text that you edit.");
    if ui.button("Keep B").on_hover_text("Ends the comparison, and goes on with B.").clicked() {
        sheets.iter_mut().for_each(|sheet| sheet.before = None);
    }
    if ui.button("Back to A").on_hover_text("Gives B the text of A again. Undo brings it back.").clicked() {
        sheets.iter_mut().for_each(|sheet| sheet.text = sheet.before.clone().unwrap_or(sheet.text.clone()));
    }
}

fn examples(ui: &mut Ui) -> Option<Result<Draft>> {
    let files = EXAMPLES.files().filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)));
    let question = |text: &'static str| {
        text.lines().find_map(|line| line.strip_prefix("question = ")).unwrap_or_default().trim_matches('"')
    };
    let mut all = [("template", user::TEMPLATE)].into_iter().chain(files);
    let (name, text) = all.find(|(name, text)| ui.button(*name).on_hover_text(question(text)).clicked())?;
    Some(Draft::example(name, text))
}

/// Each opens for a fix: the techniques that are files, and the shaders of each experiment.
fn built_in(ui: &mut Ui, site: &Site) -> Option<Result<Draft>> {
    let techniques =
        |ui: &mut Ui| Methods::built_in().iter().find(|own| own.file.is_some() && ui.button(&own.name).clicked());
    let mut chosen = ui
        .menu_button("techniques", techniques)
        .inner
        .flatten()
        .map(|method| Draft::fixing_technique(method, Vec::new(), site));
    for name in experiments::names() {
        let is_own = |path: &String| {
            if name == "oit-sort" { path.starts_with("oit/") } else { path.contains(&name.replace('-', "_")) }
        };
        let entries = |ui: &mut Ui| {
            let mut files = Vec::from_iter(
                ShaderFiles::built_in().map(|(path, _)| path.display().to_string().replace('\\', "/")).filter(is_own),
            );
            files.sort();
            ScrollArea::vertical()
                .max_height(460.0)
                .show(ui, |ui| files.into_iter().find(|file| ui.button(file).clicked()))
                .inner
        };
        chosen = ui
            .menu_button(name, entries)
            .inner
            .flatten()
            .map(|file| Draft::fixing(Run::of(name), &file, site))
            .or(chosen);
    }
    chosen
}
