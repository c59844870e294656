//! An image of which only the header has been read, so that a model is refused before its textures take any memory.

use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use image::{ImageFormat, ImageReader, RgbaImage};

use super::limits;
use crate::files;

pub enum Encoded {
    File(PathBuf),
    Bytes(Vec<u8>),
}

pub struct Picture {
    pub name: String,
    pub size: UVec2,
    encoded: Encoded,
}

trait Source: BufRead + Seek {}
impl<T: BufRead + Seek> Source for T {}

impl Encoded {
    /// File names often lie about the format, so the content decides. Only TGA has no signature.
    fn reader(&self) -> Result<ImageReader<Box<dyn Source + '_>>> {
        let source: Box<dyn Source> = match self {
            Self::File(path) => Box::new(BufReader::new(files::open(path)?)),
            Self::Bytes(bytes) => Box::new(Cursor::new(bytes)),
        };
        Ok(ImageReader::with_format(source, ImageFormat::Tga).with_guessed_format()?)
    }
}

impl Picture {
    pub(super) fn open(name: &str, encoded: Encoded) -> Result<Self> {
        let header = encoded.reader()?.into_dimensions().ok().map(UVec2::from);
        let size = header.context("it is not a PNG, JPEG, WebP, TIFF, GIF, BMP or TGA image, or is damaged")?;
        ensure!(size.min_element() > 0, "it is empty");
        Ok(Self { name: name.to_owned(), size, encoded })
    }

    /// One past the limits is refused.
    pub fn of_file(path: &Path) -> Result<Self> {
        let picture = Self::open("", Encoded::File(path.to_owned()))?;
        picture.check_size().map(|()| picture)
    }

    pub(super) fn check_size(&self) -> Result<()> {
        limits::TEXTURE_SIDE.check(self.size.max_element().into())?;
        limits::TEXTURE_PIXELS.check(self.pixels())
    }

    pub(super) fn pixels(&self) -> u64 {
        self.size.as_u64vec2().element_product()
    }

    pub(super) fn held_bytes(&self) -> u64 {
        if let Encoded::Bytes(bytes) = &self.encoded { bytes.len() as u64 } else { 0 }
    }

    pub fn decode(&self) -> Result<RgbaImage> {
        let image = self.encoded.reader()?.decode()?.into_rgba8();
        ensure!(UVec2::from(image.dimensions()) == self.size, "its size is not the one in its header");
        Ok(image)
    }
}
