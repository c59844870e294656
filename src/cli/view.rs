//! `vitro view`, which is also what `vitro` alone does.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::options::{DeviceOptions, PictureOptions, params_of};
use super::{Exit, output, render};
use crate::app::{self, Arrangement, Memory, NoDisplay, Rendition, Session, Tab};
use crate::description::{Kind, TechniqueFile};
use crate::experiments::Run;
use crate::gpu::NoDevice;
use crate::oit::{Method, Methods, Settings, ViewOptions};
use crate::{files, system};

#[derive(clap::Args)]
pub struct Arguments {
    /// Paint the window off screen into this picture
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// The tab to start on. A result file in place of the scene opens in Experiments, a comparison in Compare, and a shader in the editor
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true)]
    tab: Option<Tab>,
    /// In Compare: technique B, to set against that of --method [default: weighted]
    #[arg(long, value_name = "NAME|FILE.toml")]
    against: Option<String>,
    /// In Compare: how the pictures are arranged [default: wipe]
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true)]
    layout: Option<Arrangement>,
    /// In Compare: the pictures themselves, or their errors [default: picture]
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true)]
    show: Option<Rendition>,
    /// Pixels a point in a screenshot, as on a HiDPI screen
    #[arg(long, value_name = "FACTOR", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=4))]
    scale: u8,
    /// The state of a window that restarted itself
    #[arg(long, hide = true)]
    resume: Option<String>,
    #[command(flatten)]
    device: DeviceOptions,
    #[command(flatten)]
    picture: PictureOptions,
    /// Further shaders, where the first is one: more stages, or rivals
    #[arg(value_name = "SHADER")]
    shaders: Vec<PathBuf>,
}

pub fn execute(arguments: Arguments) -> Result<Exit> {
    if let Some(path) = &arguments.screenshot {
        return screenshot(arguments.session(Session::default())?, arguments.scale, path);
    }
    let memory = Memory::open();
    let session = match &arguments.resume {
        Some(json) => serde_json::from_str(json).context("the window's state could not be resumed")?,
        None => arguments.session(memory.as_ref().map(|memory| memory.stored.session()).unwrap_or_default())?,
    };
    let is_scene = session.results.is_empty()
        && session.files.is_empty()
        && !TechniqueFile::is_at(arguments.picture.scene().as_ref());
    match app::open(session, memory) {
        Ok(None) => Ok(Exit::Done),
        Ok(Some(session)) => {
            match system::restart(&["view".into(), "--resume".into(), serde_json::to_string(&session)?.into()], None)? {}
        }
        Err(error) if (error.is::<NoDisplay>() || error.is::<NoDevice>()) && app::goes_through_xwayland() => {
            match system::restart(&Vec::from_iter(std::env::args_os().skip(1)), Some("DISPLAY"))? {}
        }
        Err(error) if error.is::<NoDisplay>() && is_scene => {
            output::tell("note", &format!("{error}, so {} is rendered to a file", arguments.picture.scene()));
            let Arguments { device, picture, .. } = arguments;
            render::execute(render::Arguments { output: None, json: false, timeout: None, device, picture })
        }
        Err(error) => Err(error),
    }
}

impl Arguments {
    /// What the command line names replaces that part of `start`.
    fn session(&self, start: Session) -> Result<Session> {
        let (recipe, choices) = self.picture.single(&self.device)?;
        let (params, mut selection, methods) =
            (params_of(&choices), start.selection, Methods::with(&recipe.techniques)?);
        let source = self.picture.scene();
        let is_technique = TechniqueFile::is_at(source.as_ref());
        let names_technique = is_technique || methods.axes().iter().any(|axis| params.contains_key(&axis.name));
        if names_technique {
            selection.settings = methods.settings(&params)?;
        }
        if is_technique {
            selection.settings.method = Method::named(source)?;
        }
        selection.primer = params.get("primer").is_some_and(|primer| primer == "on");
        if let Some(length) = params.get("primer_length").and_then(|length| length.as_u64()) {
            selection.primer_length = length as u32;
        }
        let comparing = &mut selection.comparing;
        comparing.arrangement = self.layout.unwrap_or(comparing.arrangement);
        comparing.rendition = self.show.unwrap_or(comparing.rendition);
        if let Some(name) = &self.against {
            comparing.against = Settings::of(&Method::named(name)?);
        }

        let results = Vec::from_iter(app::is_result_file(source.as_ref()).then(|| source.into()));
        let subjects = [vec![source.into()], self.shaders.clone()].concat();
        if let Some(other) =
            subjects.iter().find(|path| subjects.len() > 1 && Kind::of_name(path) != Some(Kind::Shader))
        {
            bail!("{}: only shaders are opened together", other.display());
        }
        let files = Vec::from_iter(app::is_for_editor(source.as_ref()).then(|| Run { subjects, ..Run::default() }));
        let is_scene = results.is_empty() && files.is_empty();
        let options = self.picture.view_options(&choices);
        let names_view = options != ViewOptions::default();
        let names_scene = is_scene && !is_technique && self.picture.scene.is_some();
        if names_scene {
            crate::scene::check_exists(source)?;
            (selection.scene, selection.options) = (source.into(), ViewOptions::default());
        }
        let opacity = options.opacity.or(selection.options.opacity);
        let faces = options.faces.or(selection.options.faces);
        let conditions = options.conditions.over(selection.options.conditions);
        selection.options = ViewOptions { opacity, faces, conditions, ..options };
        let tab = match start.tab {
            _ if !files.is_empty() => Tab::Editor,
            _ if !is_scene => Tab::Experiments,
            _ if self.against.is_some() || self.layout.is_some() || self.show.is_some() => Tab::Compare,
            tab if tab != Tab::Compare && (names_scene || names_view || names_technique) => Tab::Transparency,
            tab => tab,
        };
        Ok(Session {
            tab: self.tab.filter(|own| files.is_empty() || *own != Tab::Experiments).unwrap_or(tab),
            any_tab: self.tab.is_none(),
            selection,
            glsl: self.device.glsl.clone(),
            reach: self.device.includes.reach()?,
            device: self.device.device,
            results,
            files,
            any_method: !is_technique && !choices.contains_key("method"),
            technique_memory: self.picture.memory,
            size: self.picture.size.first().copied(),
            ..Session::default()
        })
    }
}

fn screenshot(session: Session, scale: u8, path: &Path) -> Result<Exit> {
    render::check_png_path(path)?;
    let launched = std::time::Instant::now();
    let app::Screenshot { picture, first_at, complete_at, longest_frame, error } =
        app::screenshot(session, scale.into())?;
    for (moment, at) in [("first frame", Some(first_at)), ("complete", complete_at)] {
        at.inspect(|&at| output::tell(moment, &format!("{:.2} s after launch", (at - launched).as_secs_f64())));
    }
    output::tell("longest frame", &format!("{} ms", longest_frame.as_millis()));
    files::check_output(path)?;
    files::write(path, &files::png(&picture)?)?;
    output::tell_written(path);
    error.map_or(Ok(Exit::Done), Err)
}
