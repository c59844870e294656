//! Exactness from outside: a model file of crossing sheets, and its picture worked out with none of vitro's code.

use std::fmt::Write;

use crate::support::Sandbox;

const SIDE: u32 = 24;
/// One pixel is one unit, and the picture's bottom left is the origin.
const SCENE: &str = "background = 'ffffff'
camera = { eye = [12, 12, 40], target = [12, 12, 0], half_height = 12 }
object = [{ model = 'sheets.ply', unlit = true }]";

/// Its edges lie between pixels, so no rule of rasterising matters.
struct Sheet {
    columns: [u32; 2],
    rows: [u32; 2],
    /// At the origin, and its change with x and with y.
    height: [f64; 3],
    /// sRGB and alpha.
    levels: [u8; 4],
}

impl Sheet {
    fn height_at(&self, x: f64, y: f64) -> f64 {
        self.height[0] + self.height[1] * x + self.height[2] * y
    }
}

fn sheets(count: u32) -> Vec<Sheet> {
    let mut random = fastrand::Rng::with_seed(count.into());
    let mut all = Vec::from_iter((0..count).map(|_| {
        // Red grows with height, so that a wrong order shows however faint each sheet is.
        let (share, alpha) = (random.f64(), (random.u32(300..900) / count).clamp(1, 180) as u8);
        Sheet {
            columns: [random.u32(..9), random.u32(15..=SIDE)],
            rows: [random.u32(..9), random.u32(15..=SIDE)],
            height: [10.0 * share, 0.2 * (random.f64() - 0.5), 0.2 * (random.f64() - 0.5)],
            levels: [(255.0 * share) as u8, random.u8(..), (255.0 * (1.0 - share)) as u8, alpha],
        }
    }));
    all.push(Sheet { columns: [2, 7], rows: [3, 20], height: [5.0, 0.0, 0.0], levels: [0, 200, 0, 255] });
    // So close together that only depths at full precision order them.
    all.extend([2, 0, 3, 1].map(|rank| Sheet {
        columns: [0, SIDE],
        rows: [11, 13],
        height: [16.0 + 4e-4 * f64::from(rank), 0.0, 0.0],
        levels: [80 * rank, 255 * (rank % 2), 0, 128],
    }));
    all
}

fn ply(sheets: &[Sheet]) -> String {
    let mut text = format!("ply\nformat ascii 1.0\nelement vertex {}\n", 4 * sheets.len());
    text.extend(["x", "y", "z"].map(|name| format!("property double {name}\n")));
    text.extend(["red", "green", "blue", "alpha"].map(|name| format!("property uchar {name}\n")));
    writeln!(text, "element face {}\nproperty list uchar int vertex_indices\nend_header", sheets.len()).unwrap();
    for sheet @ Sheet { columns: [left, right], rows: [bottom, top], levels: [red, green, blue, alpha], .. } in sheets {
        for (&x, &y) in [(left, bottom), (right, bottom), (right, top), (left, top)] {
            writeln!(text, "{x} {y} {} {red} {green} {blue} {alpha}", sheet.height_at(x.into(), y.into())).unwrap();
        }
    }
    text.extend((0..sheets.len()).map(|at| format!("4 {} {} {} {}\n", 4 * at, 4 * at + 1, 4 * at + 2, 4 * at + 3)));
    text
}

/// `None` where two sheets that matter are too close for floats to tell apart.
fn true_levels(sheets: &[Sheet], x: u32, y: u32) -> Option<[f64; 3]> {
    let covers =
        |own: &&Sheet| (own.columns[0]..own.columns[1]).contains(&x) && (own.rows[0]..own.rows[1]).contains(&y);
    let layer = |own: &Sheet| {
        (own.height_at(f64::from(x) + 0.5, f64::from(y) + 0.5), own.levels.map(|level| f64::from(level) / 255.0))
    };
    let mut layers = Vec::from_iter(sheets.iter().filter(covers).map(layer));
    layers.sort_by(|a, b| b.0.total_cmp(&a.0));
    let is_ordered = layers.windows(2).all(|pair| pair[0].0 - pair[1].0 > 1e-4 || pair[0].1[3] * pair[1].1[3] < 1e-3);
    let decoded = |level: f64| if level <= 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) };
    let channel = |channel: usize| {
        let (mut light, mut through) = (0.0, 1.0);
        for (_, levels) in &layers {
            light += through * levels[3] * decoded(levels[channel]);
            through *= 1.0 - levels[3];
        }
        let light: f64 = light + through;
        255.0 * if light <= 0.0031308 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
    };
    is_ordered.then(|| [0, 1, 2].map(channel))
}

/// The largest difference from the true picture, in 8-bit steps.
fn error_of(method: &str, layers: u32) -> f64 {
    let (sandbox, sheets) = (Sandbox::new(), sheets(layers));
    sandbox.write("sheets.ply", ply(&sheets));
    sandbox.write("sheets.toml", SCENE);
    sandbox.run(&format!("render sheets.toml --size {SIDE}x{SIDE} --method {method} -o sheets.png")).expect(0);
    let picture = sandbox.picture("sheets.png");
    let pairs =
        picture.enumerate_pixels().filter_map(|(x, y, own)| Some((own.0, true_levels(&sheets, x, SIDE - 1 - y)?)));
    let errors =
        Vec::from_iter(pairs.flat_map(|(own, right)| [0, 1, 2].map(|at| (f64::from(own[at]) - right[at]).abs())));
    assert!(errors.len() as u32 > 2 * SIDE * SIDE);
    errors.into_iter().fold(0.0, f64::max)
}

pub fn assert_oracle_agrees(method: &str, layers: u32) {
    let error = error_of(method, layers);
    assert!(error <= 1.5, "{method} at {layers} layers is off by {error}");
}

#[test]
fn the_exact_methods_satisfy_the_oracle_and_unsorted_does_not() {
    for method in ["tuned", "binned"] {
        [3, 40, 500, 2000].into_iter().for_each(|layers| assert_oracle_agrees(method, layers));
    }
    for method in ["lists", "bma", "rbs"] {
        [3, 40, 200].into_iter().for_each(|layers| assert_oracle_agrees(method, layers));
    }
    assert!(error_of("unsorted", 500) > 10.0);
}
