//! Shaders as people have them: programs of several stages, Shadertoy's JSON, every kind of sampler, and posts.

use serde_json::json;

use crate::support::{Sandbox, cases, steps_between};

const SMALL: &str = "--size 32x32 --quick";
const VERTEX: &str = include_str!("../fixtures/shaders/pair.vert");
const FRAGMENT: &str = include_str!("../fixtures/shaders/pair.frag");
const RAMP: &str = "#version 330\nout vec4 c;\nvoid main() { c = vec4(gl_FragCoord.x / 32.0, 0, 0, 1); }\n";

fn drawn(sandbox: &Sandbox, arguments: &str) -> image::RgbImage {
    assert_eq!(cases(&sandbox.json(&format!("run {arguments} {SMALL} -o out.png"))).len(), 1);
    sandbox.picture("out.png")
}

#[test]
fn a_program_draws_the_same_however_it_is_split() {
    let sandbox = Sandbox::new();
    let [vertex, fragment] = [VERTEX, FRAGMENT].map(|text| text.replace("#version 330\n", ""));
    let passing = "#version 330\nlayout(triangles) in; layout(triangle_strip, max_vertices = 3) out; in vec3 first[]; out vec3 normal;
        void main() { for (int i = 0; i < 3; i++) { normal = first[i]; gl_Position = gl_in[i].gl_Position; EmitVertex(); } }";
    let control = "#version 400\nlayout(vertices = 3) out; in vec3 first[]; out vec3 second[];
        void main() { second[gl_InvocationID] = first[gl_InvocationID]; gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
        gl_TessLevelInner[0] = 1.0; gl_TessLevelOuter[0] = 1.0; gl_TessLevelOuter[1] = 1.0; gl_TessLevelOuter[2] = 1.0; }";
    let evaluation = "#version 400\nlayout(triangles) in; in vec3 second[]; out vec3 normal;
        void main() { normal = mat3(second[0], second[1], second[2]) * gl_TessCoord;
        gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord; }";
    let old = "varying vec3 n; void main() { n = gl_Normal; gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex; }";
    for (name, text) in [
        ("a.vert", VERTEX.into()),
        ("a.frag", FRAGMENT.into()),
        ("v.glsl", VERTEX.into()),
        ("f.glsl", FRAGMENT.into()),
        ("first.vs", VERTEX.replace("vec3 normal", "vec3 first").replace("  normal =", "  first =")),
        ("a.geom", passing.into()),
        ("a.tesc", control.into()),
        ("a.tese", evaluation.into()),
        ("ifdef.glsl", format!("#version 330\n#ifdef VERTEX\n{vertex}#else\n{fragment}#endif\n")),
        ("pragma.glsl", format!("#version 330\n#pragma stage vertex\n{vertex}#pragma stage fragment\n{fragment}")),
        ("old.vsh", old.into()),
        ("old.fsh", "varying vec3 n; void main() { gl_FragColor = vec4(normalize(n) * 0.5 + 0.5, 1.0); }".into()),
        ("thread.md", format!("Vertex:\n```\n{VERTEX}```\nAnd:\n```\n{FRAGMENT}```\n")),
    ] {
        sandbox.write(name, text);
    }
    let expected = drawn(&sandbox, "a.vert a.frag");
    assert!(std::collections::HashSet::<_>::from_iter(expected.pixels()).len() > 50);
    let others = [
        "f.glsl v.glsl",
        "first.vs a.geom a.frag",
        "first.vs a.tesc a.tese a.frag",
        "ifdef.glsl",
        "pragma.glsl",
        "old.vsh old.fsh",
        "thread.md",
    ];
    for files in others {
        assert!(steps_between(&expected, &drawn(&sandbox, files)) <= 1, "{files}");
    }
    // A pane faces along z.
    sandbox.write("pane.toml", "[[object]]\ngenerator = 'pane'");
    assert!(
        drawn(&sandbox, "a.vert a.frag --mesh pane.toml")
            .get_pixel(16, 16)
            .0
            .iter()
            .zip([128, 128, 255])
            .all(|(own, meant)| own.abs_diff(meant) <= 1)
    );

    sandbox.write("b.frag", FRAGMENT.replace("0.5, 1.0", "0.4, 1.0"));
    let compared = sandbox.json(&format!("run a.vert a.frag b.frag {SMALL}"));
    assert_eq!((cases(&compared).len(), &compared["findings"][1]["verdict"]), (2, &"not-reproduced".into()));
    assert!(compared["notes"].to_string().contains("the model-view-projection matrix"));
}

#[test]
fn shadertoys_buffers_feed_back_in_order_and_channels_keep_their_filters() {
    let sandbox = Sandbox::new();
    sandbox.write("grey.json", include_str!("../fixtures/shaders/rising-grey.json"));
    assert!(drawn(&sandbox, "grey.json --set frames=4").pixels().all(|pixel| pixel.0 == [51; 3]));

    let input = |channel: u8, id: &str, filter: &str| json!({"id": id, "type": "buffer", "channel": channel, "sampler": {"filter": filter}});
    let pass = |name: &str, kind: &str, inputs: serde_json::Value, colour: &str| {
        let code = format!("void mainImage(out vec4 c, vec2 p) {{ c = {colour}; }}");
        json!({"name": name, "type": kind, "inputs": inputs, "outputs": [{"id": name}], "code": code})
    };
    let between = "vec2(1.25 / iResolution.x, 0.5)";
    let missing = json!({"id": 7, "type": "texture", "channel": 3, "filepath": "/media/a/noise.png"});
    let passes = [
        pass(
            "Image",
            "image",
            json!([
                input(0, "Buffer A", "linear"),
                input(1, "Buffer A", "nearest"),
                input(2, "Buffer B", "nearest"),
                missing
            ]),
            &format!(
                "vec4(texture(iChannel0, {between}).x, texture(iChannel1, {between}).x, texture(iChannel2, p).a / 255.0, texture(iChannel3, p).r)"
            ),
        ),
        pass("Buffer B", "buffer", json!([input(0, "Buffer A", "nearest")]), "vec4(10.0 * texture(iChannel0, p).y)"),
        pass(
            "Buffer A",
            "buffer",
            json!([input(0, "Buffer B", "nearest")]),
            "vec4(floor(p.x), texture(iChannel0, p).a + float(iFrame), 0, 0)",
        ),
    ];
    sandbox.write("toy.json", json!([{"renderpass": passes}]).to_string());
    // A's second value is 0, 1 and then 10 + 2.
    assert_eq!(drawn(&sandbox, "toy.json --set frames=3").get_pixel(9, 9).0, [191, 255, 120]);
    assert!(sandbox.json(&format!("run toy.json {SMALL}"))["warnings"].to_string().contains("`noise.png`"));
}

#[test]
fn shadow_buffer_and_multisample_samplers_read_what_they_were_given() {
    let sandbox = Sandbox::new();
    for (kind, texture, value, expected) in [
        (
            "sampler2DShadow",
            "format = 'depth32f_stencil8', fill = 0.5",
            "texture(t, vec3(0.5, 0.5, p.x / 32.0))",
            "x < 16.5",
        ),
        (
            "samplerBuffer",
            "target = 'buffer', format = 'r32f', size = 32, fill = 'i / 32'",
            "texelFetch(t, p.x).r",
            "x / 32",
        ),
        (
            "usamplerBuffer",
            "target = 'buffer', format = 'r32ui', size = 32, fill = 'i'",
            "texelFetch(t, p.y).r / 32.0",
            "y / 32",
        ),
        (
            "sampler2DMS",
            "target = 'multisample', format = 'r32f', fill = 'z / 4'",
            "texelFetch(t, p, p.x % 4).r",
            "x % 4 / 4",
        ),
        (
            "sampler2DMSArray",
            "target = 'multisample-array', format = 'r32f', size = [32, 32, 2], fill = 'z / 8'",
            "texelFetch(t, ivec3(p, 1), 2).r",
            "6 / 8",
        ),
    ] {
        sandbox.write("a.frag", format!("#version 400\nuniform {kind} t; out vec4 c;\nvoid main() {{ ivec2 p = ivec2(gl_FragCoord); c = vec4({value}); }}"));
        sandbox.write(
            "a.toml",
            format!("texture.t = {{ {texture} }}\npass.draw.fragment = 'a.frag'\ncheck.it.equals = '{expected}'"),
        );
        assert_eq!(cases(&sandbox.json(&format!("run a.toml {SMALL}")))[0]["checked"], true, "{kind}");
        assert_eq!(cases(&sandbox.json(&format!("run a.frag {SMALL}")))[0]["status"], "ok", "{kind}");
    }
}

#[test]
fn a_forums_damage_is_undone_or_named() {
    let sandbox = Sandbox::new();
    sandbox.write("page.frag", include_str!("../fixtures/shaders/from-a-page.frag"));
    let picture = drawn(&sandbox, "page.frag");
    assert_eq!([(3, 0), (4, 0), (3, 31)].map(|(x, y)| picture.get_pixel(x, y)[0]), [255, 0, 0]);
    sandbox.write("quotes.frag", RAMP.replace("32.0", "“32.0”"));
    sandbox.run("run quotes.frag").expect(2).saying(&["quotes.frag:3", "curly"]);
    sandbox.write(
        "numbers.frag",
        String::from_iter((1..).zip(RAMP.lines()).map(|(number, line)| format!("{number} {line}\n"))),
    );
    sandbox.run("run numbers.frag").expect(2).saying(&["numbers.frag:1", "line numbers"]);
}

#[test]
fn a_post_repeats_its_run_and_diff_tells_where_a_picture_changed() {
    let sandbox = Sandbox::new();
    sandbox.write("own/lib/ramp.glsl", "/*\n```\n*/\nfloat ramp() { return gl_FragCoord.x / SIDE; }\n");
    sandbox.write(
        "own/a_b*.frag",
        RAMP.replace("out", "#include \"lib/ramp.glsl\"\nout").replace("gl_FragCoord.x / 32.0", "ramp()"),
    );
    sandbox
        .run(&format!("run 'own/a_b*.frag' --set SIDE=32.0,64.0 {SMALL} -o post.md -o old.json -o out.png"))
        .expect(0);
    assert_eq!([1, 2].map(|number| sandbox.picture(&format!("out-{number}.png")).get_pixel(31, 0)[0]), [251, 126]);
    std::fs::remove_dir_all(sandbox.path("own")).unwrap();
    let outputs = || {
        sandbox.run("run post.md -o new.json").expect(0);
        Vec::from_iter(
            cases(&sandbox.run("diff old.json new.json --json").json()).iter().map(|case| case["output"].clone()),
        )
    };
    assert_eq!(outputs(), ["the same"; 2]);
    sandbox.edit(
        "post.md",
        "return gl_FragCoord.x",
        "return gl_FragCoord.x < 2.0 && gl_FragCoord.y > 30.0 ? 1.0 : gl_FragCoord.x",
    );
    assert_eq!(outputs(), ["differs: top left"; 2]);
}

#[test]
fn a_post_reads_nothing_outside_its_folder_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("outside.frag", RAMP);
    sandbox.write("own/a.frag", RAMP);
    for command in [
        "../outside.frag",
        "outside.frag",
        "a.frag --fix a.frag ../outside.frag",
        "../outside.frag --include ..",
        "oit-sort --set glsl=..",
    ] {
        sandbox.write("own/post.md", format!("```\nvitro run {command}\n```"));
        sandbox.run("run own/post.md").expect(2).saying(&["own/post.md", "neither in it nor beside it"]);
    }
    sandbox.write("own/post.md", format!("```\nvitro run a.frag {SMALL} -o written.json\n```"));
    sandbox.run("run own/post.md").expect(0);
    assert!(!sandbox.path("written.json").exists() && !sandbox.path("own/written.json").exists());
}

#[test]
fn a_mesh_without_texture_coordinates_gets_some() {
    let sandbox = Sandbox::new();
    sandbox.write("a.vert", "#version 330\nin vec3 pos; in vec2 uv; out vec2 v; uniform mat4 mvp;\nvoid main() { v = uv; gl_Position = mvp * vec4(pos, 1); }");
    for (name, value) in [("a.frag", "v"), ("b.frag", "v.yx")] {
        sandbox.write(name, format!("#version 330\nin vec2 v; out vec4 c; void main() {{ c = vec4({value}, 0, 1); }}"));
    }
    let record = sandbox.json(&format!("run a.vert a.frag b.frag {SMALL}"));
    assert_eq!(record["findings"].as_array().unwrap().last().unwrap()["verdict"], "not-reproduced");
}
