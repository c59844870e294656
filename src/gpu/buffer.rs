//! Buffer objects.

use anyhow::{Error, Result};
use bytemuck::Pod;
use glow::HasContext;

use super::{Gpu, Unsupported};

/// Any target does for moving data, and every version has this one.
const SCRATCH_TARGET: u32 = glow::ARRAY_BUFFER;

const SPARSE_STORAGE_BIT_ARB: u32 = 0x0400;
const SPARSE_BUFFER_PAGE_SIZE_ARB: u32 = 0x82F8;
const LARGE_PAGE_BYTES: u64 = 2 << 20;

pub struct Buffer {
    gpu: Gpu,
    pub(super) name: glow::Buffer,
    bytes: u64,
}

impl Buffer {
    /// A buffer for shaders to write, with undefined content. Some drivers do not enforce their limit, so this does.
    pub fn storage(gpu: &Gpu, label: &str, bytes: u64) -> Result<Self> {
        let limit = gpu.capabilities().max_storage_block_bytes;
        Self::allocate(gpu, label, bytes, limit, glow::DYNAMIC_COPY)
    }

    /// Like [`Self::storage`], for shaders alone to write, at the speed of memory. Where it can be, it is a sparse buffer
    /// with every page committed: on an H200 a shader copies into one of those in half the time.
    pub fn bulk_storage(gpu: &Gpu, label: &str, bytes: u64) -> Result<Self> {
        let Some(commit) = gpu.extra().commit_buffer_pages else { return Self::storage(gpu, label, bytes) };
        let gl = gpu.gl();
        // SAFETY: the extension is present, and this parameter has one value.
        let page = u64::from(unsafe { gl.get_parameter_i32(SPARSE_BUFFER_PAGE_SIZE_ARB) }.unsigned_abs());
        let padded = bytes.max(1).next_multiple_of(page.max(LARGE_PAGE_BYTES));
        if padded > gpu.capabilities().max_storage_block_bytes {
            return Self::storage(gpu, label, bytes);
        }
        // SAFETY: no client memory is involved.
        Self::create(gpu, label, bytes, || unsafe {
            gl.buffer_storage(SCRATCH_TARGET, padded as i32, None, SPARSE_STORAGE_BIT_ARB);
            commit(SCRATCH_TARGET, 0, padded as isize, 1);
        })
    }

    /// A buffer for transform feedback to write, with undefined content.
    pub fn for_vertices(gpu: &Gpu, label: &str, bytes: u64) -> Result<Self> {
        Self::allocate(gpu, label, bytes, i32::MAX as u64, glow::DYNAMIC_COPY)
    }

    pub fn storage_of<T: Pod>(gpu: &Gpu, label: &str, data: &[T]) -> Result<Self> {
        Self::storage(gpu, label, size_of_val(data) as u64).inspect(|buffer| buffer.write(data))
    }

    /// A small buffer that shaders write and the CPU reads back every frame.
    pub fn status<T: Pod>(gpu: &Gpu, label: &str) -> Result<Self> {
        Self::storage(gpu, label, size_of::<T>() as u64)
    }

    pub fn with_data<T: Pod>(gpu: &Gpu, label: &str, data: &[T]) -> Result<Self> {
        let buffer = Self::allocate(gpu, label, size_of_val(data) as u64, i32::MAX as u64, glow::STATIC_DRAW)?;
        buffer.write(data);
        Ok(buffer)
    }

    pub(super) fn allocate(gpu: &Gpu, label: &str, bytes: u64, limit: u64, usage: u32) -> Result<Self> {
        if bytes > limit {
            return Err(Unsupported(format!("{label} would take {bytes} bytes; this device's limit is {limit}")).into());
        }
        // An empty buffer cannot be bound to a block.
        // SAFETY: no client memory is involved.
        Self::create(gpu, label, bytes, || unsafe {
            gpu.gl().buffer_data_size(SCRATCH_TARGET, bytes.max(4) as i32, usage)
        })
    }

    /// `reserve` gives the bound buffer its memory.
    fn create(gpu: &Gpu, label: &str, bytes: u64, reserve: impl FnOnce()) -> Result<Self> {
        let gl = gpu.gl();
        // SAFETY: no client memory is involved.
        let buffer = unsafe {
            let buffer = Self { gpu: gpu.clone(), name: gl.create_buffer().map_err(Error::msg)?, bytes };
            gl.bind_buffer(SCRATCH_TARGET, Some(buffer.name));
            buffer
        };
        reserve();
        gpu.label(glow::BUFFER, buffer.name.0, label);
        gpu.check(format_args!("allocating {bytes} bytes for {label}"))?;
        Ok(buffer)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Replaces the start of the buffer.
    pub fn write<T: Pod>(&self, data: &[T]) {
        // SAFETY: OpenGL reads only the slice, and refuses one that is longer than the buffer.
        unsafe {
            self.gpu.gl().bind_buffer(SCRATCH_TARGET, Some(self.name));
            self.gpu.gl().buffer_sub_data_u8_slice(SCRATCH_TARGET, 0, bytemuck::cast_slice(data));
        }
    }

    /// Sets every 32-bit word on the GPU. Needs OpenGL 4.3, as any use of a storage buffer does.
    pub fn fill(&self, word: u32) {
        let clear = self.gpu.extra().clear_buffer_data.expect("storage buffers are used only with OpenGL 4.3");
        // SAFETY: the format and type describe exactly the one word passed.
        unsafe {
            self.gpu.gl().bind_buffer(SCRATCH_TARGET, Some(self.name));
            clear(SCRATCH_TARGET, glow::R32UI, glow::RED_INTEGER, glow::UNSIGNED_INT, (&raw const word).cast());
        }
    }

    /// The first `count` values. Waits for the work that writes them.
    pub fn read<T: Pod>(&self, count: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count];
        // SAFETY: OpenGL writes only the slice, and refuses one that is longer than the buffer.
        unsafe {
            self.gpu.gl().bind_buffer(SCRATCH_TARGET, Some(self.name));
            self.gpu.gl().get_buffer_sub_data(SCRATCH_TARGET, 0, bytemuck::cast_slice_mut(&mut values));
        }
        self.gpu.check("reading a buffer back")?;
        Ok(values)
    }

    /// A copy to read back. NVIDIA moves a buffer that the CPU reads into host memory, where shaders reach it slowly.
    /// Needs OpenGL 3.1.
    pub fn copy(&self) -> Result<Self> {
        let copy = Self::allocate(&self.gpu, "a copy to read", self.bytes, self.bytes, glow::STREAM_READ)?;
        let gl = self.gpu.gl();
        // SAFETY: no client memory is involved.
        unsafe {
            gl.bind_buffer(glow::COPY_READ_BUFFER, Some(self.name));
            gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(copy.name));
            gl.copy_buffer_sub_data(glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER, 0, 0, self.bytes as i32);
        }
        Ok(copy)
    }

    pub fn read_first<T: Pod>(&self) -> Result<T> {
        Ok(self.read(1)?[0])
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: this is the name's only owner.
        unsafe { self.gpu.gl().delete_buffer(self.name) }
    }
}
