//! The transparent triangles, drawable in any order. Colour and opacity are moved into the vertices, as an engine
//! would do, so that a change of part needs a new draw call only if the texture or the lighting changes too.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use glam::{Vec3, Vec4};

use super::{Layer, Look, Part, Surfaces, mesh_of};
use crate::gpu::{Call, Gpu, Mesh};
use crate::oit::view::View;
use crate::scene::ColourBy;

pub(in crate::oit) struct Batches {
    /// What they were made from: the scene as it is coloured, and each transparent part's indices, colour and look.
    scene: (u64, ColourBy),
    parts: Vec<(Range<u32>, Vec3, Look)>,
    mesh: Mesh,
    materials: Vec<(Part, Look)>,
    /// These three have an entry for each of the scene's triangles.
    pub centres: Rc<[Vec3]>,
    corners: Vec<[u32; 3]>,
    material_of: Vec<u32>,
    /// Each draw call's material and indices.
    runs: Vec<(u32, Range<u32>)>,
}

fn transparent_parts(surfaces: &Surfaces, view: &View) -> Vec<(Range<u32>, Vec3, Look)> {
    surfaces
        .shown(view, Layer::Transparent)
        .map(|(part, look)| (part.indices.clone(), part.colour_of(view, Vec3::ONE), look))
        .collect()
}

impl Batches {
    pub fn new(gpu: &Gpu, surfaces: &Surfaces, view: &View) -> Result<Self> {
        let (plain, indices) = &*surfaces.geometry;
        let (mut vertices, mut material_of) = (plain.clone(), vec![0; indices.len() / 3]);
        let (mut materials, mut known) = (Vec::new(), HashMap::new());
        for (part, look @ Look { opacity, .. }) in surfaces.shown(view, Layer::Transparent) {
            // Otherwise the shader would take the texture's alpha, or test the product against the cutoff.
            let moves_alpha = part.cutoff.is_none() && (part.alpha_varies || part.texture.is_none());
            let range = part.indices.start as usize..part.indices.end as usize;
            for &index in &indices[range.clone()] {
                let own = Vec4::from(plain[index as usize].colour);
                let alpha = if part.alpha_varies { own.w } else { 1.0 } * if moves_alpha { opacity } else { 1.0 };
                vertices[index as usize].colour = part.colour_of(view, own.truncate()).extend(alpha).into();
            }
            let (opacity, alpha_varies) = if moves_alpha { (1.0, true) } else { (opacity, part.alpha_varies) };
            let texture = part.texture.as_ref().map(Rc::as_ptr);
            let maps = [&part.mask, &part.glow].map(|map| {
                map.as_ref().map(|own| (Rc::as_ptr(&own.uploaded), own.from_uv.to_cols_array().map(f32::to_bits)))
            });
            let key = (
                texture,
                maps,
                (part.shape, look.blend, look.emissive.to_array().map(f32::to_bits)),
                part.lit,
                part.one_sided,
                alpha_varies,
                opacity.to_bits(),
                part.cutoff.map(f32::to_bits),
            );
            let material = *known.entry(key).or_insert_with(|| {
                materials.push((Part { alpha_varies, ..part.clone() }, Look { opacity, ..look }));
                materials.len() as u32 - 1
            });
            material_of[range.start / 3..range.end / 3].fill(material);
        }
        let corners = indices.as_chunks::<3>().0.to_vec();
        let centre = |corners: &[u32; 3]| corners.iter().map(|&index| plain[index as usize].position / 3.0).sum();
        Ok(Self {
            scene: (surfaces.serial, view.colour_by),
            parts: transparent_parts(surfaces, view),
            mesh: mesh_of(gpu, "the sorted scene", &vertices, indices)?,
            materials,
            centres: corners.iter().map(centre).collect(),
            corners,
            material_of,
            runs: Vec::new(),
        })
    }

    pub fn suit(&self, surfaces: &Surfaces, view: &View) -> bool {
        self.scene == (surfaces.serial, view.colour_by) && self.parts == transparent_parts(surfaces, view)
    }

    /// The transparent ones, in the scene's order.
    pub fn triangles(&self) -> impl Iterator<Item = u32> {
        self.parts.iter().flat_map(|(indices, ..)| indices.start / 3..indices.end / 3)
    }

    pub fn arrange(&mut self, order: impl ExactSizeIterator<Item = u32>) -> Result<()> {
        let mut indices = Vec::with_capacity(order.len() * 3);
        self.runs.clear();
        for triangle in order.map(|triangle| triangle as usize) {
            indices.extend(self.corners[triangle]);
            let (material, end) = (self.material_of[triangle], indices.len() as u32);
            match self.runs.last_mut() {
                Some((last, run)) if *last == material => run.end = end,
                _ => self.runs.push((material, end - 3..end)),
            }
        }
        self.mesh.write_indices(&indices)
    }

    pub fn draw(&self, call: &mut Call, surfaces: &Surfaces, view: &View) -> Result<()> {
        surfaces.bind_view(call, view);
        // The vertices hold the markings.
        call.uniform("u_is_marked", false);
        self.runs.iter().try_for_each(|(material, indices)| {
            let (part, look) = &self.materials[*material as usize];
            surfaces.bind_part(call, view, (part, *look), Vec3::ONE);
            call.draw(&self.mesh, indices.clone())
        })
    }

    /// An engine has the vertices anyway.
    pub fn index_bytes(&self) -> u64 {
        self.triangles().count() as u64 * 12
    }
}
