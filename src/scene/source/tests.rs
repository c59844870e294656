use super::*;
use crate::scene::testing::{assert_bounds, assert_fit_to_draw, assert_refused, assert_survives_damage};

#[test]
fn built_in_scenes_are_complete_and_repeatable() {
    assert_eq!(built_in()[0].0, DEFAULT);
    for (name, about) in built_in() {
        let (scene, again) = (load(&name).unwrap(), load(&name.to_uppercase()).unwrap());
        assert_fit_to_draw(&scene);
        assert!(!about.is_empty() && scene.camera.is_some() && scene.warnings.is_empty(), "{name}");
        assert!(scene.default_opacity.is_none() && scene.triangle_count() < 400_000, "{name}");
        assert_eq!((&again.name, &again.about), (&name, &about));
        assert!(scene.parts.iter().zip(&again.parts).all(|(a, b)| a.vertices == b.vertices), "{name}");
    }
}

#[test]
fn what_cannot_be_opened_gets_advice() {
    assert!(load("har").unwrap_err().to_string().contains("did you mean `hair`?"));
    assert!(load("absent.glb").unwrap_err().to_string().contains("cannot read absent.glb"));
    assert_refused("gear.STEP", "", "FreeCAD");
    assert_refused("rig.fbx", "", "Blender");
    for extension in EXTENSIONS {
        assert_refused(&format!("empty.{extension}"), "", "cannot load");
    }
}

#[test]
fn shared_models_match_their_manifest() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/models");
    let Ok(manifest) = text::read(&folder.join("manifest.tsv")) else {
        println!("skipped: {} is absent", folder.display());
        return;
    };
    for row in manifest.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let corner = |first: usize| [0, 1, 2].map(|axis| cells[first + axis].parse().unwrap());
        let scene = load(folder.join(cells[0]).to_str().unwrap()).unwrap();
        println!("{}: opens at {:?}, {:?}", cells[0], scene.default_opacity, scene.warnings);
        assert_eq!(scene.triangle_count().to_string(), cells[1]);
        assert_bounds(&scene, corner(2), corner(5));
        assert_fit_to_draw(&scene);
        assert!(!cells[0].ends_with("wallhole.obj") || (scene.area() - 721.421).abs() < 0.001);
    }
    // The tests cannot write Draco data themselves, as only the decoder is built.
    let [json, data] =
        ["Box.gltf", "Box.bin"].map(|name| text::read_bytes(&folder.join("gltf/BoxDraco").join(name)).unwrap());
    assert_survives_damage(&[("Box.gltf", &json), ("Box.bin", &data)]);
}
