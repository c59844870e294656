//! Room for a frame's fragments. The pool grows when a frame overflows it; at its limit the frame is split into parts
//! that use it one after another.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use super::{FrameReport, Settings};
use crate::gpu::{Buffer, Call, Gpu, Rect};

const FEWEST_FRAGMENTS: u64 = 1 << 12;
/// Room to spare, so that a moving camera seldom overflows.
const HEADROOM: f64 = 1.2;

/// Mirrors `oit/status.glsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Status {
    fragments: u32,
    overflowed: u32,
    truncated_pixels: u32,
    cut_short: u32,
    miscounted_pixels: u32,
}

pub(super) struct Part {
    pub area: Rect,
    pub status: Buffer,
}

pub(super) struct Pool {
    gpu: Gpu,
    fragment_bytes: u64,
    most_fragments: u64,
    size: UVec2,
    pub fragments: Buffer,
    pub parts: Vec<Part>,
}

impl Pool {
    pub fn new(gpu: &Gpu, settings: &Settings, fragment_bytes: u64) -> Result<Self> {
        let budget = (u64::from(settings.memory_mib) << 20).min(gpu.capabilities().max_storage_block_bytes);
        Ok(Self {
            gpu: gpu.clone(),
            fragment_bytes,
            most_fragments: (budget / fragment_bytes).max(FEWEST_FRAGMENTS),
            size: UVec2::ZERO,
            fragments: Buffer::storage(gpu, "the fragment pool", FEWEST_FRAGMENTS * fragment_bytes)?,
            parts: Vec::new(),
        })
    }

    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        self.size = size;
        self.set_parts(vec![Rect::whole(size)])
    }

    pub fn capacity(&self) -> u64 {
        self.fragments.bytes() / self.fragment_bytes
    }

    /// Binds what `oit/status.glsl` declares, for work on `area` within a part.
    pub fn bind(&self, call: &mut Call, part: &Part, area: Rect) {
        call.storage("Status", &part.status)
            .uniform("u_capacity", self.capacity() as u32)
            .uniform("u_part_origin", area.origin.as_ivec2())
            .uniform("u_part_end", (area.origin + area.size).as_ivec2())
            .uniform("u_width", self.size.x as i32);
    }

    /// Reads the finished frame's status, and makes room for the next. `None` if this one overflowed.
    pub fn collect(&mut self) -> Result<Option<FrameReport>> {
        let statuses = self.parts.iter().map(|part| part.status.read_first()).collect::<Result<Vec<Status>>>()?;
        // The 32-bit count may have wrapped, so the flag decides.
        let need = |status: &Status| match u64::from(status.fragments) {
            wrapped if status.overflowed != 0 && wrapped <= self.capacity() => wrapped + (1 << 32),
            counted => counted,
        };
        let needs: Vec<u64> = statuses.iter().map(need).collect();
        let overflowed = needs.iter().any(|&need| need > self.capacity());
        let report = (!overflowed).then(|| report_of(&statuses));
        self.make_room(&needs, overflowed)?;
        Ok(report)
    }

    fn make_room(&mut self, needs: &[u64], overflowed: bool) -> Result<()> {
        let with_headroom = |need: u64| (need as f64 * HEADROOM) as u64;
        let (mut largest, total) = (needs.iter().copied().max().unwrap_or(0), needs.iter().sum());
        if largest > self.most_fragments {
            let mut areas = Vec::new();
            for (part, &need) in self.parts.iter().zip(needs) {
                let fits = need <= self.most_fragments;
                ensure!(fits || part.area.size != UVec2::ONE, "one pixel's {need} fragments exceed the memory budget");
                areas.extend(part.area.split(if fits { 1 } else { with_headroom(need).div_ceil(self.most_fragments) }));
            }
            self.set_parts(areas)?;
        } else if self.parts.len() > 1 && with_headroom(total) <= self.most_fragments {
            self.set_parts(vec![Rect::whole(self.size)])?;
            largest = total;
        }
        let wanted = with_headroom(largest).clamp(FEWEST_FRAGMENTS, self.most_fragments);
        if (overflowed || largest > self.capacity()) && wanted > self.capacity() || wanted * 3 < self.capacity() {
            self.reallocate(wanted)?;
        }
        Ok(())
    }

    /// If the GPU cannot spare that much, half of it becomes the limit, and the next frame is split to fit.
    fn reallocate(&mut self, capacity: u64) -> Result<()> {
        let allocate = |capacity| Buffer::storage(&self.gpu, "the fragment pool", capacity * self.fragment_bytes);
        // The old pool goes first, since both may not fit.
        self.fragments = allocate(FEWEST_FRAGMENTS)?;
        match allocate(capacity) {
            Ok(buffer) => self.fragments = buffer,
            Err(error) if capacity / 2 < FEWEST_FRAGMENTS => return Err(error),
            Err(_) => self.most_fragments = capacity / 2,
        }
        Ok(())
    }

    fn set_parts(&mut self, areas: Vec<Rect>) -> Result<()> {
        let part = |area| Ok(Part { area, status: Buffer::status::<Status>(&self.gpu, "the frame's status")? });
        self.parts = areas.into_iter().map(part).collect::<Result<_>>()?;
        Ok(())
    }
}

fn report_of(statuses: &[Status]) -> FrameReport {
    let sum = |field: fn(&Status) -> u32| statuses.iter().map(|status| u64::from(field(status))).sum::<u64>();
    let fault = match (sum(|status| status.cut_short), sum(|status| status.miscounted_pixels)) {
        (0, 0) => None,
        (0, pixels) => Some(format!("{pixels} pixels captured another number of fragments than was counted for them")),
        _ => Some(
            "the driver cut a shader loop short (llvmpipe allows 65,535 iterations an invocation), so lists were left \
             unsorted; `tuned`, or a sort other than insertion, needs fewer"
                .into(),
        ),
    };
    FrameReport {
        stored_fragments: Some(sum(|status| status.fragments)),
        truncated_pixels: sum(|status| status.truncated_pixels),
        parts: statuses.len(),
        fault,
    }
}
