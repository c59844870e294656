//! A user's GLSL: preprocessed as its compiler would, asked what it declares, and adapted for the driver.

mod adapt;
mod condition;
mod declarations;
mod macros;
mod preprocess;
mod screen;
mod tokens;
mod typing;

use anyhow::Result;
use indexmap::IndexMap;

pub use self::adapt::{Adapted, Target};
pub use self::declarations::{Declaration, Use, first_word};
use self::preprocess::{Given, Outside};
pub use self::preprocess::{Preprocessed, Text};
pub use self::screen::{FragmentOutput, screen_shader};
pub use self::tokens::{joined, word};
use super::files::Files;
use crate::gpu::Stage;

pub struct Source {
    /// The file, or the experiment file for inline text.
    pub name: String,
    text: Text,
    /// All that any case on any device may compile.
    pub possible: Preprocessed,
}

impl Source {
    /// `varying` are the macros that the cases set.
    pub fn load(files: &mut Files, text: Text, stage: Stage, varying: &[String]) -> Result<Self> {
        let mut set: IndexMap<String, Given> = varying.iter().map(|name| (name.clone(), Given::Unknown)).collect();
        set.insert(stage.macro_name(), Given::Value("1".into()));
        let is_drivers =
            |name: &str| name.starts_with("GL_") || ["__VERSION__", "__LINE__", "__FILE__"].contains(&name);
        let driver = &|name: &str| if is_drivers(name) { Given::Unknown } else { Given::Undefined };
        let possible = Preprocessed::of(&text, files, &Outside { set: &set, driver })?;
        Ok(Self { name: text.path.display().to_string(), text, possible })
    }

    /// How it uses a name, itself or in the value of a define that it uses.
    pub fn use_through(&self, name: &str, defines: &IndexMap<String, String>) -> Use {
        let mut names = vec![name];
        for next in 0..=defines.len() {
            let Some(&inner) = names.get(next) else { break };
            let holds = |value: &str| tokens::tokenise(value, 0).iter().any(|token| &*token.text == inner);
            let outer = defines.iter().filter(|(_, value)| holds(value));
            let outer: Vec<&str> = outer.map(|(name, _)| name.as_str()).filter(|name| !names.contains(name)).collect();
            names.extend(outer);
        }
        let through = names[1..].iter().any(|outer| self.possible.use_of(outer) == Use::Value);
        if through { Use::Value } else { self.possible.use_of(name) }
    }
}

#[cfg(test)]
mod tests;
