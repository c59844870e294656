//! The reader of technique files, format 1: an experiment file's resources and passes, under a `[technique]` table and with
//! axes that describe themselves. `docs/technique-files.md` has the keys. Only ever add to them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer, ValueDeserializer};

use super::format::{self, Keys, OneOrMore, Term, Terms, Word, choice, fault};
use super::{Axis, Description, Domain, Files, Options, Params, own_axis, text_of};
use super::{Kind, same_name};
use crate::files::{Reach, Texts};
use crate::gpu::Need;
use crate::scene::Srgb;
use crate::text::unknown;
use crate::toml_file::check_format;

/// A number for the file's arithmetic: how many words a stored fragment has in this scene.
pub const RECORD_WORDS: &str = "record_words";
const FILE_KEYS: [&str; 8] = ["format", "technique", "axis", "define", "buffer", "texture", "pass", "variant"];
const PASS_KEYS: [&str; 10] =
    ["fragment", "compute", "from", "target", "clear", "blend", "depth", "uniform", "bind", "groups"];
/// The axes that a picture has whatever draws it, the numbers that arithmetic is given, and the record's defines.
const TAKEN_NAMES: &str = "scene method stage size opacity glsl turn primer primer_length api storage variant width height record_words \
     nearness_at nearness_bits order_at order_bits alpha_at alpha_bits colour_at colour_bits";
/// The defines on which vitro's shaders, and a technique's, may branch. The view sets them.
pub const VIEW_DEFINES: &str = "RECORD_WORDS ORDER_BITS HALF_RED_BITS BLENDING_BITS PIXEL_SAMPLES BRIGHT_LIGHT VITRO_GLOW VITRO_LIGHTS VITRO_TONE VITRO_CLEAR";

/// With all the text that it needs, so that every process runs the same version.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TechniqueFile {
    options: Options,
    files: Files,
}

/// What can be said of a technique without reading its shaders.
#[derive(Clone)]
pub struct Heading {
    pub about: String,
    pub colour: Option<[u8; 3]>,
    pub needs: Need,
    pub conditions: Vec<Condition>,
    pub axes: Vec<Axis>,
    /// For some axes, the values that a comparison enters.
    pub compared: Vec<(String, Vec<Value>)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TechniqueKeys {
    about: Option<String>,
    colour: Option<Srgb>,
    needs: Option<Spanned<Term>>,
    #[serde(default)]
    conditions: Vec<Condition>,
}

/// What a technique has to handle itself. Every other condition it gets from vitro's shaders.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    Msaa,
    Blend,
    Background,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AxisKeys {
    about: Option<String>,
    values: Option<Terms>,
    range: Option<Spanned<[Term; 2]>>,
    default: Option<Terms>,
    compare: Option<Terms>,
}

#[derive(strum::EnumString, strum::VariantNames)]
enum Needs {
    #[strum(serialize = "3.3")]
    Gl33,
    #[strum(serialize = "4.3")]
    Compute,
    #[strum(serialize = "interlock")]
    Interlock,
}

impl TechniqueFile {
    /// Whether this names a file, where a technique's name may stand.
    pub fn is_named_by(name: &str) -> bool {
        crate::files::extension(name.trim().as_ref()) == "toml"
    }

    pub fn is_at(path: &Path) -> bool {
        Kind::of_file(path) == Some(Kind::Technique)
    }

    /// The files among the methods that these `AXIS=V1,V2` arguments name.
    pub fn named_in<'a>(choices: impl IntoIterator<Item = &'a String>) -> IndexSet<&'a str> {
        let lists = choices.into_iter().filter_map(|choice| choice.split_once('='));
        let names = lists.filter(|(axis, _)| same_name(axis.trim(), "method")).flat_map(|(_, names)| names.split(','));
        names.map(str::trim).filter(|name| Self::is_named_by(name)).collect()
    }

    pub fn texts(&self) -> Texts {
        self.files.quotable(&self.options.paths)
    }

    /// Reads and checks everything. Also gives each file that it looked for, which is wanted most when it fails.
    pub fn open(path: &Path, reach: &Reach, memory: Option<u32>) -> (Result<Self>, Vec<PathBuf>) {
        let options = Options { paths: vec![path.to_owned()], memory, ..Options::default() };
        let mut files = Files::default();
        let read = files.allow(&options.paths, reach).and_then(|()| Description::of_technique(&options, &mut files));
        let sought = files.sought.iter().cloned().collect();
        (read.map(|_| Self { options, files }), sought)
    }

    /// One of vitro's own, which only the device limits.
    pub fn built_in(path: &Path, text: &str) -> Self {
        let options = Options { paths: vec![path.to_owned()], memory: Some(u32::MAX), ..Options::default() };
        Self { options, files: Files::holding(path, text) }
    }

    pub fn path(&self) -> &Path {
        &self.options.paths[0]
    }

    pub fn text(&self) -> Result<String> {
        self.files.clone().text(self.path())
    }

    pub fn heading(&self) -> Result<Heading> {
        let text = self.text()?;
        split(&text).map(|(heading, _)| heading).map_err(|error| super::placed(error, self.path(), &text))
    }

    pub fn description(&self) -> Result<Description> {
        Description::of_technique(&self.options, &mut self.files.clone())
    }
}

/// The file itself under no name, and then as each variant changes it.
pub(super) fn parse(text: &str) -> Result<(Heading, Vec<(String, Keys)>)> {
    let (heading, root) = split(text)?;
    let variants = root.get_ref().get("variant").and_then(|variants| variants.get_ref().as_table());
    refuse_other_keys(root.get_ref(), &FILE_KEYS)?;
    for (name, changes) in variants.into_iter().flatten() {
        conditions(name.get_ref(), &heading.axes).map_err(|error| fault(name, error))?;
        changes.get_ref().as_table().map(|changes| refuse_other_keys(changes, &FILE_KEYS[3..7])).transpose()?;
    }
    Ok((heading, format::with_variants(root)?))
}

/// Takes out what an experiment file does not have.
fn split(text: &str) -> Result<(Heading, Spanned<DeTable<'_>>)> {
    let read = || {
        check_format(text, format::FORMAT)?;
        Ok::<_, crate::toml_file::Fault>(DeTable::parse(text)?)
    };
    let mut root = read()?;
    let Some(own) = root.get_mut().remove("technique") else {
        anyhow::bail!(
            "it has no [technique] table; `vitro new FILE.toml --from weighted` writes a technique to start from"
        );
    };
    let keys: TechniqueKeys = keys_in(own)?;
    let needs = keys.needs.map(|needs| Spanned::new(needs.span(), needs.get_ref().to_string()));
    let mut heading = Heading {
        about: keys.about.unwrap_or_default(),
        colour: keys.colour.map(|colour| colour.0),
        needs: match choice(&needs, "need")?.unwrap_or(Needs::Gl33) {
            Needs::Gl33 => Need::Gl33,
            Needs::Compute => Need::Compute,
            Needs::Interlock => Need::Interlock,
        },
        conditions: keys.conditions,
        axes: Vec::new(),
        compared: Vec::new(),
    };
    let axes = root.get_mut().remove("axis").map(|axes| match axes.get_ref().as_table() {
        Some(table) => Ok(table.clone()),
        None => Err(fault(&axes, "each axis has a name, as in [axis.NAME]")),
    });
    let mut axes = Vec::from_iter(axes.transpose()?.into_iter().flatten());
    axes.sort_by_key(|(name, _)| name.span().start);
    for (name, keys) in axes {
        heading.add_axis(&Spanned::new(name.span(), name.get_ref().to_string()), keys)?;
    }
    Ok((heading, root))
}

fn keys_in<'a, T: Deserialize<'a>>(value: Spanned<DeValue<'a>>) -> Result<T, crate::toml_file::Fault> {
    Ok(match value.get_ref() {
        DeValue::Table(table) => T::deserialize(Deserializer::from(Spanned::new(value.span(), table.clone())))?,
        _ => T::deserialize(ValueDeserializer::from(value))?,
    })
}

/// The other keys of an experiment file would loop, keep state from frame to frame, or hide work from the timer.
fn refuse_other_keys(table: &DeTable, allowed: &[&str]) -> Result<()> {
    let entries = |key: &str| table.get(key).and_then(|own| own.get_ref().as_table()).into_iter().flatten();
    for (key, taken) in [("pass", "opaque frame"), ("define", TAKEN_NAMES)] {
        let is_taken =
            |name: &str| taken.split(' ').any(|own| name == own || name == define_of(own) && own.contains('_'));
        if let Some((name, _)) = entries(key).find(|(name, _)| is_taken(name.get_ref())) {
            return Err(fault(name, format!("the name `{name}` is taken")));
        }
    }
    let passes = entries("pass");
    let passes = passes.filter_map(|(_, pass)| Some((pass.get_ref().as_table()?, &PASS_KEYS[..])));
    for (table, allowed) in [(table, allowed)].into_iter().chain(passes) {
        if let Some(key) = table.keys().find(|key| !allowed.contains(&key.get_ref().as_ref())) {
            return Err(fault(key, unknown("key for a technique", key.get_ref(), allowed)));
        }
    }
    Ok(())
}

impl Heading {
    /// A plain list is swept, as in an experiment file.
    fn add_axis(&mut self, name: &Word, keys: Spanned<DeValue>) -> Result<()> {
        let taken = TAKEN_NAMES.split(' ').chain(self.axes.iter().map(|axis| axis.name.as_str()));
        let is_free = taken.into_iter().all(|taken| !taken.eq_ignore_ascii_case(name.get_ref()));
        ensure!(is_free, fault(name, format!("the name `{name}` is taken")));
        let keys: AxisKeys = if keys.get_ref().is_table() {
            keys_in(keys)?
        } else {
            let values: Terms = Spanned::new(keys.span(), keys_in::<OneOrMore<Term>>(keys)?);
            AxisKeys { about: None, values: Some(values.clone()), range: None, default: None, compare: Some(values) }
        };
        let texts = |terms: &Option<Terms>| {
            Vec::from_iter(terms.iter().flat_map(|terms| terms.get_ref().all()).map(Term::to_string))
        };
        let ends = Vec::from_iter(keys.range.iter().flat_map(Spanned::get_ref).map(Term::to_string));
        let offered = [texts(&keys.values), texts(&keys.default), texts(&keys.compare)].concat();
        let mut axis = own_axis(name.get_ref(), &offered, &ends).map_err(|error| fault(name, error))?;
        axis.domain = match &keys.range {
            None => Domain::Choice,
            Some(range) => {
                let ends = ends.iter().map(|end| axis.parse(end).ok()?.as_f64()).collect::<Option<Vec<f64>>>();
                match (axis.domain, ends.as_deref()) {
                    (Domain::Integer { .. }, Some(&[min, max])) if min < max => {
                        Domain::Integer { min: min as u32, max: max as u32 }
                    }
                    (Domain::Number { .. }, Some(&[min, max])) if min < max => Domain::Number { min, max },
                    _ => {
                        return Err(fault(
                            range,
                            "a range is the least and the most, both whole from 0 up or written with a point",
                        ));
                    }
                }
            }
        };
        let parsed = |terms: &Option<Terms>, axis: &Axis| {
            let values = texts(terms).iter().map(|text| axis.parse(text)).collect::<Result<Vec<Value>>>();
            values.map_err(|error| fault(terms.as_ref().expect("it had values"), error))
        };
        if keys.values.is_some() {
            axis.values = parsed(&keys.values, &axis)?;
        }
        axis.default = parsed(&keys.default, &axis)?.into_iter().next().unwrap_or(axis.default);
        self.compared
            .extend(Some((axis.name.clone(), parsed(&keys.compare, &axis)?)).filter(|(_, values)| !values.is_empty()));
        let about = keys.about.unwrap_or_else(|| format!("{} in the technique's shaders", define_of(&axis.name)));
        self.axes.push(Axis { about, ..axis });
        Ok(())
    }
}

/// In capitals, so that a setting called `weight` leaves the shaders' variables alone.
pub(super) fn define_of(axis: &str) -> String {
    axis.to_uppercase()
}

/// What a variant's name asks of the settings, as in `moments=8 precision=half`.
pub(super) fn conditions(name: &str, axes: &[Axis]) -> Result<Params> {
    let condition = |text: &str| {
        let (name, value) = text.split_once('=').unwrap_or_default();
        let axis = axes.iter().find(|axis| axis.name == name);
        let axis = axis
            .ok_or_else(|| anyhow::anyhow!("a variant is named after a setting and its value, as in \"moments=8\""))?;
        Ok((axis.name.clone(), axis.parse(value)?))
    };
    name.split(' ').map(condition).collect()
}

/// Whether the variant of this name is for these settings.
pub(super) fn applies(name: &str, axes: &[Axis], params: &Params) -> bool {
    let holds = |(axis, value): (&String, &Value)| params.get(axis).map(text_of) == Some(text_of(value));
    conditions(name, axes).is_ok_and(|conditions| conditions.iter().all(holds))
}
