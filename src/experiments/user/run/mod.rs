//! A planned case on the GPU. This runs only in workers.

mod calls;
mod counterparts;
mod export;
mod judge;
mod supply;
mod targets;

use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;

pub use self::counterparts::{Inputs, why_unlike};
pub use self::export::export;
use self::targets::Channels;
pub use self::targets::is_further_target;
use super::output::Output;
use crate::description::Description;
use crate::description::plan::{Action, Pass, Plan, SCREEN, Shading};
use crate::gpu::{
    self, Clock, Compiler, Frame, Gpu, Interpreter, Need, Profile, Program, Route, ShaderFiles, TexelRoute, Transfer,
};
use crate::measure::{Case, Check, LiveFrame, Params};
use crate::runtime::{self, Linked, Moment, Objects, Target, filled};

const LIVE_SIDE: usize = 960;
/// In seconds. A longer wait between two live frames is a pause.
const LONGEST_STEP: f64 = 0.25;

pub struct UserCase {
    gpu: Gpu,
    shader_files: ShaderFiles,
    description: Rc<Description>,
    plan: Plan,
    /// One for each pass.
    tools: Vec<Tool>,
    /// Before the objects, which it may have mapped.
    calls: Option<Interpreter>,
    /// For the calls.
    programs: IndexMap<String, Program>,
    starts_afresh: bool,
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
    /// Of the last frame, and when a window asked for that.
    moment: (Moment, Option<Instant>),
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
        let gpu = if plan.profile == Profile::Core { gpu } else { gpu.with_profile(plan.profile)? };
        gpu.capabilities().require(Need::Gl33)?;
        let (mut tools, mut warnings, mut notes, defines) = (Vec::new(), Vec::new(), Vec::new(), plan.defines.clone());
        let target = Target {
            gpu: &gpu,
            shader_files: &shader_files,
            files: &description.files,
            defines: &defines,
            salt: None,
            is_fed: false,
        };
        let (keys, size) = (description.keys_for(params), plan.size());
        notes.extend(keys.notes.iter().cloned());
        keys.needs.iter().try_for_each(|need| gpu.require_stated(need))?;
        let linked = calls::link(compiler, &plan, &target, &mut notes)?;
        for (place, (_, keys)) in keys.pass.0.iter().enumerate() {
            let Action::Shade(shading) = &mut plan.passes[place].action else {
                tools.push(Tool::None);
                continue;
            };
            let (shaders, texts) = runtime::adapt(&shading.stages, &target, Vec::new())?;
            let program = runtime::compile(&gpu, shading, &shaders, texts)?;
            compiler.adopt(&program);
            notes.extend(shaders.iter().filter_map(|shader| shader.note.clone()));
            if keys.is_furnished {
                notes.extend(runtime::furnish(shading, &*program.interface()?, &shaders, size));
            }
            let Action::Shade(shading) = &plan.passes[place].action else { continue };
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
        let moves_data = timed.iter().any(|pass| matches!(pass.action, Action::Transfer { .. } | Action::Calls(_)));
        let joint_timer = moves_data.then(|| Vec::from_iter(timed.iter().map(|pass| pass.name.as_str())).join(" + "));
        let objects = Objects::default();
        let mut case = Self {
            gpu,
            shader_files,
            starts_afresh: keys.starts_afresh,
            description,
            calls: None,
            programs: linked,
            plan,
            tools,
            objects,
            supplied,
            joint_timer,
            verifying: false,
            warnings,
            notes,
            inputs,
            moment: (Moment::USUAL, None),
        };
        case.make_objects()?;
        case.run_once_passes()?;
        case.rehearse()?;
        Ok(case)
    }

    fn output(&self, name: &str) -> Result<Output> {
        let resource = &self.plan.resources[name];
        let bytes = Some(self.variable(resource).unwrap_or_else(|| self.objects.read(name, &self.plan))?);
        let is_texture = resource.kind().is_some_and(|kind| kind.target != gpu::Target::Buffer);
        Ok(Output { number: resource.number, shape: resource.shape(), is_texture, bytes })
    }

    fn make_objects(&mut self) -> Result<()> {
        // The old ones go first, so that memory is never needed twice.
        self.calls = None;
        self.objects = Objects::default();
        self.objects = Objects::new(&self.gpu, &self.plan, (&self.description.files, &self.shader_files), &[])?;
        if let Some(program) = self.plan.calls.clone().filter(|_| !self.gpu.is_inspecting()) {
            self.calls = Some(Interpreter::new(&self.gpu, program, self.objects.texture(SCREEN)?)?);
        }
        Ok(())
    }

    /// And the frames before the one that is measured, where they leave something for it.
    fn run_once_passes(&mut self) -> Result<()> {
        let gpu = self.gpu.clone();
        self.plan.frames.map_or(Ok(()), |_| self.set_time(Moment::at(0)))?;
        Frame::once(&gpu, |frame| self.run_passes(frame, true))?;
        let Some(last) = self.plan.frames.map(|count| count - 1) else { return Ok(()) };
        let starts_afresh =
            self.plan.passes.len() == 1 && self.written().iter().eq([SCREEN]) && self.supplied.contains_key(SCREEN);
        for earlier in 0..if starts_afresh { 0 } else { last } {
            self.set_time(Moment::at(earlier))?;
            Frame::once(&gpu, |frame| self.run(frame))?;
        }
        self.set_time(Moment::at(last))
    }

    fn set_time(&mut self, moment: Moment) -> Result<()> {
        self.moment.0 = moment;
        self.tools.iter().filter_map(Tool::linked).try_for_each(|linked| linked.set_time(moment))
    }

    fn run_passes(&mut self, frame: &mut Frame, once: bool) -> Result<()> {
        self.begin_round(frame, once)?;
        for index in 0..self.plan.passes.len() {
            let pass = &self.plan.passes[index];
            for _ in 0..if pass.once == once { pass.repeat } else { 0 } {
                let (outcome, pass) = (self.run_pass(frame, index), &self.plan.passes[index]);
                // The error of a call begins with its line.
                outcome.map_err(|error| match pass.action {
                    Action::Calls(_) => error,
                    _ => error.context(format!("pass `{}`", pass.name)),
                })?;
            }
        }
        Ok(())
    }

    fn run_pass(&mut self, frame: &mut Frame, index: usize) -> Result<()> {
        let Self { gpu, plan, tools, objects, .. } = self;
        let pass = &plan.passes[index];
        let timer = self.joint_timer.as_ref().unwrap_or(&pass.name);
        if !matches!(pass.action, Action::Calls(_) | Action::Nothing) {
            frame.turn_to(gpu)?;
        }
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
                        &shading.stages,
                        &Target { gpu, shader_files, files, defines: &plan.defines, salt, is_fed: false },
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
            (&Action::Calls(place), _) => {
                let given = || plan.calls.iter().flat_map(|calls| calls.given.keys());
                given().filter_map(|name| self.programs.get(name)).for_each(|program| program.note_pass(&pass.name));
                if let Some(calls) = &mut self.calls {
                    let number = |name: &String| objects.number(name).or(self.programs.get(name).map(Program::number));
                    let (screen, numbers) = (objects.texture(SCREEN)?, given().filter_map(number));
                    frame.calls(&calls.gpu().clone(), pass.timed.then_some(timer), || {
                        calls.run(place, screen, numbers)
                    })?;
                }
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

    fn splits_time(&self, best: Clock) -> Option<Clock> {
        self.calls.as_ref().map(|_| if self.gpu.capabilities().has(Need::TimerQueries) { best } else { Clock::Wall })
    }

    /// The first frame is the one that is measured, and time runs on from there.
    fn draw_live(&mut self, _input: serde_json::Value, clock: Clock) -> Result<LiveFrame> {
        if let (Moment { frame, seconds }, Some(last)) = self.moment {
            let seconds = seconds + last.elapsed().as_secs_f64().min(LONGEST_STEP);
            self.set_time(Moment { frame: frame + 1, seconds })?;
        }
        self.moment.1 = Some(Instant::now());
        let mut frame = Frame::timed(
            &self.gpu,
            if self.plan.calls.is_some() || self.plan.profile.is_embedded() { Clock::Wall } else { clock },
        );
        self.run(&mut frame)?;
        let (times, written) = (frame.submit()?.times()?, Vec::from_iter(self.written()));
        let picture = self.output(self.shown(&written).context("it writes nothing to show")?)?.picture(LIVE_SIDE);
        let pixels = picture.rows().rev().flatten().flat_map(|pixel| [pixel[0], pixel[1], pixel[2], u8::MAX]).collect();
        let has_clock = self.tools.iter().filter_map(Tool::linked).any(|linked| !linked.clocks.is_empty());
        let is_moving = has_clock || self.plan.frames.is_some();
        Ok(LiveFrame { times, size: picture.dimensions().into(), is_moving, pixels, ..LiveFrame::default() })
    }
}
