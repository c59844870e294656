//! Indexed triangles on the GPU.

use anyhow::{Error, Result, ensure};
use bytemuck::Pod;
use glow::HasContext;

use super::{Buffer, Gpu};

/// A vertex attribute of floats. Its location is its place in the list.
#[derive(Clone, Copy)]
pub struct Attribute {
    pub offset_bytes: usize,
    pub floats: u8,
}

pub struct Mesh {
    gpu: Gpu,
    pub(super) name: glow::VertexArray,
    pub(super) index_count: u32,
    vertex_count: usize,
    vertices: Buffer,
    indices: Buffer,
}

impl Mesh {
    pub fn new<V: Pod>(
        gpu: &Gpu,
        label: &str,
        vertices: &[V],
        attributes: &[Attribute],
        indices: &[u32],
    ) -> Result<Self> {
        ensure!(indices.iter().all(|&index| (index as usize) < vertices.len()), "{label} has an index out of range");
        let vertex_buffer = Buffer::with_data(gpu, &format!("{label}'s vertices"), vertices)?;
        let index_buffer = Buffer::with_data(gpu, &format!("{label}'s indices"), indices)?;
        let gl = gpu.gl();
        // SAFETY: the attributes point into a buffer object, never into client memory.
        let name = unsafe {
            let name = gl.create_vertex_array().map_err(Error::msg)?;
            gl.bind_vertex_array(Some(name));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(vertex_buffer.name));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(index_buffer.name));
            for (location, attribute) in (0..).zip(attributes) {
                let (stride, offset) = (size_of::<V>() as i32, attribute.offset_bytes as i32);
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(location, attribute.floats.into(), glow::FLOAT, false, stride, offset);
            }
            name
        };
        gpu.label(glow::VERTEX_ARRAY, name.0, label);
        gpu.bind_no_vertices();
        let (index_count, vertex_count) = (indices.len() as u32, vertices.len());
        Ok(Self { gpu: gpu.clone(), name, index_count, vertex_count, vertices: vertex_buffer, indices: index_buffer })
    }

    /// The vertices and the indices.
    pub fn buffers(&self) -> [&Buffer; 2] {
        [&self.vertices, &self.indices]
    }

    /// Replaces the first indices.
    pub fn write_indices(&self, indices: &[u32]) -> Result<()> {
        let highest = indices.iter().copied().max();
        ensure!(highest.is_none_or(|index| (index as usize) < self.vertex_count), "an index is out of range");
        self.indices.write(indices);
        Ok(())
    }
}

impl Drop for Mesh {
    fn drop(&mut self) {
        // SAFETY: this is the name's only owner.
        unsafe { self.gpu.gl().delete_vertex_array(self.name) }
    }
}
