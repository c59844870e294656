//! Room for a frame's fragments. The pool grows when a frame overflows it; at its limit the frame is split into parts
//! that use it one after another.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use crate::description::Axis;
use crate::gpu::{Buffer, Call, Gpu, Rect};
use crate::oit::technique::FrameReport;

const FEWEST_FRAGMENTS: u64 = 1 << 12;
/// Room to spare, so that a moving camera seldom overflows.
const HEADROOM: f64 = 1.2;
/// Fragments that the arrays hold beyond their capacity, so that a shader may read them in bulk.
const SLACK: u64 = 32;
/// Mirrors `oit/pixel_order.glsl`.
const TILE: UVec2 = UVec2::new(16, 8);

/// Mirrors `oit/status.glsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Status {
    fragments: u32,
    overflowed: u32,
    truncated_pixels: u32,
    cut_short: u32,
    stamps: u32,
    copies: u32,
}

pub(super) struct Part {
    pub area: Rect,
    pub status: Buffer,
}

/// A storage block's name, and the bytes that a fragment takes in it.
pub(super) type Array = (&'static str, u64);

pub(super) struct Pool {
    gpu: Gpu,
    layout: Vec<Array>,
    arrays: Vec<Buffer>,
    capacity: u64,
    /// What the budget and the device allow.
    most_fragments: u64,
    /// A frame with more is split even though it would fit.
    pub preferred_fragments: u64,
    size: UVec2,
    pub parts: Vec<Part>,
}

impl Pool {
    pub fn axis() -> Axis {
        let about = "The most that stored fragments may take. Past it a frame is drawn in parts";
        Axis::integer("memory_mib", about, 1..=2047, &[256, 1536]).with_default(1536).with_unit("MiB")
    }

    pub fn new(gpu: &Gpu, memory_mib: u32, layout: Vec<Array>) -> Result<Self> {
        let sizes = || layout.iter().map(|(_, bytes)| *bytes);
        let by_budget = (u64::from(memory_mib) << 20) / sizes().sum::<u64>();
        let by_device = gpu.capabilities().max_storage_block_bytes / sizes().max().unwrap_or(1);
        let mut pool = Self {
            gpu: gpu.clone(),
            layout,
            arrays: Vec::new(),
            capacity: 0,
            most_fragments: by_budget.min(by_device).saturating_sub(SLACK).max(FEWEST_FRAGMENTS),
            preferred_fragments: u64::MAX,
            size: UVec2::ZERO,
            parts: Vec::new(),
        };
        pool.allocate(FEWEST_FRAGMENTS)?;
        Ok(pool)
    }

    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        // A single pixel is how a technique is told to give its memory back.
        if size == UVec2::ONE {
            self.allocate(FEWEST_FRAGMENTS)?;
        }
        self.size = size;
        self.set_parts(vec![Rect::whole(size)])
    }

    /// A buffer with one word for each pixel, in the order of `index_of`.
    pub fn word_a_pixel(&self, label: &str) -> Result<Buffer> {
        Buffer::storage(&self.gpu, label, self.tile_count() * u64::from(TILE.element_product()) * 4)
    }

    pub fn tile_count(&self) -> u64 {
        tiles_over(Rect::whole(self.size)).as_u64vec2().element_product()
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The words of the first `fragments` in one of the arrays.
    pub fn read(&self, array: usize, fragments: u64) -> Result<Vec<u32>> {
        self.arrays[array].read((fragments * self.layout[array].1 / 4) as usize)
    }

    pub fn bytes(&self) -> u64 {
        self.arrays.iter().map(Buffer::bytes).sum()
    }

    /// Binds the arrays and what `oit/status.glsl` declares, for work on `area` within a part.
    pub fn bind(&self, call: &mut Call, part: &Part, area: Rect) {
        for ((block, _), buffer) in self.layout.iter().zip(&self.arrays) {
            call.storage(block, buffer);
        }
        call.storage("Status", &part.status)
            .storage("u_fragments", &part.status)
            .uniform("u_capacity", self.capacity as u32)
            .uniform("u_part_origin", area.origin.as_ivec2())
            .uniform("u_part_end", (area.origin + area.size).as_ivec2())
            .uniform("u_tiles_a_row", tiles_over(Rect::whole(self.size)).x as i32);
    }

    /// Reads the finished frame's status, and makes room for the next. `None` if this one overflowed.
    pub fn collect(&mut self) -> Result<Option<FrameReport>> {
        let statuses = self.parts.iter().map(|part| part.status.read_first()).collect::<Result<Vec<Status>>>()?;
        let overflowed = statuses.iter().any(|status| status.overflowed != 0);
        let report = (!overflowed).then(|| report_of(&statuses));
        // The 32-bit count may have wrapped, which the flag gives away. Needs have to add up when parts are joined.
        let need = |status: &Status| match u64::from(status.fragments) + u64::from(status.copies) {
            wrapped if status.overflowed != 0 && wrapped <= self.capacity => wrapped + (1 << 32),
            counted => counted,
        };
        let needs = self.parts.iter().zip(&statuses).map(|(part, status)| (part.area, need(status)));
        let limit = self.most_fragments.min(self.preferred_fragments);
        let plan = plan_parts(needs, limit)?;

        let largest = plan.iter().map(|(_, need)| *need).max().unwrap_or(0);
        if !plan.iter().map(|(area, _)| area).eq(self.parts.iter().map(|part| &part.area)) {
            self.set_parts(plan.into_iter().map(|(area, _)| area).collect())?;
        }
        let wanted = with_headroom(largest).clamp(FEWEST_FRAGMENTS, limit);
        if largest > self.capacity || wanted * 3 < self.capacity {
            self.reallocate(wanted)?;
        }
        Ok(report)
    }

    /// If the GPU cannot spare that much, half of it becomes the limit, and the next frame is split to fit.
    fn reallocate(&mut self, capacity: u64) -> Result<()> {
        match self.allocate(capacity) {
            Err(_) if capacity / 2 >= FEWEST_FRAGMENTS => {
                self.most_fragments = capacity / 2;
                self.allocate(FEWEST_FRAGMENTS)
            }
            outcome => outcome,
        }
    }

    fn allocate(&mut self, capacity: u64) -> Result<()> {
        // The old arrays go first, since both may not fit.
        (self.arrays, self.capacity) = (Vec::new(), 0);
        let array = |(block, bytes): &Array| {
            Buffer::storage(&self.gpu, &format!("the pool's {block}"), (capacity + SLACK) * bytes)
        };
        (self.arrays, self.capacity) = (self.layout.iter().map(array).collect::<Result<_>>()?, capacity);
        Ok(())
    }

    fn set_parts(&mut self, areas: Vec<Rect>) -> Result<()> {
        let part = |area| Ok(Part { area, status: Buffer::status::<Status>(&self.gpu, "the frame's status")? });
        self.parts = areas.into_iter().map(part).collect::<Result<_>>()?;
        Ok(())
    }
}

/// How many columns and rows of tiles an area touches.
pub(super) fn tiles_over(area: Rect) -> UVec2 {
    (area.origin % TILE + area.size + TILE - 1) / TILE
}

fn with_headroom(need: u64) -> u64 {
    (need as f64 * HEADROOM) as u64
}

/// Splits the areas that need more than the limit, and joins neighbours that fit together with room to spare. Each
/// comes with the most that it can need, which for a new piece is unknown and so the limit.
fn plan_parts(needs: impl Iterator<Item = (Rect, u64)>, limit: u64) -> Result<Vec<(Rect, u64)>> {
    let mut plan: Vec<(Rect, u64)> = Vec::new();
    for (area, need) in needs {
        if need > limit {
            ensure!(area.size != UVec2::ONE, "one pixel's fragments exceed the memory budget");
            plan.extend(area.split(with_headroom(need).div_ceil(limit)).map(|piece| (piece, limit)));
        } else if let Some(last) = plan.last_mut().filter(|(_, before)| with_headroom(before + need) <= limit)
            && let Some(joined) = last.0.joined(area)
        {
            *last = (joined, last.1 + need);
        } else {
            plan.push((area, need));
        }
    }
    Ok(plan)
}

fn report_of(statuses: &[Status]) -> FrameReport {
    let sum = |field: fn(&Status) -> u32| statuses.iter().map(|status| u64::from(field(status))).sum::<u64>();
    let cut_short = "the driver cut a shader loop short (llvmpipe allows 65,535 iterations an invocation), so a sort \
                     was left unfinished; insertion sort needs the most iterations, and `tuned` the fewest";
    FrameReport {
        blended_fragments: None,
        stored_fragments: Some(sum(|status| status.fragments)),
        truncated_pixels: sum(|status| status.truncated_pixels),
        parts: statuses.len(),
        fault: (sum(|status| status.cut_short) > 0).then(|| cut_short.into()),
    }
}
