//! The one place where files are read and written.

mod reach;
mod reading;
mod writing;

use std::path::{Path, PathBuf};

pub use reach::{Reach, Texts};
pub use reading::{open, read_bytes, read_text};
pub use writing::{check_output, write, write_new, write_own_picture, write_temporary};

pub fn png<P: image::PixelWithColorType<Subpixel = u8>>(
    picture: &image::ImageBuffer<P, Vec<u8>>,
) -> anyhow::Result<Vec<u8>> {
    let mut png = Vec::new();
    picture.write_to(&mut std::io::Cursor::new(&mut png), image::ImageFormat::Png)?;
    Ok(png)
}

/// In lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// Canonical if there is such a file, and otherwise as it is.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
