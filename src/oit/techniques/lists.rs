//! Per-pixel linked lists (Yang, Hensley, Grün and Thibieroz, 2010), resolved in local arrays.
//!
//! `lists` sorts every pixel in one array of the full size. `bma` and `rbs` are from Knowles, Leach and Zambetta
//! ("Backwards Memory Allocation and Improved OIT", 2013; "Fast Sorting for Exact OIT of Complex Scenes", 2014): one
//! shader for each range of depths, and for `rbs` a sort of blocks in registers.
//!
//! Departures: a list longer than the array keeps its nearest fragments, not the first found; the stencil buffer is
//! marked a bit at a time, in three draws; and in compute, where there is no stencil, each range's dispatch skips the
//! pixels of the others.

use anyhow::{Context, Result};

use super::pool::{Part, Pool};
use super::strips;
use crate::description::Axis;
use crate::gpu::{Blend, Buffer, Call, Compiler, Frame, Gpu, Need, Pass, PassTimes, Program, Rect, State, Stencil};
use crate::oit::census::Census;
use crate::oit::input::Input;
use crate::oit::layout::Layout;
use crate::oit::method::{Cap, Method, STAGE, Settings};
use crate::oit::reference::Twin;
use crate::oit::surfaces::surface_program;
use crate::oit::targets::Targets;
use crate::oit::technique::{FrameReport, Technique};

pub fn stage_axis() -> Axis {
    let about = "Which kind of shader sorts and blends. Some GPUs run compute shaders on more of their cores";
    Axis::choice(STAGE, about, &["fragment", "compute"])
}

pub fn methods() -> Vec<Method> {
    let sort = Axis::choice("sort", "How each pixel's local array is sorted", &["insertion", "shell", "merge", "heap"]);
    let about = "The largest local array. A driver may reserve it for every thread, used or not. A deeper pixel keeps its nearest";
    let array_size = Axis::integer("array_size", about, 4..=1024, &[8, 16, 32, 64, 128, 256, 512, 1024]);
    let array_size = array_size.with_default(512).with_unit("fragments");
    let method = |name, about, colour, sort: Option<&Axis>, build| Method {
        axes: [stage_axis()].into_iter().chain(sort.cloned()).chain([array_size.clone(), Pool::axis()]).collect(),
        cap: |settings| Some(Cap::Array(settings.typed::<Choices>().ok()?.array_size)),
        ..Method::new(name, about, colour, Need::Compute, build)
    };
    vec![
        method(
            "lists",
            "Linked lists, each copied to a local array of one fixed size and sorted there",
            [0xf0, 0x8c, 0x3a],
            Some(&sort),
            |compiler, settings, layout| Lists::build(compiler, settings, layout, "oit/lists/resolve.glsl", false),
        ),
        method(
            "bma",
            "Backwards memory allocation: one shader for each range of depths, with an array just large enough",
            [0xb5, 0x84, 0xf0],
            Some(&sort),
            |compiler, settings, layout| Lists::build(compiler, settings, layout, "oit/lists/resolve.glsl", true),
        ),
        method(
            "rbs",
            "Register block sort: the ranges of bma, with blocks of 32 sorted in registers and merged",
            [0x4e, 0x9c, 0xf0],
            None,
            |compiler, settings, layout| {
                Lists::build(compiler, settings, layout, "oit/lists/register_blocks.glsl", true)
            },
        ),
    ]
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum ResolveStage {
    Fragment,
    Compute,
}

#[derive(serde::Deserialize)]
pub struct Choices {
    stage: ResolveStage,
    pub sort: Option<String>,
    pub array_size: u32,
    memory_mib: u32,
}

/// A copy of the buffers of `oit/lists/nodes.glsl`.
pub struct Captured {
    pub heads: Vec<u32>,
    pub records: Vec<u32>,
    pub links: Vec<u32>,
}

const FIRST_RANGE_END: u32 = 8;

pub struct Lists {
    settings: Choices,
    capture: Program,
    mark: Option<Program>,
    /// One for each range.
    resolves: Vec<Program>,
    ranged: bool,
    pool: Pool,
    heads: Option<Buffer>,
    counts: Option<Buffer>,
    census: Census,
    /// Of the last complete frame.
    resolve_ms: Option<f64>,
    /// For each part. Empty until they are planned for the next frame.
    strips: Vec<Vec<Rect>>,
}

impl Lists {
    fn build(
        compiler: &mut Compiler,
        settings: &Settings,
        layout: Layout,
        resolve: &str,
        ranged: bool,
    ) -> Result<Box<dyn Technique>> {
        let (settings, defines) = (settings.typed::<Choices>()?, layout.defines().flag("RANGED", ranged));
        let in_fragment = settings.stage == ResolveStage::Fragment;
        let doubling = std::iter::successors(ranged.then_some(FIRST_RANGE_END), |end| Some(end * 2));
        let range_ends = doubling.take_while(|&end| end < settings.array_size).chain([settings.array_size]);
        let (mut resolves, mut fewest) = (Vec::new(), 0);
        for end in range_ends {
            let mut defines = defines.clone().with("ARRAY_SIZE", end).with("FEWEST", fewest);
            if let Some(sort) = &settings.sort {
                defines = defines.with("SORT", format!("{sort}_sort"));
            }
            let defines = defines.flag("LAST", end == settings.array_size);
            resolves.push(match in_fragment {
                true => compiler.fullscreen(resolve, &defines)?,
                false => compiler.compute(resolve, &defines)?,
            });
            fewest = end + 1;
        }
        Ok(Box::new(Self {
            capture: surface_program(compiler, "oit/lists/capture.frag", &defines)?,
            mark: (ranged && in_fragment).then(|| compiler.fullscreen("oit/lists/mark.frag", &defines)).transpose()?,
            resolves,
            ranged,
            pool: Pool::new(compiler.gpu(), settings.memory_mib, vec![("NodeKeys", layout.bytes()), ("NodeLinks", 4)])?,
            settings,
            heads: None,
            counts: None,
            census: Census::new(compiler, layout)?,
            resolve_ms: None,
            strips: Vec::new(),
        }))
    }

    /// Reads back the last frame's lists, which hold so many fragments.
    pub fn captured(&self, fragments: u64) -> Result<Captured> {
        let heads = self.heads.as_ref().context("the lists have no size yet")?;
        let (records, links) = (self.pool.read(0, fragments)?, self.pool.read(1, fragments)?);
        Ok(Captured { heads: heads.read(heads.bytes() as usize / 4)?, records, links })
    }

    fn bind(&self, call: &mut Call, part: &Part, area: Rect) {
        self.pool.bind(call, part, area);
        for (block, buffer) in [("Heads", &self.heads), ("Counts", &self.counts)] {
            if let Some(buffer) = buffer {
                call.storage(block, buffer);
            }
        }
    }

    /// Where that takes a census it waits for the GPU, which only a first or a slow frame does.
    fn plan_strips(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        let parts = Vec::from_iter(self.pool.parts.iter().map(|part| part.area));
        self.strips = parts.iter().map(|&part| vec![part]).collect();
        if strips::are_needed(self.resolve_ms) {
            self.census.count(frame, input)?;
            self.strips = strips::plan(&self.census.take()?, self.settings.array_size, &parts, self.resolve_ms);
        }
        Ok(())
    }

    fn mark_ranges(&self, pass: &mut Pass, input: &Input, part: &Part, mark: &Program) -> Result<()> {
        let last_range = self.resolves.len() as u8 - 1;
        // Otherwise the opaque pass has cleared the stencil.
        if !input.surfaces.has_opaque(input.view) || input.targets.samples() > 1 {
            let whole_part = State { scissor: Some(part.area), ..State::default() };
            pass.target(&input.targets.picture.framebuffer, whole_part).clear_depth_and_stencil();
        }
        for bit in [1, 2, 4].into_iter().filter(|&bit| bit <= last_range) {
            let (stencil, scissor) = (Stencil::SetBits(bit), Some(part.area));
            let state = State { blend: Blend::Keep, stencil, scissor, ..State::default() };
            let mut call = pass.target(&input.targets.picture.framebuffer, state).program(mark)?;
            self.bind(&mut call, part, part.area);
            call.uniform("u_bit", i32::from(bit)).uniform("u_last_range", i32::from(last_range)).draw_fullscreen()?;
        }
        Ok(())
    }

    fn resolve(&self, pass: &mut Pass, input: &Input, part: &Part, strip: Rect) -> Result<()> {
        let in_fragment = self.settings.stage == ResolveStage::Fragment;
        // Deepest first, so that the long work does not trail at the end.
        for (range, program) in self.resolves.iter().enumerate().rev() {
            if in_fragment {
                let stencil = if self.ranged { Stencil::Equal(range as u8) } else { Stencil::Ignore };
                pass.target(
                    &input.targets.picture.framebuffer,
                    State { stencil, scissor: Some(strip), ..State::default() },
                );
            }
            let mut call = pass.program(program)?;
            self.bind(&mut call, part, strip);
            input.bind_resolve(&mut call);
            if in_fragment { call.draw_fullscreen() } else { call.dispatch_over(strip.size) }?;
        }
        Ok(())
    }
}

impl Technique for Lists {
    fn resize(&mut self, _gpu: &Gpu, targets: &Targets) -> Result<()> {
        self.pool.resize(targets.size())?;
        (self.resolve_ms, self.strips) = Default::default();
        self.heads = Some(self.pool.word_a_pixel("the list heads")?);
        self.counts = self.ranged.then(|| self.pool.word_a_pixel("the list lengths")).transpose()?;
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result<()> {
        if self.strips.is_empty() {
            self.plan_strips(frame, input)?;
        }
        let heads = self.heads.as_ref().context("the lists have no size yet")?;
        frame.pass("capture", |_| {
            heads.fill(0);
            self.counts.iter().chain(self.pool.parts.iter().map(|part| &part.status)).for_each(|buffer| buffer.fill(0));
            Ok(())
        })?;
        for (part, strips) in self.pool.parts.iter().zip(&self.strips) {
            frame.pass("capture", |pass| {
                input.capture(pass, part.area, &self.capture, |call| self.bind(call, part, part.area))
            })?;
            frame.pass("resolve", |pass| {
                if let Some(mark) = &self.mark {
                    self.mark_ranges(pass, input, part, mark)?;
                }
                for (index, &strip) in strips.iter().enumerate() {
                    if index > 0 {
                        pass.flush();
                    }
                    self.resolve(pass, input, part, strip)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn collect(&mut self, times: &PassTimes) -> Result<Option<FrameReport>> {
        let report = self.pool.collect()?;
        self.resolve_ms = times.get("resolve").copied().filter(|_| report.is_some());
        self.strips.clear();
        Ok(report)
    }

    fn bytes(&self) -> u64 {
        self.heads.iter().chain(&self.counts).map(Buffer::bytes).sum::<u64>() + self.pool.bytes()
    }

    fn twin(&self) -> Result<Option<Twin>> {
        Ok(Some(Twin::exact(Some(self.settings.array_size))))
    }

    fn paints_background(&self) -> bool {
        true
    }
}
