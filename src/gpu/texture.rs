//! Textures.

use anyhow::{Error, Result, ensure};
use bytemuck::Pod;
use glam::{UVec2, UVec3};
use glow::HasContext;

use super::{Buffer, Format, Gpu, Limit, Need, Rect, Sampling, Transfer, Unsupported};

/// Of a texel in a multisample texture, where they count as layers.
pub const SAMPLES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
#[repr(u32)]
pub enum Target {
    #[strum(serialize = "2d")]
    TwoD = glow::TEXTURE_2D,
    /// Addressed in texels, with neither mipmaps nor repeating.
    Rectangle = glow::TEXTURE_RECTANGLE,
    #[strum(serialize = "1d")]
    OneD = glow::TEXTURE_1D,
    #[strum(serialize = "3d")]
    ThreeD = glow::TEXTURE_3D,
    Array = glow::TEXTURE_2D_ARRAY,
    /// Its six faces are its layers.
    Cube = glow::TEXTURE_CUBE_MAP,
    /// Its rows are its layers.
    #[strum(serialize = "1d-array")]
    OneDArray = glow::TEXTURE_1D_ARRAY,
    #[strum(serialize = "cube-array")]
    CubeArray = glow::TEXTURE_CUBE_MAP_ARRAY,
    Buffer = glow::TEXTURE_BUFFER,
    Multisample = glow::TEXTURE_2D_MULTISAMPLE,
    #[strum(serialize = "multisample-array")]
    MultisampleArray = glow::TEXTURE_2D_MULTISAMPLE_ARRAY,
}

impl Target {
    pub fn has_samples(self) -> bool {
        matches!(self, Self::Multisample | Self::MultisampleArray)
    }

    pub fn is_filtered(self) -> bool {
        self != Self::Buffer && !self.has_samples()
    }

    /// The targets through which its texels pass, each with an equal share.
    fn faces(self) -> std::ops::Range<u32> {
        let (first, count) = if self == Self::Cube { (glow::TEXTURE_CUBE_MAP_POSITIVE_X, 6) } else { (self as u32, 1) };
        first..first + count
    }
}

pub struct Texture {
    gpu: Gpu,
    pub(super) name: glow::Texture,
    pub target: Target,
    pub format: Format,
    pub sampling: Sampling,
    size: UVec2,
    layers: u32,
    /// Where a buffer texture has its texels.
    store: Option<Buffer>,
}

impl Texture {
    /// A texture to draw into, with undefined content.
    pub fn new(gpu: &Gpu, label: &str, format: Format, size: UVec2) -> Result<Self> {
        Self::create(gpu, label, Target::TwoD, format, size, None, Sampling::TEXELS)
    }

    /// The same with so many samples in each texel.
    pub fn with_samples(gpu: &Gpu, label: &str, format: Format, size: UVec2, samples: u32) -> Result<Self> {
        let target = if samples > 1 { Target::Multisample } else { Target::TwoD };
        Self::with_layers(gpu, label, target, format, size.extend(samples), None, Sampling::TEXELS)
    }

    pub fn with_texels<T: Pod>(
        gpu: &Gpu,
        label: &str,
        format: Format,
        size: UVec2,
        texels: &[T],
        sampling: Sampling,
    ) -> Result<Self> {
        Self::create(gpu, label, Target::TwoD, format, size, Some(bytemuck::cast_slice(texels)), sampling)
    }

    pub fn create(
        gpu: &Gpu,
        label: &str,
        target: Target,
        format: Format,
        size: UVec2,
        texels: Option<&[u8]>,
        sampling: Sampling,
    ) -> Result<Self> {
        Self::with_layers(gpu, label, target, format, size.extend(1), texels, sampling)
    }

    /// A multisample texture starts undefined, whatever `texels` has.
    pub fn with_layers(
        gpu: &Gpu,
        label: &str,
        target: Target,
        format: Format,
        extent: UVec3,
        texels: Option<&[u8]>,
        sampling: Sampling,
    ) -> Result<Self> {
        let (size, layers) = (extent.truncate(), extent.z);
        let is_layered = matches!(target, Target::ThreeD | Target::Array | Target::CubeArray) || target.has_samples();
        let fits = is_layered || layers as usize == target.faces().len();
        ensure!(fits && extent.min_element() > 0, "{label} cannot have the size {extent}");
        let rectangle = (target == Target::Rectangle).then_some(Need::RectangleTextures);
        format.needs().chain(rectangle).try_for_each(|need| gpu.capabilities().require(need))?;
        let limit =
            rectangle.and_then(|_| gpu.limit(Limit::RectangleSide)).unwrap_or(gpu.capabilities().max_texture_side);
        if size.max_element() > limit && target != Target::Buffer {
            let reason =
                format!("{label} would be {}x{}; this device's textures end at {limit} a side", size.x, size.y);
            return Err(Unsupported(reason).into());
        }
        let lacks_samples = || Unsupported(format!("this device has no {format} textures of {layers} samples"));
        ensure!(target != Target::Multisample || layers <= gpu.most_samples(format), lacks_samples());
        let (gl, layout, is_embedded) = (gpu.gl(), format.layout(), gpu.capabilities().profile.is_embedded());
        let expected = extent.as_usizevec3().element_product() * layout.transfer.bytes;
        ensure!(texels.is_none_or(|texels| texels.len() == expected), "{label} needs {expected} bytes of texels");
        let is_as_stored = layout.transfer.bytes as u64 == layout.stored_bytes;
        ensure!(
            target != Target::Buffer || is_as_stored,
            Unsupported(format!("vitro has no buffer textures of {format}"))
        );
        let store = texels
            .filter(|_| target == Target::Buffer)
            .map(|texels| Buffer::with_data(gpu, label, texels))
            .transpose()?;
        // SAFETY: `texels` has the length that OpenGL reads with tightly packed rows.
        let texture = unsafe {
            let texture = Self {
                gpu: gpu.clone(),
                name: gl.create_texture().map_err(Error::msg)?,
                target,
                format,
                sampling,
                size,
                layers,
                store,
            };
            gl.bind_texture(target as u32, Some(texture.name));
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            let (Transfer { channels, channel_type, .. }, [width, height]) = (layout.transfer, size.as_ivec2().into());
            let (internal, share) = (layout.internal as i32, expected / target.faces().len());
            for (index, face) in target.faces().enumerate() {
                let texels = glow::PixelUnpackData::Slice(texels.map(|texels| &texels[index * share..][..share]));
                match target {
                    Target::OneD => gl.tex_image_1d(face, 0, internal, width, 0, channels, channel_type, texels),
                    Target::Buffer => gl.tex_buffer(face, layout.internal, texture.store.as_ref().map(|own| own.name)),
                    Target::Multisample => {
                        gl.tex_image_2d_multisample(face, layers as i32, internal, width, height, true)
                    }
                    Target::MultisampleArray => gpu.extra().tex_image_3d_multisample.into_iter().for_each(|allocate| {
                        allocate(face, SAMPLES as i32, layout.internal, width, height, (layers / SAMPLES) as i32, 1)
                    }),
                    Target::ThreeD | Target::Array | Target::CubeArray => {
                        gl.tex_image_3d(
                            face,
                            0,
                            internal,
                            width,
                            height,
                            layers as i32,
                            0,
                            channels,
                            channel_type,
                            texels,
                        );
                    }
                    // Only such a texture can be an image there.
                    Target::TwoD if is_embedded => {
                        let levels = if sampling.mipmaps { size.max_element().ilog2() + 1 } else { 1 };
                        gl.tex_storage_2d(face, levels as i32, layout.internal, width, height);
                        if let glow::PixelUnpackData::Slice(Some(_)) = texels {
                            gl.tex_sub_image_2d(face, 0, 0, 0, width, height, channels, channel_type, texels);
                        }
                    }
                    _ => gl.tex_image_2d(face, 0, internal, width, height, 0, channels, channel_type, texels),
                }
            }
            for (parameter, value) in sampling.parameters().into_iter().filter(|_| target.is_filtered()) {
                gl.tex_parameter_i32(target as u32, parameter, value);
            }
            if sampling.mipmaps {
                gl.generate_mipmap(target as u32);
            }
            texture
        };
        gpu.label(glow::TEXTURE, texture.name.0, label);
        // OpenGL ES lacks many formats, and converts between none.
        let lack = |error: Error| if is_embedded { Unsupported(format!("{error:#}")).into() } else { error };
        gpu.check(format_args!("allocating {label}")).map_err(lack)?;
        // A driver may give more.
        // SAFETY: it is bound, and this parameter has one value.
        let samples = || unsafe { gl.get_tex_level_parameter_i32(target as u32, 0, glow::TEXTURE_SAMPLES) } as u32;
        ensure!(target != Target::Multisample || samples() == layers, lacks_samples());
        Ok(texture)
    }

    /// From its present content.
    pub fn make_mipmaps(&self) {
        // SAFETY: no client memory is involved.
        unsafe { self.bind().generate_mipmap(self.target as u32) }
    }

    /// Whether shaders get white in place of its colour. Alpha stays, and so does whatever is bound. For a 2D texture.
    pub fn read_as_white(&self, is_white: bool) {
        let gl = self.gpu.gl();
        // SAFETY: no client memory is involved.
        unsafe {
            let bound = gl.get_parameter_texture(glow::TEXTURE_BINDING_2D);
            gl.bind_texture(glow::TEXTURE_2D, Some(self.name));
            for (channel, own) in (glow::TEXTURE_SWIZZLE_R..).zip([glow::RED, glow::GREEN, glow::BLUE]) {
                gl.tex_parameter_i32(glow::TEXTURE_2D, channel, if is_white { glow::ONE } else { own } as i32);
            }
            gl.bind_texture(glow::TEXTURE_2D, bound);
        }
    }

    pub fn number(&self) -> u32 {
        self.name.0.get()
    }

    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub fn samples(&self) -> u32 {
        if self.target == Target::Multisample { self.layers } else { 1 }
    }

    pub fn bytes(&self) -> u64 {
        self.size.extend(self.layers).as_u64vec3().element_product() * self.format.layout().stored_bytes
    }

    /// The bits that the driver says it keeps of red, green, blue and alpha.
    pub fn channel_bits(&self) -> [u32; 4] {
        let gl = self.bind();
        let sizes =
            [glow::TEXTURE_RED_SIZE, glow::TEXTURE_GREEN_SIZE, glow::TEXTURE_BLUE_SIZE, glow::TEXTURE_ALPHA_SIZE];
        // SAFETY: each of these parameters has one value.
        sizes.map(|size| unsafe { gl.get_tex_level_parameter_i32(self.target as u32, 0, size) }.unsigned_abs())
    }

    /// Replaces the texels of an area, bottom row first.
    pub fn write<T: Pod>(&self, area: Rect, transfer: Transfer, texels: &[T]) -> Result<()> {
        let expected = area.size.as_usizevec2().element_product() * transfer.bytes;
        ensure!(size_of_val(texels) == expected, "an upload needs {expected} bytes of texels");
        let (gl, [x, y], [width, height]) = (self.bind(), area.origin.as_ivec2().into(), area.size.as_ivec2().into());
        let Transfer { channels, channel_type, .. } = transfer;
        // SAFETY: `texels` has the length that OpenGL reads with tightly packed rows.
        unsafe {
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            let texels = glow::PixelUnpackData::Slice(Some(bytemuck::cast_slice(texels)));
            gl.tex_sub_image_2d(self.target as u32, 0, x, y, width, height, channels, channel_type, texels);
        }
        Ok(())
    }

    /// All texels, bottom row first. Waits for the work that writes them.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let mut texels = vec![T::zeroed(); self.size.as_usizevec2().element_product()];
        self.read_into(self.format.transfer(), &mut texels)?;
        Ok(texels)
    }

    pub fn read_into<T: Pod>(&self, transfer: Transfer, texels: &mut [T]) -> Result<()> {
        let expected = self.size.extend(self.layers).as_usizevec3().element_product() * transfer.bytes;
        ensure!(size_of_val(texels) == expected, "reading this {} texture takes {expected} bytes", self.format);
        ensure!(!self.target.has_samples(), Unsupported("vitro cannot read a multisample texture back".into()));
        if let Some(store) = &self.store {
            bytemuck::cast_slice_mut(texels).copy_from_slice(&store.read::<u8>(expected)?);
            return Ok(());
        }
        if self.gpu.capabilities().profile.is_embedded() {
            return self.read_as_target(transfer, bytemuck::cast_slice_mut(texels));
        }
        let (gl, extent) = (self.bind(), self.size.extend(self.layers / self.target.faces().len() as u32).as_ivec3());
        // SAFETY: `texels` has the length that OpenGL writes with tightly packed rows, at the size that it confirms.
        unsafe {
            for face in self.target.faces() {
                let sides = [glow::TEXTURE_WIDTH, glow::TEXTURE_HEIGHT, glow::TEXTURE_DEPTH];
                let sides = sides.map(|side| gl.get_tex_level_parameter_i32(face, 0, side));
                ensure!(sides == extent.to_array(), "calls have deleted a texture of the file, or changed its size");
            }
            gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            let shares = bytemuck::cast_slice_mut(texels).chunks_mut(expected / self.target.faces().len());
            for (face, share) in self.target.faces().zip(shares) {
                let into = glow::PixelPackData::Slice(Some(share));
                gl.get_tex_image(face, 0, transfer.channels, transfer.channel_type, into);
            }
        }
        self.gpu.check("reading a texture back")
    }

    /// OpenGL ES reads only what can be drawn to, and always four channels.
    fn read_as_target(&self, Transfer { channel_type, bytes, .. }: Transfer, texels: &mut [u8]) -> Result<()> {
        let is_readable = self.target == Target::TwoD && self.format != Format::Depth32fStencil8;
        ensure!(is_readable, Unsupported("in OpenGL ES vitro reads only flat colour textures".into()));
        let _bound = super::Framebuffer::new(&self.gpu, "a texture that is to be read", &[self], None)?;
        let (texel, [width, height]) = (4 * self.format.transfer().number().bytes(), self.size.as_ivec2().into());
        let channels =
            if matches!(channel_type, glow::INT | glow::UNSIGNED_INT) { glow::RGBA_INTEGER } else { glow::RGBA };
        let mut whole = vec![0; texels.len() / bytes * texel];
        // SAFETY: `whole` has four channels for each texel, so its rows need no padding.
        unsafe {
            self.gpu.gl().read_pixels(
                0,
                0,
                width,
                height,
                channels,
                channel_type,
                glow::PixelPackData::Slice(Some(&mut whole)),
            )
        };
        texels.chunks_mut(bytes).zip(whole.chunks(texel)).for_each(|(own, read)| own.copy_from_slice(&read[..bytes]));
        self.gpu.check("reading a texture back").map_err(|error| Unsupported(format!("{error:#}")).into())
    }

    fn bind(&self) -> &glow::Context {
        // SAFETY: the name is alive.
        unsafe { self.gpu.gl().bind_texture(self.target as u32, Some(self.name)) };
        self.gpu.gl()
    }

    /// An 8-bit texture as an opaque image, top row first.
    pub fn read_image(&self) -> Result<image::RgbImage> {
        Ok(image_of(self.size, &self.read()?))
    }
}

/// From texels whose bottom row is first.
pub fn image_of(UVec2 { x: width, y: height }: UVec2, texels: &[[u8; 4]]) -> image::RgbImage {
    image::RgbImage::from_fn(width, height, |x, y| {
        let [red, green, blue, _] = texels[((height - 1 - y) * width + x) as usize];
        image::Rgb([red, green, blue])
    })
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: this is the name's only owner.
        unsafe { self.gpu.gl().delete_texture(self.name) }
    }
}
