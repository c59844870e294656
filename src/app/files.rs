//! Asking the user for a file: by the system's dialog, or by a typed path where there is none.

use std::path::PathBuf;
use std::time::Duration;

use super::task::Task;

/// Nobody cancels a dialog this fast, so one that returns sooner never opened.
const NEVER_OPENED: Duration = Duration::from_millis(600);

#[derive(Default)]
pub struct FileQuestion {
    title: &'static str,
    dialog: Option<Task<Answer>>,
    /// Empty when opening.
    suggestion: String,
    /// Added to a name to save under that lacks it, if there is only one to choose from.
    extension: Option<String>,
    typed: Option<String>,
    /// A file that the user has not yet agreed to replace.
    doomed: Option<PathBuf>,
}

enum Answer {
    Path(PathBuf),
    Cancelled,
    NoDialog,
}

impl FileQuestion {
    /// With a suggested name it asks where to save, and otherwise what to open.
    pub fn ask(&mut self, title: &'static str, filters: &[(&str, &[&str])], suggestion: Option<String>) {
        if self.dialog.is_some() {
            return;
        }
        let with_filter = |dialog: rfd::FileDialog, (name, extensions): &(&str, &[&str])| {
            // Some dialogs match letter case exactly, and CAD programs write `.STL`.
            let both_cases = extensions.iter().flat_map(|extension| [extension.to_string(), extension.to_uppercase()]);
            dialog.add_filter(*name, &both_cases.collect::<Vec<_>>())
        };
        let dialog = filters.iter().fold(rfd::FileDialog::new().set_title(title), with_filter);
        let extension = if let [(_, [only])] = filters { suggestion.as_ref().map(|_| only.to_string()) } else { None };
        *self = Self { title, suggestion: suggestion.clone().unwrap_or_default(), extension, ..Self::default() };
        self.dialog = Some(Task::start(move || {
            let started = std::time::Instant::now();
            let path = match suggestion {
                Some(name) => dialog.set_file_name(name).save_file(),
                None => dialog.pick_file(),
            };
            Ok(path.map_or(
                if started.elapsed() < NEVER_OPENED { Answer::NoDialog } else { Answer::Cancelled },
                Answer::Path,
            ))
        }));
    }

    pub fn ask_for_runnable(&mut self) {
        let filter = ("Shaders, experiments, posts and results", &crate::description::Kind::extensions()[..]);
        self.ask("Open a shader, experiment, post or result", &[filter], None);
    }

    pub fn is_open(&self) -> bool {
        self.dialog.is_some() || self.typed.is_some() || self.doomed.is_some()
    }

    /// Called every frame. Gives the path once.
    pub fn answer(&mut self, context: &egui::Context) -> Option<PathBuf> {
        if let Some((named, is_confirmed)) = self.named(context) {
            let lacking = self.extension.as_ref().filter(|wanted| crate::files::extension(&named) != **wanted);
            let path = lacking.map_or(named.clone(), |extension| named.with_added_extension(extension));
            if self.suggestion.is_empty() || is_confirmed && path == named || path.symlink_metadata().is_err() {
                return Some(path);
            }
            self.doomed = Some(path);
        }
        let doomed = self.doomed.as_ref()?;
        let modal = egui::Modal::new(egui::Id::unique((self.title, "replace"))).show(context, |ui| {
            ui.heading(self.title);
            ui.label(format!("{} is already there.", doomed.display()));
            ui.horizontal(|ui| (ui.button("Replace").clicked(), ui.button("Cancel").clicked())).inner
        });
        let (accepted, cancelled) = modal.inner;
        self.doomed.take_if(|_| accepted || cancelled || modal.should_close()).filter(|_| accepted)
    }

    /// Also whether it comes from the system's dialog, which asks before it replaces a file.
    fn named(&mut self, context: &egui::Context) -> Option<(PathBuf, bool)> {
        match self.dialog.take_if(|dialog| dialog.is_finished()).map(Task::outcome) {
            Some(Ok(Answer::Path(path))) => return Some((path, true)),
            Some(Ok(Answer::NoDialog) | Err(_)) => self.typed = Some(self.suggestion.clone()),
            Some(Ok(Answer::Cancelled)) | None => {}
        }
        let typed = self.typed.as_mut()?;
        let modal = egui::Modal::new(egui::Id::unique(self.title)).show(context, |ui| {
            ui.heading(self.title);
            ui.weak("This system has no file dialog (xdg-desktop-portal or zenity), so type the path.");
            ui.add(egui::TextEdit::singleline(typed).desired_width(460.0)).request_focus();
            let entered = ui.input(|input| input.key_pressed(egui::Key::Enter));
            ui.horizontal(|ui| (ui.button("OK").clicked() || entered, ui.button("Cancel").clicked())).inner
        });
        let (accepted, cancelled) = modal.inner;
        let typed = self.typed.take_if(|_| accepted || cancelled || modal.should_close())?;
        (accepted && !typed.trim().is_empty()).then(|| (typed.trim().into(), false))
    }
}
