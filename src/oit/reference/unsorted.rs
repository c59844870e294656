//! Plain blending into half floats.

use glam::DVec3;

use super::{Fragment, Pixel, over};

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3) -> Pixel {
    // Each blend is rounded, and that error fades as later layers cover it.
    let (light, slack) = fragments.iter().map(Fragment::light).fold((opaque, 0.0), |(under, slack), colour| {
        let light = over(under, colour);
        (light, slack * (1.0 - colour.w) + light.max_element().max(under.max_element()) / 512.0)
    });
    Pixel::within(light, slack)
}
