//! Runs a technique file: its passes in order, on the frame's own pictures and surfaces.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use glam::UVec2;

use crate::description::plan::{Action, Content, OPAQUE, OPAQUE_DEPTH, Plan, SCREEN, Shading, Store, Work};
use crate::description::{Description, Params, RECORD_WORDS, TechniqueFile, label_of};
use crate::gpu::{
    self, Blend, Compiler, DidNotCompile, Format, Frame, Gpu, Need, Number, Pass, PassTimes, Program, ShaderFiles, Slot,
};
use crate::oit::depth_range::{DepthRange, RangeFinder};
use crate::oit::input::Input;
use crate::oit::layout::Layout;
use crate::oit::method::{Method, Settings};
use crate::oit::reference::Twin;
use crate::oit::surfaces::GEOMETRY_STAGE;
use crate::oit::targets::Targets;
use crate::oit::technique::{FrameReport, Technique};
use crate::runtime::{self, Adapted, Expected, Export, Exported, Linked, Objects, Target};

/// For files that name no colour of their own. No built-in technique has one of these.
pub const SPARE_COLOURS: [[u8; 3]; 4] =
    [[0x10, 0xa0, 0xa8], [0xc0, 0x50, 0xf8], [0xd0, 0x60, 0x10], [0x68, 0xa0, 0x20]];

/// Bands start at multiples of this, so that derivatives and patterns of pixels are those of the whole picture.
const BAND_STEP: u32 = 16;
const BANDS_PASS: &str = "copy parts";

pub fn method(name: &str, file: TechniqueFile, is_users: bool) -> Result<Method> {
    let (heading, usual) = (file.heading()?, unread(name));
    Ok(Method {
        about: heading.about,
        colour: heading.colour.unwrap_or(usual.colour),
        needs: heading.needs,
        conditions: heading.conditions,
        axes: heading.axes,
        compared: heading.compared,
        file: Some(file),
        is_users,
        ..usual
    })
}

pub fn unread(name: &str) -> Method {
    let method = Method::new(name, "", [0; 3], Need::Gl33, FromFile::build);
    Method {
        colour: SPARE_COLOURS[crc32fast::hash(method.short_name().as_bytes()) as usize % SPARE_COLOURS.len()],
        is_users: true,
        ..method
    }
}

struct FromFile {
    name: String,
    description: Description,
    shader_files: ShaderFiles,
    params: Params,
    layout: Layout,
    /// One for each pass. They do not depend on the picture's size.
    programs: Vec<(Program, Rc<[Adapted]>)>,
    allocated: Option<Allocated>,
    needs: Need,
    /// If a shader asks where a depth lies.
    finder: Option<RangeFinder>,
    /// Of the last frame.
    range: DepthRange,
}

struct Allocated {
    plan: Plan,
    objects: Objects,
    /// For each pass, its program and the resources that have to be cleared for it.
    passes: Vec<(Linked, Vec<String>)>,
    bands: usize,
}

fn shadings(plan: &Plan) -> impl Iterator<Item = (&str, &Shading)> {
    plan.passes
        .iter()
        .filter_map(|pass| if let Action::Shade(own) = &pass.action { Some((&*pass.name, &**own)) } else { None })
}

fn draws_scene(shading: &Shading) -> bool {
    matches!(&shading.work, Work::Draw(drawing) if drawing.from.is_some())
}

impl FromFile {
    fn build(compiler: &mut Compiler, settings: &Settings, layout: Layout) -> Result<Box<dyn Technique>> {
        let method = &settings.method;
        let description =
            method.file.as_ref().with_context(|| format!("{} has not been read", method.name))?.description()?;
        let mut params = settings.params();
        params.extend([(RECORD_WORDS.into(), layout.words().into()), ("size".into(), "256x144".into())]);
        let plan = Plan::new(&description, &params).map_err(|error| description.explain(error))?;

        let (gpu, shader_files, mut files) =
            (compiler.gpu().clone(), compiler.files().clone(), description.files.clone());
        files.library = Some(shader_files.clone());
        let defines = plan.defines.clone().into_iter().chain(layout.defines().pairs().iter().cloned()).collect();
        let target = Target {
            gpu: &gpu,
            shader_files: &shader_files,
            files: &files,
            defines: &defines,
            salt: None,
            is_fed: true,
        };
        let settings = String::from_iter(plan.defines.iter().map(|(name, value)| format!(" {name}={value}")));
        let mut programs = Vec::new();
        for (name, shading) in shadings(&plan) {
            let (stage, path) = GEOMETRY_STAGE;
            let geometry = draws_scene(shading).then(|| compiler.expand(stage, path, &layout.defines())).transpose()?;
            let (shaders, texts) =
                runtime::adapt(&shading.stages, &target, Vec::from_iter(geometry.map(|text| (stage, text))))?;
            let program =
                Program::start(&gpu, format!("{} [pass.{name}]{settings}", description.path().display()), texts, &[])?;
            compiler.adopt(&program);
            programs.push((program, shaders));
        }
        let mut shaders = programs.iter().flat_map(|(_, shaders)| shaders.iter());
        let asks_range = shaders.any(|shader| shader.tokens.count(DepthRange::UNIFORM) > 0);
        let finder = asks_range.then(|| RangeFinder::new(compiler, layout)).transpose()?;
        let blends_each = method.needs == Need::Gl33 && shadings(&plan).any(|(_, shading)| shading.blends_each());
        let (name, needs) = (method.name.clone(), if blends_each { Need::BlendEach } else { method.needs });
        let range = DepthRange::default();
        Ok(Box::new(Self {
            name,
            description,
            shader_files,
            params,
            layout,
            programs,
            allocated: None,
            needs,
            finder,
            range,
        }))
    }

    fn plan_for(&self, size: UVec2) -> Result<Plan> {
        let mut params = self.params.clone();
        params.insert("size".into(), format!("{}x{}", size.x, size.y).into());
        let mut plan = Plan::new(&self.description, &params).map_err(|error| self.description.explain(error))?;
        let mut sampled = vec![OPAQUE.to_owned(), OPAQUE_DEPTH.into()];
        for pass in &mut plan.passes {
            let Action::Shade(shading) = &mut pass.action else { continue };
            let Work::Draw(drawing) = &mut shading.work else { continue };
            if drawing.from.is_some() {
                sampled.extend(drawing.colours.iter().chain(&drawing.depth).filter(|name| *name != SCREEN).cloned());
            }
            if self.layout.has_modes && drawing.state.blend == Blend::Covering {
                drawing.state.blend = Blend::TwoSources;
            }
        }
        // What the scene is drawn into has its samples.
        for name in sampled.iter().filter(|_| self.layout.samples > 1) {
            if let Store::Texture(kind) = &mut plan.resources[name].store {
                (kind.target, kind.extent.z) = (gpu::Target::Multisample, self.layout.samples);
            }
        }
        Ok(plan)
    }

    fn run_passes(&self, frame: &mut Frame, input: &Input) -> Result<()> {
        let Allocated { plan, objects, passes, .. } =
            self.allocated.as_ref().context("the technique has no size yet")?;
        for ((name, shading), (linked, to_clear)) in shadings(plan).zip(passes) {
            frame.pass(name, |pass| {
                // Nothing is left of the last frame, and the pass that needs a clear pays for it.
                for name in to_clear {
                    match plan.resources[name].content {
                        Content::Cleared(Some(value)) => objects.clear(pass, name, plan, value)?,
                        Content::Given if name == SCREEN => objects.clear(pass, name, plan, [0.0; 4])?,
                        _ => {}
                    }
                }
                let mut call = linked.begin(pass, shading, objects)?;
                self.range.bind(call.uniform("u_slot_grid", input.targets.size().as_ivec2()));
                input.bind_tone(&mut call);
                if draws_scene(shading) { input.draw(&mut call) } else { linked.finish(call, shading, objects) }
            })?;
        }
        Ok(())
    }

    fn link(&self, gpu: &Gpu, plan: &Plan) -> Result<Vec<(Linked, Vec<String>)>> {
        let (mut passes, mut used, mut written) = (Vec::new(), HashSet::new(), HashSet::new());
        for ((name, shading), program) in shadings(plan).zip(&self.programs) {
            let linked = Linked::new(gpu, program.clone(), shading, plan, &mut Vec::new())?;
            let mistake =
                |error| DidNotCompile(format!("{}, pass `{name}`: {error:#}", self.description.path().display()));
            let uses = uses(plan, shading, &linked).map_err(mistake)?;
            written.extend(uses.iter().filter(|(_, is_written)| *is_written).map(|(name, _)| name.clone()));
            let first_uses = uses.into_iter().map(|(name, _)| name).filter(|name| used.insert(name.clone()));
            let uncovered = Vec::from_iter(first_uses.filter(|name| !overwrites(shading, &linked, name)));
            passes.push((linked, uncovered));
        }
        let nothing_shown = format!("{}: no pass writes to `{SCREEN}`", self.description.path().display());
        ensure!(written.contains(SCREEN), DidNotCompile(nothing_shown));
        Ok(passes)
    }
}

/// Whether a pass sets every texel of a target itself, so that clearing it first would only cost time.
fn overwrites(shading: &Shading, linked: &Linked, name: &String) -> bool {
    let Work::Draw(drawing) = &shading.work else { return false };
    let Some(location) = drawing.colours.iter().position(|own| own == name) else { return false };
    let is_plain = drawing.from.is_none() && drawing.depth.is_none() && drawing.state.blend == Blend::Replace;
    let covers =
        is_plain && drawing.colours.len() == 1 && linked.shaders.iter().all(|own| own.tokens.count("discard") == 0);
    drawing.clear.is_some()
        || covers && linked.outputs.iter().any(|(at, own)| *at == location && own.channels.len() == 4)
}

/// The resources that a pass uses, and whether it may write each. What the file does not declare is left for the frame to
/// bind, and the call fails if that does not either.
fn uses(plan: &Plan, shading: &Shading, linked: &Linked) -> Result<Vec<(String, bool)>> {
    let is_read_only = |slot: &Slot| {
        let mut globals = linked.shaders.iter().flat_map(|shader| shader.tokens.globals());
        !slot.is_writable() || globals.any(|own| [own.name, own.kind()].contains(&&*slot.name) && own.has("readonly"))
    };
    let mut uses = Vec::new();
    let reads_surface = linked.interface.uniforms.iter().any(|own| own.name == "u_opacity");
    ensure!(draws_scene(shading) || !reads_surface, "it shades a surface, so it needs `from = \"scene\"`");
    for slot in &linked.interface.slots {
        let name = shading.resource_for(&slot.name);
        if let Some(resource) = plan.resources.get(name) {
            runtime::check_fit((slot, runtime::stated_format(slot, linked)?), shading, name, resource)?;
            uses.push((name.to_owned(), !is_read_only(slot)));
        }
    }
    if let Work::Draw(drawing) = &shading.work {
        uses.extend(drawing.colours.iter().chain(&drawing.depth).map(|name| (name.clone(), true)));
    }
    let is_data = |name: &String| !matches!(plan.resources[name].content, Content::Cleared(_) | Content::Given);
    if let Some((name, _)) = uses.iter().find(|(name, is_written)| *is_written && is_data(name)) {
        bail!(
            "`{name}` is written, so every frame has to clear it: give it one value of 32 bits to `fill` each element, or declare it `readonly`"
        );
    }
    let has_mipmaps = |name: &String| plan.resources[name].kind().is_some_and(|kind| kind.sampling.mipmaps);
    if let Some((name, _)) = uses.iter().find(|(name, _)| has_mipmaps(name) && !is_data(name)) {
        bail!("nothing would make the mipmaps of `{name}` in each frame; only an `image` or a pattern can have them");
    }
    Ok(uses)
}

impl Technique for FromFile {
    /// Where fewer rows do not help it gives all, and the refusal then names the buffer.
    fn rows_at_once(&self, gpu: &Gpu, size: UVec2) -> Result<u32> {
        let (limit, mut bands) = (gpu.capabilities().max_storage_block_bytes.max(1), 1);
        while self.layout.samples == 1 && bands <= size.y.div_ceil(BAND_STEP) {
            let rows = size.y.div_ceil(bands).next_multiple_of(BAND_STEP).min(size.y);
            let plan = self.plan_for(size.with_y(rows))?;
            let buffers = plan.resources.values().filter(|own| own.kind().is_none());
            match buffers.map(|own| (own.count() * own.number.bytes()) as u64).max() {
                Some(bytes) if bytes > limit => bands += (bands / 8).max(1),
                _ => return Ok(rows),
            }
        }
        Ok(size.y)
    }

    fn resize(&mut self, gpu: &Gpu, whole: &Targets) -> Result<()> {
        self.allocated = None;
        let targets = whole.band.as_deref().unwrap_or(whole);
        let (mut plan, bands) = (self.plan_for(targets.size())?, whole.size().y.div_ceil(targets.size().y) as usize);
        let passes = self.link(gpu, &plan)?;
        let programs = || passes.iter().map(|(linked, _)| linked);
        runtime::pad_blocks(&mut plan, programs());
        runtime::check_room(
            gpu,
            &plan,
            shadings(&plan).map(|(_, own)| own).zip(programs()),
            &self.description.options,
        )?;
        let given =
            [(SCREEN, &targets.picture.texture), (OPAQUE, &targets.opaque.texture), (OPAQUE_DEPTH, &targets.depth)];
        self.allocated = Some(Allocated {
            objects: Objects::new(gpu, &plan, (&self.description.files, &self.shader_files), &given)?,
            plan,
            passes,
            bands,
        });
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        self.range = self.finder.as_mut().map_or(Ok(self.range), |finder| finder.find(frame, input))?;
        for band in input.bands() {
            let Some((whole, row)) = band.within else { return self.run_passes(frame, input) };
            frame.pass(BANDS_PASS, |pass| {
                band.start_band(pass);
                Ok(())
            })?;
            self.run_passes(frame, &band)?;
            frame.pass(BANDS_PASS, |pass| {
                pass.copy(&band.targets.picture.framebuffer, &whole.picture.framebuffer, row as i32);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn collect(&mut self, _times: &PassTimes) -> Result<Option<FrameReport>> {
        Ok(Some(FrameReport { parts: self.allocated.as_ref().map_or(0, |own| own.bands), ..FrameReport::default() }))
    }

    fn bytes(&self) -> u64 {
        self.allocated.as_ref().map_or(0, |own| own.objects.bytes(&own.plan))
    }

    fn export(&self, gpu: &Gpu, input: &Input) -> Result<Exported> {
        let Allocated { plan, objects, passes, bands } = self.allocated.as_ref().context("no frame has been drawn")?;
        ensure!(*bands == 1, "at this size it is drawn in bands, which an export cannot; choose a smaller --size");
        ensure!(self.layout.samples == 1, "an export has no multisampling");
        let (mut scene, picture) = (input.surfaces.scene_draws(), objects.read(SCREEN, plan)?);
        for ((name, _), (linked, _)) in shadings(plan).zip(passes).filter(|((_, shading), _)| draws_scene(shading)) {
            let describe = |pass: &mut Pass| {
                let parts =
                    input.surfaces.part_draws(&mut pass.program(&linked.program)?, &linked.program, input.view)?;
                scene.parts.push((name, parts));
                Ok(())
            };
            Frame::once(gpu, |frame| frame.untimed_pass(name, describe))?;
        }
        // Another GPU rounds otherwise, and covers a few other pixels at the edges.
        let (spared, values) = (picture.len() / 200, (Number::Byte, picture));
        let same = Expected {
            name: "vitro's picture".into(),
            of: SCREEN.into(),
            start: 0,
            values,
            tolerance: 2.5 / 255.0,
            spared,
        };
        let export = Export {
            gpu,
            title: format!(
                "{}: {}",
                self.description.name(),
                label_of(self.params.iter().filter(|(name, _)| *name != "size"))
            ),
            plan,
            files: (&self.description.files, &self.shader_files),
            objects,
            passes: passes.iter().map(|(linked, cleared)| (Some(linked), &cleared[..])).collect(),
            programs: Vec::new(),
            scene: Some(scene),
            checks: vec![same],
            // A second run would meet the depths of the first.
            is_single_run: shadings(plan).any(|(_, own)| matches!(&own.work, Work::Draw(own) if own.is_depth_given && own.state.depth == gpu::Depth::TestAndWrite)),
        };
        export.files()
    }

    fn needs(&self) -> Option<Need> {
        Some(self.needs)
    }

    fn twin(&self) -> Result<Option<Twin>> {
        let read = |name: &str| {
            let texture = self.allocated.as_ref().context("no frame has been drawn")?.objects.texture(name)?;
            let mut texels = vec![[0f32; 4]; texture.size().element_product() as usize];
            texture.read_into(Format::Rgba32f.transfer(), &mut texels).map(|()| texels)
        };
        Twin::named(&self.name, &self.params, self.range, read)
    }
}
