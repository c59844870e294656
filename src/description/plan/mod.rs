//! One case of a user's experiment, with every name resolved and every number worked out. No OpenGL is needed, so
//! mistakes are found before anything runs.

mod calls;
mod passes;
mod resources;

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::UVec2;
use indexmap::IndexMap;
use toml::Spanned;

pub use self::passes::{Action, Drawing, Pass, Shading, Stages, Work};
pub use self::resources::{Content, MESH_ATTRIBUTES, Mesh, Resource, Store, TextureKind};
use super::arithmetic::{Pattern, Scope};
use super::format::{CheckKeys, Keys, Terms, TextureKeys, Word, fault, unplaced};
use super::{Description, FRAMES, Params, RECORD_WORDS, parse_size, text_of};
use crate::gpu::{Format, Profile};

/// The texture that is drawn to unless a pass names another.
pub const SCREEN: &str = "screen";
/// What a technique is given besides the screen: the transparent surfaces to draw, and the opaque ones' picture and depth.
pub const SCENE: &str = "scene";
pub const OPAQUE: &str = "opaque";
pub const OPAQUE_DEPTH: &str = "opaque_depth";
/// The check that keeps all that a case writes, to be set against the same case before an edit.
pub const WHOLE_OUTPUT: &str = "";
pub(super) const MOST_REPEATS: u32 = 100_000;
const MOST_PASSES: usize = 256;

#[derive(Default)]
pub struct Plan {
    /// See [`Description::is_technique`].
    pub is_technique: bool,
    pub scope: Scope,
    pub defines: IndexMap<String, String>,
    pub resources: IndexMap<String, Resource>,
    /// The rest of the resources are invented once the programs are linked.
    declared: usize,
    /// Whether the screen is drawn to without being declared.
    pub supplies_screen: bool,
    pub meshes: IndexMap<String, Mesh>,
    pub profile: Profile,
    /// For calls to use.
    pub programs: IndexMap<String, Stages>,
    pub calls: Option<Rc<crate::calls::Program>>,
    pub passes: Vec<Pass>,
    pub repeat: u32,
    /// If time passes: the frame that is measured, counting from 1.
    pub frames: Option<u32>,
    pub checks: Vec<Check>,
    /// Each one's name, resource and place.
    pub metrics: Vec<(String, String, Option<Vec<u32>>)>,
}

pub struct Check {
    pub name: String,
    /// `None` for all that the passes write.
    pub of: Option<String>,
    pub at: Option<Vec<u32>>,
    /// `None` for a check across cases.
    pub equals: Option<Pattern>,
    pub tolerance: f64,
}

impl Plan {
    pub fn new(description: &Description, params: &Params) -> Result<Self> {
        let keys = description.keys_for(params);
        let mut plan = Self::with_numbers(description, keys, params)?;
        if plan.is_technique {
            for (name, format) in
                [(SCREEN, Format::Rgba8), (OPAQUE, Format::Rgba16f), (OPAQUE_DEPTH, Format::Depth32fStencil8)]
            {
                plan.resources.insert(name.into(), Resource::given(format, plan.size()));
            }
        }
        for (name, buffer) in &keys.buffer.0 {
            plan.add(name, Resource::buffer(name, buffer, &plan)?)?;
        }
        for (name, texture) in &keys.texture.0 {
            plan.add(name, Resource::texture(name, texture, &plan, description)?)?;
        }
        for (name, mesh) in &keys.mesh.0 {
            ensure!(!plan.resources.contains_key(name.get_ref()), fault(name, "a buffer or texture has this name too"));
            plan.meshes.insert(name.get_ref().clone(), Mesh::new(name, mesh, &plan.scope, description)?);
        }
        ensure!(!keys.pass.0.is_empty(), "it has no passes; add a [pass.NAME] with a `fragment` or a `compute` shader");
        if let Some((name, _)) =
            keys.pass.0.get(MOST_PASSES).or(keys.pass.0.first().filter(|_| keys.program.0.len() > MOST_PASSES))
        {
            return Err(fault(name, format!("a file is limited to {MOST_PASSES} passes, and as many programs")));
        }
        for (name, pass) in &keys.pass.0 {
            let pass = Pass::new(name, pass, keys, &mut plan, description)?;
            plan.passes.push(pass);
        }
        plan.add_calls(keys, description)?;
        plan.repeat = plan.scope.whole(&keys.repeat, 1..=MOST_REPEATS)?.unwrap_or(1);
        for (name, check) in &keys.check.0 {
            plan.checks.push(plan.check(name, check)?);
        }
        if description.options.keeps_output {
            plan.checks.push(Check { name: WHOLE_OUTPUT.into(), of: None, at: None, equals: None, tolerance: 0.0 });
        }
        let frames = description.stated.get(FRAMES).filter(|_| description.has_frames);
        plan.frames =
            frames.and_then(|stated| params.get(FRAMES).unwrap_or(&stated[0]).as_u64()).map(|count| count as u32);
        for (name, metric) in &keys.metric.0 {
            let at = plan.place_in(&metric.of, &metric.at, 1)?;
            plan.metrics.push((name.get_ref().clone(), metric.of.get_ref().clone(), at));
        }
        plan.declared = plan.resources.len();
        let names = keys.buffer.0.iter().map(|(name, _)| name).chain(keys.texture.0.iter().map(|(name, _)| name));
        let largest = names.max_by_key(|name| plan.resources[name.get_ref()].bytes());
        description.options.check_memory(plan.bytes()).map_err(|error| match largest {
            Some(name) => fault(name, error),
            None => error,
        })?;
        Ok(plan)
    }

    fn with_numbers(description: &Description, keys: &Keys, params: &Params) -> Result<Self> {
        let (mut scope, mut defines) = (Scope::default(), IndexMap::new());
        if let Some(size) = params.get(description.size_axis) {
            let size = parse_size(&text_of(size))?.as_dvec2();
            scope.values.extend([("width".into(), size.x), ("height".into(), size.y)]);
        }
        for axis in &description.own_axes {
            let text = text_of(params.get(&axis.name).unwrap_or(&axis.default));
            scope.values.extend(text.parse().ok().map(|value| (axis.name.clone(), value)));
            scope.values.extend(text.parse().ok().map(|value| (description.define_of(axis), value)));
            defines.insert(description.define_of(axis), text);
        }
        if description.is_technique {
            scope
                .values
                .insert(RECORD_WORDS.into(), params.get(RECORD_WORDS).and_then(|words| words.as_f64()).unwrap_or(2.0));
        }
        for (name, value) in &keys.define.0 {
            let text = value.get_ref().to_string();
            ensure!(!text.contains('\n'), fault(value, "a define takes one line"));
            // An axis of the same name wins, which is how --set reaches a define.
            if !defines.contains_key(name.get_ref()) {
                scope.values.extend(text.parse().ok().map(|value| (name.get_ref().clone(), value)));
                defines.insert(name.get_ref().clone(), text);
            }
        }
        Ok(Self {
            is_technique: description.is_technique,
            profile: description.profile_of(params),
            scope,
            defines,
            repeat: 1,
            ..Self::default()
        })
    }

    /// Of the screen, and of whatever else states no size.
    pub fn size(&self) -> UVec2 {
        UVec2::from(["width", "height"].map(|side| self.scope.get(side).unwrap_or(1.0) as u32))
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.resources.get_index_of(name).is_some_and(|index| index < self.declared)
    }

    /// With each transfer's own copy of its data.
    pub fn bytes(&self) -> u64 {
        let copies = self.passes.iter().filter_map(|pass| match &pass.action {
            Action::Transfer { resource, .. } => Some(&self.resources[resource]),
            _ => None,
        });
        let resources = self.resources.values().chain(copies).map(Resource::bytes);
        let arrays = self.calls.iter().flat_map(|calls| &calls.arrays).map(|array| array.bytes);
        resources.chain(arrays).chain(self.meshes.values().map(Mesh::bytes)).fold(0, u64::saturating_add)
    }

    /// At most what checks across cases keep of the declared resources, and of the screen as floats.
    pub fn compared_bytes(&self) -> u64 {
        let across = self.checks.iter().filter(|check| check.equals.is_none());
        let bytes = across.map(|check| check.of.as_ref().map_or(self.bytes(), |name| self.resources[name].bytes()));
        let widened =
            self.resources.get(SCREEN).filter(|_| self.supplies_screen).map_or(0, |screen| screen.bytes() * 3);
        bytes.map(|bytes| bytes.saturating_add(widened)).fold(0, u64::saturating_add)
    }

    fn add(&mut self, name: &Word, resource: Resource) -> Result<()> {
        match self.resources.insert(name.get_ref().clone(), resource).map(|former| former.content) {
            None => Ok(()),
            Some(Content::Given) => Err(fault(name, "vitro gives every technique a texture of this name")),
            Some(_) => Err(fault(name, "a buffer has this name too")),
        }
    }

    fn add_screen(&mut self, description: &Description) -> Result<()> {
        if !self.resources.contains_key(SCREEN) {
            self.supplies_screen = true;
            let name = unplaced(SCREEN.to_owned());
            self.add(&name, Resource::texture(&name, &TextureKeys::default(), self, description)?)?;
        }
        Ok(())
    }

    fn resource(&self, name: &str, span: Range<usize>) -> Result<&Resource> {
        self.resources.get(name).ok_or_else(|| {
            let known =
                Vec::from_iter(self.resources.keys().chain(self.calls.iter().flat_map(|own| own.variables.keys())));
            let kind = if self.calls.is_some() { "buffer, texture or variable" } else { "buffer or texture" };
            fault(&Spanned::new(span, ()), crate::text::unknown(kind, name, &known))
        })
    }

    fn named(&self, name: &Word) -> Result<&Resource> {
        self.resource(name.get_ref(), name.span())
    }

    /// Makes sure that `count` values from there on can be read.
    fn place_in(&self, of: &Word, at: &Option<Terms>, count: usize) -> Result<Option<Vec<u32>>> {
        let resource = self.named(of)?;
        let Some(terms) = at else { return Ok(None) };
        let at = self.scope.wholes(terms, if resource.format().is_some() { 2..=3 } else { 1..=1 }, 0..=u32::MAX)?;
        let fits = resource.index_of(&at).is_some_and(|index| index + count <= resource.count());
        ensure!(fits, fault(terms, format!("this reaches past the end of `{}`", of.get_ref())));
        Ok(Some(at))
    }

    fn check(&self, name: &Word, keys: &CheckKeys) -> Result<Check> {
        let equals = keys.equals.as_ref().map(|terms| self.scope.pattern(terms)).transpose()?;
        ensure!(equals.is_some() != keys.same_across.is_some(), fault(name, "a check takes `equals` or `same_across`"));
        if let (Some(at), None) = (&keys.at, &equals) {
            return Err(fault(at, "`same_across` compares the whole output, so it takes no `at`"));
        }
        let of = keys.of.clone().or_else(|| equals.as_ref().map(|_| Spanned::new(name.span(), SCREEN.to_owned())));
        let count = equals.as_ref().map_or(0, Pattern::len);
        let at = of.as_ref().map(|of| self.place_in(of, &keys.at, count)).transpose()?.flatten();
        if let (Some(of), Some(terms)) = (&of, &keys.equals) {
            ensure!(count <= self.named(of)?.count(), fault(terms, format!("`{of}` has fewer values than this")));
        }
        let tolerance = keys.tolerance.as_ref().map(|terms| self.scope.numbers(terms, 1..=1)).transpose()?;
        let tolerance = tolerance.map_or(0.0, |numbers| numbers[0].abs());
        Ok(Check { name: name.get_ref().clone(), of: of.map(Spanned::into_inner), at, equals, tolerance })
    }
}
