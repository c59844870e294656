//! A planned case on the GPU. This runs only in workers.

mod counterparts;
mod judge;
mod supply;
mod targets;

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;

pub use self::counterparts::{Inputs, why_unlike};
use self::targets::Channels;
pub use self::targets::is_further_target;
use super::output::Output;
use crate::description::Description;
use crate::description::plan::{Action, Pass, Plan, Shading};
use crate::gpu::{self, Compiler, Frame, Gpu, Need, Route, ShaderFiles, TexelRoute, Transfer};
use crate::measure::{Case, Check, Params};
use crate::runtime::{self, Linked, Objects, Target, filled};

pub struct UserCase {
    gpu: Gpu,
    shader_files: ShaderFiles,
    description: Rc<Description>,
    plan: Plan,
    /// One for each pass.
    tools: Vec<Tool>,
    objects: Objects,
    /// The targets that nobody declared, whose format therefore hides nothing from a comparison.
    supplied: IndexMap<String, Channels>,
    /// The one name that all timed passes share, where waiting between them would change what is measured.
    joint_timer: Option<String>,
    /// Set while checking: each read-back is then compared with what a plain read gives.
    verifying: bool,
    warnings: Vec<String>,
    notes: Vec<String>,
    inputs: Inputs,
}

enum Tool {
    Program(Box<Linked>),
    Transfer { data: Vec<u8>, texels: Option<TexelRoute> },
    None,
}

impl Tool {
    fn linked(&self) -> Option<&Linked> {
        if let Self::Program(linked) = self { Some(linked) } else { None }
    }
}

impl UserCase {
    pub fn new(compiler: &mut Compiler, description: Rc<Description>, mut plan: Plan, params: &Params) -> Result<Self> {
        let (gpu, shader_files) = (compiler.gpu().clone(), compiler.files().clone());
        gpu.capabilities().require(Need::Gl33)?;
        let (mut tools, mut warnings, mut notes, defines) = (Vec::new(), Vec::new(), Vec::new(), plan.defines.clone());
        let target =
            Target { gpu: &gpu, shader_files: &shader_files, files: &description.files, defines: &defines, salt: None };
        for pass in &plan.passes {
            let Action::Shade(shading) = &pass.action else {
                tools.push(Tool::None);
                continue;
            };
            let (shaders, texts) = runtime::adapt(shading, &target, Vec::new())?;
            let program = runtime::compile(&gpu, shading, &shaders, texts)?;
            compiler.adopt(&program);
            notes.extend(shaders.iter().filter_map(|shader| shader.note.clone()));
            tools.push(Tool::Program(Box::new(Linked::new(&gpu, (program, shaders), shading, &plan, &mut warnings)?)));
        }
        let inputs = counterparts::bind(&mut plan, &tools, (&description, params), &target, &mut notes);
        supply::add_missing(&mut plan, &tools, &description, &mut warnings)?;
        let supplied = targets::supply(&mut plan, &tools, &description);
        runtime::check_room(&gpu, &plan, programs(&plan, &tools), &description.options)?;
        for (pass, tool) in plan.passes.iter().zip(&mut tools) {
            if let Action::Transfer { .. } = pass.action {
                *tool = transfer_tool(&gpu, &plan, &pass.action)?;
            }
        }
        let timed: Vec<&Pass> = plan.passes.iter().filter(|pass| pass.is_timed()).collect();
        let moves_data = timed.iter().any(|pass| matches!(pass.action, Action::Transfer { .. }));
        let joint_timer = moves_data.then(|| Vec::from_iter(timed.iter().map(|pass| pass.name.as_str())).join(" + "));
        let objects = Objects::default();
        let mut case = Self {
            gpu,
            shader_files,
            description,
            plan,
            tools,
            objects,
            supplied,
            joint_timer,
            verifying: false,
            warnings,
            notes,
            inputs,
        };
        case.make_objects()?;
        case.run_once_passes()?;
        Ok(case)
    }

    fn output(&self, name: &str) -> Result<Output> {
        let (resource, bytes) = (&self.plan.resources[name], Some(self.objects.read(name, &self.plan)?));
        Ok(Output { number: resource.number, shape: resource.shape(), is_texture: resource.kind().is_some(), bytes })
    }

    fn make_objects(&mut self) -> Result<()> {
        // The old ones go first, so that memory is never needed twice.
        self.objects = Objects::default();
        self.objects = Objects::new(&self.gpu, &self.plan, &self.description.files, &[])?;
        Ok(())
    }

    fn run_once_passes(&mut self) -> Result<()> {
        Frame::once(&self.gpu.clone(), |frame| self.run_passes(frame, true))
    }

    fn run_passes(&mut self, frame: &mut Frame, once: bool) -> Result<()> {
        for index in 0..self.plan.passes.len() {
            let pass = &self.plan.passes[index];
            for _ in 0..if pass.once == once { pass.repeat } else { 0 } {
                self.run_pass(frame, index).with_context(|| format!("pass `{}`", self.plan.passes[index].name))?;
            }
        }
        Ok(())
    }

    fn run_pass(&mut self, frame: &mut Frame, index: usize) -> Result<()> {
        let Self { gpu, plan, tools, objects, .. } = self;
        let pass = &plan.passes[index];
        let timer = self.joint_timer.as_ref().unwrap_or(&pass.name);
        let in_pass = |frame: &mut Frame, record: &mut dyn FnMut(&mut gpu::Pass) -> Result<()>| match pass.timed {
            true => frame.pass(timer, record),
            false => frame.untimed_pass(&pass.name, record),
        };
        match (&pass.action, &mut tools[index]) {
            (Action::Shade(shading), Tool::Program(linked)) => {
                in_pass(frame, &mut |recording| {
                    linked.finish(linked.begin(recording, shading, objects)?, shading, objects)
                })?;
            }
            (Action::Transfer { resource, route, bgra, data: pattern }, Tool::Transfer { data, texels }) => {
                let way = (*route, texels.as_ref());
                in_pass(frame, &mut |_| objects.transfer(resource, way, pattern.is_some(), data))?;
                if self.verifying && pattern.is_none() {
                    let plain = reordered(objects.read(resource, plan)?, *bgra);
                    ensure!(*data == plain, "reading `{resource}` by `{route}` gave other data than a plain read");
                }
            }
            (&Action::Compile(other), _) => {
                let Action::Shade(shading) = &plan.passes[other].action else { unreachable!("planning checked that") };
                let (mut shaders, mut texts, mut program) = (Rc::default(), Vec::new(), None);
                frame.untimed_pass("prepare the text", |_| {
                    let (shader_files, files, salt) =
                        (&self.shader_files, &self.description.files, Some(fastrand::i32(1..)));
                    (shaders, texts) = runtime::adapt(
                        shading,
                        &Target { gpu, shader_files, files, defines: &plan.defines, salt },
                        Vec::new(),
                    )?;
                    Ok(())
                })?;
                in_pass(frame, &mut |_| {
                    program = Some(runtime::compile(gpu, shading, &shaders, std::mem::take(&mut texts))?);
                    Ok(())
                })?;
                frame.untimed_pass("take the new program", |_| {
                    let compiled = (program.context("nothing was compiled")?, shaders);
                    tools[other] = Tool::Program(Box::new(Linked::new(gpu, compiled, shading, plan, &mut Vec::new())?));
                    Ok(())
                })?;
            }
            _ => {}
        }
        if let Some([one, other]) = &pass.swap {
            objects.swap(one, other);
        }
        Ok(())
    }
}

/// Each pass that has shaders, with its program.
fn programs<'a>(plan: &'a Plan, tools: &'a [Tool]) -> impl Iterator<Item = (&'a Shading, &'a Linked)> {
    plan.passes.iter().zip(tools).filter_map(|(pass, tool)| match (&pass.action, tool) {
        (Action::Shade(shading), Tool::Program(linked)) => Some((&**shading, &**linked)),
        _ => None,
    })
}

fn transfer_tool(gpu: &Gpu, plan: &Plan, action: &Action) -> Result<Tool> {
    let Action::Transfer { resource: name, route, bgra, data: pattern } = action else { return Ok(Tool::None) };
    let (resource, route): (_, Route) = (&plan.resources[name], *route);
    let data = match pattern {
        Some(pattern) => reordered(filled(pattern, name, resource.number, resource.shape(), resource.count()), *bgra),
        None => vec![0; resource.count() * resource.number.bytes()],
    };
    let transfer = resource.format().map(|format| if *bgra { Transfer::BGRA_BYTES } else { format.transfer() });
    let texels = transfer.map(|transfer| TexelRoute::new(gpu, route, transfer, data.len(), pattern.is_some()));
    Ok(Tool::Transfer { texels: texels.transpose()?, data })
}

/// So that either order stands for the same picture.
fn reordered(mut texels: Vec<u8>, bgra: bool) -> Vec<u8> {
    if bgra {
        texels.chunks_exact_mut(4).for_each(|texel| texel.swap(0, 2));
    }
    texels
}

impl Case for UserCase {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        (0..self.plan.repeat).try_for_each(|_| self.run_passes(frame, false))
    }

    fn check(&mut self) -> Result<Check> {
        self.judge()
    }
}
