//! A frame from start to end: the opaque pass, then a technique's passes, then what the GPU reported of them.

use std::any::Any;

use anyhow::{Context, Result, bail};
use glam::UVec2;

use super::catalogue::check_shader_folder;
use super::census::Census;
use super::input::{Input, background_colour};
use super::layout::Layout;
use super::method::Settings;
use super::picture::Picture;
use super::reference::Twin;
use super::surfaces::{Layer, Surfaces, surface_program};
use super::targets::Targets;
use super::technique::{FrameReport, Technique};
use super::view::View;
use crate::gpu::{
    Clock, Compiler, Depth, Format, Frame, Gpu, Need, Pass, PassTimes, Program, ShaderFiles, State, Texture,
};

/// Each attempt grows the pool or splits every part that overflowed, so far fewer than this always do.
const MOST_ATTEMPTS: usize = 40;

pub struct Renderer {
    gpu: Gpu,
    files: ShaderFiles,
    settings: Settings,
    /// What its shaders were compiled for.
    layout: Layout,
    opaque: Program,
    /// `None` where another process draws the picture.
    technique: Option<Box<dyn Technique>>,
    targets: Option<Targets>,
    /// A single texel except in [`Self::draw_audited`].
    audit: Texture,
    auditing: bool,
}

impl Renderer {
    /// A frame that needs another layout compiles again.
    pub fn new(compiler: &mut Compiler, settings: &Settings, layout: Layout) -> Result<Self> {
        let (method, renderer) = (&settings.method, Self::without_technique(compiler, settings, layout)?);
        method.require(compiler.gpu().capabilities())?;
        method.take(layout)?;
        Ok(Self { technique: Some((method.build)(compiler, settings, layout)?), ..renderer })
    }

    /// Draws only the opaque surfaces, for a census to count against.
    pub fn without_technique(compiler: &mut Compiler, settings: &Settings, layout: Layout) -> Result<Self> {
        let (gpu, files) = (compiler.gpu().clone(), compiler.files().clone());
        check_shader_folder(&files).and_then(|()| layout.check_shaders(&files))?;
        if layout.samples > 1 {
            gpu.capabilities().require(Need::Compute).context("multisampling")?;
        }
        Ok(Self {
            opaque: surface_program(compiler, "oit/shade.frag", &layout.defines())?,
            technique: None,
            targets: None,
            audit: Texture::new(&gpu, "the audit", Format::Rgba32ui, UVec2::ONE)?,
            auditing: false,
            settings: settings.clone(),
            gpu,
            files,
            layout,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Records a frame without waiting for anything. Its picture counts only after [`Self::collect`] accepts it.
    pub fn draw(&mut self, frame: &mut Frame, surfaces: &Surfaces, view: &View) -> Result<()> {
        let layout = surfaces.layout(view);
        if layout != self.layout {
            self.targets = None;
            let build = if self.technique.is_some() { Self::new } else { Self::without_technique };
            let built = build(&mut Compiler::new(&self.gpu, self.files.clone()), &self.settings, layout)?;
            (self.technique, self.opaque, self.layout) = (built.technique, built.opaque, built.layout);
        }
        if self.targets.as_ref().is_none_or(|targets| targets.size() != view.size) {
            self.targets = None;
            let rows = self.technique.as_ref().map_or(Ok(view.size.y), |own| own.rows_at_once(&self.gpu, view.size))?;
            let targets = Targets::in_bands(&self.gpu, view.size, self.layout.samples, rows)?;
            self.technique.iter_mut().try_for_each(|technique| technique.resize(&self.gpu, &targets))?;
            self.targets = Some(targets);
        }
        let targets = self.targets.as_ref().expect("made above");
        if surfaces.has_opaque(view) || !self.technique.as_ref().is_some_and(|own| own.paints_background()) {
            frame.pass("opaque", |pass| self.draw_opaque(pass, surfaces, view))?;
        }
        let input = Input { surfaces, view, targets, audit: &self.audit, auditing: self.auditing, within: None };
        self.technique.iter_mut().try_for_each(|technique| technique.draw(frame, &input))
    }

    /// The last frame must be of this view.
    pub fn count(&self, frame: &mut Frame, census: &mut Census, surfaces: &Surfaces, view: &View) -> Result<()> {
        // A technique may have drawn into the opaque picture and its depth.
        frame.untimed_pass("opaque", |pass| self.draw_opaque(pass, surfaces, view))?;
        census.count(frame, &self.input(surfaces, view)?)
    }

    fn draw_opaque(&self, pass: &mut Pass, surfaces: &Surfaces, view: &View) -> Result<()> {
        let state = State { depth: Depth::TestAndWrite, yields_to_decals: self.layout.has_order, ..State::default() };
        pass.target(&self.targets()?.opaque.framebuffer, state);
        pass.clear_colour(background_colour(view).into()).clear_depth_and_stencil();
        surfaces.draw(&mut pass.program(&self.opaque)?, view, Layer::Opaque)
    }

    /// Reads what the last frame reported. `None` means that it lacked room, which is now made: draw it again.
    pub fn collect(&mut self, times: &PassTimes) -> Result<Option<FrameReport>> {
        self.technique.as_mut().map_or(Ok(Some(FrameReport::default())), |technique| technique.collect(times))
    }

    /// Draws, and waits, until a frame is complete.
    pub fn draw_complete(&mut self, surfaces: &Surfaces, view: &View) -> Result<FrameReport> {
        self.draw_timed(Clock::Wall, surfaces, view).map(|(report, _)| report)
    }

    pub fn draw_timed(&mut self, clock: Clock, surfaces: &Surfaces, view: &View) -> Result<(FrameReport, PassTimes)> {
        for _ in 0..MOST_ATTEMPTS {
            let mut frame = Frame::timed(&self.gpu, clock);
            self.draw(&mut frame, surfaces, view)?;
            let times = frame.submit()?.times()?;
            if let Some(report) = self.collect(&times)? {
                return Ok((report, times));
            }
        }
        bail!("the frame's fragments did not fit after {MOST_ATTEMPTS} attempts")
    }

    /// Gives its memory back, and keeps its shaders.
    pub fn shrink(&mut self) -> Result<()> {
        self.targets = None;
        let targets = Targets::new(&self.gpu, UVec2::ONE, self.layout.samples)?;
        self.technique.iter_mut().try_for_each(|technique| technique.resize(&self.gpu, &targets))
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

    /// The technique, if it is of this kind.
    pub(super) fn technique<T: Technique>(&self) -> Option<&T> {
        (self.technique.as_deref()? as &dyn Any).downcast_ref()
    }

    pub(super) fn targets(&self) -> Result<&Targets> {
        self.targets.as_ref().context("no frame has been drawn")
    }

    /// For passes that look at the last frame's surfaces again.
    pub(super) fn input<'a>(&'a self, surfaces: &'a Surfaces, view: &'a View) -> Result<Input<'a>> {
        Ok(Input { surfaces, view, targets: self.targets()?, audit: &self.audit, auditing: false, within: None })
    }

    pub(super) fn twin(&self) -> Result<Option<Twin>> {
        self.technique.as_ref().map_or(Ok(None), |technique| technique.twin())
    }

    /// Of the last frame, which must be of this view.
    pub fn export(&self, surfaces: &Surfaces, view: &View) -> Result<crate::runtime::Exported> {
        self.technique.as_ref().context("there is no technique")?.export(&self.gpu, &self.input(surfaces, view)?)
    }

    pub fn needs(&self) -> Need {
        self.technique.as_ref().and_then(|technique| technique.needs()).unwrap_or(self.settings.method.needs)
    }

    /// Promises that the next frame is of the same scene and view as the last, so that noise can average out.
    pub fn accumulate(&mut self) {
        self.technique.iter_mut().for_each(|technique| technique.accumulate());
    }

    /// How many frames the picture holds, for a technique that accumulates them.
    pub fn accumulated_frames(&self) -> Option<u32> {
        self.technique.as_ref()?.accumulated_frames()
    }

    pub fn picture(&self) -> Result<&Texture> {
        Ok(&self.targets()?.picture.texture)
    }

    /// Of the last frame, which must be of this view.
    pub fn read(&self, view: &View) -> Result<Picture> {
        Picture::read(self.picture()?, view)
    }

    /// Everything that a frame needs except the scene itself.
    pub fn gpu_bytes(&self) -> u64 {
        self.targets.as_ref().map_or(0, Targets::bytes)
            + self.technique.as_ref().map_or(0, |technique| technique.bytes())
    }
}
