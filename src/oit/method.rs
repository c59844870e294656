//! The list of techniques, and the settings that they take.

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::renderer::Technique;
use super::{k_buffer, lists, mlab, moments, peeling, sorted, stochastic, tuned, unsorted, weighted};
use crate::gpu::{Compiler, Need};

pub const METHODS: &[&Method] = &[
    &tuned::TUNED,
    &lists::LISTS,
    &lists::BMA,
    &lists::RBS,
    &peeling::PEELING,
    &peeling::DUAL_PEELING,
    &k_buffer::K_BUFFER,
    &mlab::MLAB,
    &moments::MOMENTS,
    &weighted::WEIGHTED,
    &stochastic::STOCHASTIC,
    &sorted::SORTED,
    &unsorted::UNSORTED,
];
pub const ARRAY_SIZES: RangeInclusive<u32> = 4..=1024;
pub const PASS_LIMITS: RangeInclusive<u32> = 0..=1024;
pub const LAYERS: RangeInclusive<u32> = 1..=64;
pub const MOMENT_COUNTS: &[u32] = &[4, 6, 8];
pub const SAMPLE_COUNTS: &[u32] = &[4, 8, 16];
pub const FRAMES: RangeInclusive<u32> = 1..=256;

type Build = fn(&mut Compiler, &Settings) -> Result<Box<dyn Technique>>;

pub struct Method {
    pub name: &'static str,
    pub about: &'static str,
    /// sRGB. The same in the window and in every chart.
    pub colour: [u8; 3],
    pub needs: Need,
    /// The first is its default.
    pub stages: &'static [ResolveStage],
    pub settings: &'static [Setting],
    pub(super) build: Build,
}

impl Method {
    pub fn named(name: &str) -> Result<&'static Self> {
        METHODS.iter().copied().find(|method| method.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            anyhow!(crate::text::unknown("method", name, &METHODS.iter().map(|method| method.name).collect::<Vec<_>>()))
        })
    }

    pub fn takes(&self, setting: Setting) -> bool {
        self.settings.contains(&setting)
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Method {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

impl Serialize for Method {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for &'static Method {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Method::named(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// A field of [`Settings`] that only some methods take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Setting {
    Sort,
    ArraySize,
    MemoryMib,
    PassLimit,
    Layers,
    Weight,
    Moments,
    Samples,
    Frames,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ResolveStage {
    Fragment,
    Compute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Sort {
    Insertion,
    Shell,
    Merge,
    Heap,
}

/// The weight function of `weighted`, by its equation's number in McGuire and Bavoil's paper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Weight {
    None = 0,
    Eq7 = 7,
    Eq8 = 8,
    Eq9 = 9,
    Eq10 = 10,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub method: &'static Method,
    /// As asked for: see [`Settings::stage`].
    pub stage: ResolveStage,
    pub sort: Sort,
    pub array_size: u32,
    /// The most that stored fragments may take. A frame that needs more is drawn in parts.
    pub memory_mib: u32,
    /// Zero peels until nothing is left.
    pub pass_limit: u32,
    pub layers: u32,
    pub weight: Weight,
    pub moments: u32,
    pub samples: u32,
    /// How many frames one picture accumulates. Its time is that of them all.
    pub frames: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: METHODS[0],
            stage: ResolveStage::Fragment,
            sort: Sort::Insertion,
            array_size: 512,
            memory_mib: 1536,
            pass_limit: 0,
            layers: 8,
            weight: Weight::Eq9,
            moments: 4,
            samples: 8,
            frames: 1,
        }
    }
}

impl Settings {
    /// The stage that the method really runs in.
    pub fn stage(&self) -> ResolveStage {
        if self.method.stages.contains(&self.stage) { self.stage } else { self.method.stages[0] }
    }

    /// With the defaults in place of all that the method does not take, so that equal techniques compare equal.
    pub fn essential(&self) -> Self {
        let mut kept = serde_json::json!({ "method": self.method, "stage": self.stage() });
        let own = serde_json::json!(self);
        self.method.settings.iter().map(ToString::to_string).for_each(|name| kept[&name] = own[&name].clone());
        Self::deserialize(kept).expect("these fields were just written")
    }

    /// The method's name, with those of its settings that are not the defaults.
    pub fn label(&self) -> String {
        let [own, usual] = [*self, Self::default()].map(|settings| serde_json::json!(settings));
        let names = self.method.settings.iter().map(ToString::to_string);
        let changed =
            names.chain((self.method.stages.len() > 1).then(|| "stage".into())).filter(|name| own[name] != usual[name]);
        let label: String =
            changed.fold(self.method.name.into(), |label, name| format!("{label} {name}={}", own[&name]));
        label.replace('"', "").replace("moments moments", "moments")
    }

    /// What a pixel that has more fragments than the technique takes is truncated to.
    pub fn truncation(&self) -> String {
        match self.depth_limit() {
            Some(kept) => format!("to their nearest {kept} fragments"),
            None => format!("to the layers of {} passes", self.pass_limit),
        }
    }

    /// Whether the fragment of this rank, counted from the nearest, is left out of a pixel with `count` of them.
    pub fn drops(&self, rank: usize, count: usize) -> bool {
        let passes = self.pass_limit as usize;
        match self.depth_limit() {
            Some(kept) => rank >= kept as usize,
            None if passes == 0 || !self.method.takes(Setting::PassLimit) => false,
            None => rank >= passes && (*self.method == peeling::PEELING || rank + passes < count),
        }
    }

    /// How many fragments a pixel keeps, if there is a limit.
    pub fn depth_limit(&self) -> Option<u32> {
        self.method.takes(Setting::ArraySize).then_some(self.array_size)
    }
}
