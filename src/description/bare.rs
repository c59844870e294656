//! Shaders named on the command line, described as an experiment file would describe them.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use super::Options;
use super::files::Files;
use super::format::{CheckKeys, Keys, OneOrMore, PassKeys, Term, Terms, unplaced};
use super::{Source, VARIANT};
use crate::files::extension;
use crate::glsl::Text;
use crate::gpu::Stage;

pub const EXTENSIONS: [&str; 7] = ["frag", "comp", "glsl", "fs", "fsh", "frg", "cs"];

pub fn is_shader(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

/// One variant for each shader.
pub fn lower(options: &Options, files: &mut Files, varying: &[String]) -> Result<Vec<(String, Keys)>> {
    let names: IndexSet<String> = options.paths.iter().map(|path| path.display().to_string()).collect();
    ensure!(names.len() == options.paths.len(), "a shader is named twice");
    let listed = Vec::from_iter(names.iter().cloned()).join(" and ");
    let mut variants = Vec::new();
    for (path, name) in options.paths.iter().zip(&names) {
        ensure!(is_shader(path), "{name}: only fragment and compute shaders are compared");
        let is_compute = extension(path) == "comp" || has_workgroups(path, files, varying)?;
        ensure!(is_compute || options.groups.is_none(), "--groups is for a compute shader, which {name} is not");
        let (shader, groups) = (Some(unplaced(name.clone())), options.groups.as_deref().map(terms));
        let (pass_name, pass) = match is_compute {
            true => ("dispatch", PassKeys { compute: shader, groups, ..PassKeys::default() }),
            false => ("draw", PassKeys { fragment: shader, ..PassKeys::default() }),
        };
        let mut keys = Keys::default();
        keys.pass.0.push((unplaced(pass_name.into()), pass));
        if names.len() == 1 {
            keys.question = Some(format!("How long does {listed} take?"));
            return Ok(vec![(String::new(), keys)]);
        }
        keys.question = Some(format!("Which of {listed} is faster, and is their output the same?"));
        let (says, same_across) = (Some(format!("{listed} give the same output.")), Some(unplaced(VARIANT.into())));
        let same = CheckKeys { says, same_across, is_question: true, ..CheckKeys::default() };
        keys.check.0.push((unplaced("output".into()), same));
        variants.push((name.clone(), keys));
    }
    Ok(variants)
}

/// A file that serves both stages is read as its extension suggests.
fn has_workgroups(path: &Path, files: &mut Files, varying: &[String]) -> Result<bool> {
    let stage = if ["glsl", "cs"].contains(&extension(path).as_str()) { Stage::Compute } else { Stage::Fragment };
    let text = Text { is_foreign: false, ..Text::of_file(path, files.text(path)?) };
    Ok(Source::load(files, text, stage, varying)?.possible.has_workgroups())
}

/// `NAME=1,2,3`, also as `NAME=vec3(1, 2, 3)`.
pub fn uniform(argument: &str) -> Result<(String, Terms)> {
    let (name, value) =
        argument.split_once('=').with_context(|| format!("--uniform takes NAME=VALUE, not `{argument}`"))?;
    let constructed = value.trim().strip_suffix(')').and_then(|rest| rest.split_once('('));
    let inner = constructed.filter(|(kind, _)| kind.contains("vec") || kind.contains("mat"));
    Ok((name.trim().to_owned(), terms(inner.map_or(value, |(_, inner)| inner))))
}

fn terms(list: &str) -> Terms {
    let term = |text: &str| text.trim().parse().map_or_else(|_| Term::Text(text.into()), Term::Flag);
    unplaced(OneOrMore::More(list.split(',').map(term).collect()))
}
