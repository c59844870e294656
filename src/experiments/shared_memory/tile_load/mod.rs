//! `tile-load`: how should a workgroup load a tile that is larger than itself, and is a tile worth having?

mod findings;
mod gl;
mod opencl;
mod work;

use anyhow::{Result, bail};
use strum::VariantArray;

use self::work::{Filter, Loader};
use super::assembly::Expected;
use super::comparisons::focus_charts;
use crate::gpu::{Compiler, Unsupported};
use crate::kernel::Api;
use crate::measure::{Axis, Case, Chart, Declaration, Experiment, Finding, Grid, Metric, Params, Recipe, Record};
use crate::measure::{Scale, Sweep, api_axis, findings_by_api, typed};

pub const NAME: &str = "tile-load";
const WORKGROUPS: [&str; 5] = ["8x8", "16x16", "32x8", "64x4", "32x32"];
/// With a small tile these fit in the 32 KiB that every device has.
const UNUSED_KIB: [u32; 6] = [0, 2, 4, 8, 16, 28];
/// For a GPU, a processor and a quick look on one. No tile divides any of them.
const SIZES: [&str; 3] = ["3500x2100", "700x420", "250x150"];

struct TileLoad;

pub fn make(_recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(TileLoad))
}

impl Experiment for TileLoad {
    fn declaration(&self) -> Declaration {
        let loader = "Who loads the tile: all threads in a flat stride, each its own texel and those at the edges the \
                      border, or a single thread. With direct and texture there is no tile. Async is OpenCL's \
                      async_work_group_copy";
        let by = |title: &str, x: &str| Chart {
            title: title.into(),
            x: x.into(),
            if_varied: Some(x.into()),
            log_y: true,
            ..Chart::default()
        };
        Declaration {
            name: NAME.into(),
            question: "How should a workgroup load a tile and its border into shared memory, if at all? Does \
                       declaring more shared memory cost time?"
                .into(),
            axes: vec![
                api_axis(&[Api::Opencl]),
                Axis::choice("loader", loader, Loader::VARIANTS),
                Axis::integer("radius", "How far the box filter reaches", 1..=16, &[1, 2, 4, 8])
                    .with_default(2)
                    .with_unit("pixels"),
                Axis::size("workgroup", "The workgroup's shape, and the tile's without its border", &WORKGROUPS)
                    .with_default("16x16"),
                Axis::integer("unused_kib", "Shared memory that is declared but never touched", 0..=256, &UNUSED_KIB)
                    .with_unit("KiB"),
                Axis::size("size", "The image's size", &SIZES),
            ],
            metrics: vec![
                Metric::new("resident_workgroups", "", "The most that ran at once, in an untimed run").headline(),
                Metric::new("shared_bytes", "bytes", "The tile and the unused array together").headline(),
                Expected::metric(),
            ],
            charts: vec![
                Chart { log_x: true, if_varied: None, ..by("Time by radius", "radius") },
                by("Time by workgroup", "workgroup"),
                Chart { log_y: false, ..by("Time by unused memory", "unused_kib") },
                Chart { y: vec!["resident_workgroups".into()], log_y: false, ..by("Running at once", "unused_kib") },
            ],
        }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let size = SIZES[if scale.software { 1 + usize::from(scale.quick) } else { 0 }];
        let loaders = |api| Loader::of(api).map(|loader| loader.to_string());
        let opencl = scale.apis.side(&[Api::Opencl]).with("loader", loaders(Api::Opencl));
        let main = Grid::default().with("loader", loaders(Api::Glsl)).with("size", [size]);
        let side = Grid::default().with("radius", [2]);
        let flat = side.clone().with("loader", ["flat"]);
        if scale.quick {
            let sides =
                vec![flat.with("workgroup", ["8x8"]).with("unused_kib", [0, 8, 28]), opencl.with("radius", [2])];
            return Sweep { main: main.with("radius", [2, 4]), sides };
        }
        let unused = flat.with("workgroup", ["8x8", "16x16"]).with("unused_kib", UNUSED_KIB);
        Sweep {
            main: main.with("radius", [1, 2, 4, 8]),
            sides: vec![side.with("workgroup", WORKGROUPS), unused, opencl],
        }
    }

    fn sharing_key(&self, _params: &Params) -> Option<String> {
        Some(NAME.into())
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let filter: Filter = typed(params)?;
        if Loader::of(filter.api).all(|loader| loader != filter.loader) {
            bail!(Unsupported(format!("the kernel in {} has no loader `{}`", filter.api.title(), filter.loader)));
        }
        Ok(match filter.api {
            Api::Glsl => Box::new(gl::Kernel::new(compiler, filter)?),
            _ => Box::new(opencl::OpenClCase::new(compiler, filter)?),
        })
    }

    fn annotate(&self, record: &mut Record) {
        focus_charts(record, |x| match x {
            "radius" => &["workgroup", "unused_kib"],
            "workgroup" => &["radius", "unused_kib"],
            _ => &["loader", "radius"],
        });
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        [findings_by_api(record, findings::of), vec![findings::async_copy(record)]].concat()
    }
}
