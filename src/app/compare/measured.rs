//! A measured comparison: asking for one of the present view, and showing one that has been concluded.

use std::rc::Rc;

use anyhow::{Context, Result};
use egui::{Button, ComboBox, DragValue, RichText, Ui, vec2};
use serde::Deserialize;

use super::comparison::Comparison;
use super::entry::Entry;
use crate::app::page::answer;
use crate::app::subject::Subject;
use crate::app::theme;
use crate::app::widgets::{note, row, section};
use crate::experiments::{Criteria, MOST_MOTION_FRAMES};
use crate::measure::{self, CaseResult, Choices, Recipe, Record, Request};
use crate::oit::{Methods, Settings, View};
use crate::report::{self, Answer, Cells};
use crate::scene::Projection;

/// A stranger's file could name any number of pictures.
const MOST_SHOWN: usize = 48;

pub struct Measured {
    pub record: Rc<Record>,
    pub standings: Cells,
    /// It is never advanced.
    pub pictures: Comparison,
}

impl Measured {
    /// Of several conditions it shows the winner's.
    pub fn new(record: &Rc<Record>, mut pictures: Comparison) -> Result<Self> {
        let winner = record.winner.iter().flatten().next().or(record.cases.first().map(|case| &case.params));
        let is_shown = |case: &&CaseResult| {
            let is_alike = |axis: &&str| winner.is_some_and(|winner| winner.get(*axis) == case.params.get(*axis));
            !case.is_outdone() && crate::oit::CONDITIONS.iter().all(is_alike)
        };
        let cases = Vec::from_iter(record.cases.iter().filter(is_shown).take(MOST_SHOWN));
        let entry = |case: &&CaseResult| {
            let method = serde_json::json!({ "method": case.params.get("method") });
            Entry::stored(&Settings::deserialize(method).unwrap_or_default(), record, case)
        };
        pictures.entries = cases.iter().map(entry).collect::<Result<_>>().context("its pictures cannot be read")?;
        let error_at = |&place: &usize| cases[place].metric("flip_covered").unwrap_or(0.0).to_bits();
        let worst = (0..cases.len()).max_by_key(error_at).context("it has no cases")?;
        pictures.pair = [cases.iter().position(|case| Some(&case.params) == winner).unwrap_or(0), worst];
        Ok(Self { record: Rc::clone(record), standings: Cells::standings(record).unwrap_or_default(), pictures })
    }

    pub fn verdict(&self, ui: &mut Ui, is_stale: bool) {
        section(ui, "Verdict");
        is_stale.then(|| note(ui, "This verdict is from before the last edit of the shaders.", theme::WARNING));
        note(ui, &self.record.device.renderer, theme::QUIET);
        report::cautions(&self.record).iter().for_each(|caution| _ = note(ui, caution, theme::WARNING));
        for told in self.record.findings.iter().map(Answer::of) {
            ui.add_space(5.0);
            ui.label(&told.claim);
            answer(ui, &told);
        }
        section(ui, "Repeat it with");
        note(ui, &self.record.command, theme::TEXT);
    }

    pub fn pair_controls(&mut self, ui: &mut Ui) {
        let Comparison { pair, entries, .. } = &mut self.pictures;
        for (letter, place) in ["A", "B"].into_iter().zip(pair) {
            row(ui, letter, "Each technique is shown at its best setting.", true, |ui| {
                let menu = ComboBox::from_id_salt(("measured", letter)).truncate().height(400.0);
                menu.show_index(ui, place, entries.len(), |place| entries[place].label.clone())
            });
        }
    }
}

/// Gives whether the user has asked to measure.
pub fn criteria_controls(ui: &mut Ui, criteria: &mut Criteria) -> bool {
    let tooltip = "The most FLIP error where there is transparency, and the most video memory.";
    row(ui, "Within", tooltip, true, |ui| {
        let error = ui.add(DragValue::new(&mut criteria.max_error).range(0.0..=1.0).speed(0.001).prefix("error "));
        let mut mib = criteria.max_memory.unwrap_or(0.0);
        let text = |mib: f64, _| if mib == 0.0 { "any memory".into() } else { format!("{mib:.0} MiB") };
        let number = |text: &str| text.split_whitespace().next()?.parse().ok().or(Some(0.0));
        let memory = ui.add(DragValue::new(&mut mib).range(0.0..=1e6).custom_formatter(text).custom_parser(number));
        criteria.max_memory = (mib > 0.0).then_some(mib);
        error | memory
    });
    row(
        ui,
        "Camera",
        "Viewpoints around the scene, of which the worst counts, and frames in which to find flicker.",
        true,
        |ui| {
            let views = ui.add(DragValue::new(&mut criteria.orbit).range(1..=72).speed(0.1).prefix("views "));
            let mut frames = criteria.motion.unwrap_or(1);
            let motion = ui.add(DragValue::new(&mut frames).range(1..=MOST_MOTION_FRAMES).speed(0.1).prefix("frames "));
            criteria.motion = (frames > 1).then_some(frames);
            views | motion
        },
    );
    let buttons = ui.horizontal(|ui| {
        let button = Button::new(RichText::new("Measure").strong()).fill(theme::ACCENT).min_size(vec2(72.0, 24.0));
        let pressed = ui.add(button).on_hover_text("Runs `vitro compare` on this view, in worker processes.");
        ui.checkbox(&mut criteria.quick, "Quick").on_hover_text("Few samples.");
        pressed.clicked()
    });
    buttons.inner
}

/// Every technique on the view as it is, and A and B with their own settings.
pub fn request(subject: &Subject, criteria: Criteria) -> Result<Request> {
    let (venue, view) = subject.venue().zip(subject.selection.view.clone()).context("there is no scene")?;
    let View { camera, size, opacity, faces, colour_by, conditions, .. } = view;
    let pair = [&subject.selection.settings, &subject.selection.comparing.against];
    let mut users = Vec::from_iter(pair.iter().map(|own| &own.method).filter(|method| method.is_users()));
    users.dedup_by_key(|method| method.name.clone());
    let file = |method: &&std::sync::Arc<crate::oit::Method>| {
        method.file.clone().with_context(|| format!("{} cannot be read", method.name))
    };
    let techniques = users.iter().map(file).collect::<Result<Vec<_>>>()?;

    let size = format!("{}x{}", size.x, size.y);
    let mut choices = Choices::from([
        ("scene".into(), vec![venue.scene.as_str().into()]),
        ("size".into(), vec![size.as_str().into()]),
    ]);
    // By way of text, since 0.35 in single precision is another number in double.
    choices.extend(opacity.and_then(|own| Some(("opacity".into(), vec![own.to_string().parse().ok()?]))));
    let point = |at: glam::DVec3| format!("{},{},{}", at.x as f32, at.y as f32, at.z as f32);
    let names = Methods::built_in().iter().chain(users.iter().copied()).map(|method| method.name.as_str());
    let fov = if let Projection::Perspective { vertical_fov_degrees } = camera.projection {
        Some(vertical_fov_degrees)
    } else {
        None
    };
    let flags = [
        ("methods", (!users.is_empty()).then(|| Vec::from_iter(names).join(","))),
        ("size", Some(size)),
        ("eye", Some(point(camera.eye))),
        ("target", Some(point(camera.target))),
        ("fov", fov.map(|degrees| degrees.to_string())),
        ("up", subject.selection.options.up.map(|up| format!("{up:?}").to_lowercase())),
        ("opacity", opacity.map(|opacity| opacity.to_string())),
        ("faces", (faces != Default::default()).then(|| faces.to_string())),
        ("colour-by", (colour_by != Default::default()).then(|| colour_by.to_string())),
        (
            "background",
            subject
                .selection
                .options
                .background
                .filter(|_| !conditions.is_clear())
                .map(|[red, green, blue]| format!("{red:02x}{green:02x}{blue:02x}")),
        ),
        ("max-error", Some(criteria.max_error.to_string())),
        ("max-memory", criteria.max_memory.map(|mib| mib.to_string())),
        ("orbit", (criteria.orbit > 1).then(|| criteria.orbit.to_string())),
        ("motion", criteria.motion.map(|frames| frames.to_string())),
        ("glsl", venue.glsl.as_ref().map(|folder| folder.display().to_string())),
        ("device", venue.device.map(|number| number.to_string())),
    ];
    let includes = venue.reach.includes().iter().map(|folder| ("include", Some(folder.display().to_string())));
    let flags = flags.into_iter().chain(conditions.texts().map(|(name, value)| (name, Some(value)))).chain(includes);
    let flags = flags.filter_map(|(flag, value)| Some([format!("--{}", flag.replace('_', "-")), value?])).flatten();
    let arguments = ["compare".into(), venue.scene.clone()]
        .into_iter()
        .chain(flags)
        .chain(criteria.quick.then(|| "--quick".into()));
    let command = measure::command_line(arguments);

    let recipe = Recipe { glsl: venue.glsl, reach: venue.reach, techniques, ..Recipe::default() };
    let request = criteria.request(recipe, view.as_options(), choices, pair.map(Settings::params).into())?;
    Ok(Request { device: venue.device, command, ..request })
}
