//! `run`, `report` and `diff`: isolation, faults, interruption and the files.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, assert_shaders_are_standard, cases, wait_for};

const THREE_CASES: &str = "run local-arrays --set stage=fragment --set length=4,8,64 --set primer=off --set size=64x64";

fn statuses(record: &Value) -> Vec<&str> {
    cases(record).iter().map(|case| case["status"].as_str().unwrap()).collect()
}

fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    sandbox.command(arguments).process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn living_workers(runner: &Child) -> Vec<String> {
    let group = runner.id().to_string();
    let found = Command::new("pgrep").args(["-g", &group, "-f", "vitro worker"]).output().unwrap();
    String::from_utf8(found.stdout).unwrap().lines().map(str::to_owned).collect()
}

/// Waits for the runner's `number`th worker, asserting that there are never two at once. The first only asks what the
/// device is.
fn worker(runner: &Child, number: usize) -> String {
    let mut seen: Vec<String> = Vec::new();
    wait_for(|| {
        let living = living_workers(runner);
        assert!(living.len() <= 1, "{living:?}");
        seen.extend(living.into_iter().filter(|id| !seen.contains(id)).collect::<Vec<_>>());
        seen.get(number - 1).cloned().ok_or(format!("only these workers were seen: {seen:?}"))
    })
}

fn signal(name: &str, target: &str) {
    assert!(Command::new("kill").args(["-s", name, "--", target]).status().unwrap().success());
}

#[test]
fn a_quick_run_checks_every_case_in_three_processes_and_writes_every_format() {
    let sandbox = Sandbox::new();
    let table = sandbox.run("run local-arrays --quick -o r.json -o r.csv -o r.md -o r.html").expect(0).output;
    let record: Value = serde_json::from_str(&sandbox.read("r.json")).unwrap();
    for case in cases(&record) {
        assert_eq!((&case["status"], &case["checked"]), (&json!("ok"), &json!(true)), "{case}");
        assert_eq!(case["samples_per_process"].as_array().unwrap().len(), 3);
        let [low, median, high] =
            [&case["interval_ms"][0], &case["median_ms"], &case["interval_ms"][1]].map(Value::as_f64);
        assert!(Some(0.0) < low && low <= median && median <= high, "{case}");
    }
    assert!(
        record["findings"].as_array().unwrap()[..3].iter().all(|finding| finding["verdict"] != "untested"),
        "{table}"
    );
    assert_shaders_are_standard(&record);

    assert_eq!(sandbox.read("r.csv").lines().count(), cases(&record).len() + 1);
    let renderer = record["device"]["renderer"].as_str().unwrap().split(' ').next().unwrap();
    for report in [table, sandbox.read("r.md"), sandbox.read("r.html")] {
        assert!(report.contains("Merely declaring") && report.contains(renderer));
        assert_eq!(report.contains("software renderer"), record["device"]["software"] == true);
    }
    assert!(sandbox.picture("r-1.png").width() > 400);
}

#[test]
fn a_wrong_case_and_an_unsupported_one_get_reasons_and_no_times() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders mine").expect(0);
    sandbox.edit("mine/experiments/local_arrays.glsl", "vec4 sum = start;", "vec4 sum = start + float(LENGTH == 8);");
    let ran = sandbox.run(&format!("{THREE_CASES} --set storage=local,shared --quick --glsl mine --json")).expect(1);
    let record = ran.json();
    assert_eq!(statuses(&record), ["ok", "wrong", "ok", "unsupported", "unsupported", "unsupported"]);
    for case in cases(&record) {
        assert_eq!(
            (case["median_ms"].is_number(), case["reason"].is_null()),
            (case["status"] == "ok", case["status"] == "ok")
        );
    }
}

#[test]
fn a_link_failure_ends_that_case_alone() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders mine").expect(0);
    let unlinkable =
        "#if LENGTH == 8\nfloat undefined();\n#define float(i) undefined()\n#endif\nuniform int u_touched;";
    sandbox.edit("mine/experiments/local_arrays.glsl", "uniform int u_touched;", unlinkable);
    let record = sandbox.run(&format!("{THREE_CASES} --quick --glsl mine --json")).expect(1).json();
    assert_eq!(statuses(&record), ["ok", "failed", "ok"]);
    assert!(record["cases"][1]["reason"].as_str().unwrap().contains("did not link"));
}

#[test]
fn a_crash_or_a_hang_ends_that_case_alone() {
    for (name, reason) in [("KILL", "crashed or was killed"), ("STOP", "timed out after 15 s")] {
        let sandbox = Sandbox::new();
        let runner = start(&sandbox, &format!("{THREE_CASES} --timeout 15 --budget 0.1 --json"));
        let victim = worker(&runner, 3);
        // A worker has threads of the driver's once its context is open, and its time has begun.
        wait_for(|| match std::fs::read_dir(format!("/proc/{victim}/task")).map(Iterator::count) {
            Ok(4..) => Ok(()),
            threads => Err(format!("the worker has {threads:?} threads")),
        });
        signal(name, &victim);
        let record = Ran::from(runner.wait_with_output().unwrap()).expect(1).json();
        let (failed, others): (Vec<_>, Vec<_>) = cases(&record).iter().partition(|case| case["status"] == "failed");
        let said = failed[0]["reason"].as_str().unwrap();
        assert!(said.contains(reason) || name == "STOP" && said.contains("timed out"), "{said}");
        assert!(others.len() == 2 && others.iter().all(|case| case["median_ms"].is_number()), "{record}");
    }
}

#[test]
fn ctrl_c_keeps_the_finished_cases_and_leaves_no_worker() {
    let sandbox = Sandbox::new();
    let mut runner = start(&sandbox, "run local-arrays --set api=glsl -o kept.json");
    worker(&runner, 4);
    signal("INT", &format!("-{}", runner.id()));
    wait_for(|| runner.try_wait().unwrap().ok_or("it goes on".into()));
    assert_eq!(living_workers(&runner), Vec::<String>::new());
    Ran::from(runner.wait_with_output().unwrap()).expect(130).saying(&["interrupted"]);
    let record: Value = serde_json::from_str(&sandbox.read("kept.json")).unwrap();
    assert!(
        record["interrupted"] == true
            && statuses(&record).len() >= 2
            && statuses(&record).iter().all(|status| *status == "ok")
    );
}

#[test]
fn a_killed_runner_leaves_no_worker() {
    let sandbox = Sandbox::new();
    let mut runner =
        start(&sandbox, "run local-arrays --set api=glsl --set touched=all --set length=2048 --set size=4096x4096");
    worker(&runner, 2);
    runner.kill().unwrap();
    runner.wait().unwrap();
    wait_for(|| if living_workers(&runner).is_empty() { Ok(()) } else { Err("a worker lives on".into()) });
}

#[test]
fn an_old_context_makes_cases_unsupported_with_the_reason() {
    let mut command = Sandbox::new().command(&format!("{THREE_CASES} --json"));
    let record =
        Ran::from(command.current_dir("/").env("MESA_GL_VERSION_OVERRIDE", "3.3").output().unwrap()).expect(0).json();
    assert_eq!(statuses(&record), ["unsupported"; 3]);
    assert!(record["cases"][0]["reason"].as_str().unwrap().contains("OpenGL 4.3"));
    assert!(record["findings"].as_array().unwrap().iter().all(|finding| finding["verdict"] == "untested"));
}

#[test]
fn edited_shaders_are_raced_and_must_give_the_same_picture() {
    let sandbox = Sandbox::new();
    for folder in ["same", "darker"] {
        sandbox.run(&format!("shaders {folder}")).expect(0);
    }
    sandbox.edit("darker/oit/surface.glsl", "u_lit ? lit(base.rgb) : base.rgb", "base.rgb * 0.5");
    let race =
        "run oit-sort --quick --set scene=panes --set method=lists --set array_size=8 --set glsl=builtin,same,darker";
    let record = sandbox.run(&format!("{race} --json")).expect(1).json();
    assert_eq!(statuses(&record), ["ok", "ok", "wrong"]);
    let about = |folder: &str| {
        let claim = format!("The edit in {folder} makes the same picture faster.");
        record["findings"].as_array().unwrap().iter().find(|finding| finding["claim"] == claim).unwrap().to_string()
    };
    assert!(about("same").contains("ms against") && about("darker").contains("differs from that of the built-in"));
}

#[test]
fn a_stored_format_1_result_opens_and_is_compared() {
    let sandbox = Sandbox::new();
    let stored = include_str!("../fixtures/format-1/result.json");
    sandbox.write("old.json", format!("\u{feff}{}", stored.replace('\n', "\r\n")));
    let mut record: Value = serde_json::from_str(stored).unwrap();
    assert_eq!(sandbox.json("report old.json"), record);
    let verdicts = |ran: Ran| {
        cases(&ran.json()).iter().map(|case| case["verdict"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert!(verdicts(sandbox.run("diff old.json old.json --json").expect(0)).iter().all(|verdict| verdict == "same"));

    record["device"]["renderer"] = "<script>alert(1)</script>".into();
    for sample in record["cases"][0]["samples_ms"].as_array_mut().unwrap() {
        *sample = json!(sample.as_f64().unwrap() * 1.05);
    }
    sandbox.write("new.json", record.to_string());
    assert_eq!(verdicts(sandbox.run("diff old.json new.json --json").expect(1))[..2], ["slower", "same"]);
    assert_eq!(verdicts(sandbox.run("diff new.json old.json --json").expect(0))[..2], ["faster", "same"]);
    sandbox.run("report old.json new.json -o both.html").expect(0);
    let page = sandbox.read("both.html");
    assert!(page.contains("NVIDIA H100") && page.contains("&lt;script&gt;") && !page.contains("<script>"));
}

#[test]
fn bad_input_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("future.json", r#"{"format": 2}"#);
    sandbox.write("cut.json", "{\n\"format\": 1,");
    for (arguments, parts) in [
        ("run local-array", &["did you mean `local-arrays`", "oit-sort"][..]),
        ("run local-arrays --set lenght=4", &["did you mean `length`", "storage"]),
        ("run local-arrays --set stage=fragmnet", &["did you mean `fragment`", "vertex"]),
        ("run local-arrays --timeout 0", &["above zero"]),
        ("run local-arrays -o result.txt", &["result.txt", ".html"]),
        ("run local-arrays -o gone/result.json", &["no folder gone"]),
        ("run oit-sort --set scene=gone.obj", &["gone.obj"]),
        ("report future.json", &["future.json", "format 2"]),
        ("diff cut.json cut.json", &["cut.json", "line 2"]),
    ] {
        sandbox.run(arguments).expect(2).saying(parts);
    }
}
