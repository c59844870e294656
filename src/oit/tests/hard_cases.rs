//! The built-in scenes that trouble techniques: the exact ones get them right, and others fail as their nature is.

use super::*;

const SMALL: UVec2 = UVec2::new(64, 36);
const EXACT: [&str; 5] = ["tuned", "binned", "lists", "bma", "rbs"];
const INEXACT: [&str; 8] =
    ["peeling", "dual-peeling", "k-buffer", "moments", "weighted", "stochastic", "sorted", "unsorted"];

#[test]
fn exact_methods_get_every_hard_case_right_and_the_others_fail_by_their_nature() {
    let gpu = Gpu::headless(None).unwrap();
    let mut benches: Vec<Bench> =
        EXACT.iter().chain(&INEXACT).map(|method| Bench::new(&gpu, &format!("{method} array_size=32"))).collect();
    let peelers = ["peeling", "dual-peeling"];
    let layered = ["peeling", "dual-peeling", "k-buffer"];
    for (name, right, wrong) in [
        ("twice", &["k-buffer"][..], &peelers[..]),
        ("sandwich", &["peeling", "dual-peeling", "k-buffer", "sorted"], &["unsorted"]),
        ("close-sheets", &layered, &["weighted", "unsorted"]),
        ("stack", &["peeling", "dual-peeling", "sorted"], &["k-buffer", "weighted", "unsorted"]),
        ("crossing", &layered, &["sorted", "unsorted"]),
        ("tiles", &layered, &["weighted", "unsorted"]),
        ("near-and-far", &layered, &["weighted", "moments"]),
    ] {
        let scene = crate::scene::testing::load(name).unwrap();
        let (view, mut exact) = (ViewOptions::default().view_of(&scene, SMALL).unwrap(), None);
        for (bench, &method) in benches.iter_mut().zip(EXACT.iter().chain(&INEXACT)) {
            let verified = bench.verify(&scene, &view);
            assert_eq!((verified.fault, verified.report.truncated_pixels), (None, 0), "{method} on {name}");
            let exact = exact.get_or_insert(verified.picture.clone());
            let steps = verified.picture.iter().zip(exact.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
            assert!(steps <= 1 || !EXACT.contains(&method) && !right.contains(&method), "{method} on {name}: {steps}");
            assert!(steps > 10 || !wrong.contains(&method), "{method} on {name}: {steps}");
        }
    }
}

#[test]
fn every_count_of_moments_matches_its_twin_where_layers_lie_at_both_ends_of_the_range() {
    let (gpu, scene) = (Gpu::headless(None).unwrap(), crate::scene::testing::load("near-and-far").unwrap());
    let view = ViewOptions::default().view_of(&scene, SMALL * 2).unwrap();
    for moments in [4, 6, 8] {
        let mut bench = Bench::new(&gpu, &format!("moments moments={moments}"));
        assert_eq!(bench.verify(&scene, &view).fault, None, "{moments}");
    }
}

#[test]
fn the_exact_picture_has_the_layers_that_each_hard_case_was_built_with() {
    let gpu = Gpu::headless(None).unwrap();
    let mut exact = Exact::new(&gpu, &ShaderFiles::default(), Layout::default()).unwrap();
    let stack = ["stack"; 32];
    for (name, pixel, parts, alpha) in [
        ("sandwich", (32, 18), &["front"][..], 0.5f32),
        ("close-sheets", (32, 18), &["front", "back"], 0.99),
        ("stack", (32, 18), &stack, 0.12),
        ("near-and-far", (18, 18), &["near red", "near yellow"], 0.7),
        ("near-and-far", (42, 18), &["far green", "far blue"], 0.7),
    ] {
        let scene = crate::scene::testing::load(name).unwrap();
        let (surfaces, view) =
            (Surfaces::upload(&gpu, &scene).unwrap(), ViewOptions::default().view_of(&scene, SMALL).unwrap());
        let (_, counts) = exact.draw(&surfaces, &view).unwrap();
        let layers = exact.layers_at(&surfaces, &view, &counts, pixel.into()).unwrap();
        assert_eq!(Vec::from_iter(layers.iter().map(|layer| layer.part.as_str())), parts, "{name}");
        for (rank, layer) in (0..).zip(layers) {
            assert!(layer.alpha == alpha && (layer.transmittance - (1.0 - alpha).powi(rank)).abs() < 1e-6, "{name}");
        }
    }
}
