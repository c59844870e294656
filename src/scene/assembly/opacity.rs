//! Which of a model's pieces let light through, which is known only once their images are decoded.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use image::RgbaImage;

use super::{Assembly, Piece, Surface};
use crate::scene::maps::{Decoder, Maps};
use crate::scene::{AlphaMode, BlendMode};

pub const TAKEN_AS_OPAQUE: &str = "its alpha is 0 throughout, which exporters write for opaque, so it is taken as 1";

impl Assembly {
    /// Decodes a model's images, and settles what depends on whether it lets light through.
    pub fn decode_maps(&mut self) -> Result<()> {
        let mut decoder = Decoder::default();
        for Piece { surface, .. } in &mut self.pieces {
            decoder.apply(&surface.maps, &mut surface.material)?;
        }
        self.pieces.iter_mut().for_each(|piece| piece.surface.maps = Maps::default());
        decoder.warnings.into_iter().for_each(|warning| self.warn(warning));
        if self.is_invisible() {
            self.warnings.push(TAKEN_AS_OPAQUE.into());
            self.drop_zero_alphas();
        }
        // What the user makes transparent is seen from both sides, as in an X-ray.
        for (transparent, piece) in Vec::from_iter(self.transparent_pieces()).into_iter().zip(&mut self.pieces) {
            piece.surface.material.one_sided &= transparent;
        }
        Ok(())
    }

    pub(super) fn is_invisible(&self) -> bool {
        // Many pieces may share one large image.
        let mut scanned = HashMap::new();
        self.pieces.iter().all(|Piece { surface: Surface { material, .. }, mesh, .. }| {
            let mut is_clear = |image| *scanned.entry(Arc::as_ptr(image)).or_insert_with(|| is_clear(image));
            let mut has_no_alpha = || mesh.is_clear() || material.images().any(&mut is_clear);
            match material.alpha_mode {
                AlphaMode::Opaque => false,
                AlphaMode::Mask { cutoff } => {
                    material.colour[3] == 0.0 || cutoff > 1.0 || cutoff > 0.0 && has_no_alpha()
                }
                AlphaMode::Blend => material.colour[3] == 0.0 || has_no_alpha(),
            }
        })
    }

    /// Each source of alpha that is zero all over becomes one, and the others stay.
    fn drop_zero_alphas(&mut self) {
        let (mut images, mut meshes) = (HashMap::new(), HashMap::new());
        for Piece { surface: Surface { material, .. }, mesh, .. } in &mut self.pieces {
            if material.colour[3] == 0.0 {
                material.colour[3] = 1.0;
            }
            if matches!(material.alpha_mode, AlphaMode::Mask { cutoff } if cutoff > 1.0) {
                material.alpha_mode = AlphaMode::Opaque;
            }
            // Each entry holds its original, whose address is then not used again.
            for texture in material.texture.iter_mut().chain(material.mask.iter_mut().map(|(mask, _)| mask)) {
                let [_, opaque] = images.entry(Arc::as_ptr(&texture.image)).or_insert_with(|| {
                    let mut own = Arc::clone(&texture.image);
                    if is_clear(&own) {
                        Arc::make_mut(&mut own).pixels_mut().for_each(|pixel| pixel[3] = u8::MAX);
                    }
                    [Arc::clone(&texture.image), own]
                });
                texture.image = Arc::clone(opaque);
            }
            let [_, opaque] = meshes.entry(Rc::as_ptr(mesh)).or_insert_with(|| {
                let mut own = Rc::clone(mesh);
                if own.is_clear() {
                    Rc::make_mut(&mut own).colours.iter_mut().for_each(|colour| colour.w = 1.0);
                }
                [Rc::clone(mesh), own]
            });
            *mesh = Rc::clone(opaque);
        }
    }

    /// For each piece, whether any of it lets light through.
    pub fn transparent_pieces(&self) -> impl Iterator<Item = bool> {
        // Many pieces may share one large image.
        let mut image_has_alpha = HashMap::new();
        self.pieces.iter().map(move |Piece { surface: Surface { material, .. }, mesh, .. }| {
            let mut has_alpha = |image: &Arc<RgbaImage>| {
                let scan = || image.pixels().any(|pixel| pixel[3] < u8::MAX);
                *image_has_alpha.entry(Arc::as_ptr(image)).or_insert_with(scan)
            };
            match material.alpha_mode {
                _ if material.blend != BlendMode::Over => true,
                AlphaMode::Opaque => false,
                _ if material.colour[3] < 1.0 => true,
                AlphaMode::Mask { .. } => material.mask.as_ref().is_some_and(|(mask, _)| has_alpha(&mask.image)),
                AlphaMode::Blend => mesh.has_alpha() || material.images().any(has_alpha),
            }
        })
    }
}

fn is_clear(image: &Arc<RgbaImage>) -> bool {
    image.pixels().all(|pixel| pixel[3] == 0)
}
