//! Moment-based transparency (Münstermann, Krumpen, Klein and Peters, "Moment-Based Order-Independent Transparency",
//! 2018), with power moments in single precision. One pass sums moments of absorbance over depth, and a second weights
//! each fragment by the transmittance that they allow in front of it.
//!
//! Departure: cubics and quartics are solved by Laguerre's method, not in closed form.

use anyhow::Result;

use super::average::{Attachments, Average};
use super::depth_range::DepthRange;
use super::reference::Compositing;
use super::renderer::{Input, Technique};
use super::surfaces::surface_program;
use super::targets::Targets;
use super::{Method, ResolveStage, Setting};
use crate::gpu::{Blend, Defines, Format, Frame, Gpu, Need, Program};

pub const MOMENTS: Method = Method {
    name: "moments",
    about: "Moment-based: a few powers of depth estimate how much lies in front of each fragment",
    colour: [0xe8, 0xd0, 0x4c],
    needs: Need::Gl33,
    stages: &[ResolveStage::Fragment],
    settings: &[Setting::Moments],
    build: |compiler, settings| {
        let defines = Defines::default().with("MOMENTS", settings.moments).with("QUADS", settings.moments / 4 + 1);
        Ok(Box::new(Moments {
            count: settings.moments as usize,
            sum: surface_program(compiler, "oit/moments/sum.frag", &defines)?,
            blend: surface_program(compiler, "oit/moments/blend.frag", &defines)?,
            moments: Attachments::default(),
            average: Average::new(compiler)?,
            range: DepthRange::default(),
        }))
    },
};

struct Moments {
    count: usize,
    sum: Program,
    blend: Program,
    moments: Attachments,
    average: Average,
    range: DepthRange,
}

impl Technique for Moments {
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        let mut formats = vec![Format::Rgba32f; self.count / 4];
        formats.push(if self.count.is_multiple_of(4) { Format::R32f } else { Format::Rgba32f });
        self.moments = Attachments::new(gpu, "the moments", &formats, targets)?;
        self.average.resize(gpu, targets)
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        self.range = DepthRange::of(input);
        frame.pass("capture", |pass| {
            self.moments.clear(pass, [0.0; 4])?;
            let target = (self.moments.framebuffer()?, Blend::Add, None);
            input.draw_transparent(pass, target, &self.sum, |call| self.range.bind(call))
        })?;
        frame.pass("blend", |pass| {
            self.average.clear(pass)?;
            self.average.add(pass, input, &self.blend, |call| {
                self.range.bind(call);
                self.moments.bind_quads(call);
            })
        })?;
        self.average.resolve(frame, input, |_| {})
    }

    fn bytes(&self) -> u64 {
        self.moments.bytes() + self.average.bytes()
    }

    fn compositing(&self) -> Compositing {
        Compositing::Moments { count: self.count, range: self.range }
    }
}
