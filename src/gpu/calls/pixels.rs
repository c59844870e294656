//! How many bytes a transfer of pixels spans, by its sizes and the pixel store.

use anyhow::{Context, Result, ensure};
use glow::*;

use super::Interpreter;
use super::entry::{Entry, Name, Values};

const HALF_FLOAT_OES: u32 = 0x8d61;
const CMYKA: u32 = 0x800d;
const PACKING: [u32; 6] =
    [PACK_ALIGNMENT, PACK_ROW_LENGTH, PACK_SKIP_PIXELS, PACK_SKIP_ROWS, PACK_IMAGE_HEIGHT, PACK_SKIP_IMAGES];
const UNPACKING: [u32; 6] = [
    UNPACK_ALIGNMENT,
    UNPACK_ROW_LENGTH,
    UNPACK_SKIP_PIXELS,
    UNPACK_SKIP_ROWS,
    UNPACK_IMAGE_HEIGHT,
    UNPACK_SKIP_IMAGES,
];

pub(super) fn check_setting(name: u32) -> Result<()> {
    let orders = [PACK_SWAP_BYTES, PACK_LSB_FIRST, UNPACK_SWAP_BYTES, UNPACK_LSB_FIRST];
    let is_known = PACKING.iter().chain(&UNPACKING).chain(&orders).any(|own| *own == name);
    ensure!(is_known, "vitro cannot tell how this setting changes the length of a transfer");
    Ok(())
}

/// The bytes of one number, and whether that holds all channels.
pub(super) fn type_bytes(kind: u32) -> Option<(u64, bool)> {
    Some(match kind {
        BYTE | UNSIGNED_BYTE => (1, false),
        SHORT | UNSIGNED_SHORT | HALF_FLOAT | HALF_FLOAT_OES => (2, false),
        INT | UNSIGNED_INT | FLOAT | FIXED => (4, false),
        DOUBLE => (8, false),
        UNSIGNED_BYTE_3_3_2 | UNSIGNED_BYTE_2_3_3_REV => (1, true),
        UNSIGNED_SHORT_4_4_4_4 | UNSIGNED_SHORT_5_5_5_1 | UNSIGNED_SHORT_5_6_5..=UNSIGNED_SHORT_1_5_5_5_REV => {
            (2, true)
        }
        UNSIGNED_INT_8_8_8_8 | UNSIGNED_INT_8_8_8_8_REV | UNSIGNED_INT_10_10_10_2 | UNSIGNED_INT_2_10_10_10_REV => {
            (4, true)
        }
        UNSIGNED_INT_24_8 | UNSIGNED_INT_10F_11F_11F_REV | UNSIGNED_INT_5_9_9_9_REV | INT_2_10_10_10_REV => (4, true),
        FLOAT_32_UNSIGNED_INT_24_8_REV => (8, true),
        _ => return None,
    })
}

pub(super) fn pixel_bytes(entry: &Entry, values: &Values) -> Result<u64> {
    let [format, kind] = [Name::Format, Name::Type].map(|name| entry.value(name, values).unwrap_or(0) as u32);
    let channels = match format {
        STENCIL_INDEX..=ALPHA | LUMINANCE | RED_INTEGER..=BLUE_INTEGER => 1,
        RG | RG_INTEGER | LUMINANCE_ALPHA | DEPTH_STENCIL => 2,
        RGB | BGR | RGB_INTEGER | BGR_INTEGER | SRGB => 3,
        CMYKA => 5,
        // Also a mistake such as GL_RGBA8, which is the driver's to refuse.
        _ => 4,
    };
    let (bytes, is_packed) = type_bytes(kind).context("its `type` is none that says how large a pixel is")?;
    Ok(if is_packed { bytes } else { bytes * channels })
}

impl Interpreter {
    /// `bytes` is the length, where the call states it.
    pub(super) fn pixels(
        &mut self,
        pointer: u64,
        bytes: Option<u64>,
        reads: bool,
        entry: &Entry,
        values: &Values,
    ) -> Result<u64> {
        if self.integer(if reads { PIXEL_UNPACK_BUFFER_BINDING } else { PIXEL_PACK_BUFFER_BINDING })? != 0 {
            return self.offset(pointer, NONE);
        } else if pointer == 0 && reads && !entry.name.contains("Sub") && entry.name.contains("Image") {
            return Ok(0);
        }
        // Mesa 22.3 holds only the clipped rectangle against a stated length, and then writes it at its place in the whole.
        let has_shape = [Name::Width, Name::Type].into_iter().all(|name| entry.value(name, values).is_some());
        let store = if reads { UNPACKING } else { PACKING };
        let span = if has_shape || bytes.is_none() { self.span(store, entry, values)? } else { 0 };
        self.passed(pointer, span.max(bytes.unwrap_or(0)), reads)
    }

    fn span(&mut self, settings: [u32; 6], entry: &Entry, values: &Values) -> Result<u64> {
        let mut sides =
            [Name::Width, Name::Height, Name::Depth].map(|name| entry.value(name, values).map(u64::cast_signed));
        if let Some(query) = &entry.size_query {
            sides = [TEXTURE_WIDTH, TEXTURE_HEIGHT, TEXTURE_DEPTH].map(|name| {
                let (mut side, mut arguments) = (0i32, Values::default());
                arguments[..4].copy_from_slice(&[values[0], values[1], name.into(), &raw mut side as u64]);
                // SAFETY: a side is one value.
                unsafe { query.invoke(&arguments) };
                Some(side.into())
            });
        }
        ensure!(sides[0].is_some(), "vitro cannot tell how large the image is");
        let mut store = [0u128; 6];
        for (own, name) in store.iter_mut().zip(settings).take(if sides[2].is_some() { 6 } else { 4 }) {
            *own = self.integer(name)?.into();
        }
        let ([alignment, row_length, pixels, rows, image_height, images], pixel) =
            (store, u128::from(pixel_bytes(entry, values)?));
        let [width, height, depth] = sides.map(|side| side.unwrap_or(1).max(0) as u128);
        if width * height * depth == 0 {
            return Ok(0);
        }
        let row = (pixel * if row_length > 0 { row_length } else { width }).next_multiple_of(alignment.max(1));
        let image = row * if image_height > 0 { image_height } else { height };
        let span = (images + depth - 1) * image + (rows + height - 1) * row + (pixels + width) * pixel;
        Ok(span.min(i64::MAX as u128) as u64)
    }
}
