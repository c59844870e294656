//! The workloads that ask about the device itself: its precision and limits, and its texture cache.

use anyhow::Result;
use glam::{UVec2, Vec2};

use super::canvas::{self, Shader};
use crate::gpu::{Compiler, Format, Frame, Framebuffer, Gpu, Limit, Sampling, Target, Texture, Wrap};
use crate::measure::{Case, Check};

/// Each with its words in a finding.
pub const LIMITS: [(Limit, &str); 8] = [
    (Limit::TextureSide, "texels a side"),
    (Limit::RectangleSide, "texels a side of a rectangle"),
    (Limit::FragmentTextures, "textures in a fragment shader"),
    (Limit::VertexTextures, "textures in a vertex shader"),
    (Limit::FragmentUniformComponents, "uniform components in a fragment shader"),
    (Limit::VertexAttributes, "vertex attributes"),
    (Limit::DrawBuffers, "draw buffers"),
    (Limit::ColourAttachments, "colour attachments"),
];
/// In the order of the shader's channels.
pub const MANTISSAS: [(&str, &str); 3] = [
    ("arithmetic_bits", "a fragment shader's addition"),
    ("coordinate_bits", "an interpolated texture coordinate"),
    ("sampler_bits", "a coordinate as the sampler reads it"),
];

/// Untimed.
pub struct Mantissas {
    gpu: Gpu,
    shader: Shader,
    stripes: Texture,
    answer: (Texture, Framebuffer),
}

impl Mantissas {
    /// Every device keeps the first, and no float the last.
    const BITS: std::ops::RangeInclusive<i32> = 2..=30;

    pub fn new(compiler: &mut Compiler) -> Result<Self> {
        let (gpu, repeating) = (compiler.gpu().clone(), Sampling { wrap: [Wrap::Repeat; 2], ..Sampling::TEXELS });
        Ok(Self {
            shader: Shader::new(compiler, "precision", canvas::defines(Target::TwoD, false))?,
            stripes: Texture::with_texels(&gpu, "stripes", Format::Rgba8, UVec2::new(2, 1), &[0, u32::MAX], repeating)?,
            answer: canvas::drawable(&gpu, Format::Rgba8, UVec2::ONE)?,
            gpu,
        })
    }

    fn keeps(&self, bit: i32) -> Result<[bool; 4]> {
        let (last, (texture, target)) = (0.5f32.powi(bit), &self.answer);
        Frame::once(&self.gpu, |frame| {
            frame.pass("precision", |pass| {
                self.shader.cover(pass, target, |call| {
                    call.uniform("u_one", 1.0).uniform("u_also_one", 1.0).uniform("u_last", last);
                    call.uniform("u_origin", Vec2::ONE).uniform("u_extent", Vec2::splat(2.0 * last));
                    call.texture("u_stripes", &self.stripes).uniform("u_far", 0.25 / last);
                })
            })
        })?;
        Ok(texture.read::<[u8; 4]>()?[0].map(|level| level > 127))
    }
}

impl Case for Mantissas {
    fn run(&mut self, _frame: &mut Frame) -> Result<()> {
        Ok(())
    }

    fn check(&mut self) -> Result<Check> {
        let answers = Self::BITS.map(|bit| self.keeps(bit)).collect::<Result<Vec<_>>>()?;
        let mut check = Check::compared(None);
        for (channel, (name, what)) in MANTISSAS.into_iter().enumerate() {
            let kept = answers.iter().take_while(|answer| answer[channel]).count();
            if kept == 0 || kept == answers.len() {
                check.fault = Some(format!("the test of {what} gave the same answer for 2 bits and for 30"));
            }
            check = check.metric(name, kept as i32 + Self::BITS.start() - 1);
        }
        Ok(LIMITS.iter().fold(check, |check, (limit, _)| check.metric(&limit.to_string(), self.gpu.limit(*limit))))
    }
}

/// Every fragment follows its own chain of links through a texture, so that reads land all over it.
pub struct Chase {
    shader: Shader,
    starts: Texture,
    links: Texture,
    ends: (Texture, Framebuffer),
}

/// A shuffle of the texels of a texture whose sides are powers of two.
#[derive(Clone, Copy)]
struct Links(UVec2);

impl Links {
    fn next(self, texel: u32) -> u32 {
        let mask = self.0.x * self.0.y - 1;
        let shift = mask.count_ones().div_ceil(2);
        let mixed = texel.wrapping_mul(0x9E37_79B1).wrapping_add(1) & mask;
        let mixed = (mixed ^ (mixed >> shift)).wrapping_mul(0x85EB_CA6B) & mask;
        mixed ^ (mixed >> shift)
    }

    fn start(self, fragment: u32) -> u32 {
        self.next(fragment.wrapping_mul(0x2C1B_3C6D) >> 4)
    }

    fn encoded(self, texel: u32) -> [u8; 4] {
        ((texel % self.0.x) | ((texel / self.0.x) << 16)).to_le_bytes()
    }
}

impl Chase {
    const FRAGMENTS: UVec2 = UVec2::new(512, 256);
    const HOPS: u32 = 32;

    /// `kibibytes` is a power of two.
    pub fn new(compiler: &mut Compiler, kibibytes: u32) -> Result<Self> {
        let (gpu, bits) = (compiler.gpu().clone(), (kibibytes * 256).ilog2());
        let links = Links(UVec2::new(1 << bits.div_ceil(2), 1 << (bits / 2)));
        let texture = |label, size: UVec2, target_of: fn(Links, u32) -> u32| {
            let texels: Vec<_> = (0..size.element_product()).map(|at| links.encoded(target_of(links, at))).collect();
            Texture::with_texels(&gpu, label, Format::Rgba8, size, &texels, Sampling::TEXELS)
        };
        Ok(Self {
            shader: Shader::new(compiler, "chase", canvas::defines(Target::TwoD, false).with("HOPS", Self::HOPS))?,
            starts: texture("the chains' starts", Self::FRAGMENTS, Links::start)?,
            links: texture("the working set", links.0, Links::next)?,
            ends: canvas::drawable(&gpu, Format::Rgba8, Self::FRAGMENTS)?,
        })
    }
}

impl Case for Chase {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        frame.pass("reads", |pass| {
            self.shader.cover(pass, &self.ends.1, |call| {
                call.texture("u_starts", &self.starts).texture("u_links", &self.links);
                call.uniform("u_texel", self.links.size().as_vec2().recip());
            })
        })
    }

    fn check(&mut self) -> Result<Check> {
        let links = Links(self.links.size());
        let end_of = |fragment| links.encoded((0..Self::HOPS).fold(links.start(fragment), |at, _| links.next(at)));
        let strayed = (0..).zip(self.ends.0.read::<[u8; 4]>()?).find(|&(fragment, end)| end != end_of(fragment));
        let fault = strayed.map(|(fragment, _)| format!("chain {fragment} ends elsewhere than on the CPU"));
        Ok(Check::compared(fault).metric("reads", Self::FRAGMENTS.element_product() * Self::HOPS))
    }
}
