//! Plain blending into half floats.

use glam::DVec3;

use super::{Fragment, Pixel};

pub(super) fn pixel(fragments: &[Fragment], opaque: DVec3) -> Pixel {
    // Each blend is rounded, and that error fades as later layers cover it.
    let (light, slack) = fragments.iter().fold((opaque, 0.0), |(under, slack), own| {
        let (light, kept) = (own.blended(under), own.kept().max_element());
        (light, slack * kept + light.max_element().max(under.max_element()) / 512.0)
    });
    Pixel::within(light, slack)
}
