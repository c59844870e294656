//! What the three experiments share: a case is one technique on one view of a scene.

use std::rc::Rc;

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::Value;

use super::errors::{self, ExactPictures};
use crate::experiments::Primer;
use crate::files::Reach;
use crate::gpu::ShaderFiles;
use crate::measure::{Axis, Chart, ChartKind, Domain, Grid, Metric, Params, Recipe, Review, Work, parse_size, typed};
use crate::oit::{ColourBy, Method, Methods, Settings, View, ViewOptions, check_shader_folder};
use crate::scene::conditions::{MOST_LIGHTS, SAMPLE_COUNTS};
use crate::scene::{self, Camera, Conditions, Projection, Scene};

pub const BUILT_IN_SHADERS: &str = "builtin";
/// The axis that turns the camera about its target.
pub const TURN: &str = "turn";

pub struct Frames {
    pub methods: Methods,
    options: ViewOptions,
    /// The value of the `glsl` axis unless the user sets it.
    glsl: String,
    pub reach: Reach,
    pub exact: Rc<ExactPictures>,
    pub keeps_pictures: bool,
}

/// A case, apart from its technique.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Setup {
    pub scene: String,
    #[serde(flatten)]
    pub primer: Primer,
    pub size: String,
    pub opacity: Option<f32>,
    pub glsl: String,
    pub turn: Option<f64>,
    /// Those that are axes.
    #[serde(skip)]
    pub conditions: Conditions,
}

impl Frames {
    /// The recipe's input, if any, is the [`ViewOptions`].
    pub fn new(recipe: &Recipe) -> Result<Self> {
        Ok(Self {
            methods: Methods::with(&recipe.techniques)?,
            options: Option::<ViewOptions>::deserialize(&recipe.input)?.unwrap_or_default(),
            glsl: recipe.glsl.as_ref().map_or(BUILT_IN_SHADERS.into(), |folder| folder.display().to_string()),
            reach: recipe.reach.clone(),
            exact: Rc::default(),
            keeps_pictures: recipe.keeps_pictures,
        })
    }

    pub fn axes(&self) -> Vec<Axis> {
        let scenes: Vec<String> = scene::built_in().into_iter().map(|(name, _)| name).collect();
        let mut axes = vec![Axis::text("scene", "A built-in scene, a scene file or a model", &scenes)];
        axes.extend(self.methods.axes());
        axes.extend(Primer::axes());
        axes.extend([
            Axis::size("size", "The picture's size", &["1920x1080", "960x540", "160x90"]),
            Axis::number("opacity", "Replaces every material's opacity", 0.0..=1.0, &[]),
            Axis::text(
                "glsl",
                "Whose shaders: ours, or a folder that `vitro shaders` wrote and you edited",
                &[BUILT_IN_SHADERS],
            ),
        ]);
        let msaa = Axis::integer("msaa", "Samples in each pixel", 1..=8, &SAMPLE_COUNTS);
        let shading = Axis::integer("shading", "Further lights for each fragment", 0..=MOST_LIGHTS, &[0, 16, 64])
            .with_unit("lights");
        let conditions =
            [Axis { domain: Domain::Choice, ..msaa }, shading].into_iter().filter(|axis| !self.is_setting(&axis.name));
        // Unless it is set, the scene decides.
        axes.extend(conditions.map(|axis| Axis { default: Value::Null, ..axis }));
        axes
    }

    /// A user's technique may have a setting with the name of a condition.
    fn is_setting(&self, name: &str) -> bool {
        self.methods.iter().any(|method| method.axis(name).is_some())
    }

    pub fn setup(&self, params: &Params) -> Result<Setup> {
        let whole = |name| Some(params.get(name).filter(|_| !self.is_setting(name))?.as_u64()? as u32);
        Ok(Setup {
            conditions: Conditions { msaa: whole("msaa"), shading: whole("shading"), ..Conditions::default() },
            ..typed(params)?
        })
    }

    /// A user's technique has errors wherever it runs, since nothing else checks it.
    pub fn metrics(&self, all_have_errors: bool) -> Vec<Metric> {
        let mut metrics = vec![
            Metric::new("fragments", "", "Transparent fragments that no opaque surface hides").headline(),
            Metric::new("deepest", "", "The most fragments in one pixel").headline(),
            Metric::new("truncated_pixels", "", "Pixels with more fragments than the array or the pass limit takes"),
            Metric::new("gpu_bytes", "bytes", "Video memory for the frame, without the scene itself").headline(),
            Metric::new("parts", "", "Into how many parts the frame was split to fit in memory"),
            Metric::new("checked_pixels", "", "Pixels sorted and blended again on the CPU"),
            Primer::metric(),
        ];
        if all_have_errors || self.methods.iter().any(|method| method.is_users()) {
            metrics.extend(errors::metrics());
        }
        metrics
    }

    pub fn chart(split_by: &[&str]) -> Chart {
        let split_by = split_by.iter().map(ToString::to_string).collect();
        Chart { title: "Frame time by pass".into(), kind: ChartKind::Bars, split_by, ..Chart::default() }
    }

    pub fn grid(&self) -> Grid {
        Grid::default().with("glsl", [self.glsl.as_str()])
    }

    /// Leaves a case the settings that its technique takes, with that technique's own defaults.
    pub fn simplify(&self, params: &mut Params) -> Result<()> {
        let (own, is_primed) = (self.methods.settings(params)?.params(), typed::<Primer>(params)?.is_on());
        let is_others = |name: &String| !own.contains_key(name) && self.is_setting(name);
        params.retain(|name, _| !is_others(name) && (name != "primer_length" || is_primed));
        params.extend(own);
        Ok(())
    }

    pub fn review(&self, cases: &[Params]) -> Result<Review> {
        let setups = cases.iter().map(|case| self.setup(case)).collect::<Result<Vec<Setup>>>()?;
        let mut review = Review { work: vec![Work::new(); cases.len()], ..Review::default() };
        for setup in IndexMap::<_, _>::from_iter(setups.iter().map(|setup| (&setup.glsl, setup))).values() {
            review.files.extend(self.shader_files(setup)?.edits());
        }
        let users = self.methods.iter().filter(|method| method.is_users());
        review.files.extend(users.flat_map(|method| &method.file).flat_map(|file| file.texts()));
        // One scene in memory at a time.
        for source in IndexSet::<&String>::from_iter(setups.iter().map(|setup| &setup.scene)) {
            let (scene, mut notes) = (scene::load(source, &self.reach)?, None);
            let identity = scene::identity(source, &scene);
            for (index, setup) in setups.iter().enumerate().filter(|(_, setup)| setup.scene == *source) {
                let view = self
                    .options_for(setup)
                    .view_of(&scene, parse_size(&setup.size)?)
                    .with_context(|| source.clone())?;
                notes.get_or_insert_with(|| self.options_for(setup).notes_on(&scene));
                review.work[index] = work_of(&identity, &view, &self.shader_files(setup)?);
                let conditions = view.conditions.texts().filter(|(name, _)| !cases[index].contains_key(*name));
                review.work[index].extend(conditions.map(|(name, value)| (name.to_owned(), value)));
                review.work[index].extend(work_of_file(&self.methods.settings(&cases[index])?, &cases[index])?);
            }
            review.warnings.extend(notes.into_iter().flatten());
        }
        Ok(review)
    }

    pub fn shader_files(&self, setup: &Setup) -> Result<ShaderFiles> {
        let files = ShaderFiles::new((setup.glsl != BUILT_IN_SHADERS).then_some(setup.glsl.as_ref()), &self.reach)?;
        check_shader_folder(&files).map(|()| files)
    }

    pub fn view_of(&self, scene: &Scene, setup: &Setup) -> Result<View> {
        let mut view = self.options_for(setup).view_of(scene, parse_size(&setup.size)?)?;
        if let Some(degrees) = setup.turn.filter(|&degrees| degrees != 0.0) {
            view.camera.orbit(glam::DVec2::new(-degrees.to_radians(), 0.0));
        }
        Ok(view)
    }

    fn options_for(&self, setup: &Setup) -> ViewOptions {
        ViewOptions {
            opacity: setup.opacity,
            conditions: setup.conditions.over(self.options.conditions),
            ..self.options.clone()
        }
    }
}

/// A user's technique is the same under any spelling of its path. This also refuses one that does not fit its case.
fn work_of_file(settings: &Settings, case: &Params) -> Result<Work> {
    let method: &Method = &settings.method;
    let Some(file) = method.file.as_ref().filter(|_| method.is_users()) else { return Ok(Work::new()) };
    let description = file.description()?;
    crate::description::plan::Plan::new(&description, case).map_err(|error| description.explain(error))?;
    Ok(Work::from([("method".into(), method.short_name().into())]))
}

/// The background is left out, since it changes no work.
fn work_of(scene: &str, view: &View, files: &ShaderFiles) -> Work {
    let Camera { eye, target, up, projection } = view.camera;
    // Single precision hides the last bits, in which systems' sines differ.
    let point = |point: glam::DVec3| point.to_array().map(|part| (part as f32 + 0.0).to_string()).join(",");
    let folder = files.folder().and_then(|folder| Some(folder.canonicalize().ok()?.file_name()?.to_owned()));
    let entries = [
        ("scene", scene.to_owned()),
        ("glsl", folder.map_or(BUILT_IN_SHADERS.into(), |name| format!("the folder {}", name.display()))),
        ("eye", point(eye)),
        ("target", point(target)),
        ("up", point(up)),
        match projection {
            Projection::Perspective { vertical_fov_degrees } => ("fov", (vertical_fov_degrees as f32).to_string()),
            Projection::Orthographic { half_height } => ("half_height", (half_height as f32).to_string()),
        },
        ("faces", view.faces.to_string()),
    ];
    let styles = |key, styles: &scene::PartStyles| {
        let each = Vec::from_iter(styles.iter().map(|(name, style)| format!("{name} {}", serde_json::json!(style))));
        (!each.is_empty()).then(|| (key, each.join(", ")))
    };
    let unusual = [
        (view.colour_by != ColourBy::default()).then(|| ("colour_by", view.colour_by.to_string())),
        styles("parts", &view.parts),
        styles("materials", &view.materials),
    ];
    entries.into_iter().chain(unusual.into_iter().flatten()).map(|(name, value)| (name.to_owned(), value)).collect()
}
