//! A draw or a dispatch: compiling its shaders, setting its uniforms, and running it.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use glam::UVec3;

use super::screen::screen_shader;
use super::{Adapted, FragmentOutput, Moment, Objects, Target, usual};
use crate::description::plan::{Drawing, Plan, Shading, Stages, Work};
use crate::description::{Pattern, SUPPLIED};
use crate::glsl::{Declaration, Expanded, first_word};
use crate::gpu::{
    self, Call, DidNotCompile, DidNotLink, Draw, Gpu, Input, Interface, Need, Program, Scalar, Stage, Takes,
};
use crate::gpu::{Sampler, Sampling, Slot, Unsupported, Variable};

/// Every stage's text for the driver.
type Texts = Vec<(Stage, Expanded)>;

/// `texts` has any stages that come before the file's own.
pub fn adapt(stages: &Stages, target: &Target, mut texts: Texts) -> Result<(Rc<[Adapted]>, Texts)> {
    let (mut shaders, target) = (Vec::new(), &Target { is_fed: stages[0].0 == Stage::Vertex, ..*target });
    for (stage, source) in stages {
        let shader = source.adapted(*stage, target)?;
        match stage {
            Stage::Compute => target.gpu.capabilities().require(Need::Compute)?,
            Stage::TessEvaluation => target.gpu.capabilities().require(Need::Tessellation)?,
            Stage::Fragment if texts.is_empty() => {
                texts.push((Stage::Vertex, screen_shader(&shader, target.shader_files)?))
            }
            _ => {}
        }
        texts.push((*stage, shader.text.clone()));
        shaders.push(shader);
    }
    Ok((shaders.into(), texts))
}

pub fn compile(gpu: &Gpu, shading: &Shading, shaders: &[Adapted], texts: Texts) -> Result<Program> {
    let capture = if let Work::Draw(drawing) = &shading.work { &drawing.capture[..] } else { &[] };
    let label =
        shading.stages.iter().map(|(_, source)| &*source.name).rfind(|name| *name != SUPPLIED).unwrap_or(SUPPLIED);
    let compiled = Program::from_text(gpu, label, texts, &Vec::from_iter(capture.iter().map(String::as_str)));
    // What was adapted may be the cause.
    let notes = || String::from_iter(shaders.iter().flat_map(|shader| &shader.note).map(|note| format!("\n{note}")));
    compiled.map_err(|error| {
        let error =
            error.downcast().map_or_else(|other| other, |DidNotCompile(log)| DidNotCompile(log + &notes()).into());
        error.downcast().map_or_else(|other| other, |DidNotLink(log)| DidNotLink(log + &notes()).into())
    })
}

pub struct Linked {
    pub program: Program,
    pub interface: Rc<Interface>,
    pub shaders: Rc<[Adapted]>,
    /// By location.
    pub outputs: Vec<(usize, FragmentOutput)>,
    /// Zero for a draw.
    pub groups: UVec3,
    pub unset_uniforms: Vec<String>,
    /// The uniforms that tell the time.
    pub clocks: Vec<Variable>,
    samplers: Vec<(Slot, Sampler)>,
    /// Each attribute in the order of the vertex: the shader's name for it, its size, and whether it is whole numbers.
    pub(super) attributes: Vec<(String, u8, bool)>,
}

impl Linked {
    pub fn new(
        gpu: &Gpu,
        (program, shaders): (Program, Rc<[Adapted]>),
        shading: &Shading,
        plan: &Plan,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        if shading.blends_each() {
            gpu.capabilities().require(Need::BlendEach)?;
        }
        let fragment = shaders.iter().filter(|shader| shader.stage == Stage::Fragment);
        let outputs = fragment.flat_map(|shader| shader.outputs(|name| program.output_location(name).is_some()));
        let location = |own: &FragmentOutput| own.name.as_ref().and_then(|name| program.output_location(name));
        let outputs = outputs.map(|own| (location(&own).unwrap_or(own.rank) as usize, own)).collect();
        let interface = program.interface()?;
        if let Some(name) = interface.others.first() {
            let last_word = first_word(name.rsplit('.').next().unwrap_or(name));
            let kind = shaders.iter().find_map(|shader| shader.tokens.type_of(last_word)).unwrap_or("variable");
            bail!(Unsupported(format!("vitro cannot supply the {kind} `{name}`")));
        }
        let (groups, attributes) = match &shading.work {
            Work::Dispatch(groups) => (groups.unwrap_or_else(|| usual_groups(&interface, plan)), Vec::new()),
            Work::Draw(_) if plan.is_technique => (UVec3::ZERO, Vec::new()),
            Work::Draw(drawing) => (UVec3::ZERO, attributes(&interface, shading, drawing)?),
        };
        let most = gpu.most_workgroups();
        if groups.cmpgt(most).any() {
            bail!(Unsupported(format!("{groups} workgroups are more than this device's limit of {most}")));
        }
        let sampled = interface.slots.iter().filter_map(|slot| Some((slot.clone(), sampling_of(slot, shading, plan)?)));
        let samplers = sampled
            .map(|(slot, (own, compares))| Ok((slot, Sampler::new(gpu, own, compares)?)))
            .collect::<Result<_>>()?;
        let (unset_uniforms, clocks) = Default::default();
        let mut linked =
            Self { program, interface, shaders, outputs, groups, attributes, unset_uniforms, clocks, samplers };
        set_uniforms(&mut linked, shading, plan, warnings).map(|()| linked)
    }

    pub fn set_time(&self, moment: Moment) -> Result<()> {
        self.clocks.iter().try_for_each(|own| {
            let values = moment.value_of(&own.name).map(|value| vec![value; own.components() as usize]);
            self.program.preset(&own.name, values.as_deref())
        })
    }

    pub fn uniform(&self, name: &str) -> Option<Declaration<'_>> {
        self.shaders.iter().find_map(|shader| shader.tokens.uniform(name))
    }

    /// The vertex inputs that `from` does not hold.
    pub fn further_inputs(&self) -> impl Iterator<Item = &Variable> {
        self.interface.vertex_inputs.iter().filter(|input| self.attributes.iter().all(|(name, ..)| *name != input.name))
    }

    pub fn floats_a_vertex(&self) -> usize {
        self.attributes.iter().map(|(_, size, _)| usize::from(*size)).sum()
    }

    /// Sets the pass's target, and binds what the plan has for the program.
    pub fn begin<'p>(&'p self, pass: &'p mut gpu::Pass, shading: &Shading, objects: &Objects) -> Result<Call<'p>> {
        if let Work::Draw(drawing) = &shading.work {
            pass.target(&*objects.framebuffer(&drawing.colours, drawing.depth.as_ref())?, drawing.state);
            if let Some(value) = drawing.clear {
                for (index, name) in (0..).zip(&drawing.colours) {
                    pass.clear_attachment(index, objects.texture(name)?, value);
                }
                if !drawing.is_depth_given {
                    pass.clear_depth_and_stencil();
                }
            }
        }
        for (slot, sampler) in &self.samplers {
            if sampler.sampling.mipmaps {
                objects.texture(shading.resource_for(&slot.name))?.make_mipmaps();
            }
            pass.sample(slot, sampler);
        }
        let mut call = pass.program(&self.program)?;
        for slot in &self.interface.slots {
            if let Ok(resource) = objects.bound(shading.resource_for(&slot.name)) {
                call.bind(&slot.name, resource);
            }
        }
        Ok(call)
    }

    /// Draws or dispatches.
    pub fn finish(&self, mut call: Call, shading: &Shading, objects: &Objects) -> Result<()> {
        let Work::Draw(drawing) = &shading.work else { return call.dispatch(self.groups) };
        let inputs: Vec<Input> = (self.attributes.iter())
            .map(
                |(name, size, is_whole)| if *is_whole { Input::Uints(name, *size) } else { Input::Floats(name, *size) },
            )
            .collect();
        let source = drawing.from.as_ref().map(|name| objects.vertices(name)).transpose()?;
        let further =
            self.further_inputs().map(|input| Ok((input, objects.vertices(shading.resource_for(&input.name))?.0)));
        let draw = Draw {
            further: further.collect::<Result<_>>()?,
            primitive: drawing.primitive,
            patch_vertices: drawing.patch,
            vertices: drawing.vertices,
            instances: drawing.instances,
            source: source.map(|(vertices, _)| (vertices, &inputs[..])),
            indices: source.and_then(|(_, indices)| indices),
            capture: drawing
                .feedback
                .as_ref()
                .map(|name| Ok::<_, anyhow::Error>(objects.vertices(name)?.0))
                .transpose()?,
        };
        call.draw_as_described(&draw)
    }
}

/// For a slot that does not read its texture in that texture's own way: how it does, and whether it compares depths.
pub(super) fn sampling_of(slot: &Slot, shading: &Shading, plan: &Plan) -> Option<(Sampling, bool)> {
    let Takes::Texture { is_image: false, is_shadow, .. } = slot.takes else { return None };
    let declared = plan.resources.get(shading.resource_for(&slot.name)).and_then(|own| own.kind());
    let own = declared.map_or(Sampling { magnify_linearly: true, ..Sampling::TEXELS }, |kind| kind.sampling);
    let sampling = shading.sampling.get(&slot.name).copied().or(is_shadow.then_some(own))?;
    Some((sampling, is_shadow))
}

/// One invocation for each pixel: as a grid if the shader looks two-dimensional, and otherwise in a row.
fn usual_groups(program: &Interface, plan: &Plan) -> UVec3 {
    let (size, group) = (plan.size(), program.workgroup_size);
    if group.y > 1 || program.slots.iter().any(|slot| matches!(slot.takes, Takes::Texture { is_image: true, .. })) {
        return UVec3::new(size.x.div_ceil(group.x), size.y.div_ceil(group.y), 1);
    }
    UVec3::new(size.element_product().div_ceil(group.element_product()), 1, 1)
}

fn attributes(program: &Interface, shading: &Shading, drawing: &Drawing) -> Result<Vec<(String, u8, bool)>> {
    let described = |input: &Variable, size| (input.name.clone(), size, input.scalar != Scalar::Float);
    match (&program.vertex_inputs[..], &drawing.from) {
        ([input], Some(_)) if drawing.attributes.is_empty() => Ok(vec![described(input, input.rows as u8)]),
        (_, Some(from)) if drawing.attributes.is_empty() => bail!("state the `attributes` of a vertex in `{from}`"),
        (inputs, _) => {
            let attribute = |(name, size): &(String, u8)| {
                let input = inputs.iter().find(|input| shading.resource_for(&input.name) == name);
                input.map_or((String::new(), *size, false), |input| described(input, *size))
            };
            Ok(drawing.attributes.iter().map(attribute).collect())
        }
    }
}

fn set_uniforms(linked: &mut Linked, shading: &Shading, plan: &Plan, warnings: &mut Vec<String>) -> Result<()> {
    let program = Rc::clone(&linked.interface);
    for variable in &program.uniforms {
        let name = &variable.name;
        let has_initialiser =
            linked.shaders.iter().any(|own| own.tokens.uniform(name).is_some_and(|own| own.is_initialised()));
        let usual = || usual::of_sites(variable, shading, plan).filter(|_| !has_initialiser && !plan.is_technique);
        let is_clock =
            Moment::USUAL.value_of(name).and_then(|_| usual()).is_some() && !shading.uniforms.contains_key(name);
        linked.clocks.extend(is_clock.then(|| variable.clone()));
        let pattern = shading.uniforms.get(name).cloned().or_else(usual);
        let values = pattern.map(|pattern| components(variable, &pattern)).transpose()?;
        if values.is_none() && plan.is_technique && !has_initialiser {
            // Whoever runs it sets it, or the call fails.
            continue;
        }
        linked.program.preset(name, values.as_deref())?;
        if values.is_none() && !has_initialiser && !name.starts_with("vitro_") {
            linked.unset_uniforms.push(name.clone());
            warnings.push(format!("The uniform `{name}` is not set, so it is 0; --uniform {name}=VALUE sets it."))
        }
    }
    let members = program.slots.iter().filter(|slot| !plan.is_declared(shading.resource_for(&slot.name)));
    let members =
        members.flat_map(|slot| if let Takes::Buffer { members, .. } = &slot.takes { &members[..] } else { &[] });
    let known: Vec<&Variable> = program.uniforms.iter().chain(members.map(|member| &member.variable)).collect();
    let is_macro = |name: &String| plan.defines.contains_key(name) && linked.uniform(name).is_none();
    for name in shading.uniforms.keys().filter(|name| !is_macro(name) && !known.iter().any(|own| is_named(own, name))) {
        warnings.push(format!("The linked program has no uniform `{name}` to set, so that value changes nothing."));
    }
    Ok(())
}

/// A block's member goes by its own name too.
pub fn is_named(variable: &Variable, name: &str) -> bool {
    variable.name == name || variable.name.split_once('.').is_some_and(|(_, member)| member == name)
}

/// The pattern repeated over all of a variable's components.
pub fn components(variable: &Variable, pattern: &Pattern) -> Result<Vec<f64>> {
    let (name, each) = (&variable.name, (variable.columns * variable.rows) as usize);
    ensure!(
        pattern.len() == 1 || pattern.len() == each || variable.length != 1 && pattern.len().is_multiple_of(each),
        "the uniform `{name}` takes {each} values, not {}",
        pattern.len()
    );
    let count = each * variable.length.max(1) as usize;
    let values: Vec<f64> = pattern.values(name, [1, count, 1], 0..count).collect();
    let misfit = values.iter().find(|value| match variable.scalar {
        Scalar::Int => f64::from(**value as i32) != **value,
        Scalar::Uint => f64::from(**value as u32) != **value,
        _ => false,
    });
    let fits = misfit.is_none().then(|| values.clone());
    fits.with_context(|| {
        format!("the uniform `{name}` takes whole numbers of its type, not {}", misfit.unwrap_or(&0.0))
    })
}
