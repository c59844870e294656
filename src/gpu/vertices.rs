//! Vertices drawn straight from a buffer. Inputs are matched by name and need no vertex array, so OpenGL 2.0 will do.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use glow::HasContext;

use super::{Buffer, Gpu};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[repr(u32)]
pub enum Primitive {
    Points = glow::POINTS,
    Lines = glow::LINES,
    LineStrip = glow::LINE_STRIP,
    LineLoop = glow::LINE_LOOP,
    LinesAdjacency = glow::LINES_ADJACENCY,
    LineStripAdjacency = glow::LINE_STRIP_ADJACENCY,
    Triangles = glow::TRIANGLES,
    TriangleStrip = glow::TRIANGLE_STRIP,
    TriangleFan = glow::TRIANGLE_FAN,
    TrianglesAdjacency = glow::TRIANGLES_ADJACENCY,
    TriangleStripAdjacency = glow::TRIANGLE_STRIP_ADJACENCY,
    Patches = glow::PATCHES,
}

/// A vertex shader's input, by its name and its number of 32-bit components.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Floats(&'a str, u8),
    Uints(&'a str, u8),
}

/// Each vertex holds its inputs one after another, with no padding.
#[derive(Clone, Copy)]
pub struct Vertices<'a> {
    pub buffer: &'a Buffer,
    pub inputs: &'a [Input<'a>],
}

impl Vertices<'_> {
    pub(super) fn stride_bytes(&self) -> u64 {
        self.inputs.iter().map(|&(Input::Floats(_, size) | Input::Uints(_, size))| u64::from(size) * 4).sum()
    }

    /// Feeds a program's inputs, given by name and location, for the length of `draw`.
    pub(super) fn feed(&self, gpu: &Gpu, wanted: &HashMap<String, u32>, draw: impl FnOnce()) -> Result<()> {
        self.feed_from(gpu, 0, wanted, draw)
    }

    pub(super) fn feed_from(
        &self,
        gpu: &Gpu,
        mut offset: i32,
        wanted: &HashMap<String, u32>,
        draw: impl FnOnce(),
    ) -> Result<()> {
        let (gl, stride) = (gpu.gl(), i32::try_from(self.stride_bytes()).context("a vertex is too long")?);
        for name in wanted.keys() {
            let fed = self.inputs.iter().any(|(Input::Floats(given, _) | Input::Uints(given, _))| given == name);
            ensure!(fed, "the vertex shader reads `{name}`, which its vertices lack");
        }
        gpu.bind_no_vertices();
        // SAFETY: the attributes point into a buffer object, never into client memory.
        unsafe {
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.buffer.name));
            for &input in self.inputs {
                let (Input::Floats(name, size) | Input::Uints(name, size)) = input;
                let size = i32::from(size);
                if let Some(&at) = wanted.get(name) {
                    gl.enable_vertex_attrib_array(at);
                    match input {
                        Input::Floats(..) => gl.vertex_attrib_pointer_f32(at, size, glow::FLOAT, false, stride, offset),
                        Input::Uints(..) => gl.vertex_attrib_pointer_i32(at, size, glow::UNSIGNED_INT, stride, offset),
                    }
                }
                offset += size * 4;
            }
            draw();
            wanted.values().for_each(|&location| gl.disable_vertex_attrib_array(location));
        }
        Ok(())
    }
}
