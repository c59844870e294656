//! Lines that follow a flow: Lorenz's (1963), which winds them round two vortices.

use fastrand::Rng;
use glam::DVec3;

use super::{Settings, in_unit_ball};
use crate::scene::Shape;
use crate::scene::mesh::Mesh;

pub const SEGMENTS: u32 = 64;
pub const PALETTE: &[u32] = &[0x2038c8, 0x21a8ff, 0x2ee6a6, 0xffe14d, 0xff3b5c];

/// Of the flow's own space, in which z is up.
const CENTRE: DVec3 = DVec3::new(0.0, 0.0, 25.0);
const RADIUS: f64 = 25.0;
const FASTEST: f64 = 220.0;
/// Longer steps would fly off.
const LONGEST_STEP: f64 = 0.02;

fn velocity(DVec3 { x, y, z }: DVec3) -> DVec3 {
    DVec3::new(10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z)
}

fn carried(place: DVec3, time: f64) -> DVec3 {
    let steps = (time / LONGEST_STEP).ceil();
    (0..steps as u32)
        .fold(place, |place, _| place + velocity(place + velocity(place) * time / steps / 2.0) * time / steps)
}

/// `size` is the time for which each is followed. Its colour tells the speed.
pub fn streamlines(settings: &Settings) -> Mesh {
    let (mut rng, step) = (Rng::with_seed(settings.seed), settings.size / f64::from(SEGMENTS));
    let mut mesh = Mesh { shape: Shape::Lines, ..Mesh::default() };
    for _ in 0..settings.count {
        let (first, start) = (mesh.positions.len() as u32, carried(CENTRE + in_unit_ball(&mut rng) * RADIUS, 0.4));
        for place in std::iter::successors(Some(start), |&place| Some(carried(place, step))).take(SEGMENTS as usize + 1)
        {
            let DVec3 { x, y, z } = (place - CENTRE) / RADIUS;
            mesh.positions.push(DVec3::new(x, z, -y));
            mesh.colours.push(settings.colour_at(velocity(place).length() / FASTEST).extend(1.0));
        }
        mesh.indices.extend((first..first + SEGMENTS).flat_map(|start| [start, start + 1]));
    }
    mesh
}
