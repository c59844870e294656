//! The usual engine shortcuts: the CPU sorts by the depth of centres, and plain blending does the rest.
//!
//! `sorted` sorts triangles from scratch in every frame, by radix sort on one core, and uploads the indices. That is its `sort`
//! pass. `sorted-objects` only orders its draw calls.

use std::rc::Rc;

use anyhow::{Context, Result};
use glam::{Vec3, Vec4};

use crate::gpu::{Blend, Call, Compiler, Frame, Gpu, Need, Program};
use crate::oit::input::Input;
use crate::oit::layout::Layout;
use crate::oit::method::Method;
use crate::oit::reference::{Twin, sorted, sorted::sort_key};
use crate::oit::surfaces::{Batches, surface_program};
use crate::oit::targets::Targets;
use crate::oit::technique::Technique;

pub fn methods() -> Vec<Method> {
    let by_triangle = "Triangles sorted on the CPU, then blended: wrong where they cross or overlap in depth";
    let by_part = "Parts drawn back to front by their centres, as in most engines: wrong within a part, and where parts interlock";
    vec![
        Method::new("sorted", by_triangle, [0x80, 0x88, 0xe8], Need::Gl33, |compiler, _, layout| {
            Ok(Box::new(Sorted { gpu: compiler.gpu().clone(), plain: Plain::new(compiler, layout)?, batches: None }))
        }),
        Method::new("sorted-objects", by_part, [0x58, 0x78, 0xa8], Need::Gl33, |compiler, _, layout| {
            Ok(Box::new(SortedObjects { plain: Plain::new(compiler, layout)?, centres: Rc::default() }))
        }),
    ]
}

/// Plain blending.
struct Plain {
    blend: Blend,
    program: Program,
    encode: Program,
    /// Of the last frame.
    depth_plane: Vec4,
}

impl Plain {
    fn new(compiler: &mut Compiler, layout: Layout) -> Result<Self> {
        Ok(Self {
            blend: if layout.has_modes { Blend::TwoSources } else { Blend::Covering },
            program: surface_program(compiler, "oit/blend.frag", &layout.defines())?,
            encode: compiler.fullscreen("oit/encode.frag", &layout.defines())?,
            depth_plane: Vec4::ZERO,
        })
    }

    fn finish(&self, frame: &mut Frame, input: &Input, draw: impl FnOnce(&mut Call) -> Result<()>) -> Result<()> {
        let target = (&input.targets.opaque.framebuffer, self.blend, None);
        frame.pass("blend", |pass| draw(&mut input.transparent_call(pass, target, &self.program)?))?;
        input.resolve(frame, &self.encode, |_| {})
    }

    fn twin(&self, centre_of: impl Fn(u32) -> Vec3 + 'static) -> Option<Twin> {
        let depth_plane = self.depth_plane;
        Some(Twin::of(move |fragments, opaque| sorted::pixel(fragments, opaque, &centre_of, depth_plane)))
    }
}

struct SortedObjects {
    plain: Plain,
    /// Of the last frame's parts, with where their triangles end.
    centres: Rc<[(u32, Vec3)]>,
}

impl Technique for SortedObjects {
    fn resize(&mut self, _gpu: &Gpu, _targets: &Targets) -> Result<()> {
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let (surfaces, plane) = (input.surfaces, input.surfaces.depth_plane(input.view));
        (self.plain.depth_plane, self.centres) = (plane, surfaces.centres().collect());
        self.plain.finish(frame, input, |call| surfaces.draw_sorted(call, input.view, |centre| sort_key(centre, plane)))
    }

    fn bytes(&self) -> u64 {
        0
    }

    fn twin(&self) -> Result<Option<Twin>> {
        let centres = Rc::clone(&self.centres);
        Ok(self.plain.twin(move |triangle| centres[centres.partition_point(|(end, _)| *end <= triangle)].1))
    }
}

struct Sorted {
    gpu: Gpu,
    plain: Plain,
    batches: Option<Batches>,
}

impl Technique for Sorted {
    fn resize(&mut self, _gpu: &Gpu, _targets: &Targets) -> Result<()> {
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let (surfaces, view) = (input.surfaces, input.view);
        self.plain.depth_plane = surfaces.depth_plane(view);
        if !self.batches.as_ref().is_some_and(|batches| batches.suit(surfaces, view)) {
            frame.untimed_pass("batch", |_| {
                Batches::new(&self.gpu, surfaces, view).map(|new| self.batches = Some(new))
            })?;
        }
        let batches = self.batches.as_mut().expect("made above");
        frame.pass("sort", |_| {
            // The GPU's timer sees the CPU's work only if it has started before that does.
            self.gpu.finish();
            let keyed =
                |triangle: u32| (sort_key(batches.centres[triangle as usize], self.plain.depth_plane), triangle);
            let mut order: Vec<(f32, u32)> = batches.triangles().map(keyed).collect();
            radsort::sort_by_key(&mut order, |&(key, _)| key);
            batches.arrange(order.into_iter().map(|(_, triangle)| triangle))
        })?;
        self.plain.finish(frame, input, |call| batches.draw(call, surfaces, view))
    }

    fn bytes(&self) -> u64 {
        self.batches.as_ref().map_or(0, Batches::index_bytes)
    }

    fn twin(&self) -> Result<Option<Twin>> {
        let centres = Rc::clone(&self.batches.as_ref().context("no frame has been drawn")?.centres);
        Ok(self.plain.twin(move |triangle| centres[triangle as usize]))
    }
}
