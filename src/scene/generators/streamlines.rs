//! Lines that follow a flow: the ABC flow of Arnold, Beltrami and Childress, which winds them round several vortices.

use fastrand::Rng;
use glam::DVec3;

use super::{Settings, in_unit_ball};
use crate::scene::Shape;
use crate::scene::mesh::Mesh;

pub const SEGMENTS: u32 = 48;
pub const PALETTE: &[u32] = &[0x2038c8, 0x21a8ff, 0x2ee6a6, 0xffe14d, 0xff3b5c];

fn velocity(place: DVec3) -> DVec3 {
    let (DVec3 { x, y, z }, [a, b, c]) = (place * 3.0, [1.0, 0.82, 0.58]);
    DVec3::new(a * z.sin() + c * y.cos(), b * x.sin() + a * z.cos(), c * y.sin() + b * x.cos())
}

/// `size` is a line's length. Its colour tells the speed.
pub fn streamlines(settings: &Settings) -> Mesh {
    let (mut rng, step) = (Rng::with_seed(settings.seed), settings.size / f64::from(SEGMENTS));
    let mut mesh = Mesh { shape: Shape::Lines, ..Mesh::default() };
    let heading = |place| velocity(place).normalize_or_zero() * step;
    for _ in 0..settings.count {
        let first = mesh.positions.len() as u32;
        let places = std::iter::successors(Some(in_unit_ball(&mut rng) * 0.7), |&place| {
            Some(place + heading(place + heading(place) / 2.0))
        });
        mesh.positions.extend(places.take(SEGMENTS as usize + 1));
        mesh.indices.extend((first..first + SEGMENTS).flat_map(|start| [start, start + 1]));
    }
    mesh.colours = mesh
        .positions
        .iter()
        .map(|&place| settings.colour_at(velocity(place).length() / 2.0 - 0.15).extend(1.0))
        .collect();
    mesh
}
