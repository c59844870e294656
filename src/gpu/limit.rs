//! Limits that a driver states for shaders and textures.

use std::ops::RangeInclusive;

use glam::UVec3;
use glow::HasContext;

use super::{Capabilities, Format, Gpu, Need, Number, Target, Unsupported};
use crate::calls::REGISTRY;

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
    pub(super) fn most_samples(&self, format: Format) -> u32 {
        let name = match format.transfer().number() {
            _ if format == Format::Depth32fStencil8 => glow::MAX_DEPTH_TEXTURE_SAMPLES,
            Number::Int | Number::Uint => glow::MAX_INTEGER_SAMPLES,
            _ => glow::MAX_COLOR_TEXTURE_SAMPLES,
        };
        // SAFETY: each of these parameters has one value.
        unsafe { self.gl().get_parameter_i32(name) }.unsigned_abs()
    }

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

impl Gpu {
    /// An extension's name, or `GL`, `GLSL` or a limit compared with a number, as in `GL_MAX_SAMPLES >= 8`.
    pub fn require_stated(&self, Requirement { text, name, bounds }: &Requirement) -> Result<(), Unsupported> {
        let Capabilities { extensions, version_text, glsl_version_text, .. } = self.capabilities();
        let version = |text: &str| {
            text.split(' ').find_map(|word| word.get(..4).unwrap_or(word).trim_end_matches('.').parse().ok())
        };
        let value = match (name.as_str(), REGISTRY.constants.get(&**name)) {
            ("GL", _) => version(version_text),
            ("GLSL", _) => version(glsl_version_text),
            (_, Some(&limit)) if name.contains("_MAX_") || name.contains("_MIN_") => {
                let mut values = [0; 16];
                // SAFETY: no limit has more values.
                unsafe { self.gl().get_parameter_i32_slice(limit as u32, &mut values) };
                self.check("").ok().map(|()| values[0].into())
            }
            _ => Some(f64::from(extensions.contains(name))),
        };
        match value.filter(|value| bounds.contains(value)) {
            Some(_) => Ok(()),
            None => Err(Unsupported(format!("it needs `{text}`, which this context does not meet"))),
        }
    }
}

/// What a file says that it needs of a context.
#[derive(Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Requirement {
    text: String,
    name: String,
    /// An extension counts as 1.
    bounds: RangeInclusive<f64>,
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (name, rest) = text.split_at(text.find(['<', '>', '=']).unwrap_or(text.len()));
        let (name, number) = (name.trim(), rest.trim_start_matches(['<', '>', '=']));
        let is_number = ["GL", "GLSL"].contains(&name)
            || ["GL_MAX_", "GL_MIN_"].iter().any(|own| name.starts_with(own)) && REGISTRY.constants.contains_key(name);
        let bounds = match (&rest[..rest.len() - number.len()], number.trim().parse::<f64>()) {
            ("", _) if !is_number && name.starts_with("!GL_") => 0.0..=0.0,
            ("", _) if !is_number && name.starts_with("GL_") => 1.0..=1.0,
            (">=", Ok(number)) if is_number => number..=f64::MAX,
            (">", Ok(number)) if is_number => number.next_up()..=f64::MAX,
            ("<=", Ok(number)) if is_number => f64::MIN..=number,
            ("<", Ok(number)) if is_number => f64::MIN..=number.next_down(),
            ("==", Ok(number)) if is_number => number..=number,
            _ => {
                return Err(format!(
                    "`{text}` is neither an extension nor a comparison such as `GL >= 4.3`, `GLSL >= 1.50` or `GL_MAX_SAMPLES >= 8`"
                ));
            }
        };
        Ok(Self { name: name.trim_start_matches('!').into(), bounds, text })
    }
}
