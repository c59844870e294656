//! A planned case on the GPU. This runs only in workers.

mod judge;
mod objects;
mod shading;
mod supply;

use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use self::objects::Objects;
use self::shading::Linked;
use super::output::filled;
use super::plan::{Action, Pass, Plan};
use super::study::Study;
use crate::gpu::{self, Compiler, Frame, Gpu, Need, Route, ShaderFiles, TexelRoute, Transfer};
use crate::measure::{Case, Check};

pub struct UserCase {
    gpu: Gpu,
    shader_files: ShaderFiles,
    study: Rc<Study>,
    plan: Plan,
    /// One for each pass.
    tools: Vec<Tool>,
    objects: Objects,
    /// The one name that all timed passes share, where waiting between them would change what is measured.
    joint_timer: Option<String>,
    /// Set while checking: each read-back is then compared with what a plain read gives.
    verifying: bool,
    warnings: Vec<String>,
}

enum Tool {
    Program(Linked),
    Transfer { data: Vec<u8>, texels: Option<TexelRoute> },
    None,
}

impl UserCase {
    pub fn new(compiler: &mut Compiler, study: Rc<Study>, mut plan: Plan) -> Result<Self> {
        let (gpu, shader_files) = (compiler.gpu().clone(), compiler.files().clone());
        gpu.capabilities().require(Need::Gl33)?;
        let (mut tools, mut warnings) = (Vec::new(), Vec::new());
        for pass in &plan.passes {
            let Action::Shade(shading) = &pass.action else {
                tools.push(Tool::None);
                continue;
            };
            let program = shading::compile(&gpu, shading, shading::dress(&gpu, &shader_files, shading, &plan, None)?)?;
            compiler.adopt(&program);
            tools.push(Tool::Program(Linked::new(&gpu, program, shading, &plan, &mut warnings)?));
        }
        supply::add_missing(&mut plan, &tools, &mut warnings)?;
        objects::check_room(&gpu, &plan, &tools, &study.options)?;
        for (pass, tool) in plan.passes.iter().zip(&mut tools) {
            if let Action::Transfer { .. } = pass.action {
                *tool = transfer_tool(&gpu, &plan, &pass.action)?;
            }
        }
        let timed: Vec<&Pass> = plan.passes.iter().filter(|pass| pass.is_timed()).collect();
        let moves_data = timed.iter().any(|pass| matches!(pass.action, Action::Transfer { .. }));
        let joint_timer = moves_data.then(|| Vec::from_iter(timed.iter().map(|pass| pass.name.as_str())).join(" + "));
        let objects = Objects::default();
        let mut case = Self { gpu, shader_files, study, plan, tools, objects, joint_timer, verifying: false, warnings };
        case.make_objects()?;
        case.run_once_passes()?;
        Ok(case)
    }

    fn make_objects(&mut self) -> Result<()> {
        // The old ones go first, so that memory is never needed twice.
        self.objects = Objects::default();
        self.objects = Objects::new(&self.gpu, &self.plan, &self.study.files)?;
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
                in_pass(frame, &mut |recording| linked.run(recording, shading, objects))?;
            }
            (Action::Transfer { resource, route, bgra, data: pattern }, Tool::Transfer { data, texels }) => {
                let way = (*route, texels.as_ref());
                in_pass(frame, &mut |_| objects.transfer(resource, way, pattern.is_some(), data))?;
                if self.verifying && pattern.is_none() {
                    let plain = reordered(objects.content(resource, plan)?.bytes.unwrap_or_default(), *bgra);
                    ensure!(*data == plain, "reading `{resource}` by `{route}` gave other data than a plain read");
                }
            }
            (&Action::Compile(other), _) => {
                let Action::Shade(shading) = &plan.passes[other].action else { unreachable!("planning checked that") };
                let (mut stages, mut program) = (None, None);
                frame.untimed_pass("prepare the text", |_| {
                    stages = Some(shading::dress(gpu, &self.shader_files, shading, plan, Some(fastrand::i32(1..)))?);
                    Ok(())
                })?;
                in_pass(frame, &mut |_| {
                    program = stages.take().map(|stages| shading::compile(gpu, shading, stages)).transpose()?;
                    Ok(())
                })?;
                frame.untimed_pass("take the new program", |_| {
                    let program = program.context("nothing was compiled")?;
                    tools[other] = Tool::Program(Linked::new(gpu, program, shading, plan, &mut Vec::new())?);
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
