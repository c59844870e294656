//! The depths that the transparent fragments in view span, for techniques that weight fragments by where they lie.
//! Mirrors `oit/depth_range.glsl`.

use anyhow::Result;
use glam::Vec2;

use super::input::Input;
use super::layout::Layout;
use super::surfaces::surface_program;
use super::targets::Target;
use super::view::View;
use crate::gpu::{Blend, Call, Compiler, Format, Frame, Gpu, Program, State};
use crate::scene::Projection;

/// With the eye inside the scene, nearer depths than this share of the farthest count as equal.
const NEAREST_SHARE: f32 = 1e-4;
const BLOCK_SIDE: u32 = 16;

/// Measures the range once for each view. That is not timed: an engine would take it from its bounding volumes.
pub(super) struct RangeFinder {
    gpu: Gpu,
    programs: [Program; 2],
    known: Option<(u64, View, DepthRange)>,
}

impl RangeFinder {
    pub fn new(compiler: &mut Compiler, layout: Layout) -> Result<Self> {
        let programs = [
            surface_program(compiler, "oit/extremes/pixel.frag", &layout.defines())?,
            compiler.fullscreen("oit/extremes/block.frag", &layout.defines())?,
        ];
        Ok(Self { gpu: compiler.gpu().clone(), programs, known: None })
    }

    /// The opaque depth has to be drawn.
    pub fn find(&mut self, frame: &mut Frame, input: &Input) -> Result<DepthRange> {
        let (view, serial) = (input.view, input.surfaces.serial);
        if let Some((.., range)) = self.known.as_ref().filter(|known| (known.0, &known.1) == (serial, view)) {
            return Ok(*range);
        }
        let pixels = Target::over(&self.gpu, "the depth range", Format::Rg32f, &input.targets.depth)?;
        let blocks_size = view.size.map(|side| side.div_ceil(BLOCK_SIDE));
        let blocks = Target::new(&self.gpu, "the depth range", Format::Rg32f, blocks_size, None)?;
        frame.untimed_pass("depth range", |pass| {
            pass.target(&pixels.framebuffer, State::default()).clear_colour([-1e30; 4]);
            input.draw_transparent(pass, (&pixels.framebuffer, Blend::Max, None), &self.programs[0], |_| {})?;
            let mut call = pass.target(&blocks.framebuffer, State::default()).program(&self.programs[1])?;
            call.texture("u_pixels", &pixels.texture)
                .uniform("u_last", view.size.as_ivec2() - 1)
                .uniform("u_side", BLOCK_SIDE as i32)
                .draw_fullscreen()
        })?;
        let extremes = blocks.texture.read::<Vec2>()?.into_iter().fold(Vec2::MIN, Vec2::max);
        let far = extremes.x.max(1e-20);
        // A flat scene seen face on still needs a range.
        let near = (-extremes.y).clamp(far * NEAREST_SHARE, far * 0.99);
        let perspective = matches!(view.camera.projection, Projection::Perspective { .. });
        Ok(self.known.insert((serial, view.clone(), DepthRange { near, far, perspective })).2)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct DepthRange {
    near: f32,
    far: f32,
    perspective: bool,
}

impl DepthRange {
    /// Only a shader that has this needs a range.
    pub const UNIFORM: &str = "u_depth_range";

    pub fn bind(self, call: &mut Call) {
        call.uniform(Self::UNIFORM, Vec2::new(self.near, self.far)).uniform("u_perspective", self.perspective);
    }

    /// Whether a fragment of this depth can be in view.
    pub fn holds(self, depth: f32) -> bool {
        depth <= self.far * 1.0001 && (depth >= self.near * 0.9999 || self.near == self.far * NEAREST_SHARE)
    }

    pub fn share(self, depth: f32) -> f64 {
        let [depth, near, far] = [depth, self.near, self.far].map(f64::from);
        ((depth - near) / (far - near)).clamp(0.0, 1.0)
    }

    pub fn window_depth(self, depth: f32) -> f64 {
        if !self.perspective {
            return self.share(depth);
        }
        let [depth, near, far] = [depth, self.near, self.far].map(|own| 1.0 / f64::from(own));
        ((near - depth) / (near - far)).clamp(0.0, 1.0)
    }

    pub fn warped_share(self, depth: f32) -> f64 {
        if !self.perspective {
            return self.share(depth);
        }
        let [depth, near, far] = [depth, self.near, self.far].map(f64::from);
        (depth / near).max(1.0).log(far / near).min(1.0)
    }
}
