//! Plain blending in the order of drawing: the floor for time, and the picture of what goes wrong.

use anyhow::Result;

use super::reference::Compositing;
use super::renderer::{Input, Technique};
use super::surfaces::surface_program;
use super::targets::Targets;
use super::{Method, ResolveStage};
use crate::gpu::{Blend, Defines, Frame, Gpu, Need, Program, State};

pub const UNSORTED: Method = Method {
    name: "unsorted",
    about: "Plain blending in the order of drawing: the fastest, and wrong wherever surfaces overlap",
    colour: [0x9a, 0xa0, 0xaa],
    needs: Need::Gl33,
    stages: &[ResolveStage::Fragment],
    settings: &[],
    build: |compiler, _| {
        Ok(Box::new(Unsorted {
            blend: surface_program(compiler, "oit/shade.frag", &Defines::default())?,
            encode: compiler.fullscreen("oit/encode.frag", &Defines::default())?,
        }))
    },
};

struct Unsorted {
    blend: Program,
    encode: Program,
}

impl Technique for Unsorted {
    fn resize(&mut self, _gpu: &Gpu, _targets: &Targets) -> Result<()> {
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let Targets { opaque, picture, .. } = input.targets;
        frame.pass("blend", |pass| {
            input.draw_transparent(pass, (&opaque.framebuffer, Blend::Over, None), &self.blend, |_| {})
        })?;
        frame.pass("encode", |pass| {
            pass.target(&picture.framebuffer, State::default());
            pass.program(&self.encode)?.texture("u_light", &opaque.texture).draw_fullscreen()
        })
    }

    fn bytes(&self) -> u64 {
        0
    }

    fn compositing(&self) -> Compositing {
        Compositing::DrawOrder
    }
}
