//! A technique as users meet it: its name, and its settings as axes. Flags, controls and sweeps all follow from those.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;
use strum::VariantArray;

use super::layout::Layout;
use super::technique::Technique;
use crate::description::{Axis, Condition, Params, TechniqueFile, text_of, typed};
use crate::gpu::{Capabilities, Compiler, Need, Unsupported};

/// Every case says in which stage its technique resolves, but only for some is that a setting.
pub const STAGE: &str = "stage";

pub(super) type Build = fn(&mut Compiler, &Settings, Layout) -> Result<Box<dyn Technique>>;

#[derive(Clone)]
pub struct Method {
    /// For a user's file, its path as it was given.
    pub name: String,
    pub about: String,
    /// sRGB. The same in the window and in every chart.
    pub colour: [u8; 3],
    pub needs: Need,
    /// Those that it handles.
    pub conditions: Vec<Condition>,
    pub axes: Vec<Axis>,
    /// For some axes, the values that a comparison enters.
    pub compared: Vec<(String, Vec<Value>)>,
    /// Where it resolves unless that is an axis.
    pub stage: &'static str,
    /// Its time grows with the deepest pixel, and may be very long.
    pub draws_scene_for_each_layer: bool,
    /// Absent for one in Rust, and for a user's that has not been read.
    pub file: Option<TechniqueFile>,
    pub(super) is_users: bool,
    pub(super) build: Build,
    pub(super) cap: fn(&Settings) -> Option<Cap>,
}

impl Method {
    pub(super) fn new(name: &str, about: &str, colour: [u8; 3], needs: Need, build: Build) -> Self {
        let (name, about, (axes, compared, draws_scene_for_each_layer, file)) =
            (name.into(), about.into(), Default::default());
        Self {
            name,
            about,
            colour,
            needs,
            conditions: Condition::VARIANTS.into(),
            axes,
            compared,
            stage: "fragment",
            draws_scene_for_each_layer,
            file,
            is_users: false,
            build,
            cap: |_| None,
        }
    }

    /// Then it has no twin, and runs only in workers.
    pub fn is_users(&self) -> bool {
        self.is_users
    }

    pub fn require(&self, capabilities: &Capabilities) -> Result<()> {
        capabilities.require(self.needs).with_context(|| format!("`{}`", self.name))
    }

    /// Fails for a condition that it would pass over.
    pub fn take(&self, layout: Layout) -> Result<()> {
        let Some(lacking) = Condition::VARIANTS.iter().find(|own| layout.has(**own) && !self.conditions.contains(own))
        else {
            return Ok(());
        };
        let (word, what) = match lacking {
            Condition::Msaa => ("msaa", "multisampling"),
            Condition::Blend => ("blend", "surfaces that add or multiply"),
            Condition::Background => ("background", "a transparent background"),
        };
        let why = if self.is_users { format!(": its `conditions` lack \"{word}\"") } else { String::new() };
        bail!(Unsupported(format!("`{}` does not handle {what}{why}", self.short_name())))
    }

    /// Without a file's folders.
    pub fn short_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    pub fn axis(&self, name: &str) -> Option<&Axis> {
        self.axes.iter().find(|axis| axis.name == name)
    }
}

/// What keeps a technique from blending every fragment of a deep pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cap {
    /// A local array holds the nearest so many.
    Array(u32),
    Passes {
        passes: u32,
        from_both_ends: bool,
    },
}

impl Cap {
    /// Whether the fragment of this rank, counted from the nearest, is left out of a pixel with `count` of them.
    pub fn drops(self, rank: u32, count: u32) -> bool {
        match self {
            Self::Array(kept) => rank >= kept,
            Self::Passes { passes, from_both_ends } => rank >= passes && (!from_both_ends || rank + passes < count),
        }
    }
}

/// A method, with a value for each of its axes.
#[derive(Clone)]
pub struct Settings {
    pub method: Arc<Method>,
    /// Also for other methods' axes, so that a value survives a change of method.
    pub(super) chosen: Params,
}

impl Settings {
    pub fn of(method: &Arc<Method>) -> Self {
        Self { method: Arc::clone(method), chosen: Params::new() }
    }

    pub fn set(&mut self, axis: &str, value: impl Into<Value>) {
        self.chosen.insert(axis.into(), value.into());
    }

    pub fn with(mut self, axis: &str, value: impl Into<Value>) -> Self {
        self.set(axis, value);
        self
    }

    /// The default stands in for a value that the axis does not take.
    pub fn value(&self, axis: &Axis) -> Value {
        self.chosen
            .get(&axis.name)
            .and_then(|value| axis.parse(&text_of(value)).ok())
            .unwrap_or_else(|| axis.default.clone())
    }

    /// Fails if the method does not take a value that was chosen for one of its axes.
    pub fn check(&self) -> Result<()> {
        let chosen = self.method.axes.iter().filter_map(|axis| Some((axis, self.chosen.get(&axis.name)?)));
        let refused = chosen.into_iter().try_for_each(|(axis, value)| axis.parse(&text_of(value)).map(drop));
        refused.with_context(|| format!("`{}`", self.method.name))
    }

    /// All that decides what it does.
    pub fn params(&self) -> Params {
        let named = [("method".into(), self.method.name.as_str().into()), (STAGE.into(), self.method.stage.into())];
        named.into_iter().chain(self.method.axes.iter().map(|axis| (axis.name.clone(), self.value(axis)))).collect()
    }

    pub(super) fn typed<T: DeserializeOwned>(&self) -> Result<T> {
        typed(&self.params())
    }

    /// The method's name, with those of its settings that are not the defaults.
    pub fn label(&self) -> String {
        let changed =
            self.method.axes.iter().map(|axis| (axis, self.value(axis))).filter(|(axis, value)| axis.default != *value);
        Self::label_from(self.method.short_name(), changed.map(|(axis, value)| (axis.name.as_str(), value)))
    }

    /// A setting that is named after its method is not named twice.
    pub fn label_from<'a>(method: &str, changed: impl Iterator<Item = (&'a str, Value)>) -> String {
        changed.fold(method.into(), |label, (name, value)| match label == name {
            true => format!("{name}={}", text_of(&value)),
            false => format!("{label} {name}={}", text_of(&value)),
        })
    }

    pub fn cap(&self) -> Option<Cap> {
        (self.method.cap)(self)
    }

    /// How many fragments its local array holds, if it has one.
    pub fn array_length(&self) -> Option<u32> {
        if let Some(Cap::Array(length)) = self.cap() { Some(length) } else { None }
    }

    /// What a pixel that has more fragments than the technique takes is truncated to.
    pub fn truncation(&self) -> String {
        match self.cap() {
            Some(Cap::Array(kept)) => format!("to their nearest {kept} fragments"),
            Some(Cap::Passes { passes, .. }) => format!("to the layers of {passes} passes"),
            None => "short".into(),
        }
    }
}

/// A file that has been read again is another method.
impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.method, &other.method)
            && self.method.axes.iter().all(|axis| self.value(axis) == other.value(axis))
    }
}

impl std::fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.label())
    }
}
