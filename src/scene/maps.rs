//! A material's images as its file states them, and decoding them into textures.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{Affine2, UVec2};
use image::{GrayImage, Luma, Pixel, Rgba, RgbaImage, imageops};

use super::{AlphaMode, Material, Picture, Texture, Wrap};

#[derive(Clone, Copy, PartialEq)]
pub struct Lookup {
    /// From the file's texture coordinates to the image's, which start at its top left.
    pub transform: Affine2,
    pub wrap: [Wrap; 2],
    pub nearest: bool,
}

#[derive(Clone, Default)]
pub struct Maps {
    pub colour: Option<(Rc<Picture>, Lookup)>,
    /// Whether the alpha of the colour's image counts.
    pub keeps_alpha: bool,
    pub mask: Option<(Mask, Lookup)>,
    pub glow: Option<(Rc<Picture>, Lookup)>,
}

/// Multiplies opacity by `line` of the product of its factors.
#[derive(Clone)]
pub struct Mask {
    pub factors: Vec<Factor>,
    pub line: Line,
    /// Whether its highest value becomes the material's opacity, which the user can then replace.
    pub sets_opacity: bool,
}

#[derive(Clone)]
pub struct Factor {
    pub picture: Rc<Picture>,
    pub channel: Channel,
    pub line: Line,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Line {
    pub base: f32,
    pub gain: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Red,
    Green,
    Blue,
    Alpha,
    Brightness,
    AlphaIfUsed,
}

impl Line {
    pub const SAME: Self = Self { base: 0.0, gain: 1.0 };

    pub fn of(self, level: f32) -> f32 {
        (self.base + self.gain * level).clamp(0.0, 1.0)
    }
}

impl Maps {
    /// That of the mesh's texture coordinates.
    pub fn lookup(&self) -> Option<Lookup> {
        let [colour, glow] = [&self.colour, &self.glow].map(|own| own.as_ref().map(|(_, lookup)| *lookup));
        colour.or(self.mask.as_ref().map(|(_, lookup)| *lookup)).or(glow)
    }

    /// What each of the three textures is made of. The mask goes into the first if that gives the same picture.
    fn recipes(&self, material: &Material) -> [Recipe<'_>; 3] {
        let is_cut_out = matches!(material.alpha_mode, AlphaMode::Mask { .. });
        let mask = |is_apart: bool| {
            let own = self.mask.as_ref().filter(|(_, own)| is_apart == (is_cut_out || Some(*own) != self.lookup()));
            own.map(|(mask, _)| mask)
        };
        let colour = self.colour.as_ref().map(|(picture, _)| (picture, self.keeps_alpha));
        let glow = Recipe { colour: self.glow.as_ref().map(|(picture, _)| (picture, false)), mask: None };
        [Recipe { colour, mask: mask(false) }, Recipe { colour: None, mask: mask(true) }, glow]
    }

    /// Notes the pixels of each texture that it will make.
    pub fn count(&self, material: &Material, pixels: &mut HashMap<Vec<usize>, u64>) {
        pixels.extend(self.recipes(material).map(|own| (own.key(), own.size().as_u64vec2().element_product())));
    }
}

struct Recipe<'a> {
    /// And whether its alpha counts.
    colour: Option<(&'a Rc<Picture>, bool)>,
    mask: Option<&'a Mask>,
}

impl Recipe<'_> {
    /// Equal for recipes that give the same image.
    fn key(&self) -> Vec<usize> {
        let bits = |line: Line| [line.base, line.gain].map(|number| number.to_bits() as usize);
        let mut key = Vec::from(self.colour.map_or([0; 2], |(own, alpha)| [Rc::as_ptr(own) as usize, alpha.into()]));
        key.extend(self.mask.iter().flat_map(|mask| bits(mask.line)));
        for Factor { picture, channel, line } in self.mask.iter().flat_map(|mask| &mask.factors) {
            key.extend([[Rc::as_ptr(picture) as usize, *channel as usize], bits(*line)].concat());
        }
        key
    }

    fn size(&self) -> UVec2 {
        let factors = self.mask.iter().flat_map(|mask| &mask.factors).map(|factor| &factor.picture);
        let largest = factors.chain(self.colour.map(|(own, _)| own)).max_by_key(|picture| picture.pixels());
        largest.map_or(UVec2::ZERO, |picture| picture.size)
    }
}

/// Parts that use one image share it.
#[derive(Default)]
pub struct Decoder {
    /// Each image, and what it multiplies the material's opacity by.
    made: HashMap<Vec<usize>, (Option<Arc<RgbaImage>>, f32)>,
    pub warnings: Vec<String>,
}

impl Decoder {
    /// An image that turns out to be damaged counts as white, or for emission as black, with a warning.
    pub fn apply(&mut self, maps: &Maps, material: &mut Material) -> Result<()> {
        let Some(main) = maps.lookup() else { return Ok(()) };
        let [mask, glow] =
            [maps.mask.as_ref().map(|own| own.1), maps.glow.as_ref().map(|own| own.1)].map(|own| own.unwrap_or(main));
        let mut textures = Vec::new();
        for (recipe, Lookup { wrap, nearest, transform }) in maps.recipes(material).iter().zip([main, mask, glow]) {
            if !self.made.contains_key(&recipe.key()) {
                let made = self.make(recipe)?;
                self.made.insert(recipe.key(), made);
            }
            let (image, opacity) = self.made[&recipe.key()].clone();
            material.colour[3] *= opacity;
            // A colour map that is scaled to a point has left no coordinates to start from.
            let from_main = Some(transform * main.transform.inverse()).filter(Affine2::is_finite).unwrap_or_default();
            textures.push(image.map(|image| (Texture { image, wrap, nearest }, from_main)));
        }
        (material.glow, material.mask) = (textures.pop().flatten(), textures.pop().flatten());
        material.texture = textures.pop().flatten().map(|(texture, _)| texture);
        material.emissive *= f32::from(material.glow.is_some() == maps.glow.is_some());
        Ok(())
    }

    fn make(&mut self, recipe: &Recipe) -> Result<(Option<Arc<RgbaImage>>, f32)> {
        let size = recipe.size();
        // A failed allocation in a decoder would end the process.
        let has_room = Vec::<[u32; 3]>::new().try_reserve_exact(size.as_usizevec2().element_product()).is_ok();
        ensure!(has_room, "there is not enough memory for its textures");
        let mut image = recipe.colour.and_then(|(picture, _)| self.fitted(picture, size));
        if recipe.colour.is_some_and(|(_, keeps_alpha)| !keeps_alpha) {
            image.iter_mut().flat_map(|image| image.pixels_mut()).for_each(|pixel| pixel[3] = u8::MAX);
        }
        let Some(mask) = recipe.mask else { return Ok((image.map(Arc::new), 1.0)) };

        let mut product = GrayImage::from_pixel(size.x, size.y, Luma([u8::MAX]));
        for Factor { picture, channel, line } in &mask.factors {
            let own = self.fitted(picture, size).unwrap_or_else(|| white(size));
            let uses_alpha = own.pixels().any(|pixel| pixel[3] < u8::MAX);
            for (level, pixel) in product.iter_mut().zip(own.pixels()) {
                let factor = match channel {
                    Channel::AlphaIfUsed if uses_alpha => pixel[3],
                    Channel::AlphaIfUsed | Channel::Brightness => pixel.to_luma()[0],
                    _ => pixel[*channel as usize],
                };
                *level = times(*level, line.of(f32::from(factor) / 255.0));
            }
        }
        let value = |level: &u8| mask.line.of(f32::from(*level) / 255.0);
        let highest = if mask.sets_opacity { product.iter().map(value).fold(f32::MIN_POSITIVE, f32::max) } else { 1.0 };
        let mut image = image.unwrap_or_else(|| white(size));
        for (pixel, level) in image.pixels_mut().zip(product.iter()) {
            pixel[3] = times(pixel[3], value(level) / highest);
        }
        Ok((Some(Arc::new(image)), highest))
    }

    /// `imageops::resize` works in floats, which for a large map takes gigabytes.
    fn fitted(&mut self, picture: &Picture, size: UVec2) -> Option<RgbaImage> {
        let warn = |error: anyhow::Error| self.warnings.push(left_out(&picture.name, &error));
        let image = picture.decode().map_err(warn).ok()?;
        let sample = |x, y| {
            let at = (UVec2::new(x, y).as_vec2() + 0.5) / size.as_vec2();
            imageops::sample_bilinear(&image, at.x, at.y).unwrap_or(Rgba([u8::MAX; 4]))
        };
        Some(if picture.size == size { image } else { RgbaImage::from_fn(size.x, size.y, sample) })
    }
}

pub fn left_out(name: &str, error: &anyhow::Error) -> String {
    format!("texture `{name}` is left out: {}", error.root_cause())
}

fn white(size: UVec2) -> RgbaImage {
    RgbaImage::from_pixel(size.x, size.y, Rgba([u8::MAX; 4]))
}

fn times(level: u8, factor: f32) -> u8 {
    (f32::from(level) * factor).round() as u8
}
