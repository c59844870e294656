//! Exposure and the tone map.

use glam::{DVec3, DVec4};

use crate::scene::{Conditions, ToneMap};

/// A sample's premultiplied light and its alpha, as the screen shows them. More light never gives less.
pub fn toned(colour: DVec4, conditions: Conditions, has_modes: bool) -> DVec4 {
    let map = |x: f64| match conditions.tone_map.unwrap_or_default() {
        ToneMap::None => x,
        ToneMap::Reinhard => x / (1.0 + x),
        ToneMap::Aces => (2.51 * x * x + 0.03 * x) / (2.43 * x * x + 0.59 * x + 0.14),
    };
    let light = colour.truncate().max(DVec3::ZERO);
    let alpha = colour.w.max(if has_modes { light.max_element() } else { 0.0 }).clamp(0.0, 1.0);
    let straight = (light / alpha.max(1e-6) * f64::from(conditions.stops()).exp2()).map(map).min(DVec3::ONE);
    straight.extend(1.0) * alpha
}
