//! What `vitro run` is asked for. The command line, a post and the window all make one of these, and it makes the requests.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use serde::{Deserialize, Serialize};

use super::{fix, transparency, user};
use crate::description::post::Post;
use crate::description::{Kind, TechniqueFile, same_name};
use crate::files::{self, Reach, Texts, folder_of};
use crate::glsl::is_foreign;
use crate::gpu::ShaderFiles;
use crate::measure::{self, Amendments, Domain, Plan, Recipe, Request, parse_choices};
use crate::oit::Methods;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
pub struct Run {
    /// An experiment from `vitro list`, `all`, shaders, calls in C, an experiment file, a piglit test, Shadertoy's JSON or a post
    #[arg(required = true, value_name = "EXPERIMENT|FILE")]
    pub subjects: Vec<PathBuf>,
    /// Sweep these values of an axis in place of the default ones. For a shader, each name becomes a #define
    #[arg(long = "set", value_name = "AXIS=V1,V2")]
    pub choices: Vec<String>,
    /// Sweep these values as well
    #[arg(long = "add", value_name = "AXIS=V1,V2")]
    pub added: Vec<String>,
    /// Leave out the cases that have these values
    #[arg(long = "skip", value_name = "AXIS=V1,V2")]
    pub skipped: Vec<String>,
    /// Run only what is needed for the findings that have these words
    #[arg(long = "question", value_name = "WORDS")]
    pub questions: Vec<String>,
    /// Run as A, and with EDITED in place of FILE as B. FILE may be a built-in shader such as oit/lists/sort.glsl
    #[arg(long, num_args = 2, value_names = ["FILE", "EDITED"])]
    pub fix: Vec<PathBuf>,
    /// The same as --set size=WxH
    #[arg(long, value_name = "WxH")]
    pub size: Option<String>,
    /// Run a big-array compute shader first; --set primer=off,on compares with and without
    #[arg(long)]
    pub primer: bool,
    /// The primer's array length in vec4s [default: 2048]
    #[arg(long, value_name = "N")]
    pub primer_length: Option<String>,
    /// A small sweep with few samples
    #[arg(long)]
    pub quick: bool,
    #[command(flatten)]
    pub user: user::Options,
}

/// Where a run takes place.
#[derive(Clone, Default, PartialEq)]
pub struct Site {
    pub glsl: Option<PathBuf>,
    pub reach: Reach,
    pub device: Option<usize>,
}

/// A post's command. What names its author's folders, device or limits is read and not followed.
#[derive(Parser)]
#[command(name = "vitro run", no_binary_name = true, disable_help_flag = true)]
struct Posted {
    #[command(flatten)]
    run: Run,
    #[arg(long)]
    glsl: Option<PathBuf>,
    #[arg(short = 'o', long = "output", aliases = ["include", "device", "timeout", "budget"])]
    _passed_over: Vec<String>,
    #[arg(long = "json")]
    _json: bool,
}

impl Run {
    pub fn of(subject: impl Into<PathBuf>) -> Self {
        Self { subjects: vec![subject.into()], ..Self::default() }
    }

    /// Gives the files that it runs with. It reads no others but those within `reach`, since it may be a stranger's.
    pub fn of_post(Post { arguments, mut files }: Post, reach: &Reach) -> Result<(Self, Texts)> {
        let Posted { mut run, glsl, .. } = Posted::try_parse_from(arguments).map_err(|error| {
            anyhow!(
                "its command cannot be read: {}",
                error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")
            )
        })?;
        let built_in_name = |path: PathBuf| {
            glsl.as_ref().and_then(|folder| path.strip_prefix(folder).ok()).map_or(path.clone(), Path::to_owned)
        };
        files = files.into_iter().map(|(path, text)| (built_in_name(path), text)).collect();
        let within = reach.holding(files.clone());
        let found = |name: &str| -> Result<String> {
            let path = Path::new(name.trim());
            let is_held = within.held(path).is_some() || files.keys().any(|held| held.starts_with(path));
            if is_held || ShaderFiles::is_built_in(name) || crate::scene::is_built_in(name) || name == "builtin" {
                return Ok(name.into());
            }
            let beside = reach.includes().iter().map(|folder| folder.join(path)).find(|path| reach.has(path));
            let beside =
                beside.with_context(|| format!("its command names {name}, which is neither in it nor beside it"))?;
            Ok(beside.display().to_string())
        };
        for path in run.subjects.iter_mut().filter(|path| path.extension().is_some()).chain(&mut run.fix) {
            *path = found(&path.to_string_lossy())?.into();
        }
        run.user = user::Options { mesh: run.user.mesh.as_deref().map(found).transpose()?, memory: None, ..run.user };
        let names_files = !run.is_users();
        for choice in run.choices.iter_mut().chain(&mut run.added).filter(|_| names_files) {
            let Some((axis, values)) = choice.split_once('=') else { continue };
            let is = |name| same_name(axis.trim(), name);
            let value = |own: &str| {
                if is("scene") || is("glsl") || TechniqueFile::is_named_by(own) { found(own) } else { Ok(own.into()) }
            };
            *choice = format!(
                "{axis}={}",
                values.trim_end_matches(',').split(',').map(value).collect::<Result<Vec<_>>>()?.join(",")
            );
        }
        Ok((run, files))
    }

    /// If its subject is a post: what that holds, with this one's options laid over, and the site that has its files.
    pub fn through_post(&self, site: &Site) -> Result<Option<(Self, Site)>> {
        let [path] = &self.subjects[..] else { return Ok(None) };
        if Kind::of_name(path) != Some(Kind::Post) {
            return Ok(None);
        }
        let (text, reach) = (files::read_text(path)?, site.reach.including(folder_of(path)));
        let read = Post::read(&text, &path.join("block")).and_then(|post| Self::of_post(post, &reach));
        let (mut run, files) = read.with_context(|| path.display().to_string())?;
        let (own, axis_of) =
            (self.clone(), |choice: &String| choice.split('=').next().unwrap_or_default().trim().to_owned());
        let overridden = Vec::from_iter(own.all_choices("size").iter().map(axis_of));
        run.choices =
            run.all_choices("size").into_iter().filter(|choice| !overridden.contains(&axis_of(choice))).collect();
        for (posted, more) in [
            (&mut run.choices, own.choices),
            (&mut run.added, own.added),
            (&mut run.skipped, own.skipped),
            (&mut run.questions, own.questions),
            (&mut run.user.uniforms, own.user.uniforms),
        ] {
            posted.extend(more);
        }
        let (groups, mesh) = (own.user.groups.or(run.user.groups), own.user.mesh.or(run.user.mesh));
        let (user, fix) =
            (user::Options { groups, mesh, memory: own.user.memory, ..run.user }, [run.fix, own.fix].concat());
        let (size, primer, primer_length) = (own.size, own.primer, own.primer_length);
        let run = Self { size, primer, primer_length, quick: run.quick || own.quick, user, fix, ..run };
        Ok(Some((run, Site { reach: reach.holding(files), ..site.clone() })))
    }

    pub fn is_all(&self) -> bool {
        matches!(&self.subjects[..], [only] if only.as_os_str().eq_ignore_ascii_case("all"))
    }

    pub fn is_users(&self) -> bool {
        self.subjects.iter().all(|path| Kind::of_name(path).is_some_and(|kind| kind != Kind::Post))
    }

    /// With the flags that stand for one.
    fn all_choices(&self, size_axis: &str) -> Vec<String> {
        let primer = self.primer.then(|| "on".to_owned());
        let flags = [(size_axis, &self.size), ("primer", &primer), ("primer_length", &self.primer_length)];
        let flags = flags.into_iter().filter_map(|(axis, value)| Some(format!("{axis}={}", value.as_ref()?)));
        self.choices.iter().cloned().chain(flags).collect()
    }

    /// One for each experiment of `all`, and otherwise itself.
    pub fn each(&self) -> Result<Vec<Self>> {
        let is_plain = self.all_choices("size").is_empty()
            && [&self.added, &self.skipped, &self.questions].iter().all(|own| own.is_empty());
        ensure!(!self.is_all() || is_plain, "--set names an axis of one experiment, so it does not go with `all`");
        let of = |name: &str| Self { subjects: vec![name.into()], ..self.clone() };
        Ok(if self.is_all() { super::names().map(of).collect() } else { vec![self.clone()] })
    }

    pub fn has_pictures(&self) -> bool {
        self.is_users()
            || super::named(&self.subjects[0].to_string_lossy()).is_ok_and(|name| name == transparency::sort::NAME)
    }

    /// Reads and checks every file. `sought` gets each that was looked for.
    pub fn request(&self, site: &Site, sought: &mut Vec<PathBuf>) -> Result<Request> {
        let mut recipe = self.recipe(site, &site.reach, sought)?;
        if !self.fix.is_empty() {
            recipe = self.with_fix(recipe, site, sought)?;
        }
        self.request_for(recipe, site)
    }

    /// The same for compiling alone. Its subject may also be a technique, whose shaders do not depend on the size.
    pub fn inspection(&self, site: &Site, sought: &mut Vec<PathBuf>) -> Result<Request> {
        let request = self.of_technique(site, "160x90")?.map_or_else(|| self.request(site, sought), Ok)?;
        let command = request.command.replacen("run", "inspect", 1);
        Ok(Request { plan: request.plan.inspecting(), command, ..request })
    }

    pub fn export(&self, site: &Site) -> Result<Request> {
        let request = self.of_technique(site, "1280x720")?;
        let is_file = self.fix.is_empty() && (self.is_users() || request.is_some());
        ensure!(
            is_file,
            "only shaders, calls, experiment files and technique files can be exported, and with no --fix"
        );
        request.map_or_else(|| self.request(site, &mut Vec::new()), Ok)
    }

    /// A picture by the technique that its subject names, if it does.
    fn of_technique(&self, site: &Site, usual_size: &str) -> Result<Option<Request>> {
        let (path, name) = (&self.subjects[0], self.subjects[0].to_string_lossy());
        let is_file = TechniqueFile::is_at(path);
        if self.subjects.len() > 1 || !is_file && Methods::built_in().named(&name).is_err() {
            return Ok(None);
        }
        let file = is_file.then(|| TechniqueFile::open(path, &site.reach, self.user.memory).0).transpose()?;
        let (glsl, reach, techniques) = (site.glsl.clone(), site.reach.clone(), Vec::from_iter(file));
        let recipe = Recipe { experiment: super::RENDER.into(), glsl, reach, techniques, ..Recipe::default() };
        let mut request = self.request_for(recipe, site)?;
        let method = if is_file { &name } else { &*Methods::built_in().named(&name)?.name };
        request.choices.insert("method".into(), vec![method.into()]);
        request.choices.entry("size".into()).or_insert(vec![usual_size.into()]);
        Ok(Some(request))
    }

    fn request_for(&self, recipe: Recipe, site: &Site) -> Result<Request> {
        let axes = super::catalogue(&recipe)?.declaration().axes;
        let size_axis = axes.iter().find(|axis| axis.domain == Domain::Size).map_or("size", |axis| &axis.name);
        let (added, skipped) = (parse_choices(&axes, &self.added)?, parse_choices(&axes, &self.skipped)?);
        Ok(Request {
            recipe,
            choices: parse_choices(&axes, &self.all_choices(size_axis))?,
            amendments: Amendments { added, skipped, questions: self.questions.clone() },
            plan: if self.quick { Plan::QUICK } else { Plan::THOROUGH },
            device: site.device,
            command: self.command(site),
        })
    }

    fn recipe(&self, site: &Site, reach: &Reach, sought: &mut Vec<PathBuf>) -> Result<Recipe> {
        let recipe = Recipe { glsl: site.glsl.clone(), reach: reach.clone(), ..Recipe::default() };
        let mut noted = |files: Vec<PathBuf>| sought.extend(files);
        if self.is_users() {
            let (paths, choices, keeps_output) = (self.subjects.clone(), self.choices.clone(), !self.fix.is_empty());
            let (input, files) = user::Options { paths, choices, keeps_output, ..self.user.clone() }.open(reach);
            noted(files);
            return Ok(Recipe { experiment: user::NAME.into(), input: input?, ..recipe });
        }
        let stray = self.subjects.iter().find(|path| !Self::of(path).is_users()).unwrap_or(&self.subjects[0]);
        ensure!(
            self.subjects.len() == 1 && stray.extension().is_none(),
            "{}: vitro runs shaders (.frag, .vert, .comp, .glsl and so on), or one .toml experiment file, .c snippet, .shader_test, Shadertoy .json or .md post",
            stray.display()
        );
        let user::Options { uniforms, groups, mesh, memory, .. } = &self.user;
        let open = |name: &str| {
            let (technique, files) = TechniqueFile::open(name.as_ref(), reach, *memory);
            noted(files);
            technique
        };
        let techniques = TechniqueFile::named_in(self.choices.iter().chain(&self.added))
            .into_iter()
            .map(open)
            .collect::<Result<Vec<_>>>()?;
        ensure!(
            uniforms.is_empty() && groups.is_none() && mesh.is_none() && (memory.is_none() || !techniques.is_empty()),
            "--uniform, --groups, --mesh and --memory are for shaders and experiment files"
        );
        Ok(Recipe { experiment: super::named(&stray.to_string_lossy())?.into(), techniques, ..recipe })
    }

    fn with_fix(&self, before: Recipe, site: &Site, sought: &mut Vec<PathBuf>) -> Result<Recipe> {
        let (mut files, mut replaced, mut reach) = (Texts::new(), Texts::new(), site.reach.clone());
        for [file, edited] in self.fix.as_chunks().0 {
            let is_built_in = ShaderFiles::is_built_in(&file.to_string_lossy());
            let read = sought.iter().find(|own| files::real_path(own) == files::real_path(file));
            let name = read
                .or(is_built_in.then_some(file))
                .with_context(|| format!("--fix: this run does not read {}", file.display()))?;
            let text = site.reach.held(edited).cloned().map_or_else(|| files::read_text(edited), Ok)?;
            files.insert(edited.clone(), text.clone());
            replaced.insert(name.clone(), text);
        }
        // A held text does not bring its folder within reach, as the file that it replaces did.
        for file in sought.iter().filter(|file| site.reach.held(file).is_none() && replaced.contains_key(*file)) {
            reach = if self.subjects.contains(file) || TechniqueFile::is_at(file) {
                reach.and(folder_of(file))
            } else {
                reach
            };
        }
        let edited = Self { user: user::Options { is_edit: true, ..self.user.clone() }, ..self.clone() };
        let after = edited.recipe(site, &reach.holding(replaced.clone()), sought)?;
        let (is_of_shaders, replaced) = (replaced.keys().all(|path| !is_foreign(path)), replaced.into_keys().collect());
        let edit = fix::Edit { recipes: [before.clone(), after], files, is_of_shaders, replaced };
        Ok(Recipe {
            experiment: fix::NAME.into(),
            input: serde_json::to_value(edit)?,
            techniques: Vec::new(),
            ..before
        })
    }

    /// The command line that asks for it.
    pub fn command(&self, site: &Site) -> String {
        let text = |path: &PathBuf| path.display().to_string();
        let options: [(&str, Vec<String>); 12] = [
            ("set", self.choices.clone()),
            ("add", self.added.clone()),
            ("skip", self.skipped.clone()),
            ("question", self.questions.clone()),
            ("size", Vec::from_iter(self.size.clone())),
            ("primer-length", Vec::from_iter(self.primer_length.clone())),
            ("uniform", self.user.uniforms.clone()),
            ("groups", Vec::from_iter(self.user.groups.clone())),
            ("mesh", Vec::from_iter(self.user.mesh.clone())),
            ("memory", self.user.memory.iter().map(u32::to_string).collect()),
            ("glsl", site.glsl.iter().map(text).collect()),
            ("device", site.device.iter().map(usize::to_string).collect()),
        ];
        let includes = site.reach.includes().iter().map(text).filter(|folder| !folder.is_empty());
        let options = options.into_iter().chain([("include", includes.collect())]);
        let options =
            options.flat_map(|(name, values)| values.into_iter().flat_map(move |value| [format!("--{name}"), value]));
        let fixes = self.fix.as_chunks().0.iter().flat_map(|[file, edited]| ["--fix".into(), text(file), text(edited)]);
        let flags = [("--primer", self.primer), ("--quick", self.quick)].into_iter().filter(|(_, is_on)| *is_on);
        let words =
            self.subjects.iter().map(text).chain(options).chain(fixes).chain(flags.map(|(flag, _)| flag.into()));
        measure::command_line(["run".into()].into_iter().chain(words))
    }
}
