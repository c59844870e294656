//! `resample`: is a software cache in shared memory, with racing requests and no atomics, worth having?

mod cuda;
mod findings;
mod gl;
mod probes;
mod work;

use anyhow::{Result, ensure};
use strum::VariantArray;

use self::probes::Minority;
use self::work::{Coordinates, Method, Resampling};
use super::assembly::Expected;
use crate::gpu::Compiler;
use crate::kernel::Api;
use crate::measure::{Axis, Case, Chart, Declaration, Domain, Experiment, Finding, Grid, Metric, Params, Recipe};
use crate::measure::{Record, Review, Scale, Sweep, api_axis, completed, findings_by_api, typed};

pub const NAME: &str = "resample";
const MAGNIFICATIONS: [f64; 5] = [0.25, 0.5, 1.0, 2.0, 4.0];
const MOST_SAMPLES: u64 = 1 << 27;

struct Resample;

pub fn make(_recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(Resample))
}

fn axes() -> Vec<Axis> {
    let default = Resampling::DEFAULT;
    let method = "Through the software cache, the hardware filter, two texel fetches, or two buffer reads";
    let coordinates = "Evenly spaced; moved by up to 32 floats; or anywhere in the stretch that a workgroup covers";
    let among = |name, about, values| Axis { domain: Domain::Choice, ..Axis::integer(name, about, 0..=0, values) };
    vec![
        api_axis(&[Api::Cuda]),
        Axis::choice("method", method, Method::VARIANTS),
        Axis::number("magnification", "Samples for each float of the source", 0.25..=4.0, &MAGNIFICATIONS)
            .with_default(default.magnification),
        Axis::choice("coordinates", coordinates, Coordinates::VARIANTS),
        Axis::integer("slots", "The pages that the cache holds", 1..=4096, &[48, 96, 192, 384])
            .with_default(default.slots),
        among("page_bytes", "What the cache loads at once", &[16, 32, 64, 128, 256]).with_default(default.page_bytes),
        among("workgroup", "The threads that share a cache", &[32, 64, 128, 256, 512, 1024])
            .with_default(default.workgroup),
        Axis::integer("length", "The length of each array", 2..=1 << 20, &[default.length]).with_unit("floats"),
        Axis::integer("rows", "The arrays in the batch", 1..=16384, &[4, 16, default.rows]).with_default(default.rows),
    ]
}

fn metrics() -> Vec<Metric> {
    let mut metrics = vec![
        Metric::new("throughput", "G samples/s", "Samples over the median time").headline(),
        Metric::new("hits", "%", "Samples whose pages were in the cache at the first look").headline(),
        Metric::new("fills", "%", "Samples whose pages were there at the second look").headline(),
        Metric::new("fallbacks", "%", "Samples that lost their slot and read global memory").headline(),
        Metric::new("max_error", "", "Against double precision, for values from 0 to 1").headline(),
        Metric::new("fraction_bits", "bits", "What the hardware filter keeps of a coordinate's fraction, up to 16"),
        Metric::new("race_outcomes", "", "How many of the free race and three rigged ones gave different counts"),
        Expected::metric(),
    ];
    metrics.extend(Minority::VARIANTS.iter().map(|minority| {
        let about = format!("How often a page that 90% of the threads want wins, with the other threads {minority}");
        Metric::new(&minority.metric(), "%", &about)
    }));
    metrics
}

impl Experiment for Resample {
    fn declaration(&self) -> Declaration {
        let by_magnification = |title: &str, y: &[&str]| Chart {
            title: title.into(),
            x: "magnification".into(),
            y: y.iter().map(ToString::to_string).collect(),
            log_x: true,
            split_by: vec!["coordinates".into()],
            ..Chart::default()
        };
        Declaration {
            name: NAME.into(),
            question: "Is a software cache in shared memory worth it for resampling long arrays, against textures and \
                       plain reads?"
                .into(),
            axes: axes(),
            metrics: metrics(),
            charts: vec![
                by_magnification("Throughput", &["throughput"]),
                by_magnification("The cache's rates", &["hits", "fills", "fallbacks"]),
            ],
        }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let rows = if scale.software { [16, 4][usize::from(scale.quick)] } else { Resampling::DEFAULT.rows };
        let main = Grid::default().with("method", Method::VARIANTS.iter().map(Method::to_string)).with("rows", [rows]);
        let at = |magnifications: &[f64]| Grid::default().with("magnification", magnifications.iter().copied());
        let cuda = scale.apis.side(&[Api::Cuda]).with("method", ["cache", "direct"]);
        if scale.quick {
            let sides = vec![at(&[0.25]).with("coordinates", ["random"]), cuda];
            return Sweep { main: main.with("magnification", [0.25, 4.0]), sides };
        }
        let sides = vec![at(&[0.25, 1.0, 4.0]).with("coordinates", ["jittered", "random"]), cuda];
        Sweep { main: main.with("magnification", MAGNIFICATIONS), sides }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        let has_cache = typed::<Resampling>(params)?.method == Method::Cache;
        params.retain(|axis, _| has_cache || !["slots", "page_bytes"].contains(&axis.as_str()));
        Ok(())
    }

    fn review(&self, cases: &[Params]) -> Result<Review> {
        for case in cases {
            let Resampling { length, rows, .. } = typed(case)?;
            let samples = u64::from(length) * u64::from(rows);
            ensure!(samples <= MOST_SAMPLES, "`length` x `rows` is at most {MOST_SAMPLES}, not {length} x {rows}");
        }
        Ok(Review::default())
    }

    fn sharing_key(&self, _params: &Params) -> Option<String> {
        Some(NAME.into())
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let resampling: Resampling = typed(params)?;
        Ok(match resampling.api {
            Api::Glsl => Box::new(gl::Kernel::new(compiler, resampling)?),
            _ => Box::new(cuda::CudaCase::new(compiler, resampling)?),
        })
    }

    fn annotate(&self, record: &mut Record) {
        for case in &mut record.cases {
            if let (Ok(Resampling { length, rows, .. }), Some(ms)) =
                (typed(&completed(&record.axes, &case.params)), case.median_ms)
            {
                case.metrics.insert("throughput".into(), (f64::from(length) * f64::from(rows) / ms / 1e6).into());
            }
        }
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        findings_by_api(record, findings::of)
    }
}
