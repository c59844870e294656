//! Which reader a file or a pasted text is for.

use std::path::Path;

use super::stages;
use crate::files::{self, extension};
use crate::glsl::{tokens_by_line, word};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Shader,
    Experiment,
    Technique,
    Shadertoy,
    Post,
    Calls,
    Piglit,
}

impl Kind {
    /// A technique, a scene file and a result have these extensions too; [`Self::of_file`] tells them apart.
    pub fn of_name(path: &Path) -> Option<Self> {
        Some(match extension(path).as_str() {
            "toml" => Self::Experiment,
            "json" => Self::Shadertoy,
            "c" => Self::Calls,
            "shader_test" => Self::Piglit,
            "md" | "markdown" | "txt" => Self::Post,
            other => return stages::extensions().any(|known| known == other).then_some(Self::Shader),
        })
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        match Self::of_name(path)? {
            own @ (Self::Shader | Self::Post | Self::Calls | Self::Piglit) => Some(own),
            own => Self::of_text(&files::read_text(path).ok()?).filter(|found| found.extension() == own.extension()),
        }
    }

    /// This goes by lines, so that a text with a mistake in it still opens in the right place.
    pub fn of_text(text: &str) -> Option<Self> {
        let has_key = |keys: &[&str]| {
            text.lines().any(|line| {
                let (is_table, line) = (line.trim_start().starts_with('['), line.trim_start_matches(['[', ' ', '\t']));
                let mut rests = keys.iter().filter_map(|key| line.strip_prefix(key));
                rests.any(|rest| rest.trim_start().starts_with(['.', ']', '=']) && (is_table || !line.contains(';')))
            })
        };
        let has_main = || {
            let tokens = Vec::from_iter(tokens_by_line(text).flatten());
            (0..tokens.len())
                .any(|at| word(&tokens, at) == "void" && ["main", "mainImage"].contains(&word(&tokens, at + 1)))
        };
        let has_calls = || {
            let names = crate::calls::names_in(text);
            let is_call =
                |name: &String| name.starts_with("gl") && crate::calls::REGISTRY.commands.contains_key(&**name);
            text.contains(';') && names.iter().any(is_call)
        };
        match () {
            () if text.contains("\"renderpass\"") && !text.contains("\"cases\"") => Some(Self::Shadertoy),
            () if text.lines().any(|line| line.trim() == "[require]") => Some(Self::Piglit),
            () if has_key(&["technique"]) => Some(Self::Technique),
            () if has_key(&["pass", "variant", "axis", "question"]) => Some(Self::Experiment),
            () if has_calls() => Some(Self::Calls),
            () => has_main().then_some(Self::Shader),
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Shader => "glsl",
            Self::Experiment | Self::Technique => "toml",
            Self::Shadertoy => "json",
            Self::Post => "md",
            Self::Calls => "c",
            Self::Piglit => "shader_test",
        }
    }

    /// Of all that can be run.
    pub fn extensions() -> Vec<&'static str> {
        stages::extensions().chain(["toml", "json", "c", "shader_test", "md", "markdown", "txt"]).collect()
    }
}
