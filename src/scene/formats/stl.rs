//! STL, binary or text. Its stored normals are often wrong, so they are ignored.
//!
//! stl_io is not used: it drops colours, stops after one solid, and refuses capitals and the NaN normals of flat facets.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec3, Vec3, Vec4};

use super::{Origin, excerpt, number, plain_material, stem};
use crate::scene::assembly::Assembly;
use crate::scene::mesh::Mesh;
use crate::scene::{colour, limits};
use crate::text;

const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: u64 = 50;

pub fn read(bytes: Vec<u8>, origin: &Origin, model: &mut Assembly) -> Result<()> {
    let solids = if is_text(&bytes) { read_text(&text::of(&bytes))? } else { vec![read_binary(&bytes, model)?] };
    for Solid { name, mesh, .. } in solids {
        let material = plain_material(&mesh);
        model.add(&if name.is_empty() { stem(origin.path) } else { name }, mesh, material);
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
    let start = text::of(&bytes[..bytes.len().min(512)]).to_lowercase();
    let has_facet = start.contains("facet normal") && start.contains("outer loop");
    !start.is_empty() && (has_facet || !start.contains(|c: char| c.is_ascii_control() && !c.is_whitespace()))
}

fn read_binary(bytes: &[u8], model: &mut Assembly) -> Result<Solid> {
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
    let triangles = &bytes[HEADER_BYTES..].as_chunks::<{ TRIANGLE_BYTES as usize }>().0[..declared as usize];
    let mut solid = Solid::default();
    for corner in triangles.iter().flat_map(|triangle| triangle[12..48].as_chunks::<12>().0) {
        let numbers = corner.as_chunks::<4>().0;
        solid.push_corner(Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(numbers[axis]))).into());
    }
    let attributes = Vec::from_iter(triangles.iter().map(|triangle| u16::from_le_bytes([triangle[48], triangle[49]])));
    if let Some(colours) = colours(&bytes[..HEADER_BYTES - 4], &attributes) {
        solid.mesh.unshare_vertices();
        solid.mesh.colours = colours.into_iter().flat_map(|colour| [colour; 3]).collect();
    }
    Ok(solid)
}

/// One for each triangle, if any has one. Magics marks its files with `COLOR=` and the colour of the whole, puts red in
/// the lowest five bits, and clears the top bit for a colour of the triangle's own. VisCAM does the last two the other way.
fn colours(header: &[u8], attributes: &[u16]) -> Option<Vec<Vec4>> {
    let magics = header.windows(9).find_map(|bytes| <[u8; 3]>::try_from(bytes.strip_prefix(b"COLOR=")?).ok());
    let whole = magics.map_or(Vec3::from_slice(&colour::PLAIN), |rgb| colour::Srgb(rgb).to_linear());
    // Exporters that colour only the whole leave every attribute at zero, which would be black.
    let are_used = attributes.iter().any(|&bits| bits != 0);
    // MeshLab writes Magics' header and order, and sets the top bit all the same.
    let is_meshlabs =
        attributes.iter().all(|bits| bits >> 15 == 1) && attributes.iter().any(|bits| ![0x8000, 0xffff].contains(bits));
    let own = |bits: u16| {
        let shifts = if magics.is_some() { [0, 5, 10] } else { [10, 5, 0] };
        let rgb = || Vec3::from(shifts.map(|shift| colour::linear(f32::from(bits >> shift & 31) / 31.0)));
        (is_meshlabs || are_used && (bits >> 15 == 0) == magics.is_some()).then(rgb)
    };
    let is_coloured = magics.is_some() || attributes.iter().any(|&bits| own(bits).is_some());
    is_coloured.then(|| attributes.iter().map(|&bits| own(bits).unwrap_or(whole).extend(1.0)).collect())
}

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
