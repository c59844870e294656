//! `binned`'s rasteriser: against the scene alone, and against the driver's.

use std::sync::Arc;

use glam::{Affine2, Vec3Swizzles};

use super::tuned::specks;
use super::*;
use crate::scene::{Texture, Wrap};

#[test]
fn it_is_exact_at_every_depth_and_in_parts() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(250, 170));
    let mut bench = Bench::new(&gpu, "binned memory_mib=1");
    bench.assert_exact_at(&[1, 8, 9, 16, 17, 200, 1024, 1025, 6000]);
    bench.assert_exact(&specks(12_000, SIZE), SIZE);
    assert!(bench.assert_exact(&cards(500, Depths::Spread, size), size).parts > 1);
}

fn glass(positions: impl IntoIterator<Item = Vec3>, indices: Vec<u32>) -> Part {
    let vertex = |position: Vec3| Vertex { position, normal: Vec3::Z, uv: position.xz(), colour: [1.0; 4] };
    let material = Material { alpha_mode: AlphaMode::Blend, colour: [0.9, 0.7, 0.5, 0.8], ..Material::default() };
    Part { material, vertices: positions.into_iter().map(vertex).collect(), indices, ..Part::default() }
}

/// `side` by `side` squares, whose corners lie where `place` says. Some are wound the other way.
fn sheet(side: u32, mut place: impl FnMut(Vec2) -> Vec3) -> Part {
    let corners = (0..(side + 1).pow(2)).map(|at| place(UVec2::new(at % (side + 1), at / (side + 1)).as_vec2()));
    let square = |at: u32| [0, 1, side + 2, 0, side + 1, side + 2].map(|corner| at + at / side + corner);
    glass(corners, (0..side * side).flat_map(square).collect())
}

fn looking(eye: DVec3, target: DVec3, size: UVec2) -> View {
    let projection = Projection::Perspective { vertical_fov_degrees: 100.0 };
    View { camera: Camera { eye, target, up: DVec3::Y, projection }, ..view_of(size) }
}

fn assert_one_layer(bench: &mut Bench, parts: Vec<Part>, view: &View) {
    let surfaces = Surfaces::upload(&bench.gpu, &Scene { parts, ..Scene::default() }).unwrap();
    let (_, audit) = bench.renderer.draw_audited(&surfaces, view).unwrap();
    assert_eq!(audit.iter().position(|pixel| pixel[0] != 1), None, "{:?}", view.camera);
}

#[test]
fn neighbouring_triangles_neither_overlap_nor_leave_a_gap() {
    let (gpu, size, mut random) = (Gpu::headless(None).unwrap(), UVec2::splat(64), fastrand::Rng::with_seed(1));
    let mut bench = Bench::new(&gpu, "binned");
    // On a grid of half pixels, corners and edges meet pixels' centres all the time.
    for steps in [2.0, 1000.0] {
        let mut jitter = || (random.f32() * 1.4 * steps).round() / steps;
        let ragged = sheet(20, |at| (at * 4.0 - 6.0 + Vec2::new(jitter(), jitter())).extend(0.0));
        assert_one_layer(&mut bench, vec![ragged], &view_of(size));
    }
    // From within a box, many corners are behind the eye or far off the picture.
    for side in [1, 1, 1, 2, 2, 4, 4, 16].repeat(6) {
        let wall = |nth: usize| {
            let turned = |at: Vec3| Vec3::from([0, 1, 2].map(|axis| at[(axis + nth) % 3]));
            sheet(side, |at| turned((at / side as f32 * 2.0 - 1.0).extend(if nth < 3 { 1.0 } else { -1.0 })))
        };
        let [eye, target] = [0.999, 2.0].map(|reach| DVec3::ZERO.map(|_| (random.f64() * 2.0 - 1.0) * reach));
        assert_one_layer(&mut bench, (0..6).map(wall).collect(), &looking(eye, target, size));
    }
}

/// Both pass their checks, and their pictures are alike but for one pixel in a thousand.
fn assert_like_tuned(benches: &mut [Bench; 2], scene: &Scene, view: &View) {
    let [own, tuned] = benches.each_mut().map(|bench| bench.verify(scene, view));
    assert_eq!((&own.fault, &tuned.fault), (&None, &None), "{}", scene.name);
    let pairs = own.drawn.texels.iter().zip(&tuned.drawn.texels);
    let differing = pairs.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 1)).count();
    assert!(differing * 1000 < own.drawn.texels.len() && own.counts.fragments() > 0, "{}: {differing}", scene.name);
}

#[test]
fn its_picture_is_that_of_the_drivers_rasteriser() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(160, 90));
    let mut benches = ["binned", "tuned"].map(|name| Bench::new(&gpu, name));
    for name in ["panes", "spheres", "hair", "filters", "cut-out", "streamlines"] {
        let scene = crate::scene::testing::load(name).unwrap();
        let view = ViewOptions::default().view_of(&scene, size).unwrap();
        assert_like_tuned(&mut benches, &scene, &view);
        if name == "spheres" {
            let eye = view.camera.target + DVec3::X * scene.bounds().radius() * 0.4;
            let within = Camera { eye, ..view.camera };
            assert_like_tuned(
                &mut benches,
                &scene,
                &View { camera: within, faces: crate::scene::Faces::Front, ..view },
            );
        }
    }
    // Every edge runs through pixels' centres, and the near plane of a parallel view cuts the sloping one.
    let level = sheet(1, |at| (at * 64.0 + 8.5).extend(0.0));
    let sloping = sheet(1, |at| (at * 32.0 + Vec2::new(96.5, 16.5)).extend(at.x * 7.0));
    let scene = Scene { parts: vec![level, sloping], ..Scene::default() };
    assert_like_tuned(&mut benches, &scene, &view_of(UVec2::new(256, 128)));
}

#[test]
fn ties_and_the_drivers_own_slips_do_not_fail_its_check() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(161, 91));
    let (mut bench, panes) = (Bench::new(&gpu, "binned"), crate::scene::testing::load("panes").unwrap());
    // Two sheets cross exactly in the middle column.
    assert_eq!(bench.verify(&panes, &ViewOptions::default().view_of(&panes, size).unwrap()).fault, None);
    let floor = Scene { parts: vec![sheet(1, |at| Vec3::new(at.x - 0.5, 0.0, at.y - 0.5) * 4.0)], ..Scene::default() };
    let in_its_plane = looking(DVec3::new(0.3, 0.0, 0.1), DVec3::new(0.0, 0.2, -1.0), size);
    assert_eq!(bench.verify(&floor, &in_its_plane).fault, None);
}

#[test]
fn an_opaque_wall_hides_glass_that_is_only_just_behind_it() {
    let gpu = Gpu::headless(None).unwrap();
    let wall = Card { min: UVec2::ZERO, max: SIZE / 2, z: 0.0, srgb: [30, 160, 60], alpha: 255 };
    let glass = Card { max: SIZE, z: -0.001, alpha: 100, ..wall };
    let distant = Card { z: -1000.0, alpha: 255, ..glass };
    Bench::new(&gpu, "binned").assert_exact(&[wall, glass, distant], SIZE);
}

fn noise(seed: u64) -> Texture {
    let mut random = fastrand::Rng::with_seed(seed);
    let image = image::RgbaImage::from_fn(32, 32, |_, _| image::Rgba([(); 4].map(|()| random.u8(..))));
    Texture { image: Arc::new(image), wrap: [Wrap::Repeat, Wrap::Mirror], nearest: false }
}

#[test]
fn textures_keep_their_mipmaps_and_too_many_are_refused() {
    let gpu = Gpu::headless(None).unwrap();
    let floor = |nth: u64| {
        let mut part = sheet(1, |at| Vec3::new(at.x * 6.0 - 3.0, -1.0 - nth as f32 * 0.1, -1.0 - at.y * 20.0));
        let mapped = Some((noise(nth + 100), Affine2::from_scale_angle_translation(Vec2::splat(0.4), 0.5, Vec2::X)));
        part.material.texture = Some(noise(nth));
        match nth {
            0 => part.material.mask = mapped,
            1 => (part.material.glow, part.material.emissive) = (mapped, Vec3::splat(0.3)),
            _ => {}
        }
        part
    };
    let scene = |floors| Scene { parts: (0..floors).map(floor).collect(), ..Scene::default() };
    let view = looking(DVec3::ZERO, DVec3::new(0.1, -0.3, -1.0), UVec2::new(160, 90));
    let mut benches = ["binned", "tuned"].map(|name| Bench::new(&gpu, name));
    assert_like_tuned(&mut benches, &scene(3), &view);
    let mut ground = sheet(1, |at| Vec3::new(at.x * 600.0 - 300.0, -1.0, at.y * 600.0 - 300.0));
    ground.material.texture = Some(noise(1));
    assert_like_tuned(&mut benches, &Scene { parts: vec![ground], ..Scene::default() }, &view);
    let refusal = benches[0].renderer.draw_complete(&Surfaces::upload(&gpu, &scene(29)).unwrap(), &view).unwrap_err();
    assert!(refusal.is::<crate::gpu::Unsupported>() && refusal.to_string().contains("have 31"), "{refusal}");
}

#[test]
fn one_wrong_pixel_away_from_edges_fails_its_check() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(64, 48));
    let scene = Scene { parts: vec![sheet(1, |at| (at * 40.0 + 4.0).extend(0.0))], ..Scene::default() };
    for spoilt in ["colour.a = 0.0", "colour.r *= 0.9"] {
        let edit = format!("vec4 colour = shade(); if (pixel == ivec2(10, 30)) {spoilt};");
        let (_folder, files) = edited("oit/binned/fragments.glsl", "vec4 colour = shade();", &edit);
        let fault = Bench::with_files(&gpu, files, &settings_of("binned")).verify(&scene, &view_of(size)).fault;
        assert_eq!(fault.as_deref(), Some("pixel (10, 17) differs from the CPU's, and is at no edge"));
    }
}
