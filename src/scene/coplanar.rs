//! Finds triangles that overlap in one plane, as sprites and decals do. No depth can order those.

use std::cmp::Reverse;

use glam::{DVec2, DVec3, DVec4, Vec3};
use static_aabb2d_index::StaticAABB2DIndexBuilder;

/// How far single precision may move a vertex, as a share of its distance from the origin.
const ROUNDING: f64 = 2e-6;
/// The same for a coordinate that all of a triangle's corners share. Sheets that close were placed there on purpose.
const ROUNDING_ALONG_AN_AXIS: f64 = 2.4e-7;
/// Coordinates that are rounder than this share of the scene were typed that way.
const COARSEST_GRID: f64 = 1e-3;
/// Normals are grouped in cells, whose edges lie far from the axes and the usual angles.
const CELLS_A_UNIT: f64 = 12.3;
/// Each triangle is tried against this many others, so that a pile of sprites or a fan takes no longer than its size.
const MOST_NEIGHBOURS: usize = 64;
const MOST_PLANES_TO_JOIN: usize = 16;

/// Triangles that overlap one another in one plane, directly or through others.
pub struct Overlap {
    pub triangles: Vec<u32>,
    /// With a normal of unit length. `None` if the group drifts out of any one plane.
    pub plane: Option<DVec4>,
}

struct Triangle {
    corners: [DVec3; 3],
    /// The same for both windings.
    normal: DVec3,
    twice_area: f64,
    /// How far from its plane a point may be, and still lie in it.
    tolerance: f64,
    /// The part of that which allows for its file's rounding.
    allowance: f64,
    reach: f64,
}

impl Triangle {
    /// `None` if it has no area.
    fn new(corners: [DVec3; 3], grid: f64) -> Option<Self> {
        let [a, b, c] = corners;
        let (across, reach) = ((b - a).cross(c - a), a.abs().max(b.abs()).max(c.abs()).max_element());
        let normal = across.try_normalize()? * across.dot(DVec3::new(0.31, 0.47, 0.83)).signum();
        let shared = (0..3).find(|&axis| a[axis] == b[axis] && a[axis] == c[axis]);
        let allowance = if shared.is_some() { 0.0 } else { 3.0 * grid };
        let tolerance = shared.map_or(ROUNDING * reach, |axis| ROUNDING_ALONG_AN_AXIS * a[axis].abs()) + allowance;
        Some(Self { corners, normal, twice_area: across.length(), tolerance, allowance, reach })
    }

    /// The least and the most that its plane's distance from the origin may be. A small triangle's normal is uncertain.
    fn offsets(&self) -> [f64; 2] {
        let [a, b, c] = self.corners;
        let height = self.twice_area / a.distance(b).max(b.distance(c)).max(c.distance(a));
        let is_exact = self.normal.abs().max_element() == 1.0;
        let doubt = self.tolerance * if is_exact { 1.0 } else { (1.0 + self.reach / height).min(500.0) };
        [self.normal.dot(a) - doubt, self.normal.dot(a) + doubt]
    }

    fn shares_plane_with(&self, other: &Self) -> bool {
        let (larger, smaller) = if self.twice_area >= other.twice_area { (self, other) } else { (other, self) };
        // Scanned meshes have many small folds, and with the allowance one or another would seem flat.
        let is_fold = self.corners.iter().filter(|corner| other.corners.contains(corner)).count() == 2;
        let [own, others] = [self, other].map(|own| own.tolerance - if is_fold { own.allowance } else { 0.0 });
        smaller.lies_in(larger.normal.extend(-larger.normal.dot(larger.corners[0])), own.max(others))
    }

    fn lies_in(&self, plane: DVec4, tolerance: f64) -> bool {
        self.corners.iter().all(|corner| plane.dot(corner.extend(1.0)).abs() <= tolerance)
    }

    /// Seen along an axis.
    fn outline(&self, axis: usize) -> [DVec2; 3] {
        self.corners.map(|corner| DVec2::new(corner[(axis + 1) % 3], corner[(axis + 2) % 3]))
    }

    /// Triangles that only touch do not.
    fn overlaps(&self, other: &Self, axis: usize) -> bool {
        let margin = (ROUNDING * self.reach.max(other.reach)).max(self.tolerance);
        let has_edge_before = |own: [DVec2; 3], other: [DVec2; 3]| {
            (0..3).any(|corner| {
                let (start, edge) = (own[corner], own[(corner + 1) % 3] - own[corner]);
                let inwards = edge.perp() * edge.perp_dot(own[(corner + 2) % 3] - start).signum() / edge.length();
                other.iter().all(|point| inwards.dot(point - start) <= margin)
            })
        };
        let (own, other) = (self.outline(axis), other.outline(axis));
        !has_edge_before(own, other) && !has_edge_before(other, own)
    }
}

/// The step to which a file has rounded these positions before they were moved by `origin`: that of six decimals, of seven
/// digits or of single precision, if all of them lie on it.
pub fn grid_of(positions: impl Iterator<Item = Vec3> + Clone, origin: DVec3, scene_radius: f64) -> f64 {
    let steps: [fn(f64) -> f64; 3] =
        [|_| 1e-6, |size| 10f64.powf(size.log10().floor() - 6.0), |size| 2f64.powf(size.log2().floor() - 23.0)];
    let coordinates = positions.flat_map(|own| (0..3).map(move |axis| (f64::from(own[axis]), origin[axis])));
    let coarsest = |step_at: fn(f64) -> f64| {
        coordinates.clone().try_fold(0.0, |coarsest: f64, (own, origin)| {
            let (written, noise) = (own + origin, own.abs() * f64::from(f32::EPSILON));
            let step = step_at(written.abs().max(1e-30));
            ((written - (written / step).round() * step).abs() <= noise + step * 1e-6).then_some(coarsest.max(step))
        })
    };
    steps.into_iter().filter_map(coarsest).filter(|&step| step <= scene_radius * COARSEST_GRID).fold(0.0, f64::max)
}

/// `corners_of` gives the positions of each of so many triangles, and their [`grid_of`].
pub fn overlaps(count: u32, corners_of: impl Fn(u32) -> ([Vec3; 3], f64)) -> Vec<Overlap> {
    let triangle = |number| {
        let (corners, grid) = corners_of(number);
        Triangle::new(corners.map(Vec3::as_dvec3), grid)
    };
    let keyed = |number| {
        let own = triangle(number)?;
        let [x, y, z] = (own.normal * CELLS_A_UNIT).round().to_array().map(|cell| cell as i8 as u8);
        Some((u32::from_le_bytes([x, y, z, 0]), own.offsets(), number))
    };
    let mut by_plane = Vec::from_iter((0..count).filter_map(keyed));
    by_plane.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1[0].total_cmp(&b.1[0])));
    let mut farthest = f64::MIN;
    let alike = by_plane.chunk_by_mut(|last, next| {
        let reached = std::mem::replace(&mut farthest, f64::MIN).max(last.1[1]);
        (last.0 == next.0 && next.1[0] <= reached).then(|| farthest = reached).is_some()
    });
    let candidates = alike.filter(|alike| alike.len() > 1);
    candidates
        .flat_map(|alike| groups_among(&Vec::from_iter(alike.iter().filter_map(|own| Some((own.2, triangle(own.2)?))))))
        .collect()
}

/// For triangles whose planes are much alike.
fn groups_among(all: &[(u32, Triangle)]) -> Vec<Overlap> {
    let axis = all[0].1.normal.abs().max_position();
    let boxes = all.iter().map(|(_, own)| own.outline(axis)).map(|[a, b, c]| (a.min(b).min(c), a.max(b).max(c)));
    let mut index = StaticAABB2DIndexBuilder::new(all.len());
    boxes.clone().for_each(|(min, max)| _ = index.add(min.x, min.y, max.x, max.y));
    let index = index.build().expect("it has as many boxes as were announced");

    let (mut leaders, mut stack) = (Vec::from_iter(0..all.len()), Vec::new());
    for (place, (min, max)) in boxes.enumerate() {
        for other in index.query_iter_with_stack(min.x, min.y, max.x, max.y, &mut stack).take(MOST_NEIGHBOURS) {
            let [leader, other_leader] = [place, other].map(|member| leader_of(member, &mut leaders));
            let (own, other) = (&all[place].1, &all[other].1);
            if leader != other_leader && own.shares_plane_with(other) && own.overlaps(other, axis) {
                leaders[leader] = other_leader;
            }
        }
    }
    let mut members = Vec::from_iter(all.iter().enumerate().map(|(place, own)| (leader_of(place, &mut leaders), own)));
    members.sort_by_key(|(leader, _)| *leader);
    let mut groups = Vec::from_iter(members.chunk_by(|a, b| a.0 == b.0));
    groups.sort_by_key(|group| Reverse(group.len()));

    // In a crowd some overlaps go untried, so whatever lies in the plane of a large group joins it.
    let mut found: Vec<Overlap> = Vec::new();
    for group in groups {
        let (numbers, triangles) = (group.iter().map(|(_, own)| own.0), group.iter().map(|(_, own)| &own.1));
        let holds_it = |known: &&mut Overlap| {
            known.plane.is_some_and(|plane| triangles.clone().all(|own| own.lies_in(plane, own.tolerance)))
        };
        match found.iter_mut().take(MOST_PLANES_TO_JOIN).find(holds_it) {
            Some(known) => known.triangles.extend(numbers),
            None if group.len() > 1 => found.push(Overlap { triangles: numbers.collect(), plane: plane_of(triangles) }),
            None => {}
        }
    }
    found
}

/// Union-find, with path halving.
fn leader_of(mut member: usize, leaders: &mut [usize]) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}

/// Through three corners that lie far apart, so that rounding hardly tilts it.
fn plane_of<'a>(group: impl Iterator<Item = &'a Triangle> + Clone) -> Option<DVec4> {
    let corners = || group.clone().flat_map(|triangle| triangle.corners);
    let farthest = |by: &dyn Fn(DVec3) -> f64| corners().max_by(|a, b| by(*a).total_cmp(&by(*b)));
    let any = corners().next()?;
    let a = farthest(&|corner| corner.distance_squared(any))?;
    let b = farthest(&|corner| corner.distance_squared(a))?;
    let c = farthest(&|corner| (corner - a).cross(b - a).length_squared())?;
    let normal = (b - a).cross(c - a).try_normalize()?;
    let tolerance = 4.0 * group.clone().map(|triangle| triangle.tolerance).fold(0.0, f64::max);
    Some(normal.extend(-normal.dot(a)))
        .filter(|&plane| group.clone().all(|triangle| triangle.lies_in(plane, tolerance)))
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, UVec2};

    use super::*;

    /// `cells` squares a side, from `corner`.
    fn sheet(corner: DVec3, side: f64, cells: u32) -> Vec<[DVec3; 3]> {
        let point = |at: UVec2| corner + (at.as_dvec2() * side / f64::from(cells)).extend(0.0);
        let square = |at: UVec2| [[at, at + UVec2::X, at + 1], [at, at + 1, at + UVec2::Y]].map(|own| own.map(point));
        (0..cells * cells).flat_map(|cell| square(UVec2::new(cell % cells, cell / cells))).collect()
    }

    fn found(sheets: &[Vec<[DVec3; 3]>], turn: DQuat) -> Vec<Overlap> {
        let all = sheets.concat();
        overlaps(all.len() as u32, |number| (all[number as usize].map(|corner| (turn * corner).as_vec3()), 0.0))
    }

    #[test]
    fn only_what_overlaps_in_one_plane_is_found_at_any_angle() {
        let (mut random, at) = (fastrand::Rng::with_seed(1), DVec3::new(-1.0, -1.0, 0.3));
        for round in 0..20 {
            let mut any = || if round == 0 { 0.0 } else { random.f64() * 6.0 };
            let turn = DQuat::from_euler(glam::EulerRot::XYZ, any(), any(), any());
            let apart = [sheet(at, 1.0, 9), sheet(at + DVec3::X, 1.0, 4), sheet(at + DVec3::Z * 2e-5, 1.0, 7)];
            assert!(found(&apart, turn).is_empty(), "round {round}");

            let groups = found(&[sheet(at, 2.0, 23), sheet(at + DVec3::new(0.51, 0.52, 0.0), 0.9, 13)], turn);
            let [Overlap { triangles, plane: Some(plane) }] = &groups[..] else {
                panic!("round {round}: {}", groups.len())
            };
            assert_eq!(triangles.iter().filter(|&&number| number >= 2 * 23 * 23).count(), 2 * 13 * 13);
            assert!(plane.dot((turn * DVec3::new(0.0, 0.0, 0.3)).extend(1.0)).abs() < 1e-6);
        }
    }

    #[test]
    fn a_decal_is_found_however_its_file_rounded_it_and_a_gap_that_the_file_can_tell_is_kept() {
        let six_decimals = |own: f64| format!("{own:.6}").parse().unwrap();
        let seven_digits = |own: f64| format!("{own:.6e}").parse().unwrap();
        let cases = [
            (six_decimals as fn(f64) -> f64, 0.1, 0.0, 1e-5),
            (seven_digits, 2.0, 100.0, 1e-3),
            (|own| f64::from(own as f32), 2.0, 1000.0, 1e-3),
            (six_decimals, 2.0, 3e5, 2e-5),
            (|own| own, 1e-6, 0.0, 2e-11),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for (rounded, side, away, gap) in cases.repeat(10) {
            let turn = DQuat::from_euler(glam::EulerRot::XYZ, 0.3 + random.f64() / 9.0, 0.5 + random.f64() / 9.0, 0.0);
            let origin = DVec3::new(1.0, 0.5, 0.33) * away;
            let groups = [0.0, gap].map(|gap| {
                let decal = sheet(DVec3::new(side * 0.2, side * 0.1, gap), side * 0.6, 1);
                let stored = |corner: DVec3| ((turn * corner + origin).map(rounded) - origin).as_vec3();
                let all =
                    Vec::from_iter([sheet(DVec3::ZERO, side, 1), decal].concat().iter().map(|own| own.map(stored)));
                let grid = grid_of(all.iter().flatten().copied(), origin, side);
                overlaps(4, |number| (all[number as usize], grid)).iter().filter(|own| own.plane.is_some()).count()
            });
            assert_eq!(groups, [1, 0], "{side} wide at {away}");
        }
    }

    #[test]
    fn wide_sheets_along_an_axis_are_told_apart_by_millionths() {
        let sheets = [0.5, 0.500_002].map(|z| sheet(DVec3::Z * z, 2000.0, 1));
        assert!(found(&sheets, DQuat::IDENTITY).is_empty());
    }

    #[test]
    fn a_pile_of_sprites_is_one_group() {
        let pile = Vec::from_iter((0..3000).map(|step| sheet(DVec3::X * f64::from(step) * 1e-4, 1.0, 1)));
        assert_eq!(Vec::from_iter(found(&pile, DQuat::IDENTITY).iter().map(|group| group.triangles.len())), [6000]);
    }
}
