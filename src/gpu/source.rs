//! vitro's own shaders: where their text comes from, and how it gets its defines.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};

use crate::files::{Reach, Texts};
use crate::glsl::{Expanded, Given, Includes, Line, Outside, Preprocessed, Text};

pub(super) const VERSION_DEFINE: &str = "__VERSION__";

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/glsl");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
#[repr(u32)]
pub enum Stage {
    Vertex = glow::VERTEX_SHADER,
    #[strum(serialize = "tess_control")]
    TessControl = glow::TESS_CONTROL_SHADER,
    #[strum(serialize = "tess_evaluation")]
    TessEvaluation = glow::TESS_EVALUATION_SHADER,
    Geometry = glow::GEOMETRY_SHADER,
    Fragment = glow::FRAGMENT_SHADER,
    Compute = glow::COMPUTE_SHADER,
}

impl Stage {
    /// Defined in each shader of this stage, so that one file can serve several.
    pub fn macro_name(self) -> String {
        format!("{self}_stage").to_uppercase()
    }
}

/// The built-in shaders. A folder's files take their place, and so do texts that are held under their names.
#[derive(Clone, Debug, Default)]
pub struct ShaderFiles {
    folder: Option<PathBuf>,
    reach: Reach,
    /// If any, the only built-in files that the folder replaces.
    replaced: &'static [&'static str],
}

impl ShaderFiles {
    pub fn new(folder: Option<&Path>, reach: &Reach) -> Result<Self> {
        if let Some(folder) = folder {
            // Otherwise a mistyped folder would quietly measure the built-in shaders.
            ensure!(
                Self::built_in()
                    .any(|(path, _)| reach.held(&folder.join(path)).is_some() || folder.join(path).is_file()),
                "{}: none of vitro's shaders is there; `vitro shaders DIR` writes them out",
                folder.display()
            );
        }
        let reach = folder.map_or(reach.clone(), |folder| reach.and(folder));
        Ok(Self { folder: folder.map(Path::to_owned), reach, replaced: &[] })
    }

    pub fn replacing_only(&self, replaced: &'static [&'static str]) -> Self {
        Self { replaced, ..self.clone() }
    }

    /// Each built-in file's path and content.
    pub fn built_in() -> impl Iterator<Item = (&'static Path, &'static [u8])> {
        let mut folders = vec![&BUILT_IN];
        let mut files = Vec::new();
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            files.extend(folder.files().map(|file| (file.path(), file.contents())));
        }
        files.into_iter()
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn is_built_in(path: &str) -> bool {
        BUILT_IN.get_file(path).is_some()
    }

    /// `path` starts at the root of the shaders.
    pub fn read(&self, path: &str) -> Result<Text> {
        let once = |path: &Path, text| Text { is_taken_once: true, ..Text::of_file(path, text) };
        let is_replaced = self.replaced.is_empty() || self.replaced.contains(&path) || !Self::is_built_in(path);
        if let Some(edited) = self.reach.held(path.as_ref()).filter(|_| is_replaced) {
            return Ok(once(path.as_ref(), edited.clone()));
        }
        if let Some(edited) = self.folder.as_ref().filter(|_| is_replaced).map(|folder| folder.join(path)) {
            if self.reach.held(&edited).is_some() || edited.is_file() {
                return Ok(once(&edited, self.reach.read_text(&edited)?));
            } else if self.folder.as_ref().is_some_and(|folder| folder.exists()) {
                self.reach.check(&edited)?;
            }
        }
        let text = BUILT_IN.get_file(path).and_then(|file| file.contents_utf8());
        Ok(once(path.as_ref(), text.with_context(|| format!("there is no shader file `{path}`"))?.to_owned()))
    }

    /// Each text that is not the built-in one, with what those include, under the path that it is read from.
    pub fn edits(&self) -> Texts {
        let mut waiting =
            Vec::from_iter(Self::built_in().map(|(path, _)| path.display().to_string().replace('\\', "/")));
        let (mut edits, own) = (Texts::new(), Self::default());
        while let Some(name) = waiting.pop() {
            let Ok(Text { path, text, is_foreign: false, .. }) = self.read(&name) else { continue };
            if !edits.contains_key(&path) && own.read(&name).ok().is_none_or(|own| !own.text.lines().eq(text.lines())) {
                let included =
                    text.lines().filter(|line| line.contains("include")).filter_map(|line| line.split('"').nth(1));
                waiting.extend(included.map(str::to_owned));
                edits.insert(path, text);
            }
        }
        edits
    }

    /// One file with its includes, and with `defines` after its `#version` line.
    pub(super) fn expand(&self, path: &str, defines: &[(String, String)]) -> Result<Expanded> {
        let (version, defines): (Vec<_>, Vec<_>) = defines.iter().partition(|(name, _)| name == VERSION_DEFINE);
        let set = defines.iter().map(|(name, value)| (name.clone(), Given::Value(value.clone()))).collect();
        let (text, outside) = (self.read(path)?, Outside { set: &set, driver: &Given::by_any_driver });
        let shader = Preprocessed::unexpanded(&text, &mut self.clone(), &outside)?;
        let stated = shader.version().with_context(|| format!("{}: there is no #version line", text.path.display()))?;
        let (at, mut lines) = (stated[0].start.0, shader.lines);
        if let Some((_, wanted)) = version.first() {
            lines[at].text = format!("#version {wanted}");
        }
        let define =
            |(name, value): &&(String, String)| Line { text: format!("#define {name} {value}"), ..lines[at].clone() };
        let defines = Vec::from_iter(defines.iter().map(define));
        lines.splice(at + 1..at + 1, defines);
        Ok(lines.into_iter().collect())
    }
}

impl Includes for ShaderFiles {
    fn include(&mut self, _open: &[PathBuf], written: &str) -> Result<Text> {
        self.read(written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(files: &[(&str, &str)]) -> (tempfile::TempDir, ShaderFiles) {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let files = ShaderFiles {
            folder: Some(folder.path().to_owned()),
            reach: Reach::default().and(folder.path()),
            replaced: &[],
        };
        (folder, files)
    }

    #[test]
    fn defines_follow_the_version_and_each_include_is_taken_once() {
        let main = "\u{feff}// café\r\n#version 430\r\n#include \"a.glsl\"\r\n # include \"a.glsl\" // again\r\nend";
        let (_folder, files) = folder_with(&[("main.comp", main), ("a.glsl", "#include \"main.comp\"\nfrom a")]);
        let text = files.expand("main.comp", &[("N".into(), "4".into())]).unwrap().text();
        assert_eq!(text, "// caf?\n#version 430\n#define N 4\n\n\nfrom a\n                    // again\nend\n");
    }

    #[test]
    fn each_drivers_positions_lead_back_to_the_included_file() {
        let (_folder, files) =
            folder_with(&[("main.comp", "#version 430\n#include \"a.glsl\""), ("a.glsl", "\nbad\u{2013}line")]);
        let expanded = files.expand("main.comp", &[("N".into(), "4".into())]).unwrap();
        for (log, expected) in [
            ("0:5(3): error: no", "a.glsl:2:3: error: no"),
            ("0(5) : error C0000: no", "a.glsl:2:1: error C0000: no"),
            ("0(5) : error C1503: undefined variable \"line\"", "a.glsl:2:5: error"),
            ("ERROR: 0:5: 'bad' : no", "a.glsl:2:1: 'bad' : no"),
        ] {
            let explained = expanded.explain(log);
            assert!(
                explained.contains(expected) && explained.contains("column 4 has `\u{2013}` (U+2013)"),
                "{explained}"
            );
        }
        assert_eq!(expanded.explain("0:999(1): error: past the end"), "0:999(1): error: past the end");
    }

    #[test]
    fn a_missing_include_and_a_folder_without_shaders_are_named() {
        let (folder, files) = folder_with(&[("main.comp", "#version 430\n#include \"gone.glsl\"")]);
        let error = format!("{:#}", files.expand("main.comp", &[]).err().unwrap());
        assert!(error.contains("main.comp:2") && error.contains("gone.glsl"), "{error}");
        assert!(
            ShaderFiles::new(Some(folder.path()), &Reach::default())
                .unwrap_err()
                .to_string()
                .contains("none of vitro's shaders")
        );
    }
}
