//! A PLY file as a stream of rows, whatever its encoding.

use anyhow::{Context, Result, anyhow, ensure};
use ply_rs_bw::parser::{ParseError, Parser, Reader};
use ply_rs_bw::ply::{
    ElementDef, Encoding, Header, Property, PropertyAccess, PropertyAccessResult, PropertyType, ScalarType,
};

use crate::scene::formats::{self, excerpt};
use crate::text;

/// The properties that vitro uses, of a vertex, a face or an edge.
#[derive(Default)]
pub struct Row {
    pub position: [Option<f64>; 3],
    pub normal: [Option<f64>; 3],
    pub uv: [Option<f64>; 2],
    /// sRGB. Integers are scaled to run from 0 to 1.
    pub colour: [Option<f64>; 3],
    pub alpha: Option<f64>,
    pub texture: Option<f64>,
    pub ends: [Option<f64>; 2],
    pub corners: Vec<f64>,
    pub corner_uvs: Vec<f64>,
}

impl Row {
    fn set_scalar(&mut self, name: &str, value: f64, kind: &ScalarType) {
        let full_scale = match kind {
            ScalarType::Float | ScalarType::Double => 1.0,
            ScalarType::UShort => 65535.0,
            _ => 255.0,
        };
        let (slot, value) = match name.strip_prefix("diffuse_").unwrap_or(name) {
            "x" => (&mut self.position[0], value),
            "y" => (&mut self.position[1], value),
            "z" => (&mut self.position[2], value),
            "nx" => (&mut self.normal[0], value),
            "ny" => (&mut self.normal[1], value),
            "nz" => (&mut self.normal[2], value),
            "s" | "u" | "texture_u" => (&mut self.uv[0], value),
            "t" | "v" | "texture_v" => (&mut self.uv[1], value),
            "red" | "r" => (&mut self.colour[0], value / full_scale),
            "green" | "g" => (&mut self.colour[1], value / full_scale),
            "blue" | "b" => (&mut self.colour[2], value / full_scale),
            "alpha" | "a" | "opacity" => (&mut self.alpha, value / full_scale),
            "vertex1" => (&mut self.ends[0], value),
            "vertex2" => (&mut self.ends[1], value),
            "texnumber" => (&mut self.texture, value),
            _ => return,
        };
        *slot = Some(value);
    }

    fn set_list(&mut self, name: &str, values: Vec<impl Into<f64>>) {
        let values = values.into_iter().map(Into::into);
        match name {
            "vertex_indices" | "vertex_index" => self.corners = values.collect(),
            "texcoord" => self.corner_uvs = values.collect(),
            _ => {}
        }
    }

    /// The crate's grammar for text refuses `nan`, `.5` and `1.`, which exporters write.
    fn from_words<'a>(element: &ElementDef, words: &mut impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut number = || {
            let word = words.next().context("the file is truncated")?;
            formats::number(word).with_context(|| format!("`{}` is not a number", excerpt(word)))
        };
        let mut row = Self::default();
        for (name, property) in &element.properties {
            match &property.data_type {
                PropertyType::Scalar(kind) => row.set_scalar(name, number()?, kind),
                PropertyType::List(..) => {
                    row.set_list(name, (0..number()? as usize).map(|_| number()).collect::<Result<Vec<_>>>()?);
                }
            }
        }
        Ok(row)
    }
}

impl PropertyAccess for Row {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        match property {
            Property::Char(value) => self.set_scalar(name, value.into(), &ScalarType::Char),
            Property::UChar(value) => self.set_scalar(name, value.into(), &ScalarType::UChar),
            Property::Short(value) => self.set_scalar(name, value.into(), &ScalarType::Short),
            Property::UShort(value) => self.set_scalar(name, value.into(), &ScalarType::UShort),
            Property::Int(value) => self.set_scalar(name, value.into(), &ScalarType::Int),
            Property::UInt(value) => self.set_scalar(name, value.into(), &ScalarType::UInt),
            Property::Float(value) => self.set_scalar(name, value.into(), &ScalarType::Float),
            Property::Double(value) => self.set_scalar(name, value, &ScalarType::Double),
            Property::ListChar(values) => self.set_list(name, values),
            Property::ListUChar(values) => self.set_list(name, values),
            Property::ListShort(values) => self.set_list(name, values),
            Property::ListUShort(values) => self.set_list(name, values),
            Property::ListInt(values) => self.set_list(name, values),
            Property::ListUInt(values) => self.set_list(name, values),
            Property::ListFloat(values) => self.set_list(name, values),
            Property::ListDouble(values) => self.set_list(name, values),
        }
        PropertyAccessResult::Set
    }
}

/// A file that is all text gets the clean-up of any other.
pub fn cleaned(bytes: Vec<u8>) -> Vec<u8> {
    let start = text::of(&bytes[..bytes.len().min(4096)]).to_lowercase();
    let is_text = text::lines(&start).any(|line| line.split_whitespace().take(2).eq(["format", "ascii"]));
    if is_text { text::of(&bytes).trim_start().into() } else { bytes }
}

pub struct Ply<'a> {
    header: Header,
    body: &'a [u8],
}

impl<'a> Ply<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut length = 0;
        // A binary body may start with either byte, so the first line says which ends the header.
        let line_end = if bytes.starts_with(b"ply\r") && bytes.get(4) != Some(&b'\n') { b'\r' } else { b'\n' };
        let has_end = bytes.split_inclusive(|&byte| byte == line_end).any(|line| {
            length += line.len();
            line.trim_ascii() == b"end_header"
        });
        ensure!(has_end, "it is not a PLY file, or is truncated: `end_header` is missing");
        let (header, body) = bytes.split_at(length);
        let lines: Vec<String> = text::lines(&text::of(header)).map(tidy_header_line).collect();
        let header = Parser::<Row>::new().read_header(&mut Reader::new(lines.join("\n").as_bytes()));
        let header =
            header.map_err(|error| match error.line().and_then(|number| Some((number, lines.get(number - 1)?))) {
                Some((number, line)) => anyhow!("line {number}: `{}` is not valid in a PLY header", excerpt(line)),
                None => anyhow!("the header is not valid: {error}"),
            })?;
        for element in header.elements.values() {
            // Every property takes at least a byte.
            let fits = element.count.saturating_mul(element.properties.len()) <= body.len();
            let ElementDef { count, name, .. } = element;
            ensure!(fits, "it is truncated: the header declares {count} of `{name}`, but {} bytes follow", body.len());
        }
        Ok(Self { header, body })
    }

    /// As they are trained, or compressed.
    pub fn holds_splats(&self) -> bool {
        let has = |name| self.header.elements.get("vertex").is_some_and(|own| own.properties.contains_key(name));
        has("scale_0") && has("rot_0") || has("packed_rotation")
    }

    /// MeshLab's convention.
    pub fn texture_names(&self) -> Vec<&str> {
        let comments = self.header.comments.iter().filter_map(|comment| comment.trim().split_once(char::is_whitespace));
        comments.filter(|(word, _)| word.eq_ignore_ascii_case("TextureFile")).map(|(_, name)| name.trim()).collect()
    }

    pub fn for_each_row(&self, mut visit: impl FnMut(&str, Row) -> Result<()>) -> Result<()> {
        let is_text = self.header.encoding == Encoding::Ascii;
        let text = text::of(if is_text { self.body } else { &[] });
        let mut words = text.split_ascii_whitespace();
        let mut rest = self.body;
        for element in self.header.elements.values().filter(|element| !element.properties.is_empty()) {
            // One at a time, so that a large file is never held as rows.
            let one = ElementDef { count: 1, ..element.clone() };
            for number in 0..element.count {
                let row = if is_text { Row::from_words(element, &mut words) } else { self.binary_row(&one, &mut rest) };
                let visited = row.and_then(|row| visit(&element.name, row));
                visited.with_context(|| format!("{} {number} of {}", element.name, element.count))?;
            }
        }
        let has_more = match is_text {
            true => words.next().and_then(formats::number).is_some(),
            false => rest.iter().any(|&byte| byte != 0 && !byte.is_ascii_whitespace() && byte != 0x1a),
        };
        ensure!(!has_more, "it holds more data than its header declares");
        Ok(())
    }

    fn binary_row(&self, one: &ElementDef, rest: &mut &[u8]) -> Result<Row> {
        let explain = |error: ParseError| match error.kind() {
            std::io::ErrorKind::UnexpectedEof => anyhow!("the file is truncated"),
            _ => error.into(),
        };
        let rows = Parser::<Row>::new().read_payload_for_element(&mut Reader::new(rest), one, &self.header);
        Ok(rows.map_err(explain)?.pop().unwrap_or_default())
    }
}

/// The crate wants keywords in lower case and no blank lines. Those become comments, which keeps the line numbers.
fn tidy_header_line(line: &str) -> String {
    match line.trim() {
        "" => "comment".to_owned(),
        comment if comment.starts_with("comment") => comment.to_owned(),
        other => other.to_ascii_lowercase(),
    }
}
