//! Choosing a technique and its settings, and keeping up with users' files.

use std::ops::RangeInclusive;
use std::sync::Arc;

use egui::emath::Numeric;
use egui::{ComboBox, Response, Slider, Ui};
use indexmap::IndexMap;
use serde_json::Value;

use crate::app::files::FileQuestion;
use crate::app::theme;
use crate::app::watcher::PolledFiles;
use crate::app::widgets::{row, swatch};
use crate::description::TechniqueFile;
use crate::files::Reach;
use crate::gpu::Capabilities;
use crate::measure::{Axis, Domain, text_of};
use crate::oit::{Method, Methods, Settings};

/// More values than this do not fit side by side.
const MOST_LETTERS_IN_A_ROW: usize = 28;

/// The users' files that have been opened. Reading one compiles nothing.
#[derive(Default)]
pub struct Techniques {
    reach: Reach,
    memory: Option<u32>,
    opened: IndexMap<String, Opened>,
    opening: FileQuestion,
    /// The label of the menu that asked.
    asker: String,
}

struct Opened {
    /// As it last could be read.
    method: Arc<Method>,
    files: PolledFiles,
    fault: Option<String>,
}

impl Techniques {
    pub fn new(reach: &Reach, memory: Option<u32>) -> Self {
        Self { reach: reach.clone(), memory, ..Self::default() }
    }

    /// Gives a user's technique its file as last saved.
    pub fn refresh(&mut self, settings: &mut Settings) {
        let name = &settings.method.name;
        if settings.method.is_users() && self.opened.get_mut(name).is_none_or(|opened| opened.files.was_saved()) {
            let (file, sought) = TechniqueFile::open(name.as_ref(), &self.reach, self.memory);
            let read = file.and_then(Method::of_users);
            let (fault, former) = (read.as_ref().err().map(|error| format!("{error:#}")), self.opened.get(name));
            let method = read.unwrap_or_else(|_| Arc::clone(former.map_or(&settings.method, |former| &former.method)));
            self.opened.insert(name.clone(), Opened { method, files: PolledFiles::new(sought), fault });
        }
        if let Some(opened) = self.opened.get(name) {
            settings.method = Arc::clone(&opened.method);
        }
    }

    /// Why its file as last saved cannot be read.
    pub fn fault(&self, settings: &Settings) -> Option<&str> {
        self.opened.get(&settings.method.name)?.fault.as_deref()
    }

    pub fn controls(&mut self, ui: &mut Ui, label: &str, settings: &mut Settings, capabilities: &Capabilities) {
        if let Some(path) = (self.asker == label).then(|| self.opening.answer(ui.ctx())).flatten() {
            settings.method = Method::of_path(&path.to_string_lossy());
        }
        row(ui, label, "How transparent fragments are stored, ordered and blended.", true, |ui| {
            swatch(ui, theme::colour(settings.method.colour));
            let menu = ComboBox::from_id_salt(label).selected_text(settings.method.short_name()).truncate();
            let entries = |ui: &mut Ui| {
                let all = Methods::built_in().iter().chain(self.opened.values().map(|opened| &opened.method));
                egui::Grid::new("techniques").show(ui, |ui| {
                    for pair in Vec::from_iter(all).chunks(2) {
                        pair.iter().for_each(|method| method_entry(ui, settings, method, capabilities));
                        ui.end_row();
                    }
                });
                let tooltip = "A technique of your own, as `vitro new FILE.toml --from weighted` writes. It is drawn by a worker \
                               process, and again at every save.";
                if ui.button("Open a file…").on_hover_text(tooltip).clicked() {
                    self.asker = label.into();
                    self.opening.ask("Open a technique", &[("Technique files", &["toml"])], None);
                }
            };
            menu.width(ui.available_width()).height(400.0).show_ui(ui, entries).response
        });
        for axis in &Arc::clone(&settings.method).axes {
            let before = settings.value(axis);
            let mut value = before.clone();
            row(ui, &title_of(axis), &format!("{}.", axis.about.trim_end_matches('.')), true, |ui| {
                control(ui, axis, &mut value)
            });
            if value != before {
                settings.set(&axis.name, value);
            }
        }
    }
}

/// `array_size` is "Array size".
fn title_of(axis: &Axis) -> String {
    let words = axis.name.replace('_', " ").to_lowercase();
    let words = words.strip_suffix(&format!(" {}", axis.unit.to_lowercase())).unwrap_or(&words);
    words[..1].to_uppercase() + &words[1..]
}

fn control(ui: &mut Ui, axis: &Axis, value: &mut Value) -> Response {
    let choices = |ui: &mut Ui, value: &mut Value| {
        let buttons = axis.values.iter().map(|own| ui.selectable_value(value, own.clone(), text_of(own)));
        buttons.reduce(|all, next| all | next).expect("an axis has values")
    };
    match axis.domain {
        Domain::Integer { min, max } => slider(ui, value, min..=max),
        Domain::Number { min, max } => slider(ui, value, min..=max),
        _ if axis.values.iter().map(|own| text_of(own).len() + 1).sum::<usize>() > MOST_LETTERS_IN_A_ROW => {
            ComboBox::from_id_salt(ui.next_auto_id())
                .selected_text(text_of(value))
                .truncate()
                .show_ui(ui, |ui| choices(ui, value))
                .response
        }
        _ => {
            (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 5.0);
            choices(ui, value)
        }
    }
}

/// Each value means new shaders, so one that is being dragged waits until it is let go.
fn slider<N: Numeric + Into<Value> + Send + Sync>(
    ui: &mut Ui,
    value: &mut Value,
    range: RangeInclusive<N>,
) -> Response {
    let dragged = ui.next_auto_id().with("being dragged");
    let mut shown = ui.data(|data| data.get_temp(dragged)).unwrap_or(N::from_f64(value.as_f64().unwrap_or_default()));
    let response = ui.add(Slider::new(&mut shown, range).logarithmic(N::INTEGRAL).update_while_editing(false));
    if response.is_pointer_button_down_on() || response.dragged() {
        ui.data_mut(|data| data.insert_temp(dragged, shown));
    } else {
        ui.data_mut(|data| data.remove::<N>(dragged));
        *value = shown.into();
    }
    response
}

fn method_entry(ui: &mut Ui, settings: &mut Settings, method: &Arc<Method>, capabilities: &Capabilities) {
    let lack = capabilities.require(method.needs).err();
    ui.horizontal(|ui| {
        swatch(ui, theme::colour(method.colour));
        let entry = egui::Button::selectable(settings.method.name == method.name, method.short_name());
        let response = ui.add_enabled(lack.is_none(), entry).on_hover_text(&method.about);
        if response.on_disabled_hover_text(lack.map(|lack| format!("It {lack}.")).unwrap_or_default()).clicked() {
            settings.method = Arc::clone(method);
        }
    });
}
