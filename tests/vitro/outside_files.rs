//! Checks against an oracle and models that are not part of the project.

use std::process::Command;

use crate::support::{Ran, Sandbox, outside, steps_between};

/// Asserts that a method's picture of so many shuffled cards is the one that the oracle computes.
pub fn assert_oracle_agrees(method: &str, layers: u32) {
    let Some(oracle) = outside("tools/layers.py") else { return };
    let sandbox = Sandbox::new();
    let ask = |verb: &str, file: &str| {
        let mut command = Command::new("python3");
        Ran::from(
            command.arg(&oracle).args([verb, &layers.to_string(), "11"]).arg(sandbox.path(file)).output().unwrap(),
        )
    };
    ask("make", "cards.gltf").expect(0);
    sandbox
        .run(&format!("render cards.gltf --size 32x32 --background ffffff --method {method} -o cards.png"))
        .expect(0);
    let checked = ask("check", "cards.png");
    assert_eq!(checked.status, Some(0), "{method} at {layers} layers: {}", checked.output);
}

#[test]
fn the_exact_methods_satisfy_the_oracle() {
    [3, 40, 500, 2000].into_iter().for_each(|layers| assert_oracle_agrees("tuned", layers));
    for method in ["lists", "bma", "rbs"] {
        [3, 40, 200].into_iter().for_each(|layers| assert_oracle_agrees(method, layers));
    }
}

#[test]
fn the_exact_methods_agree_on_real_models() {
    for model in ["large/VH_F_Heart.glb", "gltf/GlassVaseFlowers.glb"] {
        let Some(path) = outside(&format!("models/{model}")) else { return };
        let sandbox = Sandbox::new();
        let [tuned, lists] = ["tuned", "lists"].map(|method| {
            let record =
                sandbox.json(&format!("render '{}' --size 160x120 --opacity 0.3 --method {method}", path.display()));
            assert!(record["cases"][0]["metrics"]["deepest"].as_u64().unwrap() > 4, "{model}");
            sandbox.picture("vitro.png")
        });
        assert!(steps_between(&tuned, &lists) <= 1, "{model}");
    }
}
