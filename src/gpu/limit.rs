//! Limits that a driver states for shaders and textures.

use glam::UVec3;
use glow::HasContext;

use super::{Gpu, Need, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case", prefix = "max_")]
#[repr(u32)]
pub enum Limit {
    TextureSide = glow::MAX_TEXTURE_SIZE,
    RectangleSide = glow::MAX_RECTANGLE_TEXTURE_SIZE,
    FragmentTextures = glow::MAX_TEXTURE_IMAGE_UNITS,
    VertexTextures = glow::MAX_VERTEX_TEXTURE_IMAGE_UNITS,
    FragmentUniformComponents = glow::MAX_FRAGMENT_UNIFORM_COMPONENTS,
    VertexAttributes = glow::MAX_VERTEX_ATTRIBS,
    DrawBuffers = glow::MAX_DRAW_BUFFERS,
    ColourAttachments = glow::MAX_COLOR_ATTACHMENTS,
    GeometryVertices = glow::MAX_GEOMETRY_OUTPUT_VERTICES,
    GeometryComponents = glow::MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS,
}

impl Gpu {
    /// `None` where the context lacks the thing limited.
    pub fn limit(&self, limit: Limit) -> Option<u32> {
        let need = match limit {
            Limit::RectangleSide => Some(Need::RectangleTextures),
            Limit::ColourAttachments => Some(Need::Framebuffers),
            Limit::GeometryVertices | Limit::GeometryComponents => Some(Need::Gl33),
            _ => None,
        };
        // SAFETY: each of these parameters has one value.
        let value = || unsafe { self.gl().get_parameter_i32(limit as u32) }.unsigned_abs();
        need.is_none_or(|need| self.capabilities().has(need)).then(value)
    }

    pub fn most_workgroups(&self) -> UVec3 {
        let has_compute = self.capabilities().has(Need::Compute);
        // SAFETY: it is asked only where there are compute shaders.
        let most = |axis| unsafe { self.gl().get_parameter_indexed_i32(glow::MAX_COMPUTE_WORK_GROUP_COUNT, axis) };
        [0, 1, 2].map(|axis| if has_compute { most(axis).unsigned_abs() } else { 0 }).into()
    }

    /// Needs OpenGL 3.3.
    pub fn largest_texture(&self, target: Target) -> UVec3 {
        // SAFETY: each of these parameters has one value.
        let limit = |name| unsafe { self.gl().get_parameter_i32(name) }.unsigned_abs();
        let side = limit(match target {
            Target::ThreeD => glow::MAX_3D_TEXTURE_SIZE,
            Target::Buffer => glow::MAX_TEXTURE_BUFFER_SIZE,
            Target::Cube | Target::CubeArray => glow::MAX_CUBE_MAP_TEXTURE_SIZE,
            Target::Rectangle => glow::MAX_RECTANGLE_TEXTURE_SIZE,
            _ => glow::MAX_TEXTURE_SIZE,
        });
        UVec3::new(side, side, if target == Target::ThreeD { side } else { limit(glow::MAX_ARRAY_TEXTURE_LAYERS) })
    }
}
