//! Where a scene is seen from, in world coordinates.

use anyhow::{Result, ensure};
use glam::{DMat4, DQuat, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::Bounds;

pub const DEFAULT_FOV_DEGREES: f64 = 40.0;
/// How much of the picture a framed model fills.
const FRAMED_SHARE: f64 = 0.88;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Up {
    #[default]
    Y,
    Z,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Projection {
    Perspective { vertical_fov_degrees: f64 },
    Orthographic { half_height: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub eye: DVec3,
    /// The point that orbiting turns about.
    pub target: DVec3,
    pub up: DVec3,
    pub projection: Projection,
}

impl Up {
    pub fn axis(self) -> DVec3 {
        match self {
            Self::Y => DVec3::Y,
            Self::Z => DVec3::Z,
        }
    }

    /// From a model's centre towards a viewer who stands in front of it, a little above and to the right.
    pub fn three_quarter_view(self) -> DVec3 {
        match self {
            Self::Y => DVec3::new(0.4, 0.28, 1.0),
            Self::Z => DVec3::new(0.4, -1.0, 0.28),
        }
    }
}

impl Camera {
    pub fn validate(&self) -> Result<()> {
        ensure!(self.eye.is_finite() && self.target.is_finite(), "the camera's eye and target must be finite");
        ensure!(self.distance().is_normal(), "the camera's eye and target are the same point, so it has no direction");
        Ok(())
    }

    pub fn distance(&self) -> f64 {
        self.eye.distance(self.target)
    }

    /// Unit vectors to the right of the picture, up it, and towards the viewer.
    fn axes(&self) -> [DVec3; 3] {
        let back = (self.eye - self.target).normalize();
        // Looking straight along `up` leaves the roll open; keep x to the right.
        let right = self.up.cross(back).try_normalize().or(DVec3::X.reject_from(back).try_normalize());
        let right = right.unwrap_or_else(|| back.any_orthonormal_vector());
        [right, back.cross(right), back]
    }

    pub fn view_from_world(&self) -> DMat4 {
        let [_, up, back] = self.axes();
        glam::dcamera::rh::view::look_to_mat4(self.eye, -back, up)
    }

    /// Half the height of what the picture shows at the target's distance.
    fn half_height(&self) -> f64 {
        match self.projection {
            Projection::Perspective { vertical_fov_degrees } => {
                self.distance() * (vertical_fov_degrees.to_radians() / 2.0).tan()
            }
            Projection::Orthographic { half_height } => half_height,
        }
    }

    /// Looks the same way, from where the points just fill a picture of this width over height.
    pub fn framing(mut self, points: &[DVec3], aspect: f64) -> Self {
        let [right, up, back] = self.axes();
        let seen = points.iter().map(|&point| DVec3::from([right, up, back].map(|axis| axis.dot(point - points[0]))));
        let (min, max) = seen.fold((DVec3::ZERO, DVec3::ZERO), |(min, max), point| (min.min(point), max.max(point)));
        let centre = points[0] + glam::DMat3::from_cols(right, up, back) * min.midpoint(max);
        let radius = if min == max { 1.0 } else { min.distance(max) / 2.0 };
        let offsets: Vec<DVec3> = points.iter().map(|&point| point - centre).collect();
        let height_of = |offset: DVec3| offset.dot(up).abs().max(offset.dot(right).abs() / aspect) / FRAMED_SHARE;
        let slope = self.half_height() / self.distance();
        let distance = match &mut self.projection {
            Projection::Perspective { .. } => {
                offsets.iter().map(|&offset| offset.dot(back) + height_of(offset) / slope).fold(radius * 0.1, f64::max)
            }
            Projection::Orthographic { half_height } => {
                *half_height = offsets.into_iter().map(height_of).fold(radius * 1e-3, f64::max);
                radius * 2.0
            }
        };
        Self { eye: centre + back * distance, target: centre, ..self }
    }

    /// Turns about the target: around `up`, then over it, stopping short of the poles.
    pub fn orbit(&mut self, radians: DVec2) {
        let ([right, _, back], pole) = (self.axes(), self.up.normalize_or(DVec3::Y));
        let from_pole = back.angle_between(pole);
        let tilt = (from_pole - radians.y).clamp(0.01, std::f64::consts::PI - 0.01) - from_pole;
        let turn = DQuat::from_axis_angle(pole, -radians.x) * DQuat::from_axis_angle(right, tilt);
        self.eye = self.target + turn * (self.eye - self.target);
    }

    /// Moves the scene across the picture, in picture heights to the right and down.
    pub fn pan(&mut self, heights: DVec2) {
        let [right, up, _] = self.axes();
        let shift = (up * heights.y - right * heights.x) * 2.0 * self.half_height();
        self.eye += shift;
        self.target += shift;
    }

    /// Makes what is at the target look `factor` times larger, as far as the scene's precision goes.
    pub fn zoom(&mut self, factor: f64, bounds: Bounds) {
        let size = self.half_height();
        let (smallest, largest) = ((bounds.radius() * 1e-5).min(size), (bounds.radius() * 1e3).max(size));
        let scale = (size / factor).clamp(smallest, largest) / size;
        match &mut self.projection {
            Projection::Perspective { .. } => self.eye = self.target + (self.eye - self.target) * scale,
            Projection::Orthographic { half_height } => *half_height *= scale,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOX: Bounds = Bounds { min: DVec3::new(1e6, -1.0, 5.0), max: DVec3::new(1e6 + 8.0, 1.0, 6.0) };

    fn camera(eye: DVec3) -> Camera {
        Camera {
            eye,
            target: DVec3::ZERO,
            up: DVec3::Y,
            projection: Projection::Perspective { vertical_fov_degrees: 90.0 },
        }
    }

    #[test]
    fn a_framed_box_fills_wide_and_tall_pictures_without_leaving_them() {
        for aspect in [0.3, 1.0, 2.5] {
            let view = camera(Up::Y.three_quarter_view()).framing(&BOX.corners(), aspect).view_from_world();
            let seen = BOX.corners().map(|corner| view.transform_point3(corner));
            let reach = seen.iter().map(|seen| (seen.x.abs() / aspect).max(seen.y.abs()) / -seen.z).fold(0.0, f64::max);
            assert!((reach - FRAMED_SHARE).abs() < 1e-6, "{aspect}: {reach}");
        }
    }

    #[test]
    fn orbit_pan_and_zoom_follow_the_pointer() {
        let mut turned = camera(DVec3::Z);
        turned.orbit(DVec2::new(std::f64::consts::FRAC_PI_2, 0.0));
        assert!(turned.eye.abs_diff_eq(-DVec3::X, 1e-9));
        turned.orbit(DVec2::new(0.0, 10.0));
        assert!(turned.eye.y > 0.999 && turned.eye.x < 0.0);

        let mut moved = camera(DVec3::Z);
        moved.pan(DVec2::new(0.5, 0.0));
        moved.zoom(2.0, BOX);
        assert!(moved.target.abs_diff_eq(-DVec3::X, 1e-9) && moved.eye.abs_diff_eq(DVec3::new(-1.0, 0.0, 0.5), 1e-9));
    }

    #[test]
    fn looking_straight_down_has_a_picture() {
        let view = camera(DVec3::Y).view_from_world();
        assert!(view.transform_point3(DVec3::X).abs_diff_eq(DVec3::new(1.0, 0.0, -1.0), 1e-9));
    }
}
