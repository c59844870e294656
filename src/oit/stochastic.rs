//! Stochastic transparency (Enderton, Sintorn, Shirley and Luebke, "Stochastic Transparency", 2010), in its depth-based
//! form with alpha correction. One pass gives each sample the depth of the nearest fragment that randomly covers it,
//! and a second weights each fragment by the share of samples that see it.
//!
//! Departures: samples are channels of float textures, not those of a multisampled one, so they all lie at the pixel's
//! centre like every other technique's; and frames are accumulated before the correction, so the picture converges.

use anyhow::Result;

use super::average::{Attachments, Average};
use super::reference::Compositing;
use super::renderer::{Input, Technique};
use super::surfaces::surface_program;
use super::targets::Targets;
use super::{Method, ResolveStage, Setting};
use crate::gpu::{Blend, Defines, Format, Frame, Gpu, Need, Program};

pub const STOCHASTIC: Method = Method {
    name: "stochastic",
    about: "Each fragment covers a random share of a few samples: noisy at first, converging over frames",
    colour: [0xe8, 0x7c, 0xd0],
    needs: Need::Gl33,
    stages: &[ResolveStage::Fragment],
    settings: &[Setting::Samples, Setting::Frames],
    build: |compiler, settings| {
        let defines = Defines::default().with("QUADS", settings.samples / 4);
        Ok(Box::new(Stochastic {
            samples: settings.samples,
            frames_a_draw: settings.frames,
            sample: surface_program(compiler, "oit/stochastic/sample.frag", &defines)?,
            blend: surface_program(compiler, "oit/stochastic/blend.frag", &defines)?,
            depths: Attachments::default(),
            average: Average::new(compiler)?,
            frames: 0,
            continues: false,
        }))
    },
};

/// Beyond this the float sums would stop growing, so accumulating starts again.
const MOST_FRAMES: u32 = 1 << 18;

struct Stochastic {
    samples: u32,
    frames_a_draw: u32,
    sample: Program,
    blend: Program,
    depths: Attachments,
    average: Average,
    /// How many the picture holds.
    frames: u32,
    continues: bool,
}

impl Technique for Stochastic {
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        let formats = vec![Format::Rgba32f; self.samples as usize / 4];
        (self.depths, self.frames) = (Attachments::new(gpu, "the samples' depths", &formats, targets)?, 0);
        self.average.resize(gpu, targets)
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let first = if std::mem::take(&mut self.continues) && self.frames < MOST_FRAMES { self.frames } else { 0 };
        self.frames = first + self.frames_a_draw;
        for number in first..self.frames {
            frame.pass("capture", |pass| {
                self.depths.clear(pass, [0.0; 4])?;
                input.draw_transparent(pass, (self.depths.framebuffer()?, Blend::Max, None), &self.sample, |call| {
                    call.uniform("u_frame", number);
                })
            })?;
            frame.pass("blend", |pass| {
                if number == 0 {
                    self.average.clear(pass)?;
                }
                self.average
                    .add(pass, input, &self.blend, |call| self.depths.bind_quads(call.uniform("u_frame", number)))
            })?;
        }
        self.average.resolve(frame, input, |_| {})
    }

    fn accumulate(&mut self) {
        self.continues = true;
    }

    fn accumulated_frames(&self) -> Option<u32> {
        Some(self.frames)
    }

    fn bytes(&self) -> u64 {
        self.depths.bytes() + self.average.bytes()
    }

    fn compositing(&self) -> Compositing {
        Compositing::Stochastic { samples: self.samples, frames: self.frames }
    }
}
