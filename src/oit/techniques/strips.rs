//! Cuts a long resolve into strips of equal work, each well below a desktop's GPU watchdog.

use glam::UVec2;

use crate::gpu::Rect;
use crate::oit::census::DepthCounts;

const STRIP_MS: f64 = 150.0;
/// Until a resolve has been timed. An H200's fragment stage takes about 10 ms over this much.
const UNTIMED_STRIP_COST: u64 = 250_000_000;
const FEWEST_UNTIMED_STRIPS: u64 = 16;

/// Whether a resolve of this time needs cutting. The time is that of the last, if it is known.
pub(super) fn are_needed(resolve_ms: Option<f64>) -> bool {
    resolve_ms.is_none_or(|ms| ms > STRIP_MS)
}

/// The strips of each part.
pub(super) fn plan(counts: &DepthCounts, array_size: u32, parts: &[Rect], resolve_ms: Option<f64>) -> Vec<Vec<Rect>> {
    // Insertion sort is the worst: each fragment may move past all that are in the array.
    let cost = |at: UVec2| {
        let count = counts.per_pixel[(at.y * counts.size.x + at.x) as usize];
        16 + u64::from(count) * u64::from(8 + count.min(array_size))
    };
    let total: u64 = lines(Rect::whole(counts.size), 1).map(|row| cost_of(row, &cost)).sum();
    let share = match resolve_ms {
        Some(ms) => total.div_ceil((ms / STRIP_MS).ceil().max(1.0) as u64),
        None => total.div_ceil(FEWEST_UNTIMED_STRIPS).min(UNTIMED_STRIP_COST),
    };
    parts.iter().map(|&part| cut(part, 1, share, &cost)).collect()
}

/// Rows for axis 1, and columns for axis 0.
fn lines(area: Rect, axis: usize) -> impl Iterator<Item = Rect> {
    (0..area.size[axis]).map(move |index| {
        let mut line = area;
        (line.origin[axis], line.size[axis]) = (area.origin[axis] + index, 1);
        line
    })
}

fn cost_of(row: Rect, cost: &impl Fn(UVec2) -> u64) -> u64 {
    (0..row.size.x).map(|x| cost(row.origin + UVec2::new(x, 0))).sum()
}

/// Each piece ends with the line that fills its share. A row that is worth several shares is cut in turn.
fn cut(area: Rect, axis: usize, share: u64, cost: &impl Fn(UVec2) -> u64) -> Vec<Rect> {
    let (mut pieces, mut spent) = (Vec::<Rect>::new(), share);
    for line in lines(area, axis) {
        let own = cost_of(line, cost);
        match pieces.last_mut().filter(|_| spent < share) {
            _ if axis == 1 && own > share => {
                pieces.extend(cut(line, 0, share, cost));
                spent = share;
            }
            Some(last) => (last.size[axis], spent) = (last.size[axis] + 1, spent + own),
            None => {
                pieces.push(line);
                spent = own;
            }
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dense_region_is_shared_out_and_every_pixel_is_resolved_once() {
        let size = UVec2::new(200, 100);
        for dense in [
            Rect { origin: UVec2::new(90, 40), size: UVec2::splat(12) },
            Rect { origin: UVec2::new(0, 7), size: UVec2::new(200, 1) },
        ] {
            let pixels = |area: Rect| {
                lines(area, 1).flat_map(|row| lines(row, 0)).map(|at| (at.origin.y * size.x + at.origin.x) as usize)
            };
            let mut per_pixel = vec![1; 20_000];
            pixels(dense).for_each(|pixel| per_pixel[pixel] = 500);
            let counts = DepthCounts { size, per_pixel, pixels_by_depth: Vec::new() };
            for (resolve_ms, fewest) in [(None, 16), (Some(1500.0), 10)] {
                let strips = plan(&counts, 512, &Vec::from_iter(Rect::whole(size).split(2)), resolve_ms).concat();
                let mut all = Vec::from_iter(strips.iter().flat_map(|&strip| pixels(strip)));
                all.sort_unstable();
                assert!(all.into_iter().eq(0..20_000) && strips.len() <= 2 * fewest + 4, "{strips:?}");
                let most = strips
                    .iter()
                    .map(|&strip| pixels(strip).filter(|&at| counts.per_pixel[at] > 1).count())
                    .max()
                    .unwrap();
                assert!(most <= 2 * pixels(dense).count() / fewest + 1, "{most} in {strips:?}");
            }
        }
    }
}
