//! The result of `compare` as one self-contained page, with its pictures, error maps and a wipe.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexSet;
use serde_json::json;

use super::cells::standing;
use super::heading::{cautions, device_name, facts};
use super::space::Space;
use super::words::{metric_text, plain, plain_lines, time};
use super::{Cells, html, picture, plots};
use crate::measure::{CaseResult, Record};

const TEMPLATE: &str = include_str!("../../assets/compare.html");

pub fn comparison_page(record: &Record, name_of: fn(&Record, &CaseResult) -> String) -> Result<String> {
    // Exact techniques draw the same picture, and it is stored once.
    let (mut pictures, space) = (IndexSet::<String>::new(), Space::of(&[record]));
    let mut technique = |case: &CaseResult| {
        let own = BASE64_STANDARD.encode(case.picture.as_ref()?);
        let mut place_of = |picture: Option<&String>| Some(pictures.insert_full(picture?.clone()).0);
        let figure = |name: &str| {
            let metric = record.metrics.iter().find(|metric| metric.name == name)?;
            Some(metric_text(metric, case.metrics.get(name)?))
        };
        let figures =
            [case.median_ms.map(time), figure("gpu_bytes"), figure("flip").map(|flip| format!("FLIP {flip}"))];
        let [red, green, blue] = space.colour(case, "method").unwrap_or_default();
        Some(json!({
            "name": plain(&name_of(record, case)),
            "colour": format!("#{red:02x}{green:02x}{blue:02x}"),
            "figures": figures.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            "standing": standing(case),
            "error": case.metric("flip").unwrap_or(0.0),
            "picture": place_of(Some(&own)),
            "exact": place_of(case.attachments.get("exact")),
            "flip": place_of(case.attachments.get("flip")),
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
        "findings": record.findings,
        "cells": Cells::of(record),
        "techniques": techniques,
        "pictures": pictures,
        "charts": charts,
        "glossary": html::glossary(record),
    });
    html::render(TEMPLATE, page)
}
