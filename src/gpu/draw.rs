//! The draws and dispatches that end a call.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use glam::{UVec2, UVec3};
use glow::HasContext;

use super::{Buffer, Call, Feedback, Input, Mesh, Need, Primitive, Scalar, Stream, Variable, Vertices};

/// Any draw that a file can ask for.
pub struct Draw<'a> {
    pub primitive: Primitive,
    pub patch_vertices: u32,
    /// Without a count: every index, what was last captured in the source, or else the whole source.
    pub vertices: Option<u32>,
    pub instances: u32,
    pub source: Option<(&'a Stream, &'a [Input<'a>])>,
    /// Inputs that the source lacks, each with a buffer of its own.
    pub further: Vec<(&'a Variable, &'a Stream)>,
    /// 32 bits each, and all within the source.
    pub indices: Option<&'a Buffer>,
    pub capture: Option<&'a Stream>,
}

impl Call<'_> {
    pub fn draw_fullscreen(&mut self) -> Result<()> {
        self.draw_without_attributes(glow::TRIANGLES, 3)
    }

    pub fn draw_points(&mut self, count: u32) -> Result<()> {
        self.draw_without_attributes(glow::POINTS, count)
    }

    fn draw_without_attributes(&mut self, mode: u32, vertices: u32) -> Result<()> {
        let Some(gl) = self.ready()? else { return Ok(()) };
        self.gpu.bind_no_vertices();
        // SAFETY: no attribute is read.
        unsafe { gl.draw_arrays(mode, 0, i32::try_from(vertices)?) };
        Ok(())
    }

    /// Holds until the pass next sets its target.
    pub fn cull_back_faces(&mut self, culls: bool) -> &mut Self {
        let gl = self.gpu.gl();
        // SAFETY: no client memory is involved.
        unsafe { if culls { gl.enable(glow::CULL_FACE) } else { gl.disable(glow::CULL_FACE) } };
        self
    }

    /// Until the pass next sets its target, that shows a picture of this size from one of its rows up.
    pub fn show_from_row(&mut self, row: u32, picture: UVec2) -> &mut Self {
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().viewport(0, -(row as i32), picture.x as i32, picture.y as i32) };
        self
    }

    pub fn draw(&mut self, mesh: &Mesh, indices: Range<u32>) -> Result<()> {
        ensure!(indices.end <= mesh.index_count, "a draw reaches past the end of its mesh");
        let Some(gl) = self.ready()? else { return Ok(()) };
        // SAFETY: the range lies within the indices, and those within the vertices.
        unsafe {
            gl.bind_vertex_array(Some(mesh.name));
            // Otherwise NVIDIA 580 may read only the attributes that a deleted program took: see `examples/lost-draw.toml`.
            if self.last_mesh.replace(mesh.name) != Some(mesh.name) {
                gl.use_program(None);
                self.program.activate()?;
            }
            gl.draw_elements(glow::TRIANGLES, indices.len() as i32, glow::UNSIGNED_INT, indices.start as i32 * 4);
        }
        Ok(())
    }

    pub fn draw_vertices(&mut self, primitive: Primitive, vertices: Vertices, count: u32) -> Result<()> {
        let fits = u64::from(count) * vertices.stride_bytes() <= vertices.buffer.bytes();
        ensure!(fits, "a draw reaches past the end of its vertices");
        let (Some(gl), count) = (self.ready()?, i32::try_from(count)?) else { return Ok(()) };
        // SAFETY: the vertices lie within their buffer.
        vertices
            .feed(self.gpu, &self.interface.input_locations, || unsafe { gl.draw_arrays(primitive as u32, 0, count) })
    }

    /// Draws the points last captured in `source`. Without [`super::Need::FeedbackDraws`] this waits for their count.
    pub fn draw_captured(&mut self, primitive: Primitive, source: &Feedback, inputs: &[Input]) -> Result<()> {
        let vertices = Vertices { buffer: source.buffer(), inputs };
        let Some((draw, name)) = self.gpu.extra().draw_transform_feedback.zip(source.name) else {
            return self.draw_vertices(primitive, vertices, source.captured()?.written);
        };
        let Some(_) = self.ready()? else { return Ok(()) };
        // SAFETY: OpenGL draws only what it wrote to this buffer.
        vertices.feed(self.gpu, &self.interface.input_locations, || unsafe { draw(primitive as u32, name.0.get()) })
    }

    /// Writes the program's varyings to `into` during `draw`, whose last vertex stage emits points, lines or triangles.
    pub fn capture(
        &mut self,
        into: &Feedback,
        emitted: Primitive,
        draw: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        into.around(emitted, || draw(self))
    }

    /// Dispatches enough workgroups to give each cell of a grid one invocation.
    pub fn dispatch_over(&mut self, grid: UVec2) -> Result<()> {
        let group = self.interface.workgroup_size;
        self.dispatch(UVec3::new(grid.x.div_ceil(group.x), grid.y.div_ceil(group.y), 1))
    }

    pub fn dispatch(&mut self, groups: UVec3) -> Result<()> {
        let Some(gl) = self.ready()? else { return Ok(()) };
        // SAFETY: no client memory is involved.
        unsafe { gl.dispatch_compute(groups.x, groups.y, groups.z) };
        Ok(())
    }

    /// Takes the workgroup counts from the buffer's first three words.
    pub fn dispatch_indirect(&mut self, groups: &Buffer) -> Result<()> {
        let Some(gl) = self.ready()? else { return Ok(()) };
        // SAFETY: OpenGL refuses a buffer that is too short.
        unsafe {
            gl.bind_buffer(glow::DISPATCH_INDIRECT_BUFFER, Some(groups.name));
            gl.dispatch_compute_indirect(0);
        }
        Ok(())
    }

    pub fn draw_as_described(&mut self, draw: &Draw) -> Result<()> {
        let (gpu, Some(gl), mode) = (self.gpu, self.ready()?, draw.primitive as u32) else { return Ok(()) };
        let source = draw.source.map(|(stream, inputs)| (stream, Vertices { buffer: stream.buffer(), inputs }));
        let room = match (draw.indices, source) {
            (Some(indices), _) => Some(indices.bytes() / 4),
            (None, Some((stream, vertices))) => Some(stream.bytes() / vertices.stride_bytes().max(1)),
            (None, None) => None,
        };
        let count = draw.vertices.map(u64::from).or(room).context("a draw needs a count of vertices")?;
        if let Some(room) = room {
            ensure!(count <= room, "a draw of {count} vertices reaches past the {room} that it has");
        }
        let (count, instances) = (i32::try_from(count)?, i32::try_from(draw.instances)?);
        let captured = source.filter(|(stream, _)| draw.vertices.is_none() && stream.holds_capture());
        if captured.is_some() {
            gpu.capabilities().require(Need::FeedbackDraws)?;
            ensure!(instances == 1, "instances of captured vertices need a stated count of vertices");
        }
        let captured = captured.and_then(|(stream, _)| gpu.extra().draw_transform_feedback.zip(stream.feedback().name));

        // SAFETY: the vertices and indices lie within their buffers, and OpenGL draws only what it captured.
        let submit = || unsafe {
            if draw.primitive == Primitive::Patches {
                gl.patch_parameter_i32(glow::PATCH_VERTICES, draw.patch_vertices as i32);
            }
            match (captured, draw.indices) {
                (Some((draw_captured, name)), _) => draw_captured(mode, name.0.get()),
                (None, Some(indices)) => {
                    gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(indices.name));
                    gl.draw_elements_instanced(mode, count, glow::UNSIGNED_INT, 0, instances);
                }
                (None, None) => gl.draw_arrays_instanced(mode, 0, count, instances),
            }
        };
        let mut wanted = self.interface.input_locations.clone();
        // Indices and captured vertices may reach all of the source.
        let reached = source.filter(|_| draw.indices.is_some() || captured.is_some());
        let reached =
            reached.map_or(count as u64, |(stream, vertices)| stream.bytes() / vertices.stride_bytes().max(1));
        let mut columns = Vec::new();
        for &(input, stream) in &draw.further {
            let name = &input.name;
            ensure!(
                reached * u64::from(input.components()) * 4 <= stream.bytes(),
                "`{name}` has values for under {reached} vertices"
            );
            let location =
                wanted.remove(name).or_else(|| wanted.remove(&format!("{name}[0]"))).context("it is no input")?;
            columns.extend((0..input.columns * input.length).map(|column| (location + column, column, input, stream)));
        }
        // SAFETY: the attributes point into buffer objects that hold every vertex drawn.
        let submit = || unsafe {
            for &(at, column, input, stream) in &columns {
                let (size, stride) = (input.rows as i32, input.components() as i32 * 4);
                let offset = stream.offset() + column as i32 * size * 4;
                gl.bind_buffer(glow::ARRAY_BUFFER, Some(stream.buffer().name));
                gl.enable_vertex_attrib_array(at);
                match input.scalar {
                    Scalar::Float => gl.vertex_attrib_pointer_f32(at, size, glow::FLOAT, false, stride, offset),
                    _ => gl.vertex_attrib_pointer_i32(at, size, glow::UNSIGNED_INT, stride, offset),
                }
            }
            submit();
            columns.iter().for_each(|&(at, ..)| gl.disable_vertex_attrib_array(at));
        };
        let feed = || {
            match source {
                Some((stream, vertices)) => return vertices.feed_from(gpu, stream.offset(), &wanted, submit),
                None => gpu.bind_no_vertices(),
            }
            submit();
            Ok(())
        };
        let emitted = self.interface.emitted_for(draw.primitive);
        match draw.capture {
            Some(into) => into.capture(emitted, feed),
            None => feed(),
        }
    }
}
