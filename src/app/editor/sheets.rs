//! The editor's left side: a tab for each text, the text with its errors, and the sweep below. Also undo and saving.

use egui::text::{CCursor, CCursorRange};
use egui::text_edit::TextEditState;
use egui::{Button, RichText, ScrollArea, TextEdit, Ui};

use super::desk::Desk;
use crate::app::code::{self, Language};
use crate::app::files::FileQuestion;
use crate::app::{theme, widgets};
use crate::description::Kind;
use crate::files;

/// More would push the text out of view.
const MOST_SWEEPS: usize = 24;

pub fn show(ui: &mut Ui, desk: &mut Desk) {
    let below = egui::Panel::bottom("editor sweep")
        .frame(egui::Frame::new().inner_margin(egui::vec2(0.0, 4.0)))
        .resizable(false);
    let wanted_line = below.show(ui, |ui| {
        let wanted_line = fault(ui, desk);
        let area = ScrollArea::vertical().id_salt("sweep").min_scrolled_height(118.0).max_height(118.0);
        area.show(ui, |ui| {
            sweeps(ui, desk);
            inputs(ui, desk);
            desk.page.show_axes(ui);
        });
        wanted_line
    });
    tabs(ui, desk);
    let (id, marks) = (text_id(desk), if desk.draft.sheets.is_empty() { Vec::new() } else { desk.marks(desk.sheet) });
    let Some(sheet) = desk.draft.sheets.get_mut(desk.sheet) else {
        return drop(ui.weak("This command has no text of its own."));
    };
    let language = if files::extension(&sheet.name) == "toml" { Language::Toml } else { Language::Glsl };
    if let Some(mut before) = sheet.before.as_deref().filter(|_| desk.shows_before) {
        code::show(ui, id.with("before"), &mut before, language, &[], None);
    } else if code::show(ui, id, &mut sheet.text, language, &marks, wanted_line.inner) {
        desk.note_typing();
    }
}

fn text_id(desk: &Desk) -> egui::Id {
    desk.id.with(desk.draft.sheets.get(desk.sheet).map(|sheet| &sheet.name))
}

fn tabs(ui: &mut Ui, desk: &mut Desk) {
    ui.horizontal_wrapped(|ui| {
        for (place, sheet) in desk.draft.sheets.iter().enumerate() {
            let name = format!(
                "{}{}",
                sheet.name.file_name().unwrap_or_default().display(),
                if sheet.is_unsaved() { " •" } else { "" }
            );
            let name = if desk.marks(place).is_empty() {
                RichText::new(name)
            } else {
                RichText::new(name).color(theme::ERROR)
            };
            let place_on_disk =
                sheet.file.as_ref().map_or("It has no file yet.".into(), |file| file.display().to_string());
            ui.selectable_value(&mut desk.sheet, place, name).on_hover_text(place_on_disk);
        }
        let config =
            egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
        let (button, _) = egui::containers::menu::MenuButton::new("+").config(config).ui(ui, |ui| {
            let mut name: String = ui.data(|data| data.get_temp(desk.id.with("name"))).unwrap_or("more.glsl".into());
            widgets::note(
                ui,
                "A shader with a main is a further stage, or else a rival. Others can be included.",
                theme::QUIET,
            );
            ui.add(TextEdit::singleline(&mut name));
            if ui.add_enabled(!name.trim().is_empty(), Button::new("Add this file")).clicked() {
                desk.draft.add_sheet(&name);
                desk.sheet = desk.draft.sheets.len() - 1;
                ui.memory_mut(|memory| memory.request_focus(text_id(desk)));
                ui.close();
            }
            ui.data_mut(|data| data.insert_temp(desk.id.with("name"), name));
        });
        button.on_hover_text("A further file.");
    });
}

/// Gives the line to go to, once the user asks for that.
fn fault(ui: &mut Ui, desk: &mut Desk) -> Option<usize> {
    let message = desk.fault()?.to_owned();
    let message = desk.draft.sheets.iter().fold(message, |message, sheet| {
        message.replace(&*sheet.name.to_string_lossy(), &sheet.name.file_name().unwrap_or_default().to_string_lossy())
    });
    let first = (0..desk.draft.sheets.len()).find_map(|place| Some((place, desk.marks(place).first()?.0)));
    widgets::banner(ui, theme::ERROR, |ui| {
        ui.set_min_width(ui.available_width());
        let area = ScrollArea::vertical().id_salt("fault").min_scrolled_height(76.0).max_height(76.0);
        area.show(ui, |ui| ui.label(RichText::new(message).monospace().color(theme::ERROR)));
        let (sheet, line) = first.filter(|(_, line)| ui.small_button(format!("Go to line {line}")).clicked())?;
        (desk.sheet, desk.shows_before) = (sheet, false);
        Some(line)
    })
}

/// A chip for each name that can be swept. It is lit while that is so.
fn sweeps(ui: &mut Ui, desk: &mut Desk) {
    let (run, axes) = (&mut desk.page.run, desk.page.plan.iter().flat_map(|plan| &plan.declaration.axes));
    let is_of = |name: &str, choice: &String| choice.split_once('=').is_some_and(|(own, _)| own == name);
    let set = Vec::from_iter(run.choices.iter().filter_map(|choice| Some(choice.split_once('=')?.0.to_owned())));
    let free = desk.sweeps.keys().filter(|name| set.contains(name) || axes.clone().all(|axis| axis.name != **name));
    // One whose name has left the text can still be switched off.
    let names = indexmap::IndexSet::<&String>::from_iter(free.take(MOST_SWEEPS).chain(&set));
    if names.is_empty() || !run.is_users() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(3.0, 2.0);
        for name in names {
            let (is_set, values) = (set.contains(name), desk.sweeps.get(name).map_or("", String::as_str));
            let chip = ui.add(Button::selectable(is_set, format!("Sweep {name}")).frame_when_inactive(true));
            if chip
                .on_hover_text(if is_set {
                    "Goes back to the text's own value.".into()
                } else {
                    format!("Runs a case for each of {values}.")
                })
                .clicked()
            {
                [&mut run.choices, &mut run.added, &mut run.skipped]
                    .into_iter()
                    .for_each(|list| list.retain(|own| !is_of(name, own)));
                run.choices.extend((!is_set).then(|| format!("{name}={values}")));
            }
        }
    });
}

/// Under their names on the command line, which the warnings use.
fn inputs(ui: &mut Ui, desk: &mut Desk) {
    let (kind, user) = (Kind::of_name(&desk.page.run.subjects[0]), &mut desk.page.run.user);
    let field = |ui: &mut Ui, [name, hint]: [&str; 2], text: String, width: f32| {
        let id = desk.id.with(name);
        let mut typed = ui.data(|data| data.get_temp(id)).unwrap_or(text);
        ui.small(name);
        let response = ui.add(
            TextEdit::singleline(&mut typed).id(id).hint_text(hint).background_color(theme::PANEL).desired_width(width),
        );
        let is_open = response.has_focus();
        ui.data_mut(|data| if is_open { _ = data.insert_temp(id, typed.clone()) } else { data.remove::<String>(id) });
        response.lost_focus().then_some(typed)
    };
    if matches!(kind, Some(Kind::Shader | Kind::Experiment)) {
        ui.horizontal(|ui| {
            if let Some(text) = field(ui, ["--uniform", "radius=2; tint=1,0.5,0"], user.uniforms.join("; "), 190.0) {
                user.uniforms =
                    text.split(';').map(str::trim).filter(|own| !own.is_empty()).map(str::to_owned).collect();
            }
            let mesh = user.mesh.clone().unwrap_or_default();
            if let Some(text) =
                (kind == Some(Kind::Shader)).then(|| field(ui, ["--mesh", "scene or model"], mesh, 120.0)).flatten()
            {
                user.mesh = Some(text.trim().to_owned()).filter(|own| !own.is_empty());
            }
        });
    }
}

/// The same history as Ctrl+Z has in the text.
pub fn undo_buttons(ui: &mut Ui, desk: &mut Desk) {
    let id = text_id(desk);
    let (mut state, Some(sheet)) =
        (TextEditState::load(ui.ctx(), id).unwrap_or_default(), desk.draft.sheets.get_mut(desk.sheet))
    else {
        return;
    };
    let (mut history, cursor) =
        (state.undoer(), state.cursor.char_range().unwrap_or(CCursorRange::one(CCursor::new(0))));
    let now = (cursor, sheet.text.clone());
    // The text notes its changes only while it has the focus.
    if !ui.memory(|memory| memory.has_focus(id)) {
        history.add_undo(&now);
    }
    let undo = ui
        .add_enabled(history.has_undo(&now) && !desk.shows_before, Button::new("Undo"))
        .on_hover_text("Ctrl+Z")
        .clicked();
    let redo = ui
        .add_enabled(history.has_redo(&now) && !desk.shows_before, Button::new("Redo"))
        .on_hover_text("Ctrl+Y")
        .clicked();
    let mut step = |from: &(CCursorRange, String)| {
        if undo { history.undo(from).cloned() } else { redo.then(|| history.redo(from).cloned())? }
    };
    // A step that only moved the cursor would look like none.
    if let Some((cursor, text)) = std::iter::successors(step(&now), |last| step(last)).find(|(_, text)| *text != now.1)
    {
        sheet.text = text;
        state.cursor.set_char_range(Some(cursor));
    }
    state.set_undoer(history);
    state.store(ui.ctx(), id);
}

/// Saves a draft's changed texts one after the other, and asks for a file where one has none that it may replace.
#[derive(Default)]
pub struct Saving {
    question: FileQuestion,
    /// The draft and the sheet that the question is for.
    asked: Option<(egui::Id, usize)>,
}

impl Saving {
    pub fn start(&mut self, desk: &mut Desk) {
        for (place, sheet) in desk.draft.sheets.iter_mut().enumerate().filter(|(_, sheet)| sheet.is_unsaved()) {
            if let Some(file) = sheet.file.clone().filter(|_| sheet.may_replace_file()) {
                let saved = sheet.save(file.clone());
                desk.page.tell(saved.map(|()| format!("Saved {}", file.display())));
            } else if !self.question.is_open() {
                self.asked = Some((desk.id, place));
                let title = if sheet.file.is_some() { "Its file has other text now. Save as" } else { "Save the text" };
                self.question.ask(
                    title,
                    &[],
                    Some(sheet.name.file_name().unwrap_or_default().to_string_lossy().into()),
                );
            }
        }
        desk.note_save();
    }

    pub fn follow(&mut self, context: &egui::Context, desk: &mut Desk) {
        let Some((_, place)) = self.asked.filter(|(id, _)| *id == desk.id) else { return };
        let Some(path) = self.question.answer(context) else { return };
        let saved = desk.draft.sheets[place].save(path.clone());
        let is_saved = saved.is_ok();
        desk.page.tell(saved.map(|()| format!("Saved {}", path.display())));
        if is_saved {
            self.start(desk);
        }
    }
}
