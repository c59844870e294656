//! Multi-layer alpha blending (Salvi and Vaidyanathan, "Multi-Layer Alpha Blending", 2014): one pass inserts each
//! fragment into a short sorted array under fragment interlock, and merges the last two layers when it is full.
//!
//! Departure: layers have 16 bits a channel, not 8, so that faint ones survive.

use anyhow::Result;

use super::reference::Compositing;
use super::renderer::{Input, Technique};
use super::slots::Slots;
use super::surfaces::surface_program;
use super::targets::Targets;
use super::{Method, ResolveStage, Setting};
use crate::gpu::{Call, Defines, Frame, Gpu, Need, Program, Rect};

pub const MLAB: Method = Method {
    name: "mlab",
    about: "Multi-layer alpha blending: a few sorted layers under fragment interlock, the farthest merged",
    colour: [0xa8, 0xd8, 0x58],
    needs: Need::Interlock,
    stages: &[ResolveStage::Fragment],
    settings: &[Setting::Layers],
    build: |compiler, settings| {
        let defines = Defines::default().with("LAYERS", settings.layers);
        Ok(Box::new(Mlab {
            layers: settings.layers,
            insert: surface_program(compiler, "oit/mlab/insert.frag", &defines)?,
            resolve: compiler.fullscreen("oit/mlab/resolve.frag", &defines)?,
            nearnesses: Slots::new("Nearnesses", settings.layers * 4),
            colours: Slots::new("Colours", settings.layers * 8),
        }))
    },
};

struct Mlab {
    layers: u32,
    insert: Program,
    resolve: Program,
    nearnesses: Slots,
    colours: Slots,
}

impl Technique for Mlab {
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.nearnesses.resize(gpu, targets.depth.size())?;
        self.colours.resize(gpu, targets.depth.size())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let bind = |call: &mut Call| [&self.nearnesses, &self.colours].into_iter().for_each(|slots| slots.bind(call));
        frame.pass("capture", |pass| {
            self.nearnesses.clear();
            input.capture(pass, Rect::whole(input.view.size), &self.insert, bind)
        })?;
        input.resolve(frame, &self.resolve, bind)
    }

    fn bytes(&self) -> u64 {
        self.nearnesses.bytes() + self.colours.bytes()
    }

    fn compositing(&self) -> Compositing {
        Compositing::Mlab { layers: self.layers as usize }
    }
}
