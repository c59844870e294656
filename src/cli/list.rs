//! `vitro list`

use std::fmt::Write;

use anyhow::Result;
use serde_json::json;

use super::{Exit, output};
use crate::description::TechniqueFile;
use crate::experiments::{Run, Site};
use crate::measure::{Declaration, text_of};
use crate::oit::{Method, Methods};
use crate::{experiments, scene};

#[derive(clap::Args)]
pub struct Arguments {
    /// Describe the axes and metrics of this experiment or file
    experiment: Option<String>,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(Arguments { experiment, json }: Arguments) -> Result<Exit> {
    match experiment {
        Some(name) => {
            let declaration = if TechniqueFile::is_at(name.as_ref()) {
                let method = Method::of_users(TechniqueFile::open(name.as_ref(), &Default::default(), None).0?)?;
                Declaration {
                    name,
                    question: method.about.clone(),
                    axes: method.axes.clone(),
                    metrics: Vec::new(),
                    charts: Vec::new(),
                }
            } else if Run::of(&name).is_users() {
                experiments::catalogue(&Run::of(&name).request(&Site::default(), &mut Vec::new())?.recipe)?
                    .declaration()
            } else {
                experiments::declaration(experiments::named(&name)?)?
            };
            if json { output::print_json(&declaration) } else { output::print(&in_detail(&declaration)?) }
        }
        None => list_all(json),
    }?;
    Ok(Exit::Done)
}

fn list_all(json: bool) -> Result<()> {
    let declarations = experiments::names().map(experiments::declaration).collect::<Result<Vec<_>>>()?;
    let methods: Vec<(String, String)> =
        Methods::built_in().iter().map(|method| (method.name.clone(), method.about.clone())).collect();
    let scenes = scene::built_in();
    if json {
        let entries = |list: &[(String, String)]| {
            list.iter().map(|(name, about)| json!({"name": name, "about": about})).collect::<Vec<_>>()
        };
        return output::print_json(
            &json!({"experiments": declarations, "methods": entries(&methods), "scenes": entries(&scenes)}),
        );
    }
    let mut text = String::from("Experiments (vitro run NAME; vitro list NAME for the axes' values)\n");
    for Declaration { name, question, axes, .. } in &declarations {
        let axes: Vec<&str> = axes.iter().map(|axis| axis.name.as_str()).collect();
        text += &entry(name, &format!("{question}\nAxes: {}", axes.join(", ")));
    }
    for (heading, list) in
        [("Techniques (--method NAME)", methods), ("Scenes (vitro NAME; or give a model or scene file)", scenes)]
    {
        writeln!(text, "\n{heading}")?;
        text.extend(list.iter().map(|(name, about)| entry(name, about)));
    }
    output::print(&text)
}

fn in_detail(Declaration { name, question, axes, metrics, .. }: &Declaration) -> Result<String> {
    let command = if TechniqueFile::is_at(name.as_ref()) { "compare --methods" } else { "run" };
    let mut text = format!("{}\nAxes (vitro {command} {name} --set AXIS=V1,V2)\n", entry(name, question));
    for axis in axes {
        let unit = if axis.unit.is_empty() { String::new() } else { format!(", in {}", axis.unit) };
        let default =
            if axis.default.is_null() { String::new() } else { format!("; default {}", text_of(&axis.default)) };
        text += &entry(&axis.name, &format!("{}{unit}\nTakes {}{default}", axis.about, axis.accepted()));
    }
    if !metrics.is_empty() {
        writeln!(text, "\nMetrics")?;
    }
    text.extend(metrics.iter().map(|metric| entry(&metric.name, &metric.about)));
    Ok(text)
}

/// A name with its description wrapped beside it.
fn entry(name: &str, about: &str) -> String {
    let (first, rest) = (format!("  {name:<17} "), " ".repeat(20));
    textwrap::fill(about, textwrap::Options::new(100).initial_indent(&first).subsequent_indent(&rest)) + "\n"
}
