//! What a pass can do: choose a target, clear it, and call programs.

use anyhow::Result;
use glow::HasContext;

use super::{Call, Framebuffer, Gpu, Number, Program, Sampler, Slot, State, Texture};

pub struct Pass<'a> {
    pub(super) gpu: &'a Gpu,
    /// Whether a shader may have written a buffer or image since the last barrier.
    pub(super) unordered_writes: bool,
    name: &'a str,
    /// The texture units that have a sampler of their own.
    sampled: Vec<u32>,
}

impl<'a> Pass<'a> {
    /// Whatever `record` writes is visible to all that follows.
    pub(super) fn run(gpu: &'a Gpu, name: &'a str, record: impl FnOnce(&mut Pass) -> Result<()>) -> Result<()> {
        let mut pass = Self { gpu, unordered_writes: false, name, sampled: Vec::new() };
        let outcome = record(&mut pass);
        pass.barrier();
        // SAFETY: a sampler was bound there, so the context has them.
        pass.sampled.iter().for_each(|&unit| unsafe { gpu.gl().bind_sampler(unit, None) });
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

    /// One colour attachment, which is this texture, to numbers of its own kind.
    pub fn clear_attachment(&mut self, index: u32, texture: &Texture, value: [f64; 4]) -> &mut Self {
        let gl = self.gpu.gl();
        // SAFETY: each clear is given the four values that it reads.
        unsafe {
            match texture.format.transfer().number() {
                Number::Int => gl.clear_buffer_i32_slice(glow::COLOR, index, &value.map(|part| part as i32)),
                Number::Uint => gl.clear_buffer_u32_slice(glow::COLOR, index, &value.map(|part| part as u32)),
                _ => gl.clear_buffer_f32_slice(glow::COLOR, index, &value.map(|part| part as f32)),
            }
        }
        self
    }

    /// Depth to the farthest of the target's convention, and stencil to zero.
    pub fn clear_depth_and_stencil(&mut self) -> &mut Self {
        self.clear(glow::DEPTH_BUFFER_BIT | glow::STENCIL_BUFFER_BIT)
    }

    fn clear(&mut self, what: u32) -> &mut Self {
        // SAFETY: no client memory is involved.
        unsafe { self.gpu.gl().clear(what) };
        self
    }

    /// Copies the first colour attachment, so many rows up. What does not fit is left out.
    pub fn copy(&mut self, from: &Framebuffer, to: &Framebuffer, rows_up: i32) {
        self.blit(from, to, rows_up, glow::COLOR_BUFFER_BIT);
    }

    pub fn copy_with_depth(&mut self, from: &Framebuffer, to: &Framebuffer, rows_up: i32) {
        self.blit(from, to, rows_up, glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
    }

    fn blit(&mut self, from: &Framebuffer, to: &Framebuffer, rows_up: i32, what: u32) {
        self.target(to, State::default());
        let (gl, size) = (self.gpu.gl(), from.size().as_ivec2());
        let (bottom, top) = (rows_up.max(0), (size.y + rows_up).min(to.size().y as i32));
        // SAFETY: no client memory is involved.
        unsafe {
            gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(from.name));
            gl.blit_framebuffer(
                0,
                bottom - rows_up,
                size.x,
                top - rows_up,
                0,
                bottom,
                size.x,
                top,
                what,
                glow::NEAREST,
            );
        }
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

    /// Until the pass ends, this decides how that slot's texture is read.
    pub fn sample(&mut self, slot: &Slot, sampler: &Sampler) {
        self.sampled.push(slot.number);
        // SAFETY: the sampler is alive.
        unsafe { self.gpu.gl().bind_sampler(slot.number, Some(sampler.name)) }
    }

    pub fn program<'p>(&'p mut self, program: &'p Program) -> Result<Call<'p>> {
        program.note_pass(self.name);
        Call::new(self.gpu, program, &mut self.unordered_writes)
    }
}
