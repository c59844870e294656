//! Declares as much of OpenGL as a program uses, so that it needs no headers but EGL's.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::calls::{REGISTRY, names_in};

pub fn of(texts: &[&str]) -> String {
    let names = BTreeSet::from_iter(texts.iter().flat_map(|text| names_in(text)));
    let commands = Vec::from_iter(names.iter().filter_map(|name| REGISTRY.commands.get(&**name)));
    let declared = commands
        .iter()
        .flat_map(|own| own.parameters.iter().chain([&own.result]))
        .flat_map(|own| own.declared.split([' ', '*']));
    let mut text = "// The part of OpenGL that this program uses, from Khronos's registry.\n".to_owned();
    for name in BTreeSet::from_iter(declared.chain(names.iter().map(String::as_str))) {
        let kind = match REGISTRY.types.get(name).copied() {
            None => continue,
            Some(_) if name.starts_with("GLchar") => "char".into(),
            Some("sync" | "handle") => "void *".into(),
            Some("size") => "intptr_t".into(),
            Some(own @ ("void" | "float" | "double")) => own.into(),
            Some(own) => format!("{own}_t"),
        };
        _ = writeln!(text, "typedef {kind} {name};");
    }
    for (name, value) in names.iter().filter_map(|name| Some((name, REGISTRY.constants.get(&**name)?))) {
        _ = writeln!(text, "#define {name} {value:#x}");
    }
    for own in &commands {
        let parameters = Vec::from_iter(own.parameters.iter().map(|own| own.declared)).join(", ");
        _ = writeln!(
            text,
            "static {} (*{})({});",
            own.result.declared,
            own.name,
            if parameters.is_empty() { "void" } else { &parameters }
        );
    }
    let loads =
        commands.iter().map(|own| format!("    {0} = (__typeof__({0}))eglGetProcAddress(\"{0}\");\n", own.name));
    text + &format!("static void vt_load_functions(void) {{\n{}}}\n", String::from_iter(loads))
}
