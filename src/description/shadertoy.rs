//! Reads what Shadertoy exports as JSON, and writes it out as an experiment file with a file for each of its tabs.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{KEEPS_ALPHA, text_of};
use crate::files::Texts;

const MOST_PASSES: usize = 16;

#[derive(Deserialize)]
struct Shader {
    #[serde(default)]
    info: Value,
    renderpass: Vec<Value>,
}

#[derive(Deserialize)]
struct Pass {
    #[serde(default)]
    name: String,
    #[serde(rename = "type", default)]
    kind: String,
    code: String,
    #[serde(default)]
    inputs: Vec<Input>,
    #[serde(default)]
    outputs: Vec<Value>,
}

#[derive(Deserialize)]
struct Input {
    #[serde(default)]
    id: Value,
    #[serde(rename = "type", alias = "ctype")]
    kind: String,
    #[serde(default, alias = "src")]
    filepath: String,
    channel: u8,
    #[serde(default)]
    sampler: Value,
}

pub struct Lowered {
    pub experiment: String,
    /// By the names that the experiment has for them.
    pub shaders: Texts,
    warnings: Vec<String>,
}

/// `find` gives the name under which the experiment can read an image, if there is such a file.
pub fn lower(json: &str, mut find: impl FnMut(&str) -> Option<String>) -> Result<Lowered> {
    let Shader { info, renderpass } = only_shader(serde_json::from_str(json).context("it is not JSON")?)?;
    ensure!(renderpass.len() <= MOST_PASSES, "it has more than {MOST_PASSES} passes");
    let read = |(place, pass)| Pass::deserialize(pass).with_context(|| format!("in `renderpass[{place}]`"));
    let mut passes: Vec<Pass> = renderpass.iter().enumerate().map(read).collect::<Result<_>>()?;
    let mut lowered = Lowered { experiment: String::new(), shaders: Texts::new(), warnings: Vec::new() };
    // Shadertoy runs them in the order of their letters.
    passes.sort_by_key(|pass| (pass.kind != "common", pass.kind == "image", pass.name.chars().last()));
    for pass in passes.extract_if(.., |pass| !["common", "buffer", "image"].contains(&pass.kind.as_str())) {
        lowered.warnings.push(format!("vitro does not run the {} pass `{}`.", pass.kind, pass.name));
    }
    ensure!(passes.iter().filter(|pass| pass.kind == "image").count() == 1, "it needs one pass of the type `image`");
    for pass in &mut passes {
        let letters = String::from_iter(pass.name.chars().filter(char::is_ascii_alphanumeric));
        let name = if pass.kind == "buffer" && !letters.is_empty() {
            letters
        } else {
            pass.kind[..1].to_uppercase() + &pass.kind[1..]
        };
        let file = super::post::free_name(&Path::new(&name).with_extension("glsl"), &lowered.shaders);
        pass.name = file.file_stem().unwrap_or_default().to_string_lossy().into();
        lowered.shaders.insert(file, crate::text::with_plain_lines(pass.code.as_bytes()));
    }
    let mut tables = String::new();
    for pass in passes.iter().filter(|pass| pass.kind != "common") {
        tables += &lowered.pass(pass, &passes, &mut find)?;
    }
    let question = format!("How long does a frame of {} take?", info["name"].as_str().unwrap_or("this shader"));
    let warnings = String::from_iter(lowered.warnings.iter().map(|warning| format!("    {},\n", quoted(warning))));
    let warnings = if warnings.is_empty() { warnings } else { format!("warnings = [\n{warnings}]\n") };
    let head = format!("format = 1\nquestion = {}\n{warnings}frames = 60\n", quoted(&question));
    Ok(Lowered { experiment: head + &tables, ..lowered })
}

/// The site's export, its API and its list of a user's shaders each wrap it in their own way.
fn only_shader(mut document: Value) -> Result<Shader> {
    if let Some(key) = ["Shader", "shaders"].into_iter().find(|key| document.get(key).is_some()) {
        document = document[key].take();
    }
    if let Some(shaders) = document.as_array_mut() {
        ensure!(shaders.len() == 1, "it holds {} shaders, and vitro runs one at a time", shaders.len());
        document = shaders.remove(0);
    }
    if document.get("cases").is_some() {
        bail!("it is a result, which `vitro report` and the window show");
    }
    serde_json::from_value(document).context("it is not a shader from Shadertoy")
}

fn quoted(text: &str) -> toml::Value {
    text.into()
}

impl Lowered {
    /// Its table, and those of its textures.
    fn pass(&mut self, pass: &Pass, all: &[Pass], find: &mut impl FnMut(&str) -> Option<String>) -> Result<String> {
        let (name, mut textures, mut keys) = (&pass.name, String::new(), String::new());
        let mut before =
            Vec::from_iter(all.iter().filter(|own| own.kind == "common").map(|own| format!("{}.glsl", own.name)));
        if pass.kind == "buffer" {
            write!(
                textures,
                "\n[texture.{name}]\nformat = \"rgba32f\"\n\n[texture.{name}-next]\nformat = \"rgba32f\"\n"
            )?;
            write!(keys, "target = \"{name}-next\"\nswap = [\"{name}\", \"{name}-next\"]\n")?;
            before.push(format!("#define {KEEPS_ALPHA}\n"));
        }
        let is_named = |channel: &str| {
            all.iter().any(|own| (own.kind == "common" || own.name == *name) && own.code.contains(channel))
        };
        for number in 0..4 {
            let (channel, input) =
                (format!("iChannel{number}"), pass.inputs.iter().find(|input| input.channel == number));
            if input.is_none() && !is_named(&channel) {
                continue;
            }
            let setting =
                |key: &str, usual: &str| input.and_then(|own| own.sampler.get(key)).map_or(usual.into(), text_of);
            let (filter, wrap) =
                (quoted(&setting("filter", "linear").replace("none", "nearest")), quoted(&setting("wrap", "clamp")));
            let is_source = |own: &&Pass| {
                own.outputs.iter().any(|output| input.is_some_and(|input| text_of(&output["id"]) == text_of(&input.id)))
            };
            let (kind, texture) = (input.map_or("", |own| own.kind.as_str()), format!("{name}-{number}"));
            let sampler =
                [("cubemap", "samplerCube"), ("volume", "sampler3D")].into_iter().find(|(own, _)| *own == kind);
            before.insert(0, format!("uniform {} {channel};\n", sampler.map_or("sampler2D", |(_, own)| own)));
            if let Some(source) = all.iter().filter(|own| own.kind == "buffer" && kind == "buffer").find(is_source) {
                write!(
                    keys,
                    "bind.{channel} = \"{}\"\nfilter.{channel} = {filter}\nwrap.{channel} = {wrap}\n",
                    source.name
                )?;
                continue;
            }
            let file = PathBuf::from(input.map_or("", |own| &own.filepath));
            let file = file.file_name().unwrap_or_default().to_string_lossy();
            let content = match (kind, find(&file).filter(|_| kind == "texture" && !file.is_empty())) {
                (_, Some(image)) => {
                    format!("image = {}\nflip = {}", quoted(&image), setting("vflip", "true") == "false")
                }
                ("", _) => "size = [1, 1]\nfill = [0, 0, 0, 1]".into(),
                ("buffer", _) => "size = [1, 1]".into(),
                ("keyboard", _) => "size = [256, 3]".into(),
                _ => {
                    self.warnings.push(format!("{name} lacks the {kind} `{file}`, so `{channel}` holds seeded data."));
                    let shape = match kind {
                        "cubemap" => "target = \"cube\"",
                        "volume" => "target = \"3d\"\nsize = [32, 32, 32]",
                        "music" | "musicstream" | "mic" => "size = [512, 2]",
                        _ => "size = [256, 256]",
                    };
                    format!("{shape}\nfill = \"random\"")
                }
            };
            let format = if setting("srgb", "false") == "true" { "srgba8" } else { "rgba8" };
            write!(
                textures,
                "\n[texture.{texture}]\nformat = \"{format}\"\nfilter = {filter}\nwrap = {wrap}\n{content}\n"
            )?;
            writeln!(keys, "bind.{channel} = \"{texture}\"")?;
        }
        let before = Vec::from_iter(before.iter().map(|own| format!("{own:?}"))).join(", ");
        Ok(format!("{textures}\n[pass.{name}]\nfragment = \"{name}.glsl\"\nbefore = [{before}]\n{keys}"))
    }
}
