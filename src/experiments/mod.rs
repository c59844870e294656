//! One module a question, and the list that names them.

#[cfg(test)]
mod api_tests;
pub mod expansion;
pub mod fix;
mod local_arrays;
pub mod ping_pong;
mod run;
mod shared_memory;
mod transparency;
pub mod user;

use anyhow::{Result, anyhow};

pub use local_arrays::{PRIMER_LENGTH, PRIMER_LENGTHS, Primer};
pub use run::{Run, Site};
pub use shared_memory::banks;
use shared_memory::{resample, tile_load};
pub use transparency::compare::{Criteria, MOST_MOTION_FRAMES, NAME as COMPARE};
pub use transparency::render::NAME as RENDER;
pub use transparency::{LiveFigures, Wanted, Wish};

use crate::measure::{Declaration, Experiment, Recipe};

type Make = fn(&Recipe) -> Result<Box<dyn Experiment>>;

/// What `vitro run` offers, in the order shown.
const EXPERIMENTS: &[(&str, Make)] = &[
    (local_arrays::NAME, local_arrays::make),
    (transparency::sort::NAME, transparency::sort::make),
    (expansion::NAME, expansion::make),
    (ping_pong::NAME, ping_pong::make),
    (banks::NAME, banks::make),
    (tile_load::NAME, tile_load::make),
    (resample::NAME, resample::make),
];
/// Those that have a command of their own.
const COMMANDS: &[(&str, Make)] = &[
    (RENDER, transparency::render::make),
    (COMPARE, transparency::compare::make),
    (user::NAME, user::make),
    (fix::NAME, fix::make),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    EXPERIMENTS.iter().map(|(name, _)| *name)
}

/// The proper name of the experiment that the user typed.
pub fn named(typed: &str) -> Result<&'static str> {
    names()
        .find(|name| name.eq_ignore_ascii_case(&typed.replace('_', "-")))
        .ok_or_else(|| anyhow!(crate::text::unknown("experiment", typed, &names().collect::<Vec<_>>())))
}

pub fn catalogue(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    let found = EXPERIMENTS.iter().chain(COMMANDS).find(|(name, _)| *name == recipe.experiment);
    let (_, make) = found.ok_or_else(|| anyhow!("there is no experiment `{}`", recipe.experiment))?;
    make(recipe)
}

pub fn declaration(name: &str) -> Result<Declaration> {
    Ok(catalogue(&Recipe { experiment: name.into(), ..Recipe::default() })?.declaration())
}
