//! Flat squares arranged to trouble transparency techniques. Each arrangement is a single mesh.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use fastrand::Rng;
use glam::{DQuat, DVec2, DVec3};
use image::{Rgba, RgbaImage};

use super::{Settings, between};
use crate::scene::mesh::Mesh;
use crate::scene::{AlphaMode, Material, Texture, Wrap};

pub const CARD_TRIANGLES: u32 = 2;

/// Parallel to x and y, coloured from the front to the back, each a little turned.
pub fn stack(settings: &Settings) -> Mesh {
    shuffled(settings, |along, _| (DVec3::Z * (1.0 - 2.0 * along), DQuat::from_rotation_z(along * PI / 2.0)))
}

/// Around the y axis, each cutting through the others.
pub fn fan(settings: &Settings) -> Mesh {
    shuffled(settings, |along, rng| {
        let turn = DQuat::from_rotation_y(along * PI) * DQuat::from_rotation_x(between(rng, -0.3, 0.3));
        (DVec3::new((along * TAU).cos(), 0.0, (along * TAU).sin()) * 0.1, turn)
    })
}

/// `place` gives the centre and turn of the card at a share of the way along the palette.
fn shuffled(settings: &Settings, place: impl Fn(f64, &mut Rng) -> (DVec3, DQuat)) -> Mesh {
    let (mut rng, mut mesh) = (Rng::with_seed(settings.seed), Mesh::default());
    let mut numbers: Vec<u32> = (0..settings.count).collect();
    rng.shuffle(&mut numbers);
    for number in numbers {
        let along = (f64::from(number) + 0.5) / f64::from(settings.count);
        let (centre, turn) = place(along, &mut rng);
        let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(DVec2::from);
        mesh.append(Mesh {
            positions: corners.map(|at| centre + turn * at.extend(0.0) * settings.size).into(),
            normals: vec![(turn * DVec3::Z).as_vec3(); 4],
            uvs: corners.map(|at| at.as_vec2() / 2.0 + 0.5).into(),
            colours: vec![settings.colour_at(along).extend(1.0); 4],
            indices: vec![0, 1, 2, 0, 2, 3],
            ..Mesh::default()
        });
    }
    mesh
}

/// White tiles of alpha 0, 0.5 and 1.
pub fn tiled() -> Material {
    let tile = |x: u32, y: u32| Rgba([u8::MAX, u8::MAX, u8::MAX, [0, 128, 255][(x + y) as usize % 3]]);
    let texture = Texture { image: Arc::new(RgbaImage::from_fn(6, 6, tile)), wrap: [Wrap::Clamp; 2], nearest: true };
    Material { texture: Some(texture), alpha_mode: AlphaMode::Blend, unlit: true, ..Material::default() }
}
