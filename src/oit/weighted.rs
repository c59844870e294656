//! Weighted blended transparency (McGuire and Bavoil, "Weighted Blended Order-Independent Transparency", 2013): one
//! pass averages the colours, with weights that fall with depth.
//!
//! Departures: the scene's own depth range is stretched to the 0.1 to 500 that the weights were tuned for, so a model's
//! units do not matter; and the sums are 32-bit floats.

use anyhow::Result;

use super::average::Average;
use super::depth_range::DepthRange;
use super::reference::Compositing;
use super::renderer::{Input, Technique};
use super::surfaces::surface_program;
use super::targets::Targets;
use super::{Method, ResolveStage, Setting, Weight};
use crate::gpu::{Defines, Frame, Gpu, Need, Program};

pub const WEIGHTED: Method = Method {
    name: "weighted",
    about: "Weighted blended: one pass averages the colours, the nearer ones counting more",
    colour: [0xf0, 0x5c, 0x6c],
    needs: Need::Gl33,
    stages: &[ResolveStage::Fragment],
    settings: &[Setting::Weight],
    build: |compiler, settings| {
        let defines = Defines::default().with("EQUATION", settings.weight as u8);
        Ok(Box::new(Weighted {
            weight: settings.weight,
            blend: surface_program(compiler, "oit/weighted.frag", &defines)?,
            average: Average::new(compiler)?,
            range: DepthRange::default(),
        }))
    },
};

struct Weighted {
    weight: Weight,
    blend: Program,
    average: Average,
    range: DepthRange,
}

impl Technique for Weighted {
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.average.resize(gpu, targets)
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        self.range = DepthRange::of(input);
        frame.pass("blend", |pass| {
            self.average.clear(pass)?;
            self.average.add(pass, input, &self.blend, |call| self.range.bind(call))
        })?;
        self.average.resolve(frame, input, |_| {})
    }

    fn bytes(&self) -> u64 {
        self.average.bytes()
    }

    fn compositing(&self) -> Compositing {
        Compositing::Weighted { weight: self.weight, range: self.range }
    }
}
