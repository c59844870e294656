//! The fixed-function state of a draw. It is always set whole, so that nothing leaks between passes or from egui.

use glam::UVec2;
use glow::HasContext;

use super::Gpu;

/// Pixels, from the bottom left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub origin: UVec2,
    pub size: UVec2,
}

impl Rect {
    pub fn whole(size: UVec2) -> Self {
        Self { origin: UVec2::ZERO, size }
    }

    /// The rectangle that the two make together, if they make one. They must not overlap.
    pub fn joined(self, other: Self) -> Option<Self> {
        let origin = self.origin.min(other.origin);
        let size = (self.origin + self.size).max(other.origin + other.size) - origin;
        (size.element_product() == self.size.element_product() + other.size.element_product())
            .then_some(Self { origin, size })
    }

    /// Cuts it into up to `count` strips: rows, or columns once it is a single row.
    pub fn split(self, count: u64) -> impl Iterator<Item = Self> {
        let axis = usize::from(self.size.y > 1);
        let length = u64::from(self.size[axis]);
        let count = count.clamp(1, length);
        (0..count).map(move |index| {
            let (mut strip, start, end) = (self, length * index / count, length * (index + 1) / count);
            strip.origin[axis] += start as u32;
            strip.size[axis] = (end - start) as u32;
            strip
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Blend {
    #[default]
    Replace,
    /// Leaves the colour attachments as they are.
    Keep,
    Add,
    /// Straight alpha, over what is there.
    Over,
    /// Keeps each channel's maximum.
    Max,
    /// Adds the colour. The target's alpha is a transmittance, here and below.
    AddAndCover,
    /// Premultiplied, over what is there.
    LayerOver,
    /// Premultiplied, under what is there.
    LayerUnder,
}

/// Depth is reversed: nearer is greater, and a tie passes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Depth {
    #[default]
    Ignore,
    Test,
    TestAndWrite,
    /// Keeps the last fragment's, with no test.
    Write,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stencil {
    #[default]
    Ignore,
    SetBits(u8),
    Equal(u8),
}

#[derive(Clone, Copy, Default)]
pub struct State {
    pub blend: Blend,
    pub depth: Depth,
    pub stencil: Stencil,
    pub cull_back_faces: bool,
    pub scissor: Option<Rect>,
    /// Stops after the vertex stages.
    pub rasteriser_off: bool,
}

impl State {
    pub(super) fn apply(&self, gpu: &Gpu) {
        let gl = gpu.gl();
        // SAFETY: no client memory is involved, and clip control is loaded only where it exists.
        unsafe {
            let switch = |capability, on| if on { gl.enable(capability) } else { gl.disable(capability) };

            let write_colour = self.blend != Blend::Keep;
            gl.color_mask(write_colour, write_colour, write_colour, write_colour);
            let factors = match self.blend {
                Blend::Replace | Blend::Keep => None,
                Blend::Add | Blend::Max | Blend::AddAndCover => Some((glow::ONE, glow::ONE)),
                Blend::LayerOver => Some((glow::ONE, glow::ONE_MINUS_SRC_ALPHA)),
                Blend::LayerUnder => Some((glow::DST_ALPHA, glow::ONE)),
                Blend::Over => Some((glow::SRC_ALPHA, glow::ONE_MINUS_SRC_ALPHA)),
            };
            switch(glow::BLEND, factors.is_some());
            if let Some((source, destination)) = factors {
                gl.blend_equation(if self.blend == Blend::Max { glow::MAX } else { glow::FUNC_ADD });
                if matches!(self.blend, Blend::AddAndCover | Blend::LayerOver | Blend::LayerUnder) {
                    gl.blend_func_separate(source, destination, glow::ZERO, glow::ONE_MINUS_SRC_ALPHA);
                } else {
                    gl.blend_func(source, destination);
                }
            }
            gl.disable(glow::DITHER);

            switch(glow::DEPTH_TEST, self.depth != Depth::Ignore);
            gl.depth_func(if self.depth == Depth::Write { glow::ALWAYS } else { glow::GEQUAL });
            gl.depth_mask(self.depth != Depth::Test);
            if let Some(clip_control) = gpu.extra().clip_control {
                clip_control(glow::LOWER_LEFT, glow::ZERO_TO_ONE);
            }

            switch(glow::STENCIL_TEST, self.stencil != Stencil::Ignore);
            let (test, reference, written_bits) = match self.stencil {
                Stencil::Ignore => (glow::ALWAYS, 0, u8::MAX),
                Stencil::SetBits(bits) => (glow::ALWAYS, bits, bits),
                Stencil::Equal(value) => (glow::EQUAL, value, 0),
            };
            gl.stencil_func(test, reference.into(), u8::MAX.into());
            gl.stencil_op(glow::KEEP, glow::KEEP, if written_bits == 0 { glow::KEEP } else { glow::REPLACE });
            gl.stencil_mask(written_bits.into());

            if gpu.capabilities().version >= (3, 0) {
                switch(glow::RASTERIZER_DISCARD, self.rasteriser_off);
                gl.disable(glow::FRAMEBUFFER_SRGB);
            }
            switch(glow::CULL_FACE, self.cull_back_faces);
            switch(glow::SCISSOR_TEST, self.scissor.is_some());
            if let Some(Rect { origin, size }) = self.scissor {
                gl.scissor(origin.x as i32, origin.y as i32, size.x as i32, size.y as i32);
            }
        }
    }
}
