//! Running a reflected program. Unlike vitro's own passes, these keep OpenGL's conventions for depth and clipping.

use anyhow::{Context, Result, bail, ensure};
use glam::UVec3;
use glow::HasContext;

use super::reflection::{Reflected, Scalar, Takes, Variable};
use super::{Buffer, Framebuffer, Input, Need, Number, Pass, Primitive, State, Stream, Texture, Vertices};
use super::{Depth, Gpu, Target};

#[derive(Clone, Copy)]
pub enum Bound<'a> {
    Buffer(&'a Stream),
    Texture(&'a Texture),
}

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

impl Gpu {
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
            Target::Cube => glow::MAX_CUBE_MAP_TEXTURE_SIZE,
            Target::Rectangle => glow::MAX_RECTANGLE_TEXTURE_SIZE,
            _ => glow::MAX_TEXTURE_SIZE,
        });
        UVec3::new(side, side, if target == Target::Array { limit(glow::MAX_ARRAY_TEXTURE_LAYERS) } else { side })
    }
}

impl Pass<'_> {
    /// As [`Self::target`], but nearer is less, clip space runs from -1, and an sRGB texture encodes what it is given.
    /// `clear` also clears the depth.
    pub fn plain_target(&mut self, target: &Framebuffer, colours: &[&Texture], state: State, clear: Option<[f64; 4]>) {
        self.target(target, state);
        let gl = self.gpu.gl();
        // SAFETY: each clear is given the four values that it reads.
        unsafe {
            if state.depth != Depth::Write {
                gl.depth_func(glow::LESS);
            }
            gl.enable(glow::FRAMEBUFFER_SRGB);
            gl.enable(glow::PROGRAM_POINT_SIZE);
            if let Some(clip_control) = self.gpu.extra().clip_control {
                clip_control(glow::LOWER_LEFT, glow::NEGATIVE_ONE_TO_ONE);
            }
            let Some(value) = clear else { return };
            for (index, texture) in (0..).zip(colours) {
                match texture.format.transfer().number() {
                    Number::Int => gl.clear_buffer_i32_slice(glow::COLOR, index, &value.map(|part| part as i32)),
                    Number::Uint => gl.clear_buffer_u32_slice(glow::COLOR, index, &value.map(|part| part as u32)),
                    _ => gl.clear_buffer_f32_slice(glow::COLOR, index, &value.map(|part| part as f32)),
                }
            }
            gl.clear_depth_f64(1.0);
            gl.clear(glow::DEPTH_BUFFER_BIT);
        }
    }

    /// `bound` has one resource for each of the program's slots.
    pub fn dispatch_reflected(&mut self, program: &Reflected, bound: &[Bound], groups: UVec3) -> Result<()> {
        self.bind_all(program, bound)?;
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().dispatch_compute(groups.x, groups.y, groups.z) };
        Ok(())
    }

    pub fn draw_reflected(&mut self, program: &Reflected, bound: &[Bound], draw: &Draw) -> Result<()> {
        self.bind_all(program, bound)?;
        let (gpu, gl, mode) = (self.gpu, self.gpu.gl(), draw.primitive as u32);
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
        let mut wanted = program.program.activate()?.inputs.clone();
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
        let emitted = program.emits.unwrap_or(match draw.primitive {
            Primitive::Points => Primitive::Points,
            Primitive::Lines | Primitive::LineStrip | Primitive::LineLoop => Primitive::Lines,
            _ => Primitive::Triangles,
        });
        match draw.capture {
            Some(into) => into.capture(emitted, feed),
            None => feed(),
        }
    }

    fn bind_all(&mut self, program: &Reflected, bound: &[Bound]) -> Result<()> {
        ensure!(bound.len() == program.slots.len(), "a program has to be given all that it takes");
        program.program.activate()?;
        let gl = self.gpu.gl();
        for (slot, resource) in program.slots.iter().zip(bound) {
            self.unordered_writes |= slot.is_writable();
            match (&slot.takes, resource) {
                (&Takes::Buffer { kind, least_bytes, .. }, Bound::Buffer(stream)) => {
                    let (name, offset, bytes) =
                        (Some(stream.buffer().name), stream.offset(), stream.bytes().max(least_bytes.into()));
                    ensure!(offset as u64 + bytes <= stream.buffer().bytes(), "`{}` is given too few bytes", slot.name);
                    // SAFETY: the range lies within a live buffer.
                    unsafe { gl.bind_buffer_range(kind as u32, slot.number, name, offset, bytes as i32) }
                }
                // SAFETY: the texture is alive.
                (Takes::Texture { is_image: true, .. }, Bound::Texture(texture)) => unsafe {
                    let format = texture.format.layout().internal;
                    gl.bind_image_texture(slot.number, Some(texture.name), 0, true, 0, glow::READ_WRITE, format);
                },
                // SAFETY: the texture is alive.
                (Takes::Texture { .. }, Bound::Texture(texture)) => unsafe {
                    gl.active_texture(glow::TEXTURE0 + slot.number);
                    gl.bind_texture(texture.target as u32, Some(texture.name));
                },
                _ => bail!("`{}` is given the wrong kind of resource", slot.name),
            }
        }
        Ok(())
    }
}
