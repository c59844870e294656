//! Cutting polygons, concave or not, into triangles.

use anyhow::Result;
use earcut::Earcut;
use glam::DVec3;

use super::limits;

/// Gives `corners.len() - 2` triangles wound as the polygon is, each as three places in `corners`.
pub fn triangulate(corners: &[u32], positions: &[DVec3], mut emit: impl FnMut([usize; 3])) -> Result<()> {
    let count = corners.len();
    limits::POLYGON_CORNERS.check(count as u64)?;
    let point = |place: usize| positions[corners[place] as usize] - positions[corners[0] as usize];
    let normal_of = |[a, b, c]: [usize; 3]| (point(b) - point(a)).cross(point(c) - point(a));
    let fan = (2..count).map(|last| [0, last - 1, last]);
    let normal = if count > 3 { fan.clone().map(normal_of).sum::<DVec3>().try_normalize() } else { None };
    let fan_folds_back = |normal: &DVec3| fan.clone().any(|triangle| normal_of(triangle).dot(*normal) < 0.0);
    let Some(normal) = normal.filter(fan_folds_back) else {
        fan.for_each(emit);
        return Ok(());
    };

    let (right, up) = normal.any_orthonormal_pair();
    let mut places: Vec<usize> = Vec::new();
    Earcut::new().earcut((0..count).map(point).map(|point| [point.dot(right), point.dot(up)]), &[], &mut places);
    // Earcut leaves out corners that lie on a straight edge. Empty triangles keep the count that other tools report.
    places.resize(places.len().max(3 * (count - 2)), 0);
    for &[a, b, c] in places.as_chunks::<3>().0 {
        emit(if normal_of([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_concave_polygon_keeps_its_area_and_winding_from_any_start() {
        let outline = [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)];
        let positions = outline.map(|(y, z)| DVec3::new(5.0, y.into(), z.into()));
        for (start, facing) in (0..7).flat_map(|start| [(start, 1.0), (start, -1.0)]) {
            let mut corners: Vec<u32> = (0..7).map(|i| (start + i) % 7).collect();
            if facing < 0.0 {
                corners.reverse();
            }
            let mut areas = Vec::new();
            let measure = |places: [usize; 3]| {
                let [a, b, c] = places.map(|place| positions[corners[place] as usize]);
                areas.push(facing * (b - a).cross(c - a).x / 2.0);
            };
            triangulate(&corners, &positions, measure).unwrap();
            assert_eq!((areas.len(), areas.iter().sum::<f64>()), (5, 3.0));
            assert!(areas.iter().all(|&area| area >= 0.0));
        }
    }
}
