//! The scenes that speed is judged on, as OBJ files. All are seen from 0,0,3.

use std::fmt::Write;
use std::path::Path;

use fastrand::Rng;
use glam::{Vec2, Vec3};

type Quad = [Vec3; 4];

pub const NAMES: [&str; 3] = ["shallow", "hair", "deep"];
/// `deep` with a tenth of its cards.
pub const TENTH: &str = "tenth";

pub fn write(folder: &Path, name: &str, seed: u64) -> std::io::Result<()> {
    let random = &mut Rng::with_seed(seed);
    let quads: Vec<Quad> = match name {
        "shallow" => (0..700).map(|_| card(random, 0.6, 0.1)).collect(),
        "hair" => (0..9000).flat_map(|_| strand(random)).collect(),
        _ => (0..if name == TENTH { 3000 } else { 30_000 }).map(|_| card(random, 0.42, 0.055)).collect(),
    };
    let mut text = String::new();
    for Vec3 { x, y, z } in quads.iter().flatten() {
        let _ = writeln!(text, "v {x:.6} {y:.6} {z:.6}");
    }
    for [a, b, c, d] in (0..quads.len()).map(|quad| [1, 2, 3, 4].map(|corner| quad * 4 + corner)) {
        let _ = writeln!(text, "f {a} {b} {c}\nf {a} {c} {d}");
    }
    std::fs::write(folder.join(format!("{name}.obj")), text)
}

fn normal(random: &mut Rng) -> Vec3 {
    let mut one = || (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (std::f32::consts::TAU * random.f32()).cos();
    Vec3::new(one(), one(), one())
}

/// A tilted square in a cloud that is 1.6 times as wide as it is tall.
fn card(random: &mut Rng, spread: f32, half_side: f32) -> Quad {
    let centre = (normal(random).truncate() * Vec2::new(1.6, 1.0) * spread).extend(random.f32() * 1.6 - 0.8);
    let slope = normal(random).truncate() * 0.5;
    let offsets = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|corner| Vec2::from(corner) * half_side);
    offsets.map(|offset| centre + offset.extend(offset.dot(slope)))
}

/// A ribbon of 40 quads that wanders outwards from a small ball.
fn strand(random: &mut Rng) -> Vec<Quad> {
    const STEPS: usize = 40;
    let (mut drift, across) = (normal(random), normal(random));
    let mut position = drift.normalize() * 0.2;
    let edge = |_| {
        drift += normal(random) * 0.35;
        position += drift.normalize() * 1.1 / STEPS as f32;
        let half_width = drift.cross(across).normalize() * 0.006;
        [position - half_width, position + half_width]
    };
    let edges: Vec<[Vec3; 2]> = (0..=STEPS).map(edge).collect();
    edges.windows(2).map(|pair| [pair[0][0], pair[0][1], pair[1][1], pair[1][0]]).collect()
}
