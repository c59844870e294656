//! A geometry shader emits the outputs, and transform feedback packs them in order. Nothing is rasterised.

use anyhow::{Result, bail};
use glam::UVec2;

use super::expander::Lists;
use super::rule::Rule;
use crate::gpu::{Buffer, Captured, Compiler, Defines, Feedback, Format, Frame, Framebuffer, Gpu, Input, Limit};
use crate::gpu::{Primitive, Program, Stage, State, Texture, Unsupported, Vertices};

pub struct GeometryFeedback {
    gpu: Gpu,
    program: Program,
    rule: Rule,
    /// A context without a window refuses to draw with no framebuffer, even with the rasteriser off.
    unused_target: (Framebuffer, Texture),
    seed: Buffer,
    lists: Vec<Feedback>,
}

impl GeometryFeedback {
    pub fn new(compiler: &mut Compiler, defines: Defines, rule: Rule, max_vertices: u32) -> Result<Self> {
        let gpu = compiler.gpu().clone();
        let stated = |limit| gpu.limit(limit).unwrap_or(0);
        let most = stated(Limit::GeometryVertices).min(stated(Limit::GeometryComponents) / rule.words() as u32);
        if max_vertices > most {
            let bytes = rule.words() * 4;
            bail!(Unsupported(format!("a geometry shader here emits at most {most} vertices of {bytes} bytes")));
        }
        let stages = [
            (Stage::Vertex, "experiments/expansion/feedback.vert"),
            (Stage::Geometry, "experiments/expansion/feedback.geom"),
        ];
        let texel = Texture::new(&gpu, "an unused target", Format::Rgba8, UVec2::ONE)?;
        Ok(Self {
            program: compiler.capturing(&stages, &defines.with("MAX_VERTICES", max_vertices), &["result"])?,
            rule,
            unused_target: (Framebuffer::new(&gpu, "an unused target", &[&texel], None)?, texel),
            seed: Buffer::with_data::<u32>(&gpu, "the inputs", &[])?,
            lists: Vec::new(),
            gpu,
        })
    }
}

impl Lists for GeometryFeedback {
    fn load(&mut self, seed: &[u32]) -> Result<()> {
        self.seed = Buffer::with_data(&self.gpu, "the inputs", seed)?;
        Ok(())
    }

    fn allocate(&mut self, lists: usize, capacity: u32) -> Result<()> {
        let bytes = u64::from(capacity) * self.rule.words() as u64 * 4;
        self.lists.clear();
        for _ in 0..lists {
            self.lists.push(Feedback::new(&self.gpu, Buffer::for_vertices(&self.gpu, "the outputs", bytes)?)?);
        }
        Ok(())
    }

    fn expand(&self, frame: &mut Frame, from: Option<usize>, to: usize, spacing: u32) -> Result<()> {
        let primitive = if self.rule == Rule::Curve { Primitive::LineStripAdjacency } else { Primitive::Points };
        let inputs = &[Input::Uints("a_item", self.rule.words() as u8)];
        let seed_items = (self.seed.bytes() / 4) as u32 / self.rule.words() as u32;
        frame.pass("feedback", |pass| {
            pass.target(&self.unused_target.0, State { rasteriser_off: true, ..State::default() })
                .program(&self.program)?
                .uniform("u_spacing", spacing)
                .capture(&self.lists[to], Primitive::Points, |call| match from {
                    None => call.draw_vertices(primitive, Vertices { buffer: &self.seed, inputs }, seed_items),
                    Some(from) => call.draw_captured(primitive, &self.lists[from], inputs),
                })
        })
    }

    fn captured(&self, list: usize) -> Result<Captured> {
        self.lists[list].captured()
    }

    fn read(&self, list: usize, words: usize) -> Result<Vec<u32>> {
        self.lists[list].buffer().read(words)
    }
}
