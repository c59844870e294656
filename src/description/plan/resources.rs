//! Buffers, textures and meshes, described but not yet made.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use glam::{UVec2, UVec3};

use super::Plan;
use crate::description::Description;
use crate::description::format::{BufferKeys, MeshKeys, Term, Terms, TextureKeys, Word, choice, fault};
use crate::description::parse_size;
use crate::description::{Pattern, Scope, Shape};
use crate::gpu::{Format, Member, Number, SAMPLES, Sampling, Target, Traffic, Transfer, Wrap};

const LONGEST_SIDE: u32 = 1 << 16;
/// A mesh's vertex, as names and counts of floats.
pub const MESH_ATTRIBUTES: [(&str, u8); 4] = [("position", 3), ("normal", 3), ("uv", 2), ("colour", 4)];

#[derive(Clone)]
pub struct Resource {
    pub store: Store,
    pub number: Number,
    pub content: Content,
}

#[derive(Clone, Copy)]
pub enum Store {
    Buffer { count: usize, traffic: Traffic },
    Texture(TextureKind),
}

#[derive(Clone, Copy, PartialEq)]
pub struct TextureKind {
    pub format: Format,
    pub target: Target,
    pub extent: UVec3,
    pub sampling: Sampling,
}

#[derive(Clone)]
pub enum Content {
    Pattern(Pattern),
    /// And whether its top row comes first.
    Image(PathBuf, bool),
    /// Seeded values of each member's own type, or those given for it.
    Block(Vec<(Member, Option<Vec<f64>>)>),
    /// A technique's: it starts every frame with this in each texel or element, or else is undefined.
    Cleared(Option<[f64; 4]>),
    /// It belongs to whoever runs the plan.
    Given,
    /// Of the calls. It is no object of OpenGL.
    Variable(crate::calls::Variable),
}

#[derive(PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Filter {
    Nearest,
    Linear,
    Mipmap,
}

impl Resource {
    pub(super) fn buffer(name: &Word, keys: &BufferKeys, plan: &Plan) -> Result<Self> {
        let number = choice(&keys.number, "type")?.unwrap_or(Number::Float);
        let content = filling(&keys.fill, usize::from(number.bytes() == 4), plan)?;
        let listed = if let Content::Pattern(pattern) = &content { pattern.len() } else { 1 };
        // A picture too large for a technique is the device's limit, and no mistake in the file.
        let most = if plan.is_technique { u32::MAX } else { i32::MAX as u32 / number.bytes() as u32 };
        let count =
            plan.scope.whole(&keys.count, 1..=most)?.map(|count| count as usize).or(keys.fill.as_ref().map(|_| listed));
        let count = count.ok_or_else(|| fault(name, "a buffer takes a `count` of values, or a list as its `fill`"))?;
        ensure!(listed <= count, fault(name, format!("its `fill` has more than its {count} values")));
        Ok(Self { store: Store::Buffer { count, traffic: Traffic::default() }, number, content })
    }

    pub(super) fn given(format: Format, size: UVec2) -> Self {
        let kind = TextureKind { format, target: Target::TwoD, extent: size.extend(1), sampling: Sampling::TEXELS };
        Self { store: Store::Texture(kind), number: format.transfer().number(), content: Content::Given }
    }

    pub(super) fn texture(name: &Word, keys: &TextureKeys, plan: &Plan, description: &Description) -> Result<Self> {
        let format = choice(&keys.format, "format")?.unwrap_or(Format::Rgba8);
        let target = choice(&keys.target, "target")?.unwrap_or(Target::TwoD);
        let sampling = sampling(Sampling::TEXELS, &keys.filter, &keys.wrap)?;
        let (number, is_depth) = (format.transfer().number(), format == Format::Depth32fStencil8);
        let refuse = |wrong: bool, message: &str| if wrong { Err(fault(name, message)) } else { Ok(()) };
        if let Some(why) = misfit(sampling, format, target) {
            return Err(fault(name, why));
        }
        refuse(
            is_depth && (keys.fill.is_some() && plan.is_technique || keys.image.is_some()),
            "a depth texture takes no content",
        )?;
        refuse(is_depth && !target.is_filtered(), "a buffer or multisample texture has colours, not depths")?;
        refuse(plan.is_technique && !target.is_filtered(), "a technique has no buffer or multisample textures")?;
        refuse(keys.flip && keys.image.is_none(), "`flip` is for an `image`")?;

        let (extent, content) = match &keys.image {
            Some(image) => {
                refuse(keys.size.is_some() || keys.fill.is_some(), "an `image` takes the place of `size` and `fill`")?;
                refuse(!matches!(target, Target::TwoD | Target::Rectangle), "an `image` is for a flat texture")?;
                let (path, size) = description.image(image);
                (size.extend(1), Content::Image(path.clone(), keys.flip))
            }
            None if is_depth && !plan.is_technique && keys.fill.is_none() => {
                (extent(&keys.size, target, plan)?, Content::Pattern(Pattern::constant(&[1.0])))
            }
            None => (
                extent(&keys.size, target, plan)?,
                filling(&keys.fill, format.transfer().bytes / number.bytes(), plan)?,
            ),
        };
        Ok(Self { store: Store::Texture(TextureKind { format, target, extent, sampling }), number, content })
    }

    pub fn kind(&self) -> Option<&TextureKind> {
        if let Store::Texture(kind) = &self.store { Some(kind) } else { None }
    }

    pub fn format(&self) -> Option<Format> {
        self.kind().map(|kind| kind.format)
    }

    pub fn shape(&self) -> Shape {
        match self.store {
            Store::Buffer { count, .. } => [1, count, 1],
            Store::Texture(kind @ TextureKind { extent, .. }) => {
                [kind.transfer().bytes / self.number.bytes(), extent.x as usize, extent.y as usize]
            }
        }
    }

    /// Of single values.
    pub fn count(&self) -> usize {
        self.shape().iter().product::<usize>() * self.kind().map_or(1, |kind| kind.extent.z as usize)
    }

    /// As it crosses from the CPU, which is never less than it takes on the GPU.
    pub fn bytes(&self) -> u64 {
        let bytes = (self.count() * self.number.bytes()) as u64;
        match self.store {
            Store::Buffer { traffic, .. } => bytes * traffic.regions(),
            Store::Texture(kind) if kind.format == Format::Depth32fStencil8 => bytes * 2,
            Store::Texture(kind) => bytes + if kind.sampling.mipmaps { bytes / 3 } else { 0 },
        }
    }

    /// The first value at an index of a buffer, or at a texel.
    pub fn index_of(&self, at: &[u32]) -> Option<usize> {
        let ([channels, width, height], [x, y, z]) =
            (self.shape(), [0, 1, 2].map(|axis| at.get(axis).map_or(0, |&place| place as usize)));
        (x < width && y < height && z < LONGEST_SIDE as usize).then(|| ((z * height + y) * width + x) * channels)
    }
}

/// What is not stated stays as it is in `usual`.
pub(super) fn sampling(usual: Sampling, filter: &Option<Word>, wrap: &Option<Word>) -> Result<Sampling> {
    let (filter, wrap): (Option<Filter>, Option<Wrap>) = (choice(filter, "filter")?, choice(wrap, "wrap")?);
    Ok(Sampling {
        wrap: wrap.map_or(usual.wrap, |wrap| [wrap; 2]),
        magnify_linearly: filter.as_ref().map_or(usual.magnify_linearly, |filter| *filter != Filter::Nearest),
        mipmaps: filter.map_or(usual.mipmaps, |filter| filter == Filter::Mipmap),
    })
}

/// Why OpenGL would read nothing from such a texture in this way.
pub(super) fn misfit(sampling: Sampling, format: Format, target: Target) -> Option<&'static str> {
    let is_whole = matches!(format.transfer().number(), Number::Int | Number::Uint);
    let repeats = sampling.wrap != Sampling::TEXELS.wrap || sampling.mipmaps;
    let misfits = [
        (is_whole && sampling.magnify_linearly, "a texture of integers takes only the filter `nearest`"),
        (target == Target::Rectangle && repeats, "a rectangle texture can neither repeat nor have mipmaps"),
        (!target.is_filtered() && sampling != Sampling::TEXELS, "a buffer or multisample texture is not filtered"),
    ];
    misfits.into_iter().find_map(|(applies, why)| applies.then_some(why))
}

/// A clear can give `channels` values, over and over.
fn filling(fill: &Option<Terms>, channels: usize, plan: &Plan) -> Result<Content> {
    let says_none =
        |terms: &Terms| matches!(terms.get_ref().all(), [Term::Text(text)] if text.trim().eq_ignore_ascii_case("none"));
    if plan.is_technique && fill.as_ref().is_some_and(says_none) {
        return Ok(Content::Cleared(None));
    }
    let pattern = fill.as_ref().map_or(Ok(Pattern::constant(&[0.0])), |terms| plan.scope.pattern(terms))?;
    if !plan.is_technique || !pattern.is_constant() || channels == 0 || !channels.is_multiple_of(pattern.len()) {
        return Ok(Content::Pattern(pattern));
    }
    let values = Vec::from_iter(pattern.values("", [4, 1, 1], 0..4));
    Ok(Content::Cleared(values.try_into().ok()))
}

fn extent(size: &Option<Terms>, target: Target, plan: &Plan) -> Result<UVec3> {
    let Some(terms) = size else { return Ok(TextureKind::usual_extent(target, plan.size())) };
    let sides = match target {
        Target::OneD | Target::Cube | Target::Buffer => 1,
        Target::TwoD | Target::Rectangle | Target::OneDArray | Target::CubeArray | Target::Multisample => 2,
        Target::ThreeD | Target::Array | Target::MultisampleArray => 3,
    };
    let sides = match (terms.get_ref().all(), sides) {
        ([Term::Text(text)], 2) => parse_size(text).map_err(|error| fault(terms, error))?.to_array().into(),
        _ => plan.scope.wholes(
            terms,
            sides..=sides,
            1..=if target == Target::Buffer { 1 << 27 } else { LONGEST_SIDE },
        )?,
    };
    let [x, y, z] = [0, 1, 2].map(|axis: usize| sides.get(axis).copied().unwrap_or(1));
    Ok(match target {
        Target::Cube | Target::CubeArray => UVec3::new(x, x, 6 * y),
        _ => UVec3::new(x, y, if target.has_samples() { z * SAMPLES } else { z }),
    })
}

impl TextureKind {
    pub fn is_flat(&self) -> bool {
        matches!(self.target, Target::TwoD | Target::Rectangle)
    }

    /// How its values are read. Nothing here writes a stencil.
    pub fn transfer(&self) -> Transfer {
        if self.format == Format::Depth32fStencil8 { Transfer::DEPTH } else { self.format.transfer() }
    }

    pub fn usual_extent(target: Target, size: UVec2) -> UVec3 {
        match target {
            Target::OneD => UVec3::new(size.x, 1, 1),
            Target::TwoD | Target::Rectangle => size.extend(1),
            Target::Array => size.extend(4),
            Target::OneDArray => UVec3::new(size.x, 4, 1),
            Target::Buffer => UVec3::new(size.element_product(), 1, 1),
            Target::Multisample => size.extend(SAMPLES),
            Target::MultisampleArray => size.extend(2 * SAMPLES),
            Target::CubeArray => UVec3::new(256, 256, 12),
            Target::ThreeD => UVec3::splat(64),
            Target::Cube => UVec3::new(256, 256, 6),
        }
    }
}

pub enum Mesh {
    /// A path or a built-in name, and the bytes that it takes.
    Model(String, u64),
    /// So many squares across and up.
    Grid { squares: UVec2, in_quads: bool },
}

impl Mesh {
    pub(super) fn new(name: &Word, keys: &MeshKeys, scope: &Scope, description: &Description) -> Result<Self> {
        Ok(match (&keys.grid, keys.model.as_ref().map(|model| description.model(model))) {
            (Some(grid), None) => Self::Grid {
                squares: UVec2::from_slice(&scope.wholes(grid, 2..=2, 1..=4096)?),
                in_quads: keys.in_quads,
            },
            (None, Some((source, bytes))) => Self::Model(source.clone(), *bytes),
            _ => return Err(fault(name, "a mesh takes a `model` or a `grid`")),
        })
    }

    pub(super) fn bytes(&self) -> u64 {
        let a_square = size_of::<crate::scene::Vertex>() + size_of::<[u32; 6]>();
        match self {
            Self::Grid { squares, .. } => (squares + 1).as_u64vec2().element_product() * a_square as u64,
            Self::Model(_, bytes) => *bytes,
        }
    }
}
