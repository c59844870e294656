use crate::scene::testing::{assert_bounds, assert_refused, assert_survives_damage, load_file};

const TEXT: &str = "\u{feff}solid\r\nfacet normal nan nan nan\r\nouter loop\r\nvertex 0 0 0\r\nvertex 1e+000 0 0\r\n\
    vertex 0 1 0\r\nendloop\r\nendfacet\r\nendsolid\r\nSOLID pièce\nFACET NORMAL 0 0 0\nOUTER LOOP\nVERTEX 0 0 2\n\
    VERTEX 1 0 2\nVERTEX 0 1 2\nENDLOOP\nENDFACET\nENDSOLID";

fn binary(declared: u32) -> Vec<u8> {
    let mut bytes = format!("{:<80}", "solid but binary\n").into_bytes();
    bytes.extend(declared.to_le_bytes());
    for corners in [[0., 0., 0., 1., 0., 0., 1., 1., 0.], [-0., 0., 0., 1., 1., 0., 0., 1., 0_f32]] {
        bytes.extend([0; 12].into_iter().chain(corners.into_iter().flat_map(f32::to_le_bytes)).chain([0; 2]));
    }
    bytes
}

#[test]
fn each_solid_of_a_text_file_is_a_part() {
    let scene = load_file("two.STL", TEXT);
    assert_eq!(scene.parts.iter().map(|part| part.name.as_str()).collect::<Vec<_>>(), ["two", "pièce"]);
    assert_bounds(&scene, [0.0; 3], [1.0, 1.0, 2.0]);
    assert_eq!(scene.default_opacity, Some(0.35));
}

#[test]
fn a_binary_file_may_begin_with_solid_and_its_corners_are_joined() {
    let scene = load_file("square.stl", binary(2));
    assert_eq!((scene.area(), scene.parts[0].vertices.len()), (1.0, 4));
}

#[test]
fn truncated_files_are_refused() {
    assert_refused("a.stl", binary(4_000_000_000), "declares 4000000000 triangles, but 2 follow");
    assert_refused("a.stl", &TEXT[..TEXT.len() - 8], "`endsolid` is missing");
    assert_refused("a.stl", TEXT.replace("1e+000", "x"), "line 5: a vertex needs three numbers");
}

#[test]
fn damage_never_panics() {
    assert_survives_damage(&[("a.stl", TEXT.as_bytes())]);
    assert_survives_damage(&[("a.stl", &binary(2))]);
}

#[test]
fn triangles_beyond_the_count_are_refused_and_padding_is_not() {
    assert_refused("a.stl", binary(1), "declares 1 triangles, but 2 follow");
    assert!(load_file("a.stl", [binary(2), vec![0; 100]].concat()).warnings.is_empty());
    assert!(load_file("a.stl", [binary(2), vec![b'x'; 70]].concat()).warnings[0].starts_with("70 bytes after"));
}

#[test]
fn text_is_told_from_binary_in_spite_of_stray_control_characters() {
    assert_eq!(load_file("a.stl", TEXT.replacen("solid", "solid a\0\0", 1) + "\u{1a}").triangle_count(), 2);
    assert_refused("a.stl", "<!DOCTYPE html>\n".repeat(9), "not STL: it begins `<!DOCTYPE html>`");
    assert_refused("a.stl", format!("{TEXT}\nsolid cut\nfacet normal"), "`endsolid` is missing");
}

#[test]
fn colours_follow_the_convention_that_the_header_tells() {
    let colours = |header: &[u8], attributes: [u16; 2]| {
        let triangle = |bits: u16| {
            [bytemuck::cast_slice(&[0., 0., 0., 0., 0., 0., 1., 0., 0., 0., 1., 0_f32]), &bits.to_le_bytes()[..]]
                .concat()
        };
        let file = [header, &vec![b' '; 80 - header.len()], &[2, 0, 0, 0], &attributes.map(triangle).concat()].concat();
        let part = load_file("a.stl", file).parts.remove(0);
        [0, 3].map(|corner| {
            glam::Vec4::from(part.vertices[part.indices[corner] as usize].colour)
                * glam::Vec4::from(part.material.colour)
        })
    };
    let [red, green, blue] = [glam::Vec3::X, glam::Vec3::Y, glam::Vec3::Z].map(|rgb| rgb.extend(1.0));
    let plain = crate::scene::colour::PLAIN.into();
    assert_eq!(colours(b"COLOR=\0\xff\0\xff", [0x001f, 0x801f]), [red, green]);
    assert_eq!(colours(b"COLOR=\0\xff\0\xff", [0, 0]), [green, green]);
    assert_eq!(colours(b"COLOR=\x7f\x7f\x7f MATERIAL=", [0x801f, 0xfc00]), [red, blue]);
    assert_eq!(colours(b"", [0x801f, 0x001f]), [blue, plain]);
    assert_eq!(colours(b"", [0x2020, 0]), [plain, plain]);
}
