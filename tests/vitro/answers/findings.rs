//! A finding speaks only for work that ran and was right.

use super::{SMALL, checked, finding, with_fixtures};
use crate::support::{Sandbox, cases};

#[test]
fn a_finding_names_the_cases_that_did_not_run() {
    let sandbox = with_fixtures();
    let claim = "[[claim]]\nsays = 'All are quick.'\nat_most = 1e6\n[[claim]]\nsays = 'The plain one is.'\ncase.variant = 'plain'\nat_most = 1e6";
    sandbox.write("a.toml", sandbox.read("one-case-broken.toml") + claim);
    let record = sandbox.run(&format!("run a.toml {SMALL} --json")).expect(1).json();
    for words in ["draws white", "draws the same", "All are quick"] {
        let (verdict, evidence) = finding(&record, words);
        assert!(
            verdict == "unclear" && evidence.contains("no result for variant=broken (failed)"),
            "{verdict}: {evidence}"
        );
    }
    assert!(!finding(&record, "The plain one").1.contains("broken"));

    sandbox.run("shaders mine").expect(0);
    sandbox.edit(
        "mine/experiments/shared_memory/resample.comp",
        "void main() {",
        "#if CACHE && SLOTS == 96\nbroken\n#endif\nvoid main() {",
    );
    let run = "run resample --quick --set method=cache --set slots=48,96 --set magnification=4 --set rows=1 --glsl mine --json";
    let record = sandbox.run(run).expect(1).json();
    for words in ["Conflicts are rare", "wins its slot", "whoever wins"] {
        let (verdict, evidence) = finding(&record, words);
        assert!(verdict == "unclear" && evidence.contains("no result for slots=96 (failed)"), "{verdict}: {evidence}");
    }
}

#[test]
fn every_quick_sweep_tests_all_that_the_device_allows() {
    let records = Sandbox::new().json("run all --quick");
    let lacking = ["CUDA", "OpenCL", "a driver that tells of its scratch", "a driver that reports its free memory"];
    for record in records.as_array().unwrap() {
        for finding in record["findings"].as_array().unwrap() {
            let evidence = finding["evidence"].as_str().unwrap();
            assert!(
                finding["verdict"] != "untested" || lacking.iter().any(|what| evidence.contains(what)),
                "{finding:?}"
            );
            assert!(!evidence.contains("no result for"), "{finding:?}");
        }
        assert!(cases(record).iter().all(|case| case["clock"] != "gpu" || record["device"]["software"] == false));
    }
}

#[test]
fn a_driver_that_draws_nothing_is_wrong() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders blind").expect(0);
    sandbox.edit(
        "blind/oit/surface.vert",
        "(gl_VertexID);",
        "(gl_VertexID);\n    gl_Position.x = 9.0 * gl_Position.w;",
    );
    for scene in
        ["panes", "panes --opacity 1", "panes --cull", "panes --eye 0,0,60", "smoke", "hair", "shells", "near-and-far"]
    {
        let render = format!("render {scene} --size 48x48 --background 000000 --method unsorted");
        sandbox.run(&format!("{render} --glsl blind")).expect(1).saying(&["did not draw the scene"]);
    }
    let record =
        sandbox.run("compare panes --quick --size 48x48 --methods tuned,weighted --glsl blind --json").expect(1).json();
    assert!(cases(&record).iter().all(|case| case["status"] == "wrong"), "{}", record["cases"]);
    assert_eq!(finding(&record, "fastest").0, "untested");
}

#[test]
fn nan_passes_no_ordinary_check_and_a_finding_names_the_values_left_out() {
    let sandbox = Sandbox::new();
    let file =
        |value: &str| format!("fragment = 'uniform float z; out vec4 c; void main() {{ c = vec4({value}); }}'\n");
    checked(&sandbox, &(file("z / z") + "[check.it]\nequals = 0")).expect(1);
    checked(&sandbox, &(file("z + 900.0") + "[check.it]\nequals = 1")).expect(0);
    sandbox.write(
        "a.toml",
        format!("axis.N = [1, 2, 3]\ncheck.it = {{ equals = 1, says = 'White' }}\n[pass.draw]\n{}", file("N != 2")),
    );
    assert!(finding(&sandbox.json(&format!("run a.toml {SMALL}")), "White").1.ends_with("This run did not try N=2."));
}
