//! Exposure and the tone map.

use glam::{DVec3, DVec4};

use crate::scene::{Conditions, ToneMap};

/// A sample's premultiplied light and its alpha, as the screen shows them. More light never gives less.
pub fn toned(colour: DVec4, conditions: Conditions) -> DVec4 {
    let map = |x: f64| match conditions.tone_map.unwrap_or_default() {
        ToneMap::None => x,
        ToneMap::Reinhard => x / (1.0 + x),
        ToneMap::Aces => (2.51 * x * x + 0.03 * x) / (2.43 * x * x + 0.59 * x + 0.14),
    };
    let light = (colour.truncate().max(DVec3::ZERO) * f64::from(conditions.stops()).exp2()).map(map).min(DVec3::ONE);
    light.extend(colour.w.max(light.max_element()).min(1.0))
}
