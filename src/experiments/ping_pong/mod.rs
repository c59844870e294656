//! `ping-pong`: which texture formats suit booleans and numbers in passes between two framebuffers, on any card?

mod canvas;
mod cases;
mod field;
mod findings;
mod probes;
mod simulation;
mod storage;
#[cfg(test)]
mod tests;

use anyhow::Result;
use glam::UVec2;
use serde::Deserialize;
use strum::{Display, VariantArray};

use self::cases::{Drift, Passes, Transfers};
pub use self::field::{Field, Rule};
use self::probes::{Chase, LIMITS, MANTISSAS, Mantissas};
pub use self::simulation::{Design, Simulation, Swap};
pub use self::storage::Storage;
use crate::gpu::{Compiler, Target};
use crate::measure::{Axis, Case, Chart, ChartKind, Declaration, Domain, Experiment, Finding, Grid, Metric, Params};
use crate::measure::{Recipe, Record, Scale, Sweep, parse_size, typed};

pub const NAME: &str = "ping-pong";
const DRIFT_SIZE: UVec2 = UVec2::splat(64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
enum Workload {
    Life,
    Diffusion,
    Upload,
    ReadBack,
    Drift,
    Precision,
    Cache,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Addressing {
    #[serde(rename = "2d")]
    #[strum(serialize = "2d")]
    TwoD,
    Rectangle,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Setup {
    workload: Workload,
    format: Storage,
    target: Addressing,
    swap: Swap,
    size: String,
    passes: u32,
    working_set: u32,
}

impl Workload {
    fn is_pass(self) -> bool {
        matches!(self, Self::Life | Self::Diffusion)
    }

    fn is_transfer(self) -> bool {
        matches!(self, Self::Upload | Self::ReadBack)
    }
}

struct PingPong;

pub fn make(_recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(PingPong))
}

impl Experiment for PingPong {
    fn declaration(&self) -> Declaration {
        let workload = "A pass over booleans or numbers; a transfer; many passes beside a double-precision run; the \
                        shader's precision and limits; or scattered reads";
        let sets: Vec<u32> = (2..=18).map(|power| 1 << power).collect();
        let working_set = Axis::integer("working_set", "The texture that `cache` reads all over", 4..=1 << 18, &sets);
        let only = |workload: Workload| Params::from([("workload".into(), workload.to_string().into())]);
        let bars = |title: &str, workload| Chart {
            title: title.into(),
            kind: ChartKind::Bars,
            only: only(workload),
            split_by: vec!["size".into()],
            ..Chart::default()
        };
        let lines = |title: &str, x: &str, workload| Chart {
            title: title.into(),
            x: x.into(),
            log_x: true,
            log_y: true,
            only: only(workload),
            ..Chart::default()
        };
        let mut metrics = vec![
            Metric::new("stored_bits", "bits", "A channel's size; for fixed point, as a ramp shows it").headline(),
            Metric::new("queried_bits", "bits", "A channel's size as the driver states it"),
            Metric::new("ramp_levels", "", "The different values that a ramp from 0 to 1 comes back with"),
            Metric::new("mantissa_bits", "bits", "The bits after a float's leading one that come back"),
            Metric::new("cells", "", "Cells in the texture: each channel is a grid of its own"),
            Metric::new("transfer_bytes", "bytes", "What crosses to or from the CPU"),
            Metric::new("drift", "", "The furthest cell from a double-precision run, on a scale of 0 to 1").headline(),
            Metric::new("stalled", "", "Whether the last pass changed nothing"),
            Metric::new("clamps", "", "Whether values outside 0 to 1 are lost"),
            Metric::new("reads", "", "Texture reads in a pass"),
        ];
        metrics.extend(MANTISSAS.map(|(name, what)| Metric::new(name, "bits", &format!("The mantissa of {what}"))));
        metrics.extend(LIMITS.map(|(limit, what)| Metric::new(&limit.to_string(), "", &format!("The most {what}"))));
        Declaration {
            name: NAME.into(),
            question: "For passes that ping-pong between two textures, what does each format really store, what does \
                       it cost, and how precise is the result?"
                .into(),
            axes: vec![
                Axis::choice("workload", workload, Workload::VARIANTS),
                Axis::choice("format", "The textures' format; r32ui packs 32 booleans a texel", Storage::VARIANTS),
                Axis::choice("target", "GL_TEXTURE_2D or GL_TEXTURE_RECTANGLE", Addressing::VARIANTS),
                Axis::choice("swap", "Bind another framebuffer, call glDrawBuffer, or attach again", Swap::VARIANTS),
                Axis::size("size", "The grid of cells", &["1024x1024", "2048x2048", "256x256", "64x64"]),
                Axis::integer("passes", "How long `drift` runs", 1..=100_000, &[100, 10, 1000]),
                Axis { domain: Domain::Choice, ..working_set.with_unit("KiB") },
            ],
            metrics,
            charts: vec![
                bars("A pass of Life", Workload::Life),
                bars("A pass of diffusion", Workload::Diffusion),
                bars("Upload", Workload::Upload),
                bars("Read-back", Workload::ReadBack),
                Chart { y: vec!["drift".into()], ..lines("Drift from double precision", "passes", Workload::Drift) },
                Chart { mark_knees: true, ..lines("Scattered reads by working set", "working_set", Workload::Cache) },
            ],
        }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let size = match scale {
            Scale { software: true, quick: true, .. } => "64x64",
            Scale { software: true, .. } | Scale { quick: true, .. } => "256x256",
            Scale { .. } => "1024x1024",
        };
        let (passes, sets): (&[u32], &[u32]) = match scale.quick {
            true => (&[100], &[4, 256, 4096]),
            false => (&[10, 100, 1000], &[4, 16, 64, 128, 256, 512, 2048, 8192, 16384, 32768, 65536, 131_072]),
        };
        let side = |workloads: &[&str], formats: &[&str]| {
            Grid::default().with("workload", workloads.iter().copied()).with("format", formats.iter().copied())
        };
        let numbers = ["rgba2", "rgba8", "rgba16f", "rgba32f", "r8"];
        let main = side(&["life", "diffusion"], &numbers[..4])
            .with("size", [size])
            .with("passes", passes.iter().copied())
            .with("working_set", sets.iter().copied());
        let sides = vec![
            side(&["life"], &["r8", "r32ui"]),
            side(&["life"], &["rgba8"]).with("target", ["rectangle"]),
            side(&["life"], &["rgba8"]).with("swap", ["two-attachments", "reattach"]),
            side(&["upload", "read-back"], &["rgba2", "rgba8", "rgba32f"]),
            side(&["drift"], &numbers),
            Grid::default().with("workload", ["precision", "cache"]),
        ];
        Sweep { main, sides }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        let Setup { workload, .. } = typed(params)?;
        params.retain(|axis, _| match axis.as_str() {
            "format" => !matches!(workload, Workload::Precision | Workload::Cache),
            "target" | "size" => workload.is_pass() || workload.is_transfer(),
            "swap" => workload.is_pass(),
            "passes" => workload == Workload::Drift,
            "working_set" => workload == Workload::Cache,
            _ => true,
        });
        Ok(())
    }

    fn sharing_key(&self, _params: &Params) -> Option<String> {
        Some(NAME.into())
    }

    fn needs_wall_clock(&self, params: &Params) -> bool {
        typed(params).is_ok_and(|setup: Setup| setup.workload.is_transfer())
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let Setup { workload, format, target, swap, size, passes, working_set } = typed(params)?;
        let target = if target == Addressing::Rectangle { Target::Rectangle } else { Target::TwoD };
        let life = Design { rule: Rule::Life, storage: format, target, swap, size: parse_size(&size)? };
        let diffusion = Design { rule: Rule::Diffusion, ..life };
        Ok(match workload {
            Workload::Life => Box::new(Passes::new(compiler, life)?),
            Workload::Diffusion => Box::new(Passes::new(compiler, diffusion)?),
            Workload::Upload => Box::new(Transfers::new(compiler, life, true)?),
            Workload::ReadBack => Box::new(Transfers::new(compiler, life, false)?),
            Workload::Drift => Box::new(Drift::new(compiler, Design { size: DRIFT_SIZE, ..diffusion }, passes)?),
            Workload::Precision => Box::new(Mantissas::new(compiler)?),
            Workload::Cache => Box::new(Chase::new(compiler, working_set)?),
        })
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        findings::of(record)
    }
}
