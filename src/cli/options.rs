//! The options that `view`, `render` and `compare` share.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use glam::{DVec3, UVec2};
use strum::VariantArray;

use super::output;
use crate::experiments::{self, RENDER};
use crate::files::Reach;
use crate::measure::{Choices, Params, Recipe, parse_choices, parse_size, typed};
use crate::oit::{Faces, Method, Setting, Settings, ViewOptions};
use crate::scene::{self, Up};

#[derive(Args, Clone)]
pub struct DeviceOptions {
    /// Which GPU to use, as `vitro info` numbers them
    #[arg(long, value_name = "N")]
    pub device: Option<usize>,
    /// Read shaders from this folder instead of the built-in ones; the window reloads them on save
    #[arg(long, value_name = "DIR")]
    pub glsl: Option<PathBuf>,
    #[command(flatten)]
    pub includes: Includes,
}

#[derive(Args, Clone)]
pub struct Includes {
    /// Also let models, shaders and experiment files read from this folder. May be given more than once
    #[arg(long = "include", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

impl Includes {
    pub fn reach(&self) -> Result<Reach> {
        Reach::of_includes(&self.folders)
    }
}

impl DeviceOptions {
    /// The part that every experiment takes.
    pub fn recipe(&self) -> Result<Recipe> {
        Ok(Recipe { glsl: self.glsl.clone(), reach: self.includes.reach()?, ..Recipe::default() })
    }
}

#[derive(Args, Clone)]
pub struct PictureOptions {
    #[arg(help = format!("A built-in scene, a scene file or a model [default: {}]", scene::DEFAULT))]
    pub scene: Option<String>,
    /// The size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<UVec2>,

    /// The technique; `vitro list` describes them [default: tuned]
    #[arg(long, value_name = "NAME", help_heading = "Technique")]
    method: Option<String>,
    /// The largest local array, 4 to 1024; a deeper pixel keeps its nearest fragments [default: 512]
    #[arg(long, value_name = "N", help_heading = "Technique")]
    array_size: Option<String>,
    /// insertion, shell, merge or heap [default: insertion]
    #[arg(long, value_name = "NAME", help_heading = "Technique")]
    sort: Option<String>,
    /// Resolve in a fragment or a compute shader [default: fragment]
    #[arg(long, value_name = "fragment|compute", help_heading = "Technique")]
    stage: Option<String>,
    /// Run a big-array compute shader first
    #[arg(long, help_heading = "Technique")]
    primer: bool,
    /// The primer's array length in vec4s [default: 2048]
    #[arg(long, value_name = "N", help_heading = "Technique")]
    primer_length: Option<String>,
    /// A technique's other settings, such as layers=4 or weight=eq7
    #[arg(long = "set", value_name = "NAME=VALUE", help_heading = "Technique")]
    settings: Vec<String>,

    /// Replace every material's opacity, 0 to 1
    #[arg(long, value_name = "A", allow_negative_numbers = true, help_heading = "View")]
    opacity: Option<String>,
    /// Which sides of triangles are drawn [default: material]
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true, help_heading = "View")]
    faces: Option<Faces>,
    /// The same as --faces front
    #[arg(long, conflicts_with = "faces", help_heading = "View")]
    cull: bool,
    /// The model's up axis
    #[arg(long, value_name = "y|z", value_parser = parse_up, help_heading = "View")]
    up: Option<Up>,
    /// The background in sRGB
    #[arg(long, value_name = "RRGGBB", value_parser = parse_srgb, help_heading = "View")]
    background: Option<[u8; 3]>,
    /// The camera's position in the model's coordinates
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, help_heading = "View")]
    eye: Option<DVec3>,
    /// The point that the camera looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, help_heading = "View")]
    target: Option<DVec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = parse_fov, allow_negative_numbers = true, help_heading = "View")]
    fov: Option<f64>,
}

impl PictureOptions {
    pub fn scene(&self) -> &str {
        self.scene.as_deref().unwrap_or(scene::DEFAULT)
    }

    /// One value for each of the `render` experiment's axes that the user named.
    pub fn choices(&self) -> Result<Choices> {
        let choices = self.sweeping(RENDER, [])?;
        for (name, values) in &choices {
            ensure!(values.len() == 1, "a picture takes one value for `{name}`; `vitro compare` takes several");
        }
        warn_of_unused(&choices)?;
        Ok(choices)
    }

    /// The values that the user named on an experiment's axes, with further `AXIS=V1,V2` arguments.
    pub fn sweeping(&self, experiment: &str, further: impl IntoIterator<Item = String>) -> Result<Choices> {
        let flags = [
            ("method", self.method.clone()),
            ("array_size", self.array_size.clone()),
            ("sort", self.sort.clone()),
            ("stage", self.stage.clone()),
            ("primer", self.primer.then(|| "on".into())),
            ("primer_length", self.primer_length.clone()),
            ("opacity", self.opacity.clone()),
            ("size", self.size.map(|size| format!("{}x{}", size.x, size.y))),
        ];
        let axes = experiments::declaration(experiment)?.axes;
        let mut choices = parse_choices(&axes, &self.settings.iter().cloned().chain(further).collect::<Vec<_>>())?;
        for axis in &axes {
            if let Some((_, Some(text))) = flags.iter().find(|(name, _)| *name == axis.name) {
                choices.entry(axis.name.clone()).or_default().push(axis.parse(text)?);
            }
        }
        choices.entry("scene".into()).or_default().push(self.scene().into());
        Ok(choices)
    }

    pub fn faces(&self) -> Option<Faces> {
        self.cull.then_some(Faces::Front).or(self.faces)
    }

    pub fn view_options(&self, choices: &Choices) -> ViewOptions {
        let Self { up, background, eye, target, fov: fov_degrees, .. } = *self;
        let opacity = choices.get("opacity").and_then(|values| values[0].as_f64()).map(|opacity| opacity as f32);
        ViewOptions { opacity, faces: self.faces().unwrap_or_default(), up, background, eye, target, fov_degrees }
    }
}

pub fn params_of(choices: &Choices) -> Params {
    choices.iter().map(|(name, values)| (name.clone(), values[0].clone())).collect()
}

pub fn warn_of_unused_settings(choices: &Choices, methods: &[&Method]) {
    for setting in Setting::VARIANTS.iter().filter(|&&setting| !methods.iter().any(|method| method.takes(setting))) {
        for method in methods.iter().filter(|_| choices.contains_key(&setting.to_string())) {
            output::tell("note", &format!("`{}` has no use for {setting}", method.name));
        }
    }
}

fn warn_of_unused(choices: &Choices) -> Result<()> {
    let settings: Settings = typed(&params_of(choices))?;
    let method = settings.method;
    warn_of_unused_settings(choices, &[method]);
    if choices.contains_key("stage") && settings.stage() != settings.stage {
        output::tell("note", &format!("`{}` runs only in the {} stage", method.name, settings.stage()));
    }
    if choices.contains_key("primer_length") && !choices.contains_key("primer") {
        output::tell("note", "the primer is off until --primer is given");
    }
    Ok(())
}

fn parse_srgb(text: &str) -> Result<[u8; 3]> {
    Ok(scene::Srgb::try_from(text.to_owned())?.0)
}

fn parse_up(text: &str) -> Result<Up> {
    text.parse().context("up is y or z")
}

fn parse_point(text: &str) -> Result<DVec3> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    let point = numbers.and_then(|numbers| <[f64; 3]>::try_from(numbers).ok()).map(DVec3::from);
    point.filter(|point| point.is_finite()).context("a point is three numbers, such as 0,1.5,-3")
}

fn parse_fov(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|degrees| (0.01..180.0).contains(degrees))
        .context("the field of view is from 0.01 to under 180 degrees")
}
