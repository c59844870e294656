//! A billowing cloud of soft discs. They face every way, so the cloud looks alike from all sides.

use std::f64::consts::TAU;
use std::sync::Arc;

use fastrand::Rng;
use glam::{DVec2, DVec3, Vec2};
use image::{Rgba, RgbaImage};

use super::{Settings, between, direction, in_unit_ball};
use crate::scene::mesh::Mesh;
use crate::scene::{AlphaMode, Material, Texture, Wrap};

/// An octagon rather than a square, so that a blurred texture in a small picture adds no layers.
const PUFF_CORNERS: u32 = 8;
pub const PUFF_TRIANGLES: u32 = PUFF_CORNERS - 2;
/// From shadow to light.
pub const PALETTE: &[u32] = &[0x141a33, 0x3b3f73, 0x9a6486, 0xf59a6b, 0xfff0d6];

const BILLOWS: usize = 46;
const TOWARDS_LIGHT: DVec3 = DVec3::new(-0.62, 0.72, 0.31);

struct Billow {
    centre: DVec3,
    radius: f64,
}

pub fn smoke(settings: &Settings) -> Mesh {
    let mut rng = Rng::with_seed(settings.seed);
    let billow = |number: usize| {
        let across = (number as f64 + 0.5) / BILLOWS as f64 * 2.0 - 1.0;
        let fullness = 1.0 - 0.6 * across * across;
        let spine = DVec3::new(across * 0.95, 0.16 * (across * 2.6).sin(), 0.0);
        let centre = spine + direction(&mut rng) * between(&mut rng, 0.2, 0.42) * fullness;
        Billow { centre, radius: between(&mut rng, 0.15, 0.27) * fullness.sqrt() }
    };
    let billows: Vec<Billow> = (0..BILLOWS).map(billow).collect();
    let mut mesh = Mesh::default();
    for billow in billows.iter().cycle().take(settings.count as usize) {
        let centre = billow.centre + in_unit_ball(&mut rng) * billow.radius;
        let mut puff = disc(centre, direction(&mut rng), settings.size * between(&mut rng, 0.7, 1.3));
        let light = sunlight(centre, &billows) + between(&mut rng, -0.04, 0.04);
        puff.colours = vec![settings.colour_at(light).extend(1.0); puff.positions.len()];
        mesh.append(puff);
    }
    mesh
}

/// The share of the light that gets through the billows to a point.
fn sunlight(point: DVec3, billows: &[Billow]) -> f64 {
    let path_through = |billow: &Billow| {
        let nearest = (billow.centre - point).dot(TOWARDS_LIGHT);
        let miss_squared = billow.centre.distance_squared(point) - nearest * nearest;
        let half_chord = (billow.radius.powi(2) - miss_squared).max(0.0).sqrt();
        (nearest + half_chord).max(0.0) - (nearest - half_chord).max(0.0)
    };
    1.15 / (1.0 + 3.0 * billows.iter().map(path_through).sum::<f64>())
}

fn disc(centre: DVec3, normal: DVec3, radius: f64) -> Mesh {
    let (right, up) = normal.any_orthonormal_pair();
    let rim = (0..PUFF_CORNERS).map(|corner| DVec2::from_angle(f64::from(corner) / f64::from(PUFF_CORNERS) * TAU));
    Mesh {
        positions: rim.clone().map(|at| centre + (right * at.x + up * at.y) * radius).collect(),
        normals: vec![normal.as_vec3(); PUFF_CORNERS as usize],
        uvs: rim.map(|at| at.as_vec2() / 2.0 + 0.5).collect(),
        indices: (1..=PUFF_TRIANGLES).flat_map(|i| [0, i, i + 1]).collect(),
        ..Mesh::default()
    }
}

/// White, with alpha that fades from the middle to nearly nothing at the octagon's edge.
pub fn soft() -> Material {
    const SIDE: u32 = 64;
    let image = RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let from_middle = (Vec2::new(x as f32, y as f32) + 0.5) / SIDE as f32 * 2.0 - 1.0;
        let alpha = (1.0 - from_middle.length_squared()).max(0.0).powi(2);
        Rgba([u8::MAX, u8::MAX, u8::MAX, (alpha * 255.0).round() as u8])
    });
    let texture = Texture { image: Arc::new(image), wrap: [Wrap::Clamp; 2], nearest: false };
    Material {
        colour: [1.0, 1.0, 1.0, 0.07],
        texture: Some(texture),
        alpha_mode: AlphaMode::Blend,
        unlit: true,
        ..Material::default()
    }
}
