//! Each inexact technique against its CPU twin, and against what it promises.

use super::*;

const WEIGHTS: [&str; 5] = ["none", "eq7", "eq8", "eq9", "eq10"];

/// The largest difference from the exact picture, once the technique has passed its own twin's check.
fn checked_error(bench: &mut Bench, scene: &Scene, view: &View) -> u8 {
    let verified = bench.verify(scene, view);
    assert_eq!(verified.fault, None, "{} on {}", bench.renderer.settings().label(), scene.name);
    assert!(verified.checked_pixels > 0);
    let surfaces = Surfaces::upload(&bench.gpu, scene).unwrap();
    let (exact, _) =
        Exact::new(&bench.gpu, &ShaderFiles::default(), surfaces.layout(view)).unwrap().draw(&surfaces, view).unwrap();
    difference(&verified.picture, &exact, 1).iter().copied().max().unwrap()
}

#[test]
fn every_setting_of_every_technique_matches_its_twin() {
    let (gpu, mut all) =
        (Gpu::headless(None).unwrap(), vec!["sorted".to_owned(), "stochastic frames=3".into(), "unsorted".into()]);
    for method in ["peeling", "dual-peeling"] {
        all.extend([0, 1, 3].map(|limit| format!("{method} pass_limit={limit}")));
    }
    for method in ["k-buffer", "mlab"] {
        all.extend([1, 5, 64].map(|layers| format!("{method} layers={layers}")));
    }
    all.extend(WEIGHTS.map(|weight| format!("weighted weight={weight}")));
    all.extend([4, 6, 8].map(|moments| format!("moments moments={moments}")));
    all.extend([2, 3, 4].map(|rank| format!("wavelet rank={rank}")));
    all.extend(["sorted-objects", "hashed", "alpha-to-coverage"].map(String::from));
    all.extend([4, 8, 16].map(|samples| format!("stochastic samples={samples}")));
    let sums = [
        "k-buffer layers=1",
        "stochastic frames=3",
        "moments=4",
        "moments=6",
        "moments=8",
        "weight=eq7",
        "weight=eq10",
    ];
    let named = |own: &str| own.replace("moments=", "moments moments=").replace("weight=", "weighted weight=");
    all.extend(sums.map(|own| format!("{} precision=half", named(own))));
    for settings in all {
        let Some(mut bench) = Bench::even_without_interlock(&gpu, &settings, &[]) else { continue };
        for (layers, depths) in
            [(1, Depths::Spread), (7, Depths::Spread), (40, Depths::Spread), (40, Depths::Clustered)]
        {
            let verified = bench.verify(&scene_of(&cards(layers, depths, SIZE)), &view_of(SIZE));
            assert_eq!(
                (verified.fault, verified.checked_pixels),
                (None, 209),
                "{settings} on {layers} {depths:?} cards"
            );
        }
    }
}

#[test]
fn with_room_for_every_layer_the_sorting_techniques_are_exact() {
    let (gpu, scene) = (Gpu::headless(None).unwrap(), scene_of(&cards(41, Depths::Spread, SIZE)));
    for method in ["sorted", "peeling", "dual-peeling", "k-buffer", "mlab"] {
        let Some(mut bench) = Bench::even_without_interlock(&gpu, &format!("{method} layers=41"), &[]) else {
            continue;
        };
        assert!(checked_error(&mut bench, &scene, &view_of(SIZE)) <= 1, "{method}");
    }
}

#[test]
fn peeling_follows_a_deepening_scene_and_counts_what_its_limit_leaves() {
    let gpu = Gpu::headless(None).unwrap();
    for (method, layers_a_pass) in [("peeling", 1), ("dual-peeling", 2)] {
        let mut free = Bench::new(&gpu, method);
        let mut limited = Bench::new(&gpu, &format!("{method} pass_limit=4"));
        for layers in [2, 30, 4, 9] {
            let scene = scene_of(&cards(layers, Depths::Spread, SIZE));
            assert!(checked_error(&mut free, &scene, &view_of(SIZE)) <= 1, "{method} at {layers}");
            let verified = limited.verify(&scene, &view_of(SIZE));
            assert_eq!(verified.report.truncated_pixels, verified.counts.pixels_deeper_than(4 * layers_a_pass));
        }
    }
}

#[test]
fn weighted_does_not_go_black_on_a_deep_stack() {
    let gpu = Gpu::headless(None).unwrap();
    let sheet = |rank| Card { min: UVec2::ZERO, max: SIZE, z: rank as f32 * 1e-4, srgb: [250, 200, 100], alpha: 250 };
    let scene = scene_of(&Vec::from_iter((0..3000).map(sheet)));
    for weight in WEIGHTS {
        let surfaces = Surfaces::upload(&gpu, &scene).unwrap();
        let Bench { mut renderer, .. } = Bench::new(&gpu, &format!("weighted weight={weight}"));
        renderer.draw_complete(&surfaces, &view_of(SIZE)).unwrap();
        assert_eq!(renderer.picture().unwrap().read_image().unwrap().get_pixel(3, 3).0, [250, 200, 100], "{weight}");
    }
}

#[test]
fn what_is_out_of_sight_changes_no_weight() {
    let gpu = Gpu::headless(None).unwrap();
    let wall = Card { min: UVec2::ZERO, max: SIZE, z: -3.0, srgb: [40; 3], alpha: 255 };
    let seen = [cards(9, Depths::Spread, SIZE), vec![wall]].concat();
    let behind = Card { z: -900.0, alpha: 100, ..wall };
    let beside = Card { min: SIZE + 50, max: SIZE + 60, z: 2.0, ..behind };
    let scenes = [seen.clone(), [seen, vec![behind, beside]].concat()].map(|cards| scene_of(&cards));
    for settings in ["moments", "weighted", "weighted weight=eq10"] {
        let mut bench = Bench::new(&gpu, settings);
        let [alone, with_others] = scenes.each_ref().map(|scene| bench.verify(scene, &view_of(SIZE)).picture);
        assert!(alone.iter().zip(with_others.iter()).all(|(a, b)| a.abs_diff(*b) <= 1), "{settings}");
    }
}

#[test]
fn colouring_by_part_replaces_the_colours_of_materials_vertices_and_textures_and_keeps_their_alpha() {
    let gpu = Gpu::headless(None).unwrap();
    for name in ["tiles", "shells"] {
        let mut scene = crate::scene::testing::load(name).unwrap();
        let view =
            ViewOptions { colour_by: Some(ColourBy::Part), ..Default::default() }.view_of(&scene, SIZE * 3).unwrap();
        for method in ["tuned", "binned", "sorted"] {
            let mut bench = Bench::new(&gpu, method);
            let marked = bench.verify(&scene, &view);
            let own = bench.verify(&scene, &View { colour_by: ColourBy::Material, ..view.clone() });
            assert!(marked.picture != own.picture && marked.counts.per_pixel == own.counts.per_pixel);
            scene.parts.iter_mut().for_each(|part| part.material.colour[..3].fill(0.3));
            scene.parts.iter_mut().flat_map(|part| &mut part.vertices).for_each(|own| own.colour[1] *= 0.5);
            for texture in scene.parts.iter_mut().filter_map(|part| part.material.texture.as_mut()) {
                std::sync::Arc::make_mut(&mut texture.image).pixels_mut().for_each(|texel| texel[0] /= 2);
            }
            assert!(bench.verify(&scene, &view).picture == marked.picture, "{method} on {name}");
        }
    }
}

#[test]
fn more_moments_and_more_frames_come_closer() {
    let gpu = Gpu::headless(None).unwrap();
    let strong = cards(8, Depths::Spread, SIZE).into_iter().map(|card| Card { alpha: card.alpha.max(120), ..card });
    let scene = scene_of(&strong.take(8).collect::<Vec<_>>());
    let error = |settings: &str| checked_error(&mut Bench::new(&gpu, settings), &scene, &view_of(SIZE));
    let [four, eight] = [4, 8].map(|moments| error(&format!("moments moments={moments}")));
    assert!(eight < four && four < error("weighted weight=none"), "{four}, {eight}");
    let [one, many] = [1, 200].map(|frames| error(&format!("stochastic frames={frames}")));
    assert!(many <= 3 && one > 3 * many, "{one}, {many}");
}

#[test]
fn accumulating_frame_by_frame_gives_the_picture_of_as_many_frames_at_once() {
    let gpu = Gpu::headless(None).unwrap();
    let surfaces = Surfaces::upload(&gpu, &scene_of(&cards(6, Depths::Spread, SIZE))).unwrap();
    let [stepwise, at_once] = [(1, 5), (5, 1)].map(|(frames, draws)| {
        let Bench { mut renderer, .. } = Bench::new(&gpu, &format!("stochastic frames={frames}"));
        for _ in 0..draws {
            renderer.accumulate();
            renderer.draw_complete(&surfaces, &view_of(SIZE)).unwrap();
        }
        assert_eq!(renderer.accumulated_frames(), Some(5));
        renderer.picture().unwrap().read_image().unwrap()
    });
    assert!(stepwise == at_once);
}

#[test]
fn each_twin_catches_its_broken_shader() {
    let (gpu, scene) = (Gpu::headless(None).unwrap(), scene_of(&cards(12, Depths::Spread, SIZE)));
    for (method, path, from, to) in [
        ("stochastic", "oit/stochastic/sample.frag", "+ u_frame", "+ u_frame + 1u"),
        ("peeling", "oit/peeling/peel.frag", "colour.rgb * colour.a", "colour.rgb * colour.a * 0.95"),
        ("dual-peeling", "oit/peeling/dual.frag", "back = is_back ?", "back = is_back || is_front ?"),
    ] {
        let (_folder, files) = edited(path, from, to);
        let settings = settings_of(method);
        let fault = Bench::with_files(&gpu, files, &settings).verify(&scene, &view_of(SIZE)).fault.unwrap_or_default();
        assert!(fault.contains("differ from the CPU's"), "{path}: {fault}");
    }
}

#[test]
fn each_twin_catches_every_broken_pass_of_its_file() {
    let (gpu, mut layers) = (Gpu::headless(None).unwrap(), cards(12, Depths::Spread, SIZE));
    (layers[1].z, layers[2].z) = (layers[0].z, layers[0].z);
    let scene = scene_of(&layers);
    for (settings, from, to) in [
        ("unsorted", "blend = \"material\"", "blend = \"add\""),
        ("unsorted", "opaque_sample(pixel, i)", "opaque_sample(pixel.yx, i)"),
        ("hashed", "colour.a < threshold", "colour.a > threshold"),
        ("alpha-to-coverage", "4 * ranks.x + ranks.y", "4 * ranks.y + ranks.x"),
        ("wavelet", "terms[0] = 1.0 - z", "terms[0] = 1.0"),
        ("wavelet", "absorbance -= texelFetch(quad_3", "absorbance += texelFetch(quad_3"),
        ("weighted", "pow(z / 200.0, 4.0)", "pow(z / 200.0, 3.0)"),
        ("weighted", "fill = [0, 0, 0, 1]", "fill = [0, 0, 0, 0.5]"),
        ("weighted", "i), revealage", "i), 0.9 * revealage"),
        ("weighted weight=eq10", "window_depth(fragment_depth())", "share * share"),
        ("weighted precision=half", "pow(z / 200.0, 4.0)", "pow(z / 200.0, 3.0)"),
        ("weighted precision=half", "one_minus_src_color", "src_color"),
        ("moments", "z * terms[i - 1];", "z * z * terms[i - 1];"),
        ("moments precision=half", "2.0 * z * terms", "1.9 * z * terms"),
        ("moments precision=half", "(1.0 + t[2]) / 2.0", "(1.1 + t[2]) / 2.0"),
        (
            "k-buffer layers=2 precision=half",
            "light = vec4(colour.rgb * colour.a",
            "light = vec4(colour.rgb * colour.r",
        ),
        ("moments", "OVERESTIMATION = 0.25", "OVERESTIMATION = 0.9"),
        ("moments", "i), revealage", "i), 0.9 * revealage"),
        ("k-buffer layers=2", "slot <= LAYERS", "slot < LAYERS"),
        ("k-buffer layers=2", "beside = vec4(colour.a)", "beside = vec4(colour.r)"),
        ("k-buffer layers=64", "!nearer(rival, nearest)", "!nearer(nearest, rival)"),
        ("mlab layers=64", "nearness >= resident_nearness", "nearness > resident_nearness"),
        ("mlab layers=2", "(1.0 - front.a)", "(1.0 - front.r)"),
        ("mlab", "(1.0 - blended.a) * opaque_sample", "opaque_sample"),
    ] {
        let Some(mut bench) = Bench::even_without_interlock(&gpu, settings, &[(from, to)]) else { continue };
        let fault = bench.verify(&scene, &view_of(SIZE)).fault.unwrap_or_default();
        // On a GPU some of these are races.
        assert!(
            fault.contains("differ from the CPU's") || fault.contains("two frames"),
            "{settings} with `{to}`: {fault}"
        );
    }
}

#[test]
fn a_part_can_be_hidden_or_given_its_own_opacity() {
    let (gpu, scene) = (Gpu::headless(None).unwrap(), crate::scene::testing::load("panes").unwrap());
    let mut view = ViewOptions::default().view_of(&scene, UVec2::new(48, 27)).unwrap();
    let mut edited = scene.clone();
    edited.parts.retain(|part| part.name != "red");
    edited.parts[0].material.colour[3] = 0.2;
    for method in ["tuned", "binned", "sorted"] {
        let mut bench = Bench::new(&gpu, method);
        view.parts.clear();
        let (before, expected) = (bench.verify(&scene, &view).picture, bench.verify(&edited, &view).picture);
        view.parts.entry("red".into()).or_default().hidden = true;
        view.parts.entry("blue".into()).or_default().opacity = Some(0.2);
        let styled = bench.verify(&scene, &view).picture;
        assert!(difference(&styled, &expected, 1).iter().all(|&steps| steps <= 1) && styled != before, "{method}");
    }
}
