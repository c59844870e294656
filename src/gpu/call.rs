//! A program being given its inputs by name. This is how every shader is bound, vitro's own and a user's.

use anyhow::{Result, bail};
use glam::{IVec2, Mat3, Mat4, UVec2, Vec2, Vec3, Vec4};
use glow::HasContext;

use super::{Buffer, DidNotCompile, Gpu, Interface, Program, Stream, Takes, Texture};

#[derive(Clone, Copy)]
pub enum Bound<'a> {
    Buffer(&'a Buffer),
    /// Its present content.
    Stream(&'a Stream),
    Texture(&'a Texture),
}

/// A name that the program lacks is passed over, since compilers drop what is unused. But nothing runs until all that
/// the program does take has been given, so a misspelt name is an error, and no shader writes to an earlier pass's buffer.
pub struct Call<'a> {
    pub(super) gpu: &'a Gpu,
    unordered_writes: &'a mut bool,
    pub(super) program: &'a Program,
    pub(super) last_mesh: Option<glow::VertexArray>,
    pub(super) interface: &'a Interface,
    /// For each uniform, and then for each slot.
    is_given: Vec<bool>,
    /// A name that was given what it cannot take.
    misfit: Option<String>,
}

impl<'a> Call<'a> {
    pub(super) fn new(gpu: &'a Gpu, program: &'a Program, unordered_writes: &'a mut bool) -> Result<Self> {
        let interface = program.activate()?;
        let uniforms = interface.locations.iter().map(|location| location.has_value.get());
        let is_given = uniforms.chain(interface.slots.iter().map(|_| false)).collect();
        Ok(Self { gpu, unordered_writes, program, last_mesh: None, interface, is_given, misfit: None })
    }

    pub fn uniform(&mut self, name: &str, value: impl Uniform) -> &mut Self {
        if let Some(index) = self.interface.uniforms.iter().position(|uniform| uniform.name == name) {
            self.is_given[index] = true;
            // SAFETY: the location belongs to the current program.
            self.interface.locations[index].at.iter().for_each(|at| unsafe { value.set(self.gpu.gl(), at) });
        }
        self
    }

    /// For a block, or for atomic counters, which go by the name of the first.
    pub fn storage(&mut self, name: &str, buffer: &Buffer) -> &mut Self {
        self.bind(name, Bound::Buffer(buffer))
    }

    /// For a sampler or an image.
    pub fn texture(&mut self, name: &str, texture: &Texture) -> &mut Self {
        self.bind(name, Bound::Texture(texture))
    }

    pub fn bind(&mut self, name: &str, resource: Bound) -> &mut Self {
        let (gl, Interface { slots, uniforms, .. }) = (self.gpu.gl(), self.interface);
        let Some(index) = slots.iter().position(|slot| slot.name == name) else { return self };
        let number = slots[index].number;
        // SAFETY: every object is alive, and a range is bound only if it lies within its buffer.
        unsafe {
            match (&slots[index].takes, resource) {
                (&Takes::Buffer { kind, .. }, Bound::Buffer(buffer)) => {
                    gl.bind_buffer_base(kind as u32, number, Some(buffer.name));
                }
                (&Takes::Buffer { kind, least_bytes, .. }, Bound::Stream(stream)) => {
                    let (buffer, offset, bytes) =
                        (stream.buffer(), stream.offset(), stream.bytes().max(least_bytes.into()));
                    match offset as u64 + bytes <= buffer.bytes() {
                        true => gl.bind_buffer_range(kind as u32, number, Some(buffer.name), offset, bytes as i32),
                        false => self.misfit = Some(format!("`{name}` is given too few bytes")),
                    }
                }
                (Takes::Texture { is_image: true, .. }, Bound::Texture(texture)) => {
                    let format = texture.format.layout().internal;
                    gl.bind_image_texture(number, Some(texture.name), 0, true, 0, glow::READ_WRITE, format);
                }
                (Takes::Texture { .. }, Bound::Texture(texture)) => {
                    gl.active_texture(glow::TEXTURE0 + number);
                    gl.bind_texture(texture.target as u32, Some(texture.name));
                }
                _ => self.misfit = Some(format!("`{name}` is given the wrong kind of resource")),
            }
        }
        self.is_given[uniforms.len() + index] = true;
        *self.unordered_writes |= slots[index].is_writable();
        self
    }

    /// The context, once the program has all that it takes. `None` where no shader is to run.
    pub(super) fn ready(&self) -> Result<Option<&'a glow::Context>> {
        if let Some(misfit) = &self.misfit {
            bail!("{}: {misfit}", self.program.label());
        }
        let Interface { slots, uniforms, .. } = self.interface;
        let names = uniforms.iter().map(|uniform| &uniform.name).chain(slots.iter().map(|slot| &slot.name));
        if let Some((name, _)) = names.zip(&self.is_given).find(|(_, is_given)| !**is_given) {
            bail!(DidNotCompile(format!("{} uses `{name}`, which is bound to nothing", self.program.label())));
        }
        Ok((!self.gpu.is_inspecting()).then(|| self.gpu.gl()))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::glsl::Line;
    use crate::gpu::{Frame, Stage};

    #[test]
    fn a_misspelt_name_is_an_error_unless_the_shader_has_a_value_of_its_own() {
        let gpu = Gpu::headless(None).unwrap();
        let text = "#version 430\nlayout(local_size_x = 1) in;\nbuffer Out { int sum; };\nuniform int u_step, u_unused;\n\
                    uniform int u_start = 5;\nvoid main() { sum = u_start + u_step; }";
        let line = |text: &str| Line { file: "a.comp".into(), number: 1, text: text.into(), is_foreign: false };
        let stages = vec![(Stage::Compute, text.lines().map(line).collect())];
        let (program, sum) =
            (Program::from_text(&gpu, "a.comp", stages, &[]).unwrap(), Buffer::storage(&gpu, "sum", 4).unwrap());
        let run = |block, uniform| {
            let dispatch = |call: &mut Call| {
                call.storage(block, &sum).uniform(uniform, 2).uniform("u_unused", 1).dispatch(glam::UVec3::ONE)
            };
            Frame::once(&gpu, |frame| frame.pass("add", |pass| dispatch(&mut pass.program(&program)?)))
                .map_err(|error| error.to_string())
        };
        assert_eq!((run("Out", "u_step"), sum.read_first::<i32>().unwrap()), (Ok(()), 7));
        assert_eq!(run("Out", "u_stpe"), Err("a.comp uses `u_step`, which is bound to nothing".into()));
        assert_eq!(run("Otu", "u_step"), Err("a.comp uses `Out`, which is bound to nothing".into()));
    }
}
