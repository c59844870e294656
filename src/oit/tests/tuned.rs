//! Each of `tuned`'s paths, and the edges between them.

use super::*;
use crate::gpu::{Frame, PassTimes};

#[test]
fn it_is_exact_at_every_depth() {
    let gpu = Gpu::headless(None).unwrap();
    Bench::new(&gpu, "tuned").assert_exact_at(&[1, 8, 9, 16, 17, 33, 200, 500, 1024, 1025, 2000, 6000]);
}

/// `count` cards of at most 2 x 2 pixels, anywhere.
pub(super) fn specks(count: usize, size: UVec2) -> Vec<Card> {
    let mut random = fastrand::Rng::with_seed(3);
    let mut shrink = |card| {
        let min = UVec2::new(random.u32(..size.x), random.u32(..size.y));
        Card { min, max: (min + UVec2::new(random.u32(1..=2), random.u32(1..=2))).min(size), ..card }
    };
    cards(count, Depths::Clustered, size)[..count]
        .iter()
        .map(|&card| shrink(Card { alpha: card.alpha.saturating_mul(3).min(254), ..card }))
        .collect()
}

/// `count` cards of one pixel each, at the first of `places`.
fn dots(count: usize, size: UVec2, places: impl Iterator<Item = UVec2>) -> Vec<Card> {
    places.zip(specks(count, size)).map(|(min, card)| Card { min, max: min + 1, ..card }).collect()
}

#[test]
fn it_is_exact_where_every_triangle_is_a_speck() {
    let gpu = Gpu::headless(None).unwrap();
    let mut bench = Bench::new(&gpu, "tuned");
    // From blocks of under 32 stamps, past those that a lane reads at once, to batches of many hundreds.
    for count in [100, 250, 400, 1500, 12_000] {
        bench.assert_exact(&specks(count, SIZE), SIZE);
    }
}

#[test]
fn it_makes_room_to_sort_pixels_that_all_are_very_deep() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(5, 3));
    // The fragments alone fit in 1 MiB, but not with their copies.
    let layers = specks(23_000, size);
    for (memory_mib, in_parts) in [(64, false), (1, true)] {
        let report = Bench::new(&gpu, &format!("tuned memory_mib={memory_mib}")).assert_exact(&layers, size);
        assert!(report.stored_fragments.is_some_and(|fragments| fragments * 20 < 1 << 20));
        assert_eq!(report.parts > 1, in_parts);
    }
}

/// How long stamps are depends on the rasteriser's order. This pixel order gives llvmpipe whole blocks of 32, as ours
/// gives NVIDIA.
#[test]
fn it_is_exact_with_stamps_that_fill_their_block() {
    let (_folder, files) = edited_in_places(
        "oit/pixel_order.glsl",
        &[
            (
                "pixel.x >> 1 << 4 | (pixel.y & 7) << 1",
                "pixel.x >> 4 << 7 | (pixel.y & 4) << 4 | (pixel.x & 12) << 2 | (pixel.y & 2) << 2 | (pixel.x & 2) << 1 | (pixel.y & 1) << 1",
            ),
            (
                "in_tile >> 4 << 1 | in_tile & 1, in_tile >> 1 & 7",
                "in_tile >> 2 & 12 | in_tile >> 1 & 2 | in_tile & 1, in_tile >> 4 & 4 | in_tile >> 2 & 2 | in_tile >> 1 & 1",
            ),
        ],
    );
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(70, 45));
    let mut bench = Bench::with_files(&gpu, files, &Settings::default());
    for layers in [3, 40] {
        bench.assert_exact(&cards(layers, Depths::Spread, size), size);
    }
}

/// A rasteriser cuts its stamps differently in every frame. The edit shows the last bits of the blended light.
#[test]
fn how_fragments_fall_into_stamps_changes_no_bit() {
    let last_bits = "vec4(floatBitsToUint(layers.light) & 255u, 255) / 255.0";
    let (_folder, files) = edited("oit/layers.glsl", "level_of_toned(sum / float(PIXEL_SAMPLES))", last_bits);
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(4, 8));
    let mut renderer = Bench::with_files(&gpu, files, &Settings::default()).renderer;
    for layers in [3, 12, 16, 17, 40] {
        let in_block_order = (0..32).map(|i| UVec2::new(i / 16 * 2 + i % 2, i / 2 % 8)).cycle();
        // At depths of their own, so that the order of drawing decides nothing.
        let apart = |(rank, card)| Card { z: (rank * 37 % 1283) as f32 / 2048.0, ..card };
        let forwards = Vec::from_iter(dots(32 * layers, size, in_block_order).into_iter().enumerate().map(apart));
        let backwards = Vec::from_iter(forwards.iter().rev().copied());
        let [long_stamps, short_stamps] = [forwards, backwards].map(|cards| {
            renderer.draw_complete(&Surfaces::upload(&gpu, &scene_of(&cards)).unwrap(), &view_of(size)).unwrap();
            renderer.picture().unwrap().read::<u32>().unwrap()
        });
        assert_ne!(long_stamps[0], long_stamps[1]);
        assert_eq!(long_stamps, short_stamps, "{layers} layers");
    }
}

#[test]
fn it_has_room_to_queue_batches_that_are_barely_over_half_full() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(32, 16));
    let sheets =
        cards(513, Depths::Spread, size).into_iter().take(513).map(|card| Card { min: UVec2::ZERO, max: size, ..card });
    Bench::new(&gpu, "tuned").assert_exact(&Vec::from_iter(sheets), size);
}

#[test]
fn one_renderer_follows_changes_of_size() {
    let gpu = Gpu::headless(None).unwrap();
    let mut bench = Bench::new(&gpu, "tuned");
    for size in [SIZE, UVec2::new(300, 70), UVec2::new(33, 9)] {
        bench.assert_exact(&cards(24, Depths::Spread, size), size);
    }
}

/// Rows whose triangles alternate break each other's stamps, so they have more of them together than apart.
#[test]
fn parts_of_very_deep_pixels_settle() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(8, 5));
    let places =
        [0, 3].into_iter().flat_map(|row| (0..30_000).map(move |i| UVec2::new(i / 2 % 4 + i % 2 * 4, row + i % 2)));
    let scene = scene_of(&dots(60_000, size, places));
    let mut bench = Bench::new(&gpu, "tuned memory_mib=1");
    let surfaces = Surfaces::upload(&gpu, &scene).unwrap();
    assert_eq!(bench.renderer.draw_complete(&surfaces, &view_of(size)).unwrap().stored_fragments, Some(60_000));
    for _ in 0..3 {
        Frame::once(&gpu, |frame| bench.renderer.draw(frame, &surfaces, &view_of(size))).unwrap();
        assert!(bench.renderer.collect(&PassTimes::new()).unwrap().is_some());
    }
}
