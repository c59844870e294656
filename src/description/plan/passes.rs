//! What each pass does.

use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::UVec3;
use indexmap::IndexMap;
use toml::Spanned;

use super::{MOST_REPEATS, OPAQUE_DEPTH, Plan, SCENE, SCREEN, Store, resources};
use crate::description::Description;
use crate::description::Pattern;
use crate::description::Source;
use crate::description::format::{Keys, OneOrMore, PassKeys, Word, choice, fault};
use crate::glsl::first_word;
use crate::gpu::{self, Convention, Factor, Format, Primitive, Route, Sampling, Stage, State};
use crate::text::unknown;

const MOST_VERTICES: u32 = i32::MAX as u32;

pub struct Pass {
    pub name: String,
    pub timed: bool,
    /// While setting up, and never again.
    pub once: bool,
    pub repeat: u32,
    pub swap: Option<[String; 2]>,
    pub action: Action,
}

pub enum Action {
    Shade(Box<Shading>),
    /// Without data to upload, it reads.
    Transfer {
        resource: String,
        route: Route,
        bgra: bool,
        data: Option<Pattern>,
    },
    /// The program of the pass at this place.
    Compile(usize),
    /// The code at this place in [`Plan::calls`].
    Calls(usize),
    Nothing,
}

pub type Stages = Vec<(Stage, Rc<Source>)>;

pub struct Shading {
    pub stages: Stages,
    pub uniforms: IndexMap<String, Pattern>,
    /// From the shader's names to the file's.
    pub bind: IndexMap<String, String>,
    /// By the shader's names, where a texture is not read in its own way.
    pub sampling: IndexMap<String, Sampling>,
    pub work: Work,
}

pub enum Work {
    /// Without counts, one invocation for each pixel of the screen.
    Dispatch(Option<UVec3>),
    Draw(Box<Drawing>),
}

pub struct Drawing {
    pub from: Option<String>,
    pub attributes: Vec<(String, u8)>,
    pub vertices: Option<u32>,
    pub instances: u32,
    pub primitive: Primitive,
    pub patch: u32,
    pub feedback: Option<String>,
    pub capture: Vec<String>,
    pub colours: Vec<String>,
    pub depth: Option<String>,
    /// Then it is only tested against.
    pub is_depth_given: bool,
    pub clear: Option<[f64; 4]>,
    pub state: State,
}

#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Blend {
    Off,
    Add,
    Over,
    Material,
    Max,
    Min,
}

#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Depth {
    Off,
    Test,
    Write,
}

#[derive(PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Order {
    Rgba,
    Bgra,
}

impl Pass {
    pub fn is_timed(&self) -> bool {
        self.timed && self.repeat > 0 && !matches!(self.action, Action::Nothing)
    }

    pub(super) fn new(
        name: &Word,
        keys: &PassKeys,
        file: &Keys,
        plan: &mut Plan,
        description: &Description,
    ) -> Result<Self> {
        refuse_stray_keys(name, keys, plan.is_technique)?;
        ensure!(!(keys.once && keys.timed == Some(true)), fault(name, "a pass that runs `once` cannot be timed"));
        let action = match (&keys.compile, keys.upload.as_ref().or(keys.read.as_ref())) {
            (Some(pass), _) => {
                let is_it = |(other, keys): &(Word, PassKeys)| other == pass && keys.stages().next().is_some();
                let missing = || fault(pass, unknown("pass with shaders", pass.get_ref(), &file.pass.names()));
                Action::Compile(file.pass.0.iter().position(is_it).ok_or_else(missing)?)
            }
            (None, Some(resource)) => transfer(resource, keys, plan)?,
            _ if let Some(place) = super::calls::in_order(file).position(|(own, _)| own == name) => {
                Action::Calls(place)
            }
            (None, None) if keys.stages().next().is_none() => Action::Nothing,
            (None, None) => Action::Shade(Box::new(Shading::new(name, keys, plan, description)?)),
        };
        Ok(Self {
            name: name.get_ref().clone(),
            timed: keys.is_timed(),
            once: keys.once,
            repeat: plan.scope.whole(&keys.repeat, 0..=MOST_REPEATS)?.unwrap_or(1),
            swap: keys.swap.as_ref().map(|names| swapped(names, plan)).transpose()?,
            action,
        })
    }
}

/// A key that would be passed over in silence could give a confident wrong answer.
fn refuse_stray_keys(name: &Word, keys: &PassKeys, is_technique: bool) -> Result<()> {
    let (computes, uploads, reads) = (keys.compute.is_some(), keys.upload.is_some(), keys.read.is_some());
    let draws = keys.stages().any(|(stage, _)| stage != Stage::Compute);
    let actions = [draws, computes, uploads, reads, keys.compile.is_some(), keys.calls.is_some()]
        .into_iter()
        .filter(|&does| does)
        .count();
    let choices = "a draw (`vertex`, `fragment` and so on), `compute`, `upload`, `read`, `compile` or `calls`";
    let choices = if is_technique { "`fragment` or `compute`" } else { choices };
    ensure!(!is_technique || keys.calls.is_none(), fault(name, format!("a pass is one of: {choices}")));
    ensure!(actions == 1 || actions == 0 && keys.swap.is_some(), fault(name, format!("a pass is one of: {choices}")));

    macro_rules! only {
        ($fits:expr, $needs:literal: $($key:ident)* $(; $($table:ident)*)?) => {
            let places = [$((stringify!($key), keys.$key.as_ref().map(Spanned::span)),)*
                $($((stringify!($table), keys.$table.0.first().map(|(key, _)| key.span())),)*)?];
            if let Some((key, span)) = places.into_iter().find_map(|(key, span)| span.filter(|_| !$fits).map(|span| (key, span))) {
                return Err(fault(&Spanned::new(span, ()), format!("`{key}` is only for a pass with {}", $needs)));
            }
        };
    }
    only!(draws || computes, "shaders": ; uniform bind filter wrap);
    if let Some(first) = keys.before.first().filter(|_| !draws && !computes) {
        return Err(fault(first, "`before` is only for a pass with shaders"));
    }
    only!(computes, "`compute`": groups);
    only!(keys.vertex.is_some(), "`vertex`": tess_evaluation geometry vertices primitive feedback);
    only!(keys.vertex.is_some() || is_technique, "`vertex`": from);
    only!(draws, "`fragment`": from);
    only!(keys.tess_evaluation.is_some(), "`tess_evaluation`": tess_control patch);
    only!(keys.from.is_some(), "`from`": ; attributes);
    only!(keys.feedback.is_some(), "`feedback`": capture);
    only!(keys.capture.is_some(), "`capture`": feedback);
    only!(draws, "a draw": instances);
    only!(keys.fragment.is_some() || draws && keys.target.is_some(), "`fragment`": target clear blend depth cull);
    only!(uploads || reads, "`upload` or `read`": route order);
    only!(uploads, "`upload`": fill);
    Ok(())
}

fn swapped(names: &Spanned<Vec<Word>>, plan: &Plan) -> Result<[String; 2]> {
    let [one, other] = names.get_ref().as_slice() else { return Err(fault(names, "`swap` takes two names")) };
    let likeness =
        |name| plan.named(name).map(|resource| (resource.kind().copied(), resource.number, resource.count()));
    ensure!(likeness(one)? == likeness(other)?, fault(names, "only two of the same kind and size can be swapped"));
    Ok([one, other].map(|name| name.get_ref().clone()))
}

fn transfer(name: &Word, keys: &PassKeys, plan: &mut Plan) -> Result<Action> {
    let (route, uploads) = (choice(&keys.route, "route")?.unwrap_or(Route::SubData), keys.upload.is_some());
    let (bgra, resource) = (choice(&keys.order, "order")? == Some(Order::Bgra), plan.named(name)?);
    let has_order = matches!(resource.format(), Some(Format::Rgba8 | Format::Srgba8));
    ensure!(has_order || !bgra, fault(name, "only `rgba8` and `srgba8` textures take the order `bgra`"));
    let is_flat =
        resource.kind().is_none_or(|kind| kind.is_flat()) && resource.format() != Some(Format::Depth32fStencil8);
    ensure!(is_flat, fault(name, "only buffers and flat colour textures can be uploaded or read"));
    let misfit = match (route, resource.kind()) {
        (Route::Orphan, _) if !uploads => Some("`orphan` is only for uploads"),
        (Route::Map, Some(_)) => Some("a texture cannot be mapped; `pixel-buffer` maps a buffer for it"),
        (Route::PixelBuffer, None) => Some("`pixel-buffer` is only for textures"),
        _ => None,
    };
    if let Some((place, message)) = keys.route.as_ref().zip(misfit) {
        return Err(fault(place, message));
    }
    if let Store::Buffer { traffic, .. } = &mut plan.resources[name.get_ref()].store {
        traffic.uploads |= uploads;
        traffic.reads |= !uploads;
        traffic.persistent |= route == Route::Persistent;
    }
    let data = keys.fill.as_ref().map_or(Ok(Pattern::random()), |terms| plan.scope.pattern(terms))?;
    Ok(Action::Transfer { resource: name.get_ref().clone(), route, bgra, data: uploads.then_some(data) })
}

impl Shading {
    pub fn blends_each(&self) -> bool {
        matches!(&self.work, Work::Draw(drawing) if matches!(drawing.state.blend, gpu::Blend::Each(_)))
    }

    fn new(name: &Word, keys: &PassKeys, plan: &mut Plan, description: &Description) -> Result<Self> {
        let stages = Vec::from_iter(description.shaders_of(keys));
        let work = match &keys.groups {
            _ if keys.compute.is_none() => Work::Draw(Box::new(Drawing::new(name, keys, plan, description)?)),
            None => Work::Dispatch(None),
            Some(terms) => {
                let counts = plan.scope.wholes(terms, 1..=3, 1..=i32::MAX as u32)?;
                Work::Dispatch(Some(UVec3::from([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))))
            }
        };
        let mut shading =
            Self { stages, uniforms: IndexMap::new(), bind: IndexMap::new(), sampling: IndexMap::new(), work };
        for (uniform, terms) in &keys.uniform.0 {
            shading.require(uniform, description)?;
            shading.uniforms.insert(uniform.get_ref().clone(), plan.scope.pattern(terms)?);
        }
        for (uniform, terms) in
            description.uniforms.iter().filter(|(name, _)| shading.mentions(name)).collect::<Vec<_>>()
        {
            let pattern = plan.scope.pattern(terms).map_err(|error| anyhow::anyhow!("--uniform {uniform}: {error}"))?;
            shading.uniforms.insert(uniform.clone(), pattern);
        }
        for define in plan.defines.keys().filter(|name| shading.may_have_uniform(name)).collect::<Vec<_>>() {
            let value =
                plan.scope.get(define).ok_or_else(|| fault(name, format!("the uniform `{define}` takes numbers")))?;
            shading.uniforms.entry(define.clone()).or_insert(Pattern::constant(&[value]));
        }
        for (own, resource) in &keys.bind.0 {
            shading.require(own, description)?;
            let is_attribute =
                |drawing: &Drawing| drawing.attributes.iter().any(|(name, _)| name == resource.get_ref());
            if !matches!(&shading.work, Work::Draw(drawing) if is_attribute(drawing)) {
                plan.named(resource)?;
            }
            shading.bind.insert(own.get_ref().clone(), resource.get_ref().clone());
        }
        for (own, _) in keys.filter.0.iter().chain(&keys.wrap.0) {
            shading.require(own, description)?;
            let texture = plan.resource(shading.resource_for(own.get_ref()), own.span())?.kind();
            let texture = texture.ok_or_else(|| fault(own, "only a texture has a filter and a wrap"))?;
            let [filter, wrap] = [&keys.filter, &keys.wrap].map(|table| table.get(own.get_ref()).cloned());
            let sampling = resources::sampling(texture.sampling, &filter, &wrap)?;
            if let Some(why) = resources::misfit(sampling, texture.format, texture.target) {
                return Err(fault(own, why));
            }
            shading.sampling.insert(own.get_ref().clone(), sampling);
        }
        let globals = shading.stages.iter().flat_map(|(_, source)| source.possible.globals());
        let mut textures =
            globals.filter(|global| global.kind().contains("sampler") || global.kind().contains("image"));
        let has_unnamed = textures.any(|global| !plan.resources.contains_key(shading.resource_for(global.name)));
        if has_unnamed || matches!(shading.work, Work::Dispatch(None)) {
            // These take the screen's size once the shader is linked, so that axis matters.
            plan.size();
        }
        Ok(shading)
    }

    /// The file's name for one of the shader's.
    pub fn resource_for<'a>(&'a self, own: &'a str) -> &'a str {
        match self.bind.get(own).map_or(own, String::as_str) {
            // The old built-in attributes, as they are named after adapting.
            "vitro_Vertex" => "position",
            "vitro_Normal" => "normal",
            "vitro_Color" => "colour",
            "vitro_MultiTexCoord0" => "uv",
            name => name,
        }
    }

    fn may_have_uniform(&self, name: &str) -> bool {
        self.stages.iter().any(|(_, source)| source.possible.uniform(name).is_some())
    }

    /// `light.colour` and `maps[1]` count by their first word.
    pub fn mentions(&self, name: &str) -> bool {
        self.stages.iter().any(|(_, source)| source.possible.mentions(first_word(name)))
    }

    fn require(&self, name: &Word, description: &Description) -> Result<()> {
        if self.mentions(name.get_ref()) || description.options.is_edit {
            return Ok(());
        }
        let names = self.stages.iter().flat_map(|(_, source)| source.possible.quotable_names());
        Err(fault(name, crate::description::never_used(name.get_ref(), names)))
    }
}

impl Drawing {
    fn new(name: &Word, keys: &PassKeys, plan: &mut Plan, description: &Description) -> Result<Self> {
        let is_mesh = keys.from.as_ref().is_some_and(|from| plan.meshes.contains_key(from.get_ref()));
        let scene = keys.from.as_ref().filter(|_| plan.is_technique);
        if let Some(other) = scene.filter(|from| from.get_ref() != SCENE) {
            return Err(fault(
                other,
                format!("a technique draws `from = \"{SCENE}\"`, or without `from` covers its target"),
            ));
        }
        for buffer in keys.from.iter().filter(|_| !is_mesh && scene.is_none()).chain(&keys.feedback) {
            ensure!(plan.named(buffer)?.kind().is_none(), fault(buffer, "this takes a buffer, not a texture"));
        }
        if let Some(feedback) = keys.feedback.as_ref().filter(|&feedback| Some(feedback) == keys.from.as_ref()) {
            return Err(fault(feedback, "a draw cannot read the buffer that it writes; use two, and `swap` them"));
        }
        let has_count = keys.vertex.is_none() || keys.from.is_some() || keys.vertices.is_some();
        ensure!(
            has_count,
            fault(name, "a `vertex` shader needs a count of `vertices`, or a buffer or mesh to draw `from`")
        );
        let mut attributes = Vec::new();
        for (attribute, floats) in &keys.attributes.0 {
            ensure!(!is_mesh, fault(attribute, "a mesh has its own attributes"));
            attributes.push((attribute.get_ref().clone(), plan.scope.wholes(floats, 1..=1, 1..=4)?[0] as u8));
        }
        attributes
            .extend(super::MESH_ATTRIBUTES.iter().filter(|_| is_mesh).map(|&(name, floats)| (name.into(), floats)));

        let (colours, mut depth) = targets(keys, plan, description)?;
        depth = depth.or(scene.map(|_| OPAQUE_DEPTH.into()));
        let is_depth_given = plan.is_technique && depth.as_deref() == Some(OPAQUE_DEPTH);
        let size_of = |name: &String| plan.resources[name].kind().map(|kind| kind.extent.truncate());
        if let Some(other) = colours.iter().find(|name| is_depth_given && size_of(name) != Some(plan.size())) {
            return Err(fault(
                name,
                format!("`{other}` needs the picture's size, to be drawn against the opaque depth"),
            ));
        }
        if let Some(place) = keys.depth.as_ref().filter(|_| depth.is_none()) {
            return Err(fault(place, "`depth` needs a `depth32f_stencil8` texture in the `target`"));
        }
        let state = State {
            blend: keys.blend.as_ref().map_or(Ok(gpu::Blend::Replace), |words| blendings(words, colours.len()))?,
            depth: match choice(&keys.depth, "depth")?.unwrap_or(if is_depth_given {
                Depth::Test
            } else {
                Depth::Write
            }) {
                Depth::Off => gpu::Depth::Ignore,
                Depth::Test => gpu::Depth::Test,
                Depth::Write => gpu::Depth::TestAndWrite,
            },
            cull_back_faces: keys.cull.as_ref().is_some_and(|cull| *cull.get_ref()),
            convention: if plan.is_technique { Convention::Reversed } else { Convention::OpenGl },
            rasteriser_off: colours.is_empty() && depth.is_none(),
            ..State::default()
        };
        let (scope, is_patched) = (&plan.scope, keys.tess_evaluation.is_some());
        let primitive = choice(&keys.primitive, "primitive")?;
        let primitive = primitive.unwrap_or(if is_patched { Primitive::Patches } else { Primitive::Triangles });
        ensure!(is_patched == (primitive == Primitive::Patches), fault(name, "`patches` go with `tess_evaluation`"));
        let clear = keys.clear.as_ref().map(|terms| scope.numbers(terms, 1..=4)).transpose()?;
        Ok(Self {
            from: keys.from.clone().map(Spanned::into_inner),
            attributes,
            vertices: scope.whole(&keys.vertices, 0..=MOST_VERTICES)?.or(keys.vertex.is_none().then_some(3)),
            instances: scope.whole(&keys.instances, 1..=MOST_VERTICES)?.unwrap_or(1),
            primitive,
            patch: scope.whole(&keys.patch, 1..=32)?.unwrap_or(3),
            feedback: keys.feedback.clone().map(Spanned::into_inner),
            capture: keys.capture.iter().flat_map(|names| names.get_ref().all()).cloned().collect(),
            colours,
            depth,
            is_depth_given,
            clear: clear.map(|values| std::array::from_fn(|channel| values[channel % values.len()])),
            state,
        })
    }
}

/// One way of blending, or factors for each target, as with `glBlendFunci`.
fn blendings(words: &Spanned<OneOrMore<OneOrMore<String>>>, targets: usize) -> Result<gpu::Blend> {
    let all = words.get_ref().all().iter().map(|own| blending(&Spanned::new(words.span(), own.all())));
    let all = all.collect::<Result<Vec<_>>>()?;
    if let [only] = all[..] {
        return Ok(only);
    }
    let each =
        Vec::from_iter(all.iter().map_while(|own| if let gpu::Blend::Factors(own) = own { Some(*own) } else { None }));
    let complaint = format!("`blend` takes one list of factors, or one for each of the {targets} targets");
    ensure!(all.len() == targets && each.len() == targets && targets <= 8, fault(words, complaint));
    Ok(gpu::Blend::Each(std::array::from_fn(|index| each.get(index).copied())))
}

/// A name, or the factors of `glBlendFunc` or `glBlendFuncSeparate`.
fn blending(words: &Spanned<&[String]>) -> Result<gpu::Blend> {
    let placed = |word: &String| Some(Spanned::new(words.span(), word.clone()));
    let all = *words.get_ref();
    if let [name] = all {
        return Ok(match choice(&placed(name), "blend")?.unwrap_or(Blend::Off) {
            Blend::Off => gpu::Blend::Replace,
            Blend::Add => gpu::Blend::Add,
            Blend::Over => gpu::Blend::Over,
            Blend::Material => gpu::Blend::Covering,
            Blend::Max => gpu::Blend::Max,
            Blend::Min => gpu::Blend::Min,
        });
    }
    ensure!([2, 4].contains(&all.len()), fault(words, "`blend` takes a name, or two or four factors"));
    let factors =
        all.iter().filter_map(|word| choice(&placed(word), "factor").transpose()).collect::<Result<Vec<Factor>>>()?;
    Ok(gpu::Blend::Factors(std::array::from_fn(|place| factors[place % factors.len()])))
}

/// The framebuffer's colour textures and its depth texture.
fn targets(keys: &PassKeys, plan: &mut Plan, description: &Description) -> Result<(Vec<String>, Option<String>)> {
    let usual = Vec::from_iter(keys.fragment.iter().map(|_| SCREEN.to_owned()));
    let (names, span) = keys.target.as_ref().map_or((&usual[..], 0..0), |names| (names.get_ref().all(), names.span()));
    let (mut colours, mut depth, place) = (Vec::new(), None, Spanned::new(span.clone(), ()));
    for name in names {
        if name == SCREEN {
            plan.add_screen(description)?;
        }
        let kind = plan.resource(name, span.clone())?.kind().filter(|kind| kind.is_flat());
        match kind.ok_or_else(|| fault(&place, format!("`{name}` is not a flat texture")))?.format {
            Format::Depth32fStencil8 => {
                ensure!(depth.replace(name.clone()).is_none(), fault(&place, "a target has only one depth texture"));
            }
            _ => colours.push(name.clone()),
        }
    }
    ensure!(colours.len() <= 8, fault(&place, "a target has at most 8 colour textures"));
    Ok((colours, depth))
}
