//! Every CUDA and OpenCL kernel, with each of its defines. Without an NVIDIA GPU, CUDA's are only compiled.

use super::catalogue;
use crate::gpu::{Compiler, Frame, Gpu, ShaderFiles};
use crate::kernel::Api;
use crate::measure::{Recipe, Scale, completed, label_of, open_queue, parse_choices};

/// Runs the cases that each of `sweeps` chooses.
fn assert_right(api: Api, name: &str, common: &str, sweeps: &[&str]) {
    let gpu = Gpu::headless(None).unwrap();
    let runs = match open_queue(api, &gpu) {
        Err(error) if api == Api::Cuda => return crate::testing::skip::skip(&error.to_string()),
        queue => !queue.unwrap().device().name.is_empty(),
    };
    let experiment = catalogue(&Recipe { experiment: name.into(), ..Recipe::default() }).unwrap();
    let (axes, scale) = (experiment.declaration().axes, Scale { quick: true, software: true, ..Scale::default() });
    for sweep in sweeps {
        let arguments: Vec<String> = format!("api={api} {common} {sweep}").split(' ').map(Into::into).collect();
        let cases = crate::measure::Amendments::default()
            .cases(experiment.as_ref(), scale, &parse_choices(&axes, &arguments).unwrap())
            .unwrap();
        assert!(!cases.is_empty());
        for params in cases {
            let (label, mut compiler) = (label_of(&params), Compiler::new(&gpu, ShaderFiles::default()));
            let mut case = experiment.set_up(&mut compiler, &completed(&axes, &params)).expect(&label);
            Frame::once(&gpu, |frame| case.run(frame)).unwrap();
            let times = case.queue().unwrap().finish().expect(&label);
            assert!(!times.is_empty() && (!runs || times.values().all(|ms| *ms > 0.0)), "{label}: {times:?}");
            let check = case.check().expect(&label);
            // So a kernel that never ran cannot pass.
            assert_eq!(check.fault.is_none(), runs, "{label}: {:?}", check.fault);
            assert_eq!(check.unranked.filter(|reason| !reason.starts_with("truncated")), None, "{label}");
        }
    }
}

#[test]
fn local_arrays_are_right_in_both() {
    let sweeps = [
        "storage=local element=vec4,vec2,float,uvec4,uvec2,uint",
        "storage=shared,buffer touched=all workgroup=32",
        "storage=local index=constant touched=none,few",
    ];
    for api in [Api::Cuda, Api::Opencl] {
        assert_right(api, "local-arrays", "size=37x21 length=16", &sweeps);
    }
}

#[test]
fn every_sort_in_cuda_gives_the_picture_of_glsl() {
    let sweeps = ["sort=insertion,shell,merge,heap array_size=64 storage=local", "array_size=8 storage=local,shared"];
    assert_right(Api::Cuda, "oit-sort", "method=lists size=37x21", &sweeps);
}

#[test]
fn the_scan_in_cuda_is_right() {
    assert_right(Api::Cuda, "expansion", "method=scan inputs=4999", &["counts=random payload=4,8,16", "counts=curve"]);
}

#[test]
fn resampling_in_cuda_is_right() {
    let common = "length=4999 rows=3 workgroup=64 magnification=0.25 coordinates=random";
    assert_right(Api::Cuda, "resample", common, &["method=cache,direct", "method=cache slots=1 page_bytes=16"]);
}

#[test]
fn every_kind_of_access_is_right_in_opencl() {
    let sweeps =
        ["element=uint,vec4,short,byte stride=3 memory=shared,global", "element=float,vec2 stride=32 memory=shared"];
    assert_right(Api::Opencl, "banks", "access=read,write padding=off workgroups=3", &sweeps);
}

#[test]
fn every_loader_is_right_in_opencl_at_the_edges_of_awkward_images() {
    let sweeps = [
        "loader=flat,edges,single,direct,async workgroup=8x2 radius=3 size=39x7 unused_kib=0",
        "loader=edges,async workgroup=5x3 radius=4 size=2x1 unused_kib=5",
    ];
    assert_right(Api::Opencl, "tile-load", "api=opencl", &sweeps);
}
