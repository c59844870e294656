//! The window's copy of the last complete picture, with the heat map or truncated pixels drawn in.

use anyhow::Result;
use glam::{U8Vec3, UVec2};

use super::census::Census;
use super::targets::Target;
use crate::gpu::{Compiler, Defines, Format, Frame, Framebuffer, Gpu, Program, Sampling, ShaderFiles, State, Texture};

pub const MARK_COLOUR: [u8; 3] = [255, 0, 200];
/// From black through purple and orange to pale yellow, rising steadily in lightness.
const HEAT_STOPS: [[u8; 3]; 6] =
    [[12, 12, 20], [60, 24, 110], [145, 40, 110], [222, 82, 58], [250, 166, 30], [252, 250, 170]];

/// The heat map's colour at a share of its range.
pub fn heat_colour(share: f32) -> [u8; 3] {
    let place = share.clamp(0.0, 1.0) * (HEAT_STOPS.len() - 1) as f32;
    let below = (place as usize).min(HEAT_STOPS.len() - 2);
    let stop = |index: usize| U8Vec3::from(HEAT_STOPS[index]).as_vec3();
    stop(below).lerp(stop(below + 1), place - below as f32).round().as_u8vec3().into()
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Overlay {
    /// Shows depth complexity from zero to this, in place of the picture.
    pub heat_top: Option<u32>,
    /// Marks pixels with more fragments than this.
    pub mark_above: Option<u32>,
    /// Shows a chequerboard through the picture.
    pub is_clear: bool,
}

pub struct Display {
    gpu: Gpu,
    program: Program,
    heat_colours: Texture,
    shown: Option<Target>,
}

impl Display {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let ramp = (0..=255u8).map(|step| U8Vec3::from(heat_colour(f32::from(step) / 255.0)).extend(255).to_array());
        let (ramp, size) = (ramp.collect::<Vec<_>>(), UVec2::new(256, 1));
        Ok(Self {
            gpu: gpu.clone(),
            program: Compiler::new(gpu, ShaderFiles::default()).fullscreen("oit/display.frag", &Defines::default())?,
            heat_colours: Texture::with_texels(gpu, "the heat colours", Format::Rgba8, size, &ramp, Sampling::TEXELS)?,
            shown: None,
        })
    }

    pub fn update(&mut self, picture: &Texture, census: &Census, overlay: Overlay) -> Result<()> {
        let shown = match self.shown.take().filter(|shown| shown.texture.size() == picture.size()) {
            Some(shown) => shown,
            None => Target::new(&self.gpu, "the picture shown", Format::Rgba8, picture.size(), None)?,
        };
        let shown = self.shown.insert(shown);
        Frame::once(&self.gpu, |frame| {
            frame.pass("display", |pass| {
                pass.target(&shown.framebuffer, State::default())
                    .program(&self.program)?
                    .texture("u_picture", picture)
                    .texture("u_counts", census.texture()?)
                    .texture("u_heat_colours", &self.heat_colours)
                    .uniform("u_heat_top", overlay.heat_top.map_or(0.0, |top| top.max(1) as f32))
                    .uniform("u_mark_above", overlay.mark_above.unwrap_or(0) as f32)
                    .uniform("u_is_clear", overlay.is_clear)
                    .uniform("u_mark_colour", U8Vec3::from(MARK_COLOUR).as_vec3() / 255.0)
                    .draw_fullscreen()
            })
        })
    }

    pub fn shown(&self) -> Option<(&Texture, &Framebuffer)> {
        self.shown.as_ref().map(|shown| (&*shown.texture, &shown.framebuffer))
    }
}
