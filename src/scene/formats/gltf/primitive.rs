//! One glTF primitive as a mesh.

use anyhow::{Result, bail, ensure};
use glam::{DAffine3, DVec4, Vec4Swizzles};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::accessor::Accessor;
use super::document::{Document, item};
use super::draco::Draco;
use super::materials::Declared;
use super::skin;
use crate::scene::Shape;
use crate::scene::mesh::Mesh;

/// The weights of the morph targets, and the joints of a skin.
type Pose<'a> = (&'a [f32], Option<&'a [DAffine3]>);

pub fn declared_triangles(document: &Document, primitive: &Primitive) -> Result<u64> {
    let corners = declared_corners(document, primitive)?;
    Ok(match primitive.mode {
        Valid(Mode::Triangles) => corners / 3,
        Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
        Valid(Mode::Lines) => corners,
        _ => corners.saturating_mul(2),
    })
}

/// The vertices whose positions the file holds no data for.
pub fn empty_vertices(document: &Document, primitive: &Primitive) -> u64 {
    let positions =
        primitive.attributes.get(&Valid(Semantic::Positions)).filter(|_| Draco::extension(primitive).is_none());
    let accessor = positions.and_then(|index| document.root.accessors.get(index.value()));
    accessor.filter(|accessor| accessor.buffer_view.is_none()).map_or(0, |accessor| accessor.count.0)
}

fn declared_corners(document: &Document, primitive: &Primitive) -> Result<u64> {
    let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else { return Ok(0) };
    let index = primitive.indices.unwrap_or(positions).value();
    Ok(match Draco::extension(primitive) {
        Some(_) => item(&document.root.accessors, index, "accessor")?.count.0.min(u32::MAX.into()),
        None => Accessor::open(document, index)?.count as u64,
    })
}

pub fn holds_splats(primitive: &Primitive) -> bool {
    primitive.extensions.iter().flat_map(|all| all.others.keys()).any(|name| name.contains("gaussian_splatting"))
}

pub fn read(document: &Document, primitive: &Primitive, pose: Pose, surface: Option<&Declared>) -> Result<Mesh> {
    let Valid(mode) = primitive.mode else { bail!("its mode is not valid") };
    let shape = match mode {
        Mode::Points => Shape::Points,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => Shape::Lines,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Shape::Triangles,
    };
    if declared_corners(document, primitive)? < shape as u64 || holds_splats(primitive) {
        return Ok(Mesh::default());
    }
    let is_compressed = Draco::extension(primitive).is_some();
    ensure!(shape == Shape::Triangles || !is_compressed, "glTF allows Draco only for triangles");
    let decode = |extension| Draco::decode(document, extension, declared_triangles(document, primitive)?);
    let draco = Draco::extension(primitive).map(decode).transpose()?;
    let attribute = |semantic: Semantic| {
        let Some(index) = primitive.attributes.get(&Valid(semantic.clone())) else { return Ok(None) };
        match draco.as_ref().map(|draco| draco.attribute(document, &semantic, index.value())).transpose()? {
            Some(Some(decompressed)) => Ok(Some(decompressed)),
            _ => Accessor::open(document, index.value()).map(Some),
        }
    };
    let Some(positions) = attribute(Semantic::Positions)? else { return Ok(Mesh::default()) };
    let indices = match (&draco, primitive.indices) {
        (Some(draco), _) => draco.indices(),
        (None, Some(index)) => {
            let corners = Accessor::open(document, index.value())?;
            shape_list(mode, corners.count, |place| corners.get(place).x as u32)
        }
        (None, None) => shape_list(mode, positions.count, |place| place as u32),
    };
    let (vertices, indices) = Vertices::select(positions.count, indices)?;

    let mut mesh = Mesh { positions: vertices.read(&positions, DVec4::xyz)?, shape, indices, ..Mesh::default() };
    if let Some(normals) = attribute(Semantic::Normals)? {
        mesh.normals = vertices.read(&normals, |normal| normal.xyz().as_vec3())?;
    }
    if let Some((set, transform)) = surface.and_then(|surface| surface.mapping)
        && let Some(uvs) = attribute(Semantic::TexCoords(set))?
    {
        mesh.uvs = vertices.read(&uvs, |uv| transform.transform_point2(uv.xy().as_vec2()))?;
    }
    if let Some(colours) = attribute(Semantic::Colors(0))? {
        let has_alpha = colours.width == 4 && surface.is_some_and(|own| own.surface.maps.keeps_alpha);
        mesh.colours = vertices.read(&colours, |rgba| if has_alpha { rgba } else { rgba.with_w(1.0) }.as_vec4())?;
    }
    for (target, &weight) in primitive.targets.iter().flatten().zip(pose.0).filter(|(_, weight)| **weight != 0.0) {
        let shifts = |index: Option<gltf::json::Index<_>>| match index {
            Some(index) => vertices.read(&Accessor::open(document, index.value())?, |by| by.xyz() * f64::from(weight)),
            None => Ok(Vec::new()),
        };
        mesh.positions.iter_mut().zip(shifts(target.positions)?).for_each(|(position, shift)| *position += shift);
        mesh.normals.iter_mut().zip(shifts(target.normals)?).for_each(|(normal, shift)| *normal += shift.as_vec3());
    }
    if let Some(joints) = pose.1 {
        let mut sets = Vec::new();
        while let set = sets.len() as u32
            && let Some((numbers, weights)) = attribute(Semantic::Joints(set))?.zip(attribute(Semantic::Weights(set))?)
        {
            sets.push([vertices.read(&numbers, |four| four)?, vertices.read(&weights, |four| four)?]);
        }
        skin::pose(&mut mesh, joints, &sets)?;
    }
    Ok(mesh)
}

fn shape_list(mode: Mode, corners: usize, corner: impl Fn(usize) -> u32) -> Vec<u32> {
    match mode {
        Mode::TriangleStrip => (0..corners - 2).flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2]).map(corner).collect(),
        Mode::TriangleFan => (0..corners - 2).flat_map(|i| [i + 1, i + 2, 0]).map(corner).collect(),
        Mode::Triangles => (0..corners / 3 * 3).map(corner).collect(),
        Mode::LineStrip => (1..corners).flat_map(|i| [i - 1, i]).map(corner).collect(),
        Mode::LineLoop => (0..corners).flat_map(|i| [i, (i + 1) % corners]).map(corner).collect(),
        Mode::Lines => (0..corners / 2 * 2).map(corner).collect(),
        Mode::Points => (0..corners).map(corner).collect(),
    }
}

/// Which elements of a primitive's accessors to read. Many small primitives may share one large accessor.
struct Vertices {
    declared: usize,
    wanted: Vec<u32>,
}

impl Vertices {
    /// Also gives the indices, renumbered to match.
    fn select(declared: usize, mut indices: Vec<u32>) -> Result<(Self, Vec<u32>)> {
        if let Some(index) = indices.iter().find(|&&index| index as usize >= declared) {
            bail!("vertex index {index} is out of range, as there are {declared} vertices");
        }
        if declared <= indices.len() {
            return Ok((Self { declared, wanted: (0..declared as u32).collect() }, indices));
        }
        let mut wanted = indices.clone();
        wanted.sort_unstable();
        wanted.dedup();
        for index in &mut indices {
            *index = wanted.partition_point(|other| other < index) as u32;
        }
        Ok((Self { declared, wanted }, indices))
    }

    fn read<T>(&self, accessor: &Accessor, convert: impl Fn(DVec4) -> T) -> Result<Vec<T>> {
        let (count, declared) = (accessor.count, self.declared);
        ensure!(count >= declared, "an attribute has {count} elements, but there are {declared} vertices");
        Ok(self.wanted.iter().map(|&index| convert(accessor.get(index as usize))).collect())
    }
}
