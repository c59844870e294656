use base64::Engine;
use glam::{DVec3, Vec2, Vec3};
use serde_json::{Value, json};

use crate::scene::testing::{assert_bounds, assert_refused, assert_survives_damage, counts, load_files, png};
use crate::scene::{AlphaMode, Projection, Scene};

/// The corners of a unit square in strip order, then a half-clear colour for each, then some small integers.
fn buffer() -> Vec<u8> {
    let corners = [0., 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0_f32];
    corners.into_iter().flat_map(f32::to_le_bytes).chain([255, 0, 0, 51].repeat(4)).chain([3, 0, 1, 9]).collect()
}

/// A square, with the values at some JSON pointers set.
fn square(changes: &[(&str, Value)]) -> String {
    let data = base64::engine::general_purpose::STANDARD.encode(buffer());
    let mut file = json!({
        "asset": {"version": "2.0"}, "scene": 1, "scenes": [{}, {"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1, "TEXCOORD_0": 0}, "mode": 5}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5121, "normalized": true, "count": 4, "type": "VEC4"},
            {"bufferView": 2, "componentType": 5121, "count": 4, "type": "SCALAR"}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 16},
            {"buffer": 0, "byteOffset": 64, "byteLength": 4}],
        "buffers": [{"byteLength": 68, "uri": format!("data:application/octet-stream;base64,{data}")}],
        "textures": [{"source": 0}], "images": [{"uri": "my%20%C3%A9.png"}],
    });
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        file.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    file.to_string()
}

fn load(changes: &[(&str, Value)]) -> Scene {
    load_files(&[("a.gltf", square(changes).as_bytes()), ("my é.png", &png(&[[1, 2, 3, 4]]))]).unwrap()
}

fn with_material(mut material: Value) -> Scene {
    material["pbrMetallicRoughness"] =
        json!({"baseColorFactor": [1, 0.5, 1, 0.5], "baseColorTexture": {"index": 0}, "metallicFactor": 0});
    load(&[("/materials", json!([material])), ("/meshes/0/primitives/0/material", json!(0))])
}

fn glb() -> Vec<u8> {
    let json = square(&[("/buffers", json!([{"byteLength": 68}]))]).into_bytes().into();
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    gltf::Glb { header, json, bin: Some(buffer().into()) }.to_vec().unwrap()
}

fn sparse() -> (&'static str, Value) {
    let indices = json!({"bufferView": 2, "componentType": 5121});
    ("/accessors/0/sparse", json!({"count": 1, "indices": indices, "values": {"bufferView": 0, "byteOffset": 8}}))
}

#[test]
fn a_mirrored_strip_still_faces_its_normals() {
    let scene = load(&[("/nodes/0/scale", json!([-2, 1, 1]))]);
    assert_bounds(&scene, [-2.0, 0.0, 0.0], [0.0, 1.0, 0.0]);
    assert!(scene.parts[0].triangles().all(|[a, b, c]| (b - a).cross(c - a).z == 2.0));
    assert!(scene.parts[0].vertices.iter().all(|vertex| vertex.normal == Vec3::Z));
}

#[test]
fn the_default_material_is_white_and_opaque_under_vertex_colours() {
    let scene = load_files(&[("a.GLB", &glb())]).unwrap();
    let part = &scene.parts[0];
    assert_eq!((part.material.colour, part.vertices[0].colour), ([1.0; 4], [1.0, 0.0, 0.0, 1.0]));
    assert_eq!((part.material.alpha_mode, scene.default_opacity), (AlphaMode::Opaque, Some(0.35)));
}

#[test]
fn alpha_follows_the_mode() {
    let glass = json!({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}});
    for (material, mode, factor, vertex, texel) in [
        (json!({}), AlphaMode::Opaque, 1.0, 1.0, 255),
        (json!({"alphaMode": "BLEND"}), AlphaMode::Blend, 0.5, 0.2, 4),
        (json!({"alphaMode": "blend"}), AlphaMode::Blend, 0.5, 0.2, 4),
        (json!({"alphaMode": "MASK", "alphaCutoff": 0.25}), AlphaMode::Mask { cutoff: 0.5 }, 1.0, 0.2, 4),
        (glass, AlphaMode::Blend, 0.25, 1.0, 255),
    ] {
        let part = &with_material(material).parts[0];
        assert_eq!((part.material.alpha_mode, part.material.colour), (mode, [1.0, 0.5, 1.0, factor]));
        assert_eq!(part.vertices[0].colour[3], vertex);
        assert_eq!(part.material.texture.as_ref().unwrap().image.as_raw(), &[1, 2, 3, texel]);
    }
}

#[test]
fn only_what_the_file_makes_transparent_is_one_sided() {
    let materials = [json!({}), json!({"alphaMode": "BLEND"}), json!({"alphaMode": "BLEND", "doubleSided": true})];
    assert_eq!(materials.map(|material| with_material(material).parts[0].material.one_sided), [false, true, false]);
}

#[test]
fn transmission_follows_its_map_and_metals_have_none() {
    // Clear glass, half-clear glass, no glass, and glass that is metal.
    let image = png(&[[255, 0, 0, 9], [128, 0, 0, 9], [0, 0, 0, 9], [255, 0, 255, 9]]);
    let opacities = |transmission: Value, metal: Value| {
        let material =
            json!({"pbrMetallicRoughness": metal, "extensions": {"KHR_materials_transmission": transmission}});
        let file = square(&[("/materials", json!([material])), ("/meshes/0/primitives/0/material", json!(0))]);
        let material =
            load_files(&[("a.gltf", file.as_bytes()), ("my é.png", &image)]).unwrap().parts.remove(0).material;
        let texel = |x| material.texture.as_ref().map_or(255, |texture| texture.image[(x, 0)][3]);
        [0, 1, 2, 3].map(|x| (material.colour[3] * f32::from(texel(x))).round())
    };
    let (plain, mapped) =
        (json!({"transmissionFactor": 1}), json!({"transmissionFactor": 1, "transmissionTexture": {"index": 0}}));
    assert_eq!(opacities(plain.clone(), json!({})), [255.0; 4]);
    assert_eq!(opacities(plain, json!({"metallicFactor": 0.5})), [159.0; 4]);
    assert_eq!(opacities(mapped.clone(), json!({"metallicFactor": 0})), [64.0, 159.0, 255.0, 64.0]);
    assert_eq!(opacities(mapped, json!({"metallicRoughnessTexture": {"index": 0}})), [64.0, 159.0, 255.0, 255.0]);
}

#[test]
fn a_hidden_node_hides_all_below_it() {
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    let nodes =
        json!([{"children": [1, 3]}, {"mesh": 0, "children": [2], "extensions": hidden}, {"mesh": 0}, {"mesh": 0}]);
    assert_eq!(load(&[("/nodes", nodes), ("/extensionsRequired", json!(["KHR_node_visibility"]))]).triangle_count(), 2);
}

#[test]
fn joints_place_a_skinned_mesh_and_its_node_does_not() {
    let moved = |x: f32| glam::Mat4::from_translation(Vec3::X * x).to_cols_array();
    let floats =
        [&moved(-1.0)[..], &moved(0.0), &[0.0, 1.0, 0.0, 0.0].repeat(4), &[0.25, 0.75, 0.0, 0.0].repeat(4)].concat();
    let data = [buffer(), bytemuck::cast_slice(&floats).to_vec()].concat();
    let accessor = |start: u32, count, kind| json!({"bufferView": 0, "byteOffset": start, "componentType": 5126, "count": count, "type": kind});
    let file = square(&[
        ("/buffers", json!([{"byteLength": data.len(), "uri": "a.bin"}])),
        ("/bufferViews", json!([{"buffer": 0, "byteLength": data.len()}])),
        (
            "/accessors",
            json!([
                accessor(0, 4, "VEC3"),
                accessor(68, 2, "MAT4"),
                accessor(196, 4, "VEC4"),
                accessor(260, 4, "VEC4")
            ]),
        ),
        ("/meshes/0/primitives/0/attributes", json!({"POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3})),
        ("/skins", json!([{"joints": [1, 2], "inverseBindMatrices": 1}])),
        (
            "/nodes",
            json!([{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"scale": [2, 2, 2], "children": [2]}, {"translation": [0, 4, 0]}]),
        ),
    ]);
    let files = [("a.gltf", file.as_bytes()), ("a.bin", &data)];
    // A quarter of 2 (p - x), and three quarters of 2 (p + 4 y).
    assert_bounds(&load_files(&files).unwrap(), [-0.5, 6.0, 0.0], [1.5, 8.0, 0.0]);
    assert_survives_damage(&files);
}

#[test]
fn draco_meshes_are_decompressed() {
    let files: [(&str, &[u8]); 2] = [
        ("a.gltf", include_bytes!("../../../../tests/fixtures/models/draco.gltf")),
        ("draco.bin", include_bytes!("../../../../tests/fixtures/models/draco.bin")),
    ];
    assert_bounds(&load_files(&files).unwrap(), [0.0; 3], [2.0, 3.0, 4.0]);
    assert_survives_damage(&files);
}

#[test]
fn texture_transforms_move_the_coordinates() {
    let by = json!({"offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 0.5]});
    let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": by}});
    let materials = json!([{"pbrMetallicRoughness": {"baseColorTexture": texture}}]);
    let scene = load(&[("/materials", materials), ("/meshes/0/primitives/0/material", json!(0))]);
    assert!(scene.parts[0].vertices[1].uv.abs_diff_eq(Vec2::new(0.0, 0.5), 1e-6));
}

#[test]
fn accessors_may_be_sparse_or_quantised() {
    assert_eq!(load(&[sparse()]).parts[0].vertices[3].position, Vec3::Y);
    let signed = json!({"bufferView": 0, "byteOffset": 3, "componentType": 5120, "count": 4, "type": "VEC3"});
    let mut changes =
        vec![("/bufferViews/0/byteStride", json!(12)), ("/meshes/0/primitives/0/attributes", json!({"POSITION": 0}))];
    changes.push(("/accessors", json!([signed])));
    // These are the top byte of x and the low bytes of y, in 0.0 and 1.0.
    assert_bounds(&load(&changes), [0.0; 3], [63.0, 0.0, 0.0]);
}

#[test]
fn meshopt_views_are_decompressed() {
    use meshoptimizer_rs::{Workspace, codec};
    let packed =
        codec::encode_vertex_buffer(&buffer()[..48], 4, 12, Default::default(), &mut Workspace::default()).unwrap();
    let stream = json!({"buffer": 0, "byteLength": packed.len(), "byteStride": 12, "count": 4, "mode": "ATTRIBUTES"});
    let file = square(&[
        ("/extensionsRequired", json!(["KHR_meshopt_compression"])),
        ("/buffers", json!([{"byteLength": packed.len(), "uri": "a.bin"}, {"byteLength": 48}])),
        ("/bufferViews", json!([{"buffer": 1, "byteLength": 48, "extensions": {"KHR_meshopt_compression": stream}}])),
        ("/meshes/0/primitives/0/attributes", json!({"POSITION": 0})),
    ]);
    let files = [("a.gltf", file.as_bytes()), ("a.bin", &packed)];
    assert_eq!(load_files(&files).unwrap().area(), 1.0);
    assert_survives_damage(&files);
}

#[test]
fn a_nodes_morph_weights_override_its_meshs() {
    let mut changes =
        vec![("/meshes/0/primitives/0/targets", json!([{"POSITION": 0}])), ("/meshes/0/weights", json!([0.5]))];
    assert_bounds(&load(&changes), [0.0; 3], [1.5, 1.5, 0.0]);
    changes.push(("/nodes/0/weights", json!([2])));
    assert_bounds(&load(&changes), [0.0; 3], [3.0, 3.0, 0.0]);
}

#[test]
fn instances_far_from_the_origin_keep_their_precision() {
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let scene = load(&[("/nodes/0/extensions", instancing), ("/nodes/0/translation", json!([1e9 + 0.25, 0, 0]))]);
    assert_eq!((scene.triangle_count(), scene.area()), (8, 4.0));
    assert_bounds(&scene, [1e9 + 0.25, 0.0, 0.0], [1e9 + 2.25, 2.0, 0.0]);
}

#[test]
fn the_camera_aims_at_the_depth_of_the_centre() {
    let lens = json!({"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 3, "znear": 0, "zfar": 9}});
    let nodes = json!([{"mesh": 0, "children": [1]}, {"camera": 0, "translation": [4, 0, 5]}]);
    let camera = load(&[("/cameras", json!([lens])), ("/nodes", nodes)]).camera.unwrap();
    assert_eq!((camera.eye, camera.target, camera.up), (DVec3::new(4.0, 0.0, 5.0), DVec3::X * 4.0, DVec3::Y));
    assert_eq!(camera.projection, Projection::Orthographic { half_height: 3.0 });
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let chain = |length: usize, fan_out: usize| {
        let parents = (1..length).map(|child| json!({"children": vec![child; fan_out]}));
        Value::from_iter(parents.chain([json!({"mesh": 0})]))
    };
    assert_eq!(load(&[("/nodes", chain(1024, 1))]).triangle_count(), 2);
    for (pointer, value, cause) in [
        ("/nodes/0/children", json!([0]), "cycle"),
        ("/nodes", chain(1025, 1), "levels of nested nodes is over the limit"),
        ("/nodes", chain(60, 2), "nodes is over the limit"),
        ("/nodes/0/mesh", json!(5), "mesh 5 is out of range"),
        ("/meshes/0/primitives/0/indices", json!(2), "vertex index 9 is out of range"),
        ("/accessors/0/count", json!(4_000_000_000_u64), "declares 4000000000 elements, but buffer view 0 holds 4"),
        ("/bufferViews/0/byteLength", json!(99), "truncated"),
        ("/buffers/0/uri", json!("gone.bin"), "gone.bin"),
        ("/asset/version", json!("1.0"), "glTF 1.0"),
        ("/extensionsRequired", json!(["ACME_voxels"]), "needs the extension ACME_voxels"),
    ] {
        assert_refused("a.gltf", square(&[(pointer, value)]), cause);
    }
    assert_refused("a.glb", &glb()[..100], "truncated");
    assert_refused("a.gltf", square(&[("/scenes", json!([])), ("/nodes/0/children", json!([0]))]), "cycle");
}

#[test]
fn instancing_and_textures_are_counted_before_they_are_made() {
    let zeros = json!({"componentType": 5126, "count": 3_000_000, "type": "VEC3"});
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let file = square(&[("/accessors", json!([zeros])), ("/nodes/0/extensions", instancing)]);
    assert_refused("a.gltf", file, "triangles is over the limit");
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2}}});
    let with_zeros = |changes: &[(&str, Value)]| {
        let mut file: Value = serde_json::from_str(&square(changes)).unwrap();
        file["accessors"][2] = zeros.clone();
        file.to_string()
    };
    assert_refused("a.gltf", with_zeros(&[("/nodes/0/extensions", instancing)]), "3000000 instances is over");
    let primitives = json!(vec![json!({"attributes": {"POSITION": 2}}); 2]);
    assert_refused("a.gltf", with_zeros(&[("/meshes/0/primitives", primitives)]), "6000000 elements with no data");

    let tga_header = "data:,%00%00%02%00%00%00%00%00%00%00%00%00%00%30%00%30%18%00";
    let materials = json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
    let changes = [
        ("/materials", materials),
        ("/meshes/0/primitives/0/material", json!(0)),
        ("/images/0/uri", json!(tga_header)),
    ];
    assert_refused("a.gltf", square(&changes), "150994944 pixels is over the limit");
}

#[test]
fn damage_never_panics() {
    assert_survives_damage(&[("a.gltf", square(&[sparse()]).as_bytes())]);
    assert_survives_damage(&[("a.glb", &glb())]);
}

#[test]
fn every_mode_is_drawn_and_splats_are_named() {
    for (mode, expected) in [[4, 0, 0], [0, 2, 0], [0, 4, 0], [0, 3, 0], [0, 0, 1]].into_iter().enumerate() {
        assert_eq!(counts(&load(&[("/meshes/0/primitives/0/mode", json!(mode))])), expected);
    }
    let splats = square(&[("/meshes/0/primitives/0/extensions", json!({"KHR_gaussian_splatting": {}}))]);
    assert_refused("a.gltf", splats, "Gaussian splats");
}

#[test]
fn emission_has_its_strength_and_its_map() {
    let strength = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 8}});
    let mut scene =
        with_material(json!({"emissiveFactor": [1, 0.5, 0], "emissiveTexture": {"index": 0}, "extensions": strength}));
    let material = scene.parts.remove(0).material;
    assert_eq!(
        (material.emissive, material.glow.unwrap().0.image[(0, 0)].0),
        (Vec3::new(8.0, 4.0, 0.0), [1, 2, 3, 255])
    );
    let apart = with_material(json!({"emissiveFactor": [1, 1, 1], "emissiveTexture": {"index": 0, "texCoord": 1}}));
    assert!(apart.parts[0].material.emissive == Vec3::ZERO && apart.warnings[0].contains("emission maps"));
    let unlit = with_material(json!({"emissiveFactor": [1, 1, 1], "extensions": {"KHR_materials_unlit": {}}}));
    assert_eq!(unlit.parts[0].material.emissive, Vec3::ZERO);
}
