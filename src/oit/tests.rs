//! The real shaders against pictures worked out from the scene alone, with no help from the GPU's capture.

mod binned;
mod conditions;
mod coplanar;
mod hard_cases;
mod techniques;
mod tuned;

use glam::{DVec3, UVec2, Vec2, Vec3};

use super::record::{linear_from_srgb, srgb_from_linear};
use super::reference::{order_hash, over};
use super::*;
use crate::gpu::{Compiler, Gpu, ShaderFiles};
use crate::scene::{AlphaMode, Camera, Material, Part, Projection, Scene, Vertex};

/// Not a multiple of any tile.
const SIZE: UVec2 = UVec2::new(19, 11);
const BACKGROUND: [u8; 3] = [200, 220, 240];
const STAGES: [&str; 2] = ["fragment", "compute"];

/// An unlit rectangle on pixel edges, facing the camera. Greater `z` is nearer.
#[derive(Clone, Copy)]
struct Card {
    min: UVec2,
    max: UVec2,
    z: f32,
    srgb: [u8; 3],
    /// In 255ths.
    alpha: u8,
}

impl Card {
    fn covers(&self, pixel: UVec2) -> bool {
        pixel.cmpge(self.min).all() && pixel.cmplt(self.max).all()
    }

    fn linear(&self) -> glam::DVec4 {
        DVec3::from(self.srgb.map(linear_from_srgb)).extend(f64::from(self.alpha) / 255.0)
    }

    fn stored_colour(&self) -> u32 {
        u32::from_le_bytes([self.srgb[0], self.srgb[1], self.srgb[2], self.alpha << 4])
    }
}

#[derive(Clone, Copy, Debug)]
enum Depths {
    Spread,
    /// In a few clumps, a few millionths apart, and many exactly equal.
    Clustered,
}

/// `layers` cards that all cover the centre, in random order, with an opaque and an invisible one among them.
fn cards(layers: usize, depths: Depths, size: UVec2) -> Vec<Card> {
    let mut random = fastrand::Rng::with_seed(layers as u64);
    let mut card = |_| Card {
        min: UVec2::new(random.u32(0..=size.x / 2), random.u32(0..=size.y / 2)),
        max: UVec2::new(random.u32(size.x / 2 + 1..=size.x), random.u32(size.y / 2 + 1..=size.y)),
        z: match depths {
            Depths::Spread => random.i32(-30_000..30_000) as f32 / 32_768.0,
            Depths::Clustered => [-0.75, 0.125, 0.5][random.usize(..3)] + random.u32(..40) as f32 / 262_144.0,
        },
        srgb: [random.u8(..), random.u8(..), random.u8(..)],
        alpha: random.u8(1..=(1000 / layers).clamp(2, 254) as u8),
    };
    let mut cards: Vec<Card> = (0..layers).map(&mut card).collect();
    cards.push(Card { min: size / 8, max: size / 2, z: 0.010_01, srgb: [30, 160, 60], alpha: 255 });
    cards.push(Card { min: UVec2::ZERO, max: size, z: 0.95, srgb: [255, 0, 255], alpha: 0 });
    cards
}

fn scene_of(cards: &[Card]) -> Scene {
    let part = |alpha_mode, opaque: bool| {
        let material = Material { alpha_mode, unlit: true, ..Material::default() };
        let mut part = Part { material, ..Part::default() };
        for card in cards.iter().filter(|card| (card.alpha == 255) == opaque) {
            part.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| part.vertices.len() as u32 + corner));
            let (min, max, colour) = (card.min.as_vec2(), card.max.as_vec2(), card.linear().as_vec4().into());
            let corners = [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)];
            part.vertices.extend(corners.map(|at| Vertex {
                position: at.extend(card.z),
                normal: Vec3::Z,
                uv: at,
                colour,
            }));
        }
        part
    };
    Scene { parts: vec![part(AlphaMode::Blend, false), part(AlphaMode::Opaque, true)], ..Scene::default() }
}

fn view_of(size: UVec2) -> View {
    let centre = size.as_dvec2() / 2.0;
    let projection = Projection::Orthographic { half_height: centre.y };
    let camera = Camera { eye: centre.extend(2.0), target: centre.extend(0.0), up: DVec3::Y, projection };
    let (faces, colour_by, parts, materials, conditions) = Default::default();
    View { camera, size, background: BACKGROUND, opacity: None, faces, colour_by, parts, materials, conditions }
}

struct Bench {
    gpu: Gpu,
    files: ShaderFiles,
    renderer: Renderer,
}

/// From a method's name and any settings, as in `lists sort=heap`.
fn settings_of(text: &str) -> Settings {
    let mut words = text.split(' ');
    let usual = Settings::of(&Method::named(words.next().unwrap()).unwrap());
    let settings =
        words.filter_map(|word| word.split_once('=')).fold(usual, |all, (name, value)| all.with(name, value));
    settings.check().map(|()| settings).unwrap()
}

/// The same for a built-in file with some of its text replaced. It keeps its twin.
fn edited_technique(text: &str, edits: &[(&str, &str)]) -> Settings {
    let mut settings = settings_of(text);
    let file = settings.method.file.as_ref().unwrap();
    let file = crate::description::TechniqueFile::built_in(file.path(), &replaced(file.text().unwrap(), edits));
    settings.method = super::techniques::file::method(&settings.method.name, file, false).unwrap().into();
    settings
}

fn replaced(mut text: String, edits: &[(&str, &str)]) -> String {
    for (from, to) in edits {
        assert!(text.contains(from), "the shader no longer has `{from}`");
        text = text.replace(from, to);
    }
    text
}

impl Bench {
    fn new(gpu: &Gpu, settings: &str) -> Self {
        Self::with_files(gpu, ShaderFiles::default(), &settings_of(settings))
    }

    /// Software rasterisers shade a pixel's fragments one after another, in order, so there `mlab` needs no interlock.
    fn even_without_interlock(gpu: &Gpu, settings: &str, edits: &[(&str, &str)]) -> Option<Self> {
        let no_calls = "#define beginInvocationInterlockARB()\n#define endInvocationInterlockARB()";
        let unlocked =
            [("layout(pixel_interlock_ordered) in;", no_calls), (": require", ": warn"), ("\"interlock\"", "\"4.3\"")];
        let is_locked = settings.starts_with("mlab") && !gpu.capabilities().has(crate::gpu::Need::Interlock);
        let edits = [edits, if is_locked { &unlocked } else { &[] }].concat();
        let settings = if edits.is_empty() { settings_of(settings) } else { edited_technique(settings, &edits) };
        (!is_locked || gpu.capabilities().is_software())
            .then(|| Self::with_files(gpu, ShaderFiles::default(), &settings))
    }

    fn with_files(gpu: &Gpu, files: ShaderFiles, settings: &Settings) -> Self {
        let renderer = Renderer::new(&mut Compiler::new(gpu, files.clone()), settings, Layout::default()).unwrap();
        Self { gpu: gpu.clone(), files, renderer }
    }

    fn verify(&mut self, scene: &Scene, view: &View) -> verify::Verified {
        let surfaces = Surfaces::upload(&self.gpu, scene).unwrap();
        verify(&self.gpu, &self.files, &mut self.renderer, &surfaces, view).unwrap()
    }

    /// Asserts every pixel's count, order and colour.
    fn assert_exact(&mut self, cards: &[Card], size: UVec2) -> FrameReport {
        let context = format!("{:?} on {} cards", self.renderer.settings(), cards.len());
        let surfaces = Surfaces::upload(&self.gpu, &scene_of(cards)).unwrap();
        let (report, audit) = self.renderer.draw_audited(&surfaces, &view_of(size)).unwrap();
        let picture: Vec<[u8; 4]> = self.renderer.picture().unwrap().read().unwrap();
        assert_eq!(report.fault, None, "{context}");

        // At equal depth, the one drawn later is nearer.
        let mut nearest_first = Vec::from_iter(cards.iter().rev().copied());
        nearest_first.sort_by(|a, b| b.z.total_cmp(&a.z));
        let limit = self.renderer.settings().array_length().map_or(usize::MAX, |limit| limit as usize);
        let (mut fragments, mut truncated) = (0, 0);
        for (index, (drawn, [count, _, colour_hash, _])) in picture.into_iter().zip(audit).enumerate() {
            let pixel = UVec2::new(index as u32 % size.x, index as u32 / size.x);
            let covering = || nearest_first.iter().filter(|card| card.covers(pixel) && card.alpha > 0);
            let behind = covering().find(|card| card.alpha == 255).map_or(BACKGROUND, |card| card.srgb);
            let mut seen: Vec<&Card> = covering().take_while(|card| card.alpha < 255).collect();
            assert_eq!(count as usize, seen.len(), "count at {pixel}: {context}");
            fragments += seen.len() as u64;
            truncated += u64::from(seen.len() > limit);
            seen.truncate(limit);
            assert_eq!(
                colour_hash,
                order_hash(seen.iter().map(|card| card.stored_colour())),
                "order at {pixel}: {context}"
            );
            let light = seen.iter().rev().map(|card| card.linear()).fold(behind.map(linear_from_srgb).into(), over);
            for (light, level) in light.to_array().into_iter().zip(drawn) {
                assert!((srgb_from_linear(light) - f64::from(level)).abs() < 0.75, "colour at {pixel}: {context}");
            }
        }
        let stored = Some(fragments).filter(|_| self.renderer.settings().method.name != "binned");
        assert_eq!((report.stored_fragments, report.truncated_pixels), (stored, truncated), "{context}");
        report
    }

    fn assert_exact_at(&mut self, layers: &[usize]) {
        for (&layers, depths) in
            layers.iter().flat_map(|layers| [(layers, Depths::Spread), (layers, Depths::Clustered)])
        {
            self.assert_exact(&cards(layers, depths, SIZE), SIZE);
        }
    }
}

/// A folder in which one built-in shader has one piece of text replaced.
fn edited(path: &str, from: &str, to: &str) -> (tempfile::TempDir, ShaderFiles) {
    edited_in_places(path, &[(from, to)])
}

fn edited_in_places(path: &str, edits: &[(&str, &str)]) -> (tempfile::TempDir, ShaderFiles) {
    let folder = tempfile::tempdir().unwrap();
    let (_, bytes) = ShaderFiles::built_in().find(|(built_in, _)| *built_in == std::path::Path::new(path)).unwrap();
    let text = replaced(std::str::from_utf8(bytes).unwrap().to_owned(), edits);
    std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
    std::fs::write(folder.path().join(path), text).unwrap();
    let files = ShaderFiles::new(Some(folder.path()), &Default::default()).unwrap();
    (folder, files)
}

#[test]
fn every_sort_is_exact_in_both_stages_and_keeps_the_nearest_of_a_long_list() {
    let gpu = Gpu::headless(None).unwrap();
    for (sort, stage) in
        ["insertion", "shell", "merge", "heap"].into_iter().flat_map(|sort| STAGES.map(|stage| (sort, stage)))
    {
        Bench::new(&gpu, &format!("lists sort={sort} stage={stage} array_size=101"))
            .assert_exact_at(&[1, 2, 7, 64, 101, 102, 300]);
    }
}

#[test]
fn the_smallest_and_largest_arrays_are_exact() {
    let gpu = Gpu::headless(None).unwrap();
    for (method, array_size) in [("lists", 4), ("lists", 1024), ("bma", 1024), ("rbs", 5), ("rbs", 1024)] {
        Bench::new(&gpu, &format!("{method} sort=heap stage=compute array_size={array_size}"))
            .assert_exact_at(&[4, 1024, 2000]);
    }
}

#[test]
fn bma_and_rbs_are_exact_on_both_sides_of_every_range() {
    let gpu = Gpu::headless(None).unwrap();
    for (method, stage) in ["bma", "rbs"].into_iter().flat_map(|method| STAGES.map(|stage| (method, stage))) {
        Bench::new(&gpu, &format!("{method} stage={stage} array_size=200"))
            .assert_exact_at(&[8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 200, 201]);
    }
}

#[test]
fn a_frame_past_the_memory_budget_is_drawn_in_parts_and_later_whole_again() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(150, 130));
    for method in ["tuned", "lists", "bma"] {
        let mut bench = Bench::new(&gpu, &format!("{method} memory_mib=1 array_size=64"));
        assert!(bench.assert_exact(&cards(60, Depths::Spread, size), size).parts > 2);
        bench.assert_exact(&cards(2, Depths::Spread, size), size);
        assert_eq!(bench.assert_exact(&cards(2, Depths::Spread, size), size).parts, 1);
    }
}

#[test]
fn a_scene_with_nothing_opaque_owes_nothing_to_the_frame_before() {
    let gpu = Gpu::headless(None).unwrap();
    for method in ["tuned", "binned", "bma"] {
        let mut bench = Bench::new(&gpu, &format!("{method} array_size=64"));
        bench.assert_exact(&cards(60, Depths::Spread, SIZE), SIZE);
        bench.assert_exact(&cards(20, Depths::Spread, SIZE)[..20], SIZE);
    }
}

#[test]
fn a_single_row_past_the_budget_is_split_too() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::new(2000, 1));
    let mut bench = Bench::new(&gpu, "tuned memory_mib=1");
    assert!(bench.assert_exact(&cards(300, Depths::Spread, size), size).parts > 1);
}

#[test]
fn a_cut_loop_is_never_passed_as_right() {
    let gpu = Gpu::headless(None).unwrap();
    let scene = scene_of(&cards(1000, Depths::Spread, SIZE));
    for stage in STAGES {
        let verified = Bench::new(&gpu, &format!("lists stage={stage} array_size=1024")).verify(&scene, &view_of(SIZE));
        // A driver that lets the sort finish has to pass the CPU's check; one that does not has to be named.
        match verified.fault {
            Some(fault) => assert!(fault.contains("cut a shader loop short"), "{fault}"),
            None => assert_eq!(verified.checked_pixels, SIZE.element_product() as usize),
        }
    }
}

#[test]
fn verifying_catches_broken_shaders() {
    let gpu = Gpu::headless(None).unwrap();
    let scene = scene_of(&cards(40, Depths::Clustered, SIZE));
    for (method, path, from, to, complaint) in [
        ("lists", "oit/record.glsl", "a.x > b.x ||", "a.x >> 12 > b.x >> 12 ||", "wrong order"),
        ("lists", "oit/lists/capture.frag", "is_invisible(colour.a)", "colour.a < 0.02", "fragments but has"),
        ("tuned", "oit/layers.glsl", "colour.rgb * weight", "colour.rgb * weight * 0.97", "], not ["),
        ("tuned", "oit/tuned/capture.frag", "is_invisible(colour.a)", "colour.a < 0.02", "fragments but has"),
        ("tuned", "oit/capture.glsl", "words, fragment_nearness()", "words, ~fragment_nearness()", "records stored"),
        ("tuned", "oit/capture.glsl", "draw_order() + 1u", "~draw_order()", "records stored"),
        ("unsorted", "oit/picture.glsl", "pixel, i);", "pixel, i).bgra;", "], not ["),
    ] {
        let (_folder, files) = edited(path, from, to);
        let settings = settings_of(&format!("{method} array_size=64"));
        let fault = Bench::with_files(&gpu, files, &settings).verify(&scene, &view_of(SIZE)).fault.unwrap_or_default();
        // On a GPU a broken order is a race.
        assert!(
            fault.contains(complaint) || complaint == "wrong order" && fault.contains("two frames"),
            "{path}: {fault}"
        );
    }
}

#[test]
fn exact_methods_agree_on_the_built_in_scenes_and_unsorted_does_not() {
    let gpu = Gpu::headless(None).unwrap();
    let mut benches = ["tuned", "lists", "bma", "rbs", "unsorted"]
        .map(|method| Bench::new(&gpu, &format!("{method} sort=merge stage=compute")));
    for name in ["panes", "spheres", "hair", "smoke", "shells"] {
        let scene = crate::scene::testing::load(name).unwrap();
        let view = ViewOptions::default().view_of(&scene, UVec2::new(96, 54)).unwrap();
        let pictures = benches.each_mut().map(|bench| {
            let verified = bench.verify(&scene, &view);
            assert_eq!(
                (verified.fault, verified.report.truncated_pixels),
                (None, 0),
                "{name}: {:?}",
                bench.renderer.settings()
            );
            verified.picture
        });
        let steps_from_tuned = pictures
            .each_ref()
            .map(|picture| picture.iter().zip(pictures[0].iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap());
        assert!(
            steps_from_tuned[..4].iter().all(|&steps| steps <= 1) && steps_from_tuned[4] > 20,
            "{name}: {steps_from_tuned:?}"
        );
    }
}

#[test]
fn opacity_culling_and_cut_outs_decide_what_is_stored() {
    let gpu = Gpu::headless(None).unwrap();
    let mut bench = Bench::new(&gpu, "tuned");
    let sheet = |z, srgb, alpha| Card { min: UVec2::ZERO, max: SIZE, z, srgb, alpha };
    let mut scene = scene_of(&[sheet(0.0, [0, 0, 0], 255), sheet(0.5, [255, 0, 0], 100)]);
    let mut outcome = |scene: &Scene, view: View| {
        let verified = bench.verify(scene, &view);
        assert_eq!(verified.fault, None);
        (verified.counts.deepest(), verified.picture.get_pixel(3, 3).0)
    };
    let (view, faded) = (view_of(SIZE), View { opacity: Some(0.5), ..view_of(SIZE) });
    assert_eq!(outcome(&scene, view.clone()), (1, [168, 0, 0]));
    assert_eq!(outcome(&scene, View { opacity: Some(0.0), ..view.clone() }), (0, BACKGROUND));
    assert_eq!(outcome(&scene, faded.clone()).0, 2);

    let from_behind = Camera { eye: view.camera.eye * DVec3::new(1.0, 1.0, -1.0), ..view.camera };
    assert_eq!(outcome(&scene, View { camera: from_behind, ..view.clone() }), (0, [0, 0, 0]));
    assert_eq!(
        outcome(&scene, View { camera: from_behind, faces: super::Faces::Front, ..view.clone() }),
        (0, BACKGROUND)
    );

    scene.parts[0].material.alpha_mode = AlphaMode::Mask { cutoff: 0.3 };
    assert_eq!(outcome(&scene, view.clone()), (0, [255, 0, 0]));
    scene.parts[0].material.alpha_mode = AlphaMode::Mask { cutoff: 0.5 };
    assert_eq!(outcome(&scene, view), (0, [0, 0, 0]));
    assert_eq!(outcome(&scene, faded).0, 1);
}

#[test]
fn close_sheets_keep_their_order_across_a_wide_depth_range_at_any_scale() {
    let gpu = Gpu::headless(None).unwrap();
    let mut bench = Bench::new(&gpu, "tuned");
    for (scale, origin) in [(1.0, 0.0), (1e-9, 0.0), (1e12, 0.0), (1.0, 1e9)] {
        // The far sheets are a hundred-thousandth apart, and a million times farther than the near one.
        let sheet =
            |distance: f32, srgb, alpha| Card { min: UVec2::ZERO, max: UVec2::splat(2), z: -distance, srgb, alpha };
        let cards = [sheet(10_000.0, [255, 0, 0], 254), sheet(10_000.1, [0, 255, 0], 254), sheet(0.01, [0, 0, 0], 1)];
        let mut scene =
            scene_of(&[&cards[..], &[sheet(10_000.2, [0, 0, 0], 255), sheet(10_000.3, [0, 0, 255], 254)]].concat());
        scene.origin = DVec3::splat(origin);
        for Vertex { position, .. } in scene.parts.iter_mut().flat_map(|part| &mut part.vertices) {
            *position = ((position.truncate() - 1.0) * -position.z).extend(position.z) * scale;
        }
        let projection = Projection::Perspective { vertical_fov_degrees: 40.0 };
        let camera = Camera { eye: scene.origin, target: scene.origin - DVec3::Z, up: DVec3::Y, projection };
        let verified = bench.verify(&scene, &View { camera, ..view_of(SIZE) });
        assert_eq!(verified.counts.pixels_by_depth, [0, 0, 0, 209], "scale {scale}");
        assert!(verified.picture.pixels().all(|pixel| pixel.0 == [254, 13, 0]), "scale {scale}");
    }
}
