//! Feeds an OBJ file to tobj one tidy statement at a time.
//!
//! tobj knows no line numbers, continued lines or trailing comments, and it misaligns attributes that only some faces
//! or vertices have. So it sees only geometry, cut into runs of faces that agree in name, material and attributes.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::{self, BufRead, Read};

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use tobj::LoadError;

use crate::scene::assembly::Skipped;
use crate::scene::formats::{excerpt, is_foreign_non_finite, without_comment};
use crate::scene::limits;
use crate::scene::mesh::Mesh;
use crate::text::{self, Lines};

/// In the order of a face's `v/vt/vn`.
const ATTRIBUTES: [&str; 3] = ["vertex", "texture coordinate", "normal"];
/// tobj hashes every corner of a run, which is several times faster while its table fits in the cache.
const FACES_IN_A_SHORT_RUN: usize = 1024;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Group {
    pub name: String,
    pub material: String,
    has: [bool; 3],
}

impl Group {
    /// tobj keeps stray attributes of faces that come before the first `vt` or `vn`.
    pub fn drop_absent_attributes(&self, mesh: &mut Mesh) {
        if !self.has[1] {
            mesh.uvs.clear();
        }
        if !self.has[2] {
            mesh.normals.clear();
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Attribute {
    defined: i64,
    highest_index: i64,
    line_of_highest: usize,
}

pub struct Statements<'a> {
    pub groups: IndexSet<Group>,
    pub libraries: IndexSet<String>,
    pub skipped: Skipped,
    /// Vertices without colour came before one with, so the file must be read again with `coloured` set.
    pub colours_began_late: bool,
    lines: Lines<'a>,
    ends_in_mid_line: bool,
    line_number: usize,
    group: Group,
    starts_run: bool,
    faces_in_run: usize,
    /// Those that share no vertex with any earlier face.
    loose_faces_in_run: usize,
    attributes: [Attribute; 3],
    triangles: u64,
    coloured: bool,
    output: String,
    consumed: usize,
    fault: Option<String>,
}

impl<'a> Statements<'a> {
    pub fn new(text: &'a str, coloured: bool) -> Self {
        Self {
            groups: IndexSet::new(),
            libraries: IndexSet::new(),
            skipped: Skipped::default(),
            colours_began_late: false,
            lines: text::lines(text),
            ends_in_mid_line: !text.ends_with(['\n', '\r']),
            line_number: 0,
            group: Group::default(),
            starts_run: true,
            faces_in_run: 0,
            loose_faces_in_run: 0,
            attributes: Default::default(),
            triangles: 0,
            coloured,
            output: String::new(),
            consumed: 0,
            fault: None,
        }
    }

    pub fn check_indices(&self) -> Result<()> {
        for (name, Attribute { defined, highest_index: index, line_of_highest: line }) in self.named_attributes() {
            // Exporters leave indices of texture coordinates and normals in files that have none.
            let in_range = index <= defined || (defined == 0 && name != ATTRIBUTES[0]);
            ensure!(in_range, "line {line}: {name} index {index} is out of range, as {defined} are defined");
        }
        Ok(())
    }

    /// Puts the place and the cause to an error of tobj's.
    pub fn explain(&self, error: LoadError) -> String {
        use LoadError::{FaceNormalOutOfBounds, FaceTexCoordOutOfBounds, FaceVertexOutOfBounds};
        match (&self.fault, error, self.check_indices()) {
            (Some(fault), ..) => format!("line {}: {fault}", self.line_number),
            (_, FaceVertexOutOfBounds | FaceTexCoordOutOfBounds | FaceNormalOutOfBounds, Err(bad)) => bad.to_string(),
            _ => format!("line {}: {error} in `{}`", self.line_number, excerpt(self.output.trim())),
        }
    }

    fn named_attributes(&self) -> impl Iterator<Item = (&'static str, Attribute)> {
        ATTRIBUTES.into_iter().zip(self.attributes)
    }

    /// Reads on until there is something for tobj, or the file ends.
    fn refill(&mut self) -> Result<()> {
        self.output.clear();
        self.consumed = 0;
        let mut continued = String::new();
        while self.output.is_empty() {
            let Some(line) = self.lines.next() else { return self.translate(&continued) };
            self.line_number += 1;
            let line = line.trim_ascii();
            match line.strip_suffix('\\') {
                _ if line.starts_with('#') => {}
                Some(start) if !start.contains('#') => continued.extend([start, " "]),
                _ if continued.is_empty() => self.translate(line)?,
                _ => self.translate(&(std::mem::take(&mut continued) + line))?,
            }
        }
        Ok(())
    }

    fn translate(&mut self, statement: &str) -> Result<()> {
        let (keyword, rest) = cut(statement, |byte| byte == b' ' || byte == b'\t');
        let numbers = || plain_numbers(rest);
        match keyword {
            "v" => self.vertex(&numbers())?,
            "vt" => self.define(1, ["vt ", &numbers(), " 0\n"]),
            "vn" => self.define(2, ["vn ", &numbers(), "\n"]),
            "f" => self.face(&numbers())?,
            "l" => self.skipped.lines += numbers().split_whitespace().skip(1).count() as u64,
            "p" => self.skipped.points += numbers().split_whitespace().count() as u64,
            "o" | "g" => (self.group.name, self.starts_run) = (rest.trim().to_owned(), true),
            "usemtl" => (self.group.material, self.starts_run) = (without_comment(rest).to_owned(), true),
            "mtllib" => self.libraries.extend([without_comment(rest).to_owned()]),
            _ => {}
        }
        Ok(())
    }

    fn define(&mut self, attribute: usize, statement: [&str; 3]) {
        self.attributes[attribute].defined += 1;
        self.output.extend(statement);
    }

    fn vertex(&mut self, numbers: &str) -> Result<()> {
        if numbers.is_ascii() && count_words(numbers) == 3 {
            // `Mesh::repair` makes such a colour white, whichever scale the file's colours have.
            self.define(0, ["v ", numbers, if self.coloured { " nan nan nan\n" } else { "\n" }]);
            return Ok(());
        }
        let words: Vec<&str> = numbers.split_whitespace().collect();
        let is_valid = words.len() >= 3 && words.iter().all(|word| word.parse::<f64>().is_ok());
        ensure!(is_valid, "a vertex needs three numbers, not `{}`", excerpt(numbers));
        if words.len() < 6 {
            // A fourth number is a weight for curves, which polygons ignore.
            return self.vertex(&words[..3].join(" "));
        }
        self.colours_began_late |= !self.coloured && self.attributes[0].defined > 0;
        self.coloured = true;
        self.define(0, ["v ", &words[..6].join(" "), "\n"]);
        Ok(())
    }

    fn face(&mut self, corners: &str) -> Result<()> {
        let mut counts = [0_u64; 3];
        let highest_before = self.attributes[0].highest_index;
        let mut is_loose = true;
        for corner in corners.split_ascii_whitespace() {
            for (kind, index) in corner.split(['/']).enumerate().filter(|(kind, index)| *kind == 0 || !index.is_empty())
            {
                let (Some(attribute), Ok(index)) = (self.attributes.get_mut(kind), index.parse::<i32>().map(i64::from))
                else {
                    bail!("`{}` is not a face's corner, or its index is out of range", excerpt(corner));
                };
                let (name, defined) = (ATTRIBUTES[kind], attribute.defined);
                let in_range = index >= -defined && (index != 0 || kind != 0);
                ensure!(in_range, "{name} index {index} is out of range, as {defined} are defined, counted from 1");
                if index > attribute.highest_index {
                    (attribute.highest_index, attribute.line_of_highest) = (index, self.line_number);
                }
                is_loose &= kind != 0 || index > highest_before;
                counts[kind] += u64::from(index != 0 && (defined > 0 || kind == 0));
            }
        }
        if counts[0] < 3 {
            let is_cut_off = self.ends_in_mid_line && self.lines.clone().next().is_none();
            ensure!(!is_cut_off, "it is truncated: the file ends inside a face");
            self.skipped.points += u64::from(counts[0] == 1);
            self.skipped.lines += u64::from(counts[0] == 2);
            return Ok(());
        }
        // Only a heap of separate cards is cut up. In a connected surface, generated normals would show the seam.
        let is_heap = self.faces_in_run >= FACES_IN_A_SHORT_RUN && 3 * self.loose_faces_in_run > self.faces_in_run;
        self.starts_run |= is_loose && is_heap;
        self.loose_faces_in_run += usize::from(is_loose);
        self.triangles += counts[0] - 2;
        limits::TRIANGLES.check(self.triangles)?;
        limits::POLYGON_CORNERS.check(counts[0])?;
        self.emit_face(
            corners,
            counts.map(|count| count == counts[0]),
            counts.iter().all(|n| [0, counts[0]].contains(n)),
        )
    }

    fn emit_face(&mut self, corners: &str, has: [bool; 3], corners_agree: bool) -> Result<()> {
        if !corners_agree {
            let positions: Vec<&str> = corners.split_ascii_whitespace().filter_map(|c| c.split('/').next()).collect();
            return self.emit_face(&positions.join(" "), [true, false, false], true);
        }
        if std::mem::take(&mut self.starts_run) || has != self.group.has {
            (self.group.has, self.faces_in_run, self.loose_faces_in_run) = (has, 0, 0);
            writeln!(self.output, "g {}", self.groups.insert_full(self.group.clone()).0)?;
        }
        self.faces_in_run += 1;
        self.output.extend(["f ", corners, "\n"]);
        Ok(())
    }
}

/// Without a comment, and with every non-finite value in a form that Rust parses.
fn plain_numbers(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| byte == b'#' || byte == b'(') {
        return text.into();
    }
    let words = text.split_whitespace().map(|word| if is_foreign_non_finite(word) { "nan" } else { word });
    cut(&Vec::from_iter(words).join(" "), |byte| byte == b'#').0.to_owned().into()
}

/// What comes before and after the first such ASCII byte. On short lines this is far quicker than `split_once`.
fn cut(text: &str, is_divider: impl Fn(u8) -> bool) -> (&str, &str) {
    text.bytes().position(is_divider).map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}

/// Has no branches, unlike `split_ascii_whitespace`, since it runs for every vertex.
fn count_words(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let starts =
        bytes.iter().zip(bytes.iter().skip(1)).map(|(&before, &byte)| u32::from((before <= b' ') & (byte > b' ')));
    starts.sum::<u32>() + u32::from(bytes.first().is_some_and(|&byte| byte > b' '))
}

impl BufRead for Statements<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.output.len()
            && let Err(fault) = self.refill()
        {
            self.fault = Some(fault.to_string());
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(&self.output.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl Read for Statements<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}
