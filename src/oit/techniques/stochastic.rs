//! Stochastic transparency (Enderton, Sintorn, Shirley and Luebke, "Stochastic Transparency", 2010), in its depth-based
//! form with alpha correction. One pass gives each sample the depth of the nearest fragment that randomly covers it,
//! and a second weights each fragment by the share of samples that see it.
//!
//! Departures: samples are channels of float textures, not those of a multisampled one, so they all lie at the pixel's
//! centre like every other technique's; and frames are accumulated before the correction, so the picture converges.

use anyhow::{Context, Result};

use crate::description::{Axis, Condition, Domain};
use crate::gpu::{Blend, Compiler, Format, Frame, Framebuffer, Gpu, Need, Program, State, Texture};
use crate::oit::input::Input;
use crate::oit::layout::Layout;
use crate::oit::method::{Method, Settings};
use crate::oit::reference::{Precision, Twin, stochastic};
use crate::oit::surfaces::surface_program;
use crate::oit::targets::Targets;
use crate::oit::technique::Technique;

/// Beyond this the float sums would stop growing, so accumulating starts again.
const MOST_FRAMES: u32 = 1 << 18;

pub fn method() -> Method {
    let about = "Random depth samples a pixel and frame. Every four take another float target";
    let samples =
        Axis { domain: Domain::Choice, ..Axis::integer("samples", about, 4..=16, &[4, 8, 16]).with_default(8) };
    let about = "How many frames of samples make one picture. The time is that of them all";
    let frames = Axis::integer("frames", about, 1..=256, &[1, 4, 16]);
    let about = "The floats that fragments are added up in. Half is what engines ship, and single cannot overflow";
    let precision = Axis::choice("precision", about, &["single", "half"]);
    let compared = vec![(precision.name.clone(), precision.values.clone())];
    let axes = vec![samples, frames, precision];
    let about = "Each fragment covers a random share of a few samples: noisy at first, converging over frames";
    Method {
        axes,
        compared,
        conditions: vec![Condition::Background],
        ..Method::new("stochastic", about, [0xe8, 0x7c, 0xd0], Need::Gl33, Stochastic::build)
    }
}

#[derive(serde::Deserialize)]
struct Choices {
    samples: u32,
    frames: u32,
    precision: Precision,
}

struct Stochastic {
    settings: Choices,
    sample: Program,
    blend: Program,
    resolve: Program,
    /// The samples' depths, four to a texture; and the weighted sums of light and of weight.
    attachments: Option<[Attachments; 2]>,
    /// How many the picture holds.
    frames: u32,
    continues: bool,
}

/// Float textures that are drawn to together, against the opaque depth.
struct Attachments {
    textures: Vec<Texture>,
    framebuffer: Framebuffer,
}

impl Attachments {
    fn new(gpu: &Gpu, label: &str, formats: &[Format], targets: &Targets) -> Result<Self> {
        let texture = |&format| Texture::new(gpu, label, format, targets.size());
        let textures = formats.iter().map(texture).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            framebuffer: Framebuffer::new(gpu, label, &Vec::from_iter(&textures), Some(&targets.depth))?,
            textures,
        })
    }
}

impl Stochastic {
    fn build(compiler: &mut Compiler, settings: &Settings, layout: Layout) -> Result<Box<dyn Technique>> {
        let settings: Choices = settings.typed()?;
        let defines = layout.defines().with("QUADS", settings.samples / 4);
        Ok(Box::new(Self {
            settings,
            sample: surface_program(compiler, "oit/stochastic/sample.frag", &defines)?,
            blend: surface_program(compiler, "oit/stochastic/blend.frag", &defines)?,
            resolve: compiler.fullscreen("oit/stochastic/resolve.frag", &layout.defines())?,
            attachments: None,
            frames: 0,
            continues: false,
        }))
    }
}

impl Technique for Stochastic {
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        (self.attachments, self.frames) = (None, 0);
        let depths = Attachments::new(
            gpu,
            "the samples' depths",
            &vec![Format::Rgba32f; self.settings.samples as usize / 4],
            targets,
        )?;
        let sums = match self.settings.precision {
            Precision::Half => [Format::Rgba16f, Format::R16f],
            Precision::Single => [Format::Rgba32f, Format::R32f],
        };
        self.attachments = Some([depths, Attachments::new(gpu, "the weighted sums", &sums, targets)?]);
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let [depths, sums] = self.attachments.as_ref().context("the samples have no size yet")?;
        let first = if std::mem::take(&mut self.continues) && self.frames < MOST_FRAMES { self.frames } else { 0 };
        self.frames = first + self.settings.frames;
        for number in first..self.frames {
            frame.pass("capture", |pass| {
                pass.target(&depths.framebuffer, State::default()).clear_colour([0.0; 4]);
                input.draw_transparent(pass, (&depths.framebuffer, Blend::Max, None), &self.sample, |call| {
                    call.uniform("u_frame", number);
                })
            })?;
            frame.pass("blend", |pass| {
                if number == 0 {
                    pass.target(&sums.framebuffer, State::default()).clear_colour([0.0, 0.0, 0.0, 1.0]);
                }
                input.draw_transparent(pass, (&sums.framebuffer, Blend::AddAndCover, None), &self.blend, |call| {
                    for (name, quad) in
                        ["u_quad_0", "u_quad_1", "u_quad_2", "u_quad_3"].into_iter().zip(&depths.textures)
                    {
                        call.texture(name, quad);
                    }
                    call.uniform("u_frame", number);
                })
            })?;
        }
        input.resolve(frame, &self.resolve, |call| {
            call.texture("u_light_sum", &sums.textures[0]).texture("u_weight_sum", &sums.textures[1]);
        })
    }

    fn accumulate(&mut self) {
        // Half floats would stop growing within seconds.
        self.continues = self.settings.precision == Precision::Single;
    }

    fn accumulated_frames(&self) -> Option<u32> {
        Some(self.frames)
    }

    fn bytes(&self) -> u64 {
        self.attachments.iter().flatten().flat_map(|own| &own.textures).map(Texture::bytes).sum()
    }

    fn twin(&self) -> Result<Option<Twin>> {
        let (Choices { samples, precision, .. }, frames) = (&self.settings, self.frames);
        let (samples, precision) = (*samples, *precision);
        let twin = Twin::of(move |fragments, opaque| stochastic::pixel(fragments, opaque, samples, frames, precision));
        Ok(Some(Twin { cost: u64::from(samples) * u64::from(frames), ..twin }))
    }
}
