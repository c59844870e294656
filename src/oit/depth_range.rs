//! The depths that a scene spans, for techniques that weight fragments by where they lie. Mirrors
//! `oit/depth_range.glsl`.

use glam::Vec2;

use super::surfaces::Surfaces;
use super::view::View;
use crate::gpu::Call;
use crate::scene::Projection;

/// With the eye inside the scene, nearer depths than this share of the farthest count as equal.
const NEAREST_SHARE: f32 = 1e-4;

#[derive(Clone, Copy, Default)]
pub(super) struct DepthRange {
    near: f32,
    far: f32,
    perspective: bool,
}

impl DepthRange {
    pub fn of(surfaces: &Surfaces, view: &View) -> Self {
        let depths = surfaces.corner_depths(view);
        let far = depths.into_iter().fold(1e-20, f32::max);
        // A flat scene seen face on still needs a range.
        let near = depths.into_iter().fold(far, f32::min).clamp(far * NEAREST_SHARE, far * 0.99);
        Self { near, far, perspective: matches!(view.camera.projection, Projection::Perspective { .. }) }
    }

    pub fn bind(self, call: &mut Call) {
        call.uniform("u_depth_range", Vec2::new(self.near, self.far)).uniform("u_perspective", self.perspective);
    }

    pub fn share(self, depth: f32) -> f64 {
        let [depth, near, far] = [depth, self.near, self.far].map(f64::from);
        ((depth - near) / (far - near)).clamp(0.0, 1.0)
    }

    pub fn warped_share(self, depth: f32) -> f64 {
        if !self.perspective {
            return self.share(depth);
        }
        let [depth, near, far] = [depth, self.near, self.far].map(f64::from);
        (depth / near).max(1.0).log(far / near).min(1.0)
    }
}
