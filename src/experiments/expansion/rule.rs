//! What is expanded: the inputs, and the CPU's twin of `rule.glsl`. A list is its items' words, one after another.

use glam::{DVec2, IVec2, UVec2};
use serde::Deserialize;
use strum::{Display, VariantArray};

use crate::gpu::Defines;

const COUNT_BITS: u32 = 12;
pub const LARGEST_COUNT: u32 = (1 << COUNT_BITS) - 1;
const GUARD: UVec2 = UVec2::MAX;
const CENTRE: f64 = (1 << 29) as f64;
const RADIUS: f64 = (1 << 27) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Counts {
    /// 0 to 4.
    Random,
    /// 2.
    Constant,
    /// One in 16 gives 1 to 4.
    MostlyZero,
    /// One in 1024 gives the largest count, and the rest 1.
    FewLarge,
    Zero,
    /// 0 to 2, by the distance to its neighbours.
    Curve,
}

impl Counts {
    pub fn most(self, largest: u32) -> u32 {
        match self {
            Self::Zero => 0,
            Self::Constant => 2,
            // A curve's end points also hand on its guards.
            Self::Random | Self::MostlyZero | Self::Curve => 4,
            Self::FewLarge => largest,
        }
    }

    pub fn seed(self, inputs: u32, words: usize, largest: u32) -> Vec<u32> {
        if self == Self::Curve {
            return circle(inputs);
        }
        let mut random = fastrand::Rng::with_seed(inputs.into());
        let mut list = vec![0; inputs as usize * words];
        random.fill(bytemuck::cast_slice_mut(&mut list));
        for (index, item) in list.chunks_exact_mut(words).enumerate() {
            let chance = item[0] & LARGEST_COUNT;
            let count = match self {
                Self::Random => (chance * 5) >> COUNT_BITS,
                Self::Constant => 2,
                Self::MostlyZero if chance.is_multiple_of(16) => 1 + chance / 16 % 4,
                Self::FewLarge if index == 0 || chance.is_multiple_of(1024) => largest,
                Self::FewLarge => 1,
                Self::MostlyZero | Self::Zero | Self::Curve => 0,
            };
            item[0] = item[0] - chance + count;
        }
        list
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Each item is repeated as often as its low bits say.
    Repeat { words: usize },
    /// Points split where they lie further apart than the spacing, and merge where they are closer.
    Curve,
}

impl Rule {
    pub fn words(self) -> usize {
        match self {
            Self::Repeat { words } => words,
            Self::Curve => 2,
        }
    }

    pub fn defines(self) -> Defines {
        Defines::default().with("WORDS", self.words()).flag("CURVE", self == Self::Curve)
    }

    pub fn apply(self, list: &[u32], spacing: u32) -> Vec<u32> {
        let Self::Repeat { words } = self else { return refine(bytemuck::cast_slice(list), spacing) };
        let mut outputs = Vec::with_capacity(list.len() * 2);
        for item in list.chunks_exact(words) {
            for copy in 0..item[0] & LARGEST_COUNT {
                outputs.push(item[0] & !LARGEST_COUNT | copy);
                for &word in &item[1..] {
                    outputs.push(word);
                }
            }
        }
        outputs
    }
}

/// An item of one word that repeats a letter.
pub fn repeated_letter(letter: u8, count: u32) -> u32 {
    u32::from(letter) << COUNT_BITS | count
}

pub fn letter_of(output: u32) -> char {
    char::from((output >> COUNT_BITS) as u8)
}

/// Points round a circle, between the guards that adjacency needs.
pub fn circle(points: u32) -> Vec<u32> {
    if points == 0 {
        return Vec::new();
    }
    let turn = std::f64::consts::TAU / f64::from(points.max(3) - 1);
    let on_circle = (0..points).map(|index| (DVec2::from_angle(f64::from(index) * turn) * RADIUS + CENTRE).as_uvec2());
    [GUARD].into_iter().chain(on_circle).chain([GUARD; 2]).flat_map(<[u32; 2]>::from).collect()
}

/// A curve's points, where it began as the unit circle.
pub fn curve_points(list: &[u32]) -> Vec<DVec2> {
    let points = bytemuck::cast_slice::<u32, UVec2>(list).iter().filter(|&&point| point != GUARD);
    points.map(|point| (point.as_dvec2() - CENTRE) / RADIUS).collect()
}

/// For a curve that began as a circle of `points`. The spacing halves `halvings` times, takes twice as many generations
/// to come back, and starts again.
pub fn spacing(points: u32, halvings: u32, generation: u32) -> u32 {
    let (step, halvings) = (f64::from(generation % (3 * halvings) + 1), f64::from(halvings));
    let level = step.min(halvings - (step - halvings) / 2.0);
    (1.5 * std::f64::consts::TAU * RADIUS / f64::from(points.max(1)) / level.exp2()) as u32
}

fn refine(points: &[UVec2], spacing: u32) -> Vec<u32> {
    let gap = |a: UVec2, b: UVec2| {
        let (x, y) = (a.x.abs_diff(b.x), a.y.abs_diff(b.y));
        x.max(y) + x.min(y) / 2
    };
    let rank = |point: UVec2| {
        let mixed = point.x.wrapping_mul(0x9E37_79B1).wrapping_add(point.y);
        (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA6B)
    };
    let mut refined = Vec::new();
    for (index, &point) in points.iter().enumerate() {
        if point == GUARD || points[index + 1] == GUARD {
            refined.push(point);
            continue;
        }
        let (before, after) = (points[index - 1], points[index + 1]);
        if before != GUARD && gap(before, after) < spacing && rank(point) < rank(before).min(rank(after)) {
            continue;
        }
        refined.push(point);
        if gap(point, after) > spacing {
            let (along, bend) = (after.as_ivec2() - point.as_ivec2(), (rank(point + after) >> 16) as i32 % 9 - 4);
            let aside: IVec2 = along.perp() >> 4;
            refined.push(point.wrapping_add_signed((along >> 1) + aside * bend));
        }
    }
    bytemuck::cast_slice(&refined).to_vec()
}
