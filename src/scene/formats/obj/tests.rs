use glam::{Vec2, Vec3};

use crate::scene::testing::{assert_bounds, assert_refused, assert_survives_damage, load_file, load_files, png};
use crate::scene::{AlphaMode, Scene, Wrap};

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

const UNTIDY: &str = "\u{feff}# café \\\r\nmtllib a.mtl\r\no pièce #1\r\nv 0 0 0 # origin\r\n\tv\t2 0 0 1\r\nv 2 1 0\r\n\
    v 1 1 0\r\nv 1 2 0\r\nv 0 2 0\r\nvt 0.5\r\nvn 0 0 1\r\nusemtl\r\nf -4 -3 -2 \\\r\n -1 -6 -5\r\nl 1 2 3\r\np 1\r\n\
    g flat\r\nf 1/1/1 2/1/1 3/1/1";

fn with_material(definition: &str, images: &[(&str, &[u8])]) -> Scene {
    let obj = format!("mtllib Two Words.mtl\n{TRIANGLE}vt 0.25 0.25\nusemtl verre é\nf 1/1 2/1 3/1");
    let mtl = format!("\u{feff}newmtl verre é\r\n{definition}");
    load_files(&[&[("a.obj", obj.as_bytes()), ("two words.mtl", mtl.as_bytes())], images].concat()).unwrap()
}

#[test]
fn untidy_text_and_concave_polygons_load() {
    let scene = load_file("a.OBJ", UNTIDY);
    assert_eq!((scene.triangle_count(), scene.area(), scene.parts[0].name.as_str()), (5, 4.0, "pièce #1"));
    assert!(scene.warnings[0].starts_with("material library `a.mtl` is left out"));
    assert_eq!(scene.warnings[1], "skipped 1 point, 2 lines");
    let utf16: Vec<u8> = UNTIDY.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(load_file("a.obj", utf16).parts[0].vertices, scene.parts[0].vertices);
}

#[test]
fn attributes_that_only_some_have_stay_with_their_owners() {
    let scene = load_file("a.obj", "v 0 0 0\nv 1 0 0 255 0 0\nv 0 1 0 0 0 0 1\nvn 1 0 0\nf 1 2 3\nf 1//1 2//1 3//1");
    let colours: Vec<_> = scene.parts[0].vertices.iter().map(|vertex| vertex.colour).collect();
    assert_eq!(colours, [[1.0; 4], [1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]]);
    assert_eq!([0, 1].map(|part| scene.parts[part].vertices[0].normal), [Vec3::Z, Vec3::X]);
}

#[test]
fn corners_share_a_vertex_only_within_a_part_and_where_all_their_attributes_agree() {
    let faces = "g a\nf 1/1 2/1 3/1\ng b\nf 3/1 2/1 4/1\ng a\nf 1/2 3/1 4/1\nf 1/1 2/1 4/1\n";
    let scene = load_file("a.obj", format!("vt 0 1\nvt 1 1\n{faces}{TRIANGLE}v -1 -1 0"));
    let (a, b) = (&scene.parts[0], &scene.parts[1]);
    assert_eq!((a.name.as_str(), a.vertices[3].position, a.vertices[3].uv), ("a", Vec3::ZERO, Vec2::X));
    assert_eq!((&a.indices[..6], a.indices.len()), (&[0, 1, 2, 3, 2, 4][..], 9));
    assert_eq!(Vec::from_iter(b.triangles()), [[Vec3::Y, Vec3::X, Vec3::new(-1.0, -1.0, 0.0)]]);
}

#[test]
fn thousands_of_separate_faces_stay_one_part_in_order() {
    let card = |i: usize| format!("v 0 0 {i}\nv 1 0 {i}\nv 0 1 {i}\nf {} {} {}\n", 3 * i + 1, 3 * i + 2, 3 * i + 3);
    let scene = load_file("a.obj", (0..3000).map(card).collect::<String>());
    assert!(scene.parts[0].triangles().map(|corners| corners[2].z as usize).eq(0..3000));
}

#[test]
fn dissolve_wins_over_transparency() {
    for (definition, alpha) in
        [("d 0.75\nTr 0.5", 0.75), ("Tr 0.5\nd 0.75", 0.75), ("Tr 0.25", 0.75), ("d -halo .5", 0.5)]
    {
        let scene = with_material(&format!("Kd 0.5\n{definition}"), &[]);
        let material = &scene.parts[0].material;
        assert_eq!((material.colour, material.alpha_mode), ([0.5, 0.5, 0.5, alpha], AlphaMode::Blend));
        assert!(scene.default_opacity.is_none() && scene.warnings.is_empty());
    }
    assert!(with_material("d 0", &[]).warnings[0].contains("wholly invisible"));
}

#[test]
fn maps_are_found_and_combined() {
    let (skin, holes) = (png(&[[10, 20, 30, 40]]), png(&[[0, 0, 0, 255], [200, 200, 200, 255]]));
    let definition = "map_Kd -s 2 2 1 -clamp on My Maps\\skin 1.png\nmap_d C:\\elsewhere\\holes.png";
    let scene = with_material(definition, &[("my maps/skin 1.png", &skin), ("holes.png", &holes)]);
    let part = &scene.parts[0];
    let texture = part.material.texture.as_ref().unwrap();
    assert_eq!(texture.image.as_raw(), &[10, 20, 30, 0, 10, 20, 30, 200]);
    assert_eq!((texture.wrap[0], part.vertices[0].uv), (Wrap::Clamp, Vec2::splat(0.5)));
    assert_eq!((part.material.colour, part.material.alpha_mode), ([1.0; 4], AlphaMode::Blend));
}

#[test]
fn a_missing_or_damaged_texture_is_a_warning() {
    for images in [&[][..], &[("skin.png", &png(&[[1; 4]])[..45])]] {
        let scene = with_material("map_Kd skin.png", images);
        assert!(scene.parts[0].material.texture.is_none() && scene.warnings[0].contains("skin.png` is left out"));
    }
}

#[test]
fn a_small_model_far_away_keeps_its_detail() {
    let scene = load_file("a.obj", "v 6378137.001 1e9 0\nv 6378137.002 1e9 0\nv 6378137.001 1e9 0.001\nf 1 2 3");
    assert!((scene.area() / 5e-7 - 1.0).abs() < 1e-5);
    for size in [1e-20, 1e20] {
        let scene = load_file("a.obj", format!("v 0 0 0\nv {size} 0 0\nv 0 0 {size}\nf 1 2 3"));
        assert_bounds(&scene, [0.0; 3], [size, 0.0, size]);
        assert_eq!(scene.parts[0].vertices[0].normal, Vec3::NEG_Y);
    }
}

#[test]
fn errors_give_the_line() {
    for (last, cause) in [
        ("f 1 2 9\nf 1 2 3", "line 4: vertex index 9 is out of range"),
        ("f 1 2 0", "line 4: vertex index 0"),
        ("vt 0 0\nf 1/-2 2/1 3/1", "line 5: texture coordinate index -2"),
        ("v 1 2", "line 4: a vertex needs three numbers"),
        ("v 1,5 2 3", "line 4: a vertex needs three numbers, not `1,5 2 3`"),
        ("v 0 0 0 1 1 1 v 5 5 5 1 1 1", "line 4: a vertex needs three numbers"),
        ("vn 0 1", "line 4: a normal needs three numbers"),
        ("vt u v", "line 4: a texture coordinate needs one or two numbers"),
        ("vn 0 0 1\nf 1//1 2//2 3//1", "line 5: normal index 2 is out of range"),
        ("f 1 2 3\nf 1 3", "line 5: it is truncated"),
        ("l 1 2", "no triangles (skipped 1 line)"),
    ] {
        assert_refused("a.obj", format!("{TRIANGLE}{last}"), cause);
    }
}

#[test]
fn damage_never_panics() {
    assert_survives_damage(&[("a.obj", UNTIDY.as_bytes())]);
}

#[test]
fn pasted_spaces_and_comments_move_no_vertex() {
    let obj = "v\u{a0}9 9 9\n\u{a0}v 0 0 0\nv 2\u{a0}0 0 # C:\\dir\\\nv 0 1 0\nf 2\u{a0}3 4";
    assert_eq!(load_file("a.obj", obj).area(), 1.0);
}

#[test]
fn microsofts_non_finite_values_are_skipped_with_a_count() {
    for value in ["-1.#IND00", "1.#QNAN0", "1.#INF", "-nan(ind)"] {
        let scene = load_file("a.obj", format!("{TRIANGLE}v 0 0 {value}\nvn {value} 0 0\nf 1//1 2//1 3//1\nf 1 2 4"));
        assert_eq!(scene.warnings, ["skipped 1 triangle with a non-finite vertex"], "{value}");
        assert_eq!(scene.parts[0].vertices[0].normal, Vec3::Z);
    }
}

#[test]
fn a_comment_is_no_part_of_a_materials_name() {
    let obj = format!("mtllib a.mtl # ours\n{TRIANGLE}usemtl Material #25 # red\nf 1 2 3");
    let mtl = b"newmtl Material #25 # glass\nd 0.5\nnewmtl Material #26\nd 0.1";
    let scene = load_files(&[("a.obj", obj.as_bytes()), ("a.mtl", mtl)]).unwrap();
    assert_eq!((scene.parts[0].material.colour[3], scene.warnings.len()), (0.5, 0));
}

#[test]
fn names_in_an_old_encoding_are_warned_of_and_comments_are_not() {
    let obj = format!("mtllib a.mtl\n{TRIANGLE}f 1 2 3");
    let warnings = |mtl: &[u8]| load_files(&[("a.obj", obj.as_bytes()), ("a.mtl", mtl)]).unwrap().warnings;
    assert!(warnings(b"newmtl v\xe9")[0].contains("a.mtl has names that are not UTF-8"));
    assert!(warnings(b"# caf\xe9\nnewmtl a").is_empty());
}

#[test]
fn a_model_that_cannot_be_seen_says_why() {
    assert!(with_material("map_d a.png", &[("a.png", &png(&[[0; 4]]))]).warnings[0].ends_with("at any opacity"));
    assert!(load_file("a.obj", "v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3").warnings[0].contains("has any area"));
}
