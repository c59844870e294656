//! What happens when the disk, a pipe or the GPU's memory gives out.

use std::process::Stdio;

use serde_json::Value;

use crate::support::{Ran, Sandbox, cases};

const ONE_CASE: &str = "run local-arrays --quick --set stage=fragment --set length=4 --set primer=off --set size=32x32";

fn assert_measured(json: &str) {
    let record: Value = serde_json::from_str(json).unwrap();
    assert!(cases(&record)[0]["median_ms"].as_f64().unwrap() > 0.0);
}

fn rescued(sandbox: &Sandbox, ran: &Ran) -> String {
    sandbox.read(ran.errors.split("the result is kept in ").nth(1).unwrap().lines().next().unwrap())
}

#[test]
fn a_full_disk_leaves_the_earlier_file_whole_and_the_result_on_standard_output() {
    let sandbox = Sandbox::new();
    sandbox.write("out/result.json", "earlier");
    // No file may pass 1 KiB, which fails a write halfway as a full disk does.
    let full = "trap '' XFSZ; ulimit -f 1; export MESA_SHADER_CACHE_DISABLE=true";
    let ran = sandbox.run_after(full, &format!("{ONE_CASE} --json -o out/result.json")).expect(2);
    assert_measured(&ran.saying(&["out/result.json could not be written: File too large"]).output);
    assert_eq!(sandbox.read("out/result.json"), "earlier");
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
}

#[test]
fn a_result_that_cannot_be_printed_is_kept_in_the_temporary_folder() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run_after("exec >/dev/full", ONE_CASE).expect(2).saying(&["standard output", "No space left"]);
    assert_measured(&rescued(&sandbox, &ran));
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_anything_is_measured() {
    // Not even root can make a file there.
    for command in ["run all -o /proc/a.json", "compare -o /proc/a.html", "render -o /proc/a.png"] {
        let ran = Sandbox::new().run(command).expect(2).saying(&["/proc/a.", "cannot be written"]);
        assert_eq!(ran.output, "");
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_costs_no_file() {
    let sandbox = Sandbox::new();
    for command in ["list", "info --json", &format!("{ONE_CASE} -o result.json")] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(command);
        let status = command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{command:?}");
    }
    assert_measured(&sandbox.read("result.json"));
}

#[test]
fn a_case_that_runs_out_of_gpu_memory_ends_alone() {
    // llvmpipe's memory is the process's own.
    let limit = "ulimit -d 600000; export LP_NUM_THREADS=2";
    let case = "--set scene=twice --set method=lists --set stage=fragment --set array_size=8 --set primer=off";
    let ran = Sandbox::new()
        .run_after(limit, &format!("run oit-sort --quick {case} --size 32x32,8192x8192 --json"))
        .expect(1);
    assert_measured(&ran.output);
    let record = ran.json();
    assert_eq!(cases(&record)[1]["status"], "failed");
    assert!(
        cases(&record)[1]["reason"].as_str().unwrap().contains("the GPU ran out of memory"),
        "{}",
        cases(&record)[1]
    );
}
