//! Each condition against a picture worked out from the scene alone, and each technique under it against its twin.

use glam::{DVec2, DVec4};

use super::*;
use crate::description::Condition;
use crate::gpu::Unsupported;
use crate::scene::{BlendMode, Conditions, Shape, ToneMap};

const EXACT: [&str; 4] = ["tuned", "lists", "bma stage=compute", "rbs array_size=64"];

/// An unlit rectangle with corners on quarters of pixels, where no sample lies.
#[derive(Clone, Copy)]
struct Sheet {
    corners: [DVec2; 2],
    z: f64,
    /// How much z rises for each pixel to the right. Only an opaque one does.
    slope: f64,
    colour: DVec4,
    emissive: DVec3,
    blend: BlendMode,
}

impl Sheet {
    fn z_at(&self, x: f64) -> f64 {
        self.z + self.slope * (x - 9.0)
    }

    fn part(&self) -> Part {
        let ([min, max], colour) = (self.corners, self.colour.as_vec4().into());
        let vertex = |at: DVec2| Vertex {
            position: at.extend(self.z_at(at.x)).as_vec3(),
            normal: Vec3::Z,
            uv: Vec2::ZERO,
            colour: [1.0; 4],
        };
        let (emissive, blend) = (self.emissive.as_vec3(), self.blend);
        Part {
            vertices: [min, min.with_x(max.x), max, min.with_y(max.y)].map(vertex).into(),
            indices: vec![0, 1, 2, 0, 2, 3],
            material: Material {
                colour,
                emissive,
                blend,
                alpha_mode: AlphaMode::Blend,
                unlit: true,
                ..Material::default()
            },
            ..Part::default()
        }
    }
}

/// Over a corner of the picture, an opaque one cuts through them all.
fn sheets(count: usize, has_modes: bool, brightness: f64) -> Vec<Sheet> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    let mut depths = Vec::from_iter((0..count).map(|rank| (rank as f64 + 0.37) / count as f64 - 0.5));
    random.shuffle(&mut depths);
    let sheet = |z| {
        let (blend, alpha) =
            (random.usize(..if has_modes { 3 } else { 1 }), random.u32(1..=(1000 / count as u32).clamp(2, 250)));
        let [min, max] = [[0..36, 0..20], [40..77, 24..45]]
            .map(|sides| UVec2::from(sides.map(|own| random.u32(own))).as_dvec2() / 4.0);
        let [colour, emissive] = [(); 2].map(|()| DVec3::from([(); 3].map(|()| linear_from_srgb(random.u8(..)))));
        let blend = [BlendMode::Over, BlendMode::Add, BlendMode::Multiply][blend];
        let emissive = emissive.powf(4.0) * brightness * f64::from(blend != BlendMode::Multiply);
        Sheet { corners: [min, max], z, slope: 0.0, colour: colour.extend(f64::from(alpha) / 255.0), emissive, blend }
    };
    let (corners, colour) = ([DVec2::new(1.25, 0.5), DVec2::new(14.75, 4.5)], DVec4::new(0.25, 0.5, 0.125, 1.0));
    let wall =
        Sheet { corners, z: 0.001_3, slope: 0.061_7, colour, emissive: DVec3::X * brightness, blend: BlendMode::Over };
    depths.into_iter().map(sheet).chain([wall]).collect()
}

/// Premultiplied, with each sample blended for itself from the back.
fn expected(sheets: &[Sheet], conditions: Conditions, places: impl Iterator<Item = DVec2>) -> DVec4 {
    let sample = |at: DVec2| {
        let mut met = Vec::from_iter(
            sheets.iter().filter(|own| at.cmpgt(own.corners[0]).all() && at.cmplt(own.corners[1]).all()),
        );
        met.sort_by(|a, b| a.z_at(at.x).total_cmp(&b.z_at(at.x)));
        let background = DVec3::from(BACKGROUND.map(linear_from_srgb)).extend(1.0) * f64::from(!conditions.is_clear());
        let whole = met.into_iter().fold(background, |under, own| {
            let (light, alpha) = (own.colour.truncate() + own.emissive, own.colour.w);
            let filter = DVec3::ONE.lerp(light, alpha);
            match own.blend {
                BlendMode::Over => under.lerp(light.extend(1.0), alpha),
                BlendMode::Add => under + (light * alpha).extend(0.0),
                BlendMode::Multiply => (under.truncate() * filter).extend(1.0 - (1.0 - under.w) * filter.y),
            }
        });
        let has_modes = sheets.iter().any(|own| own.blend != BlendMode::Over);
        let alpha = if has_modes { whole.max_element().min(1.0) } else { whole.w };
        let light = whole.truncate() / alpha.max(1e-9) * 2f64.powf(conditions.stops().into());
        let light =
            if conditions.tone_map == Some(ToneMap::Reinhard) { light / (light + 1.0) } else { light.min(DVec3::ONE) };
        light.extend(1.0) * alpha
    };
    places.map(sample).sum::<DVec4>() / f64::from(conditions.samples())
}

fn with(conditions: Conditions) -> View {
    View { conditions, ..view_of(SIZE) }
}

/// Each with whether its sheets have modes, and how bright they are.
fn all_conditions() -> [(Conditions, bool, f64); 6] {
    let (plain, msaa, clear) = (Conditions::default(), Some(4), Some(true));
    [
        (Conditions { msaa, ..plain }, false, 0.0),
        (plain, true, 0.0),
        (plain, false, 12.0),
        (Conditions { exposure: Some(2.5), tone_map: Some(ToneMap::Reinhard), ..plain }, false, 0.0),
        (Conditions { clear, ..plain }, false, 0.0),
        (Conditions { msaa, clear, exposure: Some(-1.0), ..plain }, true, 6.0),
    ]
}

fn scene_with(sheets: &[Sheet]) -> Scene {
    Scene { parts: sheets.iter().map(Sheet::part).collect(), ..Scene::default() }
}

#[test]
fn exact_techniques_blend_each_sample_as_the_scene_says() {
    let (gpu, all) = (Gpu::headless(None).unwrap(), all_conditions());
    // The deep ones reach each of `tuned`'s resolves.
    let each = all.iter().map(|own| ("tuned", own, 9)).chain([60, 1300].map(|layers| ("tuned", &all[5], layers)));
    for (settings, &(conditions, has_modes, brightness), layers) in
        each.chain(EXACT[1..].iter().map(|own| (*own, &all[5], 40)))
    {
        let sheets = sheets(layers, has_modes, brightness);
        // A single sample would lie on their edges.
        let shift = |own: Sheet| Sheet {
            corners: own.corners.map(|at| at + 0.0625 * f64::from(conditions.samples() == 1)),
            ..own
        };
        let (sheets, mut bench) = (Vec::from_iter(sheets.into_iter().map(shift)), Bench::new(&gpu, settings));
        let verified = bench.verify(&scene_with(&sheets), &with(conditions));
        assert_eq!(verified.fault, None, "{settings} with {conditions:?}");
        for (place, drawn) in (0..).zip(&verified.drawn.texels) {
            let (pixel, samples) =
                (UVec2::new(place % SIZE.x, place / SIZE.x), &bench.renderer.targets().unwrap().sample_positions);
            let own = expected(&sheets, conditions, samples.iter().map(|at| pixel.as_dvec2() + at.as_dvec2()));
            let levels = (own.truncate() / own.w.max(1e-9)).map(srgb_from_linear).extend(own.w * 255.0);
            let context = format!("{settings} on {layers} with {conditions:?}: {pixel} is {drawn:?}, not {levels}");
            assert!(levels.abs_diff_eq(DVec4::from(drawn.map(f64::from)), 1.5), "{context}");
        }
    }
}

#[test]
fn every_technique_matches_its_twin_under_each_condition_or_refuses_it() {
    let gpu = Gpu::headless(None).unwrap();
    for method in Methods::built_in().iter().filter(|method| EXACT.iter().all(|own| !own.starts_with(&method.name))) {
        let Some(mut bench) = Bench::even_without_interlock(&gpu, &method.name, &[]) else { continue };
        for (conditions, has_modes, brightness) in all_conditions() {
            let (surfaces, view) =
                (Surfaces::upload(&gpu, &scene_with(&sheets(12, has_modes, brightness))).unwrap(), with(conditions));
            let needed = [(Condition::Msaa, conditions.msaa.is_some()), (Condition::Blend, has_modes)];
            let outcome = verify(&gpu, &bench.files, &mut bench.renderer, &surfaces, &view);
            match needed.iter().all(|(own, is_needed)| !is_needed || method.conditions.contains(own)) {
                true => assert_eq!(outcome.unwrap().fault, None, "{} with {conditions:?}", method.name),
                false => assert!(outcome.err().unwrap().is::<Unsupported>(), "{}", method.name),
            }
        }
    }
}

#[test]
fn a_technique_that_passes_a_condition_over_is_wrong() {
    let (gpu, all) = (Gpu::headless(None).unwrap(), all_conditions());
    for (settings, edit, condition) in [
        ("weighted", ("light_sum, pixel, i)", "light_sum, pixel, 0)"), 0),
        ("unsorted", ("blend = \"material\"", "blend = [\"one\", \"one_minus_src_alpha\"]"), 1),
        ("mlab", ("BRIGHT_LIGHT == 1", "false"), 2),
        ("weighted", ("vec4(average, 1.0)", "vec4(average, 0.8)"), 4),
        ("alpha-to-coverage", ("(1 << covered) - 1", "15 << 4 - covered"), 0),
        ("hashed", ("below + 1.0", "below + 2.0"), 0),
        ("wavelet", ("int(below) + ivec2(0, 1)) - own", "int(below) + ivec2(0, 1))"), 2),
    ] {
        let Some(mut bench) = Bench::even_without_interlock(&gpu, settings, &[edit]) else { continue };
        let (mut conditions, has_modes, brightness) = all[condition];
        conditions.exposure = (brightness > 0.0).then_some(-4.0);
        let fault = bench.verify(&scene_with(&sheets(6, has_modes, brightness * 8.0)), &with(conditions)).fault;
        assert!(fault.is_some_and(|fault| fault.contains("differ from the CPU's")), "{settings}: {edit:?}");
    }
}

#[test]
fn alpha_testing_covers_as_much_as_alpha_says() {
    let (gpu, size) = (Gpu::headless(None).unwrap(), UVec2::splat(96));
    for (settings, msaa) in [("hashed", 1), ("alpha-to-coverage", 1), ("alpha-to-coverage", 4)] {
        let mut bench = Bench::new(&gpu, settings);
        for alpha in [20, 100, 230] {
            let scene = scene_of(&[Card { min: UVec2::ZERO, max: size, z: 0.3, srgb: [255; 3], alpha }]);
            let mut view = View {
                conditions: Conditions { msaa: Some(msaa), clear: Some(true), ..Default::default() },
                ..view_of(size)
            };
            // Between two octaves of the hash.
            view.camera.projection = Projection::Orthographic { half_height: 33.3 };
            let texels = bench.verify(&scene, &view).drawn.texels;
            let mean = texels.iter().map(|texel| f64::from(texel[3])).sum::<f64>() / texels.len() as f64;
            assert!((mean - f64::from(alpha)).abs() < 8.5, "{settings} covers {mean} of 255 at {alpha}");
        }
    }
}

#[test]
fn points_and_lines_have_their_widths_in_every_technique() {
    let gpu = Gpu::headless(None).unwrap();
    let part = |shape, places: &[[f32; 3]]| Part {
        vertices: places
            .iter()
            .map(|&at| Vertex { position: at.into(), normal: Vec3::Z, uv: Vec2::ZERO, colour: [1.0; 4] })
            .collect(),
        shape,
        indices: (0..places.len() as u32).collect(),
        material: Material {
            colour: [1.0, 0.0, 0.0, 0.5],
            alpha_mode: AlphaMode::Blend,
            one_sided: true,
            ..Material::default()
        },
        ..Part::default()
    };
    // The triangle's three vertices leave the others out of step.
    let parts = vec![
        part(Shape::Triangles, &[[30.0, 0.0, 0.0], [31.0, 0.0, 0.0], [30.0, 1.0, 0.0]]),
        part(Shape::Lines, &[[2.0, 3.0, 0.5], [12.0, 3.0, -0.5], [5.0, 9.0, 0.9], [5.0, 1.0, 0.9]]),
        part(Shape::Points, &[[15.5, 7.5, 0.0]]),
    ];
    let view = with(Conditions { line_width: Some(2.0), point_size: Some(5.0), ..Default::default() });
    let boxes = [[2, 2, 12, 4], [4, 1, 6, 9], [13, 5, 18, 10]];
    let count = |place: u32| {
        boxes
            .iter()
            .filter(|[x, y, right, top]| {
                (*x..*right).contains(&(place % SIZE.x)) && (*y..*top).contains(&(place / SIZE.x))
            })
            .count()
    };
    let scene = Scene { parts, ..Scene::default() };
    for method in Methods::built_in().iter().filter(|method| !["bma", "rbs"].contains(&&*method.name)) {
        let Some(mut bench) = Bench::even_without_interlock(&gpu, &method.name, &[]) else { continue };
        let verified = bench.verify(&scene, &view);
        assert_eq!(verified.fault, None, "{}", method.name);
        assert!(
            (0..).zip(verified.counts.per_pixel).all(|(place, own)| own as usize == count(place)),
            "{}",
            method.name
        );
    }
    // One end is behind the eye, and the line stays two pixels wide up to the picture's edge.
    let scene = Scene { parts: vec![part(Shape::Lines, &[[0.0, -1.0, 5.0], [0.0, -1.0, -40.0]])], ..Scene::default() };
    let camera = Camera {
        eye: DVec3::ZERO,
        target: DVec3::NEG_Z,
        up: DVec3::Y,
        projection: Projection::Perspective { vertical_fov_degrees: 60.0 },
    };
    let verified = Bench::new(&gpu, "tuned").verify(&scene, &View { camera, size: UVec2::splat(16), ..view });
    assert_eq!(
        (verified.fault, verified.counts.fragments(), &verified.counts.per_pixel[6..10]),
        (None, 16, &[0, 1, 1, 0][..])
    );
}

#[test]
fn every_further_light_counts() {
    let (gpu, mut scene) = (Gpu::headless(None).unwrap(), scene_with(&sheets(1, false, 0.0)[1..]));
    (scene.parts[0].material.unlit, scene.parts[0].material.colour) = (false, [0.25, 0.25, 0.25, 1.0]);
    let mut bench = Bench::new(&gpu, "unsorted");
    let mut light = |lights| {
        DVec3::from(
            bench.verify(&scene, &with(Conditions { shading: Some(lights), ..Default::default() })).picture[(5, 8)]
                .0
                .map(linear_from_srgb),
        )
    };
    let plain = light(0);
    for lights in [1, 2, 3, 50] {
        // The surface faces the eye, so only a light's height and its tint matter.
        let each = (0..lights).map(|number| {
            let (height, turn) =
                (1.0 - (f64::from(number) + 0.5) / f64::from(lights), DVec2::from_angle(f64::from(number) * 2.399_963));
            let aligned = (height.acos() / 2.0).cos();
            let highlight = 0.04 * (0.04 + 0.96 * (1.0 - aligned).powi(5))
                / (2.0 * aligned * (1.0 - 0.96 * aligned * aligned)).powi(2);
            (1.0 + 0.4 * turn.extend(-turn.x)) * (0.25 + highlight) * height
        });
        let expected = plain / 2.0 + each.sum::<DVec3>() / f64::from(lights);
        assert!(light(lights).abs_diff_eq(expected, 0.005), "{lights}: not {expected}");
    }
}
