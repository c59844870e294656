//! Results get posted, and a whole path tells of its user. So each becomes the shortest name that tells it from the rest.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::distinct;
use crate::measure::{Record, command_line};

const SEPARATORS: [char; 2] = ['/', '\\'];

/// The paths are found in the record itself, so this also serves one that was stored with them. One that leads down from
/// the working folder is left as it was typed, since the command needs it.
pub fn with_short_names(record: &Record) -> Record {
    let arguments = shlex::split(&record.command).unwrap_or_default();
    let params = record.sweep().flat_map(|(params, _)| params.values());
    let names = arguments.iter().flat_map(|argument| values_in(argument)).chain(params.filter_map(Value::as_str));
    let names = Names::of(distinct(names.map(|name| name.trim_end_matches(SEPARATORS))));

    let mut document = serde_json::json!(record);
    document["pictures"] = serde_json::json!([]);
    names.shorten_all(&mut document);
    // A number that JSON cannot hold comes back as null.
    let mut short: Record = serde_json::from_value(document).unwrap_or_else(|_| record.clone());
    let shortened = Vec::from_iter(arguments.iter().map(|argument| names.shorten(argument)));
    if shortened != arguments {
        short.command = command_line(shortened.into_iter().skip(1));
    }
    for (own, whole) in short.cases.iter_mut().zip(&record.cases) {
        own.picture = whole.picture.clone();
    }
    Record { pictures: record.pictures.clone(), ..short }
}

/// Of `PATH`, `-oPATH`, `--glsl=PATH` and `scene=PATH,PATH`.
fn values_in(argument: &str) -> Vec<&str> {
    match (argument.strip_prefix("-o"), argument.split_once('=')) {
        // A comma may be part of a name, or part a list of technique files.
        _ if argument.contains(".toml,") && !argument.contains('=') => argument.split(',').collect(),
        _ if is_whole(argument) => vec![argument],
        (Some(path), _) if is_whole(path) => vec![path],
        (_, Some((option, value))) if option.starts_with('-') => values_in(value),
        (_, Some((_, values))) => values.split(',').collect(),
        _ => argument.split(',').collect(),
    }
}

/// On any system, since a record may come from another.
fn is_whole(path: &str) -> bool {
    let is_absolute = path.starts_with(SEPARATORS) || path.get(1..3).is_some_and(|rest| [":/", ":\\"].contains(&rest));
    let climbs = path.split(SEPARATORS).any(|name| name == "..");
    (is_absolute || climbs) && path.trim_start_matches(SEPARATORS).contains(SEPARATORS)
}

/// Where the name after `home` or `Users` ends, or this user's home folder.
fn end_of_home(path: &str, own: &str) -> Option<usize> {
    let mut ends = path.match_indices(SEPARATORS).map(|(at, _)| at).chain([path.len()]);
    ends.find(|&end| {
        let parent = path[..end].rsplit(SEPARATORS).nth(1).unwrap_or_default();
        ["home", "users"].contains(&parent.to_lowercase().as_str()) || end > 1 && path[..end] == *own
    })
}

/// What to write in place of each path and of each of their folders.
struct Names(HashMap<String, String>, usize);

impl Names {
    fn of<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let home = std::env::home_dir().unwrap_or_default().display().to_string();
        let private = |path: &str| end_of_home(path, &home).map_or(path.to_owned(), |end| format!("~{}", &path[end..]));
        let names = Vec::from_iter(
            names.into_iter().map(|name| (name, if is_whole(name) { private(name) } else { name.into() })),
        );
        let endings = |name: &str| {
            let starts = name.rmatch_indices(SEPARATORS).map(|(at, _)| at + 1).chain([0]);
            Vec::from_iter(starts.map(|start| name[start..].to_owned()))
        };
        let mut owners = HashMap::<String, usize>::new();
        names.iter().flat_map(|(_, own)| endings(own)).for_each(|ending| *owners.entry(ending).or_default() += 1);

        let (mut short, mut taken) = (HashMap::new(), HashSet::new());
        for (path, own) in names.iter().filter(|(name, _)| is_whole(name)) {
            let mut name = endings(own).into_iter().find(|ending| owners[ending] == 1).unwrap_or(own.clone());
            // Two users may each have the same file.
            while !taken.insert(name.clone()) {
                name.insert(0, '~');
            }
            // Messages name other files in the same folders.
            for end in path.match_indices(SEPARATORS).map(|(at, _)| at + 1).filter(|&end| is_whole(&path[..end])) {
                let kept = name.strip_suffix(&path[end..]).unwrap_or_default();
                short.entry(path[..end].to_owned()).or_insert(kept.to_owned());
            }
            short.insert((*path).to_owned(), name);
        }
        if home.len() > 1 {
            short.entry(home + std::path::MAIN_SEPARATOR_STR).or_insert("~/".into());
        }
        let longest = short.keys().map(String::len).max().unwrap_or(0);
        Self(short, longest)
    }

    fn shorten_all(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.shorten(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.shorten_all(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.shorten_all(field));
                *fields = std::mem::take(fields).into_iter().map(|(key, field)| (self.shorten(&key), field)).collect();
            }
            _ => {}
        }
    }

    fn shorten(&self, text: &str) -> String {
        let is_within_path = |letter: char| letter.is_alphanumeric() || "/\\._-~".contains(letter);
        let (mut short, mut at) = (String::new(), 0);
        while let Some(letter) = text[at..].chars().next() {
            let (before, rest) = text.split_at(at);
            let may_start = (!before.ends_with(is_within_path) || before == "-o")
                && (rest.starts_with(SEPARATORS) || rest.starts_with('.') || rest.get(1..2) == Some(":"));
            let known = |end: usize| {
                let (path, after) = rest.split_at_checked(end)?;
                let is_entire = path.ends_with(SEPARATORS) || !after.starts_with(char::is_alphanumeric);
                Some((self.0.get(path).filter(|_| is_entire)?.as_str(), end))
            };
            let found = may_start.then(|| (1..=self.1.min(rest.len())).rev().find_map(known)).flatten();
            let (piece, length) = found.unwrap_or((&rest[..letter.len_utf8()], letter.len_utf8()));
            short += piece;
            at += length;
        }
        short
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_path_keeps_only_what_tells_it_from_the_others() {
        for (command, said, expected) in [
            (
                "vitro run /home/ann/a/x.frag /home/ann/b/x.frag -o/home/ann/p.md",
                "/home/ann/a/lib/n.glsl:3",
                "vitro run a/x.frag b/x.frag -op.md | a/lib/n.glsl:3",
            ),
            (
                "vitro run /home/ann/x.frag /tmp/x.frag",
                "/home/ann/x.frag.",
                "vitro run '~/x.frag' tmp/x.frag | ~/x.frag.",
            ),
            (
                "vitro run sub/x.frag ../../ann/x.frag --uniform k=1/2",
                "a/tmp/b // c",
                "vitro run sub/x.frag ann/x.frag --uniform k=1/2 | a/tmp/b // c",
            ),
            (
                "vitro run oit-sort --set 'scene=/Users/ann/my m.obj,hair' --glsl=/Users/ann/mine/",
                "/Users/ann/mine/oit/k.glsl",
                "vitro run oit-sort --set 'scene=my m.obj,hair' --glsl=mine/ | mine/oit/k.glsl",
            ),
            (
                "vitro compare --methods tuned,/home/ann/a/m.toml,/home/ann/b/m.toml",
                "/home/ann/b/m.toml",
                "vitro compare --methods tuned,a/m.toml,b/m.toml | b/m.toml",
            ),
            (
                "vitro compare --methods /opt/a/m.toml,/opt/b/m.toml",
                "-",
                "vitro compare --methods a/m.toml,b/m.toml | -",
            ),
            (r"vitro render 'C:\Users\ann\m.obj'", r"In C:\Users\ann\m.mtl", "vitro render m.obj | In m.mtl"),
        ] {
            let record =
                with_short_names(&Record { command: command.into(), warnings: vec![said.into()], ..Record::default() });
            assert_eq!(format!("{} | {}", record.command, record.warnings[0]), expected);
        }
    }
}
