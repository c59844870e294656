//! Checksums of what a case drew, by which two runs are told apart without their pictures.

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

const REGIONS_A_SIDE: usize = 3;
const REGIONS: [&str; 9] =
    ["bottom left", "bottom", "bottom right", "left", "centre", "right", "top left", "top", "top right"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    /// CRC-32 of all its output.
    pub whole: String,
    /// The same for each ninth of its picture, row by row from the bottom left, with spaces between.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub regions: String,
}

impl Digest {
    /// `picture` has its bytes from the bottom row on, its width, and the bytes of a texel.
    pub fn of<'a>(outputs: impl IntoIterator<Item = &'a [u8]>, picture: Option<(&[u8], usize, usize)>) -> Self {
        let (mut whole, text) = (Hasher::new(), |sum: Hasher| format!("{:08x}", sum.finalize()));
        outputs.into_iter().for_each(|bytes| whole.update(bytes));
        let regions = picture.map(|(bytes, width, texel)| {
            let (mut sums, rows) = (REGIONS.map(|_| Hasher::new()), bytes.len() / (width * texel));
            for (y, row) in bytes.chunks_exact(width * texel).enumerate() {
                for (x, part) in row.chunks(width.div_ceil(REGIONS_A_SIDE) * texel).enumerate() {
                    sums[y * REGIONS_A_SIDE / rows * REGIONS_A_SIDE + x].update(part);
                }
            }
            sums.map(text).join(" ")
        });
        Self { whole: text(whole), regions: regions.unwrap_or_default() }
    }

    pub fn of_picture(picture: &image::RgbImage) -> Self {
        let upright = image::imageops::flip_vertical(picture);
        Self::of([&*upright], Some((&upright, picture.width() as usize, 3)))
    }

    /// `the same`, `differs`, or `differs: top left, top`
    pub fn against(&self, other: &Self) -> String {
        let pairs = REGIONS.iter().zip(self.regions.split(' ').zip(other.regions.split(' ')));
        let unlike = Vec::from_iter(pairs.filter(|(_, (own, theirs))| own != theirs).map(|(name, _)| *name));
        match unlike.len() {
            _ if self.whole == other.whole => "the same".into(),
            _ if unlike.is_empty() || self.regions.is_empty() || other.regions.is_empty() => "differs".into(),
            count if count == REGIONS.len() => "differs all over".into(),
            _ => format!("differs: {}", unlike.join(", ")),
        }
    }
}
