//! Shader text: where it comes from, `#include`, defines, and the way back from a driver's line numbers.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};

use crate::files::{self, Reach};

pub(super) const VERSION_DEFINE: &str = "__VERSION__";

pub const WITHHELD: &str = "its text is not shown, since its name has no shader's extension such as .glsl";

/// Later errors mostly follow from the first.
const MOST_QUOTED: usize = 3;

const SHADER_EXTENSIONS: &str = "glsl frag vert geom comp tesc tese fs vs gs cs fsh vsh gsh csh frg vrt fp vp gp glslf glslv \
                                 glslh glh glslinc inc h hlsl hlsli fx fxh shader shd sha essl cu cl";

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

/// Whether a file has no shader's extension. A stranger's shader may have named it to get its text into a post.
pub fn is_foreign(path: &Path) -> bool {
    let extension = files::extension(&files::real_path(path));
    SHADER_EXTENSIONS.split(' ').all(|known| known != extension)
}

/// The built-in shaders, and perhaps a folder whose files take their place.
#[derive(Clone, Debug, Default)]
pub struct ShaderFiles {
    folder: Option<PathBuf>,
    reach: Reach,
}

impl ShaderFiles {
    pub fn new(folder: Option<&Path>, reach: &Reach) -> Result<Self> {
        if let Some(folder) = folder {
            // Otherwise a mistyped folder would quietly measure the built-in shaders.
            ensure!(
                Self::built_in().any(|(path, _)| folder.join(path).is_file()),
                "{}: none of vitro's shaders is there; `vitro shaders DIR` writes them out",
                folder.display()
            );
        }
        Ok(Self { folder: folder.map(Path::to_owned), reach: folder.map_or(reach.clone(), |folder| reach.and(folder)) })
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

    /// The name to show for a file, and its text.
    pub fn read(&self, path: &str) -> Result<(String, String)> {
        if let Some(edited) = self.folder.as_ref().map(|folder| folder.join(path)) {
            self.reach.check(&edited)?;
            if edited.is_file() {
                return Ok((edited.display().to_string(), files::read_text(&edited)?));
            }
        }
        let text = BUILT_IN.get_file(path).and_then(|file| file.contents_utf8());
        Ok((path.to_owned(), text.with_context(|| format!("there is no shader file `{path}`"))?.to_owned()))
    }

    /// One file with its includes, each taken once, and with `defines` after its `#version` line.
    pub(super) fn expand(&self, path: &str, defines: &[(String, String)]) -> Result<Expanded> {
        let mut expanded = Expanded::default();
        self.append(path, &mut HashSet::from([path.to_owned()]), &mut expanded)?;
        let Some(version) = expanded.lines.iter().position(|line| directive(&line.text, "version").is_some()) else {
            bail!("{}: there is no #version line", expanded.files[0]);
        };
        let Line { file, number, is_foreign, .. } = expanded.lines[version];
        if let Some((_, wanted)) = defines.iter().find(|(name, _)| name == VERSION_DEFINE) {
            expanded.lines[version].text = format!("#version {wanted}");
        }
        let defines = defines.iter().filter(|(name, _)| name != VERSION_DEFINE).map(|(name, value)| Line {
            text: format!("#define {name} {value}"),
            file,
            number,
            is_foreign,
        });
        expanded.lines.splice(version + 1..version + 1, defines);
        Ok(expanded)
    }

    fn append(&self, path: &str, taken: &mut HashSet<String>, expanded: &mut Expanded) -> Result<()> {
        let (name, text) = self.read(path)?;
        let (file, is_foreign) = (expanded.files.len(), is_foreign(name.as_ref()));
        expanded.files.push(name.clone());
        for (number, line) in (1..).zip(text.lines()) {
            let Some(argument) = directive(line, "include") else {
                expanded.lines.push(Line { text: line.to_owned(), file, number, is_foreign });
                continue;
            };
            let place = || format!("{name}:{number}");
            let quoted = argument.strip_prefix('"').and_then(|rest| rest.split_once('"'));
            let (included, _) =
                quoted.context("#include takes a path in straight double quotes").with_context(place)?;
            if taken.insert(included.to_owned()) {
                self.append(included, taken, expanded).with_context(place)?;
            }
        }
        Ok(())
    }
}

/// What follows `#name` on a line that starts with it.
pub(super) fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(line.trim_start().strip_prefix('#')?.trim_start().strip_prefix(name)?.trim())
}

/// Text for the driver, with each line's origin: Mesa ignores the file number of `#line`.
#[derive(Clone, Default)]
pub struct Expanded {
    files: Vec<String>,
    lines: Vec<Line>,
}

#[derive(Clone)]
struct Line {
    text: String,
    file: usize,
    number: usize,
    /// See [`is_foreign`].
    is_foreign: bool,
}

impl Expanded {
    pub fn push(&mut self, (file, number): (&str, usize), text: String, is_foreign: bool) {
        let known = self.files.iter().position(|known| known == file);
        self.lines.push(Line { text, file: known.unwrap_or(self.files.len()), number, is_foreign });
        self.files.extend(known.is_none().then(|| file.to_owned()));
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect()
    }

    /// For a report, once it has compiled. That shows the first file to be a shader, but not that an include was used.
    pub(super) fn listing(&self) -> String {
        let shown = |lines: &[Line]| match lines[0] {
            Line { file: file @ 1.., is_foreign: true, .. } => format!("// {}: {WITHHELD}\n", self.files[file]),
            _ => lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect(),
        };
        self.lines.chunk_by(|line, next| line.file == next.file).map(shown).collect()
    }

    /// Without the words that only foreign files have.
    fn censored(&self, message: &str) -> String {
        let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let has = |word: &str, is_foreign: bool| {
            self.lines
                .iter()
                .any(|line| line.is_foreign == is_foreign && line.text.split(is_gap).any(|own| own == word))
        };
        let censor = |piece: &str| match piece.trim_end_matches(is_gap) {
            word if !word.is_empty() && has(word, true) && !has(word, false) => piece.replace(word, "…"),
            _ => piece.to_owned(),
        };
        message.split_inclusive(is_gap).map(censor).collect()
    }

    /// The start of a driver's log with its positions turned into the author's files and lines, each line quoted.
    pub fn explain(&self, log: &str) -> String {
        let mut explained = String::new();
        let entries = worth_quoting(log);
        for entry in entries.iter().take(MOST_QUOTED) {
            let located = position(entry)
                .and_then(|(line, column, message)| Some((self.lines.get(line.checked_sub(1)?)?, column, message)));
            let Some((line, column, message)) = located else {
                let _ = writeln!(explained, "{}", self.censored(entry));
                continue;
            };
            let (file, code) = (&self.files[line.file], line.text.trim());
            if line.is_foreign {
                let _ = writeln!(explained, "{file}:{}: the compiler objects, but {WITHHELD}", line.number);
                continue;
            }
            let (column, message) = (true_column(&line.text, column, message), self.censored(message));
            let _ = writeln!(explained, "{file}:{}:{column}: {message}\n    {code}", line.number);
            let before_comment = line.text.split("//").next().unwrap_or_default();
            if let Some((index, odd)) = before_comment.chars().enumerate().find(|(_, character)| !character.is_ascii())
            {
                let (column, code_point) = (index + 1, u32::from(odd));
                let cause = match odd {
                    char::REPLACEMENT_CHARACTER => "a byte that is not UTF-8".into(),
                    _ => format!("`{odd}` (U+{code_point:04X})"),
                };
                let _ = writeln!(explained, "    column {column} has {cause}, which GLSL does not allow");
            }
        }
        if entries.len() > MOST_QUOTED {
            let _ = write!(explained, "and {} more", entries.len() - MOST_QUOTED);
        }
        explained.trim_end().to_owned()
    }
}

/// The errors if there are any, and otherwise the warnings. Mesa and NVIDIA go on to list every overload of a function.
fn worth_quoting(log: &str) -> Vec<&str> {
    let is_overload =
        |entry: &str| entry.contains("error:    ") || entry.starts_with("    ") || entry.contains(" :     ");
    let entries = log.lines().filter(|entry| !entry.trim().is_empty() && !is_overload(entry));
    let entries = entries.map(|entry| entry.trim_end().trim_end_matches("; candidates are:"));
    let (warnings, errors): (Vec<&str>, Vec<&str>) = entries.partition(|entry| {
        entry.starts_with("WARNING") || position(entry).is_some_and(|(.., message)| message.starts_with("warning"))
    });
    if errors.is_empty() { warnings } else { errors }
}

/// Mesa counts a run of spaces as one, and other drivers give no column. Most messages quote a word, which is better.
fn true_column(line: &str, reported: Option<usize>, message: &str) -> usize {
    let characters: Vec<char> = line.chars().collect();
    let is_counted = |&at: &usize| at == 0 || !(characters[at].is_whitespace() && characters[at - 1].is_whitespace());
    let counted = reported.and_then(|column| (0..characters.len()).filter(is_counted).nth(column.checked_sub(1)?));
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let quoted = message.rsplit(['`', '\'', '"']).skip(1).step_by(2).filter(|word| word.starts_with(is_word));
    let places = quoted.flat_map(|word| line.match_indices(word));
    let whole =
        places.filter(|(at, word)| !line[..*at].ends_with(is_word) && !line[at + word.len()..].starts_with(is_word));
    let named = whole.map(|(at, _)| line[..at].chars().count()).min_by_key(|at| at.abs_diff(counted.unwrap_or(0)));
    let start = named.or(counted).unwrap_or(0);
    start + characters[start..].iter().take_while(|character| character.is_whitespace()).count() + 1
}

/// Line, column and message from `0:12(5): …` (Mesa), `0(12) : …` (NVIDIA) or `ERROR: 0:12: …` (AMD, Intel).
fn position(entry: &str) -> Option<(usize, Option<usize>, &str)> {
    let entry = entry.trim_start_matches("ERROR: ").trim_start_matches("WARNING: ");
    let (place, message) = entry.split_at(entry.find(|character: char| !"0123456789:() ".contains(character))?);
    let mut numbers =
        place.split(|character: char| !character.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    Some((numbers.nth(1)?, numbers.next(), message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(files: &[(&str, &str)]) -> (tempfile::TempDir, ShaderFiles) {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let files = ShaderFiles { folder: Some(folder.path().to_owned()), reach: Reach::default().and(folder.path()) };
        (folder, files)
    }

    #[test]
    fn defines_follow_the_version_and_each_include_is_taken_once() {
        let main = "\u{feff}// café\r\n#version 430\r\n#include \"a.glsl\"\r\n # include \"a.glsl\" // again\r\nend";
        let (_folder, files) = folder_with(&[("main.comp", main), ("a.glsl", "#include \"main.comp\"\nfrom a")]);
        let text = files.expand("main.comp", &[("N".into(), "4".into())]).unwrap().text();
        assert_eq!(text, "// café\n#version 430\n#define N 4\nfrom a\nend\n");
    }

    #[test]
    fn each_drivers_positions_lead_back_to_the_included_file() {
        let (_folder, files) =
            folder_with(&[("main.comp", "#version 430\n#include \"a.glsl\""), ("a.glsl", "\nbad\u{2013}line")]);
        let expanded = files.expand("main.comp", &[("N".into(), "4".into())]).unwrap();
        for (log, expected) in [
            ("0:4(3): error: no", "a.glsl:2:3: error: no"),
            ("0(4) : error C0000: no", "a.glsl:2:1: error C0000: no"),
            ("0(4) : error C1503: undefined variable \"line\"", "a.glsl:2:5: error"),
            ("ERROR: 0:4: 'bad' : no", "a.glsl:2:1: 'bad' : no"),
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
