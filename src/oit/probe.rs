//! Reads the fragments of chosen pixels, and what lies behind them, back to the CPU.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, DVec4, Vec4};

use super::input::Input;
use super::record::Record;
use super::surfaces::surface_program;
use super::targets::Targets;
use crate::gpu::{
    Buffer, Compiler, Defines, Format, Frame, Framebuffer, Pass, Rect, Sampling, State, Texture, Transfer,
};
use crate::scene::BlendMode;

/// Mirrors `oit/check/probe.frag`, where the samples' depths follow.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Probed {
    colour: [f32; 4],
    words: [u32; 4],
    place: [f32; 4],
    position: u32,
    triangle: u32,
    depth: f32,
    window_depth: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    /// Linear light with straight alpha, before it is rounded for storing.
    pub colour: [f32; 4],
    pub record: Record,
    pub pixel: u32,
    /// The pixel's row in the high half, and its column in the low.
    pub position: u32,
    pub triangle: u32,
    /// Along the view, in the units of the vertex shader.
    pub depth: f32,
    /// As the depth buffer holds it.
    pub window_depth: f32,
    /// With several samples: the same for each that its triangle covers, and zero for the others.
    pub sample_depths: [f32; 8],
    /// The one that a twin is asked about.
    pub sample: usize,
    /// Its position in the scene, and a pixel's span there.
    pub place: Vec4,
}

impl Fragment {
    pub fn light(&self) -> DVec4 {
        Vec4::from(self.colour).as_dvec4()
    }

    pub fn blended(&self, under: DVec3) -> DVec3 {
        blended(under, self.light(), self.record)
    }

    /// The share of the light from behind that gets through it.
    pub fn kept(&self) -> DVec3 {
        self.blended(DVec3::ONE) - self.blended(DVec3::ZERO)
    }

    pub fn premultiplied(&self) -> DVec4 {
        self.light().with_w(1.0) * self.light().w
    }
}

/// By the record's mode.
pub(super) fn blended(under: DVec3, colour: DVec4, record: Record) -> DVec3 {
    match record.blend().unwrap_or_default() {
        BlendMode::Over => under.lerp(colour.truncate(), colour.w),
        BlendMode::Add => under + colour.truncate() * colour.w,
        BlendMode::Multiply => under * DVec3::ONE.lerp(colour.truncate(), colour.w),
    }
}

/// The fragments of the chosen pixels, by pixel and then in the order of drawing. `expected` is how many they have.
pub(super) fn fragments_of(
    compiler: &mut Compiler,
    input: &Input,
    chosen: &[usize],
    expected: usize,
) -> Result<Vec<Fragment>> {
    let (gpu, size, layout) = (compiler.gpu().clone(), input.view.size, input.surfaces.layout(input.view));
    let program = surface_program(compiler, "oit/check/probe.frag", &layout.defines())?;
    let mut mask = vec![0f32; size.as_usizevec2().element_product()];
    chosen.iter().for_each(|&pixel| mask[pixel] = 1.0);
    let mask = Texture::with_texels(&gpu, "the probed pixels", Format::R32f, size, &mask, Sampling::TEXELS)?;
    let words = size_of::<Probed>() / 4 + if layout.samples > 1 { 8 } else { 0 };
    let fragments = Buffer::storage(&gpu, "the probed fragments", (expected.max(1) * words * 4) as u64)?;
    let tally = Buffer::with_data(&gpu, "the probe's tally", &[0u32])?;
    Frame::once(&gpu, |frame| {
        frame.pass("probe", |pass| {
            input.bands().try_for_each(|band| {
                band.start_band(pass);
                band.capture(pass, Rect::whole(size), &program, |call| {
                    call.storage("Tally", &tally).storage("Fragments", &fragments);
                    call.texture("u_chosen", &mask).uniform("u_capacity", expected as u32);
                })
            })
        })
    })?;
    let found: u32 = tally.read_first()?;
    ensure!(found as usize == expected, "the probed pixels have {found} fragments, but {expected} were counted");
    let fragment = |own: &[u32]| {
        let (head, tail) = own.split_at(size_of::<Probed>() / 4);
        let Probed { colour, words, place, position, triangle, depth, window_depth } = bytemuck::cast_slice(head)[0];
        let (pixel, record, place) =
            ((position >> 16) * size.x + (position & 0xffff), Record { words, layout }, place.into());
        let sample_depths = bytemuck::cast_slice(tail).try_into().unwrap_or_default();
        Fragment { colour, record, pixel, position, triangle, depth, window_depth, sample_depths, sample: 0, place }
    };
    let mut fragments = Vec::from_iter(fragments.read(expected * words)?.chunks(words).map(fragment));
    fragments.sort_unstable_by_key(|fragment| (fragment.pixel, fragment.triangle));
    Ok(fragments)
}

/// One sample of the opaque picture.
#[derive(Clone, Copy, Default)]
pub(super) struct Behind {
    pub colour: Vec4,
    pub depth: f32,
}

pub(super) struct Backdrop<'a> {
    /// In ascending order.
    pub pixels: &'a [usize],
    samples: Vec<Behind>,
}

impl<'a> Backdrop<'a> {
    pub fn of(compiler: &mut Compiler, targets: &Targets, pixels: &'a [usize]) -> Result<Self> {
        let (gpu, size, count) = (compiler.gpu().clone(), targets.size(), targets.samples() as usize);
        let mut samples = vec![Behind::default(); pixels.len() * count];
        let mut take = |sample: usize, colours: Vec<[f32; 4]>, depths: Vec<f32>| {
            let own = samples.iter_mut().skip(sample).step_by(count).zip(pixels);
            own.for_each(|(own, &pixel)| *own = Behind { colour: colours[pixel].into(), depth: depths[pixel] });
        };
        if count == 1 {
            let mut depths = vec![0f32; size.as_usizevec2().element_product()];
            targets.depth.read_into(Transfer::DEPTH, &mut depths)?;
            take(0, targets.opaque.texture.read()?, depths);
            return Ok(Self { pixels, samples });
        }
        let [colours, depths] =
            [Format::Rgba16f, Format::R32f].map(|format| Texture::new(&gpu, "one sample", format, size));
        let (colours, depths, program) =
            (colours?, depths?, compiler.fullscreen("oit/check/behind.frag", &Defines::default())?);
        let framebuffer = Framebuffer::new(&gpu, "one sample", &[&colours, &depths], None)?;
        for sample in 0..count {
            let copy = |pass: &mut Pass| {
                let mut call = pass.target(&framebuffer, State::default()).program(&program)?;
                call.texture("u_colours", &targets.opaque.texture).texture("u_depths", &targets.depth);
                call.uniform("u_sample", sample as i32).draw_fullscreen()
            };
            Frame::once(&gpu, |frame| frame.pass("probe", copy))?;
            take(sample, colours.read()?, depths.read()?);
        }
        Ok(Self { pixels, samples })
    }

    /// The samples of one of its pixels.
    pub fn at(&self, pixel: usize) -> &[Behind] {
        let count = self.samples.len() / self.pixels.len();
        &self.samples[self.pixels.partition_point(|&other| other < pixel) * count..][..count]
    }
}
