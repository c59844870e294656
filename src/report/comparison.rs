//! The result of `compare`: its standings, and one self-contained page with its pictures, error maps and a wipe.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexSet;
use serde_json::json;

use super::cells::standing;
use super::heading::{cautions, device_name, facts};
use super::space::Space;
use super::words::{metric_text, plain, plain_lines, time};
use super::{Answer, Cells, html, picture, plots};
use crate::measure::{CaseResult, Record, text_of};

const TEMPLATE: &str = include_str!("../../assets/compare.html");

pub(super) fn page(record: &Record) -> Result<String> {
    // Exact techniques draw the same picture, and it is stored once.
    let (mut pictures, space) = (IndexSet::<String>::new(), Space::of(&[record]));
    let mut technique = |case: &CaseResult| {
        // Encoding them anew leaves nothing of a stranger's text.
        let mut place_of = |name| Some(pictures.insert_full(BASE64_STANDARD.encode(record.png_of(case, name)?)).0);
        let figure = |name: &str| {
            let metric = record.metrics.iter().find(|metric| metric.name == name)?;
            Some(metric_text(metric, case.metrics.get(name)?))
        };
        let figures =
            [case.median_ms.map(time), figure("gpu_bytes"), figure("flip_covered").map(|flip| format!("error {flip}"))];
        let [red, green, blue] = space.colour(case, "method").unwrap_or_default();
        Some(json!({
            "name": plain(&name_of(&space, record, case)),
            "colour": format!("#{red:02x}{green:02x}{blue:02x}"),
            "figures": figures.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            "standing": standing(case),
            "error": case.metric("flip_covered").unwrap_or(0.0),
            "picture": place_of("picture")?,
            "exact": place_of("exact"),
            "flip": place_of("flip"),
        }))
    };
    let techniques: Vec<_> = record.cases.iter().filter_map(&mut technique).collect();
    let charts = plots(&[record]).iter().map(picture::svg).collect::<Result<Vec<_>>>()?;
    let scene = record.cases.first().and_then(|case| space.text(case, "scene")).unwrap_or_default();
    let page = json!({
        "scene": plain(scene.rsplit(['/', '\\']).next().unwrap_or_default()),
        "question": plain(&record.question),
        "device": device_name(&record.device),
        "facts": facts(record),
        "cautions": cautions(record),
        "command": plain_lines(&record.command),
        "findings": Vec::from_iter(record.findings.iter().map(Answer::of)),
        "tables": [("Each technique at its best", Cells::standings(record)), ("Every setting", Some(Cells::of(record)))],
        "techniques": techniques,
        "pictures": pictures,
        "charts": charts,
        "glossary": html::glossary(record),
    });
    html::render(TEMPLATE, page)
}

/// With its conditions, where those vary.
fn name_of(space: &Space, record: &Record, case: &CaseResult) -> String {
    let technique = case.metrics.get("technique").map(text_of).unwrap_or_default();
    format!("{technique} {}", space.label(case, &conditions(space, record)))
}

fn conditions<'a>(space: &Space<'a>, record: &'a Record) -> Vec<&'a str> {
    space.varying(record.cases.iter()).into_iter().filter(|axis| crate::oit::CONDITIONS.contains(axis)).collect()
}

impl Cells {
    /// Each technique of a comparison at its best, the fastest first. `None` for any other record.
    pub fn standings(record: &Record) -> Option<Self> {
        let (space, mut cases) =
            (Space::of(&[record]), Vec::from_iter(record.cases.iter().filter(|case| !case.is_outdone())));
        record.winner.as_ref().and(cases.first())?;
        let conditions = conditions(&space, record);
        let order = super::distinct(cases.iter().map(|case| space.label(case, &conditions)));
        let place = |case: &CaseResult| order.get_index_of(&space.label(case, &conditions));
        cases.sort_by_key(|case| (place(case), case.median_ms.unwrap_or(f64::INFINITY).to_bits()));

        let mut cells = Self { rows: vec![Vec::new(); cases.len()], ..Self::default() };
        cells.add("technique", false, cases.iter().map(|case| Some(name_of(&space, record, case))));
        cells.add("time", true, cases.iter().map(|case| case.median_ms.map(time)));
        let columns = [("memory", "gpu_bytes"), ("error", "flip_covered"), ("worst region", "flip_worst")];
        for (title, name) in columns.into_iter().chain([("flicker", "flicker")]) {
            let Some(metric) = record.metrics.iter().find(|metric| metric.name == name) else { continue };
            cells.add(title, true, cases.iter().map(|case| Some(metric_text(metric, case.metrics.get(name)?))));
        }
        let own = |case: &&CaseResult| Some(case.metrics.get("standing").map_or_else(|| standing(case), text_of));
        cells.add("standing", false, cases.iter().map(own));
        cells.add("needs", false, cases.iter().map(|case| case.metrics.get("needs").map(text_of)));
        Some(cells)
    }
}
