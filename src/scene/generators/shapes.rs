//! Sheets, spheres and other smooth surfaces.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use fastrand::Rng;
use glam::{DQuat, DVec2, DVec3};

use super::{Grid, Settings, between, direction, in_unit_ball};
use crate::scene::mesh::Mesh;

const CORNER_STEPS: u32 = 8;
pub const PANE_TRIANGLES: u32 = 4 * (CORNER_STEPS + 1) - 2;
pub const SPHERE: Grid = Grid { columns: 96, rows: 48 };
pub const BUBBLE: Grid = Grid { columns: 48, rows: 24 };
pub const SHELL: Grid = Grid { columns: 160, rows: 80 };
pub const KNOT: Grid = Grid { columns: 32, rows: 320 };

/// A square from -1 to 1 in x and y, with rounded corners.
pub fn pane() -> Mesh {
    const ROUNDING: f64 = 0.08;
    let corner = |quarter: u32| {
        let turn = DVec2::from_angle(f64::from(quarter) * FRAC_PI_2);
        (0..=CORNER_STEPS).map(move |step| {
            let outward = DVec2::from_angle(f64::from(step) / f64::from(CORNER_STEPS) * FRAC_PI_2);
            turn.rotate(DVec2::splat(1.0 - ROUNDING) + outward * ROUNDING).extend(0.0)
        })
    };
    let indices = (1..=PANE_TRIANGLES).flat_map(|i| [0, i, i + 1]).collect();
    Mesh { positions: (0..4).flat_map(corner).collect(), indices, ..Mesh::default() }
}

pub fn sphere() -> Mesh {
    ball(SPHERE, DVec3::ZERO, 1.0)
}

/// A trefoil, lying in x and y.
pub fn knot() -> Mesh {
    const TUBE_RADIUS: f64 = 0.17;
    let centre = |t: f64| {
        DVec3::new(t.sin() + 2.0 * (2.0 * t).sin(), t.cos() - 2.0 * (2.0 * t).cos(), -1.2 * (3.0 * t).sin()) * 0.28
    };
    KNOT.mesh(|u, v| {
        let along = (centre(v * TAU + 1e-4) - centre(v * TAU - 1e-4)).normalize();
        let normal = DQuat::from_axis_angle(along, u * TAU) * along.cross(DVec3::Z).normalize();
        (centre(v * TAU) + normal * TUBE_RADIUS, normal)
    })
}

/// A ring of overlapping spheres, coloured by their place around it.
pub fn spheres(settings: &Settings) -> Mesh {
    let mut rng = Rng::with_seed(settings.seed);
    let mut mesh = Mesh::default();
    // Drawn in no useful order, as a real scene would be.
    let mut places: Vec<u32> = (0..settings.count).collect();
    rng.shuffle(&mut places);
    for place in places {
        let along = f64::from(place) / f64::from(settings.count);
        let (sin, cos) = (along * TAU).sin_cos();
        let centre = DVec3::new(sin, 0.0, cos) * 0.75 + in_unit_ball(&mut rng) * 0.24;
        let radius = settings.size * (0.3 + 0.9 * rng.f64().powi(2));
        let mut bubble = ball(BUBBLE, centre, radius);
        let colour = settings.colour_at(along + between(&mut rng, -0.1, 0.1));
        bubble.colours = vec![colour.extend(1.0); bubble.positions.len()];
        mesh.append(bubble);
    }
    mesh
}

/// Closed, rippled surfaces, one within another, coloured from the inside out.
pub fn shells(settings: &Settings) -> Mesh {
    let mut rng = Rng::with_seed(settings.seed);
    let waves: [(DVec3, f64); 7] = std::array::from_fn(|_| (direction(&mut rng) * 7.0, rng.f64() * TAU));
    let mut mesh = Mesh::default();
    for layer in (0..settings.count).rev() {
        let outward = f64::from(layer + 1) / f64::from(settings.count);
        // The ripples drift only slowly from layer to layer, so that layers do not cross.
        let surface = |towards: DVec3| {
            let ripple: f64 = waves.iter().map(|(wave, phase)| (wave.dot(towards) + phase + outward).sin()).sum();
            towards * (0.16 + 0.8 * outward) * (ripple * settings.size * outward / 2.0).exp()
        };
        let mut shell = SHELL.mesh(|u, v| {
            let towards = on_unit_sphere(u, v);
            let (east, north) = towards.any_orthonormal_pair();
            let [east, north] =
                [east, north].map(|step| surface((towards + step * 1e-4).normalize()) - surface(towards));
            (surface(towards), east.cross(north).normalize_or(towards))
        });
        let colour = settings.colour_at(f64::from(layer) / f64::from((settings.count - 1).max(1)));
        // Outer layers are fainter, or they would hide the rest.
        shell.colours = vec![colour.extend(0.2_f32.powf(outward as f32)); shell.positions.len()];
        mesh.append(shell);
    }
    mesh
}

fn ball(grid: Grid, centre: DVec3, radius: f64) -> Mesh {
    grid.mesh(|u, v| (centre + on_unit_sphere(u, v) * radius, on_unit_sphere(u, v)))
}

fn on_unit_sphere(u: f64, v: f64) -> DVec3 {
    // `fract` closes the seam exactly.
    let ((sin, cos), (radius, depth)) = ((u.fract() * TAU).sin_cos(), (v * PI).sin_cos());
    DVec3::new(radius * sin, -depth, radius * cos)
}
