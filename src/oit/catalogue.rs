//! The techniques that a name can stand for: those in Rust, the files in `techniques/`, and users' files.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow, bail};
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::method::{Method, STAGE, Settings};
use super::techniques::{self, file};
use crate::description::{Axis, Domain, Params, TechniqueFile, same_name, text_of};
use crate::gpu::ShaderFiles;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/techniques");

static BUILT_IN: LazyLock<Methods> = LazyLock::new(|| {
    let of_file = |own: &include_dir::File| {
        let (name, path) = (own.path().file_stem()?.to_str()?, Path::new("techniques").join(own.path()));
        Some(
            file::method(name, TechniqueFile::built_in(&path, own.contents_utf8()?), false)
                .expect("the tests read each of these"),
        )
    };
    let mut files = Vec::from_iter(FILES.files().filter_map(of_file));
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Methods(techniques::in_rust().into_iter().chain(files).map(Arc::new).collect())
});

/// What earlier releases of `vitro shaders` wrote, and nothing reads any more. An edit there must not be passed over.
const RETIRED_SHADERS: &str =
    "key.glsl average.frag average.glsl averaged.glsl quads.glsl weighted.frag k_buffer mlab moments";

pub fn check_shader_folder(files: &ShaderFiles) -> Result<()> {
    let mut paths = files
        .folder()
        .into_iter()
        .flat_map(|folder| RETIRED_SHADERS.split(' ').map(|name| folder.join("oit").join(name)));
    let Some(retired) = paths.find(|path| path.exists()) else { return Ok(()) };
    bail!(
        "{} is from an earlier release, whose transparency shaders no longer fit. Write a new folder with `vitro shaders`, \
         and carry your edits over; `vitro new FILE.toml --from NAME` writes weighted, moments, k-buffer, mlab and unsorted",
        retired.display()
    )
}

#[derive(Clone)]
pub struct Methods(Vec<Arc<Method>>);

impl Methods {
    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }

    /// A built-in technique's file for a user to change. It lacks its colour, so that charts tell the two apart.
    pub fn copy_of(name: &str) -> Result<String> {
        let files =
            Vec::from_iter(BUILT_IN.iter().filter(|own| own.file.is_some()).map(|own| own.name.as_str())).join(", ");
        let Some(file) = &BUILT_IN.named(name)?.file else {
            bail!("`{name}` needs Rust, so it cannot be a file. These are files: {files}")
        };
        let guide = include_str!("../../assets/technique-guide.toml");
        Ok(format!("{guide}\n{}", file.text()?.replacen("\ncolour = ", "\n# colour = ", 1)))
    }

    /// The built-in ones, and then these.
    pub fn with(users: &[TechniqueFile]) -> Result<Self> {
        let mut all = BUILT_IN.0.clone();
        for own in users {
            let mut method = Method::of_users(own.clone())?;
            let is_free = |colour: &[u8; 3]| all.iter().all(|other| other.colour != *colour);
            let colour = [method.colour].into_iter().chain(file::SPARE_COLOURS).find(is_free);
            Arc::make_mut(&mut method).colour = colour.unwrap_or(method.colour);
            all.push(method);
        }
        Ok(Self(all))
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Arc<Method>> {
        self.0.iter()
    }

    pub fn named(&self, name: &str) -> Result<&Arc<Method>> {
        let alike = self.iter().filter(|method| same_name(&method.name, name));
        alike.min_by_key(|method| method.name != name).ok_or_else(|| {
            anyhow!(crate::text::unknown("method", name, &Vec::from_iter(self.iter().map(|method| &method.name))))
        })
    }

    /// `method`, and each setting that any of them has. Where they share a name, it takes what either does, and has a
    /// default only if they agree.
    pub fn axes(&self) -> Vec<Axis> {
        let names = Vec::from_iter(self.iter().map(|method| &method.name));
        let colours = self.iter().map(|method| (method.name.clone(), method.colour)).collect();
        let mut axes = IndexMap::<&str, Axis>::new();
        axes.insert("method", Axis { colours, ..Axis::choice("method", "The transparency technique", &names) });
        axes.insert(STAGE, techniques::stage_axis());
        for own in self.iter().flat_map(|method| &method.axes) {
            let shared = axes.entry(&own.name).or_insert_with(|| own.clone());
            shared
                .values
                .extend(Vec::from_iter(own.values.iter().filter(|value| !shared.values.contains(value)).cloned()));
            shared.domain = if shared.domain == own.domain { own.domain } else { Domain::Text };
            shared.default = if shared.default == own.default { own.default.clone() } else { Value::Null };
        }
        axes.into_values().collect()
    }

    /// Those of a case. Without a `method` it is the first.
    pub fn settings(&self, params: &Params) -> Result<Settings> {
        let method = params.get("method").map_or(Ok(&self.0[0]), |name| self.named(&text_of(name)))?;
        let is_setting = |name: &String| self.iter().any(|method| method.axis(name).is_some());
        let chosen = params.iter().filter(|(name, value)| is_setting(name) && !value.is_null());
        let settings = Settings {
            chosen: chosen.map(|(name, value)| (name.clone(), value.clone())).collect(),
            ..Settings::of(method)
        };
        settings.check().map(|()| settings)
    }
}

impl Method {
    pub fn of_users(file: TechniqueFile) -> Result<Arc<Self>> {
        file::method(&file.path().to_string_lossy(), file.clone(), true).map(Arc::new)
    }

    /// A built-in one, or a user's file that is still to be read.
    pub fn named(name: &str) -> Result<Arc<Self>> {
        if TechniqueFile::is_named_by(name) { Ok(Self::of_path(name)) } else { BUILT_IN.named(name).cloned() }
    }

    /// A user's file that is still to be read.
    pub fn of_path(path: &str) -> Arc<Self> {
        file::unread(path).into()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::of(&BUILT_IN.0[0])
    }
}

/// The method's name beside the chosen values. For a built-in method, only those that some built-in one takes.
impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let axes = BUILT_IN.axes();
        let is_kept = |(name, value): &(&String, &Value)| {
            self.method.is_users() || axes.iter().any(|axis| axis.name == **name && axis.parse(&text_of(value)).is_ok())
        };
        let (key, name) = (String::from("method"), Value::from(self.method.name.as_str()));
        serializer
            .collect_map([(&key, &name)].into_iter().chain(self.chosen.iter().filter(is_kept)).collect::<Vec<_>>())
    }
}

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let chosen = Params::deserialize(deserializer)?;
        let read = |mut chosen: Params| {
            let method = chosen
                .shift_remove("method")
                .map_or(Ok(Self::default().method), |name| Method::named(&text_of(&name)))?;
            for axis in BUILT_IN.axes().iter().filter(|_| !method.is_users()) {
                chosen.get(&axis.name).map(|value| axis.parse(&text_of(value))).transpose()?;
            }
            Ok::<_, anyhow::Error>(Self { method, chosen })
        };
        read(chosen).map_err(serde::de::Error::custom)
    }
}
