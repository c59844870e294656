//! Geometry made from a few numbers. Everything fits roughly within a unit radius, with y up, and a seed fixes it.

mod cards;
mod hair;
mod shapes;
mod smoke;
mod streamlines;

use anyhow::{Context, Result};
use fastrand::Rng;
use glam::{DVec3, Vec3};

use super::assembly::Assembly;
use super::colour::{self, Srgb};
use super::mesh::Mesh;
use super::{AlphaMode, Material};
use crate::text;

pub struct Generator {
    pub name: &'static str,
    /// For each of `count` items, or for the whole of a single shape.
    triangles_each: u32,
    kind: Kind,
}

enum Kind {
    Shape(fn() -> Mesh),
    Crowd { make: fn(&Settings) -> Mesh, material: fn() -> Material, count: u32, size: f64, palette: &'static [u32] },
}

#[derive(Default)]
pub struct Settings {
    pub count: u32,
    pub size: f64,
    pub seed: u64,
    pub palette: Vec<Srgb>,
}

const SPECTRUM: &[u32] = &[0xff3b5c, 0xff9f1c, 0xffe14d, 0x2ee6a6, 0x21a8ff, 0x9b5cff];

static ALL: [Generator; 11] = [
    Generator { name: "pane", triangles_each: shapes::PANE_TRIANGLES, kind: Kind::Shape(shapes::pane) },
    Generator { name: "sphere", triangles_each: shapes::SPHERE.triangles(), kind: Kind::Shape(shapes::sphere) },
    Generator { name: "knot", triangles_each: shapes::KNOT.triangles(), kind: Kind::Shape(shapes::knot) },
    Generator {
        name: "spheres",
        triangles_each: shapes::BUBBLE.triangles(),
        kind: Kind::Crowd { make: shapes::spheres, material: tinted_glass, count: 140, size: 0.17, palette: SPECTRUM },
    },
    Generator {
        name: "shells",
        triangles_each: shapes::SHELL.triangles(),
        kind: Kind::Crowd { make: shapes::shells, material: tinted_glass, count: 6, size: 0.09, palette: SPECTRUM },
    },
    Generator {
        name: "hair",
        triangles_each: hair::STRAND.triangles(),
        kind: Kind::Crowd {
            make: hair::hair,
            material: tinted_glass,
            count: 9600,
            size: 0.013,
            palette: hair::PALETTE,
        },
    },
    Generator {
        name: "smoke",
        triangles_each: smoke::PUFF_TRIANGLES,
        kind: Kind::Crowd {
            make: smoke::smoke,
            material: smoke::soft,
            count: 24000,
            size: 0.068,
            palette: smoke::PALETTE,
        },
    },
    Generator {
        name: "stack",
        triangles_each: cards::CARD_TRIANGLES,
        kind: Kind::Crowd { make: cards::stack, material: tinted_glass, count: 32, size: 0.8, palette: SPECTRUM },
    },
    Generator {
        name: "fan",
        triangles_each: cards::CARD_TRIANGLES,
        kind: Kind::Crowd { make: cards::fan, material: tinted_glass, count: 5, size: 0.85, palette: SPECTRUM },
    },
    Generator {
        name: "tiles",
        triangles_each: cards::CARD_TRIANGLES,
        kind: Kind::Crowd { make: cards::stack, material: cards::tiled, count: 4, size: 0.8, palette: SPECTRUM },
    },
    Generator {
        name: "streamlines",
        triangles_each: 2 * streamlines::SEGMENTS,
        kind: Kind::Crowd {
            make: streamlines::streamlines,
            material: tinted_glass,
            count: 400,
            size: 0.8,
            palette: streamlines::PALETTE,
        },
    },
];

impl Generator {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = ALL.iter().find(|generator| generator.name.eq_ignore_ascii_case(name));
        found.with_context(|| text::unknown("generator", name, &ALL.each_ref().map(|generator| generator.name)))
    }

    /// `None` for a single shape, which has no settings.
    pub fn defaults(&self) -> Option<Settings> {
        let Kind::Crowd { count, size, palette, .. } = self.kind else { return None };
        Some(Settings { count, size, seed: 1, palette: palette.iter().copied().map(Srgb::from_hex).collect() })
    }

    pub fn triangle_count(&self, settings: &Settings) -> u64 {
        u64::from(self.triangles_each) * u64::from(settings.count.max(1))
    }

    pub fn generate(&self, settings: &Settings) -> Assembly {
        let mut made = Assembly::default();
        match self.kind {
            Kind::Shape(make) => made.add(self.name, make(), Material { colour: colour::PLAIN, ..Material::default() }),
            Kind::Crowd { make, material, .. } => made.add(self.name, make(settings), material()),
        }
        made
    }
}

fn tinted_glass() -> Material {
    Material { colour: [1.0, 1.0, 1.0, 0.3], alpha_mode: AlphaMode::Blend, ..Material::default() }
}

impl Settings {
    /// The palette as a gradient from 0 to 1, in linear light.
    fn colour_at(&self, along: f64) -> Vec3 {
        let last = self.palette.len() - 1;
        let place = along.clamp(0.0, 1.0) as f32 * last as f32;
        let [below, above] = [place as usize, place as usize + 1].map(|i| self.palette[i.min(last)].to_linear());
        below.lerp(above, place.fract())
    }
}

/// A sheet of quads, over which `u` and `v` each run from 0 to 1.
#[derive(Clone, Copy)]
struct Grid {
    columns: u32,
    rows: u32,
}

impl Grid {
    const fn triangles(self) -> u32 {
        2 * self.columns * self.rows
    }

    /// `point` gives a position and its normal. The front is the side from which `u` runs right and `v` up.
    fn mesh(self, point: impl Fn(f64, f64) -> (DVec3, DVec3)) -> Mesh {
        let Self { columns, rows } = self;
        let mut mesh = Mesh::default();
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let (position, normal) = point(f64::from(column) / f64::from(columns), f64::from(row) / f64::from(rows));
            let (here, above) = (mesh.positions.len() as u32, mesh.positions.len() as u32 + columns + 1);
            mesh.positions.push(position);
            mesh.normals.push(normal.as_vec3());
            if row < rows && column < columns {
                mesh.indices.extend([here, here + 1, above + 1, here, above + 1, above]);
            }
        }
        mesh
    }
}

fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

fn direction(rng: &mut Rng) -> DVec3 {
    let (height, (sin, cos)) = (between(rng, -1.0, 1.0), (rng.f64() * std::f64::consts::TAU).sin_cos());
    let radius = (1.0 - height * height).sqrt();
    DVec3::new(radius * cos, height, radius * sin)
}

fn in_unit_ball(rng: &mut Rng) -> DVec3 {
    direction(rng) * rng.f64().cbrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generators_make_what_they_declare_and_face_their_normals() {
        for generator in &ALL {
            let settings = generator.defaults().map(|defaults| Settings { count: 3, ..defaults }).unwrap_or_default();
            let made = generator.generate(&settings);
            assert_eq!(made.triangle_count(), generator.triangle_count(&settings), "{}", generator.name);
            if ["hair", "streamlines"].contains(&generator.name) {
                continue;
            }
            let mesh = &made.pieces[0].mesh;
            for corners in mesh.indices.as_chunks::<3>().0 {
                let [a, b, c] = corners.map(|index| mesh.positions[index as usize]);
                let facing = (b - a).cross(c - a).dot(mesh.normals[corners[0] as usize].into());
                assert!(facing > -1e-12, "{}", generator.name);
            }
        }
    }
}
