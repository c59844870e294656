//! Surfaces in one plane follow the order of drawing, from any side and in any tessellation.

use glam::{Quat, UVec2};

use super::*;

const FOLLOWING: [&str; 7] = [
    "tuned",
    "binned",
    "lists array_size=8",
    "bma array_size=16 stage=compute",
    "rbs array_size=8",
    "k-buffer",
    "mlab",
];

/// Three sheets of different sizes in a tilted plane, and an opaque wall in the same plane if `has_wall`.
fn decals(has_wall: bool) -> Scene {
    let card =
        |min: [u32; 2], max: [u32; 2], srgb, alpha| Card { min: min.into(), max: max.into(), z: 0.37, srgb, alpha };
    let sheets = [
        card([1, 1], [18, 10], [0, 0, 255], 204),
        card([3, 0], [16, 9], [255, 0, 0], 60),
        card([6, 3], [13, 11], [0, 255, 0], 150),
    ];
    let mut scene = scene_of(
        &[&sheets[..], &Vec::from_iter(has_wall.then_some(card([0, 0], [19, 11], [90, 90, 90], 255)))].concat(),
    );
    let turn = Quat::from_euler(glam::EulerRot::XYZ, 0.4, -0.7, 0.2);
    for vertex in scene.parts.iter_mut().flat_map(|part| &mut part.vertices) {
        vertex.position = turn * (vertex.position - Vec3::new(9.0, 5.0, 0.0));
    }
    scene
}

fn views() -> impl Iterator<Item = View> {
    let lenses =
        [Projection::Perspective { vertical_fov_degrees: 50.0 }, Projection::Orthographic { half_height: 9.0 }];
    let eyes = [DVec3::new(2.0, 3.0, 20.0), DVec3::new(-15.0, 8.0, 4.0), DVec3::new(5.0, -2.0, -18.0)];
    let camera = |eye, projection| Camera { eye, target: DVec3::ZERO, up: DVec3::Y, projection };
    eyes.into_iter()
        .flat_map(move |eye| lenses.map(|lens| View { camera: camera(eye, lens), ..view_of(UVec2::new(64, 40)) }))
}

#[test]
fn decals_look_as_plain_blending_draws_them() {
    let (gpu, scene) = (Gpu::headless(None).unwrap(), decals(false));
    let mut plain = Bench::new(&gpu, "unsorted");
    for mut bench in FOLLOWING.into_iter().filter_map(|settings| Bench::even_without_interlock(&gpu, settings, &[])) {
        for view in views() {
            let (verified, expected) = (bench.verify(&scene, &view), plain.verify(&scene, &view).picture);
            let steps = *difference(&verified.picture, &expected, 1).iter().max().unwrap();
            let context = format!("{:?} from {:?}", bench.renderer.settings(), view.camera);
            assert!(verified.counts.pixels_by_depth[3] > 20, "{context}");
            assert!(verified.fault.is_none() && steps <= 1, "{context}: {steps} steps, {:?}", verified.fault);
        }
    }
}

#[test]
fn an_opaque_wall_hides_no_fragment_of_the_decals_on_it() {
    let gpu = Gpu::headless(None).unwrap();
    let mut bench = Bench::new(&gpu, "tuned");
    for view in views() {
        let [alone, on_wall] = [false, true].map(|has_wall| bench.verify(&decals(has_wall), &view));
        assert_eq!((on_wall.fault, on_wall.counts.per_pixel), (None, alone.counts.per_pixel), "{:?}", view.camera);
    }
}

#[test]
fn only_a_view_with_transparent_surfaces_in_one_plane_pays_for_their_order() {
    let gpu = Gpu::headless(None).unwrap();
    let bytes = |name, opacity| {
        let scene = crate::scene::testing::load(name).unwrap();
        let view = ViewOptions { opacity, ..ViewOptions::default() }.view_of(&scene, SIZE).unwrap();
        Surfaces::upload(&gpu, &scene).unwrap().layout(&view).bytes()
    };
    assert_eq!([bytes("twice", None), bytes("twice", Some(1.0))], [12, 8]);
    assert_eq!(["stack", "close-sheets", "spheres", "crossing"].map(|name| bytes(name, None)), [8; 4]);
}
