//! The two sides of a fragment shader that comes alone: a vertex shader that feeds its inputs, and what it writes.

use std::collections::HashSet;

use anyhow::Result;
use indexmap::IndexSet;

use super::adapt::{Adapted, Version, lines_of};
use crate::glsl::{Declaration, Expanded, Line, joined, scalar_of, whole_number, word};
use crate::gpu::{Number, ShaderFiles};

const SCREEN: &str = "experiments/user/screen.vert";
/// The input of that shader where it has no `gl_VertexID`, and its values.
pub const CORNERS: (&str, [f64; 6]) = ("vitro_vertex", [0.0, 0.0, 2.0, 0.0, 0.0, 2.0]);
const DEEPEST_STRUCTURE: usize = 16;
const MOST_TARGETS: u32 = 8;

/// It has an output for each of the fragment shader's inputs.
pub fn screen_shader(fragment: &Adapted, files: &ShaderFiles) -> Result<Expanded> {
    let globals = fragment.tokens.globals();
    let Version { number, embedded } = fragment.version;
    // GLSL ES 1.00 links only with itself.
    let (version, output) =
        if number == 100 { (100, "varying") } else { (number.max(if embedded { 300 } else { 330 }), "out") };
    let is_input = |own: &Declaration| {
        (own.has("in") || own.has("varying")) && !own.name.starts_with("gl_") && !own.kind().starts_with("gl_")
    };
    // From the last on, so that each brings in the constants and structures that it names.
    let (mut outputs, mut assignments, mut needed) = (Vec::new(), String::new(), HashSet::<&str>::new());
    for own in globals.iter().rev() {
        let is_needed =
            own.has("const") && needed.contains(own.name) || own.has("struct") && needed.contains(own.kind());
        if !is_input(own) && !is_needed {
            continue;
        }
        needed.extend(own.head.iter().chain(own.tail).map(|token| &*token.text));
        let head =
            own.head.iter().map(|token| if ["in", "varying"].contains(&&*token.text) { output } else { &token.text });
        outputs.push(format!("{} {} {};", Vec::from_iter(head).join(" "), own.name, joined(own.tail, " ")));
        if is_input(own) {
            assignments += &assignment(own, own.name, &globals, 0);
        }
    }
    outputs.reverse();
    let outputs = outputs.join(" ");

    let mut head = vec![Version { number: version, embedded }.line()];
    // The fragment shader's extensions may be what allows its qualifiers. Those of its stage alone would draw warnings.
    let enabled = fragment.tokens.directives.iter().filter(|tokens| word(tokens, 1) == "extension");
    let mut extensions: IndexSet<&str> = enabled.map(|tokens| word(tokens, 2)).collect();
    let marks = ["gpu_shader", "io_blocks", "interpolation", "420pack", "enhanced_layouts", "arrays_of_arrays"];
    extensions.retain(|name| marks.iter().any(|mark| name.contains(mark)));
    extensions.extend((!embedded && needed.contains("location")).then_some("GL_ARB_separate_shader_objects"));
    head.extend(extensions.iter().map(|name| format!("#extension {name} : enable")));

    let (mut text, is_foreign) = (Vec::new(), fragment.tokens.lines.iter().any(|line| line.is_foreign));
    for (index, line) in lines_of(files, SCREEN)?.into_iter().enumerate() {
        let filled = || vec![line.text.replace("OUTPUTS", &outputs).replace("ASSIGNMENTS", &assignments)];
        let texts = if index == 0 { std::mem::take(&mut head) } else { filled() };
        text.extend(texts.into_iter().map(|text| Line { text, is_foreign, ..line.clone() }));
    }
    Ok(text.into_iter().collect())
}

/// Statements that set every vector in `path` to the place on the screen.
fn assignment(own: &Declaration, path: &str, globals: &[Declaration], depth: usize) -> String {
    let (mut loops, mut path) = (String::new(), path.to_owned());
    for dimension in 0..own.dimensions().min(DEEPEST_STRUCTURE) {
        let index = format!("vitro_{depth}_{dimension}");
        loops += &format!("for (int {index} = 0; {index} < {path}.length(); {index}++) ");
        path += &format!("[{index}]");
    }
    let kind = own.kind();
    let structure = globals.iter().find(|other| other.has("struct") && other.kind() == kind);
    let members = structure.map_or_else(|| own.members(), Declaration::members);
    let body = match kind.split_once("mat").filter(|_| scalar_of(kind).is_some()) {
        _ if depth > DEEPEST_STRUCTURE => String::new(),
        _ if !members.is_empty() => String::from_iter(members.iter().map(|member| {
            let path = if path.is_empty() { member.name.to_owned() } else { format!("{path}.{}", member.name) };
            assignment(member, &path, globals, depth + 1)
        })),
        Some((_, sides)) => {
            let column = format!("vec{}(vitro_place)", &sides[sides.len() - 1..]);
            format!("{path} = {kind}({}); ", vec![column; sides[..1].parse().unwrap_or(4)].join(", "))
        }
        None => format!("{path} = {kind}(vitro_place); "),
    };
    if loops.is_empty() { body } else { format!("{loops}{{ {body}}} ") }
}

/// One colour that a fragment shader writes.
pub struct FragmentOutput {
    /// Its name for the driver, with any index. `None` for a built-in one.
    pub name: Option<String>,
    /// Its place among the outputs in the order of declaration, or a built-in one's location.
    pub rank: u32,
    pub is_located: bool,
    pub number: Number,
    pub channels: std::ops::Range<usize>,
    /// It goes only to the blender.
    pub is_second_source: bool,
}

impl Adapted {
    /// Of an array, the elements that may be written. `exists` tells whether the driver knows a name.
    pub fn outputs(&self, exists: impl Fn(&str) -> bool) -> Vec<FragmentOutput> {
        let (code, mut outputs, mut rank) = (&self.tokens.code, Vec::new(), 0);
        let indices = |name: &str, declarations: usize| {
            let uses = (0..code.len()).filter(|&at| &*code[at].text == name).skip(declarations);
            let literal = |at| {
                whole_number(word(code, at + 2)).filter(|_| [word(code, at + 1), word(code, at + 3)] == ["[", "]"])
            };
            let stated: Option<HashSet<i64>> = uses.map(literal).collect();
            (0..MOST_TARGETS).filter(move |&index| stated.as_ref().is_none_or(|stated| stated.contains(&index.into())))
        };
        let built_in = |rank| FragmentOutput {
            name: None,
            rank,
            is_located: true,
            number: Number::Float,
            channels: 0..4,
            is_second_source: false,
        };
        outputs.extend((self.tokens.count("gl_FragColor") > 0).then(|| built_in(0)));
        outputs.extend(indices("gl_FragData", 0).map(built_in));
        for own in self.tokens.globals().iter().filter(|own| own.has("out") || own.has("inout")) {
            let Some(scalar) = scalar_of(own.kind()).filter(|_| self.tokens.count(own.name) > 1) else { continue };
            let elements = match own.dimensions() {
                0 => vec![(0, own.name.to_owned())],
                _ => indices(own.name, 1).map(|index| (index, format!("{}[{index}]", own.name))).collect(),
            };
            let first = own.layout_number("component").unwrap_or(0).min(3) as usize;
            let count = own.kind().strip_prefix(['i', 'u']).unwrap_or(own.kind()).strip_prefix("vec");
            let base = rank;
            for (index, name) in elements.into_iter().filter(|(_, name)| exists(name)) {
                rank = base + index + 1;
                outputs.push(FragmentOutput {
                    name: Some(name),
                    rank: base + index,
                    is_located: own.layout().any(|item| word(item, 0) == "location"),
                    number: scalar.parse().unwrap_or(Number::Float),
                    channels: first..(first + count.and_then(|count| count.parse().ok()).unwrap_or(1)).min(4),
                    is_second_source: own.layout_number("index") == Some(1),
                });
            }
        }
        outputs
    }
}
