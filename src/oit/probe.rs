//! Reads the fragments of chosen pixels back to the CPU.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{DVec4, Vec4};

use super::input::Input;
use super::record::Record;
use super::surfaces::surface_program;
use crate::gpu::{Buffer, Compiler, Format, Frame, Rect, Sampling, Texture};

/// Mirrors `oit/probe.frag`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Probed {
    colour: [f32; 4],
    words: [u32; 4],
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
}

impl Fragment {
    pub fn light(&self) -> DVec4 {
        Vec4::from(self.colour).as_dvec4()
    }

    pub fn premultiplied(&self) -> DVec4 {
        self.light().with_w(1.0) * self.light().w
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
    let program = surface_program(compiler, "oit/probe.frag", &layout.defines())?;
    let mut mask = vec![0f32; size.as_usizevec2().element_product()];
    chosen.iter().for_each(|&pixel| mask[pixel] = 1.0);
    let mask = Texture::with_texels(&gpu, "the probed pixels", Format::R32f, size, &mask, Sampling::TEXELS)?;
    let fragments = Buffer::storage(&gpu, "the probed fragments", (expected.max(1) * size_of::<Probed>()) as u64)?;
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
    let fragment = |Probed { colour, words, position, triangle, depth, window_depth }| {
        let pixel = (position >> 16) * size.x + (position & 0xffff);
        Fragment { colour, record: Record { words, layout }, pixel, position, triangle, depth, window_depth }
    };
    let mut fragments = Vec::from_iter(fragments.read(expected)?.into_iter().map(fragment));
    fragments.sort_unstable_by_key(|fragment| (fragment.pixel, fragment.triangle));
    Ok(fragments)
}
