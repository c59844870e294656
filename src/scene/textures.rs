//! Decoding a model's images within the limits.

use std::io::Cursor;

use anyhow::{Context, Result};
use image::{ImageFormat, ImageReader, RgbaImage};

use super::assembly::Assembly;
use super::limits;

#[derive(Default)]
pub struct TextureDecoder {
    pixels_so_far: u64,
}

impl TextureDecoder {
    /// An image that is missing or damaged gives a warning and `None`. Only one past a limit is an error.
    pub fn decode(&mut self, name: &str, bytes: Result<Vec<u8>>, model: &mut Assembly) -> Result<Option<RgbaImage>> {
        let image = match bytes.and_then(|bytes| Ok((reader(&bytes).into_dimensions()?, bytes))) {
            Ok((size, bytes)) => {
                self.reserve(size).with_context(|| format!("texture `{name}`"))?;
                reader(&bytes).decode().map_err(Into::into)
            }
            Err(error) => Err(error),
        };
        match image {
            Ok(image) if image.width() > 0 && image.height() > 0 => return Ok(Some(image.into_rgba8())),
            Ok(_) => model.warn(format!("texture `{name}` is left out: it is empty")),
            Err(error) => model.warn(format!("texture `{name}` is left out: {}", error.root_cause())),
        }
        Ok(None)
    }

    /// Counts an image against the limits.
    pub fn reserve(&mut self, (width, height): (u32, u32)) -> Result<()> {
        let pixels = u64::from(width) * u64::from(height);
        limits::TEXTURE_SIDE.check(width.max(height).into())?;
        limits::TEXTURE_PIXELS.check(pixels)?;
        self.pixels_so_far += pixels;
        limits::ALL_TEXTURE_PIXELS.check(self.pixels_so_far)
    }
}

/// From the header alone. An image past the limits is refused.
pub fn image_size(bytes: &[u8]) -> Result<(u32, u32)> {
    let size = reader(bytes).into_dimensions().context("it is not a PNG, JPEG, GIF, BMP or TGA image")?;
    TextureDecoder::default().reserve(size).map(|()| size)
}

pub fn decode_image(bytes: &[u8]) -> Result<RgbaImage> {
    image_size(bytes)?;
    Ok(reader(bytes).decode()?.into_rgba8())
}

/// File names often lie about the format, so the content decides. Only TGA has no signature.
fn reader(bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    ImageReader::with_format(Cursor::new(bytes), image::guess_format(bytes).unwrap_or(ImageFormat::Tga))
}

pub fn without_alpha(mut image: RgbaImage) -> RgbaImage {
    image.pixels_mut().for_each(|pixel| pixel[3] = u8::MAX);
    image
}
