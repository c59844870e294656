//! A frame from start to end: the opaque pass, then a technique's passes, then what the GPU reported of them.

use anyhow::{Context, Result, bail};
use glam::{DVec3, UVec2, Vec3};

use super::cuda::CapturedLists;
use super::reference::{Compositing, linear_from_srgb};
use super::surfaces::{Layer, surface_program};
use super::targets::Targets;
use super::{Settings, Surfaces, View};
use crate::gpu::{Blend, Clock, Compiler, Defines, Depth, Format, Frame, Framebuffer, Gpu, Pass, PassTimes};
use crate::gpu::{Call, Program, Rect, State, Texture};

/// Each attempt grows the pool or splits every part that overflowed, so far fewer than this always do.
const MOST_ATTEMPTS: usize = 40;

pub(super) trait Technique {
    /// Allocates for new targets. Called before the first draw.
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()>;

    /// Fills the picture. The opaque colour and depth are ready.
    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()>;

    /// Called once the frame is done. `None` means that it ran out of room and has to be drawn again.
    fn collect(&mut self, _times: &PassTimes) -> Result<Option<FrameReport>> {
        Ok(Some(FrameReport::default()))
    }

    /// Makes the next draw add to the last picture, if the technique gains by that.
    fn accumulate(&mut self) {}

    fn accumulated_frames(&self) -> Option<u32> {
        None
    }

    /// How many fragments the last frame blended, if it can tell without storing them.
    fn peeled_fragments(&self) -> Option<u64> {
        None
    }

    /// Reads back the last frame's lists, which hold so many fragments.
    fn captured_lists(&self, _fragments: u64) -> Result<CapturedLists> {
        bail!("this technique has no linked lists")
    }

    /// The memory that it holds, beyond the targets.
    fn bytes(&self) -> u64;

    /// What the CPU has to do to get the same picture.
    fn compositing(&self) -> Compositing;

    /// Whether it finishes through `oit/layers.glsl`, which needs no opaque picture or depth where nothing is opaque.
    fn paints_background(&self) -> bool {
        false
    }
}

pub(super) struct Input<'a> {
    pub surfaces: &'a Surfaces,
    pub view: &'a View,
    pub targets: &'a Targets,
    audit: &'a Texture,
    auditing: bool,
}

impl Input<'_> {
    /// Draws the transparent surfaces that no opaque one hides. `target` must share the targets' depth buffer.
    pub fn draw_transparent(
        &self,
        pass: &mut Pass,
        target: (&Framebuffer, Blend, Option<Rect>),
        program: &Program,
        bind: impl FnOnce(&mut Call),
    ) -> Result<()> {
        let mut call = self.transparent_call(pass, target, program)?;
        bind(&mut call);
        self.surfaces.draw(&mut call, self.view, Layer::Transparent)
    }

    pub fn transparent_call<'p>(
        &self,
        pass: &'p mut Pass,
        (target, blend, scissor): (&Framebuffer, Blend, Option<Rect>),
        program: &'p Program,
    ) -> Result<Call<'p>> {
        let depth = if self.surfaces.has_opaque(self.view) { Depth::Test } else { Depth::Ignore };
        let state = State { blend, depth, scissor, ..State::default() };
        pass.target(target, state).program(program)
    }

    /// Draws them for a shader that only writes to buffers.
    pub fn capture(&self, pass: &mut Pass, area: Rect, program: &Program, bind: impl FnOnce(&mut Call)) -> Result<()> {
        self.draw_transparent(pass, (&self.targets.picture.framebuffer, Blend::Keep, Some(area)), program, bind)
    }

    /// Fills the picture with a full-screen shader, which gets the opaque picture.
    pub fn resolve(&self, frame: &mut Frame, program: &Program, bind: impl FnOnce(&mut Call)) -> Result<()> {
        frame.pass("resolve", |pass| {
            let mut call = pass.target(&self.targets.picture.framebuffer, State::default()).program(program)?;
            bind(call.texture("u_opaque", &self.targets.opaque.texture));
            call.draw_fullscreen()
        })
    }

    /// Binds what `oit/layers.glsl` declares, and the picture for compute shaders.
    pub fn bind_resolve(&self, call: &mut Call) {
        call.texture("u_opaque", &self.targets.opaque.texture)
            .uniform("u_has_opaque", self.surfaces.has_opaque(self.view))
            .uniform("u_background", background_light(self.view))
            .texture("u_picture", &self.targets.picture.texture)
            .texture("u_audit", self.audit)
            .uniform("u_auditing", self.auditing)
            .uniform("u_two", 2);
    }
}

pub(super) fn background_light(view: &View) -> Vec3 {
    DVec3::from(view.background.map(linear_from_srgb)).as_vec3()
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrameReport {
    /// How many fragments the technique stored, if it stores any.
    pub stored_fragments: Option<u64>,
    pub truncated_pixels: u64,
    /// Into how many parts the frame was split to fit in memory. Zero for a technique that never splits.
    pub parts: usize,
    /// Why the picture is wrong, if the GPU found that it is.
    pub fault: Option<String>,
}

pub struct Renderer {
    gpu: Gpu,
    settings: Settings,
    opaque: Program,
    technique: Box<dyn Technique>,
    targets: Option<Targets>,
    /// Where resolves write each pixel's count and order hash; a single texel except in [`Self::draw_audited`].
    audit: Texture,
    auditing: bool,
}

impl Renderer {
    pub fn new(compiler: &mut Compiler, settings: Settings) -> Result<Self> {
        let gpu = compiler.gpu().clone();
        gpu.capabilities().require(settings.method.needs).with_context(|| format!("`{}`", settings.method.name))?;
        Ok(Self {
            opaque: surface_program(compiler, "oit/shade.frag", &Defines::default())?,
            technique: (settings.method.build)(compiler, &settings)?,
            targets: None,
            audit: Texture::new(&gpu, "the audit", Format::Rgba32ui, UVec2::ONE)?,
            auditing: false,
            gpu,
            settings,
        })
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Records a frame without waiting for anything. Its picture counts only after [`Self::collect`] accepts it.
    pub fn draw(&mut self, frame: &mut Frame, surfaces: &Surfaces, view: &View) -> Result<()> {
        if self.targets.as_ref().is_none_or(|targets| targets.depth.size() != view.size) {
            self.targets = None;
            let targets = Targets::new(&self.gpu, view.size)?;
            self.technique.resize(&self.gpu, &targets)?;
            self.targets = Some(targets);
        }
        let targets = self.targets.as_ref().expect("made above");
        if surfaces.has_opaque(view) || !self.technique.paints_background() {
            frame.pass("opaque", |pass| self.draw_opaque(pass, surfaces, view))?;
        }
        self.technique.draw(frame, &Input { surfaces, view, targets, audit: &self.audit, auditing: self.auditing })
    }

    pub(super) fn draw_opaque(&self, pass: &mut Pass, surfaces: &Surfaces, view: &View) -> Result<()> {
        let state = State { depth: Depth::TestAndWrite, ..State::default() };
        pass.target(&self.targets()?.opaque.framebuffer, state);
        pass.clear_colour(background_light(view).extend(1.0).into()).clear_depth_and_stencil();
        surfaces.draw(&mut pass.program(&self.opaque)?, view, Layer::Opaque)
    }

    /// Reads what the last frame reported. `None` means that it lacked room, which is now made: draw it again.
    pub fn collect(&mut self, times: &PassTimes) -> Result<Option<FrameReport>> {
        self.technique.collect(times)
    }

    /// Draws, and waits, until a frame is complete.
    pub fn draw_complete(&mut self, surfaces: &Surfaces, view: &View) -> Result<FrameReport> {
        for _ in 0..MOST_ATTEMPTS {
            let mut frame = Frame::timed(&self.gpu, Clock::Wall);
            self.draw(&mut frame, surfaces, view)?;
            if let Some(report) = self.collect(&frame.submit()?.times()?)? {
                return Ok(report);
            }
        }
        bail!("the frame's fragments did not fit after {MOST_ATTEMPTS} attempts")
    }

    /// Draws a complete frame, and gives each pixel's count, depth hash and colour hash as its resolve saw them.
    pub(super) fn draw_audited(&mut self, surfaces: &Surfaces, view: &View) -> Result<(FrameReport, Vec<[u32; 4]>)> {
        let full = Texture::new(&self.gpu, "the audit", Format::Rgba32ui, view.size)?;
        let idle = std::mem::replace(&mut self.audit, full);
        self.auditing = true;
        let report = self.draw_complete(surfaces, view);
        self.auditing = false;
        let full = std::mem::replace(&mut self.audit, idle);
        Ok((report?, full.read()?))
    }

    pub(super) fn captured_lists(&self, fragments: u64) -> Result<CapturedLists> {
        self.technique.captured_lists(fragments)
    }

    pub(super) fn targets(&self) -> Result<&Targets> {
        self.targets.as_ref().context("no frame has been drawn")
    }

    /// For passes that look at the last frame's surfaces again.
    pub(super) fn input<'a>(&'a self, surfaces: &'a Surfaces, view: &'a View) -> Result<Input<'a>> {
        Ok(Input { surfaces, view, targets: self.targets()?, audit: &self.audit, auditing: false })
    }

    pub(super) fn compositing(&self) -> Compositing {
        self.technique.compositing()
    }

    /// Promises that the next frame is of the same scene and view as the last, so that noise can average out.
    pub fn accumulate(&mut self) {
        self.technique.accumulate();
    }

    /// How many frames the picture holds, for a technique that accumulates them.
    pub fn accumulated_frames(&self) -> Option<u32> {
        self.technique.accumulated_frames()
    }

    pub(super) fn peeled_fragments(&self) -> Option<u64> {
        self.technique.peeled_fragments()
    }

    pub fn picture(&self) -> Result<&Texture> {
        Ok(&self.targets()?.picture.texture)
    }

    /// Everything that a frame needs except the scene itself.
    pub fn gpu_bytes(&self) -> u64 {
        self.targets.as_ref().map_or(0, Targets::bytes) + self.technique.bytes()
    }
}
