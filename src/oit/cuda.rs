//! The resolve of `lists` in CUDA, on lists that OpenGL captured.

use anyhow::{Context, Result, bail};
use glam::UVec2;
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::input::background_colour;
use super::renderer::Renderer;
use super::surfaces::Surfaces;
use super::techniques::lists::{Captured, Choices, Lists};
use super::view::View;
use crate::gpu::{Compiler, Unsupported};
use crate::kernel::{Argument, Kernel, Memory, Queue, Shape};

/// Where each pixel's array is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Storage {
    #[default]
    Local,
    Shared,
}

pub struct CudaResolve {
    pub queue: Queue,
    pub kernel: Kernel,
    size: UVec2,
    /// A pixel's colour, and then its count and order hashes.
    results: [Memory; 2],
    arguments: Vec<Argument>,
    /// What GLSL made of the very same lists.
    expected: (Vec<[u8; 4]>, Vec<[u32; 4]>),
}

impl CudaResolve {
    /// Has `renderer` draw a frame, and copies its lists across.
    pub fn new(
        (compiler, queue): (&mut Compiler, Queue),
        storage: Storage,
        renderer: &mut Renderer,
        surfaces: &Surfaces,
        view: &View,
    ) -> Result<Self> {
        let (settings, layout) = (renderer.settings().typed::<Choices>()?, surfaces.layout(view));
        if layout.samples > 1 || layout.is_bright || layout.has_modes || layout.has_tone || layout.is_clear {
            bail!(Unsupported(
                "the CUDA resolve has no multisampling, bright light, blend modes or transparent background".into()
            ));
        }
        let shape = match storage {
            Storage::Local => Shape { threads: UVec2::new(8, 8), shared_bytes: 0 },
            // One warp, so that arrays as long as possible fit.
            Storage::Shared => {
                Shape { threads: UVec2::new(8, 4), shared_bytes: u64::from(settings.array_size) * layout.bytes() * 32 }
            }
        };
        let defines = layout
            .defines()
            .with("ARRAY_SIZE", settings.array_size)
            .with("SORT", format!("{}_sort", settings.sort.context("this technique has no sort")?))
            .flag("SHARED", storage == Storage::Shared);
        let kernel = queue.kernel(compiler, "oit/lists/resolve.cu", &defines, shape)?;

        let (report, audit) = renderer.draw_audited(surfaces, view)?;
        if report.parts > 1 {
            bail!(Unsupported("the frame's lists do not fit in memory all at once; raise `memory_mib`".into()));
        }
        let lists = renderer.technique::<Lists>().context("this technique has no linked lists")?;
        let Captured { heads, records, links } = lists.captured(report.stored_fragments.unwrap_or(0))?;
        let has_opaque = surfaces.has_opaque(view);
        let behind: Vec<[f32; 4]> = match has_opaque {
            true => renderer.targets()?.opaque.texture.read()?,
            false => vec![background_colour(view).into()],
        };
        let inputs = [
            queue.upload("the list heads", &heads)?,
            queue.upload("the records", &records)?,
            queue.upload("the links", &links)?,
            queue.upload("the opaque picture", &behind)?,
        ];
        let pixels = view.size.as_u64vec2().element_product();
        let results = [queue.filled("the picture", pixels, 0)?, queue.filled("the audit", pixels * 4, u32::MAX)?];
        let words = [view.size.x, view.size.y, has_opaque.into()];
        let arguments = Argument::list(&Vec::from_iter(inputs.iter().chain(&results)), &words);
        let expected = (renderer.picture()?.read()?, audit);
        Ok(Self { queue, kernel, size: view.size, results, arguments, expected })
    }

    pub fn launch(&self, auditing: bool) {
        let arguments = [&self.arguments[..], &[Argument::Word(auditing.into())]].concat();
        self.queue.launch("resolve", &self.kernel, self.kernel.covering(self.size), &arguments);
    }

    /// How the last picture, or the order of any pixel's fragments, differs from GLSL's.
    pub fn fault(&self) -> Result<Option<String>> {
        let pixels = self.expected.0.len();
        let picture: Vec<[u8; 4]> = self.queue.read(&self.results[0], pixels)?;
        self.launch(true);
        let audit: Vec<[u32; 4]> = self.queue.read(&self.results[1], pixels)?;
        let mut wrong = (0..pixels).filter_map(|pixel| {
            let (drawn, expected) = (picture[pixel], self.expected.0[pixel]);
            let place = (pixel as u32 % self.size.x, self.size.y - 1 - pixel as u32 / self.size.x);
            if audit[pixel] != self.expected.1[pixel] {
                return Some(format!("{place:?} has other fragments, or has them in another order"));
            }
            let is_close = drawn.iter().zip(expected).all(|(drawn, expected)| drawn.abs_diff(expected) <= 1);
            (!is_close).then(|| format!("{place:?} is {drawn:?}, not {expected:?}"))
        });
        Ok(wrong.next().map(|first| format!("{} pixels differ from GLSL's; {first}", wrong.count() + 1)))
    }
}
