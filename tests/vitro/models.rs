//! Models as exporters and people write them give the right picture, and what is too large is refused at once.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Sandbox, cases};

const VIEW: &str = "--size 40x40 --eye 0,0,3 --target 0,0,0 --background 000000";

fn with_models() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir("tests/fixtures/models").unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), sandbox.path("").join(entry.file_name())).unwrap();
    }
    sandbox
}

fn left_and_right(sandbox: &Sandbox, arguments: &str) -> [[u8; 3]; 2] {
    sandbox.run(&format!("render {arguments} -o out.png")).expect(0);
    [8, 32].map(|x| sandbox.picture("out.png")[(x, 20)].0)
}

#[test]
fn scene_files_show_their_models_colours() {
    let sandbox = with_models();
    for (scene, expected) in [
        ("mask-scale.toml", [[255; 3], [0; 3]]),
        ("mask-scale.toml --method sorted", [[255; 3], [0; 3]]),
        ("two-textures.toml", [[255, 0, 0], [0, 0, 255]]),
        ("coloured.toml", [[255, 0, 0], [0, 255, 0]]),
        ("window.toml", [[255; 3], [137; 3]]),
    ] {
        assert_eq!(left_and_right(&sandbox, &format!("{scene} --size 40x40")), expected, "{scene}");
    }
    sandbox.edit("window.toml", "\"Glass*\"", "\"*\" = { opacity = 0 }\nmaterials.\"*r*e\"");
    assert_eq!(left_and_right(&sandbox, "window.toml --size 40x40"), [[137; 3], [0; 3]]);
}

#[test]
fn models_have_their_hues() {
    let sandbox = with_models();
    let hue = |[red, green, blue]: [u8; 3]| match [red, green, blue].map(u32::from) {
        [red, green, blue] if red > 2 * green.max(blue) && green < blue + 20 => "red",
        [red, green, blue] if blue > 2 * red && blue > 2 * green => "blue",
        [red, green, blue] if red > green + 20 && green > blue + 40 => "orange",
        _ => "other",
    };
    for (model, expected) in [
        ("old-encoding.obj", ["blue", "red"]),
        ("bytes.obj", ["red"; 2]),
        ("floats-to-255.ply", ["red"; 2]),
        ("decimal-comma.obj", ["orange"; 2]),
        ("webp.obj", ["orange"; 2]),
    ] {
        let colours = left_and_right(&sandbox, &format!("{model} {VIEW}"));
        assert_eq!(colours.map(hue), expected, "{model}: {colours:?}");
    }
    assert_eq!(sandbox.json("info skin.gltf")["bounds"], json!([[0.0, 2.0, 0.0], [1.0, 3.0, 0.0]]));
}

#[test]
fn every_technique_draws_the_faces_that_were_asked_for() {
    let sandbox = with_models();
    for (faces, deepest) in [("", 1), ("--faces both", 2), ("--faces front", 1), ("--cull", 1)] {
        let record = sandbox.json(&format!("render single-sided.gltf {VIEW} {faces}"));
        assert_eq!(cases(&record)[0]["metrics"]["deepest"], deepest, "{faces}");
    }
    let record = sandbox.json(&format!("compare single-sided.gltf --quick {VIEW} --set moments=4"));
    for case in cases(&record).iter().filter(|case| case["params"]["method"] != "mlab") {
        let dithers = case["params"]["method"] == "hashed" || case["params"]["method"] == "alpha-to-coverage";
        assert!(
            case["metrics"]["deepest"] == 1 && (dithers || case["metrics"]["max_error"].as_u64().unwrap() <= 1),
            "{case}"
        );
    }
}

#[test]
fn every_text_reader_takes_what_went_through_a_forum() {
    let sandbox = with_models();
    let facet = "facet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet";
    sandbox.write("text.stl", format!("solid a\n{facet}\nendsolid a"));
    let look = || {
        ["window.toml", "bytes.obj", "skin.gltf", "two-textures.ply", "text.stl"]
            .map(|name| sandbox.json(&format!("info {name}")))
    };
    let clean = look();
    for name in ["window.toml", "bytes.obj", "bytes.mtl", "skin.gltf", "two-textures.ply", "text.stl"] {
        let pasted =
            format!("\u{feff}\n```text\n{}\n```\n", sandbox.read(name).replace(' ', "\u{a0}")).replace('\n', "\r\n");
        sandbox.write(name, Vec::from_iter(pasted.encode_utf16().flat_map(u16::to_le_bytes)));
    }
    assert_eq!(look(), clean);
}

#[test]
fn textures_and_meshes_are_refused_before_they_take_memory() {
    let sandbox = Sandbox::new();
    let (mut obj, mut mtl, mut scene) = (String::new(), String::new(), String::new());
    let start = "mtllib all.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n";
    for number in 0..17 {
        // The header of a TGA file of 8192x8192.
        sandbox.write(&format!("{number}.tga"), [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32, 0, 32, 24, 0]);
        let face = format!("usemtl {number}\nf 1/1 2/1 3/1\n");
        sandbox.write(&format!("{number}.obj"), format!("{start}{face}"));
        obj += &face;
        mtl += &format!("newmtl {number}\nmap_Kd {number}.tga\n");
        scene += &format!("[[object]]\nmodel = '{number}.obj'\n");
    }
    [("all.obj", format!("{start}{obj}")), ("all.mtl", mtl), ("all.toml", scene)]
        .iter()
        .for_each(|(name, text)| sandbox.write(name, text));
    sandbox.write("vast.toml", "[[object]]\ngenerator = 'smoke'\ncount = 8000000");
    for (name, model) in [("hair", "hair"), ("smoke", "vast.toml")] {
        let pass = "[pass.draw]\nfrom = 'm'\nvertex = 'in vec4 position; void main() { gl_Position = position; }'";
        sandbox.write(&format!("{name}.toml"), format!("mesh.m.model = '{model}'\n{pass}"));
    }
    for (arguments, cause) in [
        ("info all.obj", "1140850688 pixels in all textures together is over the limit"),
        ("info all.toml", "1140850688 pixels in all textures together is over the limit"),
        ("run hair.toml --quick --memory 8", "--memory MIB raises it"),
        ("run smoke.toml --quick --memory 8", "--memory MIB raises it"),
    ] {
        let started = Instant::now();
        sandbox.run_after("ulimit -v 3000000", arguments).expect(2).saying(&[cause]);
        assert!(started.elapsed() < Duration::from_secs(20), "{arguments}");
    }
}
