//! STL, binary or text. Its stored normals are often wrong, so they are ignored.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Vec3};

use super::{excerpt, number, plain_material, stem};
use crate::scene::assembly::Assembly;
use crate::scene::limits;
use crate::scene::mesh::Mesh;
use crate::text;

const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: u64 = 50;

pub fn read(bytes: Vec<u8>, path: &Path, model: &mut Assembly) -> Result<()> {
    let solids = if is_text(&bytes) { read_text(&text::decode(&bytes))? } else { vec![read_binary(bytes, model)?] };
    for Solid { name, mesh, .. } in solids {
        let material = plain_material(&mesh);
        model.add(&if name.is_empty() { stem(path) } else { name }, mesh, material);
    }
    Ok(())
}

#[derive(Default)]
struct Solid {
    name: String,
    mesh: Mesh,
    /// STL repeats a corner for each triangle. Smooth normals need them joined again.
    index_of: HashMap<[u64; 3], u32>,
}

impl Solid {
    fn push_corner(&mut self, position: DVec3) {
        // Adding zero turns -0 into 0.
        let index = self.index_of.entry((position + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
            self.mesh.positions.push(position);
            self.mesh.positions.len() as u32 - 1
        });
        self.mesh.indices.push(*index);
    }
}

/// Binary files may begin with "solid" too, but their triangle count has a zero or control byte in it. A text file may
/// have one as well, in a padded name.
fn is_text(bytes: &[u8]) -> bool {
    let start = text::decode(&bytes[..bytes.len().min(512)]).to_lowercase();
    let has_facet = start.contains("facet normal") && start.contains("outer loop");
    !start.is_empty() && (has_facet || !start.contains(|c: char| c.is_ascii_control() && !c.is_whitespace()))
}

fn read_binary(mut bytes: Vec<u8>, model: &mut Assembly) -> Result<Solid> {
    let &[.., a, b, c, d] = bytes.first_chunk::<HEADER_BYTES>().context("it is too short to be an STL file")?;
    let declared = u64::from(u32::from_le_bytes([a, b, c, d]));
    let present = (bytes.len() - HEADER_BYTES) as u64 / TRIANGLE_BYTES;
    ensure!(declared <= present, "it is truncated: the header declares {declared} triangles, but {present} follow");
    limits::TRIANGLES.check(declared)?;
    let rest = &bytes[HEADER_BYTES + (declared * TRIANGLE_BYTES) as usize..];
    if present > declared && rest.iter().any(|&byte| byte != 0) {
        let is_triangles = (rest.len() as u64).is_multiple_of(TRIANGLE_BYTES);
        ensure!(!is_triangles, "the header declares {declared} triangles, but {present} follow");
        model.warn(format!("{} bytes after the last triangle are ignored", rest.len()));
    }
    // Otherwise stl_io takes a header that begins with "solid" for text.
    bytes[0] = 0;
    let mut solid = Solid::default();
    for triangle in stl_io::create_stl_reader(&mut Cursor::new(bytes))? {
        triangle?.vertices.iter().for_each(|corner| solid.push_corner(Vec3::from(corner.0).into()));
    }
    Ok(solid)
}

/// stl_io's text reader stops after one solid, and refuses capitals, nameless solids and the NaN normals of flat facets.
fn read_text(text: &str) -> Result<Vec<Solid>> {
    let first_line = text::lines(text.trim_start()).next().unwrap_or_default();
    ensure!(
        first_line.to_lowercase().starts_with("solid"),
        "it is text, but not STL: it begins `{}`",
        excerpt(first_line)
    );
    let (mut solids, mut is_open) = (Vec::new(), false);
    let mut solid = Solid::default();
    let mut corners = Vec::new();
    for (line_number, line) in (1..).zip(text::lines(text)) {
        let mut words = line.trim_end_matches(['\0', '\u{1a}']).split_whitespace();
        match words.next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "solid" => (solid.name, is_open) = (words.collect::<Vec<_>>().join(" ").replace('\0', ""), true),
            "vertex" => {
                let [Some(x), Some(y), Some(z)] = [(); 3].map(|()| number(words.next()?)) else {
                    bail!("line {line_number}: a vertex needs three numbers, not `{}`", excerpt(line.trim()));
                };
                corners.push(DVec3::new(x, y, z));
            }
            "endfacet" => {
                ensure!(corners.len() == 3, "line {line_number}: a facet needs 3 vertices, not {}", corners.len());
                corners.drain(..).for_each(|corner| solid.push_corner(corner));
            }
            "endsolid" => {
                solids.push(std::mem::take(&mut solid));
                is_open = false;
            }
            _ => {}
        }
    }
    ensure!(!is_open && corners.is_empty() && solid.mesh.indices.is_empty(), "it is truncated: `endsolid` is missing");
    Ok(solids)
}

#[cfg(test)]
mod tests;
