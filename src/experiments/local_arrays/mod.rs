//! `local-arrays`: does merely declaring a large array slow a shader, and does a big-array compute shader cure it?

mod api_findings;
mod findings;
mod kernel;
mod other_apis;
mod primer;

use anyhow::Result;
use serde::Deserialize;
use strum::VariantArray;

use self::kernel::{Array, Element, Index, Kernel, Stage, Storage, Touched};
use self::primer::PrimerKind;
pub use self::primer::{PRIMER_LENGTH, PRIMER_LENGTHS, Primer};
use crate::gpu::{Compiler, Frame, Gpu};
use crate::kernel::Api;
use crate::measure::{
    Axis, Case, Chart, Check, Declaration, Domain, Experiment, Finding, Grid, Metric, Params, Recipe,
};
use crate::measure::{Record, Scale, Sweep, api_axis, parse_size, typed, usage_metrics};

pub const NAME: &str = "local-arrays";
const OTHER_APIS: [Api; 2] = [Api::Cuda, Api::Opencl];

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Setup {
    api: Api,
    #[serde(flatten)]
    array: Array,
    #[serde(flatten)]
    primer: Primer,
    size: String,
}

struct LocalArrays;

pub fn make(_recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(LocalArrays))
}

impl Experiment for LocalArrays {
    fn declaration(&self) -> Declaration {
        let lengths = [4, 16, 32, 64, 128, 256, 512, 1024, 2048];
        let workgroup = Axis::integer("workgroup", "Invocations in a compute workgroup", 32..=256, &[32, 64, 128, 256]);
        let mut axes = vec![
            api_axis(&OTHER_APIS),
            Axis::choice("stage", "The shader stage that declares the array", Stage::VARIANTS),
            Axis::choice("storage", "Where each invocation's array is declared", Storage::VARIANTS),
            Axis::integer("length", "The array's declared length", Array::FEW..=2048, &lengths).with_unit("elements"),
            Axis::choice("element", "The array's element type", Element::VARIANTS),
            Axis::choice("touched", "How many elements are written and read; a few is 4", Touched::VARIANTS),
            Axis::choice("index", "Whether the compiler knows how many are touched", Index::VARIANTS),
        ];
        axes.extend(Primer::axes());
        axes.extend([
            Axis::choice("primer_kind", "The primer's stage, or a program linked but never run", PrimerKind::VARIANTS),
            Axis { domain: Domain::Choice, ..workgroup.with_default(Array::WORKGROUP) },
            Axis::size("size", "The grid of invocations", &["1920x1080", "256x144"]),
        ]);
        let by_length = Chart { x: "length".into(), log_x: true, log_y: true, ..Chart::default() };
        Declaration {
            name: NAME.into(),
            question:
                "Does merely declaring a large local array slow a shader down? And does running a compute shader \
                       with a bigger one, once, speed it up again?"
                    .into(),
            axes,
            metrics: vec![
                Metric::new("array_lives_in", "", "Where the driver's assembly puts the array").headline(),
                Metric::new("array_bytes", "bytes", "The array's size for one invocation"),
                Metric::new("first_run_bytes", "bytes", "How far free video memory fell when the shader first ran"),
                Primer::metric(),
            ]
            .into_iter()
            .chain(usage_metrics())
            .collect(),
            charts: vec![
                Chart {
                    title: "Time by declared length".into(),
                    split_by: vec!["api".into(), "stage".into()],
                    ..by_length.clone()
                },
                Chart {
                    title: "The same kernel in each API".into(),
                    split_by: vec!["storage".into()],
                    only: [("stage".into(), "compute".into()), ("primer".into(), "off".into())].into(),
                    if_varied: Some("api".into()),
                    ..by_length
                },
            ],
        }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let (lengths, small): (&[u32], &[u32]) =
            if scale.quick { (&[4, 1024], &[4, 32]) } else { (&[4, 64, 128, 256, 512, 1024], &[4, 16, 32]) };
        let main = Grid::default()
            .with("stage", ["fragment", "compute"])
            .with("length", lengths.iter().copied())
            .with("primer", ["off", "on"])
            .with("size", [if scale.software { "256x144" } else { "1920x1080" }]);
        // Lengths that fit in the 32 KiB of shared memory that every device has.
        let shared = Grid::default()
            .with("stage", ["compute"])
            .with("storage", ["local", "shared"])
            .with("length", small.iter().copied())
            .with("primer", ["off"]);
        let others = scale.apis.side(&OTHER_APIS).with("stage", ["compute"]).with("primer", ["off"]);
        let others_shared = others.clone().with("storage", ["shared"]).with("length", [4, 32]);
        // Only CUDA lets a workgroup have 64 KiB.
        let cuda_shared = scale.apis.side(&[Api::Cuda]).with("storage", ["shared"]).with("length", [64]);
        let cuda_shared = cuda_shared.with("stage", ["compute"]).with("primer", ["off"]);
        Sweep { main, sides: vec![shared, others, others_shared, cuda_shared] }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        if typed::<Setup>(params)?.api != Api::Glsl {
            // They have one stage, and the primer is a shader.
            params.extend([("stage".into(), "compute".into()), ("primer".into(), "off".into())]);
        }
        let Setup { array, primer, .. } = typed(params)?;
        params.retain(|axis, _| match axis.as_str() {
            "primer_length" | "primer_kind" => primer.is_on(),
            "workgroup" => array.stage == Stage::Compute,
            _ => true,
        });
        Ok(())
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let Setup { api, array, primer, size } = typed(params)?;
        if api != Api::Glsl {
            return Ok(Box::new(other_apis::KernelCase::new(compiler, api, array, parse_size(&size)?)?));
        }
        let primer_bytes = primer.apply(compiler)?;
        let (gpu, mut kernel) = (compiler.gpu().clone(), Kernel::new(compiler, array, parse_size(&size)?)?);
        compiler.finish()?;
        let first_run = || Frame::once(&gpu, |frame| frame.pass("first run", |pass| kernel.run(pass)));
        let first_run_bytes = memory_taken_by(&gpu, first_run)?;
        Ok(Box::new(ArrayCase { kernel, primer_bytes, first_run_bytes }))
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        [findings::of(record), api_findings::of(record)].concat()
    }
}

/// How far free video memory falls, where the driver tells.
fn memory_taken_by(gpu: &Gpu, work: impl FnOnce() -> Result<()>) -> Result<Option<u64>> {
    let free_before = gpu.free_memory_bytes();
    work()?;
    gpu.finish();
    Ok(free_before.zip(gpu.free_memory_bytes()).map(|(before, after)| before.saturating_sub(after)))
}

/// Adds what is known of the array to the check of a case's output.
fn described(fault: Option<String>, array: Array, home: Option<&str>, first_run_bytes: Option<u64>) -> Check {
    // With a constant index the compiler may drop the array; whether it does is what that case asks.
    let vanished = home == Some(NOWHERE) && array.index == Index::RunTime;
    let unranked = vanished.then(|| "the driver's assembly shows that the array did not survive optimisation".into());
    Check { unranked, ..Check::compared(fault) }
        .metric("array_lives_in", home)
        .metric("array_bytes", array.bytes())
        .metric("first_run_bytes", first_run_bytes)
}

struct ArrayCase {
    kernel: Kernel,
    primer_bytes: Option<u64>,
    first_run_bytes: Option<u64>,
}

impl Case for ArrayCase {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        let name = if self.kernel.array.stage == Stage::Compute { "dispatch" } else { "draw" };
        frame.pass(name, |pass| self.kernel.run(pass))
    }

    fn check(&mut self) -> Result<Check> {
        let array = self.kernel.array;
        let home = self.kernel.program.assembly().map(|assembly| home_in(&assembly, array));
        Ok(described(self.kernel.fault()?, array, home, self.first_run_bytes).metric("primer_bytes", self.primer_bytes))
    }
}

const LOCAL_MEMORY: &str = "local memory";
const NOWHERE: &str = "optimised away";

/// Reads NVIDIA's assembly, where local memory shows as `TEMP lmem0[256];`.
fn home_in(assembly: &str, array: Array) -> &'static str {
    let declared_lengths = |name: &'static str| {
        let declarations =
            assembly.lines().filter(|line| line.contains("TEMP ")).flat_map(|line| line.split([' ', ',', ';']));
        let arrays = declarations.filter(move |word| word.starts_with(name));
        arrays.filter_map(|word| word.split_once('[')?.1.trim_end_matches(']').parse::<u64>().ok())
    };
    // Each of the assembly's elements holds four components.
    let holds_array = |length: u64| length * 16 >= array.bytes();
    let reads = |instruction: &str| assembly.lines().any(|line| line.starts_with(instruction));
    match array.storage {
        Storage::Local if declared_lengths("lmem").any(holds_array) => LOCAL_MEMORY,
        Storage::Local if declared_lengths("").any(holds_array) => "indexed registers",
        Storage::Shared if reads("LDS") => "shared memory",
        Storage::Buffer if reads("LDB") => "a buffer",
        _ => NOWHERE,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_assembly_tells_where_the_array_lives_or_that_it_is_gone() {
        let local: Array = serde_json::from_str(
            r#"{"stage":"compute","length":256,"element":"vec4","touched":"few","index":"run-time","storage":"local","workgroup":64}"#,
        )
        .unwrap();
        assert_eq!(home_in("TEMP R0, R1;\nTEMP lmem0[256];\n", local), LOCAL_MEMORY);
        assert_eq!(home_in("TEMP R0, R1;\nTEMP lmem0[4];\nPARAM c[300];\n", local), NOWHERE);
        let shared = Array { storage: Storage::Shared, ..local };
        assert_eq!(home_in("LDS.F32X4 R0, shared_mem[R1.x];\n", shared), "shared memory");
        assert_eq!(home_in("MOV.F R0, R1;\n", shared), NOWHERE);
    }
}
