use glam::Vec2;

use crate::scene::AlphaMode;
use crate::scene::testing::{
    assert_bounds, assert_refused, assert_survives_damage, counts, load_file, load_files, png,
};

/// A coloured quad, with faces before vertices and properties out of order.
fn quad(encoding: &str) -> Vec<u8> {
    let mut bytes = b"ply\r\ncomment caf\xe9\r\n\r\n".to_vec();
    let header = format!(
        "format {encoding} 1.0\nelement face 1\nproperty list uchar ushort vertex_indices\nelement vertex 4\n\
         property uchar alpha\nproperty float z\nproperty float x\nproperty float y\n\
         property uchar blue\nproperty uchar green\nproperty uchar red\nend_header\n"
    );
    bytes.extend(header.bytes());
    let corners = [[3.0, 0.0, 0.0], [3.0, 2.0, 0.0], [3.0, 2.0, 1.0], [3.0, 0.0, 1.0_f32]];
    if encoding == "ascii" {
        let rows = corners.map(|[z, x, y]| format!("51 {z}. {x} {y} 0 188 255"));
        bytes.extend(format!("4 0 1 2 3\n\n{}", rows.join("\r\n")).bytes());
        return bytes;
    }
    let big = encoding == "binary_big_endian";
    bytes.push(4);
    bytes.extend((0..4).flat_map(if big { u16::to_be_bytes } else { u16::to_le_bytes }));
    for corner in corners {
        bytes.push(51);
        bytes.extend(corner.into_iter().flat_map(if big { f32::to_be_bytes } else { f32::to_le_bytes }));
        bytes.extend([0, 188, 255]);
    }
    bytes
}

const ENCODINGS: [&str; 3] = ["ascii", "binary_big_endian", "binary_little_endian"];

fn text(elements: &str, rows: &str) -> String {
    let vertices = "element vertex 4\nproperty double x\nproperty double y\nproperty double z";
    format!("ply\nformat ascii 1.0\n{vertices}\n{elements}end_header\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n{rows}")
}

const FACES: &str = "element face 2\nproperty list uchar int vertex_index\n";

#[test]
fn all_encodings_give_the_same_quad() {
    for encoding in ENCODINGS {
        let scene = load_file("quad.PLY", quad(encoding));
        assert_bounds(&scene, [0.0, 0.0, 3.0], [2.0, 1.0, 3.0]);
        let part = &scene.parts[0];
        assert!(glam::Vec4::from(part.vertices[2].colour).abs_diff_eq([1.0, 0.503, 0.0, 0.2].into(), 0.001));
        assert_eq!((scene.area(), part.material.alpha_mode, scene.default_opacity), (2.0, AlphaMode::Blend, None));
    }
}

#[test]
fn faces_may_carry_colours_and_texture_coordinates() {
    let elements = format!(
        "comment TextureFile Skin.png\n{FACES}property list uchar float texcoord\n\
         property float red\nproperty float green\nproperty float blue\n"
    );
    let file = text(&elements, "3 0 1 2 6 0 0 1 0 0 1 1 0 0\n3 2 1 3 6 0 0 0 0 .5 .25 0 0 1");
    let scene = load_files(&[("a.ply", file.as_bytes()), ("Skin.png", &png(&[[9; 4]]))]).unwrap();
    let part = &scene.parts[0];
    assert_eq!([part.vertices[2].colour, part.vertices[3].colour], [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]);
    assert_eq!(part.vertices[5].uv, Vec2::new(0.5, 0.75));
    assert_eq!(part.material.texture.as_ref().unwrap().image.as_raw(), &[9, 9, 9, 255]);
}

#[test]
fn strips_keep_one_winding() {
    let scene = load_file("a.ply", text("element tristrips 1\nproperty list int int vertex_indices\n", "5 0 1 2 3 -1"));
    assert_eq!(scene.parts[0].indices, [0, 1, 2, 2, 1, 3]);
}

#[test]
fn non_finite_vertices_are_skipped_with_a_count() {
    let scene = load_file("a.ply", text(FACES, "3 0 1 2\n3 2 1 3").replace("1 1 0", "nan 1 0"));
    assert_eq!((scene.triangle_count(), scene.parts[0].vertices.len()), (1, 3));
    assert_eq!(scene.warnings, ["skipped 1 triangle with a non-finite vertex"]);
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let splat =
        text("element splat 0\n", "").replace("element splat 0\n", "property float scale_0\nproperty float rot_0\n");
    assert_refused("a.ply", splat, "Gaussian splats");
    assert_refused("a.ply", text(FACES, "3 0 1 2\n3 2 1 4"), "face 1: vertex index 4 is out of range");
    assert_refused("a.ply", text(FACES, "3 0 1 2\n3 2 1"), "face 1 of 2: the file is truncated");
    assert_refused("a.ply", text("", "").replace("vertex 4", "vertex 4000000000"), "declares 4000000000 of `vertex`");
    assert_refused("a.ply", text("property what\n", ""), "line 7: `property what`");
    let binary = quad(ENCODINGS[1]);
    assert_refused("a.ply", &binary[..binary.len() - 1], "vertex 3 of 4: the file is truncated");
}

#[test]
fn damage_never_panics() {
    for encoding in ENCODINGS {
        assert_survives_damage(&[("a.ply", &quad(encoding))]);
    }
}

#[test]
fn lines_may_end_in_carriage_returns() {
    let text = crate::text::of(&quad("ascii")).replace("\r\n", "\n").replace('\n', "\r");
    assert_bounds(&load_file("a.ply", text), [0.0, 0.0, 3.0], [2.0, 1.0, 3.0]);
}

#[test]
fn data_beyond_the_declared_counts_is_refused() {
    for encoding in ["ascii", "binary_big_endian"] {
        assert_refused("a.ply", [quad(encoding), b"\n3 0 1 2".to_vec()].concat(), "more data than its header declares");
        assert_eq!(load_file("a.ply", [quad(encoding), b"\r\n".to_vec()].concat()).triangle_count(), 2);
    }
}

#[test]
fn opacity_counts_with_colours_or_without_and_zero_throughout_is_opaque() {
    let first = |properties: &str, values: &str, of_face: [&str; 2]| {
        let own = String::from_iter(properties.split(' ').map(|name| format!("property float {name}\n")));
        let face = format!("element face 1\nproperty list uchar int vertex_indices\n{}", of_face[0]);
        let rows = format!("0 0 0 {values}\n1 0 0 {values}\n0 1 0 {values}\n3 0 1 2 {}", of_face[1]);
        let scene =
            load_file("a.ply", format!("ply\nformat ascii 1.0\nelement vertex 3\n{own}{face}end_header\n{rows}"));
        scene.parts[0].vertices[0].colour
    };
    assert_eq!(first("x y z opacity", "100", ["", ""]), [1.0; 4]);
    let bytes_in_shorts = "property ushort red\nproperty ushort green\nproperty ushort blue\n";
    assert_eq!(first("x y z", "", [bytes_in_shorts, "255 0 0"]), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(first("x y z opacity", "0.25", ["", ""]), [1.0, 1.0, 1.0, 0.25]);
    assert_eq!(first("x y z red green blue opacity", "255 0 0 0.25", ["", ""]), [1.0, 0.0, 0.0, 0.25]);
    assert_eq!(first("x y z red green blue alpha", "1 0 0 51", ["", ""]), [1.0, 0.0, 0.0, 0.2]);
    assert_eq!(first("x y z red green blue alpha", "1 0 0 0", ["", ""]), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(first("x y z red green blue", "1 0 0", ["property uchar opacity\n", "51"]), [1.0, 0.0, 0.0, 0.2]);
}

#[test]
fn edges_are_lines_and_vertices_alone_are_points() {
    assert_eq!(counts(&load_file("a.ply", text("", ""))), [4, 0, 0]);
    assert_eq!(counts(&load_file("a.ply", text(FACES, "3 0 1 2\n2 2 3"))), [0, 1, 1]);
    let edges = "element edge 2\nproperty int vertex1\nproperty int vertex2\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n";
    let scene = load_file("a.ply", text(edges, "0 1 255 0 0\n1 3 0 0 255"));
    assert_eq!((counts(&scene), scene.parts[0].vertices[2].colour), ([0, 2, 0], [0.0, 0.0, 1.0, 1.0]));
    assert_refused("a.ply", text(edges, "0 1 0 0 0\n1 4 0 0 0"), "vertex index 4 is out of range");
}
