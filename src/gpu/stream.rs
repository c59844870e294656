//! Moving data to and from the GPU by each of the usual routes.

use std::cell::Cell;

use anyhow::{Context, Result, bail, ensure};
use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::{Buffer, Captured, Feedback, Framebuffer, Gpu, Need, Primitive, Rect, Texture, Transfer};

/// A multiple of every driver's alignment for bound ranges.
const REGION_ALIGNMENT: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Route {
    SubData,
    Orphan,
    Map,
    Persistent,
    PixelBuffer,
}

/// What a buffer is made for. Drivers place it by this.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub uploads: bool,
    pub reads: bool,
    pub persistent: bool,
    /// Drivers round a block's size up to 16 bytes, so a buffer that just holds its members needs that much room.
    pub padded: bool,
}

impl Traffic {
    /// Persistent uploads go round three regions, so that the CPU writes one while the GPU reads another.
    pub fn regions(self) -> u64 {
        if self.persistent && self.uploads { 3 } else { 1 }
    }

    pub fn usage(self) -> u32 {
        match self {
            Self { uploads: true, .. } => glow::STREAM_DRAW,
            Self { reads: true, .. } => glow::STREAM_READ,
            _ => glow::DYNAMIC_COPY,
        }
    }
}

/// A buffer fit for any use.
pub struct Stream {
    gpu: Gpu,
    feedback: Feedback,
    bytes: u64,
    traffic: Traffic,
    /// Null unless persistent.
    mapping: *mut u8,
    region: Cell<usize>,
    /// For each region, the end of the work that last used it.
    fences: [Cell<Option<glow::Fence>>; 3],
    holds_capture: Cell<bool>,
}

impl Stream {
    pub fn new(gpu: &Gpu, label: &str, content: &[u8], traffic: Traffic) -> Result<Self> {
        Self::undefined(gpu, label, content.len() as u64, traffic).inspect(|stream| stream.write(content))
    }

    pub fn undefined(gpu: &Gpu, label: &str, bytes: u64, traffic: Traffic) -> Result<Self> {
        let gl = gpu.gl();
        let whole =
            if traffic.persistent { bytes.next_multiple_of(REGION_ALIGNMENT) * traffic.regions() } else { bytes };
        let whole = if traffic.padded { whole.next_multiple_of(16) } else { whole };
        let buffer = Buffer::allocate(gpu, label, whole, i32::MAX as u64, traffic.usage())?;
        let mut mapping = std::ptr::null_mut();
        if traffic.persistent {
            gpu.capabilities().require(Need::BufferStorage)?;
            let read = if traffic.reads { glow::MAP_READ_BIT } else { 0 };
            let access = read | glow::MAP_WRITE_BIT | glow::MAP_PERSISTENT_BIT | glow::MAP_COHERENT_BIT;
            // SAFETY: the buffer is still bound, and deleting it ends the mapping.
            unsafe {
                gl.buffer_storage(glow::ARRAY_BUFFER, whole as i32, None, access | glow::DYNAMIC_STORAGE_BIT);
                mapping = gl.map_buffer_range(glow::ARRAY_BUFFER, 0, whole as i32, access);
            }
            gpu.check(format_args!("mapping {label}"))?;
            ensure!(!mapping.is_null(), "{label} could not be mapped");
        }
        let (region, fences, holds_capture) = Default::default();
        let feedback = Feedback::new(gpu, buffer)?;
        Ok(Self { gpu: gpu.clone(), feedback, bytes, traffic, mapping, region, fences, holds_capture })
    }

    /// The content to start with.
    pub fn write(&self, content: &[u8]) {
        self.buffer().write(content);
    }

    /// See [`Buffer::fill`].
    pub fn fill(&self, word: u32) {
        self.buffer().fill(word);
    }

    pub fn number(&self) -> u32 {
        self.buffer().name.0.get()
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The counts of the last transform feedback into it, if there was any.
    pub fn captured(&self) -> Result<Option<Captured>> {
        self.holds_capture().then(|| self.feedback.captured()).transpose()
    }

    pub fn upload(&self, route: Route, data: &[u8]) -> Result<()> {
        let gl = self.bind(route, data.len())?;
        self.holds_capture.set(false);
        // SAFETY: `data` is as long as a region. A persistent region is written only after the GPU has finished with it.
        unsafe {
            match route {
                Route::SubData | Route::Orphan => {
                    if route == Route::Orphan {
                        gl.buffer_data_size(glow::ARRAY_BUFFER, data.len() as i32, self.traffic.usage());
                    }
                    gl.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, self.offset(), data);
                }
                Route::Map | Route::PixelBuffer => {
                    let access = glow::MAP_WRITE_BIT | glow::MAP_INVALIDATE_BUFFER_BIT;
                    self.mapped(access, |memory| memory.copy_from_nonoverlapping(data.as_ptr(), data.len()))?;
                }
                Route::Persistent => {
                    self.fence()?;
                    self.region.set((self.region.get() + 1) % self.traffic.regions() as usize);
                    self.wait()?;
                    self.mapping.add(self.offset() as usize).copy_from_nonoverlapping(data.as_ptr(), data.len());
                }
            }
        }
        Ok(())
    }

    /// Waits for the work that writes it.
    pub fn read(&self, route: Route, into: &mut [u8]) -> Result<()> {
        let gl = self.bind(route, into.len())?;
        let (start, length) = (into.as_mut_ptr(), into.len());
        // SAFETY: `into` is as long as a region. A persistent region is read only after the GPU has finished with it.
        unsafe {
            match route {
                Route::SubData if !self.gpu.capabilities().profile.is_embedded() => {
                    gl.get_buffer_sub_data(glow::ARRAY_BUFFER, self.offset(), into)
                }
                Route::SubData | Route::Map | Route::PixelBuffer => {
                    self.mapped(glow::MAP_READ_BIT, |memory| memory.copy_to_nonoverlapping(start, length))?;
                }
                Route::Persistent if self.traffic.reads => {
                    self.fence()?;
                    self.wait()?;
                    self.mapping.add(self.offset() as usize).copy_to_nonoverlapping(start, length);
                }
                Route::Persistent | Route::Orphan => bail!("this buffer cannot be read by the route `{route}`"),
            }
        }
        Ok(())
    }

    /// Calls may have respecified it.
    pub fn has_its_size(&self) -> bool {
        // SAFETY: a size is one value, and a name that is no buffer's is not bound.
        unsafe {
            let (gl, name) = (self.gpu.gl(), self.buffer().name);
            gl.is_buffer(name) && {
                gl.bind_buffer(glow::ARRAY_BUFFER, Some(name));
                gl.get_buffer_parameter_i32(glow::ARRAY_BUFFER, glow::BUFFER_SIZE) as u64 >= self.bytes
            }
        }
    }

    pub(super) fn buffer(&self) -> &Buffer {
        self.feedback.buffer()
    }

    pub(super) fn feedback(&self) -> &Feedback {
        &self.feedback
    }

    /// Where the present content starts.
    pub(super) fn offset(&self) -> i32 {
        (self.bytes.next_multiple_of(REGION_ALIGNMENT) * self.region.get() as u64) as i32
    }

    pub(super) fn holds_capture(&self) -> bool {
        self.holds_capture.get()
    }

    pub(super) fn capture(&self, emitted: Primitive, draw: impl FnOnce() -> Result<()>) -> Result<()> {
        ensure!(self.traffic.regions() == 1, "transform feedback cannot write a buffer that has persistent uploads");
        self.holds_capture.set(true);
        self.feedback.around(emitted, draw)
    }

    fn bind(&self, route: Route, bytes: usize) -> Result<&glow::Context> {
        ensure!(bytes as u64 == self.bytes, "a transfer moves the whole buffer");
        ensure!(
            route == Route::SubData || (route == Route::Persistent) == self.traffic.persistent,
            "one buffer cannot take both the routes `persistent` and `{route}`"
        );
        // SAFETY: the name is alive.
        unsafe { self.gpu.gl().bind_buffer(glow::ARRAY_BUFFER, Some(self.buffer().name)) };
        Ok(self.gpu.gl())
    }

    /// Hands `copy` the bound buffer's memory.
    fn mapped(&self, access: u32, copy: impl FnOnce(*mut u8)) -> Result<()> {
        // SAFETY: OpenGL refuses a range that is not within the buffer.
        let memory = unsafe { self.gpu.gl().map_buffer_range(glow::ARRAY_BUFFER, 0, self.bytes as i32, access) };
        ensure!(!memory.is_null(), "a buffer could not be mapped");
        copy(memory);
        // SAFETY: the pointer is no longer used.
        unsafe { self.gpu.gl().unmap_buffer(glow::ARRAY_BUFFER) };
        Ok(())
    }

    fn fence(&self) -> Result<()> {
        // SAFETY: every context with buffer storage has fences.
        let fence = unsafe { self.gpu.gl().fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) };
        self.fences[self.region.get()].set(Some(fence.map_err(anyhow::Error::msg)?));
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        let (gl, Some(fence)) = (self.gpu.gl(), self.fences[self.region.get()].take()) else { return Ok(()) };
        // SAFETY: this is the fence's only owner.
        let outcome = unsafe {
            let mut waits =
                std::iter::repeat_with(|| gl.client_wait_sync(fence, glow::SYNC_FLUSH_COMMANDS_BIT, i32::MAX));
            let outcome = waits.find(|&outcome| outcome != glow::TIMEOUT_EXPIRED);
            gl.delete_sync(fence);
            outcome
        };
        outcome.filter(|&outcome| outcome != glow::WAIT_FAILED).map(drop).context("waiting for the GPU failed")
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: this is the fences' only owner.
        self.fences.iter().filter_map(Cell::take).for_each(|fence| unsafe { self.gpu.gl().delete_sync(fence) });
    }
}

/// The way between the CPU and two-dimensional textures of one size, with its pixel buffer if the route has one.
pub struct TexelRoute {
    gpu: Gpu,
    route: Route,
    transfer: Transfer,
    staging: Option<Stream>,
}

impl TexelRoute {
    pub fn new(gpu: &Gpu, route: Route, transfer: Transfer, bytes: usize, uploads: bool) -> Result<Self> {
        let traffic = Traffic { uploads, reads: !uploads, persistent: route == Route::Persistent, padded: false };
        let is_staged = !matches!(route, Route::SubData | Route::Orphan);
        let staging = is_staged.then(|| Stream::new(gpu, "a pixel buffer", &vec![0; bytes], traffic)).transpose()?;
        Ok(Self { gpu: gpu.clone(), route, transfer, staging })
    }

    pub fn upload(&self, texture: &Texture, data: &[u8]) -> Result<()> {
        if self.route == Route::SubData {
            return texture.write(Rect::whole(texture.size()), self.transfer, data);
        }
        let ([width, height], target) = (self.size_of(texture, data.len())?, texture.target as u32);
        let (gl, Transfer { channels, channel_type, .. }) = (self.gpu.gl(), self.transfer);
        // SAFETY: `data` and the pixel buffer have the length that OpenGL reads with tightly packed rows.
        unsafe {
            gl.bind_texture(target, Some(texture.name));
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            let Some(staging) = &self.staging else {
                let (internal, data) = (texture.format.layout().internal as i32, PixelUnpackData::Slice(Some(data)));
                gl.tex_image_2d(target, 0, internal, width, height, 0, channels, channel_type, data);
                return Ok(());
            };
            staging.upload(self.route, data)?;
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, Some(staging.buffer().name));
            let data = PixelUnpackData::BufferOffset(staging.offset() as u32);
            gl.tex_sub_image_2d(target, 0, 0, 0, width, height, channels, channel_type, data);
            gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
        }
        Ok(())
    }

    /// By `glReadPixels`. `texture` is the framebuffer's first attachment.
    pub fn read(&self, framebuffer: &Framebuffer, texture: &Texture, into: &mut [u8]) -> Result<()> {
        let [width, height] = self.size_of(texture, into.len())?;
        let (gl, Transfer { channels, channel_type, .. }) = (self.gpu.gl(), self.transfer);
        framebuffer.bind();
        // SAFETY: `into` and the pixel buffer have the length that OpenGL writes with tightly packed rows.
        unsafe {
            gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            let Some(staging) = &self.staging else {
                gl.read_pixels(0, 0, width, height, channels, channel_type, PixelPackData::Slice(Some(into)));
                return Ok(());
            };
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(staging.buffer().name));
            gl.read_pixels(0, 0, width, height, channels, channel_type, PixelPackData::BufferOffset(0));
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            staging.read(self.route, into)
        }
    }

    fn size_of(&self, texture: &Texture, bytes: usize) -> Result<[i32; 2]> {
        let expected = texture.size().as_usizevec2().element_product() * self.transfer.bytes;
        ensure!(bytes == expected, "a transfer moves the whole texture");
        Ok(texture.size().as_ivec2().into())
    }
}
