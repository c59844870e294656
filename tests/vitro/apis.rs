//! CUDA and OpenCL beside GLSL. OpenCL is PoCL, and CUDA is hidden.

use serde_json::Value;

use crate::support::{Ran, Sandbox, cases};

const SMALL: &str =
    "run local-arrays --quick --set size=32x16 --set stage=compute --set primer=off --set storage=local";

fn with_pocl(sandbox: &Sandbox, arguments: &str) -> Ran {
    let mut command = sandbox.command(arguments);
    // PoCL links its kernels with the system's linker.
    command.env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd").env("PATH", "/usr/bin");
    command.output().unwrap().into()
}

fn apis(record: &Value) -> Vec<&str> {
    cases(record).iter().map(|case| case["params"]["api"].as_str().unwrap()).collect()
}

#[test]
fn a_missing_api_is_left_out_unless_asked_for_and_then_says_what_to_install() {
    let sandbox = Sandbox::new();
    assert_eq!(apis(&sandbox.json(&format!("{SMALL} --set length=4"))), ["glsl"]);
    let record = sandbox.json(&format!("{SMALL} --set length=4 --set api=cuda,opencl"));
    assert_eq!(apis(&record), ["cuda", "opencl"]);
    for (case, remedy) in cases(&record).iter().zip(["NVRTC from CUDA 12 or 13", "pocl-opencl-icd"]) {
        assert!(case["status"] == "unsupported" && case["reason"].as_str().unwrap().contains(remedy), "{case}");
    }
}

#[test]
fn a_present_api_joins_the_sweep_and_no_verdict_crosses_devices() {
    let sandbox = Sandbox::new();
    let table = with_pocl(&sandbox, &format!("{SMALL} --set length=4,64 -o new.json")).expect(0).output;
    assert!(table.contains("OpenCL ran on the processor"), "{table}");
    let mut record: Value = serde_json::from_str(&sandbox.read("new.json")).unwrap();
    assert_eq!(apis(&record), ["glsl", "glsl", "opencl", "opencl"]);
    let case = &cases(&record)[3];
    assert!(case["checked"] == true && case["clock"] == "gpu" && case["median_ms"].as_f64().unwrap() > 0.0, "{case}");
    assert!(case["device"]["software"] == true && case["device"]["same_as_gl"] == false, "{case}");
    let listing = &record["shaders"][case["shaders"][0].as_u64().unwrap() as usize];
    assert!(listing["sources"][0]["text"].as_str().unwrap().contains("#define LENGTH 64\n"), "{listing}");
    let findings = record["findings"].as_array().unwrap();
    let likeness = findings.iter().find(|finding| finding["claim"] == "Is OpenCL like CUDA or like GLSL?").unwrap();
    assert_eq!(likeness["verdict"], "untested");

    // As if stored before there was such an axis, and as if measured on another device.
    record["cases"][0]["params"].as_object_mut().unwrap().remove("api");
    record["cases"][3]["device"]["name"] = "another".into();
    sandbox.write("old.json", record.to_string());
    let diff = sandbox.json("diff old.json new.json");
    assert_eq!(
        Vec::from_iter(cases(&diff).iter().map(|change| change["ratio"].is_null())),
        [false, false, false, true]
    );
    assert!(cases(&diff)[3]["reason"].as_str().unwrap().starts_with("the devices differ: another"), "{diff}");
}

#[test]
fn a_run_in_one_api_has_only_its_findings() {
    let arguments = "run banks --quick --set api=opencl --set memory=shared --set access=read --set element=uint \
                     --set padding=off --set stride=1 --set workgroups=1 --json";
    let record = with_pocl(&Sandbox::new(), arguments).json();
    let findings = record["findings"].as_array().unwrap();
    assert!(findings.iter().any(|finding| finding["verdict"] == "untested"), "{record}");
    assert!(findings.iter().all(|finding| finding["claim"].as_str().unwrap().starts_with("OpenCL: ")), "{record}");
}

#[test]
fn an_edited_kernel_is_checked_and_its_errors_have_their_line() {
    const KERNEL: &str = "edited/experiments/local_arrays.cl";
    let sandbox = Sandbox::new();
    sandbox.run("shaders edited").expect(0);
    let run = || with_pocl(&sandbox, &format!("{SMALL} --set length=4 --set api=opencl --glsl edited --json")).json();
    sandbox.edit(KERNEL, "i >= 0; i--", "i > 0; i--");
    assert_eq!(cases(&run())[0]["status"], "wrong");

    sandbox.edit(KERNEL, "float4 sum = start;", "float4 sum = strat;");
    let line = sandbox.read(KERNEL).lines().position(|line| line.contains("strat")).unwrap() + 1;
    let record = run();
    assert!(cases(&record)[0]["reason"].as_str().unwrap().contains(&format!("local_arrays.cl:{line}:")), "{record}");
}
