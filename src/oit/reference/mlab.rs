//! Multi-layer alpha blending.

use glam::{DVec3, DVec4};

use super::{Field, Fragment, Pixel, layer_over};

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3, most_layers: usize) -> Pixel {
    let mut layers: Vec<(u32, DVec4)> = Vec::new();
    for fragment in fragments {
        let nearness = fragment.record.field(Field::Nearness);
        layers.insert(layers.partition_point(|&(other, _)| other > nearness), (nearness, fragment.premultiplied()));
        if let Some([(_, kept), (_, merged)]) = layers.get_mut(most_layers - 1..) {
            *kept += (1.0 - kept.w) * *merged;
        }
        layers.truncate(most_layers);
    }
    // Each fragment is rounded to 16 bits when it is stored, and again when it is merged.
    let is_bright = fragments.first().is_some_and(|own| own.record.layout.is_bright);
    let step =
        if is_bright { layers.iter().map(|(_, layer)| layer.max_element()).fold(0.0, f64::max) / 1024.0 } else { 0.0 };
    let slack = fragments.len() as f64 * 2.0 * (step + 1.0 / 65_535.0);
    Pixel::within(layers.iter().rev().map(|&(_, layer)| layer).fold(opaque, layer_over), slack)
}
