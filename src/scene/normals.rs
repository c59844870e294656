//! Normals for meshes that lack them: smooth across gentle edges, sharp across creases.

use glam::{DVec3, Vec3};

use super::mesh::Mesh;

/// The cosine of 40 degrees, which keeps a 45 degree chamfer sharp.
const CREASE_COSINE: f64 = 0.766;

/// The faces around one vertex that point roughly the same way.
struct Fan {
    /// Weighted by area, so that a small bevel does not bend a large flat face.
    normal_sum: DVec3,
    vertex: u32,
    /// The vertex's next fan, or 0 for none: fan 0 is always a first fan.
    next: u32,
}

impl Fan {
    /// Also true of a face or fan without area, which has no direction to disagree with.
    fn accepts(&self, normal: DVec3) -> bool {
        let dot = self.normal_sum.dot(normal);
        dot * dot.abs() >= CREASE_COSINE.powi(2) * self.normal_sum.length_squared() * normal.length_squared()
    }
}

/// Replaces absent, zero and non-finite normals, splitting vertices along creases.
pub fn fill_missing(mesh: &mut Mesh) {
    if !mesh.normals.is_empty() && mesh.normals.iter().all(|normal| normal.try_normalize().is_some()) {
        return;
    }
    let first_fan = |vertex| Fan { normal_sum: DVec3::ZERO, vertex, next: 0 };
    let mut fans: Vec<Fan> = (0..mesh.positions.len() as u32).map(first_fan).collect();
    for corners in mesh.indices.as_chunks_mut::<3>().0 {
        let [a, b, c] = corners.map(|index| mesh.positions[index as usize]);
        let normal = Some((b - a).cross(c - a)).filter(|normal| normal.length_squared() < 1e150).unwrap_or_default();
        for corner in corners {
            let vertex = *corner;
            while !fans[*corner as usize].accepts(normal) {
                if fans[*corner as usize].next == 0 {
                    fans[*corner as usize].next = fans.len() as u32;
                    fans.push(first_fan(vertex));
                }
                *corner = fans[*corner as usize].next;
            }
            fans[*corner as usize].normal_sum += normal;
        }
    }
    if fans.len() > mesh.positions.len() {
        mesh.select_vertices(&fans.iter().map(|fan| fan.vertex).collect::<Vec<_>>());
    }
    mesh.normals.resize(fans.len(), Vec3::ZERO);
    for (normal, fan) in mesh.normals.iter_mut().zip(fans) {
        *normal = normal.try_normalize().unwrap_or_else(|| fan.normal_sum.normalize_or(DVec3::Z).as_vec3());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two triangles of equal area that meet along the y axis.
    fn folded(degrees: f64) -> Mesh {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let positions = vec![DVec3::ZERO, DVec3::Y, DVec3::NEG_X, DVec3::new(cos, 0.0, -sin)];
        let mut mesh = Mesh { positions, indices: vec![0, 1, 2, 1, 0, 3], ..Mesh::default() };
        fill_missing(&mut mesh);
        mesh
    }

    #[test]
    fn a_gentle_fold_is_smooth() {
        let mesh = folded(20.0);
        assert_eq!(mesh.positions.len(), 4);
        assert!((mesh.normals[0].angle_between(Vec3::Z).to_degrees() - 10.0).abs() < 0.01);
    }

    #[test]
    fn a_crease_is_sharp() {
        let mesh = folded(90.0);
        for (&index, expected) in mesh.indices.iter().zip([Vec3::Z, Vec3::Z, Vec3::Z, Vec3::X, Vec3::X, Vec3::X]) {
            assert!(mesh.normals[index as usize].abs_diff_eq(expected, 1e-6));
        }
    }
}
