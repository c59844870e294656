//! An exact method that stores no fragment: a rasteriser in compute, after LucidRaster (Jakubowski 2024).
//!
//! `setup` shades each triangle's vertices. `bin` finds which pixels of each block a triangle covers, and lists that as one
//! of the block's [`Stamps`]. The resolve is `tuned`'s, but shades each fragment as it needs it. LucidRaster sorts a block's
//! triangles and mends the order in a short window, which can fail; here every pixel's fragments are sorted in full.

use anyhow::{Result, ensure};
use glam::{UVec2, UVec3};

use super::pool::{Part, Pool};
use super::stamps::Stamps;
use crate::description::Condition;
use crate::gpu::{Buffer, Call, Compiler, Frame, Gpu, Need, Pass, PassTimes, Program, Unsupported};
use crate::oit::input::Input;
use crate::oit::layout::Layout;
use crate::oit::method::{Method, Settings};
use crate::oit::reference::Twin;
use crate::oit::surfaces::Listed;
use crate::oit::targets::Targets;
use crate::oit::technique::{FrameReport, Technique};

pub fn method() -> Method {
    let about =
        "Exact at any depth with no fragment stored: rasterised in compute, then shaded, sorted and blended on chip";
    Method {
        axes: vec![Pool::axis()],
        stage: "compute",
        conditions: vec![Condition::Blend, Condition::Background],
        ..Method::new("binned", about, [0xc8, 0xf0, 0xd8], Need::Compute, Binned::build)
    }
}

/// A frame is drawn in parts, to save memory, once each part has this many stamps, and this many for every triangle.
const PART_STAMPS: u64 = 3 << 20;
const PART_STAMPS_A_TRIANGLE: u64 = 16;
/// Mirrors `oit/binned/shares.glsl`. A group has at most as many shares as triangles.
const GROUP: u64 = 64;
/// Mirrors `oit/queue.glsl`.
const COLUMNS: u32 = 64;
/// All that a dispatch in such rows is sure to reach.
const MOST_SHARES: u64 = COLUMNS as u64 * u16::MAX as u64;
/// Of a compute shader's 32 samplers, the resolve needs two itself.
const MOST_MAPS: u32 = 30;

struct Binned {
    gpu: Gpu,
    setup: Program,
    bin: Program,
    stamps: Stamps,
    /// Of `oit/binned/triangles.glsl`.
    corner_words: u64,
    scene: Option<Triangles>,
}

/// What is kept for the transparent triangles of the last view.
struct Triangles {
    listed: Listed,
    buffers: [(&'static str, Buffer); 4],
}

impl Binned {
    fn build(compiler: &mut Compiler, settings: &Settings, layout: Layout) -> Result<Box<dyn Technique>> {
        let ([colours, masks, glows], maps) = (layout.maps, layout.maps.iter().sum::<u32>());
        ensure!(
            maps <= MOST_MAPS,
            Unsupported(format!("`binned` takes {MOST_MAPS} textures on transparent surfaces, and these have {maps}"))
        );
        let surface = compiler.files().read("oit/surface.glsl")?;
        ensure!(
            surface.text.contains("COMPUTE_STAGE"),
            Unsupported(format!(
                "{} is from a release before `binned`. Write a new folder with `vitro shaders`, and carry your edits over",
                surface.path.display()
            ))
        );
        let defines = layout.defines().with("COLOUR_MAPS", colours).with("MASK_MAPS", masks).with("GLOW_MAPS", glows);
        let defines = defines.unlabelled().flag("BINNED", true);
        Ok(Box::new(Self {
            gpu: compiler.gpu().clone(),
            setup: compiler.compute("oit/binned/setup.comp", &defines)?,
            bin: compiler.compute("oit/binned/bin.comp", &defines)?,
            stamps: Stamps::new(compiler, settings, &defines, &[], 32)?,
            corner_words: if maps > 0 || layout.has_strokes { 11 } else { 9 },
            scene: None,
        }))
    }

    fn triangles_of(&self, listed: Listed) -> Result<Triangles> {
        let slots = u64::from(listed.slots).next_multiple_of(GROUP);
        let buffer = |what, bytes| Buffer::storage(&self.gpu, &format!("the triangles' {what}"), bytes);
        let buffers = [
            ("Shares", buffer("shares", 16 + 4 * slots)?),
            ("Outlines", buffer("outlines", 16 * 4 * slots)?),
            ("Corners", buffer("corners", 16 * self.corner_words * slots)?),
            ("Parts", Buffer::storage_of(&self.gpu, "the transparent parts", &listed.entries)?),
        ];
        Ok(Triangles { listed, buffers })
    }

    fn draw_part(&self, frame: &mut Frame, input: &Input, scene: &Triangles, part: &Part) -> Result<()> {
        let bin = |pass: &mut Pass, counts: bool| {
            let mut call = self.stamps.call(pass, &self.bin, input, part)?;
            scene.bind(call.uniform("u_counts", counts), input);
            call.dispatch_indirect(scene.shares())
        };
        frame.pass("bin", |pass| {
            part.status.fill(0);
            bin(pass, true)?;
            self.stamps.allocate(pass, input, part)?;
            bin(pass, false)
        })?;
        self.stamps.resolve(frame, input, part, |call| scene.bind(call, input))
    }
}

impl Triangles {
    fn shares(&self) -> &Buffer {
        &self.buffers[0].1
    }

    fn bind(&self, call: &mut Call, input: &Input) {
        self.listed.bind(call, input.surfaces, input.view);
        self.buffers.iter().for_each(|(block, buffer)| _ = call.storage(block, buffer));
        call.texture("u_depth_behind", &input.targets.depth);
    }
}

impl Technique for Binned {
    fn resize(&mut self, _gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.scene.take_if(|_| targets.size() == UVec2::ONE);
        self.stamps.resize(targets.size())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let listed = Listed::of(input.surfaces, input.view);
        let slots = listed.slots;
        self.scene.take_if(|scene| scene.listed != listed);
        if self.scene.is_none() {
            input.surfaces.fit_storage(&self.gpu)?;
            self.scene = Some(self.triangles_of(listed)?);
        }
        self.stamps.start_frame(PART_STAMPS.max(u64::from(slots) * PART_STAMPS_A_TRIANGLE))?;
        let scene = self.scene.as_ref().expect("made above");
        frame.pass("setup", |pass| {
            scene.shares().fill(0);
            let mut call = pass.program(&self.setup)?;
            scene.bind(&mut call, input);
            let most_shares = (MOST_SHARES / u64::from(slots).div_ceil(GROUP).max(1)).min(GROUP);
            call.uniform("u_most_shares", most_shares as u32).uniform("u_picture_size", input.view.size.as_vec2());
            call.uniform("u_interpolates_snapped", !self.gpu.capabilities().is_software());
            call.dispatch(UVec3::new(COLUMNS, slots.div_ceil(COLUMNS * GROUP as u32), 1))
        })?;
        self.stamps.pool.parts.iter().try_for_each(|part| self.draw_part(frame, input, scene, part))
    }

    fn collect(&mut self, _times: &PassTimes) -> Result<Option<FrameReport>> {
        Ok(self.stamps.pool.collect()?.map(|report| FrameReport { stored_fragments: None, ..report }))
    }

    fn bytes(&self) -> u64 {
        let buffers = self.scene.iter().flat_map(|scene| &scene.buffers);
        buffers.map(|(_, buffer)| buffer.bytes()).sum::<u64>() + self.stamps.bytes()
    }

    fn twin(&self) -> Result<Option<Twin>> {
        Ok(Some(Twin { has_own_rasteriser: true, ..Twin::exact(None) }))
    }

    fn paints_background(&self) -> bool {
        true
    }
}
