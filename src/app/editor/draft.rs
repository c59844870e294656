//! What the editor holds of one piece of work: its texts, and the run that they are for.
//!
//! Drafts are stored, and must stay readable: add fields with defaults, and never change or remove one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::description::post::{Post, free_name, with_suffix};
use crate::description::{Kind, TechniqueFile, restored, shadertoy};
use crate::experiments::{Run, Site};
use crate::files::{self, Reach, Texts, folder_of};
use crate::glsl::is_foreign;
use crate::gpu::ShaderFiles;
use crate::oit::{Method, Methods};

const PASTED: &str = "pasted";
/// Of a text that the editor opens. Laying out more would hold the window up.
const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    /// Without its `fix`, which follows from the sheets.
    pub run: Run,
    pub sheets: Vec<Sheet>,
    /// The folders of the files that were opened. A paste has none, and so reads nothing.
    folders: Vec<PathBuf>,
    /// Where a post's or a Shadertoy file's images may lie.
    includes: Vec<PathBuf>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sheet {
    /// As the run knows it.
    pub name: PathBuf,
    pub text: String,
    /// A, while a fix is tried. `text` is then B.
    pub before: Option<String>,
    pub file: Option<PathBuf>,
    /// What could be had again without it: its file's text, or vitro's own.
    pub kept: String,
}

impl Sheet {
    fn unsaved(name: PathBuf, text: String) -> Self {
        Self { text: restored(&name, text.clone()).unwrap_or(text), name, ..Self::default() }
    }

    fn of_file(path: &Path, text: String) -> Self {
        Self { name: path.into(), file: Some(path.into()), kept: text.clone(), text, before: None }
    }

    pub fn is_unsaved(&self) -> bool {
        self.text != self.kept
    }

    /// Whether its file holds nothing that saving would lose: another program's edit, or bytes that are not text.
    pub fn may_replace_file(&self) -> bool {
        let on_disk = self.file.as_ref().and_then(|file| String::from_utf8(files::read_bytes(file).ok()?).ok());
        on_disk.is_some_and(|text| text.replace("\r\n", "\n").trim_start_matches('\u{feff}') == self.kept)
    }

    /// A file keeps its line ends.
    pub fn save(&mut self, path: PathBuf) -> Result<()> {
        let has_returns = files::read_bytes(&path).is_ok_and(|bytes| bytes.contains(&b'\r'));
        files::write(&path, self.text.replace('\n', if has_returns { "\r\n" } else { "\n" }).as_bytes())?;
        (self.file, self.kept) = (Some(std::path::absolute(path)?), self.text.clone());
        Ok(())
    }
}

impl Draft {
    /// What is not recognised opens as a shader, to be made one.
    pub fn pasted(text: &str, site: &Site) -> Result<Self> {
        let (text, name) = (crate::text::with_plain_lines(text.as_bytes()), format!("{PASTED}.glsl"));
        let post = match Post::read(&text, PASTED.as_ref()) {
            Err(error) if text.contains("vitro ") => return Err(error),
            read => {
                read.unwrap_or_else(|_| Post { arguments: vec![name.clone()], files: [(name.into(), text)].into() })
            }
        };
        Self::of_texts(Run::of_post(post, &site.reach)?, Vec::new())
    }

    /// One of vitro's own experiment or technique files.
    pub fn example(name: &str, text: &str) -> Result<Self> {
        let mut draft = Self::of_texts(Run::of_post(Post::read(text, name.as_ref())?, &Reach::default())?, Vec::new())?;
        draft.sheets.iter_mut().for_each(|sheet| sheet.kept = sheet.text.clone());
        Ok(draft)
    }

    pub fn opened(mut run: Run, site: &Site) -> Result<Self> {
        run.subjects = run.subjects.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
        let (path, folder) = (run.subjects[0].clone(), folder_of(&run.subjects[0]).to_owned());
        let text = files::read_text(&path)?;
        let draft = match Kind::of_file(&path) {
            Some(Kind::Post) => {
                let read = Post::read(&text, PASTED.as_ref())
                    .and_then(|post| Run::of_post(post, &site.reach.including(&folder)));
                read.and_then(|read| Self::of_texts(read, vec![folder]))
            }
            Some(Kind::Shadertoy) => Self::of_texts((run, [(path.clone(), text)].into()), vec![folder]),
            kind => {
                let sheet = |path: &PathBuf| Ok(Sheet::of_file(path, files::read_text(path)?));
                let (sheets, folders) = (
                    run.subjects.iter().map(sheet).collect::<Result<_>>()?,
                    run.subjects.iter().map(|own| folder_of(own).into()).collect(),
                );
                let of_technique = Run { choices: vec![format!("method={}", path.display())], ..Run::of("oit-sort") };
                let run = if kind == Some(Kind::Technique) { of_technique } else { run };
                Self { run: Run { quick: true, ..run }, sheets, folders, includes: Vec::new() }.checked()
            }
        };
        draft.with_context(|| path.display().to_string())
    }

    /// A user's file, or a copy of a built-in one. `choices` are further settings of `oit-sort`.
    pub fn fixing_technique(method: &Method, choices: Vec<String>, site: &Site) -> Result<Self> {
        let mut draft = match method.is_users() {
            true => Self::opened(Run::of(&method.name), site)?,
            false => Self::example(&format!("my-{}", method.name), &Methods::copy_of(&method.name)?)?,
        };
        draft.run.choices.extend(choices);
        draft.sheets[0].before = Some(draft.sheets[0].text.clone());
        Ok(draft)
    }

    /// A is always vitro's own text. B starts as that of the `--glsl` folder, if there is one.
    pub fn fixing(run: Run, shader: &str, site: &Site) -> Result<Self> {
        let (own, used) =
            (ShaderFiles::default().read(shader)?, ShaderFiles::new(site.glsl.as_deref(), &site.reach)?.read(shader)?);
        let file = (used.path != own.path).then(|| std::path::absolute(used.path)).transpose()?;
        let sheet =
            Sheet { name: shader.into(), kept: used.text.clone(), text: used.text, before: Some(own.text), file };
        Ok(Self { run: Run { quick: true, ..run }, sheets: vec![sheet], ..Self::default() })
    }

    fn of_texts((mut run, mut texts): (Run, Texts), includes: Vec<PathBuf>) -> Result<Self> {
        if run.is_all() {
            bail!("the editor runs one experiment at a time");
        }
        let first = run.subjects[0].clone();
        if Kind::of_name(&first) == Some(Kind::Shadertoy) && run.fix.is_empty() {
            let json = texts.shift_remove(&first).map_or_else(|| files::read_text(&first), Ok)?;
            let find = |name: &str| includes.iter().any(|folder| folder.join(name).is_file()).then(|| name.to_owned());
            let lowered = shadertoy::lower(&restored(&first, json)?, find)?;
            run.subjects = vec![Path::new(first.file_name().unwrap_or_default()).with_extension("toml")];
            texts = lowered.shaders.into_iter().rev().chain([(run.subjects[0].clone(), lowered.experiment)]).collect();
        }
        let fixes = std::mem::take(&mut run.fix);
        let edits = Vec::from_iter(
            fixes.as_chunks().0.iter().filter_map(|[file, edited]| Some((file, texts.shift_remove(edited)?))),
        );
        for (file, _) in &edits {
            let built_in = ShaderFiles::default().read(&file.to_string_lossy());
            built_in.into_iter().for_each(|own| _ = texts.entry(own.path).or_insert(own.text));
        }
        let sheets = texts.into_iter().map(|(name, text)| Sheet::unsaved(name, text)).collect();
        let mut draft = Self { run: Run { quick: true, ..run }, sheets, folders: Vec::new(), includes };
        for sheet in draft.sheets.iter_mut().filter(|_| !edits.is_empty()) {
            let edited =
                edits.iter().find(|(file, _)| **file == sheet.name).map_or(&sheet.text, |(_, text)| text).clone();
            sheet.before = Some(std::mem::replace(&mut sheet.text, edited));
        }
        draft.checked()
    }

    fn checked(self) -> Result<Self> {
        let is_too_long = self.sheets.iter().any(|sheet| sheet.text.len() > MOST_BYTES);
        if is_too_long {
            bail!("the editor takes texts of up to {} MiB; `vitro run` takes more", MOST_BYTES >> 20)
        } else {
            Ok(self)
        }
    }

    pub fn title(&self) -> String {
        let name = self.sheets.first().map_or(&self.run.subjects[0], |sheet| &sheet.name);
        let name = if self.run.is_users() { &self.run.subjects[0] } else { name };
        name.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn is_fixing(&self) -> bool {
        self.sheets.iter().any(|sheet| sheet.before.is_some())
    }

    /// Whether closing it would lose text.
    pub fn is_unsaved(&self) -> bool {
        // Saving B puts it in the place of A.
        let holds_only_a = |own: &Sheet| {
            own.before.as_ref().is_some_and(|before| *before != own.kept)
                && !ShaderFiles::is_built_in(&own.name.to_string_lossy())
        };
        self.sheets.iter().any(|own| own.is_unsaved() || holds_only_a(own))
    }

    fn reach(&self, site: &Site) -> Reach {
        let reach = self.folders.iter().fold(site.reach.clone(), |reach, folder| reach.and(folder));
        self.includes.iter().fold(reach, |reach, folder| reach.including(folder))
    }

    /// The site that holds its texts, and what `--fix` is to be given there.
    pub fn site(&self, outer: &Site) -> (Site, Vec<PathBuf>) {
        let own = |sheet: &Sheet| (sheet.name.clone(), sheet.before.as_ref().unwrap_or(&sheet.text).clone());
        let (mut texts, mut fix) = (Texts::from_iter(self.sheets.iter().map(own)), Vec::new());
        for sheet in
            self.sheets.iter().filter(|sheet| sheet.before.as_ref().is_some_and(|before| *before != sheet.text))
        {
            let edited = free_name(&with_suffix(&sheet.name, "-B"), &texts);
            texts.insert(edited.clone(), sheet.text.clone());
            fix.extend([sheet.name.clone(), edited]);
        }
        (Site { reach: self.reach(outer).holding(texts), ..outer.clone() }, fix)
    }

    /// Opens the further shaders that its run has read from disk.
    pub fn take_in(&mut self, sought: &[PathBuf], outer: &Site) {
        let (reach, is_fixing) = (self.site(outer).0.reach, self.is_fixing());
        for path in
            sought.iter().filter(|path| (!is_foreign(path) || TechniqueFile::is_at(path)) && reach.held(path).is_none())
        {
            let is_new = self.sheets.iter().all(|sheet| sheet.name != *path);
            let text = reach.read_text(path).ok().filter(|text| is_new && text.len() <= MOST_BYTES);
            self.sheets.extend(
                text.map(|text| Sheet { before: is_fixing.then(|| text.clone()), ..Sheet::of_file(path, text) }),
            );
        }
    }

    /// Follows what other programs have saved, where that loses nothing.
    pub fn reload(&mut self) {
        for sheet in self.sheets.iter_mut().filter(|sheet| !sheet.is_unsaved()) {
            if let Some(Ok(text)) = sheet.file.as_deref().map(files::read_text) {
                (sheet.text, sheet.kept) = (text.clone(), text);
            }
        }
    }

    /// Beside its first file.
    pub fn add_sheet(&mut self, name: &str) {
        let taken = self.sheets.iter().map(|sheet| (sheet.name.clone(), String::new())).collect();
        let folder = self.sheets.first().map_or(Path::new(""), |first| folder_of(&first.name));
        self.sheets.push(Sheet { name: free_name(&folder.join(name.trim()), &taken), ..Sheet::default() });
    }

    /// Of bare shaders, each with a `main` is a stage or a rival. The first one stays, whatever it holds.
    pub fn find_subjects(&mut self) {
        if Kind::of_name(&self.run.subjects[0]) != Some(Kind::Shader) {
            return;
        }
        let is_included = |own: &Sheet| {
            let name = own.name.file_name().unwrap_or_default().to_string_lossy();
            self.sheets
                .iter()
                .flat_map(|sheet| sheet.text.lines())
                .any(|line| line.contains("include") && line.contains(&*name))
        };
        let is_subject = |sheet: &&Sheet| {
            sheet.name == self.run.subjects[0]
                || Kind::of_text(&sheet.text).is_some()
                    && Kind::of_name(&sheet.name) == Some(Kind::Shader)
                    && !is_included(sheet)
        };
        let found = Vec::from_iter(self.sheets.iter().filter(is_subject).map(|sheet| sheet.name.clone()));
        // Their order decides which is compared with which.
        self.run.subjects.retain(|name| found.contains(name) || self.sheets.iter().all(|sheet| sheet.name != *name));
        let added = Vec::from_iter(found.into_iter().filter(|name| !self.run.subjects.contains(name)));
        self.run.subjects.extend(added);
    }
}
