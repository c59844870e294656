//! Depth peeling (Everitt, "Interactive Order-Independent Transparency", 2001), front to back, and dual depth peeling
//! (Bavoil and Myers, "Order Independent Transparency with Dual Depth Peeling", 2008), from both ends at once. Each
//! draws the scene again for every layer or pair of layers. Fragments of equal depth become one layer.
//!
//! Departures: a frame takes as many passes as the last one needed, and its occlusion queries are read afterwards, so
//! the GPU never waits for the CPU; and dual peeling blends its front layer in a pass of its own, like the back one.

use anyhow::{Context, Result};

use crate::description::{Axis, Condition};
use crate::gpu::{Blend, Compiler, Depth, Format, Frame, Framebuffer, Gpu, Need, Occlusion, Pass, PassTimes};
use crate::gpu::{Program, State, Texture};
use crate::oit::input::Input;
use crate::oit::layout::Layout;
use crate::oit::method::{Cap, Method, Settings};
use crate::oit::reference::{Twin, peeling};
use crate::oit::surfaces::surface_program;
use crate::oit::targets::{Target, Targets};
use crate::oit::technique::{FrameReport, Technique};

pub fn methods() -> Vec<Method> {
    let about = "The most times that the scene is drawn to peel it. At 0 it is peeled until nothing is left";
    let axes = vec![Axis::integer("pass_limit", about, 0..=1024, &[0, 4, 16])];
    let method = |name, about, colour, cap, build| Method {
        axes: axes.clone(),
        conditions: vec![Condition::Background],
        draws_scene_for_each_layer: true,
        cap,
        ..Method::new(name, about, colour, Need::Gl33, build)
    };
    vec![
        method(
            "peeling",
            "Depth peeling: the scene is drawn once for each layer. Exact, except at equal depths",
            [0xc8, 0x9c, 0x70],
            |settings| Some(Cap::Passes { passes: limit_of(settings)?, from_both_ends: false }),
            |compiler, settings, layout| Peeling::build(compiler, settings, layout, false),
        ),
        method(
            "dual-peeling",
            "Dual depth peeling: each drawing takes the nearest and the farthest layer. Exact, except at equal depths",
            [0xf4, 0xc0, 0xa8],
            |settings| Some(Cap::Passes { passes: limit_of(settings)?, from_both_ends: true }),
            |compiler, settings, layout| Peeling::build(compiler, settings, layout, true),
        ),
    ]
}

fn limit_of(settings: &Settings) -> Option<u32> {
    Some(settings.params().get("pass_limit")?.as_u64()? as u32).filter(|&limit| limit > 0)
}

struct Peeling {
    gpu: Gpu,
    dual: bool,
    limit: Option<usize>,
    peel: Program,
    blend: Program,
    resolve: Program,
    buffers: Option<Buffers>,
    /// One for each pass of the last frame: how many pixels had a layer.
    queries: Vec<Occlusion>,
    /// How many passes found something in the last frame. If none did, each pass waits for the one before.
    expected: Option<usize>,
}

struct Buffers {
    /// The front, and for dual peeling the back.
    ends: Vec<End>,
    /// Passes write these in turn, each reading the other's depths.
    turns: [Target; 2],
}

struct End {
    layer: Texture,
    /// All layers from this end so far, with transmittance in alpha.
    blended: Target,
}

impl Peeling {
    fn build(compiler: &mut Compiler, settings: &Settings, layout: Layout, dual: bool) -> Result<Box<dyn Technique>> {
        let (plain, peel) = (layout.defines(), if dual { "oit/peeling/dual.frag" } else { "oit/peeling/peel.frag" });
        Ok(Box::new(Self {
            gpu: compiler.gpu().clone(),
            dual,
            limit: limit_of(settings).map(|limit| limit as usize),
            peel: surface_program(compiler, peel, &plain)?,
            blend: compiler.fullscreen("oit/peeling/layer.frag", &plain)?,
            resolve: compiler.fullscreen("oit/peeling/resolve.frag", &plain.flag("DUAL", dual))?,
            buffers: None,
            queries: Vec::new(),
            expected: None,
        }))
    }

    fn draw_scene(&self, pass: &mut Pass, input: &Input, buffers: &Buffers, number: usize) -> Result<()> {
        let (target, last) = (&buffers.turns[number % 2].framebuffer, &buffers.turns[(number + 1) % 2].texture);
        if self.dual {
            pass.target(target, State::default()).clear_colour([-2.0; 4]);
            return input.draw_transparent(pass, (target, Blend::Max, None), &self.peel, |call| {
                call.texture("u_last_range", last).uniform("u_is_first", number == 0);
            });
        }
        let state = State { depth: Depth::TestAndWrite, ..State::default() };
        pass.target(target, state).clear_colour([0.0; 4]).clear_depth_and_stencil();
        let mut call = pass.program(&self.peel)?;
        call.texture("u_last_layer", last).texture("u_opaque_depth", &input.targets.depth);
        input.draw(call.uniform("u_is_first", number == 0))
    }

    fn blend_layer(&self, pass: &mut Pass, end: &End, blend: Blend) -> Result<()> {
        pass.target(&end.blended.framebuffer, State { blend, ..State::default() });
        pass.program(&self.blend)?.texture("u_layer", &end.layer).draw_fullscreen()
    }

    /// Peels one layer from each end. The pass after the limit only counts what is left, and is not timed.
    fn step(&self, frame: &mut Frame, input: &Input, buffers: &Buffers, step: usize) -> Result<()> {
        let (number, query) = (step + usize::from(self.dual), &self.queries[step]);
        if Some(step) == self.limit {
            return frame.untimed_pass("count the rest", |pass| {
                self.draw_scene(pass, input, buffers, number)?;
                query.count(|| self.blend_layer(pass, &buffers.ends[0], Blend::Keep))
            });
        }
        frame.pass("peel", |pass| {
            self.draw_scene(pass, input, buffers, number)?;
            query.count(|| self.blend_layer(pass, &buffers.ends[0], Blend::LayerUnder))?;
            buffers.ends.get(1).map_or(Ok(()), |back| self.blend_layer(pass, back, Blend::LayerOver))?;
            pass.flush();
            Ok(())
        })
    }
}

impl Technique for Peeling {
    fn resize(&mut self, gpu: &Gpu, targets: &Targets) -> Result<()> {
        let size = targets.size();
        let end = |_| {
            let layer = Texture::new(gpu, "a peeled layer", Format::Rgba16f, size)?;
            // Rounding to half floats after each of hundreds of layers would show.
            Ok(End { layer, blended: Target::new(gpu, "the blended layers", Format::Rgba32f, size, None)? })
        };
        let ends = (0..=usize::from(self.dual)).map(end).collect::<Result<Vec<End>>>()?;
        let turn = || -> Result<Target> {
            let format = if self.dual { Format::Rg32f } else { Format::Depth32fStencil8 };
            let texture = Texture::new(gpu, "the peeled depths", format, size)?;
            let framebuffer = match &ends[..] {
                [front, back] => {
                    Framebuffer::new(gpu, "the peel", &[&texture, &front.layer, &back.layer], Some(&targets.depth))
                }
                _ => Framebuffer::new(gpu, "the peel", &[&ends[0].layer], Some(&texture)),
            };
            Ok(Target { framebuffer: framebuffer?, texture: texture.into() })
        };
        self.buffers = Some(Buffers { turns: [turn()?, turn()?], ends });
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let buffers = self.buffers.as_ref().context("the layers have no size yet")?;
        frame.pass("peel", |pass| {
            for end in &buffers.ends {
                pass.target(&end.blended.framebuffer, State::default()).clear_colour([0.0, 0.0, 0.0, 1.0]);
            }
            // Dual peeling starts by finding the whole range.
            if self.dual { self.draw_scene(pass, input, buffers, 0) } else { Ok(()) }
        })?;
        for step in 0.. {
            if step == self.queries.len() {
                self.queries.push(Occlusion::new(&self.gpu)?);
            }
            self.step(frame, input, buffers, step)?;
            let expected = self.expected.filter(|&passes| passes > 0);
            let is_last = match expected {
                Some(last) => step == last,
                None => self.queries[step].fragments()? == 0,
            };
            if is_last || Some(step) == self.limit {
                self.queries.truncate(step + 1);
                break;
            }
        }
        input.resolve(frame, &self.resolve, |call| {
            for (name, end) in ["u_front", "u_back"].into_iter().zip(&buffers.ends) {
                call.texture(name, &end.blended.texture);
            }
        })
    }

    fn collect(&mut self, _times: &PassTimes) -> Result<Option<FrameReport>> {
        let pixels = self.queries.iter().map(Occlusion::fragments).collect::<Result<Vec<u64>>>()?;
        let left_at_limit = self.limit.and_then(|limit| pixels.get(limit).copied());
        self.expected = pixels.iter().position(|&pixels| pixels == 0).or(left_at_limit.and(self.limit));
        let truncated_pixels = left_at_limit.unwrap_or(0);
        let blended_fragments = (!self.dual).then(|| pixels.iter().sum());
        Ok(self.expected.map(|_| FrameReport { truncated_pixels, blended_fragments, ..FrameReport::default() }))
    }

    fn bytes(&self) -> u64 {
        let Some(Buffers { ends, turns }) = &self.buffers else { return 0 };
        let ends = ends.iter().flat_map(|end| [&end.layer, &*end.blended.texture]);
        ends.chain(turns.iter().map(|turn| &*turn.texture)).map(Texture::bytes).sum()
    }

    fn twin(&self) -> Result<Option<Twin>> {
        let Self { dual, limit, .. } = *self;
        Ok(Some(Twin::of(move |fragments, opaque| peeling::pixel(fragments, opaque, dual, limit))))
    }
}
