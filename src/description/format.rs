//! The keys of an experiment file, format 1. Files are posted in threads and must always run: only ever add to these.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Error, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use strum::VariantNames;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::gpu::{Requirement, Stage};
use crate::toml_file::{Fault, check_format};

pub(super) const FORMAT: u64 = 1;
const MOST_VARIANTS: usize = 100;
/// The rest is about the experiment as a whole.
const VARIANT_KEYS: [&str; 8] = ["repeat", "define", "buffer", "texture", "mesh", "program", "pass", "check"];

pub type Word = Spanned<String>;
pub type Terms = Spanned<OneOrMore<Term>>;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Keys {
    #[serde(rename = "format")]
    pub(super) _format: Option<IgnoredAny>,
    pub question: Option<String>,
    pub repeat: Option<Terms>,
    pub frames: Option<Terms>,
    pub warnings: Vec<String>,
    pub context: Option<Word>,
    pub needs: Vec<Requirement>,
    pub axis: Table<Terms>,
    pub define: Table<Spanned<Term>>,
    pub buffer: Table<BufferKeys>,
    pub texture: Table<TextureKeys>,
    pub mesh: Table<MeshKeys>,
    pub program: Table<ProgramKeys>,
    pub pass: Table<PassKeys>,
    pub check: Table<CheckKeys>,
    pub metric: Table<MetricKeys>,
    pub claim: Vec<ClaimKeys>,
    #[serde(rename = "variant")]
    pub(super) _variant: Table<Table<IgnoredAny>>,
    #[serde(skip)]
    pub work: super::work::Work,
    /// What a reader has supplied.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// Its calls make their own objects each time, which are deleted between runs.
    #[serde(skip)]
    pub starts_afresh: bool,
}

impl Keys {
    /// Its passes, and its programs as if they were passes.
    pub fn with_shaders(&self) -> impl Iterator<Item = PassKeys> {
        self.pass.0.iter().map(|(_, pass)| pass.clone()).chain(self.program.0.iter().map(|(_, own)| own.as_pass()))
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ProgramKeys {
    vertex: Option<Word>,
    tess_control: Option<Word>,
    tess_evaluation: Option<Word>,
    geometry: Option<Word>,
    fragment: Option<Word>,
    compute: Option<Word>,
    before: Vec<Word>,
}

impl ProgramKeys {
    pub fn as_pass(&self) -> PassKeys {
        let Self { vertex, tess_control, tess_evaluation, geometry, fragment, compute, before } = self.clone();
        PassKeys { vertex, tess_control, tess_evaluation, geometry, fragment, compute, before, ..PassKeys::default() }
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BufferKeys {
    #[serde(rename = "type")]
    pub number: Option<Word>,
    pub count: Option<Terms>,
    pub fill: Option<Terms>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextureKeys {
    pub format: Option<Word>,
    pub target: Option<Word>,
    pub size: Option<Terms>,
    pub filter: Option<Word>,
    pub wrap: Option<Word>,
    pub fill: Option<Terms>,
    pub image: Option<Word>,
    #[serde(default)]
    pub flip: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeshKeys {
    pub model: Option<Word>,
    pub grid: Option<Terms>,
    /// For patches of four corners.
    #[serde(skip)]
    pub in_quads: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct PassKeys {
    pub timed: Option<bool>,
    pub once: bool,
    pub repeat: Option<Terms>,
    pub swap: Option<Spanned<Vec<Word>>>,

    pub vertex: Option<Word>,
    pub tess_control: Option<Word>,
    pub tess_evaluation: Option<Word>,
    pub geometry: Option<Word>,
    pub fragment: Option<Word>,
    pub compute: Option<Word>,
    pub before: Vec<Word>,
    pub uniform: Table<Terms>,
    pub bind: Table<Word>,
    pub filter: Table<Word>,
    pub wrap: Table<Word>,
    pub groups: Option<Terms>,

    pub from: Option<Word>,
    pub attributes: Table<Terms>,
    pub vertices: Option<Terms>,
    pub instances: Option<Terms>,
    pub primitive: Option<Word>,
    pub patch: Option<Terms>,
    pub feedback: Option<Word>,
    pub capture: Option<Spanned<OneOrMore<String>>>,
    pub target: Option<Spanned<OneOrMore<String>>>,
    pub clear: Option<Terms>,
    pub blend: Option<Spanned<OneOrMore<OneOrMore<String>>>>,
    pub depth: Option<Word>,
    pub cull: Option<Spanned<bool>>,

    pub upload: Option<Word>,
    pub read: Option<Word>,
    pub route: Option<Word>,
    pub order: Option<Word>,
    pub fill: Option<Terms>,

    pub compile: Option<Word>,
    pub calls: Option<Word>,

    /// It is a program from the command line, whose inputs get their usual values.
    #[serde(skip)]
    pub is_furnished: bool,
}

impl PassKeys {
    pub fn is_timed(&self) -> bool {
        !self.once && self.timed.unwrap_or(true)
    }

    pub fn stage_mut(&mut self, stage: Stage) -> &mut Option<Word> {
        match stage {
            Stage::Vertex => &mut self.vertex,
            Stage::TessControl => &mut self.tess_control,
            Stage::TessEvaluation => &mut self.tess_evaluation,
            Stage::Geometry => &mut self.geometry,
            Stage::Fragment => &mut self.fragment,
            Stage::Compute => &mut self.compute,
        }
    }

    pub fn stages(&self) -> impl Iterator<Item = (Stage, &Word)> {
        let stages = [
            (Stage::Vertex, &self.vertex),
            (Stage::TessControl, &self.tess_control),
            (Stage::TessEvaluation, &self.tess_evaluation),
            (Stage::Geometry, &self.geometry),
            (Stage::Fragment, &self.fragment),
            (Stage::Compute, &self.compute),
        ];
        stages.into_iter().filter_map(|(stage, source)| Some((stage, source.as_ref()?)))
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckKeys {
    pub says: Option<String>,
    pub of: Option<Word>,
    pub at: Option<Terms>,
    pub equals: Option<Terms>,
    pub same_across: Option<Word>,
    pub tolerance: Option<Terms>,
    /// Shaders compared from the command line need not agree: whether they do is only a finding.
    #[serde(skip)]
    pub is_question: bool,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MetricKeys {
    pub of: Word,
    pub at: Option<Terms>,
    #[serde(default)]
    pub unit: String,
    #[serde(default)]
    pub about: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClaimKeys {
    pub says: Word,
    pub metric: Option<Word>,
    #[serde(default)]
    pub case: Table<Spanned<Term>>,
    #[serde(default)]
    pub against: Table<Spanned<Term>>,
    pub outcome: Option<Word>,
    pub message: Option<Word>,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

/// Named entries in the order of the file.
#[derive(Clone, Deserialize)]
#[serde(from = "IndexMap<Word, T>")]
pub struct Table<T>(pub Vec<(Word, T)>);

impl<T> From<IndexMap<Word, T>> for Table<T> {
    fn from(entries: IndexMap<Word, T>) -> Self {
        Self(entries.sorted_by(|a, _, b, _| a.span().start.cmp(&b.span().start)).collect())
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Table<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|(key, _)| key.get_ref() == name).map(|(_, value)| value)
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|(key, _)| key.get_ref().as_str()).collect()
    }
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a number, or a name or arithmetic in quotes")]
pub enum Term {
    Flag(bool),
    Whole(i64),
    Real(f64),
    Text(String),
}

impl Display for Term {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Flag(on) => write!(formatter, "{}", u8::from(*on)),
            Self::Whole(number) => write!(formatter, "{number}"),
            Self::Real(number) => write!(formatter, "{number:?}"),
            Self::Text(text) => formatter.write_str(text.trim()),
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected one value, or a list of them in [ ]")]
pub enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<T> OneOrMore<T> {
    pub fn all(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::More(more) => more,
        }
    }
}

/// Each variant's name, and the whole file as that variant changes it. A file without variants has one, unnamed.
pub fn parse(text: &str) -> Result<Vec<(String, Keys)>, Fault> {
    check_format(text, FORMAT)?;
    let mut all = with_variants(DeTable::parse(text)?)?;
    Ok(all.split_off(usize::from(all.len() > 1)))
}

/// The file itself under no name, and then as each variant changes it.
pub(super) fn with_variants(mut root: Spanned<DeTable>) -> Result<Vec<(String, Keys)>, Fault> {
    let keys_of = |table: Spanned<DeTable>| {
        let work = super::work::stated_in(table.get_ref());
        Keys::deserialize(Deserializer::from(table)).map(|keys| Keys { work, ..keys })
    };
    let base = keys_of(root.clone())?;
    let variants = root.get_mut().remove("variant").map(Spanned::into_inner);
    let mut variants = Vec::from_iter(variants.iter().filter_map(DeValue::as_table).flatten());
    variants.sort_by_key(|(name, _)| name.span().start);
    if let Some((name, _)) = variants.get(MOST_VARIANTS) {
        return Err(Fault::new(name.span(), format!("a file is limited to {MOST_VARIANTS} variants")));
    }
    let mut all = vec![(String::new(), base)];
    for (name, changes) in variants {
        let mut merged = root.clone();
        for (key, value) in changes.get_ref().as_table().into_iter().flatten() {
            if !VARIANT_KEYS.contains(&key.get_ref().as_ref()) {
                return Err(Fault::new(key.span(), crate::text::unknown("variant key", key.get_ref(), &VARIANT_KEYS)));
            }
            overlay(merged.get_mut(), key, value);
        }
        all.push((name.get_ref().to_string(), keys_of(merged)?));
    }
    Ok(all)
}

/// Tables merge key by key, and any other value replaces the old one. Places in the file survive.
fn overlay<'a>(table: &mut DeTable<'a>, key: &Spanned<std::borrow::Cow<'a, str>>, value: &Spanned<DeValue<'a>>) {
    match (table.get_mut(key).map(Spanned::get_mut), value.get_ref()) {
        (Some(DeValue::Table(inner)), DeValue::Table(changes)) => {
            changes.iter().for_each(|(key, value)| overlay(inner, key, value));
        }
        _ => drop(table.insert(key.clone(), value.clone())),
    }
}

pub fn fault<T>(place: &Spanned<T>, message: impl Display) -> Error {
    Fault::new(place.span(), message).into()
}

/// For what comes from the command line and so has no place in a file.
pub fn unplaced<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

/// One of a fixed set of words, in any case, with `-` or `_`, and with or without `GL_`.
pub fn choice<T: FromStr + VariantNames>(word: &Option<Word>, kind: &str) -> Result<Option<T>> {
    let Some(word) = word else { return Ok(None) };
    let plain = |name: &str| name.trim().to_lowercase().trim_start_matches("gl_").replace(['_', '-'], "");
    let found = T::VARIANTS.iter().find(|name| plain(name) == plain(word.get_ref()));
    let found = found.and_then(|name| name.parse().ok());
    found.map(Some).ok_or_else(|| fault(word, crate::text::unknown(kind, word.get_ref(), T::VARIANTS)))
}
