//! What a pass can do: choose a target, clear it, and call programs with resources bound by name.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use glam::{IVec2, Mat3, Mat4, UVec2, UVec3, Vec2, Vec3, Vec4};
use glow::HasContext;

use super::program::{Interface, ResourceKind};
use super::{Buffer, Feedback, Framebuffer, Gpu, Input, Mesh, Primitive, Program, State, Texture, Vertices};

pub struct Pass<'a> {
    pub(super) gpu: &'a Gpu,
    /// Whether a shader may have written a buffer or image since the last barrier.
    pub(super) unordered_writes: bool,
}

impl<'a> Pass<'a> {
    /// Whatever `record` writes is visible to all that follows.
    pub(super) fn run(gpu: &'a Gpu, record: impl FnOnce(&mut Pass) -> Result<()>) -> Result<()> {
        let mut pass = Self { gpu, unordered_writes: false };
        let outcome = record(&mut pass);
        pass.barrier();
        outcome
    }

    pub fn target(&mut self, framebuffer: &Framebuffer, state: State) -> &mut Self {
        framebuffer.bind();
        let size = framebuffer.size().as_ivec2();
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().viewport(0, 0, size.x, size.y) };
        state.apply(self.gpu);
        self
    }

    /// Clears obey the target's scissor box and write masks.
    pub fn clear_colour(&mut self, [red, green, blue, alpha]: [f32; 4]) -> &mut Self {
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().clear_color(red, green, blue, alpha) };
        self.clear(glow::COLOR_BUFFER_BIT)
    }

    /// Depth to farthest, and stencil to zero.
    pub fn clear_depth_and_stencil(&mut self) -> &mut Self {
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().clear_depth_f64(0.0) };
        self.clear(glow::DEPTH_BUFFER_BIT | glow::STENCIL_BUFFER_BIT)
    }

    fn clear(&mut self, what: u32) -> &mut Self {
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().clear(what) };
        self
    }

    /// Makes what shaders have written so far visible to later calls in this pass.
    pub fn barrier(&mut self) {
        if std::mem::take(&mut self.unordered_writes) {
            // SAFETY: a buffer or image was bound for writing, so the context has barriers.
            unsafe { self.gpu.gl().memory_barrier(glow::ALL_BARRIER_BITS) }
        }
    }

    /// Ends the current submission, so that the system's watchdog sees short pieces of work.
    pub fn flush(&mut self) {
        // SAFETY: the context is current.
        unsafe { self.gpu.gl().flush() }
    }

    pub fn program<'p>(&'p mut self, program: &'p Program) -> Result<Call<'p>> {
        let interface = program.activate()?;
        let bound = vec![false; interface.resources.len()];
        Ok(Call { gpu: self.gpu, unordered_writes: &mut self.unordered_writes, program, interface, bound })
    }
}

/// A program being given its inputs. A name that it lacks is passed over, since compilers drop what is unused.
pub struct Call<'a> {
    gpu: &'a Gpu,
    unordered_writes: &'a mut bool,
    program: &'a Program,
    interface: &'a Interface,
    bound: Vec<bool>,
}

impl Call<'_> {
    pub fn uniform(&mut self, name: &str, value: impl Uniform) -> &mut Self {
        if let Some(location) = self.interface.uniforms.get(name) {
            // SAFETY: the location belongs to the current program.
            unsafe { value.set(self.gpu.gl(), location) };
        }
        self
    }

    pub fn storage(&mut self, block: &str, buffer: &Buffer) -> &mut Self {
        self.bind(block, ResourceKind::Storage, |gl, slot| {
            // SAFETY: the buffer is alive.
            unsafe { gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, slot, Some(buffer.name)) }
        })
    }

    /// The buffer's first word is the counter. GLSL makes the shader state its binding, which has to be 0.
    pub fn atomic_counter(&mut self, name: &str, buffer: &Buffer) -> &mut Self {
        self.bind(name, ResourceKind::AtomicCounter, |gl, slot| {
            // SAFETY: the buffer is alive.
            unsafe { gl.bind_buffer_base(glow::ATOMIC_COUNTER_BUFFER, slot, Some(buffer.name)) }
        })
    }

    pub fn texture(&mut self, sampler: &str, texture: &Texture) -> &mut Self {
        // SAFETY: the texture is alive.
        self.bind(sampler, ResourceKind::Sampler, |gl, slot| unsafe {
            gl.active_texture(glow::TEXTURE0 + slot);
            gl.bind_texture(texture.target as u32, Some(texture.name));
        })
    }

    pub fn image(&mut self, name: &str, texture: &Texture) -> &mut Self {
        let format = texture.format.layout().internal;
        self.bind(name, ResourceKind::Image, |gl, slot| {
            // SAFETY: the texture is alive.
            unsafe { gl.bind_image_texture(slot, Some(texture.name), 0, false, 0, glow::READ_WRITE, format) }
        })
    }

    fn bind(&mut self, name: &str, kind: ResourceKind, to_slot: impl FnOnce(&glow::Context, u32)) -> &mut Self {
        let resources = &self.interface.resources;
        if let Some(index) = resources.iter().position(|resource| resource.name == name && resource.kind == kind) {
            to_slot(self.gpu.gl(), resources[index].slot);
            self.bound[index] = true;
            *self.unordered_writes |= kind != ResourceKind::Sampler;
        }
        self
    }

    /// The context, once every resource is bound: a shader must never write into some earlier pass's buffer.
    fn ready(&self) -> Result<&glow::Context> {
        if let Some(index) = self.bound.iter().position(|bound| !bound) {
            bail!(
                "{} uses `{}`, which this pass does not bind",
                self.program.label(),
                self.interface.resources[index].name
            );
        }
        Ok(self.gpu.gl())
    }

    pub fn draw_fullscreen(&mut self) -> Result<()> {
        self.draw_without_attributes(glow::TRIANGLES, 3)
    }

    pub fn draw_points(&mut self, count: u32) -> Result<()> {
        self.draw_without_attributes(glow::POINTS, count)
    }

    fn draw_without_attributes(&mut self, mode: u32, vertices: u32) -> Result<()> {
        self.gpu.bind_no_vertices();
        // SAFETY: no attribute is read.
        unsafe { self.ready()?.draw_arrays(mode, 0, i32::try_from(vertices)?) };
        Ok(())
    }

    /// Holds until the pass next sets its target.
    pub fn cull_back_faces(&mut self, culls: bool) -> &mut Self {
        let gl = self.gpu.gl();
        // SAFETY: no client memory is involved.
        unsafe { if culls { gl.enable(glow::CULL_FACE) } else { gl.disable(glow::CULL_FACE) } };
        self
    }

    pub fn draw(&mut self, mesh: &Mesh, indices: Range<u32>) -> Result<()> {
        ensure!(indices.end <= mesh.index_count, "a draw reaches past the end of its mesh");
        let gl = self.ready()?;
        // SAFETY: the range lies within the indices, and those within the vertices.
        unsafe {
            gl.bind_vertex_array(Some(mesh.name));
            gl.draw_elements(glow::TRIANGLES, indices.len() as i32, glow::UNSIGNED_INT, indices.start as i32 * 4);
        }
        Ok(())
    }

    pub fn draw_vertices(&mut self, primitive: Primitive, vertices: Vertices, count: u32) -> Result<()> {
        let fits = u64::from(count) * vertices.stride_bytes() <= vertices.buffer.bytes();
        ensure!(fits, "a draw reaches past the end of its vertices");
        let (gl, count) = (self.ready()?, i32::try_from(count)?);
        // SAFETY: the vertices lie within their buffer.
        vertices.feed(self.gpu, &self.interface.inputs, || unsafe { gl.draw_arrays(primitive as u32, 0, count) })
    }

    /// Draws the points last captured in `source`. Without [`super::Need::FeedbackDraws`] this waits for their count.
    pub fn draw_captured(&mut self, primitive: Primitive, source: &Feedback, inputs: &[Input]) -> Result<()> {
        let vertices = Vertices { buffer: source.buffer(), inputs };
        let Some((draw, name)) = self.gpu.extra().draw_transform_feedback.zip(source.name) else {
            return self.draw_vertices(primitive, vertices, source.captured()?.written);
        };
        self.ready()?;
        // SAFETY: OpenGL draws only what it wrote to this buffer.
        vertices.feed(self.gpu, &self.interface.inputs, || unsafe { draw(primitive as u32, name.0.get()) })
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
        // SAFETY: no client memory is involved.
        unsafe { self.ready()?.dispatch_compute(groups.x, groups.y, groups.z) };
        Ok(())
    }

    /// Takes the workgroup counts from the buffer's first three words.
    pub fn dispatch_indirect(&mut self, groups: &Buffer) -> Result<()> {
        let gl = self.ready()?;
        // SAFETY: OpenGL refuses a buffer that is too short.
        unsafe {
            gl.bind_buffer(glow::DISPATCH_INDIRECT_BUFFER, Some(groups.name));
            gl.dispatch_compute_indirect(0);
        }
        Ok(())
    }
}

pub trait Uniform {
    /// # Safety
    /// The location belongs to the current program.
    unsafe fn set(&self, gl: &glow::Context, location: &glow::UniformLocation);
}

macro_rules! uniforms {
    ($($kind:ty => |$value:ident| $function:ident($($argument:expr),*);)*) => {$(
        impl Uniform for $kind {
            unsafe fn set(&self, gl: &glow::Context, location: &glow::UniformLocation) {
                let $value = *self;
                // SAFETY: the caller's promise.
                unsafe { gl.$function(Some(location), $($argument),*) }
            }
        }
    )*};
}

uniforms! {
    bool => |value| uniform_1_i32(value.into());
    i32 => |value| uniform_1_i32(value);
    u32 => |value| uniform_1_u32(value);
    f32 => |value| uniform_1_f32(value);
    IVec2 => |value| uniform_2_i32(value.x, value.y);
    UVec2 => |value| uniform_2_u32(value.x, value.y);
    Vec2 => |value| uniform_2_f32(value.x, value.y);
    Vec3 => |value| uniform_3_f32(value.x, value.y, value.z);
    Vec4 => |value| uniform_4_f32(value.x, value.y, value.z, value.w);
    Mat3 => |value| uniform_matrix_3_f32_slice(false, &value.to_cols_array());
    Mat4 => |value| uniform_matrix_4_f32_slice(false, &value.to_cols_array());
}
