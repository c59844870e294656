//! Khronos's registry of OpenGL, OpenGL ES and their extensions, as the build has boiled it down.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;

use super::Scalar;

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::read);

#[derive(Default)]
pub struct Registry {
    /// Each with a word that [`Scalar::named`] takes.
    pub types: HashMap<&'static str, &'static str>,
    pub constants: IndexMap<&'static str, u64>,
    pub commands: IndexMap<&'static str, Command>,
}

pub struct Command {
    pub name: &'static str,
    pub result: Parameter,
    pub parameters: Vec<Parameter>,
    /// Commands of one shape are called in the same way.
    pub shape: &'static str,
    providers: &'static str,
}

pub struct Parameter {
    pub name: &'static str,
    /// Its type in C.
    pub declared: &'static str,
    /// Of a pointer, in elements: `4`, `count*4`, `COMPSIZE(type)` or nothing.
    pub length: &'static str,
    pub stars: usize,
    /// The word for its type, without the stars.
    pub kind: &'static str,
}

impl Parameter {
    pub fn scalar(&self) -> Scalar {
        if self.stars > 0 { Scalar::U64 } else { Scalar::named(self.kind) }
    }

    pub fn is_read_only(&self) -> bool {
        self.declared.starts_with("const")
    }
}

impl Command {
    /// Of the first parameter with one of these names.
    pub fn place_of(&self, names: &[&str]) -> Option<usize> {
        self.parameters.iter().position(|own| names.contains(&own.name))
    }

    /// Whether its name has one of these words, which stand between bars.
    pub fn has(&self, words: &str) -> bool {
        words.split('|').any(|word| self.name.contains(word))
    }

    /// The versions and extensions that bring it to `core`, `compatibility` or `gles2`.
    pub fn providers(&self, api: &str) -> impl Iterator<Item = &'static str> {
        let all = self.providers.split(' ').filter_map(|own| own.split_once('/'));
        all.filter(move |(own, _)| [api, "any"].contains(own)).map(|(_, provider)| provider)
    }
}

impl Registry {
    fn read() -> Self {
        let mut all = Self::default();
        for line in include_str!(concat!(env!("OUT_DIR"), "/registry.txt")).lines() {
            match Vec::from_iter(line.split('\t'))[..] {
                ["type", name, kind] => _ = all.types.insert(name, kind),
                ["constant", name, text] => {
                    let whole = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
                    let value = whole.or(text.parse::<i64>().ok().map(i64::cast_unsigned));
                    all.constants.extend(value.map(|value| (name, value)));
                }
                ["command", name, providers, result, ref parameters @ .., shape] => {
                    let (result, parameters) = (all.parameter(result), parameters.iter().map(|own| all.parameter(own)));
                    let command = Command { name, result, parameters: parameters.collect(), shape, providers };
                    all.commands.insert(name, command);
                }
                _ => {}
            }
        }
        all
    }

    fn parameter(&self, text: &'static str) -> Parameter {
        let mut fields = text.split(';');
        let [name, declared, length] = [(); 3].map(|()| fields.next().unwrap_or_default());
        let kind = declared.split([' ', '*']).find_map(|word| self.types.get(word).copied());
        let kind = kind.unwrap_or(if declared.contains("struct") { "handle" } else { "void" });
        Parameter { name, declared, length, stars: declared.matches('*').count(), kind }
    }

    /// The shortest of a constant's names.
    pub fn name_of(&self, value: u32) -> String {
        let names = self.constants.iter().filter(|(name, own)| **own == u64::from(value) && !name.contains("_BIT"));
        names.map(|(name, _)| *name).min_by_key(|name| name.len()).map_or(format!("{value:#06x}"), str::to_owned)
    }
}
