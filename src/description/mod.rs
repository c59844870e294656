//! What is to be run, as plain data. Each format has a reader that gives a [`Description`], and that gives a plan for
//! each case. Nothing here needs OpenGL, so mistakes are found before anything runs.

mod arithmetic;
mod axis;
mod bare;
mod files;
pub mod format;
mod forum;
mod kind;
mod options;
mod piglit;
pub mod plan;
pub mod post;
pub mod shadertoy;
mod source;
mod stages;
mod technique;
pub mod work;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use glam::UVec2;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use strum::VariantNames;

pub use self::arithmetic::{Pattern, Scope, Shape, random, seed_of};
pub use self::axis::{Axis, Domain, Params, label_of, parse_size, same_name, text_of, typed};
pub use self::files::Files;
use self::format::{Keys, PassKeys, Terms, Word, fault};
pub use self::forum::restored;
pub use self::kind::Kind;
pub use self::options::Options;
use self::plan::Plan;
pub use self::source::Source;
pub use self::technique::{Condition, RECORD_WORDS, TechniqueFile};
use crate::glsl::{Text, Use, first_word};
use crate::gpu::{Profile, ShaderFiles, Stage};
use crate::toml_file::{Fault, position};
use crate::{scene, text};

pub const VARIANT: &str = "variant";
pub const FRAMES: &str = "frames";
/// The name of a shader that vitro adds to a bare one.
pub const SUPPLIED: &str = "supplied.frag";
pub const CONTEXT: &str = "context";
/// Where a shader defines this, `mainImage` keeps its alpha.
pub const KEEPS_ALPHA: &str = "VITRO_KEEP_ALPHA";

#[derive(Default)]
pub struct Description {
    pub options: Options,
    pub files: Files,
    /// The experiment file's text, and where it lies. Empty for bare shaders.
    text: String,
    home: PathBuf,
    /// Whether it has the axis [`FRAMES`].
    has_frames: bool,
    /// Then a variant goes by the values of the axes, and nothing is supplied that the file does not declare.
    pub is_technique: bool,
    pub variants: Vec<(String, Keys)>,
    /// From `--uniform`.
    pub uniforms: IndexMap<String, Terms>,
    /// Those that become defines.
    pub own_axes: Vec<Axis>,
    further_axes: Vec<Axis>,
    /// `size`, unless a shader has taken that name.
    pub size_axis: &'static str,
    pub uses_size: bool,
    /// What the file states for the size and the primer.
    pub stated: IndexMap<String, Vec<Value>>,
    /// Each by its stage, and the words that name or hold its texts.
    shaders: HashMap<(Stage, Vec<Word>), Rc<Source>>,
    /// By the word that names or holds them.
    calls: HashMap<Word, Text>,
    /// Whether it has the axis [`CONTEXT`]. A shader may have taken that name.
    has_context: bool,
    images: HashMap<String, (PathBuf, UVec2)>,
    /// With the bytes that each takes.
    models: HashMap<String, (String, u64)>,
}

impl Description {
    /// `further_axes` are those that whoever runs it adds.
    pub fn load(options: &Options, files: &mut Files, further_axes: Vec<Axis>) -> Result<Self> {
        let first = options.paths.first().context("there is no file to run")?;
        let is_file = Kind::of_name(first) != Some(Kind::Shader);
        let mut description = Self { further_axes, ..Self::unread(options, files, is_file)? };
        ensure!(!is_file || options.paths.len() == 1, "experiment files run one at a time; only shaders are compared");
        ensure!(!is_file || options.groups.is_none(), "--groups is for a bare shader; a file's pass has `groups`");
        ensure!(!is_file || options.mesh.is_none(), "--mesh is for bare shaders; a file has [mesh.NAME]");
        if Kind::of_name(first) == Some(Kind::Shadertoy) {
            description.take_shadertoy(files).with_context(|| first.display().to_string())?;
        }
        let mut read = || {
            description.variants = match Kind::of_name(first) {
                Some(Kind::Shader) => bare::lower(options, files, &description.varying())?,
                Some(kind @ (Kind::Calls | Kind::Piglit)) => description.take_calls(kind)?,
                _ => format::parse(&description.text)?,
            };
            description.read_files(files)?;
            description.files = files.clone();
            description.find_axes()?;
            description.refuse_unused()
        };
        read().map_err(|error| description.explain(error))?;
        Ok(description)
    }

    /// Its tabs become files in a folder that has its name.
    fn take_shadertoy(&mut self, files: &mut Files) -> Result<()> {
        let json = self.home.clone();
        let find =
            |name: &str| Some(files.find(&json, name)).filter(|path| files.reach.has(path)).map(|_| name.to_owned());
        let shadertoy::Lowered { experiment, shaders, .. } = shadertoy::lower(&self.text, find)?;
        let tabs = shaders.into_iter().map(|(name, text)| (json.join(name), text));
        files.reach = files.reach.holding(tabs).including(crate::files::folder_of(&json));
        (self.text, self.home) = (experiment, json.join("passes.toml"));
        Ok(())
    }

    /// The file is one pass of calls.
    fn take_calls(&mut self, kind: Kind) -> Result<Vec<(String, Keys)>> {
        let (mut keys, text) = match kind {
            Kind::Piglit => piglit::lower(&self.text, &self.home)?,
            _ => (
                Keys { question: Some(format!("How long does {} take?", self.name())), ..Keys::default() },
                self.text.clone(),
            ),
        };
        let calls = format::unplaced(String::new());
        let pass = PassKeys { calls: Some(calls.clone()), timed: Some(kind == Kind::Calls), ..PassKeys::default() };
        keys.pass.0.push((format::unplaced("calls".into()), pass));
        self.calls.insert(calls, Text::of_file(&self.home, text));
        Ok(vec![(String::new(), Keys { starts_afresh: true, ..keys })])
    }

    pub fn calls(&self, written: &Word) -> &Text {
        &self.calls[written]
    }

    /// The values that the file or the command line gives an axis.
    pub fn choices_of(&self, axis: &str) -> impl Iterator<Item = String> {
        let chosen = self.options.choices.iter().filter_map(|choice| choice.split_once('='));
        let chosen = chosen.filter(move |(name, _)| same_name(name.trim(), axis)).map(|(_, values)| values.into());
        self.stated.get(axis).into_iter().flatten().map(text_of).chain(chosen)
    }

    pub fn profile_of(&self, params: &Params) -> Profile {
        params.get(CONTEXT).filter(|_| self.has_context).and_then(|own| text_of(own).parse().ok()).unwrap_or_default()
    }

    fn of_technique(options: &Options, files: &mut Files) -> Result<Self> {
        files.library = Some(ShaderFiles::default());
        let mut description = Self { is_technique: true, ..Self::unread(options, files, true)? };
        let mut read = || {
            let (heading, variants) = technique::parse(&description.text)?;
            (description.own_axes, description.variants) = (heading.axes, variants);
            description.read_files(files)?;
            description.files = files.clone();
            description.refuse_unused()
        };
        read().map_err(|error| description.explain(error))?;
        Ok(description)
    }

    fn unread(options: &Options, files: &mut Files, is_file: bool) -> Result<Self> {
        for path in &options.paths {
            ensure!(!files.text(path)?.trim().is_empty(), "{} is empty", path.display());
        }
        Ok(Self {
            options: options.clone(),
            text: if is_file { files.text(&options.paths[0])? } else { String::new() },
            home: options.paths[0].clone(),
            uniforms: options.uniforms.iter().map(|text| bare::uniform(text)).collect::<Result<_>>()?,
            size_axis: "size",
            uses_size: true,
            ..Self::default()
        })
    }

    /// Gives a mistake in the file its place.
    pub fn explain(&self, error: Error) -> Error {
        placed(error, &self.home, &self.text)
    }

    pub fn path(&self) -> &Path {
        &self.options.paths[0]
    }

    /// Its files' names, without their folders.
    pub fn name(&self) -> String {
        let names = self.options.paths.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        let is_each_alone = self.variants.len() == self.options.paths.len();
        names.collect::<Vec<_>>().join(if is_each_alone { " vs " } else { " " })
    }

    /// For the keys that no variant can change.
    pub fn keys(&self) -> &Keys {
        &self.variants[0].1
    }

    pub fn keys_for(&self, params: &Params) -> &Keys {
        let wanted = params.get(VARIANT).map(text_of);
        let applies = |name: &String| match self.is_technique {
            true => technique::applies(name, &self.own_axes, params),
            false => Some(name) == wanted.as_ref(),
        };
        self.variants.iter().rfind(|(name, _)| applies(name)).map_or(self.keys(), |(_, keys)| keys)
    }

    /// The name under which shaders see an axis.
    fn define_of(&self, axis: &Axis) -> String {
        if self.is_technique { technique::define_of(&axis.name) } else { axis.name.clone() }
    }

    /// Whether it is shaders named on the command line.
    pub fn is_bare(&self) -> bool {
        self.text.is_empty()
    }

    pub fn shaders_of(&self, pass: &PassKeys) -> impl Iterator<Item = (Stage, Rc<Source>)> {
        shader_keys(pass).map(|key| (key.0, Rc::clone(&self.shaders[&key])))
    }

    pub fn any_shader_mentions(&self, name: &str) -> bool {
        self.shaders.values().any(|source| source.possible.mentions(name))
            || self
                .calls
                .values()
                .any(|own| own.text.contains(name) && crate::calls::names_in(&own.text).contains(name))
    }

    /// The names that some case defines.
    fn varying(&self) -> Vec<String> {
        let stated = self.variants.iter().flat_map(|(_, keys)| [keys.axis.names(), keys.define.names()]).flatten();
        let chosen = self.options.choices.iter().filter_map(|choice| Some(choice.split_once('=')?.0.trim()));
        let of_view = technique::VIEW_DEFINES.split(' ').filter(|_| self.is_technique);
        stated
            .chain(chosen)
            .chain(of_view)
            .map(str::to_owned)
            .chain(self.own_axes.iter().map(|axis| self.define_of(axis)))
            .collect()
    }

    pub fn image(&self, written: &Word) -> &(PathBuf, UVec2) {
        &self.images[written.get_ref()]
    }

    /// A path, or a built-in scene's name.
    pub fn model(&self, written: &Word) -> &(String, u64) {
        &self.models[written.get_ref()]
    }

    pub fn axes(&self) -> Vec<Axis> {
        let names: Vec<&String> = self.variants.iter().map(|(name, _)| name).collect();
        let variant = (!names[0].is_empty()).then(|| Axis::choice(VARIANT, "Which of the versions runs", &names));
        let about = "The screen, and whatever states no size of its own";
        let size = self.uses_size.then(|| Axis::size(self.size_axis, about, &["1920x1080", "256x144"]));
        let about = "The frame that is measured. Those before it run first, at 60 a second";
        let frames = self.has_frames.then(|| Axis::integer(FRAMES, about, 1..=plan::MOST_REPEATS, &[60, 1]));
        let about = "The kind of context. In any but `core`, shaders run as they are written";
        let context = self.has_context.then(|| Axis::choice(CONTEXT, about, Profile::VARIANTS));
        variant
            .into_iter()
            .chain(self.own_axes.clone())
            .chain(size)
            .chain(frames)
            .chain(context)
            .chain(self.further_axes.clone())
            .collect()
    }

    fn read_files(&mut self, files: &mut Files) -> Result<()> {
        let home = if self.is_bare() { Path::new("") } else { &self.home };
        for (_, keys) in &self.variants {
            for written in keys.pass.0.iter().filter_map(|(_, pass)| pass.calls.as_ref()) {
                if !self.calls.contains_key(written) {
                    let (text, is_file) = (written.get_ref(), !written.get_ref().contains(['\n', '{', ';', '(']));
                    let is_c = Kind::of_name(text.trim().as_ref()) == Some(Kind::Calls);
                    ensure!(!is_file || is_c, fault(written, "`calls` takes C, or the name of a .c file"));
                    let text = self.read_text(files, home, written, is_file)?;
                    ensure!(!is_file || !text.is_foreign, fault(written, "it leads to a file that is not C"));
                    self.calls.insert(written.clone(), Text { is_foreign: false, ..text });
                }
            }
            for key in keys.with_shaders().flat_map(|pass| Vec::from_iter(shader_keys(&pass))) {
                if !self.shaders.contains_key(&key) {
                    let source = self.read_shader(files, home, key.0, &key.1)?;
                    self.shaders.insert(key, Rc::new(source));
                }
            }
            for written in keys.texture.0.iter().filter_map(|(_, texture)| texture.image.as_ref()) {
                let path = files.find(home, written.get_ref());
                let picture = files.reach.check(&path).and_then(|()| scene::Picture::of_file(&path));
                let size = picture.map_err(|error| fault(written, error))?.size;
                self.images.insert(written.get_ref().clone(), (path, size));
            }
            for written in keys.mesh.0.iter().filter_map(|(_, mesh)| mesh.model.as_ref()) {
                let is_built_in = scene::is_built_in(written.get_ref());
                let path = if is_built_in { written.get_ref().into() } else { files.find(home, written.get_ref()) };
                let allowed = if is_built_in { Ok(()) } else { files.reach.check(&path) };
                let bytes = allowed.and_then(|()| files.mesh_bytes(&path, self.options.memory_mib() << 20));
                let bytes = bytes.map_err(|error| fault(written, error))?;
                self.models.insert(written.get_ref().clone(), (path.display().to_string(), bytes));
            }
        }
        Ok(())
    }

    fn read_shader(&self, files: &mut Files, home: &Path, stage: Stage, words: &[Word]) -> Result<Source> {
        let source = match words {
            [name] if self.is_bare() && !name.get_ref().contains('\n') => {
                stages::source(files, name.get_ref().as_ref(), stage, &self.varying())
            }
            _ => {
                let texts = words
                    .iter()
                    .map(|written| self.read_text(files, home, written, !written.get_ref().contains(['\n', '{'])))
                    .collect::<Result<_>>()?;
                Source::load(files, texts, stage, &self.varying())
            }
        };
        source.map_err(|error| Placed(format!("{error:#}")).into())
    }

    fn read_text(&self, files: &mut Files, home: &Path, written: &Word, is_file: bool) -> Result<Text> {
        if self.is_bare() {
            return Ok(Text::of_file(SUPPLIED.as_ref(), written.get_ref().clone()));
        } else if is_file {
            let path = files.find(home, written.get_ref());
            return Ok(Text::of_file(&path, files.text(&path).map_err(|error| fault(written, error))?));
        }
        let raw = &self.text[written.span()];
        let quotes = if raw.starts_with("'''") || raw.starts_with("\"\"\"") { 3 } else { 1 };
        let start = written.span().start + quotes + usize::from(raw[quotes..].starts_with('\n'));
        let ((first, column), (last, _)) = (position(&self.text, start), position(&self.text, written.span().end));
        let text = " ".repeat(column - 1) + &forum::without_entities(written.get_ref().clone());
        Ok(Text { lines: [first, last], is_foreign: false, ..Text::of_file(home, text) })
    }

    /// The file's axes, and any further names that `--set` gives.
    fn find_axes(&mut self) -> Result<()> {
        let mut values = IndexMap::<String, [Vec<String>; 2]>::new();
        let mut axes = self.keys().axis.0.clone();
        let is_set =
            self.varying().iter().any(|name| name == FRAMES) && self.is_bare() && !self.any_shader_mentions(FRAMES);
        let frames = self
            .keys()
            .frames
            .clone()
            .or(is_set.then(|| format::unplaced(format::OneOrMore::One(format::Term::Whole(60)))));
        self.has_frames = frames.is_some();
        axes.extend(frames.map(|terms| (format::unplaced(FRAMES.into()), terms)));
        let context = self.keys().context.clone().filter(|_| self.keys().axis.get(CONTEXT).is_none());
        let stated =
            |word: Word| Terms::new(word.span(), format::OneOrMore::One(format::Term::Text(word.into_inner())));
        axes.extend(context.map(|word| (format::unplaced(CONTEXT.into()), stated(word))));
        let is_profile = |own: &format::Term| Profile::VARIANTS.iter().any(|name| same_name(name, &own.to_string()));
        self.has_context = match self.keys().axis.get(CONTEXT) {
            Some(terms) => terms.get_ref().all().iter().any(is_profile),
            None => {
                self.keys().context.is_some()
                    || !self.any_shader_mentions(CONTEXT) && self.keys().define.get(CONTEXT).is_none()
            }
        };
        for (name, terms) in &axes {
            ensure!(!terms.get_ref().all().is_empty(), fault(terms, "an axis takes at least one value"));
            ensure!(name.get_ref() != VARIANT, fault(name, "variants are tables of their own: [variant.NAME]"));
            values.entry(name.get_ref().clone()).or_default()[0]
                .extend(terms.get_ref().all().iter().map(ToString::to_string));
        }
        for (name, texts) in self.options.choices.iter().filter_map(|choice| choice.split_once('=')) {
            // The screen's size has an `x`, so this one was A's own.
            let was_used = self.options.is_edit && same_name(name.trim(), "size") && !texts.contains(['x', 'X']);
            let (name, is_used) = (name.trim(), was_used || self.any_shader_mentions(name.trim()));
            let known = values.keys().cloned().chain(self.axes().into_iter().map(|axis| axis.name));
            let known = known.into_iter().find(|known| known == name || !is_used && known.eq_ignore_ascii_case(name));
            let texts = texts.trim_end_matches(',').split(',').map(|text| text.trim().to_owned());
            values.entry(known.unwrap_or(name.into())).or_default()[1].extend(texts);
        }
        let is_own_size = |texts: &[Vec<String>; 2]| texts.concat().iter().all(|text| text.parse::<f64>().is_ok());
        if values.get("size").is_some_and(is_own_size) && (self.options.is_edit || self.any_shader_mentions("size")) {
            self.size_axis = "screen";
        }
        let built_in = self.axes();
        for (name, [stated, chosen]) in values {
            let place = |error: Error| match axes.iter().find(|(key, _)| *key.get_ref() == name) {
                Some((_, terms)) if chosen.is_empty() => fault(terms, error),
                _ => error,
            };
            let axis = match built_in.iter().find(|axis| axis.name == name) {
                Some(axis) => axis.clone(),
                None => {
                    own_axis(&name, &stated, &chosen).map_err(place).inspect(|axis| self.own_axes.push(axis.clone()))?
                }
            };
            let stated = stated.iter().map(|text| axis.parse(text)).collect::<Result<Vec<_>>>().map_err(place)?;
            self.stated.extend((!stated.is_empty()).then_some((name, stated)));
        }
        Ok(())
    }

    /// A name that changes nothing would give a confident flat line.
    fn refuse_unused(&mut self) -> Result<()> {
        let (mut used, mut takes_uniform) = (HashSet::new(), HashSet::new());
        let size = self.stated.get(self.size_axis).map_or("256x144".into(), |sizes| sizes[0].clone());
        for (variant, keys) in &self.variants {
            let mut params =
                technique::conditions(variant, &self.own_axes).ok().filter(|_| self.is_technique).unwrap_or_default();
            used.extend(params.keys().cloned());
            params.extend([(VARIANT.into(), variant.as_str().into()), (self.size_axis.into(), size.clone())]);
            let plan = Plan::new(self, &params)?;
            let sources =
                Vec::from_iter(keys.pass.0.iter().flat_map(|(_, pass)| self.shaders_of(pass)).map(|(_, own)| own));
            // Nothing but the calls sets a program's uniforms.
            let of_programs = |name| {
                plan.programs
                    .values()
                    .flatten()
                    .map(|(_, own)| own)
                    .filter(move |own| own.possible.uniform(name).is_none())
            };
            let is_used = |name| {
                sources.iter().chain(of_programs(name)).any(|own| own.use_through(name, &plan.defines) != Use::Never)
            };
            used.extend(
                plan.defines.keys().filter(|name| is_used(name.as_str())).cloned().chain(plan.scope.used.take()),
            );
            let is_taken = |name: &&String| {
                sources.iter().any(|own| name.split('.').all(|part| own.possible.mentions(first_word(part))))
            };
            takes_uniform.extend(self.uniforms.keys().filter(is_taken).cloned());
        }
        self.uses_size = used.contains("width") || used.contains("height");
        if self.options.is_edit {
            return Ok(());
        }
        let axes = self.axes();
        let names = || {
            let in_shaders = self.shaders.values().flat_map(|source| source.possible.quotable_names());
            in_shaders.chain(axes.iter().map(|axis| axis.name.as_str()))
        };
        let defines = self.variants.iter().flat_map(|(_, keys)| &keys.define.0).map(|(name, _)| name);
        let is_used = |name: &String| {
            used.contains(name)
                || self.further_axes.iter().any(|axis| axis.name == *name)
                || name == CONTEXT && self.has_context
                || name == self.size_axis && self.uses_size
        };
        if let Some(name) =
            self.keys().axis.0.iter().map(|(name, _)| name).chain(defines).find(|name| !is_used(name.get_ref()))
        {
            return Err(fault(name, never_used(name.get_ref(), names())));
        }
        if let Some(axis) =
            self.own_axes.iter().find(|axis| !used.contains(&axis.name) && !used.contains(&self.define_of(axis)))
        {
            let (name, define) = (&axis.name, self.define_of(axis));
            ensure!(!self.is_technique, "the axis `{name}` would change nothing, since no shader uses `{define}`");
            bail!("--set: {}", never_used(&axis.name, names()));
        }
        if let Some(name) = self.uniforms.keys().find(|name| !takes_uniform.contains(*name)) {
            bail!("--uniform: {}", never_used(name, names()));
        }
        Ok(())
    }
}

fn shader_keys(pass: &PassKeys) -> impl Iterator<Item = (Stage, Vec<Word>)> {
    pass.stages().map(|(stage, own)| (stage, pass.before.iter().chain([own]).cloned().collect()))
}

/// `text` is empty for what the command line describes.
fn placed(error: Error, path: &Path, text: &str) -> Error {
    match error.downcast::<Fault>() {
        Ok(fault) => fault.quoting(&path.display().to_string(), text),
        Err(error) if text.is_empty() || error.is::<Placed>() => error,
        Err(error) => error.context(path.display().to_string()),
    }
}

/// An error that already names its file and place.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Placed(String);

pub fn never_used<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> String {
    let others: IndexSet<&str> = names.filter(|other| *other != name).collect();
    let hint = text::nearest(name, others).map_or(String::new(), |near| format!("; did you mean `{near}`?"));
    format!("`{name}` is never used, so it would change nothing{hint}")
}

/// Its kind of value follows from those in the file and those on the command line.
fn own_axis(name: &str, stated: &[String], chosen: &[String]) -> Result<Axis> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_name = is_word && name.starts_with(|first: char| !first.is_ascii_digit());
    ensure!(is_name, "`{name}` cannot be an axis, since it is not a name in GLSL");
    let texts = [stated, chosen].concat();
    if let Some(odd) =
        texts.iter().find(|text| text.contains('\n') || text.matches('(').count() != text.matches(')').count())
    {
        bail!("`{name}` cannot be `{odd}`: a value takes one line, and on the command line no comma");
    }
    let about = "A #define in the shaders, and a number in the file's arithmetic";
    let whole = Axis::integer(name, about, 0..=u32::MAX, &[]);
    let all_are = |test: fn(&String) -> bool| texts.iter().all(test);
    let mut axis = match () {
        () if texts.iter().all(|text| whole.parse(text).is_ok()) => whole,
        () if all_are(|text| text.parse::<f32>().is_ok_and(f32::is_finite))
            && !all_are(|text| text.parse::<i64>().is_ok()) =>
        {
            Axis::number(name, about, f32::MIN.into()..=f32::MAX.into(), &[])
        }
        () => Axis { domain: Domain::Text, ..whole },
    };
    let mut values = IndexSet::new();
    for text in &texts {
        let negative = text.parse::<i64>().ok().filter(|_| axis.domain == Domain::Text);
        let value = negative.map_or_else(|| axis.parse(text), |number| Ok(number.into()))?;
        values.insert(value);
    }
    axis.values.extend(values);
    let default = axis.values.first().cloned().ok_or_else(|| anyhow!("`{name}` has no values"))?;
    Ok(axis.with_default(default))
}
