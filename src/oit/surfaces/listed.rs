//! The transparent parts as a table, for a rasteriser that takes them all at once and not a draw call each.

use std::rc::Rc;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec3};
use indexmap::IndexMap;

use super::part::{Look, Map};
use super::{Layer, Part, Surfaces};
use crate::gpu::{Call, Gpu, Texture, Unsupported};
use crate::oit::view::View;

const SAMPLERS: [&str; 3] = ["u_colour_maps", "u_mask_maps", "u_glow_maps"];

/// Mirrors `oit/binned/parts.glsl`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(in crate::oit) struct Entry {
    opacity: f32,
    cutoff: f32,
    flags: u32,
    maps: [u8; 4],
    colour: [f32; 4],
    emissive: Vec3,
    corners: u32,
    half_stroke: [f32; 2],
    first_slot: u32,
    first_triangle: u32,
    from_uv: [[f32; 6]; 2],
}

/// The different textures of colour, of opacity and of emission.
#[derive(Default)]
pub(super) struct Maps([IndexMap<*const Texture, Rc<Texture>>; 3]);

impl Maps {
    /// Gives the places of the part's own, or 255 for one that it lacks or does not use.
    pub fn take(&mut self, part: &Part, look: Look) -> [u8; 4] {
        let glow = part.glow.as_ref().filter(|_| look.emissive != Vec3::ZERO);
        let own = [part.texture.as_ref(), part.mask.as_ref().map(|map| &map.uploaded), glow.map(|map| &map.uploaded)];
        std::array::from_fn(|kind| match own.get(kind) {
            Some(Some(texture)) => self.0[kind].insert_full(Rc::as_ptr(texture), Rc::clone(texture)).0 as u8,
            _ => u8::MAX,
        })
    }

    pub fn counts(&self) -> [u32; 3] {
        self.0.each_ref().map(|own| own.len() as u32)
    }
}

pub(in crate::oit) struct Listed {
    serial: u64,
    pub entries: Vec<Entry>,
    /// How many triangles they have.
    pub slots: u32,
    maps: Maps,
}

impl PartialEq for Listed {
    fn eq(&self, other: &Self) -> bool {
        (self.serial, self.slots, &self.entries) == (other.serial, other.slots, &other.entries)
    }
}

impl Listed {
    pub fn of(surfaces: &Surfaces, view: &View) -> Self {
        let (mut slots, mut maps) = (0, Maps::default());
        let entry = |(part, look): (&Part, Look)| {
            let switches = [part.lit, part.alpha_varies, part.is_coplanar, part.is_culled(view)];
            let from_uv = |map: &Option<Map>| map.as_ref().map_or(Affine2::IDENTITY, |own| own.from_uv).to_cols_array();
            let first_slot = slots;
            slots += part.indices.len() as u32 / 3;
            Entry {
                opacity: look.opacity,
                cutoff: part.cutoff.unwrap_or(-1.0),
                flags: (0..).zip(switches).fold((look.blend as u32) << 8, |all, (bit, on)| all | u32::from(on) << bit),
                maps: maps.take(part, look),
                colour: part.colour_of(view, Vec3::ONE).extend(1.0).into(),
                emissive: look.emissive,
                corners: part.shape as u32,
                half_stroke: (part.stroke(view) / view.size.as_vec2()).into(),
                first_slot,
                first_triangle: part.indices.start / 3,
                from_uv: [&part.mask, &part.glow].map(from_uv),
            }
        };
        let entries = surfaces.shown(view, Layer::Transparent).map(entry).collect();
        Self { serial: surfaces.serial, entries, slots, maps }
    }

    /// All but the entries themselves.
    pub fn bind(&self, call: &mut Call, surfaces: &Surfaces, view: &View) {
        surfaces.bind_view(call, view);
        let [vertices, indices] = surfaces.mesh.buffers();
        call.storage("Vertices", vertices).storage("Indices", indices);
        call.uniform("u_slots", self.slots).uniform("u_parts", self.entries.len() as i32);
        call.texture("u_planes", surfaces.planes.as_ref().unwrap_or(&surfaces.white));
        for (name, maps) in SAMPLERS.into_iter().zip(&self.maps.0) {
            maps.values().enumerate().for_each(|(at, texture)| _ = call.texture(&format!("{name}[{at}]"), texture));
        }
    }
}

impl Surfaces {
    /// Fails if a compute shader cannot read the whole mesh.
    pub(in crate::oit) fn fit_storage(&self, gpu: &Gpu) -> Result<()> {
        let limit = gpu.capabilities().max_storage_block_bytes;
        let bytes = self.mesh.buffers().into_iter().fold(0, |most, buffer| buffer.bytes().max(most));
        ensure!(bytes <= limit, Unsupported(format!("the mesh takes {bytes} bytes; a shader here can read {limit}")));
        Ok(())
    }
}
