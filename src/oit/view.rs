//! How a scene is looked at, and the transforms that follow from it.

use anyhow::Result;
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Mat3, Mat4, UVec2, Vec2, Vec4};
use serde::{Deserialize, Serialize};

use crate::scene::{
    Bounds, Camera, ColourBy, Conditions, DEFAULT_FOV_DEGREES, Faces, PartStyles, Projection, Scene, Up,
};

/// The axes of a view that take lists, and under each value of which techniques are compared anew.
pub const CONDITIONS: [&str; 4] = ["size", "opacity", "msaa", "shading"];
const DEFAULT_BACKGROUND: [u8; 3] = [0x1b, 0x1e, 0x24];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub camera: Camera,
    pub size: UVec2,
    /// sRGB.
    pub background: [u8; 3],
    /// Replaces every material's.
    pub opacity: Option<f32>,
    pub faces: Faces,
    #[serde(default)]
    pub colour_by: ColourBy,
    /// By name. A part's opacity goes before that of the whole.
    #[serde(default)]
    pub parts: PartStyles,
    /// A part's style goes before its material's.
    #[serde(default)]
    pub materials: PartStyles,
    #[serde(default)]
    pub conditions: Conditions,
}

impl View {
    /// Those that give it again.
    pub fn as_options(&self) -> ViewOptions {
        let Self { camera, background, opacity, faces, colour_by, parts, materials, conditions, .. } = self.clone();
        let (camera, background, faces, colour_by) = (Some(camera), Some(background), Some(faces), Some(colour_by));
        ViewOptions {
            camera,
            background,
            opacity,
            faces,
            colour_by,
            parts,
            materials,
            conditions,
            ..ViewOptions::default()
        }
    }
}

/// What the user asked for. The scene supplies the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ViewOptions {
    pub opacity: Option<f32>,
    pub faces: Option<Faces>,
    pub colour_by: Option<ColourBy>,
    pub parts: PartStyles,
    pub materials: PartStyles,
    pub conditions: Conditions,
    /// Replaces all that follows but the background.
    pub camera: Option<Camera>,
    pub up: Option<Up>,
    pub background: Option<[u8; 3]>,
    pub eye: Option<DVec3>,
    pub target: Option<DVec3>,
    pub fov_degrees: Option<f64>,
}

impl ViewOptions {
    pub fn view_of(&self, scene: &Scene, size: UVec2) -> Result<View> {
        self.conditions.check()?;
        Ok(View {
            camera: self.camera.map_or_else(|| self.camera_for(scene, size), Ok)?,
            size,
            background: self.background.or(scene.background).unwrap_or(DEFAULT_BACKGROUND),
            opacity: self.opacity.or(scene.default_opacity),
            faces: self.faces.unwrap_or(scene.faces),
            colour_by: self.colour_by.unwrap_or(scene.colour_by),
            parts: self.parts.clone(),
            materials: self.materials.clone(),
            conditions: self.conditions.over(scene.conditions),
        })
    }

    fn camera_for(&self, scene: &Scene, size: UVec2) -> Result<Camera> {
        let (bounds, up) = (scene.bounds(), self.up.unwrap_or(scene.up));
        let perspective = |vertical_fov_degrees| Projection::Perspective { vertical_fov_degrees };
        let projection = perspective(self.fov_degrees.unwrap_or(DEFAULT_FOV_DEGREES));
        let mut camera = match (self.eye, scene.camera) {
            // An eye of the user's own takes nothing from the file's camera, which may be rolled or orthographic.
            (Some(eye), _) => Camera { eye, target: bounds.centre(), up: up.axis(), projection },
            (None, Some(own)) => Camera {
                up: self.up.map_or(own.up, Up::axis),
                projection: self.fov_degrees.map_or(own.projection, perspective),
                ..own
            },
            (None, None) => Camera { eye: up.three_quarter_view(), target: DVec3::ZERO, up: up.axis(), projection }
                .framing(&scene.corners(), f64::from(size.x) / f64::from(size.y)),
        };
        camera.target = self.target.unwrap_or(camera.target);
        camera.validate()?;
        Ok(camera)
    }

    /// What the user should hear about opening this scene.
    pub fn notes_on(&self, scene: &Scene) -> Vec<String> {
        let opacity = scene
            .default_opacity
            .filter(|_| self.opacity.is_none())
            .map(|opacity| format!("nothing in {} is transparent, so it is shown at opacity {opacity}", scene.name));
        scene.warnings_at(self.opacity).into_iter().chain(opacity).collect()
    }
}

/// The vertex shader's uniforms. They are composed in double precision, so a scene far from the origin loses nothing.
pub(super) struct Transforms {
    pub clip_from_scene: Mat4,
    pub view_rotation: Mat3,
    /// Gives a position's depth for sorting, which is positive and at most `far`.
    pub depth_plane: Vec4,
    pub far: f32,
    pub slope_from_clip: Vec2,
    /// From clip x, clip y and that depth back to a position.
    pub scene_from_depth: Mat4,
    /// From that depth to the depth buffer's, as `(x depth + y) / (z depth + w)`.
    pub window_from_depth: Vec4,
    /// The height of a pixel: as a share of the depth, and as a length.
    pub pixel_height: Vec2,
}

impl Transforms {
    /// Depth is reversed, and the near and far planes are fitted to the scene.
    pub fn new(view: &View, bounds: Bounds, origin: DVec3, clip_control: bool) -> Self {
        // Lengths are in units of the scene's reach, so that tiny and huge models stay within the range of floats.
        let reach = (view.camera.eye.distance(bounds.centre()) + bounds.radius()).max(f64::MIN_POSITIVE);
        let view_from_world = view.camera.view_from_world();
        let view_from_scene =
            DMat4::from_scale(DVec3::splat(1.0 / reach)) * view_from_world * DMat4::from_translation(origin);
        let distances = bounds.corners().map(|corner| -view_from_world.transform_point3(corner).z / reach);
        let nearest = distances.into_iter().fold(f64::MAX, f64::min);
        let farthest = distances.into_iter().fold(0.0, f64::max);
        let aspect = DVec2::new(f64::from(view.size.x) / f64::from(view.size.y), 1.0);
        let distance = -view_from_scene.row(2);

        let (half_extent, depth, far, z, w, window_from_depth) = match view.camera.projection {
            Projection::Perspective { vertical_fov_degrees } => {
                // Without clip control the depth buffer is in effect fixed-point, and cannot afford so near a plane.
                let near = (nearest * 0.9).max(if clip_control { 1e-8 } else { 1e-4 });
                (
                    aspect * (vertical_fov_degrees.to_radians() / 2.0).tan(),
                    distance,
                    1.01,
                    DVec4::W * near,
                    distance,
                    DVec4::new(0.0, near, 1.0, 0.0),
                )
            }
            Projection::Orthographic { half_height } => {
                let margin = (bounds.radius() / reach * 0.02).max(1e-6);
                let near = (nearest - margin).max(0.0);
                let (depth, far) = (distance - DVec4::W * near, farthest + margin - near);
                (
                    aspect * half_height / reach,
                    depth + DVec4::W * margin,
                    far + margin,
                    DVec4::W - depth / far,
                    DVec4::W,
                    DVec4::new(-1.0 / far, 1.0 + margin / far, 0.0, 1.0),
                )
            }
        };
        let z = if clip_control { z } else { 2.0 * z - w };
        let (x, y) = (view_from_scene.row(0) / half_extent.x, view_from_scene.row(1) / half_extent.y);
        let is_perspective = matches!(view.camera.projection, Projection::Perspective { .. });
        Self {
            clip_from_scene: DMat4::from_cols(x, y, z, w).transpose().as_mat4(),
            view_rotation: DMat3::from_mat4(view_from_world).as_mat3(),
            depth_plane: depth.as_vec4(),
            far: far as f32,
            scene_from_depth: DMat4::from_cols(x, y, depth, DVec4::W).transpose().inverse().as_mat4(),
            window_from_depth: window_from_depth.as_vec4(),
            pixel_height: (2.0 * half_extent.y / f64::from(view.size.y)) as f32
                * if is_perspective { Vec2::X } else { Vec2::Y },
            slope_from_clip: if is_perspective { half_extent.as_vec2() } else { Vec2::ZERO },
        }
    }
}
