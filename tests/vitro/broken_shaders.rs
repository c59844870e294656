//! Every built-in shader, broken in a small way, is caught by the check of some case that uses it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{Ran, Sandbox, cases};

/// A command, and the edits that it has to find wrong: a file, some of its text, and what replaces that.
type Group = (&'static str, &'static [(&'static str, &'static str, &'static str)]);

#[rustfmt::skip]
const TRANSPARENCY: &[Group] = &[
    ("render stack --method tuned", &[
        ("common/loop_canary.glsl", "trail != 10", "trail != 11"),
        ("common/srgb.glsl", "1.0 / 2.4", "1.0 / 2.2"),
        ("common/unroll.glsl", "WITH_I(first + 1, BODY)", "WITH_I(first, BODY)"),
        ("oit/append.glsl", "return slot < u_capacity;", "return slot < u_capacity && slot != 7u;"),
        ("oit/capture.glsl", "colour.a * ALPHA_STEPS", "colour.a * 0.9 * ALPHA_STEPS"),
        ("oit/count.frag", "count = vec4(1.0);", "count = vec4(gl_FrontFacing ? 2.0 : 1.0);"),
        ("oit/record.glsl", "/ 4080.0", "/ 4800.0"),
        ("oit/layers.glsl", "transmittance -= weight;", "transmittance -= 0.9 * weight;"),
        ("oit/network.glsl", "MERGE_2(o + 2, 1) MERGE_4(o, 1)", "MERGE_4(o, 1)"),
        ("oit/pixel_order.glsl", "in_tile >> 1 & 7", "in_tile >> 1 & 6"),
        ("oit/check/probe.frag", "own.colour = shade();", "own.colour = shade().bgra;"),
        ("oit/status.glsl", "uint truncated_pixels;\n    uint cut_short;\n    uint stamps;", "uint stamps;\n    uint cut_short;\n    uint truncated_pixels;"),
        ("oit/surface.glsl", "alpha >= 0.5 / ALPHA_STEPS", "alpha >= 0.5"),
        ("oit/surface.vert", "(gl_VertexID);", "(gl_VertexID).yxzw;"),
        ("oit/queue.glsl", "word >> 16", "word >> 17"),
        ("oit/tuned/records.glsl", "stream_keys[fragment]", "stream_keys[fragment / 2u]"),
        ("oit/tuned/scan.glsl", "lane >= reach", "lane > reach"),
        ("oit/vertex.glsl", "place = vec4(position, 1.0)", "place = vec4(position, 1.1)"),
        ("oit/vertex.glsl", "dot(u_depth_plane, place)", "dot(u_depth_plane, vec4(-position, 1.0))"),
        ("oit/tuned/allocate.comp", "start += counted[i];", "start += counted[i] / 2u;"),
        ("oit/tuned/capture.frag", "record_of(colour)", "record_of(colour.bgra)"),
        ("oit/tuned/count.comp", "!continues[i] &&", "!continues[i] && i > 0 &&"),
        ("oit/tuned/merge.glsl", "nearer(b.key, a.key)", "nearer(a.key, b.key)"),
        ("oit/tuned/plan.glsl", "if (count > MOST_FRAGMENTS_ALONE)", "if (count > 2 * MOST_FRAGMENTS_ALONE)"),
        ("oit/tuned/queues.glsl", "(fragments + RUN - 1) / RUN", "(fragments - 1) / RUN"),
        ("oit/tuned/resolve_batch.comp", "lanes >= count)", "lanes >= count - 1)"),
        ("oit/tuned/scatter.comp", "rest |= continuations[next];", ""),
        ("oit/tuned/stamps.glsl", "(stamp.x >> 2) +", "(stamp.x >> 2) + 1u +"),
        ("oit/tuned/stream.glsl", "first + uint(i) >= total", "first + uint(i) + 1u >= total"),
    ]),
    ("render panes --method tuned", &[("oit/tuned/resolve_tile.comp", "0) SORT_4(0)", "0)")]),
    ("render deep.toml --method tuned", &[("oit/tuned/resolve_deep.comp", "sorted < count", "2 * sorted < count")]),
    ("render panes --method binned", &[
        ("oit/binned/bin.comp", "(BLOCK.y - 1)", "(BLOCK.y - 3)"),
        ("oit/binned/fragments.glsl", "v_depth = depth_by(planes, shares)", "v_depth = planes[0].w"),
        ("oit/binned/outline.glsl", "128 - through", "160 - through"),
        ("oit/binned/parts.glsl", "vec4 colour;\n    vec3 emissive;\n    int corners;", "vec3 emissive;\n    int corners;\n    vec4 colour;"),
        ("oit/binned/setup.comp", "b.depth - a.depth", "b.depth"),
        ("oit/binned/shares.glsl", "first / BLOCK + 1", "first / BLOCK"),
        ("oit/binned/triangles.glsl", "weights.yz /", "weights.zy /"),
        ("oit/window_depth.glsl", "u_window_from_depth.y) /", "0.9 * u_window_from_depth.y) /"),
    ]),
    ("render stack --method lists --array-size 16", &[
        ("common/fullscreen.vert", "gl_VertexID == 1 ? 3.0", "gl_VertexID == 1 ? 2.0"),
        ("oit/lists/array.glsl", "nearer(key, keys[0])", "nearer(keys[0], key)"),
        ("oit/lists/capture.frag", "node + 1u)", "node)"),
        ("oit/lists/each_pixel.glsl", "count > ARRAY_SIZE) atomicAdd", "count >= 99) atomicAdd"),
        ("oit/lists/nodes.glsl", "END_OF_LIST = 0u", "END_OF_LIST = 1u"),
        ("oit/lists/resolve.glsl", "SORT(kept);", "SORT(kept - 1);"),
        ("oit/lists/sort.glsl", "hole >= gap", "hole > gap"),
    ]),
    ("render hair --method rbs --array-size 16", &[
        ("oit/lists/mark.frag", "max(count, 8) - 1", "max(count, 9) - 2"),
        ("oit/lists/register_blocks.glsl", "kept > 4", "kept > 5"),
    ]),
    ("render panes --opacity 1 --method unsorted", &[("oit/shade.frag", "is_invisible(colour.a)", "gl_FrontFacing")]),
    ("render panes --method sorted", &[("oit/encode.frag", "(pixel, i)", "(pixel.yx, i)")]),
    ("render filters --method sorted-objects --msaa 4 --background none", &[
        ("oit/blend.frag", "blend_in(colour)", "blend_in(colour.bgra)"),
        ("oit/blend.glsl", ".rgbg", ".rgbb"),
        ("oit/modes.glsl", "mode == 1u ? vec3(1.0)", "mode == 1u ? vec3(0.9)"),
        ("oit/picture.glsl", "max(mean.a, 1e-6)", "max(mean.a, 1.0)"),
        ("oit/resolve.glsl", "ivec2(gl_FragCoord.xy), i)", "ivec2(gl_FragCoord.xy), 0)"),
    ]),
    ("render edges --method unsorted", &[
        ("oit/capture.glsl", "u_sample_offsets[i / 2].xy", "u_sample_offsets[i / 2].yx"),
        ("oit/check/behind.frag", "u_colours, ivec2(gl_FragCoord.xy), u_sample", "u_colours, ivec2(gl_FragCoord.xy), 0"),
        ("oit/check/tally.frag", "count = vec4(OWN_TALLY)", "count = vec4(OWN_TALLY / 9u)"),
        ("oit/samples.glsl", "REPEAT_4(BODY)", "REPEAT_2(BODY)"),
    ]),
    ("render streamlines --method unsorted", &[("oit/vertex.glsl", "* u_half_stroke * clip.w", "* u_half_stroke")]),
    ("render panes --method weighted", &[
        ("oit/extremes/block.frag", "max(extremes", "min(extremes"),
        ("oit/extremes/pixel.frag", "vec4(1.0, -1.0", "vec4(0.9, -1.0"),
        ("oit/depth_range.glsl", "(depth - u_depth_range.x)", "(u_depth_range.y - depth)"),
    ]),
    ("render stack --method k-buffer", &[
        ("oit/slots.glsl", "slot * u_slot_grid.y", "slot / 2 * u_slot_grid.y"),
    ]),
    ("render panes --method peeling", &[
        ("oit/peeling/layer.frag", "layer.a <= 0.0", "layer.a <= 0.6"),
        ("oit/peeling/peel.frag", "colour.rgb * colour.a", "colour.rgb"),
        ("oit/peeling/resolve.frag", "blended.a * behind", "behind"),
    ]),
    ("render panes --method dual-peeling", &[("oit/peeling/dual.frag", "back = is_back ?", "back = is_back || is_front ?")]),
    ("render panes --method stochastic", &[
        ("oit/stochastic/blend.frag", "0), vec4(gl_FragCoord.z))", "0), vec4(0.5 * gl_FragCoord.z))"),
        ("oit/stochastic/resolve.frag", "(pixel, i), sum.a", "(pixel, i), 0.9 * sum.a"),
        ("oit/stochastic/sample.frag", "thresholds, vec4(alpha)", "thresholds, vec4(0.8 * alpha)"),
    ]),
];

#[rustfmt::skip]
pub const EXPERIMENTS: &[Group] = &[
    ("run local-arrays --set api=glsl --set stage=fragment --set length=4 --set primer=off --size 32x16", &[
        ("experiments/local_arrays.glsl", "i >= 0; i--", "i > 0; i--"),
    ]),
    ("run expansion --set api=glsl --set method=scan --set counts=random --set inputs=5000", &[
        ("experiments/expansion/count.comp", "] = total;", "] = total + 1u;"),
        ("experiments/expansion/list.glsl", "(items + uint(TILE_ITEMS) - 1u)", "items"),
        ("experiments/expansion/prefix.glsl", "uint(row < me)", "uint(row <= me)"),
        ("experiments/expansion/rule.glsl", "| copy;", "| copy / 2u;"),
        ("experiments/expansion/scan.comp", "uvec4(0u, outputs.x,", "uvec4(0u, outputs.y,"),
        ("experiments/expansion/scatter.comp", "counts[i] > 3u", "counts[i] > 4u"),
        ("experiments/expansion/tile.glsl", "i < present", "i + 1 < present"),
    ]),
    ("run expansion --set api=glsl --set method=atomic --set counts=random --set inputs=5000", &[
        ("experiments/expansion/atomic.comp", "at - start);", "at - start + 1u);"),
    ]),
    ("run expansion --set api=glsl --set method=feedback --set counts=random --set inputs=5000 --set max_vertices=4", &[
        ("experiments/expansion/feedback.geom", "uint copy = 0u", "uint copy = 1u"),
        ("experiments/expansion/feedback.vert", "= a_item;", "= a_item ^ 1u;"),
    ]),
    ("run ping-pong --set workload=life --set format=rgba8 --set target=2d --set swap=two-fbos --size 32x32", &[
        ("experiments/ping_pong/cells.glsl", "vec2(x, y) *", "vec2(x, x) *"),
        ("experiments/ping_pong/cover.vert", "a_corner * u_extent", "a_corner.yx * u_extent"),
        ("experiments/ping_pong/dialect.glsl", "out vec4 result;", "out vec4 result;\n#define texture(from, at) texture(from, at).yxzw"),
        ("experiments/ping_pong/life.frag", "step(3.5,", "step(4.5,"),
    ]),
    ("run ping-pong --set workload=life --set format=r32ui --set target=2d --set swap=two-fbos --size 64x32", &[
        ("experiments/ping_pong/packed_life.frag", "west >> 31u", "west >> 30u"),
    ]),
    ("run ping-pong --set workload=diffusion --set format=rgba32f --size 32x32", &[
        ("experiments/ping_pong/diffusion.frag", "* 0.2;", "* 0.201;"),
    ]),
    ("run ping-pong --set workload=drift --set format=rgba32f", &[
        ("experiments/ping_pong/constant.frag", "vec4(u_value)", "vec4(0.9 * u_value)"),
    ]),
    ("run ping-pong --set workload=precision", &[("experiments/ping_pong/precision.frag", "? 1.0 : 0.0", "? 0.0 : 1.0")]),
    ("run ping-pong --set workload=cache --set working_set=4", &[("experiments/ping_pong/chase.frag", "hop = 0", "hop = 1")]),
    ("run banks --set api=glsl --set stride=2 --set memory=shared --set workgroups=1", &[
        ("experiments/shared_memory/banks.comp", "% uint(LANES) * u_pitch", "% uint(LANES)"),
    ]),
    ("run resample --set api=glsl --set method=cache --set magnification=1 --set coordinates=smooth --set rows=1", &[
        ("experiments/shared_memory/page_cache.glsl", "= values.w", "= values.z"),
        ("experiments/shared_memory/resample.comp", "mix(pair.x, pair.y,", "mix(pair.y, pair.x,"),
    ]),
    ("run tile-load --set api=glsl --set loader=flat --set radius=2 --set workgroup=8x8 --set unused_kib=0 --size 32x32", &[
        ("common/busy.glsl", "return value;", "return value + 2.0;"),
        ("experiments/shared_memory/census.glsl", "atomicAdd(running, 0xffffffffu);", ""),
        ("experiments/shared_memory/tile_load.comp", "ivec2(0), u_size - 1", "ivec2(1), u_size - 1"),
    ]),
    ("run local-arrays --set api=opencl --set storage=local --set length=4 --size 32x16", &[
        ("experiments/local_arrays.cl", "i >= 0; i--", "i > 0; i--"),
    ]),
    ("run banks --set api=opencl --set stride=2 --set memory=shared --set element=uint --set workgroups=1", &[
        ("experiments/shared_memory/banks.cl", "% LANES * pitch", "% LANES"),
    ]),
    ("run tile-load --set api=opencl --set loader=flat --set radius=2 --set workgroup=8x8 --set unused_kib=0 --size 32x32", &[
        ("experiments/shared_memory/tile_load.cl", "clamp(x, 0,", "clamp(x, 1,"),
    ]),
    ("run dialects.toml", &[
        ("experiments/user/samples.frag", "u_first + gl_SampleID", "u_first"),
        ("experiments/user/vertex_prelude.glsl", "gl_Vertex vitro_Vertex", "gl_Vertex (vitro_Vertex * vec4(0.5, 1, 1, 1))"),
        ("experiments/user/main_image.glsl", "gl_FragCoord.xy", "gl_FragCoord.yx"),
        ("experiments/user/prelude.glsl", "vec4[8](vitro_corner,", "vec4[8](vitro_corner.yxzw,"),
        ("experiments/user/screen.vert", "* 2.0 - 1.0", "* 2.1 - 1.0"),
        ("experiments/user/uncached.glsl", "vitro_main();", "discard;"),
    ]),
];

/// No software renderer has these.
#[rustfmt::skip]
const CUDA: &[Group] = &[
    ("run local-arrays --set api=cuda --set storage=local --set length=4 --size 32x16", &[
        ("experiments/local_arrays.cu", "i >= 0; i--", "i > 0; i--"),
    ]),
    ("run oit-sort --set api=cuda --set scene=stack --set method=lists --set array_size=64 --set storage=local --size 48x27", &[
        ("oit/lists/resolve.cu", "SORT(keys, kept);", "SORT(keys, kept - 1);"),
    ]),
    ("run expansion --set api=cuda --set method=scan --set counts=random --set inputs=5000", &[
        ("experiments/expansion/scan.cu", "| copy;", "| copy / 2;"),
    ]),
    ("run resample --set api=cuda --set method=cache --set magnification=1 --set coordinates=smooth --set rows=1", &[
        ("experiments/shared_memory/resample.cu", "left + (right - left)", "right + (left - right)"),
    ]),
];

/// Two try the driver's timer, one paints the window's overlays, one is for users' files, and one only asks for extensions. The last
/// two are shading, which a check takes on trust and other tests do not.
const IN_NO_CHECK: [&str; 7] = [
    "common/subgroups.glsl",
    "common/busy.comp",
    "common/busy.frag",
    "oit/display.frag",
    "oit/screen.glsl",
    "oit/lights.glsl",
    "oit/position.glsl",
];

pub const DIALECTS: &str = "axis.size = '16x8'
pass.compile = { compile = 'draw', timed = false }
pass.draw.timed = false
variant.toy.pass.draw.fragment = 'void mainImage(out vec4 c, vec2 at) { c = vec4(at / iResolution.xy, 1, 1); }'
variant.old.pass.draw.fragment = 'void main() { gl_FragColor = vec4(gl_TexCoord[0].st, 1.0, 1.0); }'
variant.fixed.mesh.square.grid = [1, 1]
variant.fixed.pass.draw = { from = 'square', vertex = 'varying vec2 at; void main() { gl_Position = gl_Vertex; at = gl_Vertex.xy; }', fragment = 'varying vec2 at; void main() { gl_FragColor = vec4(at * 0.5 + 0.5, 1.0, 1.0); }' }
variant.samples.texture.each = { target = 'multisample', size = [16, 8], format = 'rgba32f', fill = ['(x + 0.5) / 16', '(y + 0.5) / 8', 'z / 3', 1] }
variant.samples.pass.draw.fragment = \"#version 330\\nuniform sampler2DMS each; out vec4 c; void main() { c = texelFetch(each, ivec2(gl_FragCoord), 3); }\"
check.ramp = { equals = ['(x + 0.5) / width', '(y + 0.5) / height', 1, 1], tolerance = 0.002 }";

pub fn shader_files() -> BTreeSet<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("glsl");
    let (mut pending, mut files) = (vec![root.clone()], BTreeSet::new());
    while let Some(path) = pending.pop() {
        match path.read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.extend([path.strip_prefix(&root).unwrap().display().to_string()]),
        }
    }
    files
}

fn break_each(groups: &[Group]) {
    let (sandbox, mut missed) = (Sandbox::new(), Vec::new());
    sandbox.run("shaders mine").expect(0);
    sandbox.write("dialects.toml", DIALECTS);
    sandbox.write("deep.toml", include_str!("../../scenes/stack.toml").to_owned() + "count = 1100\n");
    let statuses = |command: &str| {
        let size = if command.contains("deep.toml") { "--size 4x3" } else { "--size 48x27" };
        let mut command = sandbox.command(&format!(
            "{command} {} --glsl mine --json",
            if command.starts_with("run") { "--quick" } else { size }
        ));
        // PoCL links its kernels with the system's linker.
        command.env_remove("OCL_ICD_VENDORS").env_remove("CUDA_VISIBLE_DEVICES").env("PATH", "/usr/bin");
        let ran = Ran::from(command.output().unwrap());
        assert!(!ran.output.is_empty(), "{command:?}: {}", ran.errors);
        BTreeSet::from_iter(cases(&ran.json()).iter().map(|case| case["status"].as_str().unwrap().to_owned()))
    };
    for &(command, edits) in groups {
        assert_eq!(Vec::from_iter(statuses(command)), ["ok"], "{command}");
        for (file, from, to) in edits {
            let path = format!("mine/{file}");
            let whole = sandbox.read(&path);
            sandbox.edit(&path, from, to);
            let found = statuses(command);
            missed.extend((!found.contains("wrong")).then(|| format!("{file} with `{to}`: {found:?}")));
            sandbox.write(&path, whole);
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_broken_technique_is_wrong() {
    break_each(TRANSPARENCY);
}

#[test]
fn a_broken_experiment_is_wrong() {
    break_each(EXPERIMENTS);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_broken_cuda_kernel_is_wrong() {
    break_each(CUDA);
}

#[test]
fn every_shader_has_an_edit() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("glsl");
    let edited = [TRANSPARENCY, EXPERIMENTS, CUDA].concat().into_iter().flat_map(|(_, edits)| edits);
    for (file, from, _) in edited.clone() {
        assert!(std::fs::read_to_string(root.join(file)).unwrap().contains(from), "{file} no longer has `{from}`");
    }
    assert_eq!(shader_files(), edited.map(|(file, ..)| *file).chain(IN_NO_CHECK).map(str::to_owned).collect());
}
