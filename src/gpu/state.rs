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
    /// The same, but the target's alpha is how much is covered.
    Covering,
    /// Adds the first source, and keeps the second's share of what is there.
    TwoSources,
    /// Keeps each channel's maximum.
    Max,
    Min,
    /// As `glBlendFuncSeparate` takes them: of the source's colour and the target's, then of their alphas.
    Factors([Factor; 4]),
    /// The same for each colour attachment. It takes [`super::Need::BlendEach`].
    Each([Option<[Factor; 4]>; 8]),
    /// Adds the colour. The target's alpha is a transmittance, here and below.
    AddAndCover,
    /// Premultiplied, over what is there.
    LayerOver,
    /// Premultiplied, under what is there.
    LayerUnder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
#[repr(u32)]
pub enum Factor {
    Zero = glow::ZERO,
    One = glow::ONE,
    SrcColor = glow::SRC_COLOR,
    OneMinusSrcColor = glow::ONE_MINUS_SRC_COLOR,
    SrcAlpha = glow::SRC_ALPHA,
    OneMinusSrcAlpha = glow::ONE_MINUS_SRC_ALPHA,
    DstColor = glow::DST_COLOR,
    OneMinusDstColor = glow::ONE_MINUS_DST_COLOR,
    DstAlpha = glow::DST_ALPHA,
    OneMinusDstAlpha = glow::ONE_MINUS_DST_ALPHA,
    Src1Color = glow::SRC1_COLOR,
    Src1Alpha = glow::SRC1_ALPHA,
}

impl Blend {
    pub fn factors(self) -> Option<[Factor; 4]> {
        use Factor::*;
        Some(match self {
            Self::Replace | Self::Keep => return None,
            Self::Add | Self::Max | Self::Min => [One; 4],
            Self::Over => [SrcAlpha, OneMinusSrcAlpha, SrcAlpha, OneMinusSrcAlpha],
            Self::Covering => [SrcAlpha, OneMinusSrcAlpha, One, OneMinusSrcAlpha],
            Self::TwoSources => [One, Src1Color, One, Src1Alpha],
            Self::AddAndCover => [One, One, Zero, OneMinusSrcAlpha],
            Self::LayerOver => [One, OneMinusSrcAlpha, Zero, OneMinusSrcAlpha],
            Self::LayerUnder => [DstAlpha, One, Zero, OneMinusSrcAlpha],
            Self::Factors(factors) => factors,
            Self::Each(all) => all[0]?,
        })
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Convention {
    /// Nearer is greater, a tie passes, and clip space runs from 0 where the driver allows. For transparency.
    #[default]
    Reversed,
    /// What a pasted shader expects: nearer is less, clip space runs from -1, a shader sets the size of its points, and
    /// an sRGB texture encodes what it is given.
    OpenGl,
}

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
    pub convention: Convention,
    /// Moves surfaces back by as much as rasterising can err, so that what lies in their plane passes over them.
    pub yields_to_decals: bool,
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
            switch(glow::BLEND, self.blend.factors().is_some());
            // Factors of a second source limit the targets even while blending is off.
            let [colour, under_colour, alpha, under_alpha] = self.blend.factors().unwrap_or([Factor::One; 4]);
            gl.blend_equation(match self.blend {
                Blend::Max => glow::MAX,
                Blend::Min => glow::MIN,
                _ => glow::FUNC_ADD,
            });
            gl.blend_func_separate(colour as u32, under_colour as u32, alpha as u32, under_alpha as u32);
            if let (Blend::Each(all), true) = (self.blend, gpu.capabilities().has(super::Need::BlendEach)) {
                for (index, factors) in (0..).zip(all.into_iter().flatten()) {
                    let [colour, under_colour, alpha, under_alpha] = factors.map(|factor| factor as u32);
                    gl.blend_func_separate_draw_buffer(index, colour, under_colour, alpha, under_alpha);
                }
            }
            gl.disable(glow::DITHER);

            switch(glow::DEPTH_TEST, self.depth != Depth::Ignore);
            let is_plain = self.convention == Convention::OpenGl;
            let (test, farthest, clipping) = match is_plain {
                true => (glow::LESS, 1.0, glow::NEGATIVE_ONE_TO_ONE),
                false => (glow::GEQUAL, 0.0, glow::ZERO_TO_ONE),
            };
            gl.depth_func(if self.depth == Depth::Write { glow::ALWAYS } else { test });
            gl.depth_mask(self.depth != Depth::Test);
            let is_embedded = gpu.capabilities().profile.is_embedded();
            if is_embedded {
                gl.clear_depth_f32(farthest as f32)
            } else {
                gl.clear_depth_f64(farthest)
            };
            if let Some(clip_control) = gpu.extra().clip_control {
                clip_control(glow::LOWER_LEFT, clipping);
            }
            switch(glow::POLYGON_OFFSET_FILL, self.yields_to_decals);
            if self.yields_to_decals {
                // Vertices snap to a grid, which moves a surface by a step of that times its slope.
                gl.polygon_offset(-4.0 * 0.5f32.powi(gpu.capabilities().subpixel_bits), -8.0);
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
            }
            if gpu.capabilities().version >= (3, 0) && !is_embedded {
                switch(glow::FRAMEBUFFER_SRGB, is_plain);
                switch(glow::PROGRAM_POINT_SIZE, is_plain);
            }
            switch(glow::CULL_FACE, self.cull_back_faces);
            switch(glow::SCISSOR_TEST, self.scissor.is_some());
            if let Some(Rect { origin, size }) = self.scissor {
                gl.scissor(origin.x as i32, origin.y as i32, size.x as i32, size.y as i32);
            }
        }
    }
}
