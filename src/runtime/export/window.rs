//! Wraps each function through which calls could tell the screen from a window.

use std::collections::BTreeSet;

use crate::calls::{Command, Program, Takes, Whose};

const SHARED: &str = include_str!("../../../assets/window.h");

pub fn header(calls: &Program) -> String {
    let used = calls.passes.iter().flat_map(|code| &code.calls).map(|call| call.command.name);
    let names = BTreeSet::from_iter(used.chain(["glBindFramebuffer"]));
    SHARED.to_owned()
        + &String::from_iter(names.iter().filter_map(|name| wrapper(&crate::calls::REGISTRY.commands[name])))
}

fn wrapper(command: &Command) -> Option<String> {
    let (name, own) = (command.name, |place: usize| command.parameters[place].name);
    let framebuffer = |whose| match whose {
        Whose::Named => own(0).to_owned(),
        Whose::Target => "vt_bound[target == GL_READ_FRAMEBUFFER]".into(),
        Whose::Drawn => "vt_bound[0]".into(),
        Whose::Read => "vt_bound[1]".into(),
    };
    let change = |(place, takes)| {
        let value = match takes {
            Takes::Framebuffer => "vt_framebuffer(".into(),
            Takes::Attachment(whose) => format!("vt_attachment({}, ", framebuffer(whose)),
            Takes::Attachments { whose, count } => format!("vt_attachments({}, {}, ", framebuffer(whose), own(count)),
            _ => return None,
        };
        Some(format!("    {0} = {value}{0});\n", own(place)))
    };
    let before = String::from_iter(Takes::of(command).ok()?.into_iter().enumerate().filter_map(change));
    let after = [
        ("glBindFramebuffer", "note_binding"),
        ("glDeleteFramebuffers", "note_deletion"),
        ("glGetIntegerv", "hide_window"),
    ];
    let after = after.into_iter().find(|(word, _)| command.has(word));
    let after = after.map_or(String::new(), |(_, what)| format!("    vt_{what}({}, {});\n", own(0), own(1)));
    let declared =
        Vec::from_iter(command.parameters.iter().map(|own| format!("{} {}", own.declared, own.name))).join(", ");
    let (passed, result) =
        (Vec::from_iter(command.parameters.iter().map(|own| own.name)).join(", "), command.result.declared);
    let lead = if result == "void" { "" } else { "return " };
    (before.len() + after.len() > 0).then(|| {
        format!("\nstatic inline {result} vt_{name}({declared}) {{\n{before}    {lead}{name}({passed});\n{after}}}\n#define {name} vt_{name}\n")
    })
}
