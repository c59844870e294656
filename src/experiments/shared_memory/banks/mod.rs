//! `banks`: what does the distance between neighbouring threads' addresses cost, in shared and in global memory?

mod findings;
mod gl;
mod opencl;
mod work;

use anyhow::Result;
use strum::VariantArray;

use self::work::Memory;
pub use self::work::{Access, Element, LANES, Pattern, RULE_BANKS};
use super::assembly::Expected;
use crate::gpu::Compiler;
use crate::kernel::Api;
use crate::measure::{Axis, Case, Chart, Declaration, Experiment, Finding, Grid, Metric, Params, Ranked, Recipe};
use crate::measure::{Record, Scale, Sweep, Switch, api_axis, findings_by_api, typed};

pub const NAME: &str = "banks";
const STRIDES: [u32; 10] = [0, 1, 2, 4, 8, 16, 32, 33, 64, 128];

struct Banks;

pub fn make(_recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(Banks))
}

impl Experiment for Banks {
    fn declaration(&self) -> Declaration {
        let stride = "The distance between neighbouring threads' addresses; at 0 they all use one";
        let offered = [&STRIDES[..], &[1024, 4096]].concat();
        let by_stride = |title: &str, memory: Memory| Chart {
            title: title.into(),
            x: "stride".into(),
            log_x: true,
            only: [("memory".into(), memory.to_string().into())].into(),
            ..Chart::default()
        };
        Declaration {
            name: NAME.into(),
            question: "Does shared memory have 32 banks, and what does it cost when threads meet in one? Does global \
                       memory suffer likewise?"
                .into(),
            axes: vec![
                api_axis(&[Api::Opencl]),
                Axis::choice("memory", "A shared array, or a storage buffer", Memory::VARIANTS),
                Axis::choice("access", "Whether the threads read or write", Access::VARIANTS),
                Axis::choice(
                    "element",
                    "What one access moves; GLSL packs shorts and bytes in words",
                    Element::VARIANTS,
                ),
                Axis::choice(
                    "padding",
                    "Adds an element to each thread's row; for shorts and bytes, a word",
                    Switch::VARIANTS,
                ),
                Axis::integer("stride", stride, 0..=65536, &offered).with_default(1).with_unit("elements"),
                Axis::integer("workgroups", "How many workgroups of 256 threads run", 1..=16384, &[16, 64, 4096])
                    .with_default(Pattern::DEFAULT.workgroups),
            ],
            metrics: vec![
                Metric::new("slowdown", "x", "The time over that at stride 1, unpadded").headline(),
                Metric::new("predicted", "x", "The conflict degree, if there are 32 banks of 4 bytes").headline(),
                Expected::metric(),
            ],
            charts: vec![
                Chart {
                    y: vec!["predicted".into(), "slowdown".into()],
                    split_by: vec!["element".into(), "padding".into()],
                    ..by_stride("Shared memory against the rule", Memory::Shared)
                },
                by_stride("Global memory", Memory::Global),
            ],
        }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let at = |strides: &[u32]| Grid::default().with("stride", strides.iter().copied());
        let shared = |strides: &[u32]| at(strides).with("memory", ["shared"]);
        let global = |strides: &[u32]| at(strides).with("memory", ["global"]);
        let workgroups = match scale {
            Scale { software: false, .. } => Pattern::DEFAULT.workgroups,
            Scale { quick, .. } => [64, 16][usize::from(quick)],
        };
        let (main, mut sides) = if scale.quick {
            let sides = vec![
                shared(&[1, 32]).with("element", ["float", "vec4"]),
                shared(&[32]).with("padding", ["on"]),
                global(&[1]),
                global(&[1024]).with("padding", ["off", "on"]),
            ];
            (at(&[0, 1, 2, 16, 32, 33, 64]), sides)
        } else {
            let sides = vec![
                shared(&[2, 8, 32, 64]).with("padding", ["on"]),
                shared(&[1, 4, 32]).with("element", ["float", "vec2", "vec4", "byte"]),
                global(&[1, 4, 32]),
                global(&[1024, 4096]).with("padding", ["off", "on"]),
            ];
            (at(&STRIDES).with("access", ["read", "write"]), sides)
        };
        let opencl = |elements: &[&str], strides: &[u32]| {
            let shared = scale.apis.side(&[Api::Opencl]).with("memory", ["shared"]);
            shared.with("element", elements.to_vec()).with("stride", strides.to_vec())
        };
        sides.extend(match scale.quick {
            true => vec![opencl(&["uint", "byte"], &[1, 32])],
            false => vec![
                opencl(&["uint"], &STRIDES).with("access", ["read"]),
                opencl(&["short", "byte"], &[1, 4, 16, 64, 128]),
            ],
        });
        Sweep { main: main.with("workgroups", [workgroups]), sides }
    }

    fn sharing_key(&self, _params: &Params) -> Option<String> {
        Some(NAME.into())
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let pattern: Pattern = typed(params)?;
        Ok(match pattern.api {
            Api::Glsl => Box::new(gl::Kernel::new(compiler, pattern)?),
            _ => Box::new(opencl::OpenClCase::new(compiler, pattern)?),
        })
    }

    fn annotate(&self, record: &mut Record) {
        let measured = record.clone();
        let cases = Ranked::<Pattern>::of(&measured);
        for case in &mut record.cases {
            let Some((pattern, _)) = cases.iter().find(|(_, ranked)| ranked.params == case.params) else { continue };
            if let Some(ratio) = cases.ratio(pattern, &pattern.baseline()) {
                case.metrics.insert("slowdown".into(), ratio.value.into());
            }
            if pattern.memory == Memory::Shared {
                case.metrics.insert("predicted".into(), pattern.conflict_degree().into());
            }
        }
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        findings_by_api(record, findings::of)
    }
}
