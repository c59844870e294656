use std::path::Path;

use glam::DVec3;

use crate::scene::testing::{assert_bounds, assert_refused, assert_survives_damage, load, load_file, load_files};
use crate::scene::{AlphaMode, Projection, Up};

const PANE: &str = "[[object]]\ngenerator = 'pane'\n";
const TWO_PARTS: &[u8] = b"v 0 0 0\nv 1 0 0\nv 0 1 0\no skin\nf 1 2 3\no bone\nf 1 2 3\no vein\nf 1 2 3";

const WITH_MODEL: &str = "\u{feff}# é\r\nopacity = 0.25\r\n[camera]\r\neye = [0, 9, 0]\r\nfov = 30\r\n[[object]]\r\n\
    model = 'models\\body.obj'\r\nscale = [2, 1, 1]\r\nrotate = [90, 0, 90]\r\ntranslate = [1, 0, 0]\r\n\
    parts.bone = { opacity = 1, colour = '#FF0000' }\r\nparts.vein.visible = false";

#[test]
fn a_scene_at_opacity_zero_asks_for_another() {
    let scene = load_file("a.toml", format!("{PANE}opacity = 0"));
    assert!(scene.warnings_at(None)[0].contains("--opacity") && scene.warnings_at(Some(0.5)).is_empty());
}

#[test]
fn the_format_1_fixture_keeps_its_meaning() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1/scene.toml");
    let scene = load(path.to_str().unwrap()).unwrap();
    assert_eq!((scene.up, scene.background, scene.parts.len()), (Up::Z, Some([0x10, 0x20, 0x30]), 7));
    let camera = scene.camera.unwrap();
    assert_eq!((camera.eye, camera.up), (DVec3::new(0.0, -8.0, 2.0), DVec3::Z));
    assert_eq!(camera.projection, Projection::Orthographic { half_height: 3.0 });
    let floor = &scene.parts[0];
    assert_eq!(
        (floor.name.as_str(), floor.material.colour, floor.material.unlit),
        ("floor", [1.0, 0.0, 0.0, 1.0], true)
    );
    assert_eq!(scene.parts[1].material.colour[3], 0.5);
    assert_bounds(&scene, [-3.0, -4.0, -2.0], [3.0, 4.0, 1.0]);
}

#[test]
fn a_model_is_placed_and_its_parts_are_overridden() {
    let scene = load_files(&[("a.toml", WITH_MODEL.as_bytes()), ("models/body.obj", TWO_PARTS)]).unwrap();
    assert_bounds(&scene, [1.0, 0.0, 0.0], [1.0, 2.0, 1.0]);
    let [skin, bone] = scene.parts.as_slice() else { panic!("the vein should be hidden") };
    assert_eq!((skin.material.colour[3], skin.material.alpha_mode), (0.25, AlphaMode::Blend));
    assert_eq!((bone.material.colour, bone.material.alpha_mode), ([1.0, 0.0, 0.0, 1.0], AlphaMode::Opaque));
    assert_eq!((scene.camera.unwrap().target, scene.default_opacity), (scene.bounds().centre(), None));
}

#[test]
fn full_opacity_keeps_a_textures_alpha() {
    let scene = load_file("a.toml", "[[object]]\ngenerator = 'Smoke'\ncount = 2\nopacity = 1");
    assert_eq!(scene.parts[0].material.alpha_mode, AlphaMode::Blend);
}

#[test]
fn mistakes_are_located_and_explained() {
    for (text, cause) in [
        (format!("{PANE}  color = 'ffffff'"), "line 3, column 3: unknown key `color`; did you mean `colour`?"),
        (PANE.replace("pane", "har"), "line 2, column 13: unknown generator `har`; did you mean `hair`?"),
        (format!("{PANE}parts.pain.visible = false"), "line 3, column 7: unknown part `pain`; did you mean `pane`?"),
        (format!("up = 'x'\n{PANE}"), "line 1, column 6: unknown up axis `x`"),
        (format!("{PANE}opacity = 30"), "line 3, column 11: an opacity is from 0 to 1"),
        (format!("{PANE}colour = 'red'"), "`red` is not a colour"),
        (format!("{PANE}count = 2"), "line 3, column 9: `pane` takes no `count`"),
        (format!("{PANE}translate = [1, 2]"), "three finite numbers"),
        ("[[object]]\nmodel = \"C:\\Users\\a.glb\"".to_owned(), "write a path with / or in single quotes"),
        (format!("{PANE}name = “sheet”"), "U+201C"),
        (format!("[camera]\neye = [0, 0, 0]\n{PANE}"), "`eye` is at its `target`"),
        ("format = 2\nnew = 1".to_owned(), "needs a newer vitro"),
        ("[[object]]".to_owned(), "either a `model` or a `generator`"),
        ("[[object]]\nmodel = 'a.toml'".to_owned(), "cannot be used as a model"),
        ("[[object]]\nmodel = 'gone.obj'".to_owned(), "line 2, column 9: cannot read"),
        ("[[object]]\ngenerator = 'hair'\ncount = 700000\n".repeat(2), "triangles is over the limit"),
    ] {
        assert_refused("a.toml", text, cause);
    }
}

#[test]
fn damage_never_panics() {
    assert_survives_damage(&[("a.toml", WITH_MODEL.as_bytes()), ("models/body.obj", TWO_PARTS)]);
}
