//! What a shader wrote is checked and compared whole, from equal inputs.

use super::{HEAD, SMALL, assert_compared, checked, finding, with_fixtures};
use crate::support::{Sandbox, cases};

#[test]
fn outputs_are_compared_whole_and_as_they_were_written() {
    let sandbox = with_fixtures();
    assert_compared(&sandbox, "two.frag nine-hundred.frag", Some("is 900.5, not 2.5"));
    assert_compared(&sandbox, "zero.frag nan.frag", Some("is NaN, not 0"));
    assert_compared(&sandbox, "second-target-a.frag second-target-b.frag", Some("in `target 1`"));
    let colour = |rest: &str| format!("out vec4 c; void main() {{ c = vec4(place, 0, 1); {rest} }}");
    for (one, other, different) in [
        (colour("gl_FragDepth = place.x;"), colour("gl_FragDepth = place.y;"), Some("in `gl_FragDepth`")),
        (colour(""), colour("gl_FragDepth = gl_FragCoord.z;"), None),
        (
            colour("if (place.x < 0.5) c = vec4(0);"),
            colour("if (place.x < 0.5) discard;"),
            Some("is left unwritten, not 0"),
        ),
        (colour(""), "out vec3 rgb; out float spare; void main() { rgb = vec3(place, 0); }".into(), None),
        (
            colour(""),
            "void main() { gl_FragData[0] = vec4(place, 0, 1); gl_FragData[2] = vec4(1); }".into(),
            Some("also writes `target 2`"),
        ),
        (
            "out uint n; void main() { n = 70000u; }".into(),
            "out uint n; void main() { n = 70001u; }".into(),
            Some("70001, not 70000"),
        ),
    ] {
        sandbox.write("a.frag", format!("{HEAD}{one}"));
        sandbox.write("b.frag", format!("{HEAD}{other}"));
        assert_compared(&sandbox, "a.frag b.frag", different);
    }

    let across = "[check.alike]\nsame_across = 'variant'\n[variant]\n";
    let bright = format!("{across}a.pass.draw.fragment = 'two.frag'\nb.pass.draw.fragment = 'nine-hundred.frag'");
    assert!(checked(&sandbox, &bright).expect(1).output.contains("is 900.5, not 2.5"));
    checked(&sandbox, &format!("{bright}\n[texture.screen]")).expect(0);
    let deep = "fragment = 'void main() { gl_FragColor = vec4(1); gl_FragDepth = Z; }'\ntarget = ['screen', 'z']\n\
        [texture.z]\nformat = 'depth32f_stencil8'\n";
    let ran = checked(&sandbox, &format!("{deep}{across}a.define.Z = 0.25\nb.define.Z = 0.5")).expect(1);
    assert!(ran.output.contains("in `z`, 32 of 32 values differ"), "{}", ran.output);
}

#[test]
fn a_check_can_expect_nan_and_infinity() {
    let sandbox = Sandbox::new();
    let draw = "fragment = '''\nuniform float zero; out vec4 c;\nvoid main() { c = vec4(uintBitsToFloat(0x7fc00000u), 1.0 / zero, -1.0 / zero, 0.5); }'''\n\
        uniform.zero = 0\n";
    for screen in ["", "[texture.screen]\nformat = 'rgba32f'\n"] {
        for (equals, status) in
            [("[nan, inf, '-inf', 0.5]", 0), ("[nan, inf, inf, 0.5]", 1), ("[0, inf, -inf, 0.5]", 1), ("nan", 1)]
        {
            checked(&sandbox, &format!("{draw}{screen}[check.it]\nequals = {equals}")).expect(status);
        }
    }
}

#[test]
fn equal_shaders_get_the_same_inputs_and_are_called_the_same() {
    let sandbox = with_fixtures();
    for pair in [
        "one-input.frag array-input.frag",
        "renamed-sampler-a.frag renamed-sampler-b.frag",
        "one-channel-a.comp one-channel-b.comp",
        "plain-include.frag pragma-include.frag",
    ] {
        assert_compared(&sandbox, pair, None);
    }
    let compute = |size: u32, blocks: [&str; 3], [a, b, sum]: [&str; 3]| {
        let blocks = blocks.map(|block| format!("layout(std430, binding = {block}\n")).concat();
        format!(
            "#version 430\nlayout(local_size_x = {size}) in;\n{blocks}void main() {{ uint i = gl_GlobalInvocationID.x; if (i < 4000u) {sum}[i] = {a}[i] - {b}[i]; }}"
        )
    };
    sandbox.write(
        "a.comp",
        compute(
            64,
            ["0) buffer A { float a[]; };", "1) buffer B { float b[]; };", "2) buffer C { float c[]; };"],
            ["a", "b", "c"],
        ),
    );
    let renamed =
        ["2) buffer Out { float z[]; };", "1) buffer Right { float y[]; };", "0) buffer Left { float x[]; };"];
    sandbox.write("b.comp", compute(96, renamed, ["x", "y", "z"]));
    assert_compared(&sandbox, "a.comp b.comp", None);
    sandbox.write("b.comp", compute(96, renamed, ["y", "x", "z"]));
    assert_compared(&sandbox, "a.comp b.comp", Some("in `C`"));
}

#[test]
fn every_image_format_of_glsl_is_itself() {
    let mut formats =
        vec![("r11f_g11f_b10f".to_owned(), "", 3), ("rgb10_a2".into(), "", 4), ("rgb10_a2ui".into(), "u", 4)];
    for (channels, count) in [("r", 1), ("rg", 2), ("rgba", 4)] {
        for (sizes, prefix) in [("8 16 8_snorm 16_snorm 16f 32f", ""), ("8i 16i 32i", "i"), ("8ui 16ui 32ui", "u")] {
            formats.extend(sizes.split(' ').map(|size| (format!("{channels}{size}"), prefix, count)));
        }
    }
    assert_eq!(formats.len(), 39);
    // One pass stores a 1 in every channel, and the next reads back those that the format has.
    let mut file = "axis.size = '2x2'\nbuffer.Read.count = 4\n".to_owned();
    for (format, prefix, count) in &formats {
        let head = format!("#version 430\\nlayout(local_size_x = 1) in; layout({format}) uniform {prefix}image2D it;");
        let expected = [0, 1, 2, 3].map(|channel| u8::from(channel < *count || channel == 3));
        file += &format!(
            "[variant.{format}]\npass.store = {{ timed = false, groups = 1, compute = \"{head} void main() {{ imageStore(it, ivec2(0), {prefix}vec4(1)); }}\" }}\n\
             pass.load = {{ timed = false, groups = 1, compute = \"{head} buffer Read {{ vec4 read; }}; void main() {{ read = vec4(imageLoad(it, ivec2(0))); }}\" }}\n\
             check.it = {{ of = 'Read', equals = {expected:?} }}\n"
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", file);
    let record = sandbox.json("run a.toml");
    assert!(
        cases(&record).len() == 39 && cases(&record).iter().all(|case| case["checked"] == true),
        "{}",
        record["cases"]
    );
}

#[test]
fn a_vertex_input_gets_its_buffer_or_seeded_data_and_an_srgb_target_encodes() {
    let sandbox = Sandbox::new();
    let vertex = "vertex = '''\nin vec2 position; in float mass; in mat2 turn; in int tag; out vec4 kept;\n\
        void main() { kept = vec4(mass, turn[1].y > 0.0 && turn[1].y < 1.0, tag > 0 && tag < 256, abs(position.x) <= 1.0); }'''\n\
        primitive = 'points'\nfeedback = 'kept'\ncapture = 'kept'\n";
    let rest = "[buffer.mass]\nfill = [5, 6, 7]\n[buffer.kept]\ncount = 12\n[check.it]\nof = 'kept'\nequals = ['5 + floor(i / 4)', 1, 1, 1]";
    for source in ["vertices = 3", "from = 'points'\nattributes.position = 2\n[buffer.points]\ncount = 6"] {
        sandbox.write("a.toml", format!("[pass.draw]\ntimed = false\n{vertex}{source}\n{rest}"));
        sandbox.run("run a.toml --json").expect(0).saying(&["`turn`, so it holds seeded data"]);
    }
    let grey = "fragment = 'void main() { gl_FragColor = vec4(0.5); }'\n[texture.screen]\nformat = 'srgba8'\n";
    checked(
        &sandbox,
        &format!("{grey}[check.it]\nequals = ['188 / 255', '188 / 255', '188 / 255', 0.5]\ntolerance = 0.004"),
    )
    .expect(0);
}

#[test]
fn a_pair_is_the_same_or_different_only_where_that_is_known() {
    let sandbox = Sandbox::new();
    let maps = "uniform sampler2D a, b;";
    let compute = |body| {
        format!(
            "layout(local_size_x = 8) in; buffer A {{ float a[]; }}; buffer B {{ float b[]; }}; void main() {{ {body} }}"
        )
    };
    let fragment = |declared: &str, value: &str| format!("{declared} out vec4 c; void main() {{ c = vec4({value}); }}");
    for (one, other, expected) in [
        (
            fragment(maps, "texture(a, gl_FragCoord.xy / 9.0)"),
            fragment(maps, "texture(b, gl_FragCoord.xy / 9.0)"),
            "not-reproduced",
        ),
        (compute("a[gl_GlobalInvocationID.x] = 2.0;"), compute("b[gl_GlobalInvocationID.x] = 2.0;"), "not-reproduced"),
        (
            fragment("uniform P { vec4 v[4]; };", "v[3]"),
            fragment("readonly buffer Q { vec4 v[4]; };", "v[3]"),
            "reproduced",
        ),
        (fragment("uniform P { float j, k; };", "k"), fragment("uniform P { float k, j; };", "k"), "unclear"),
        (fragment("uniform P { float k; };", "k"), fragment("uniform float k;", "k"), "unclear"),
        (
            fragment("uniform float k;", "k * gl_FragCoord.x"),
            fragment("uniform float k;", "k * gl_FragCoord.y"),
            "unclear",
        ),
        (fragment("", "1); discard; (1"), fragment("", "2); discard; (1"), "untested"),
    ] {
        [("a.glsl", &one), ("b.glsl", &other)]
            .iter()
            .for_each(|(name, text)| sandbox.write(name, format!("#version 430\n{text}")));
        let record = sandbox.json(&format!("run a.glsl b.glsl {SMALL}"));
        let (verdict, evidence) = finding(&record, "same output");
        assert_eq!(verdict, expected, "{other}: {evidence}");
    }
}

#[test]
fn a_fix_may_round_otherwise_and_drop_a_name_but_not_change_a_value() {
    let sandbox = Sandbox::new();
    let shader = |value: &str| {
        format!("#version 330\nout vec4 c;\nvoid main() {{ float x = gl_FragCoord.x / 33.0; c = vec4({value}); }}")
    };
    sandbox.write("a.toml", "axis.N = [3]\n[pass.draw]\nfragment = 'a.frag'\nuniform.gain = 1");
    for (subject, before, after, word) in [
        ("a.frag --set SIZE=3", "x * SIZE", "x + x + x", "right"),
        ("a.frag", "x - 0.5", "x * 1.000001 - 0.5", "right"),
        ("a.frag", "x", "x * 1.001", "differs"),
        ("a.frag", "x * 1e-9", "x * 2e-9", "differs"),
        ("a.frag", "x, 0, 0, x < 0.02 ? 1e30 : 1.0", "x + 0.01, 0, 0, x < 0.02 ? 1e30 : 1.0", "differs"),
        ("a.frag", "1e6 + floor(x * 9.0)", "1e6 + floor(x * 8.0)", "differs"),
        ("a.toml", "x * N * gain", "x * 3.000001", "right"),
        ("a.toml", "x * N * gain", "x * 3.0 + 0.002", "differs"),
    ] {
        let uniform = if before.contains("gain") { "uniform float gain; out" } else { "out" };
        sandbox.write("a.frag", shader(before).replace("out", uniform));
        sandbox.write("b.frag", shader(after));
        let record = sandbox.json(&format!("run {subject} --fix a.frag b.frag --quick --size 32x4"));
        assert_eq!(cases(&record)[1]["metrics"]["output"], word, "{after}: {}", record["findings"][0]);
    }
}
