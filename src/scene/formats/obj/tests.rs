use glam::{Vec2, Vec3};

use crate::scene::testing::{
    assert_bounds, assert_refused, assert_survives_damage, counts, load_file, load_files, png,
};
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
    assert_eq!((scene.warnings.len(), counts(&scene)), (1, [1, 2, 5]));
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
}

#[test]
fn numbers_are_read_as_people_write_them_or_refused() {
    let colour = |definition| with_material(definition, &[]).parts[0].material.colour;
    for orange in
        ["1 0,5 0", "1.0, 0.5, 0.0", "1.0,0.5,0.0", "1,0, 0,5, 0,0", "255 127.5 0", "255,127.5,0", "2.5 .5 0 # x"]
    {
        assert_eq!(with_material(&format!("Kd {orange}\nd 0,25"), &[]).parts[0].material.colour, [1.0, 0.5, 0.0, 0.25]);
    }
    assert_eq!([colour("Kd 1,0,0\nd 50%"), colour("Kd 0,5\nd 100")], [[1.0, 0.0, 0.0, 0.5], [0.5, 0.5, 0.5, 1.0]]);
    assert_eq!(
        with_material("Kd spectral a.rfl", &[]).warnings,
        ["two words.mtl: line 2: `Kd spectral a.rfl` is ignored"]
    );
    for doubtful in ["Kd 1,0,5,0", "Kd 1,0,5 0", "Kd 1 O 0", "Kd 1 0", "Kd 300 0 0", "d 50"] {
        let (obj, mtl) = (format!("mtllib a.mtl\n{TRIANGLE}usemtl m\nf 1 2 3"), format!("newmtl m\n{doubtful}"));
        let error = load_files(&[("a.obj", obj.as_bytes()), ("a.mtl", mtl.as_bytes())]).unwrap_err();
        assert!(format!("{error:#}").contains(&format!("a.mtl: line 2: `{doubtful}` is ambiguous")), "{error:#}");
    }
    assert_eq!(load_file("a.obj", "v 0 0 0\nv 1,5 0 0\nv 0, 2.0, 0\nf 1 2 3").area(), 1.5);
}

#[test]
fn vertices_may_have_alpha_with_a_material_or_without() {
    let obj = "mtllib a.mtl\nv 0 0 0 255 0 0 51\nv 1 0 0 0 0 0 255\nv 0 1 0 0 0 0\nf 1 2 3\nusemtl m\nf 1 2 3";
    for part in load_files(&[("a.obj", obj.as_bytes()), ("a.mtl", b"newmtl m")]).unwrap().parts {
        let alphas = Vec::from_iter(part.vertices.iter().map(|vertex| vertex.colour[3]));
        assert_eq!((alphas, part.material.alpha_mode), (vec![0.2, 1.0, 1.0], AlphaMode::Blend));
    }
}

#[test]
fn what_is_not_drawn_gets_one_warning() {
    let scene = with_material("Ks 1 1 1\nKe 0 0 0\nKe 1 0 0\nmap_Bump a.png\nTf 1 0.5 1\nmap_Bump b.png", &[]);
    assert_eq!(scene.warnings, ["it is drawn without its `map_Bump` maps, transmission filter (Tf)"]);
}

#[test]
fn maps_are_found_and_combined() {
    let (skin, holes) = (png(&[[10, 20, 30, 40]]), png(&[[0, 0, 0, 255], [200, 200, 200, 255]]));
    let definition = "map_Kd -s 2 2 1 -clamp on My Maps\\skin 1.png\nmap_d -clamp on -s 2 2 C:\\elsewhere\\holes.png";
    let scene = with_material(definition, &[("my maps/skin 1.png", &skin), ("holes.png", &holes)]);
    let part = &scene.parts[0];
    let texture = part.material.texture.as_ref().unwrap();
    assert_eq!(texture.image.as_raw(), &[10, 20, 30, 0, 10, 20, 30, 200]);
    assert_eq!((texture.wrap[0], part.vertices[0].uv), (Wrap::Clamp, Vec2::splat(0.5)));
    assert_eq!((part.material.colour, part.material.alpha_mode), ([1.0; 4], AlphaMode::Blend));
}

#[test]
fn a_dissolve_map_has_its_own_options() {
    let images = [("a.png", &png(&[[10, 20, 30, 40]])[..])];
    for (options, alpha) in [("", 40), ("-imfchan r", 10), ("-imfchan b", 30), ("-imfchan l", 18), ("-mm 0.5 1", 168)] {
        let scene = with_material(&format!("map_Kd a.png -s 2 4\nmap_d -o 0.5 0 {options} a.png"), &images);
        let (material, uv) = (&scene.parts[0].material, scene.parts[0].vertices[0].uv);
        let (mask, from_uv) = material.mask.as_ref().unwrap();
        assert_eq!(material.texture.as_ref().unwrap().image.as_raw(), &[10, 20, 30, 255]);
        assert_eq!(
            (mask.image[(0, 0)][3], uv, from_uv.transform_point2(uv)),
            (alpha, Vec2::X / 2.0, Vec2::splat(0.75))
        );
    }
}

#[test]
fn webp_and_tiff_are_read() {
    for format in [image::ImageFormat::WebP, image::ImageFormat::Tiff] {
        let mut bytes = std::io::Cursor::new(Vec::new());
        image::RgbImage::from_pixel(1, 1, [9, 8, 7].into()).write_to(&mut bytes, format).unwrap();
        let scene = with_material("map_Kd a.img", &[("a.img", bytes.get_ref())]);
        assert_eq!(scene.parts[0].material.texture.as_ref().unwrap().image.as_raw(), &[9, 8, 7, 255]);
    }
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
        ("v 1,5,2,3", "line 4: a vertex needs three numbers, not `1,5,2,3`"),
        ("v 0 0 0 1 1 1 v 5 5 5 1 1 1", "line 4: a vertex needs three numbers"),
        ("vn 0 1", "line 4: a normal needs three numbers"),
        ("vt u v", "line 4: a texture coordinate needs one or two numbers"),
        ("vn 0 0 1\nf 1//1 2//2 3//1", "line 5: normal index 2 is out of range"),
        ("f 1 2 3\nf 1 3", "line 5: it is truncated"),
        ("l 1 7", "line 4: vertex index 7 is out of range"),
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
fn names_in_an_old_encoding_stay_apart() {
    let obj = [b"mtllib a.mtl\n", TRIANGLE.as_bytes(), b"usemtl \xe9\nf 1 2 3\nusemtl \xe8\nf 1 2 3"].concat();
    let scene = load_files(&[("a.obj", &obj), ("a.mtl", b"newmtl \xe8\nd 0.25\nnewmtl \xe9\nd 0.5")]).unwrap();
    assert_eq!(([0, 1].map(|part| scene.parts[part].material.colour[3]), scene.warnings), ([0.5, 0.25], vec![]));
}

#[test]
fn alpha_of_zero_throughout_means_opaque() {
    let clear = [("a.png", &png(&[[0; 4]])[..])];
    let [by_d, by_tr, by_map] = ["d 0", "Tr 1", "map_d a.png"].map(|definition| with_material(definition, &clear));
    for scene in [by_d, by_tr, by_map, load_file("a.obj", TRIANGLE.replace('\n', " 1 0 0 0\n") + "f 1 2 3")] {
        assert!(scene.default_opacity.is_some() && scene.warnings[0].contains("0 throughout"), "{:?}", scene.warnings);
    }
    let obj = format!("mtllib a.mtl\n{TRIANGLE}f 1 2 3\nusemtl m\nf 1 2 3");
    for (mtl, alpha) in [("newmtl m\nTr 1\nnewmtl n\nTr 1", 1.0), ("newmtl m\nTr 1\nnewmtl n", 0.0)] {
        let scene = load_files(&[("a.obj", obj.as_bytes()), ("a.mtl", mtl.as_bytes())]).unwrap();
        assert_eq!(scene.parts[1].material.colour[3], alpha);
    }
}

#[test]
fn a_model_that_cannot_be_seen_says_why() {
    assert!(load_file("a.obj", "v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3").warnings[0].contains("has any area"));
}

#[test]
fn vertices_alone_are_points_and_emission_comes_from_ke_and_its_map() {
    let cloud = load_file("a.obj", "v 0 0 0 1 0 0\nv 1 0 2 0 1 0\n");
    assert_eq!(
        (counts(&cloud), cloud.parts[0].vertices[1].colour, cloud.parts[0].material.unlit),
        ([2, 0, 0], [0.0, 1.0, 0.0, 1.0], true)
    );
    let image = png(&[[1, 2, 3, 4]]);
    for (definition, emissive, has_map) in [
        ("Ke 8 4 0", [8.0, 4.0, 0.0], false),
        ("Ke 0 0 0\nmap_Ke a.png", [1.0; 3], true),
        ("Ke 1 1 1\nmap_Ke lost.png", [0.0; 3], false),
    ] {
        let material = with_material(definition, &[("a.png", &image)]).parts.remove(0).material;
        assert_eq!(
            (material.emissive.to_array(), material.glow.is_some(), material.texture.is_some()),
            (emissive, has_map, false)
        );
    }
}
