//! Each inexact technique against its CPU twin, and against what it promises.

use super::*;
use crate::gpu::Need;

/// Software rasterisers shade a pixel's fragments one after another, in order, so there `mlab` needs no interlock.
static UNLOCKED_MLAB: Method = Method { needs: Need::Compute, ..mlab::MLAB };

fn bench(gpu: &Gpu, method: &str, settings: Settings) -> Option<Bench> {
    if method != "mlab" || gpu.capabilities().has(Need::Interlock) {
        return Some(Bench::new(gpu, method, settings));
    }
    let no_interlock = "#define beginInvocationInterlockARB()\n#define endInvocationInterlockARB()";
    let (folder, files) = edited("oit/mlab/insert.frag", "layout(pixel_interlock_ordered) in;", no_interlock);
    let path = folder.path().join("oit/mlab/insert.frag");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace(": require", ": warn")).unwrap();
    let Bench { renderer, .. } = Bench::with_files(gpu, files, Settings { method: &UNLOCKED_MLAB, ..settings });
    gpu.capabilities().is_software().then(|| Bench { gpu: gpu.clone(), files: ShaderFiles::default(), renderer })
}

/// The largest difference from the exact picture, once the technique has passed its own twin's check.
fn checked_error(bench: &mut Bench, scene: &Scene, view: &View) -> u8 {
    let verified = bench.verify(scene, view);
    assert_eq!(verified.fault, None, "{} on {}", bench.renderer.settings().label(), scene.name);
    assert!(verified.checked_pixels > 0);
    let surfaces = Surfaces::upload(&bench.gpu, scene).unwrap();
    let (exact, _) = Exact::new(&bench.gpu, &ShaderFiles::default()).unwrap().draw(&surfaces, view).unwrap();
    Fidelity::of(&verified.picture, &exact).unwrap().max_error
}

#[test]
fn every_setting_of_every_technique_matches_its_twin() {
    let (gpu, usual) = (Gpu::headless(None).unwrap(), Settings::default());
    let mut all = vec![("sorted", usual), ("stochastic", Settings { frames: 3, ..usual })];
    for method in ["peeling", "dual-peeling"] {
        all.extend([0, 1, 3].map(|pass_limit| (method, Settings { pass_limit, ..usual })));
    }
    for method in ["k-buffer", "mlab"] {
        all.extend([1, 5, 64].map(|layers| (method, Settings { layers, ..usual })));
    }
    all.extend(Weight::VARIANTS.iter().map(|&weight| ("weighted", Settings { weight, ..usual })));
    all.extend(MOMENT_COUNTS.iter().map(|&moments| ("moments", Settings { moments, ..usual })));
    all.extend(SAMPLE_COUNTS.iter().map(|&samples| ("stochastic", Settings { samples, ..usual })));
    for (method, settings) in all {
        let Some(mut bench) = bench(&gpu, method, settings) else { continue };
        for (layers, depths) in
            [(1, Depths::Spread), (7, Depths::Spread), (40, Depths::Spread), (40, Depths::Clustered)]
        {
            let fault = bench.verify(&scene_of(&cards(layers, depths, SIZE)), &view_of(SIZE)).fault;
            assert_eq!(fault, None, "{} on {layers} {depths:?} cards", bench.renderer.settings().label());
        }
    }
}

#[test]
fn with_room_for_every_layer_the_sorting_techniques_are_exact() {
    let (gpu, scene) = (Gpu::headless(None).unwrap(), scene_of(&cards(41, Depths::Spread, SIZE)));
    for method in ["sorted", "peeling", "dual-peeling", "k-buffer", "mlab"] {
        let Some(mut bench) = bench(&gpu, method, Settings { layers: 41, ..Settings::default() }) else { continue };
        assert!(checked_error(&mut bench, &scene, &view_of(SIZE)) <= 1, "{method}");
    }
}

#[test]
fn peeling_follows_a_deepening_scene_and_counts_what_its_limit_leaves() {
    let gpu = Gpu::headless(None).unwrap();
    for (method, layers_a_pass) in [("peeling", 1), ("dual-peeling", 2)] {
        let mut free = Bench::new(&gpu, method, Settings::default());
        let mut limited = Bench::new(&gpu, method, Settings { pass_limit: 4, ..Settings::default() });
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
    for &weight in Weight::VARIANTS {
        let (surfaces, settings) =
            (Surfaces::upload(&gpu, &scene).unwrap(), Settings { weight, ..Settings::default() });
        let Bench { mut renderer, .. } = Bench::new(&gpu, "weighted", settings);
        renderer.draw_complete(&surfaces, &view_of(SIZE)).unwrap();
        assert_eq!(renderer.picture().unwrap().read_image().unwrap().get_pixel(3, 3).0, [250, 200, 100], "{weight}");
    }
}

#[test]
fn more_moments_and_more_frames_come_closer() {
    let (gpu, usual) = (Gpu::headless(None).unwrap(), Settings::default());
    let strong = cards(8, Depths::Spread, SIZE).into_iter().map(|card| Card { alpha: card.alpha.max(120), ..card });
    let scene = scene_of(&strong.take(8).collect::<Vec<_>>());
    let error = |method, settings| checked_error(&mut Bench::new(&gpu, method, settings), &scene, &view_of(SIZE));
    let [four, eight] = [4, 8].map(|moments| error("moments", Settings { moments, ..usual }));
    assert!(eight < four && four < error("weighted", Settings { weight: Weight::None, ..usual }), "{four}, {eight}");
    let [one, many] = [1, 200].map(|frames| error("stochastic", Settings { frames, ..usual }));
    assert!(many <= 3 && one > 3 * many, "{one}, {many}");
}

#[test]
fn accumulating_frame_by_frame_gives_the_picture_of_as_many_frames_at_once() {
    let gpu = Gpu::headless(None).unwrap();
    let surfaces = Surfaces::upload(&gpu, &scene_of(&cards(6, Depths::Spread, SIZE))).unwrap();
    let [stepwise, at_once] = [(1, 5), (5, 1)].map(|(frames, draws)| {
        let Bench { mut renderer, .. } = Bench::new(&gpu, "stochastic", Settings { frames, ..Settings::default() });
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
        ("weighted", "oit/weighted.frag", "pow(z / 200.0, 4.0)", "pow(z / 200.0, 3.0)"),
        ("moments", "oit/moments/bound.glsl", "OVERESTIMATION = 0.25", "OVERESTIMATION = 0.9"),
        ("stochastic", "oit/stochastic/sample.frag", "+ u_frame", "+ u_frame + 1u"),
        ("k-buffer", "oit/k_buffer/colours.frag", "add_to_average(colour, 1.0)", "add_to_average(colour, colour.r)"),
        ("peeling", "oit/peeling/peel.frag", "colour.rgb * colour.a", "colour.rgb * colour.a * 0.95"),
        ("dual-peeling", "oit/peeling/dual.frag", "back = is_back ?", "back = is_back || is_front ?"),
    ] {
        let (_folder, files) = edited(path, from, to);
        let settings = Settings { method: Method::named(method).unwrap(), layers: 2, ..Settings::default() };
        let fault = Bench::with_files(&gpu, files, settings).verify(&scene, &view_of(SIZE)).fault.unwrap_or_default();
        assert!(fault.contains("differ from the CPU's"), "{path}: {fault}");
    }
}

#[test]
fn a_part_can_be_hidden_or_given_its_own_opacity() {
    let (gpu, scene) = (Gpu::headless(None).unwrap(), crate::scene::testing::load("panes").unwrap());
    let mut view = ViewOptions::default().view_of(&scene, UVec2::new(48, 27)).unwrap();
    let mut edited = scene.clone();
    edited.parts.retain(|part| part.name != "red");
    edited.parts[0].material.colour[3] = 0.2;
    for method in ["tuned", "sorted"] {
        let mut bench = Bench::new(&gpu, method, Settings::default());
        view.parts.clear();
        let (before, expected) = (bench.verify(&scene, &view).picture, bench.verify(&edited, &view).picture);
        view.parts.entry("red".into()).or_default().hidden = true;
        view.parts.entry("blue".into()).or_default().opacity = Some(0.2);
        let styled = bench.verify(&scene, &view).picture;
        assert!(Fidelity::of(&styled, &expected).unwrap().max_error <= 1 && styled != before, "{method}");
    }
}

#[test]
fn errors_have_their_known_values() {
    let grey = |level| image::RgbImage::from_pixel(16, 16, image::Rgb([level; 3]));
    let [same, near, far] = [100, 110, 255].map(|level| Fidelity::of(&grey(level), &grey(100)).unwrap());
    assert_eq!((same.max_error, same.flip, near.max_error, far.max_error), (0, 0.0, 10, 155));
    assert!((near.psnr - 28.131).abs() < 1e-3);
    // From NVIDIA's own flip-evaluator.
    assert!((near.flip - 0.153_475).abs() < 1e-4 && (far.flip - 0.951_157).abs() < 1e-4, "{}, {}", near.flip, far.flip);
}
