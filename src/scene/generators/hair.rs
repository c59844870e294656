//! A ball of hair: thin ribbons, gathered in curling locks.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DQuat, DVec3};

use super::{Grid, Settings, between, direction, in_unit_ball};
use crate::scene::mesh::Mesh;

pub const STRAND: Grid = Grid { columns: 1, rows: 20 };
/// From root to tip.
pub const PALETTE: &[u32] = &[0x3a1260, 0xa3216e, 0xf2542d, 0xffb347, 0xfff1c9];

const LOCKS: u32 = 56;
const ROOT_RADIUS: f64 = 0.1;
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

struct Lock {
    root: DVec3,
    length: f64,
    curl_phase: f64,
    colour_shift: f64,
}

impl Lock {
    /// The middle of the lock, from 0 at the root to 1 at the tip.
    fn at(&self, along: f64) -> DVec3 {
        let swirl = DQuat::from_axis_angle(DVec3::new(0.2, 0.35, 1.0).normalize(), -1.1 * along * along);
        let (east, north) = self.root.any_orthonormal_pair();
        let (sin, cos) = (self.curl_phase + along * 1.1 * TAU).sin_cos();
        swirl * (self.root * (ROOT_RADIUS + self.length * along) + (east * cos + north * sin) * 0.07 * along)
    }
}

pub fn hair(settings: &Settings) -> Mesh {
    let mut rng = Rng::with_seed(settings.seed);
    let lock = |number: u32| {
        // A Fibonacci spiral spreads the roots evenly.
        let height = 1.0 - (2.0 * f64::from(number) + 1.0) / f64::from(LOCKS);
        let root =
            DQuat::from_rotation_y(f64::from(number) * GOLDEN_ANGLE) * DVec3::new(height.acos().sin(), height, 0.0);
        let (length, colour_shift) = (between(&mut rng, 0.8, 1.02), between(&mut rng, -0.1, 0.1));
        Lock { root, length, curl_phase: rng.f64() * TAU, colour_shift }
    };
    let locks: Vec<Lock> = (0..LOCKS).map(lock).collect();
    let mut mesh = Mesh::default();
    for lock in locks.iter().cycle().take(settings.count as usize) {
        mesh.append(strand(lock, settings, &mut rng));
    }
    mesh
}

fn strand(lock: &Lock, settings: &Settings, rng: &mut Rng) -> Mesh {
    let (offset, stray, side) = (in_unit_ball(rng), direction(rng) * 0.16 * rng.f64().powi(4), direction(rng));
    let (reach, shift) = (between(rng, 0.7, 1.0), lock.colour_shift + between(rng, -0.08, 0.08));
    let centre = |v: f64| lock.at(v * reach) + offset * (0.045 + 0.12 * v - 0.13 * v * v) + stray * v * v;
    let mut mesh = STRAND.mesh(|u, v| {
        let along = (centre(v + 1e-3) - centre(v)).normalize();
        let across = along.cross(side).normalize_or_zero() * settings.size * (1.0 - 0.85 * v.powi(3));
        // Shading follows the lock's roundness rather than each ribbon's twist.
        let normal = offset.reject_from_normalized(along) + centre(v).normalize_or_zero() * 0.6;
        (centre(v) + across * (u - 0.5), normal)
    });
    let colour = |row: u32| settings.colour_at(f64::from(row) / f64::from(STRAND.rows) * reach + shift).extend(1.0);
    mesh.colours = (0..=STRAND.rows).flat_map(|row| [colour(row); 2]).collect();
    mesh
}
