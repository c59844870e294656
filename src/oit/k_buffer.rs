//! A k-buffer filled by 32-bit atomics (Liu, Huang, Liu and Wu, "FreePipe", 2010), with the rest of each pixel averaged
//! behind it (Maule, Comba, Torchelsen and Bastos, "Hybrid Transparency", 2013). One pass finds the nearest depths, and
//! a second stores their colours.
//!
//! Departure: one more depth is kept than colours. It marks where the tail starts, so fragments of equal depth are
//! never divided between the two by a race.

use anyhow::Result;

use super::average::Average;
use super::reference::Compositing;
use super::renderer::{Input, Technique};
use super::slots::Slots;
use super::surfaces::surface_program;
use super::targets::Targets;
use super::{Method, ResolveStage, Setting};
use crate::gpu::{Call, Defines, Frame, Gpu, Need, Program, Rect};

pub const K_BUFFER: Method = Method {
    name: "k-buffer",
    about: "The nearest few fragments, found by atomics and blended exactly, over an average of the rest",
    colour: [0x48, 0xd0, 0xd8],
    needs: Need::Compute,
    stages: &[ResolveStage::Fragment],
    settings: &[Setting::Layers],
    build: |compiler, settings| {
        let (layers, defines) = (settings.layers, Defines::default().with("LAYERS", settings.layers));
        Ok(Box::new(KBuffer {
            layers,
            depths: surface_program(compiler, "oit/k_buffer/depths.frag", &defines)?,
            colours: surface_program(compiler, "oit/k_buffer/colours.frag", &defines)?,
            key_words: [Slots::new("Highs", (layers + 1) * 4), Slots::new("Lows", layers * 4)],
            tail: Average::resolved_by(compiler.fullscreen("oit/k_buffer/resolve.frag", &defines)?),
        }))
    },
};

struct KBuffer {
    layers: u32,
    depths: Program,
    colours: Program,
    key_words: [Slots; 2],
    tail: Average,
}

impl Technique for KBuffer {
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.key_words.iter_mut().try_for_each(|words| words.resize(gpu, targets.depth.size()))?;
        self.tail.resize(gpu, targets)
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let bind = |call: &mut Call| self.key_words.iter().for_each(|words| words.bind(call));
        frame.pass("capture", |pass| {
            self.key_words.iter().for_each(Slots::clear);
            input.capture(pass, Rect::whole(input.view.size), &self.depths, bind)
        })?;
        frame.pass("blend", |pass| {
            self.tail.clear(pass)?;
            self.tail.add(pass, input, &self.colours, bind)
        })?;
        self.tail.resolve(frame, input, bind)
    }

    fn bytes(&self) -> u64 {
        self.key_words.iter().map(Slots::bytes).sum::<u64>() + self.tail.bytes()
    }

    fn compositing(&self) -> Compositing {
        Compositing::KBuffer { layers: self.layers as usize }
    }
}
