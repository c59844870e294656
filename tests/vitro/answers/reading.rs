//! Other people's shaders mean to vitro what they mean to their compiler.

use serde_json::Value;

use super::{HEAD, SMALL, checked, with_fixtures};
use crate::support::{Ran, Sandbox, assert_shaders_are_standard};

#[test]
fn a_shader_is_read_as_its_compiler_reads_it() {
    let sandbox = with_fixtures();
    assert_eq!(sandbox.json(&format!("run set-float.toml --set BANDS=4 {SMALL}"))["cases"][0]["checked"], true);
    for arguments in [
        "braced-default.frag",
        "block-input.frag",
        "unused-include.frag",
        "comment.frag",
        "pack/world/final.fsh --include pack",
    ] {
        let record = sandbox.json(&format!("run {arguments} {SMALL}"));
        assert!(record["cases"][0]["passes"]["draw"].is_number(), "{arguments}");
        assert_eq!(
            (record["warnings"].as_array().unwrap().len(), &record["notes"]),
            (1, &Value::Null),
            "{}",
            record["warnings"]
        );
        assert_shaders_are_standard(&record);
    }
    sandbox.run("run pack/world/final.fsh").expect(2).saying(&["final.fsh:2:1", "--include DIR"]);
    sandbox
        .run("run unused-include.frag --set ON_PHONE=1")
        .expect(2)
        .saying(&["unused-include.frag:3:1", "phone-only.glsl"]);

    for (name, other) in [("one", "two"), ("two", "one")] {
        sandbox.write(
            &format!("{name}.glsl"),
            format!("#ifndef {name}_h\n#define {name}_h\n#include \"{other}.glsl\"\nconst float {name} = 0.5;\n#endif"),
        );
    }
    sandbox.write("secret.glsl", "a private line");
    let ramp = "[check.ramp]\nequals = ['(x + 0.5) / width', '(y + 0.5) / height', 1, 1]\ntolerance = 0.002";
    for (declarations, value) in [
        (
            "#include \"one.glsl\"\n#include \"two.glsl\"\n#if 0\n#include \"secret.glsl\"\n#endif\nin vec2 p;",
            "p * (one + two)",
        ),
        ("#define IN(name) in vec2 name\n#ifdef NEVER\nin vec3 p;\n#else\nIN(p);\n#endif", "p"),
        ("const int K = 2, TAPS = K + 1; in vec2[2] taps[TAPS];", "taps[TAPS - 1][1]"),
        ("struct S { vec2 at[2]; }; in Block { S s; mat3x2 m; };", "vec2(s.at[1].x, m[2].y)"),
    ] {
        sandbox.write(
            "a.frag",
            format!("#version 430\n{declarations}\nout vec4 c;\nvoid main() {{ c = vec4({value}, 1, 1); }}"),
        );
        assert!(!checked(&sandbox, &format!("fragment = 'a.frag'\n{ramp}")).expect(0).output.contains("private"));
    }
    sandbox.write("a.frag", "#version 100\nprecision mediump float;\nvarying vec4 gl_TexCoord[2];\nvoid main() { gl_FragColor = vec4(gl_TexCoord[1].st, 1.0, 1.0); }");
    let adapted = "`#version 100` is compiled as `#version 130`";
    checked(&sandbox, &format!("fragment = 'a.frag'\n{ramp}"))
        .expect(0)
        .saying(&[adapted, "vitro declares `gl_TexCoord`"]);
    assert!(
        sandbox.run("run a.toml -o post.md").output.contains(adapted)
            && sandbox.read("post.md").contains("version 130\\`")
    );
}

#[test]
fn what_the_device_lacks_is_unsupported_and_errors_are_short() {
    let sandbox = with_fixtures();
    let absent = sandbox.read("extension.frag").replace("GL_NV_shader_thread_shuffle", "GL_XY_absent");
    for (text, named) in [(absent.clone(), "GL_XY_absent"), (absent.replace("require", "enable"), "GL_XY_absent")] {
        sandbox.write("a.frag", text);
        let case = &sandbox.json(&format!("run a.frag {SMALL}"))["cases"][0];
        assert!(case["status"] == "unsupported" && case["reason"].as_str().unwrap().contains(named), "{case}");
    }
    sandbox.write("a.frag", absent.replace("require", "enable") + "#ifdef GL_XY_absent\n#endif");
    sandbox.run("run a.frag").expect(2).saying(&["a.frag:4:"]);

    sandbox.write("a.frag", format!("{HEAD}uniform sampler2D map; out vec4 c; void main() {{ c = texture(map); }}"));
    let errors = sandbox.run("run a.frag").expect(2).saying(&["a.frag:3:", "texture"]).errors;
    assert!(errors.lines().count() <= 8, "{errors}");

    sandbox.write("a.frag", format!("{HEAD}out vec4 c; void main() {{ float unset;\nc = vec4(place, unset, 1); }}"));
    let mut command = sandbox.command(&format!("run a.frag {SMALL} -o post.md"));
    let table = Ran::from(command.env("MESA_SHADER_CACHE_DISABLE", "true").output().unwrap()).expect(0).output;
    for report in [table, sandbox.read("post.md")] {
        assert!(report.contains("Driver") && report.contains("a.frag:4:17: warning"), "{report}");
    }
}

#[test]
fn webgl_and_constants_that_share_a_name_mean_what_they_say() {
    let sandbox = Sandbox::new();
    let webgl = "#version 100\n#extension GL_OES_standard_derivatives : enable\n#extension GL_EXT_frag_depth : enable\n\
                 #if defined(GL_ES) && defined(GL_OES_standard_derivatives)\nfloat smooth = 0.0625;\n#endif\n\
                 void main() { gl_FragColor = vec4(float(N) * smooth * dFdx(gl_FragCoord.x)); gl_FragDepthEXT = 0.5; }";
    let two_types =
        "int a() { const int N = 3; return 6 / N; } out vec4 c; void main() { const float N = 2.; c = vec4(a() / N); }";
    let shadowed =
        "const int N = 2; float f(vec2 N) { return N.x; } out vec4 c; void main() { c = vec4(f(vec2(1)) / N); }";
    let structures = "struct L { float p; }; uniform L all[2]; out vec4 c; void main() { c = vec4(all[1].p / N); }";
    for (shader, options) in [(webgl, ""), (two_types, ""), (shadowed, ""), (structures, "--uniform all[1].p=1")] {
        sandbox.write("a.frag", shader);
        sandbox.write("a.toml", "pass.draw.fragment = 'a.frag'\ncheck.it.equals = 0.25");
        sandbox.run(&format!("run a.toml --set N=4 {SMALL} {options}")).expect(0);
    }
}

#[test]
fn webgls_explicit_lookups_read_the_level_that_they_name() {
    let sandbox = Sandbox::new();
    // One texel in four is lit, so every level but the first holds a quarter.
    let keys = "format = 'rgba32f', filter = 'mipmap', fill = '(1 - x % 2) * (1 - y % 2)'";
    let file = format!(
        "texture.flat_map = {{ size = [2, 2], {keys} }}\ntexture.cube_map = {{ target = 'cube', size = 32, {keys} }}\n\
         pass.draw.fragment = 'a.frag'\ncheck.it = {{ equals = 0.25, tolerance = 0.004 }}"
    );
    sandbox.write("a.toml", file);
    sandbox.write(
        "a.frag",
        "#version 100\n#extension GL_EXT_shader_texture_lod : enable\nuniform sampler2D flat_map; uniform samplerCube cube_map;\n\
         void main() { vec2 at = vec2(0.25); vec3 ray = vec3(1.0, 0.5, 0.5); gl_FragColor = vec4(\n\
         texture2DLodEXT(flat_map, at, 1.0).r, texture2DGradEXT(flat_map, at, vec2(4.0, 0.0), vec2(0.0, 4.0)).r,\n\
         textureCubeLodEXT(cube_map, ray, 1.0).r, textureCubeGradEXT(cube_map, ray, vec3(0.0, 0.5, 0.0), vec3(0.0, 0.0, 0.5)).r); }",
    );
    assert_eq!(sandbox.json(&format!("run a.toml {SMALL}"))["cases"][0]["checked"], true);
}
