//! Reads a post, or any pasted text: the files in it, and what `vitro run` is to be given.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Kind;
use super::forum::{Block, blocks, is_all_code, unfenced};
use crate::files::Texts;
use crate::glsl::is_foreign;

/// Stands before a file's name in the posts that vitro writes.
pub const FILE_CAPTION: &str = "File";
const MOST_FILES: usize = 256;

#[derive(Debug)]
pub struct Post {
    /// What follows `vitro run`.
    pub arguments: Vec<String>,
    pub files: Texts,
}

impl Post {
    /// A block that has no name of its own is called after `stem`.
    pub fn read(text: &str, stem: &Path) -> Result<Self> {
        let blocks = if is_all_code(text) { unfenced(text) } else { blocks(text) };
        let command = blocks.iter().find_map(|block| block.text.trim().trim_start_matches("$ ").strip_prefix("vitro "));
        let (mut files, mut subjects) = (Texts::new(), Vec::new());
        for Block { caption, text, .. } in &blocks {
            let kind = Kind::of_text(text);
            let unnamed = kind.filter(|_| command.is_none()).map(|kind| stem.with_added_extension(kind.extension()));
            let Some(name) = name_in(caption).or(unnamed) else { continue };
            ensure!(files.len() < MOST_FILES, "a post is limited to {MOST_FILES} files");
            let name = free_name(&name, &files);
            subjects.extend(kind.map(|kind| (kind, name.display().to_string())));
            files.insert(name, text.clone());
        }
        // A thread often shows the calls around its shader, which run without them.
        let rank = |kind: Kind| [Kind::Shader, Kind::Calls].iter().position(|own| *own == kind);
        let first = subjects.iter().min_by_key(|(kind, _)| rank(*kind)).cloned();
        subjects.retain(|(kind, _)| *kind == Kind::Shader);
        let arguments = match (command, first.as_ref().filter(|(kind, _)| *kind != Kind::Shader)) {
            (Some(command), _) => arguments_of(command)?,
            (None, Some((Kind::Technique, name))) => vec!["oit-sort".into(), "--set".into(), format!("method={name}")],
            (None, Some((_, name))) => vec![name.clone()],
            (None, None) => subjects.into_iter().map(|(_, name)| name).collect(),
        };
        ensure!(
            !arguments.is_empty(),
            "it has no shader with a `main`, no OpenGL calls, no experiment file and no `vitro run` command"
        );
        Ok(Self { arguments, files })
    }
}

/// `a.frag`, or else `a-2.frag` and so on.
pub fn free_name(wanted: &Path, taken: &Texts) -> PathBuf {
    let others = (2..).map(|number| with_suffix(wanted, &format!("-{number}")));
    std::iter::once(wanted.to_owned()).chain(others).find(|name| !taken.contains_key(name)).unwrap_or_default()
}

/// Before its extension.
pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let stem = format!("{}{suffix}", path.file_stem().unwrap_or_default().display());
    path.with_file_name(stem).with_added_extension(path.extension().unwrap_or_default())
}

/// People end the line before a block with the file's name.
fn name_in(caption: &str) -> Option<PathBuf> {
    if let Some(name) = caption.strip_prefix(FILE_CAPTION).and_then(|rest| rest.strip_prefix(": ")) {
        return Some(name.replace('\u{2060}', "").into());
    }
    let last = Path::new(caption.split_whitespace().last()?.trim_matches([':', '(', ')', '"', '.', ',']));
    (Kind::of_name(last).is_some_and(|kind| kind != Kind::Post) || !is_foreign(last)).then(|| last.into())
}

fn arguments_of(command: &str) -> Result<Vec<String>> {
    let line = command.replace("\\\n", " ");
    let words = shlex::split(line.lines().next().unwrap_or_default()).context("its command has an unclosed quote")?;
    match words.split_first() {
        Some((first, rest)) if first == "run" => Ok(rest.into()),
        _ => bail!("only `vitro run` is repeated from a post, and this one has `vitro {}`", words.join(" ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_become_files_under_their_own_names_or_made_up_ones() {
        let (shader, experiment) = ("```\nvoid main() {}\n```\n", "```toml\n[pass.a]\nfragment = 'a.frag'\n```\n");
        for (text, arguments, names) in [
            ("void main() {}".to_owned(), "p.glsl", "p.glsl"),
            (
                format!("Mine:\n{shader}It says\n```\nerror\n```\nand `b.frag`:\n{shader}{shader}"),
                "p.glsl b.frag p-2.glsl",
                "p.glsl b.frag p-2.glsl",
            ),
            (format!("{experiment}\n**a.frag**\n{shader}"), "p.toml", "p.toml a.frag"),
            (
                format!(
                    "```sh\nvitro run 'a b.frag' --quick\n```\n**File:** a b.frag\n{shader}### c.frag (fragment)\n{shader}"
                ),
                "a b.frag --quick",
                "a b.frag",
            ),
            (
                "It’s slow. a.vert:\n#version 330\nvoid main() {}\nAnd then:\n#version 330\nvoid main() {}\nWhy".into(),
                "a.vert p.glsl",
                "a.vert p.glsl",
            ),
            ("Why?\n```c\nglFinish();\n```".into(), "p.c", "p.c"),
            (format!("```\nglFinish();\n```\n{shader}"), "p.glsl", "p.c p.glsl"),
            ("$ vitro run banks".into(), "banks", ""),
            ("[technique]".into(), "oit-sort --set method=p.toml", "p.toml"),
        ] {
            let post = Post::read(&text, "p".as_ref()).unwrap();
            assert_eq!(post.arguments.join(" "), arguments);
            assert_eq!(Vec::from_iter(post.files.keys().map(|name| name.display().to_string())).join(" "), names);
        }
        for (text, cause) in [("Hello", "no shader"), ("vitro compare a.obj", "`vitro compare a.obj`")] {
            assert!(Post::read(text, "p".as_ref()).unwrap_err().to_string().contains(cause));
        }
    }
}
