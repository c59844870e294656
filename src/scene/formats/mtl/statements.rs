//! The statements of an MTL file. tobj's reader panics on `Kd 0.5`, and one bad line costs it the file.

use std::collections::{HashMap, HashSet};

use glam::{Affine2, Vec2, Vec3};

use crate::scene::conditions::MOST_EMISSIVE;
use crate::scene::formats::obj::TOP_DOWN;
use crate::scene::formats::{excerpt, number, without_comment};
use crate::scene::maps::{Channel, Line, Lookup};
use crate::scene::{Wrap, colour};

#[derive(Clone, Default)]
pub struct Definition {
    pub diffuse: Option<Vec3>,
    pub dissolve: Option<f32>,
    pub transparency: Option<f32>,
    pub diffuse_map: Option<Map>,
    pub dissolve_map: Option<Map>,
    pub emissive: Vec3,
    pub emissive_map: Option<Map>,
    pub filter: Option<Vec3>,
    pub ignored: Vec<String>,
    /// Lines that make no sense.
    pub unread: Vec<String>,
    /// The first line that could mean several things.
    pub doubt: Option<String>,
}

#[derive(Clone)]
pub struct Map {
    pub name: String,
    pub lookup: Lookup,
    pub channel: Channel,
    pub line: Line,
}

/// The materials by name, and every image that they name.
pub fn read(text: &str) -> (HashMap<String, Definition>, HashSet<String>) {
    let (mut definitions, mut images, mut before_any) = (HashMap::new(), HashSet::new(), Definition::default());
    let mut definition = &mut before_any;
    for (line_number, line) in (1..).zip(text.lines().map(str::trim)) {
        let (keyword, rest) = first_word(without_comment(line));
        let (keyword, place) = (keyword.to_ascii_lowercase(), || format!("line {line_number}: `{}`", excerpt(line)));
        let is_map = keyword.starts_with("map_") || ["bump", "disp", "decal", "refl", "norm"].contains(&&*keyword);
        if keyword == "newmtl" {
            definition = definitions.entry(rest.to_owned()).or_default();
        } else if is_map && !rest.is_empty() {
            let map = Map::parse(&options_first(rest));
            images.insert(map.name.clone());
            match keyword.as_str() {
                "map_kd" => definition.diffuse_map = Some(map),
                "map_ke" => definition.emissive_map = Some(map),
                "map_d" => definition.dissolve_map = Some(map),
                _ => definition.ignored.push(format!("`{}` maps", excerpt(first_word(line).0))),
            }
        } else if let Err(how) = definition.take(&keyword, rest) {
            match how {
                None => definition.unread.push(place()),
                Some(advice) => {
                    _ = definition.doubt.get_or_insert_with(|| format!("{} is ambiguous; {advice}", place()))
                }
            }
        }
    }
    (definitions, images)
}

impl Definition {
    /// Exporters disagree on which way `Tr` runs, so `d` wins.
    pub fn alpha(&self) -> f32 {
        self.dissolve.or(self.transparency.map(|level| 1.0 - level)).unwrap_or(1.0)
    }

    /// The error has advice if the statement is ambiguous, and none if it is nonsense.
    fn take(&mut self, keyword: &str, rest: &str) -> Result<(), Option<&'static str>> {
        let levels = levels(rest.strip_prefix("-halo").unwrap_or(rest));
        match (keyword, levels.as_slice()) {
            ("kd" | "d" | "tr", []) => return Err(None),
            ("kd", [_] | [_, _, _] | [_, _, _, _]) if levels.iter().all(|level| *level <= 255.0) => {
                let rgb = if let [grey] = levels[..] { Vec3::splat(grey) } else { Vec3::from_slice(&levels) };
                // Of four numbers in a row of commas, two may be one. And a lone one may be all that could be read.
                let mut words = rest.split('#').next().unwrap_or_default().split_whitespace();
                let is_cut_short = levels.len() == 1 && words.clone().count() > 1;
                if is_cut_short || levels.len() == 4 && words.any(|word| number(word).is_none() && !word.contains('.'))
                {
                    return Err(Some(COLOUR_ADVICE));
                }
                self.diffuse =
                    Some((rgb / colour::full_scale(rgb.to_array().into_iter())).clamp(Vec3::ZERO, Vec3::ONE));
            }
            ("kd", _) => return Err(Some(COLOUR_ADVICE)),
            // Whether it counts to 100 or to 255, the top of the scale means the same.
            ("d" | "tr", &[level, ..]) if level <= 2.0 || level == 100.0 || level == 255.0 => {
                *if keyword == "d" { &mut self.dissolve } else { &mut self.transparency } = Some(level.clamp(0.0, 1.0));
            }
            ("d" | "tr", _) => return Err(Some("write a number from 0 to 1")),
            ("ke", &[red, green, blue, ..] | &[red @ green @ blue]) => {
                self.emissive = Vec3::new(red, green, blue).clamp(Vec3::ZERO, Vec3::splat(MOST_EMISSIVE));
            }
            ("ke", _) => return Err(None),
            ("tf", &[red, green, blue] | &[red @ green @ blue]) => self.filter = Some(Vec3::new(red, green, blue)),
            _ => {}
        }
        Ok(())
    }
}

const COLOUR_ADVICE: &str = "write three numbers from 0 to 1, with spaces between them";

/// Empty unless it starts with a number. A word with several commas, or with a comma and a point, is a list.
fn levels(text: &str) -> Vec<f32> {
    let words = text.split('#').next().unwrap_or_default().split([' ', '\t', ';']);
    let words = words.flat_map(|word| if number(word).is_some() { vec![word] } else { word.split(',').collect() });
    let level = |word: &str| match word.strip_suffix('%') {
        Some(percent) => Some(number(percent)? / 100.0),
        None => number(word.trim_end_matches('f')),
    };
    let levels = words.filter(|word| !word.is_empty()).map_while(level).map(|level| level as f32);
    Some(Vec::from_iter(levels)).filter(|all| all.iter().all(|level| level.is_finite())).unwrap_or_default()
}

/// Some exporters write a map's options after its name.
fn options_first(map: &str) -> String {
    let starts = ["bm", "s", "o", "mm", "clamp", "imfchan"].map(|option| map.rfind(&format!(" -{option} ")));
    let is_after_name =
        |at: &usize| map[..*at].rsplit_once('.').is_some_and(|(_, end)| end.chars().all(char::is_alphabetic));
    starts
        .into_iter()
        .flatten()
        .find(is_after_name)
        .map_or(map.into(), |at| format!("{} {}", &map[at + 1..], &map[..at]))
}

impl Map {
    /// Options come first; the rest is the file's name, spaces and all.
    fn parse(mut rest: &str) -> Self {
        let (mut scale, mut offset, mut wrap) = (Vec2::ONE, Vec2::ZERO, Wrap::Repeat);
        let (mut channel, mut line) = (Channel::AlphaIfUsed, Line::SAME);
        while let (option, after) = first_word(rest)
            && option.starts_with('-')
            && !after.is_empty()
        {
            let first;
            (first, rest) = first_word(after);
            let mut numbers = Vec::from_iter(number(first));
            while let (word, after) = first_word(rest)
                && let Some(number) = number(word).filter(|_| !after.is_empty())
            {
                numbers.push(number);
                rest = after;
            }
            let nth = |place: usize, absent| numbers.get(place).map_or(absent, |number| *number as f32);
            match (option.to_ascii_lowercase().as_str(), first.to_ascii_lowercase().as_str()) {
                ("-s", _) => scale = Vec2::new(nth(0, 1.0), nth(1, 1.0)),
                ("-o", _) => offset = Vec2::new(nth(0, 0.0), nth(1, 0.0)),
                ("-mm", _) => line = Line { base: nth(0, 0.0), gain: nth(1, 1.0) },
                ("-clamp", "on") => wrap = Wrap::Clamp,
                ("-imfchan", "r") => channel = Channel::Red,
                ("-imfchan", "g") => channel = Channel::Green,
                ("-imfchan", "b") => channel = Channel::Blue,
                ("-imfchan", "m" | "a") => channel = Channel::Alpha,
                ("-imfchan", "l") => channel = Channel::Brightness,
                _ => {}
            }
        }
        let transform = TOP_DOWN * Affine2::from_scale_angle_translation(scale, 0.0, offset);
        Self { name: rest.to_owned(), lookup: Lookup { transform, wrap: [wrap; 2], nearest: false }, channel, line }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
