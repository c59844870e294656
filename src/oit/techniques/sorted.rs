//! The usual engine shortcut: the CPU sorts triangles by the depth of their centres, and plain blending does the rest.
//!
//! Every frame sorts from scratch, by radix sort on one core, and uploads the indices. That is the `sort` pass.

use std::rc::Rc;

use anyhow::{Context, Result};
use glam::{UVec2, Vec4};

use crate::gpu::{Blend, Frame, Gpu, Need, Program, Rect};
use crate::oit::input::Input;
use crate::oit::method::Method;
use crate::oit::reference::{Twin, sorted, sorted::sort_key};
use crate::oit::surfaces::{Batches, surface_program};
use crate::oit::targets::Targets;
use crate::oit::technique::Technique;

pub fn method() -> Method {
    let about = "Triangles sorted on the CPU, then blended: wrong where they cross or overlap in depth";
    Method::new("sorted", about, [0x80, 0x88, 0xe8], Need::Gl33, |compiler, _, layout| {
        Ok(Box::new(Sorted {
            gpu: compiler.gpu().clone(),
            blend: surface_program(compiler, "oit/shade.frag", &layout.defines())?,
            encode: compiler.fullscreen("oit/encode.frag", &layout.defines())?,
            batches: None,
            depth_plane: Vec4::ZERO,
        }))
    })
}

struct Sorted {
    gpu: Gpu,
    blend: Program,
    encode: Program,
    batches: Option<Batches>,
    depth_plane: Vec4,
}

impl Technique for Sorted {
    fn resize(&mut self, _gpu: &Gpu, _targets: &Targets) -> Result<()> {
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let (surfaces, view, opaque) = (input.surfaces, input.view, &input.targets.opaque);
        self.depth_plane = surfaces.depth_plane(view);
        if !self.batches.as_ref().is_some_and(|batches| batches.suit(surfaces, view)) {
            frame.untimed_pass("batch", |pass| {
                // The scene's own mesh would otherwise wait for the census. When its first draw comes that late, NVIDIA
                // 580 can rasterise nothing until the program is changed.
                let unseen = (&opaque.framebuffer, Blend::Keep, Some(Rect::whole(UVec2::ONE)));
                input.draw_transparent(pass, unseen, &self.blend, |_| {})?;
                Batches::new(&self.gpu, surfaces, view).map(|new| self.batches = Some(new))
            })?;
        }
        let batches = self.batches.as_mut().expect("made above");
        frame.pass("sort", |_| {
            // The GPU's timer sees the CPU's work only if it has started before that does.
            self.gpu.finish();
            let keyed = |triangle: u32| (sort_key(batches.centres[triangle as usize], self.depth_plane), triangle);
            let mut order: Vec<(f32, u32)> = batches.triangles().map(keyed).collect();
            radsort::sort_by_key(&mut order, |&(key, _)| key);
            batches.arrange(order.into_iter().map(|(_, triangle)| triangle))
        })?;
        frame.pass("blend", |pass| {
            let mut call = input.transparent_call(pass, (&opaque.framebuffer, Blend::Over, None), &self.blend)?;
            batches.draw(&mut call, surfaces, view)
        })?;
        input.resolve(frame, &self.encode, |_| {})
    }

    fn bytes(&self) -> u64 {
        self.batches.as_ref().map_or(0, Batches::index_bytes)
    }

    fn twin(&self) -> Result<Option<Twin>> {
        let (centres, depth_plane) =
            (Rc::clone(&self.batches.as_ref().context("no frame has been drawn")?.centres), self.depth_plane);
        Ok(Some(Twin::of(move |fragments, opaque| sorted::pixel(fragments, opaque, &centres, depth_plane))))
    }
}
