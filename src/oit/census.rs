//! Depth complexity: how many transparent fragments each pixel has. It is counted apart from any technique.

use std::rc::Rc;

use anyhow::{Context, Result};
use glam::UVec2;

use super::input::Input;
use super::layout::Layout;
use super::surfaces::surface_program;
use super::targets::{Target, Targets};
use crate::gpu::{
    Blend, Buffer, Call, Compiler, Defines, Format, Frame, Gpu, Program, Rect, ShaderFiles, State, Texture,
};

pub struct Census {
    gpu: Gpu,
    files: ShaderFiles,
    layout: Layout,
    program: Program,
    /// With several samples the counts are tallied in a buffer, and this hands them on.
    show: Option<Program>,
    counts: Option<Rc<Texture>>,
}

impl Census {
    /// A count that needs another layout compiles again.
    pub fn new(compiler: &mut Compiler, layout: Layout) -> Result<Self> {
        const TALLY: &str = "oit/check/tally.frag";
        let program =
            surface_program(compiler, if layout.samples > 1 { TALLY } else { "oit/count.frag" }, &layout.defines())?;
        let show = (layout.samples > 1)
            .then(|| compiler.fullscreen(TALLY, &Defines::default().flag("SHOWS", true)))
            .transpose()?;
        Ok(Self { gpu: compiler.gpu().clone(), files: compiler.files().clone(), layout, program, show, counts: None })
    }

    pub(super) fn count(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let (view, layout) = (input.view, input.surfaces.layout(input.view));
        if layout != self.layout {
            *self = Self::new(&mut Compiler::new(&self.gpu, self.files.clone()), layout)?;
        }
        let counts = match self.counts.take().filter(|counts| counts.size() == view.size) {
            Some(counts) => counts,
            None => Texture::new(&self.gpu, "the census", Format::R32f, view.size)?.into(),
        };
        let Target { texture, framebuffer } =
            Target::around(&self.gpu, "the census", counts, self.show.is_none().then_some(&input.targets.depth))?;
        self.counts = Some(texture);
        if let Some(show) = &self.show {
            let tallies = Buffer::storage(&self.gpu, "the census", view.size.as_u64vec2().element_product() * 4)?;
            let bind = |call: &mut Call| _ = call.storage("Tallies", &tallies).uniform("u_width", view.size.x as i32);
            return frame.untimed_pass("census", |pass| {
                tallies.fill(0);
                input.capture(pass, Rect::whole(view.size), &self.program, bind)?;
                pass.barrier();
                let mut call = pass.target(&framebuffer, State::default()).program(show)?;
                bind(&mut call);
                call.draw_fullscreen()
            });
        }
        let of_band = |band: &Targets| Target::over(&self.gpu, "the census", Format::R32f, &band.depth);
        let of_band = input.targets.band.as_deref().map(of_band).transpose()?;
        let target = of_band.as_ref().map_or(&framebuffer, |own| &own.framebuffer);
        frame.untimed_pass("census", |pass| {
            input.bands().try_for_each(|band| {
                band.start_band(pass);
                pass.target(target, State::default()).clear_colour([0.0; 4]);
                band.draw_transparent(pass, (target, Blend::Add, None), &self.program, |_| {})?;
                band.within.inspect(|(_, row)| pass.copy(target, &framebuffer, *row as i32));
                Ok(())
            })
        })
    }

    /// Also frees the texture.
    pub(super) fn take(&mut self) -> Result<DepthCounts> {
        self.read().inspect(|_| self.counts = None)
    }

    pub(super) fn texture(&self) -> Result<&Texture> {
        self.counts.as_deref().context("nothing has been counted")
    }

    pub fn read(&self) -> Result<DepthCounts> {
        let texture = self.texture()?;
        Ok(DepthCounts::of(texture.size(), texture.read::<f32>()?.into_iter().map(|count| count as u32).collect()))
    }
}

pub struct DepthCounts {
    pub size: UVec2,
    /// Bottom row first.
    pub per_pixel: Vec<u32>,
    /// How many pixels have no fragment, one, two and so on.
    pub pixels_by_depth: Vec<u64>,
}

impl DepthCounts {
    pub fn of(size: UVec2, per_pixel: Vec<u32>) -> Self {
        let mut pixels_by_depth = vec![0; per_pixel.iter().max().map_or(0, |&deepest| deepest as usize) + 1];
        per_pixel.iter().for_each(|&count| pixels_by_depth[count as usize] += 1);
        Self { size, per_pixel, pixels_by_depth }
    }

    pub fn fragments(&self) -> u64 {
        (0..).zip(&self.pixels_by_depth).map(|(depth, pixels)| depth * pixels).sum()
    }

    /// Whether each pixel has a fragment, top row first as in a picture.
    pub fn covered(&self) -> Vec<bool> {
        self.per_pixel.rchunks(self.size.x as usize).flatten().map(|&count| count > 0).collect()
    }

    pub fn deepest(&self) -> u32 {
        self.pixels_by_depth.len() as u32 - 1
    }

    pub fn pixels_deeper_than(&self, depth: u32) -> u64 {
        self.pixels_by_depth.iter().skip(depth as usize + 1).sum()
    }
}
