//! The statements of an OBJ file, read in one pass.
//!
//! tobj is not used. It knows no line numbers, continued lines or trailing comments, and it misaligns attributes that only
//! some faces or vertices have. Tidying each line for it took more code than this, and nearly twice the time.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, DVec4, Vec2, Vec3, Vec4};
use indexmap::{IndexMap, IndexSet};

use crate::scene::formats::{excerpt, is_foreign_non_finite, number, without_comment};
use crate::scene::{Shape, limits};
use crate::text;

/// In the order of a face's `v/vt/vn`.
const ATTRIBUTES: [&str; 3] = ["vertex", "texture coordinate", "normal"];
const CURVES: &str = "free-form curves and surfaces";

/// Faces that agree in all this become one part.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Group {
    pub name: String,
    pub material: String,
    pub shape: Shape,
    has: [bool; 3],
}

#[derive(Default)]
pub struct Faces {
    pub sizes: Vec<u32>,
    /// Each corner's position, texture coordinate and normal, counted from 0. Empty for what the group does not have.
    pub indices: [Vec<u32>; 3],
}

#[derive(Default)]
pub struct Statements {
    pub positions: Vec<DVec3>,
    /// As written. Empty, or one for each position: NaN where it has none.
    pub colours: Vec<Vec4>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    pub groups: IndexMap<Group, Faces>,
    pub libraries: IndexSet<String>,
    pub ignored: IndexSet<&'static str>,
    /// It has only vertices, as a scan does, or a file that was cut short.
    pub is_cloud: bool,
}

#[derive(Default)]
struct Reader {
    read: Statements,
    line_number: usize,
    /// The line is the last, and has no end.
    is_cut_off: bool,
    group: Group,
    /// Where `group` is in `read.groups`, once it has been looked up.
    place_of_group: Option<usize>,
    /// Each attribute's highest index and its line. A face may come before its vertices, so these are checked last.
    highest: [(i64, usize); 3],
    triangles: u64,
    face: [Vec<u32>; 3],
}

pub fn read(text: &str) -> Result<Statements> {
    let (mut reader, mut continued) = (Reader::default(), String::new());
    let mut lines = text::lines(text).map(str::trim_ascii).peekable();
    while let Some(line) = lines.next() {
        let is_last = lines.peek().is_none();
        reader.line_number += 1;
        reader.is_cut_off = is_last && !text.ends_with(['\n', '\r']);
        match line.strip_suffix('\\') {
            _ if line.starts_with("#MRGB") => _ = reader.read.ignored.insert("ZBrush colours (#MRGB)"),
            _ if line.starts_with('#') => {}
            Some(start) if !start.contains('#') => continued.extend([start, " "]),
            _ if continued.is_empty() => reader.statement(line)?,
            _ => reader.statement(&(std::mem::take(&mut continued) + line))?,
        }
    }
    reader.statement(&continued)?;
    reader.finish()
}

impl Reader {
    fn statement(&mut self, statement: &str) -> Result<()> {
        self.interpret(statement).with_context(|| format!("line {}", self.line_number))
    }

    fn interpret(&mut self, statement: &str) -> Result<()> {
        let (keyword, rest) = cut(statement, |byte| byte == b' ' || byte == b'\t');
        let (read, words) = (&mut self.read, || plain_numbers(rest));
        match keyword {
            "v" => self.vertex(&words())?,
            "vt" => {
                let ([u, v], _) = numbers(&words(), 1, "a texture coordinate needs one or two numbers")?;
                read.uvs.push(Vec2::new(u as f32, v as f32));
            }
            "vn" => read.normals.push(DVec3::from(numbers(&words(), 3, "a normal needs three numbers")?.0).as_vec3()),
            "f" if self.is_cut_off && words().split_ascii_whitespace().count() < 3 => {
                bail!("it is truncated: the file ends inside a face")
            }
            "f" => self.face(words().split_ascii_whitespace())?,
            "l" => Vec::from_iter(words().split_ascii_whitespace())
                .windows(2)
                .try_for_each(|ends| self.face(ends.iter().copied()))?,
            "p" => words().split_ascii_whitespace().try_for_each(|corner| self.face([corner].into_iter()))?,
            "o" | "g" => (self.group.name, self.place_of_group) = (rest.trim().to_owned(), None),
            "usemtl" => (self.group.material, self.place_of_group) = (without_comment(rest).to_owned(), None),
            "mtllib" => read.libraries.extend([without_comment(rest).to_owned()]),
            "curv" | "surf" => _ = read.ignored.insert(CURVES),
            _ => {}
        }
        Ok(())
    }

    /// A lone fourth number is a weight for curves, which polygons ignore.
    fn vertex(&mut self, words: &str) -> Result<()> {
        const NEED: &str = "a vertex needs three numbers";
        let ([x, y, z, red, green, blue, alpha], count) = numbers(words, 3, NEED)?;
        // A further word may be the next statement, after a lost line break.
        let ends_in_numbers = || words.split_ascii_whitespace().skip(7).all(|word| number(word).is_some());
        ensure!(count < 7 || ends_in_numbers(), "{NEED}, not `{}`", excerpt(words.trim()));
        let Statements { positions, colours, .. } = &mut self.read;
        if count >= 6 || !colours.is_empty() {
            let colour = DVec4::new(red, green, blue, if count == 7 { alpha } else { f64::NAN }).as_vec4();
            colours.resize(positions.len(), Vec4::NAN);
            colours.push(if count >= 6 { colour } else { Vec4::NAN });
        }
        positions.push(DVec3::new(x, y, z));
        Ok(())
    }

    fn defined(&self) -> [i64; 3] {
        [self.read.positions.len(), self.read.uvs.len(), self.read.normals.len()].map(|count| count as i64)
    }

    fn corner(&mut self, corner: &str) -> Result<()> {
        let given = corner.split(['/']).enumerate().filter(|(kind, index)| *kind == 0 || !index.is_empty());
        for (kind, index) in given {
            let (Some(name), Ok(index)) = (ATTRIBUTES.get(kind), index.parse::<i32>().map(i64::from)) else {
                bail!("`{}` is not a face's corner, or its index is out of range", excerpt(corner));
            };
            let defined = self.defined()[kind];
            let in_range = index >= -defined && (index != 0 || kind != 0);
            ensure!(in_range, "{name} index {index} is out of range, as {defined} are defined, counted from 1");
            // Exporters leave indices of texture coordinates and normals in files that have none.
            if kind == 0 || (index != 0 && defined > 0) {
                self.face[kind].push(if index < 0 { defined + index } else { index - 1 } as u32);
                if index > self.highest[kind].0 {
                    self.highest[kind] = (index, self.line_number);
                }
            }
        }
        Ok(())
    }

    fn face<'a>(&mut self, mut corners: impl Iterator<Item = &'a str>) -> Result<()> {
        self.face.iter_mut().for_each(Vec::clear);
        corners.try_for_each(|corner| self.corner(corner))?;
        let (size, shape) = (self.face[0].len(), Shape::with_corners(self.face[0].len()));
        if size == 0 {
            return Ok(());
        }
        self.triangles += if size < 3 { 2 } else { size as u64 - 2 };
        limits::TRIANGLES.check(self.triangles)?;
        limits::POLYGON_CORNERS.check(size as u64)?;

        // An attribute that only some of the corners have is left out.
        let has = self.face.each_ref().map(|indices| indices.len() == size);
        if (has, shape) != (self.group.has, self.group.shape) {
            (self.group.has, self.group.shape, self.place_of_group) = (has, shape, None);
        }
        let place = *self.place_of_group.get_or_insert_with(|| {
            let entry = self.read.groups.entry(self.group.clone());
            let place = entry.index();
            entry.or_default();
            place
        });
        let faces = &mut self.read.groups[place];
        faces.sizes.push(size as u32);
        for (all, own) in faces.indices.iter_mut().zip(&self.face).filter(|(_, own)| own.len() == size) {
            all.extend(own);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Statements> {
        for ((name, (index, line)), defined) in ATTRIBUTES.into_iter().zip(self.highest).zip(self.defined()) {
            ensure!(index <= defined, "line {line}: {name} index {index} is out of range, as {defined} are defined");
        }
        // The control points of a curve are not to be seen.
        let Statements { positions, uvs, normals, groups, ignored, is_cloud, .. } = &mut self.read;
        *is_cloud = groups.is_empty() && !ignored.contains(CURVES);
        if *is_cloud {
            limits::TRIANGLES.check(2 * positions.len() as u64)?;
            let each = |count: usize| Vec::from_iter(0..if count == positions.len() { count as u32 } else { 0 });
            let faces = Faces {
                sizes: vec![1; positions.len()],
                indices: [positions.len(), uvs.len(), normals.len()].map(each),
            };
            groups.insert(Group { shape: Shape::Points, ..self.group }, faces);
        }
        Ok(self.read)
    }
}

/// Up to `N` numbers, with zeros for the rest, and how many there were.
fn numbers<const N: usize>(words: &str, fewest: usize, need: &str) -> Result<([f64; N], usize)> {
    let complaint = || format!("{need}, not `{}`", excerpt(words.trim()));
    let (mut numbers, mut count) = ([0.0; N], 0);
    for (own, word) in numbers.iter_mut().zip(words.split_ascii_whitespace()) {
        *own = number(word).with_context(complaint)?;
        count += 1;
    }
    ensure!(count >= fewest, complaint());
    Ok((numbers, count))
}

/// Without a comment, and with every non-finite value in a form that Rust parses.
fn plain_numbers(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'#', b'(', text.as_bytes()).is_none() {
        return text.into();
    }
    let words = text.split_whitespace().map(|word| if is_foreign_non_finite(word) { "nan" } else { word });
    cut(&Vec::from_iter(words).join(" "), |byte| byte == b'#').0.to_owned().into()
}

/// What comes before and after the first such ASCII byte. On short lines this is far quicker than `split_once`.
fn cut(text: &str, is_divider: impl Fn(u8) -> bool) -> (&str, &str) {
    text.bytes().position(is_divider).map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}
