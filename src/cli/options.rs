//! The options that `view`, `render` and `compare` share.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use glam::{DVec3, UVec2};

use super::output;
use crate::description::TechniqueFile;
use crate::experiments::{self, RENDER};
use crate::files::Reach;
use crate::measure::{Choices, Params, Recipe, parse_choices, parse_size, text_of};
use crate::oit::{CONDITIONS, ColourBy, Faces, Method, Methods, STAGE, ViewOptions};
use crate::scene::{self, Background, BlendMode, Conditions, Emissive, ToneMap, Up};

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

    /// Reads the files among the methods that these `AXIS=V1,V2` arguments, and `--method`, name.
    pub fn techniques(
        &self,
        choices: &[String],
        method: Option<&str>,
        memory: Option<u32>,
    ) -> Result<Vec<TechniqueFile>> {
        let (mut names, reach) = (TechniqueFile::named_in(choices), self.includes.reach()?);
        names.extend(method.map(str::trim).filter(|name| TechniqueFile::is_named_by(name)));
        names.into_iter().map(|name| TechniqueFile::open(name.as_ref(), &reach, memory).0).collect()
    }
}

#[derive(Args, Clone)]
pub struct PictureOptions {
    #[arg(help = format!("A built-in scene, a scene file or a model [default: {}]", scene::DEFAULT))]
    pub scene: Option<String>,
    /// The size in pixels. `compare` takes a list
    #[arg(long, value_name = "WxH", value_parser = parse_size, value_delimiter = ',')]
    pub size: Vec<UVec2>,

    /// A technique from `vitro list`, or a technique file [default: tuned]
    #[arg(long, value_name = "NAME|FILE.toml", help_heading = "Technique")]
    method: Option<String>,
    #[arg(long, value_name = "N", help = help_for("array_size"), help_heading = "Technique")]
    array_size: Option<String>,
    #[arg(long, value_name = "NAME", help = help_for("sort"), help_heading = "Technique")]
    sort: Option<String>,
    #[arg(long, value_name = "NAME", help = help_for(STAGE), help_heading = "Technique")]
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
    /// The most that a technique file's buffers and textures may take [default: 4096]
    #[arg(long, value_name = "MIB", help_heading = "Technique")]
    pub memory: Option<u32>,

    /// Replace every material's opacity, 0 to 1. `compare` takes a list
    #[arg(long, value_name = "A", allow_negative_numbers = true, help_heading = "View")]
    opacity: Option<String>,
    /// Which sides of triangles are drawn [default: material]
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true, help_heading = "View")]
    faces: Option<Faces>,
    /// The same as --faces front
    #[arg(long, conflicts_with = "faces", help_heading = "View")]
    cull: bool,
    /// Where surfaces get their colours [default: material]
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true, alias = "color-by", help_heading = "View")]
    colour_by: Option<ColourBy>,
    /// The model's up axis
    #[arg(long, value_name = "y|z", value_parser = parse_up, help_heading = "View")]
    up: Option<Up>,
    /// The background in sRGB, or none for a transparent one
    #[arg(long, value_name = "RRGGBB|none", value_parser = parse_background, help_heading = "View")]
    background: Option<Background>,
    /// The camera's position in the model's coordinates
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, help_heading = "View")]
    eye: Option<DVec3>,
    /// The point that the camera looks at
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, help_heading = "View")]
    target: Option<DVec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = parse_fov, allow_negative_numbers = true, help_heading = "View")]
    fov: Option<f64>,

    /// Samples in each pixel: 1, 2, 4 or 8. `compare` takes a list
    #[arg(long, value_name = "N", help_heading = "Conditions")]
    msaa: Option<String>,
    /// Further lights for each fragment, up to 1024. `compare` takes a list
    #[arg(long, value_name = "N", help_heading = "Conditions")]
    shading: Option<String>,
    /// Each stop doubles the light
    #[arg(long, value_name = "STOPS", allow_negative_numbers = true, help_heading = "Conditions")]
    exposure: Option<f32>,
    /// What becomes of light beyond white [default: none]
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true, alias = "tonemap", help_heading = "Conditions")]
    tone_map: Option<ToneMap>,
    /// Replace every transparent material's emission, in linear light
    #[arg(long, value_name = "R,G,B", value_parser = parse_emissive, help_heading = "Conditions")]
    emissive: Option<Emissive>,
    /// Replace every transparent material's blend mode
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true, help_heading = "Conditions")]
    blend: Option<BlendMode>,
    /// The side of a point [default: 3]
    #[arg(long, value_name = "PIXELS", allow_negative_numbers = true, help_heading = "Conditions")]
    point_size: Option<f32>,
    /// The width of a line [default: 1]
    #[arg(long, value_name = "PIXELS", allow_negative_numbers = true, help_heading = "Conditions")]
    line_width: Option<f32>,
}

impl PictureOptions {
    pub fn scene(&self) -> &str {
        self.scene.as_deref().unwrap_or(scene::DEFAULT)
    }

    /// One value for each of the `render` experiment's axes that the user named.
    pub fn single(&self, device: &DeviceOptions) -> Result<(Recipe, Choices)> {
        let (recipe, choices) = self.sweeping(RENDER, device, [])?;
        for (name, values) in &choices {
            ensure!(values.len() == 1, "a picture takes one value for `{name}`; `vitro compare` takes several");
        }
        let methods = Methods::with(&recipe.techniques)?;
        warn_of_unused(&choices, &methods, &[methods.settings(&params_of(&choices))?.method.name.as_str().into()]);
        if choices.contains_key("primer_length") && !choices.contains_key("primer") {
            output::tell("note", "the primer is off until --primer is given");
        }
        Ok((recipe, choices))
    }

    /// The experiment, and the values that the user named on its axes, with further `AXIS=V1,V2` arguments.
    pub fn sweeping(
        &self,
        experiment: &str,
        device: &DeviceOptions,
        further: impl IntoIterator<Item = String>,
    ) -> Result<(Recipe, Choices)> {
        // From the smallest, which is how charts then show them.
        let mut sizes = self.size.clone();
        sizes.sort_by_key(|size| size.as_u64vec2().element_product());
        let sizes = Vec::from_iter(sizes.iter().map(|size| format!("{}x{}", size.x, size.y)));
        let flags = [
            ("method", self.method.clone()),
            ("array_size", self.array_size.clone()),
            ("sort", self.sort.clone()),
            ("stage", self.stage.clone()),
            ("primer", self.primer.then(|| "on".into())),
            ("primer_length", self.primer_length.clone()),
            ("opacity", self.opacity.clone()),
            ("msaa", self.msaa.clone()),
            ("shading", self.shading.clone()),
            ("size", Some(sizes.join(",")).filter(|sizes| !sizes.is_empty())),
        ];
        let settings = Vec::from_iter(self.settings.iter().cloned().chain(further));
        let techniques = device.techniques(&settings, self.method.as_deref(), self.memory)?;
        let recipe = Recipe { experiment: experiment.into(), techniques, ..device.recipe()? };
        let axes = experiments::catalogue(&recipe)?.declaration().axes;
        let mut choices = parse_choices(&axes, &settings)?;
        for axis in &axes {
            if let Some((_, Some(text))) = flags.iter().find(|(name, _)| *name == axis.name) {
                let is_list = axis.name == "size" || CONDITIONS.contains(&&*axis.name) && experiment != RENDER;
                ensure!(
                    !is_list || axis.name != "opacity" || !is_decimal_comma(text),
                    "`{text}` may be one number or a list: write decimals with a point"
                );
                for text in text.split(|letter| is_list && letter == ',') {
                    choices.entry(axis.name.clone()).or_default().push(axis.parse(text)?);
                }
            }
        }
        self.view_options(&choices).conditions.check()?;
        choices.entry("scene".into()).or_default().push(self.scene().into());
        Ok((Recipe { input: serde_json::to_value(self.view_options(&choices))?, ..recipe }, choices))
    }

    pub fn view_options(&self, choices: &Choices) -> ViewOptions {
        let Self { up, background, eye, target, fov: fov_degrees, .. } = *self;
        let opacity = choices.get("opacity").and_then(|values| values[0].as_f64()).map(|opacity| opacity as f32);
        let (faces, colour_by) = (self.cull.then_some(Faces::Front).or(self.faces), self.colour_by);
        let whole =
            |name: &str, flag: &Option<String>| Some(choices.get(name).filter(|_| flag.is_some())?[0].as_u64()? as u32);
        let Self { exposure, tone_map, point_size, line_width, blend, emissive, .. } = *self;
        let (msaa, shading, clear) =
            (whole("msaa", &self.msaa), whole("shading", &self.shading), background.map(|own| own.0.is_none()));
        let conditions =
            Conditions { msaa, shading, exposure, tone_map, point_size, line_width, blend, emissive, clear };
        let background = background.and_then(|own| own.0);
        ViewOptions {
            opacity,
            faces,
            colour_by,
            conditions,
            up,
            background,
            eye,
            target,
            fov_degrees,
            ..ViewOptions::default()
        }
    }
}

pub fn params_of(choices: &Choices) -> Params {
    choices.iter().map(|(name, values)| (name.clone(), values[0].clone())).collect()
}

/// Some settings have a flag of their own, which is the same as `--set`.
fn help_for(setting: &str) -> String {
    let axis = Methods::built_in().axes().into_iter().find(|axis| axis.name == setting).unwrap_or_default();
    format!("{}. Takes {} [default: {}]", axis.about, axis.accepted(), text_of(&axis.default))
}

/// Of settings that none of the `entered` methods takes.
pub fn warn_of_unused(choices: &Choices, methods: &Methods, entered: &[serde_json::Value]) {
    let entered = Vec::from_iter(methods.iter().filter(|method| entered.iter().any(|name| *name == *method.name)));
    let settings = choices.iter().filter(|(name, _)| methods.iter().any(|method| method.axis(name).is_some()));
    for (name, values) in settings.filter(|(name, _)| entered.iter().all(|method| method.axis(name).is_none())) {
        for Method { name: method, stage, .. } in entered.iter().map(|method| &***method) {
            match name.as_str() {
                STAGE if values.iter().all(|value| value == stage) => {}
                STAGE => output::tell("note", &format!("`{method}` runs only in the {stage} stage")),
                _ => output::tell("note", &format!("`{method}` has no use for {name}")),
            }
        }
    }
}

/// As in `0,5`. A list of opacities has no use for a whole number after a zero.
fn is_decimal_comma(text: &str) -> bool {
    text.strip_prefix("0,").is_some_and(|rest| rest.parse::<u32>().is_ok())
}

fn parse_background(text: &str) -> Result<Background> {
    text.to_owned().try_into()
}

fn parse_emissive(text: &str) -> Result<Emissive> {
    Vec::from_iter(text.split(',').map(|level| level.trim().parse().unwrap_or(f32::NAN))).try_into()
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
