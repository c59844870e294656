use super::*;
use crate::scene::testing::{assert_fit_to_draw, assert_refused, load};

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
