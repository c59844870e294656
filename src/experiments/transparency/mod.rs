//! Transparency as an experiment: `render` measures one case and keeps its picture, `compare` measures
//! every technique with its error, and `oit-sort` sweeps the exact ones.

mod case;
mod comparison;
mod cuda;
mod sort_findings;

use anyhow::{Context, Result};
use indexmap::IndexSet;
use serde::Deserialize;
use strum::VariantArray;

pub use self::comparison::{TURN, conclude, technique_of};
use super::Primer;
use crate::files::Reach;
use crate::gpu::{Compiler, ShaderFiles};
use crate::kernel::Api;
use crate::measure::{
    Axis, Case, Chart, ChartKind, Declaration, Experiment, Finding, Grid, Metric, Params, Recipe, Record,
};
use crate::measure::{Domain, Review, Scale, Sweep, Work, api_axis, parse_size, typed, usage_metrics};
use crate::oit::{ARRAY_SIZES, METHODS, ResolveStage, Setting, Settings, Sort, Storage, View, ViewOptions};
use crate::oit::{FRAMES, LAYERS, MOMENT_COUNTS, PASS_LIMITS, SAMPLE_COUNTS, Weight};
use crate::scene::{self, Camera, Projection};

pub const RENDER: &str = "render";
pub const COMPARE: &str = "compare";
pub const OIT_SORT: &str = "oit-sort";
const BUILT_IN_SHADERS: &str = "builtin";

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Setup {
    #[serde(default)]
    api: Api,
    #[serde(default)]
    storage: Storage,
    scene: String,
    #[serde(flatten)]
    settings: Settings,
    #[serde(flatten)]
    primer: Primer,
    size: String,
    opacity: Option<f32>,
    glsl: String,
    turn: Option<f64>,
    #[serde(skip)]
    reach: Reach,
}

impl Setup {
    fn shader_files(&self) -> Result<ShaderFiles> {
        ShaderFiles::new((self.glsl != BUILT_IN_SHADERS).then_some(self.glsl.as_ref()), &self.reach)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Render,
    Compare,
    Sort,
}

struct Transparency {
    purpose: Purpose,
    options: ViewOptions,
    /// The value of the `glsl` axis unless the user sets it.
    glsl: String,
    reach: Reach,
}

pub fn render(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Transparency::make(Purpose::Render, recipe)
}

pub fn compare(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Transparency::make(Purpose::Compare, recipe)
}

pub fn oit_sort(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Transparency::make(Purpose::Sort, recipe)
}

impl Transparency {
    /// The recipe's input, if any, is the [`ViewOptions`].
    fn make(purpose: Purpose, recipe: &Recipe) -> Result<Box<dyn Experiment>> {
        let options = Option::<ViewOptions>::deserialize(&recipe.input)?.unwrap_or_default();
        let glsl = recipe.glsl.as_ref().map_or(BUILT_IN_SHADERS.into(), |folder| folder.display().to_string());
        Ok(Box::new(Self { purpose, options, glsl, reach: recipe.reach.clone() }))
    }

    fn setup(&self, params: &Params) -> Result<Setup> {
        Ok(Setup { reach: self.reach.clone(), ..typed(params)? })
    }

    fn options_for(&self, setup: &Setup) -> ViewOptions {
        ViewOptions { opacity: setup.opacity, ..self.options.clone() }
    }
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
    entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

fn axes() -> Vec<Axis> {
    let defaults = Settings::default();
    let scenes: Vec<String> = scene::built_in().into_iter().map(|(name, _)| name).collect();
    let methods: Vec<&str> = METHODS.iter().map(|method| method.name).collect();
    let colours = METHODS.iter().map(|method| (method.name.to_owned(), method.colour)).collect();
    let array_sizes = [8, 16, 32, 64, 128, 256, 512, 1024];
    let mut axes = vec![
        Axis::text("scene", "A built-in scene, a scene file or a model", &scenes),
        Axis { colours, ..Axis::choice("method", "The transparency technique", &methods) },
        Axis::choice("stage", "The shader stage that sorts and blends", ResolveStage::VARIANTS),
        Axis::choice("sort", "How the local array is sorted", Sort::VARIANTS),
        Axis::integer(
            "array_size",
            "The largest local array; a deeper pixel keeps its nearest",
            ARRAY_SIZES,
            &array_sizes,
        )
        .with_default(defaults.array_size)
        .with_unit("fragments"),
    ];
    axes.extend(inexact_axes(defaults));
    axes.extend(Primer::axes());
    axes.extend([
        Axis::integer(
            "memory_mib",
            "The most that stored fragments may take; past it a frame is drawn in parts",
            1..=2047,
            &[256, defaults.memory_mib],
        )
        .with_default(defaults.memory_mib)
        .with_unit("MiB"),
        Axis::size("size", "The picture's size", &["1920x1080", "960x540", "160x90"]),
        Axis::number("opacity", "Replaces every material's opacity", 0.0..=1.0, &[]),
        Axis::text(
            "glsl",
            "Whose shaders: ours, or a folder that `vitro shaders` wrote and you edited",
            &[BUILT_IN_SHADERS],
        ),
    ]);
    axes
}

fn inexact_axes(defaults: Settings) -> [Axis; 6] {
    let one_of = |name, about, values| Axis { domain: Domain::Choice, ..Axis::integer(name, about, 0..=0, values) };
    [
        Axis::integer(
            "pass_limit",
            "The most passes of depth peeling; 0 peels until nothing is left",
            PASS_LIMITS,
            &[0, 4, 16],
        )
        .with_default(defaults.pass_limit),
        Axis::integer("layers", "How many layers k-buffer and mlab keep apart", LAYERS, &[2, 4, 8, 16])
            .with_default(defaults.layers),
        Axis::choice("weight", "The weight function of weighted, by its equation in the paper", Weight::VARIANTS)
            .with_default(defaults.weight.to_string()),
        one_of("moments", "How many power moments a pixel keeps", MOMENT_COUNTS).with_default(defaults.moments),
        one_of("samples", "Stochastic samples a pixel and frame", SAMPLE_COUNTS).with_default(defaults.samples),
        Axis::integer("frames", "Stochastic frames in one picture; the time is that of them all", FRAMES, &[1, 4, 16])
            .with_default(defaults.frames),
    ]
}

fn metrics(purpose: Purpose) -> Vec<Metric> {
    let mut metrics = vec![
        Metric::new("fragments", "", "Transparent fragments that no opaque surface hides").headline(),
        Metric::new("deepest", "", "The most fragments in one pixel").headline(),
        Metric::new("truncated_pixels", "", "Pixels with more fragments than the array or the pass limit takes"),
        Metric::new("gpu_bytes", "bytes", "Video memory for the frame, without the scene itself").headline(),
        Metric::new("parts", "", "Into how many parts the frame was split to fit in memory"),
        Metric::new("checked_pixels", "", "Pixels sorted and blended again on the CPU"),
        Primer::metric(),
    ];
    if purpose == Purpose::Compare {
        // The scene's own figures are the same for every technique.
        metrics.iter_mut().for_each(|metric| metric.headline = metric.name == "gpu_bytes");
        metrics.extend(comparison::metrics());
    }
    if purpose == Purpose::Sort {
        metrics.extend(usage_metrics());
    }
    metrics
}

impl Experiment for Transparency {
    fn declaration(&self) -> Declaration {
        let (name, question) = match self.purpose {
            Purpose::Render => (RENDER, "How long does each pass of this picture take?"),
            Purpose::Compare => (
                COMPARE,
                "What does each transparency technique cost on this view, and how far is it from the exact picture? \
                 Pixels have one sample each: there is no antialiasing.",
            ),
            Purpose::Sort => (
                OIT_SORT,
                "Do local arrays slow real work? What does sorting per-pixel linked lists cost, what does an oversized \
                 array add, and how much of that do better methods win back?",
            ),
        };
        let (mut axes, mut split_by) = (axes(), vec!["scene".into(), "stage".into()]);
        if self.purpose == Purpose::Compare {
            axes.push(
                Axis::number(TURN, "How far the camera is turned about its target", 0.0..=360.0, &[])
                    .with_unit("degrees"),
            );
            split_by.clear();
        }
        let by_case = Chart { title: "Frame time by pass".into(), kind: ChartKind::Bars, split_by, ..Chart::default() };
        let mut charts = vec![by_case];
        if self.purpose == Purpose::Sort {
            axes.extend([
                api_axis(&[Api::Cuda]),
                Axis::choice("storage", "Where CUDA keeps the array", Storage::VARIANTS),
            ]);
            charts.push(cuda::chart());
        }
        Declaration { name: name.into(), question: question.into(), axes, metrics: metrics(self.purpose), charts }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let main = Grid::default().with("glsl", [self.glsl.as_str()]);
        if self.purpose == Purpose::Render {
            return Sweep { main, sides: Vec::new() };
        }
        if self.purpose == Purpose::Compare {
            let sizes = if scale.software { ["480x270", "160x90"] } else { ["1920x1080", "960x540"] };
            let main = main.with("method", METHODS.iter().map(|method| method.name));
            let main =
                main.with("moments", MOMENT_COUNTS.iter().copied()).with("size", [sizes[usize::from(scale.quick)]]);
            return Sweep { main, sides: Vec::new() };
        }
        let stages: &[&str] = if scale.quick { &["fragment"] } else { &["fragment", "compute"] };
        let scenes: &[&str] = if scale.quick { &["spheres"] } else { &["spheres", "hair"] };
        let main = main
            .with("scene", scenes.iter().copied())
            .with("method", ["lists", "bma", "rbs", "tuned"])
            .with("stage", stages.iter().copied())
            .with("size", [if scale.software { "160x90" } else { "1920x1080" }]);
        let lists = || Grid::default().with("method", ["lists"]).with("stage", ["fragment"]);
        let fitting = lists().with("stage", stages.iter().copied()).with("scene", ["spheres"]).with("array_size", [64]);
        let primed = lists().with("scene", ["spheres"]).with("primer", ["on"]);
        let deep = lists().with("method", ["lists", "rbs"]).with("scene", ["hair"]);
        let sides = vec![fitting, primed, deep];
        Sweep { main, sides: [sides, cuda::side_questions(scale)].concat() }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        match typed::<Setup>(params)?.api {
            Api::Glsl => drop(params.shift_remove("storage")),
            // It has one stage, and the primer is a shader.
            _ => params.extend([("stage".into(), "compute".into()), ("primer".into(), "off".into())]),
        }
        let Setup { settings, primer, .. } = typed(params)?;
        params["stage"] = settings.stage().to_string().into();
        for setting in Setting::VARIANTS.iter().filter(|&&setting| !settings.method.takes(setting)) {
            params.shift_remove(&setting.to_string());
        }
        params.retain(|axis, _| axis != "primer_length" || primer.is_on());
        Ok(())
    }

    fn review(&self, cases: &[Params]) -> Result<Review> {
        let setups = cases.iter().map(|params| self.setup(params)).collect::<Result<Vec<Setup>>>()?;
        let mut review = Review { warnings: Vec::new(), work: vec![Work::new(); cases.len()] };
        // One scene in memory at a time.
        for source in IndexSet::<&String>::from_iter(setups.iter().map(|setup| &setup.scene)) {
            let (scene, mut notes) = (scene::load(source, &self.reach)?, None);
            let identity = scene::identity(source, &scene);
            for (setup, work) in setups.iter().zip(&mut review.work).filter(|(setup, _)| setup.scene == *source) {
                let options = self.options_for(setup);
                let view = options.view_of(&scene, parse_size(&setup.size)?).with_context(|| source.clone())?;
                notes.get_or_insert_with(|| options.notes_on(&scene));
                *work = work_of(&identity, &view, &setup.shader_files()?);
            }
            review.warnings.extend(notes.into_iter().flatten());
        }
        Ok(review)
    }

    fn sharing_key(&self, params: &Params) -> Option<String> {
        let Setup { settings, primer, turn, .. } = typed(params).ok()?;
        let leaves_driver_alone = settings.depth_limit().is_none() && !primer.is_on();
        (self.purpose == Purpose::Compare && leaves_driver_alone).then(|| format!("{turn:?}"))
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let setup = self.setup(params)?;
        if setup.api == Api::Cuda {
            return Ok(Box::new(cuda::CudaCase::new(compiler, &setup, &self.options_for(&setup))?));
        }
        Ok(Box::new(case::FrameCase::new(compiler, &setup, &self.options_for(&setup), self.purpose)?))
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        match self.purpose {
            // A comparison is concluded once its viewpoints are merged.
            Purpose::Render | Purpose::Compare => Vec::new(),
            Purpose::Sort => sort_findings::of(record),
        }
    }
}
