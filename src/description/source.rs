//! A user's shader, read once for all cases.

use anyhow::Result;
use indexmap::IndexMap;

use super::Files;
use crate::glsl::{Given, Outside, Preprocessed, Text, Use, tokenise};
use crate::gpu::Stage;

pub struct Source {
    /// The file, or the experiment file for inline text.
    pub name: String,
    /// Its own comes last.
    pub texts: Vec<Text>,
    /// All that any case on any device may compile.
    pub possible: Preprocessed,
}

impl Source {
    /// `varying` are the macros that the cases set.
    pub fn load(files: &mut Files, texts: Vec<Text>, stage: Stage, varying: &[String]) -> Result<Self> {
        let mut set: IndexMap<String, Given> = varying.iter().map(|name| (name.clone(), Given::Unknown)).collect();
        set.insert(stage.macro_name(), Given::Value("1".into()));
        let possible = Preprocessed::of(&texts, files, &Outside { set: &set, driver: &Given::by_any_driver })?;
        Ok(Self { name: texts.last().map(|own| own.path.display().to_string()).unwrap_or_default(), texts, possible })
    }

    /// How it uses a name, itself or in the value of a define that it uses.
    pub fn use_through(&self, name: &str, defines: &IndexMap<String, String>) -> Use {
        let mut names = vec![name];
        for next in 0..=defines.len() {
            let Some(&inner) = names.get(next) else { break };
            let holds = |value: &str| tokenise(value, 0).iter().any(|token| &*token.text == inner);
            let outer = defines.iter().filter(|(_, value)| holds(value));
            let outer: Vec<&str> = outer.map(|(name, _)| name.as_str()).filter(|name| !names.contains(name)).collect();
            names.extend(outer);
        }
        let through = names[1..].iter().any(|outer| self.possible.use_of(outer) == Use::Value);
        if through { Use::Value } else { self.possible.use_of(name) }
    }
}
