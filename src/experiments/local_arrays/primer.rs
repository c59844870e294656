//! The primer: a shader with a big local array, run once. On NVIDIA's driver that speeds up other shaders with arrays
//! until the process ends.

use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use glam::UVec2;
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::kernel::{Array, Element, Index, Kernel, Stage, Storage, Touched};
use crate::gpu::{Compiler, Frame};
use crate::measure::{Axis, Metric, Switch};

pub const PRIMER_LENGTH: u32 = 2048;
/// NVIDIA links `vec4[4000]` and refuses `vec4[4096]`; other drivers may take more.
pub const PRIMER_LENGTHS: RangeInclusive<u32> = 4..=8192;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PrimerKind {
    #[default]
    Compute,
    Fragment,
    /// Linked, but never run.
    Linked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Primer {
    #[serde(rename = "primer")]
    pub switch: Switch,
    /// In `vec4`s.
    #[serde(rename = "primer_length")]
    pub length: u32,
    #[serde(rename = "primer_kind", default)]
    pub kind: PrimerKind,
}

impl Primer {
    pub const OFF: Self = Self { switch: Switch::Off, length: PRIMER_LENGTH, kind: PrimerKind::Compute };

    pub fn on(length: u32) -> Self {
        Self { switch: Switch::On, length, ..Self::OFF }
    }

    pub fn is_on(&self) -> bool {
        self.switch == Switch::On
    }

    pub fn axes() -> [Axis; 2] {
        [
            Axis::choice("primer", "Whether a shader with a big local array runs once beforehand", Switch::VARIANTS),
            Axis::integer("primer_length", "The length of the primer's array", PRIMER_LENGTHS, &[1024, 2048, 4000])
                .with_default(PRIMER_LENGTH)
                .with_unit("vec4s"),
        ]
    }

    pub fn metric() -> Metric {
        Metric::new("primer_bytes", "bytes", "How far the driver's free video memory fell when the primer ran")
    }

    /// Runs it if it is on, and checks that it did its work. Gives the video memory that it took, where the driver tells.
    pub fn apply(&self, compiler: &mut Compiler) -> Result<Option<u64>> {
        if !self.is_on() {
            return Ok(None);
        }
        let array = Array {
            stage: if self.kind == PrimerKind::Fragment { Stage::Fragment } else { Stage::Compute },
            length: self.length,
            element: Element::Vec4,
            touched: Touched::Few,
            index: Index::RunTime,
            storage: Storage::Local,
            workgroup: Array::WORKGROUP,
        };
        let (gpu, mut kernel) = (compiler.gpu().clone(), Kernel::new(compiler, array, UVec2::splat(8))?);
        compiler.finish()?;
        gpu.finish();
        let free_before = gpu.free_memory_bytes();
        if self.kind != PrimerKind::Linked && !gpu.is_inspecting() {
            Frame::once(&gpu, |frame| frame.pass("primer", |pass| kernel.run(pass)))?;
            if let Some(fault) = kernel.fault()? {
                bail!("the primer went wrong: {fault}");
            }
        }
        Ok(free_before.zip(gpu.free_memory_bytes()).map(|(before, after)| before.saturating_sub(after)))
    }
}
