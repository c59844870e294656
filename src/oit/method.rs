//! The list of techniques, and the settings that they take.

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::renderer::Technique;
use super::{lists, tuned, unsorted};
use crate::gpu::{Compiler, Need};

pub const METHODS: &[&Method] = &[&tuned::TUNED, &lists::LISTS, &lists::BMA, &lists::RBS, &unsorted::UNSORTED];
pub const ARRAY_SIZES: RangeInclusive<u32> = 4..=1024;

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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub method: &'static Method,
    /// A wish: see [`Settings::stage`].
    pub stage: ResolveStage,
    pub sort: Sort,
    pub array_size: u32,
    /// The most that stored fragments may take. A frame that needs more is drawn in parts.
    pub memory_mib: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: METHODS[0],
            stage: ResolveStage::Fragment,
            sort: Sort::Insertion,
            array_size: 512,
            memory_mib: 1536,
        }
    }
}

impl Settings {
    /// The stage that the method really runs in.
    pub fn stage(&self) -> ResolveStage {
        if self.method.stages.contains(&self.stage) { self.stage } else { self.method.stages[0] }
    }

    /// How many fragments a pixel keeps, if there is a limit.
    pub fn depth_limit(&self) -> Option<u32> {
        self.method.takes(Setting::ArraySize).then_some(self.array_size)
    }
}
