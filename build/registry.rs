//! Boils Khronos's registry down to a table, and writes a way to call each shape of function in it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use roxmltree::{Document, Node};

/// The table that `src/calls/registry.rs` reads, and the code that `src/gpu/calls/` includes.
pub fn digest() -> Result<(String, String), Box<dyn std::error::Error>> {
    let document = Document::parse(std::str::from_utf8(khronos_api::GL_XML)?)?;
    let all = |tag: &'static str| document.descendants().filter(move |node| node.has_tag_name(tag));
    let (mut table, mut types, mut shapes) = (String::new(), HashMap::new(), BTreeSet::new());
    for own in all("types").flat_map(|own| own.children()).filter(|own| own.attribute("api").is_none()) {
        let name = own.attribute("name").map_or_else(|| child(own, "name"), str::to_owned);
        if name.starts_with("GL") {
            let kind = kind_of(&text(own).replace(&name, ""), &types);
            writeln!(table, "type\t{name}\t{kind}")?;
            types.insert(name, kind);
        }
    }
    for own in all("enum") {
        if let Some((name, value)) = own.attribute("name").zip(own.attribute("value")) {
            writeln!(table, "constant\t{name}\t{value}")?;
        }
    }
    let providers = providers(all("feature").chain(all("extension")));
    for own in all("command") {
        let Some(prototype) = own.children().find(|node| node.has_tag_name("proto")) else { continue };
        let name = child(prototype, "name");
        write!(table, "command\t{name}\t{}", providers.get(&*name).map_or("", |own| own.trim()))?;
        let mut shape = String::new();
        for part in [prototype].into_iter().chain(own.children().filter(|node| node.has_tag_name("param"))) {
            let (name, whole) = (child(part, "name"), text(part));
            let (before, after) = whole.rsplit_once(&name).unwrap_or_default();
            let declared = format!("{before}{}", if after.contains('[') { "*" } else { "" });
            shape.push(match types.get(&child(part, "ptype")).copied().unwrap_or("void") {
                kind if declared.contains('*') || ["sync", "handle", "size"].contains(&kind) => 'p',
                "void" => 'v',
                "float" => 'f',
                "double" => 'd',
                "int64" | "uint64" => 'l',
                _ => 'i',
            });
            write!(table, "\t{name};{};{}", declared.trim(), part.attribute("len").unwrap_or_default())?;
        }
        writeln!(table, "\t{shape}")?;
        shapes.insert(shape);
    }
    Ok((
        table,
        format!("match shape {{\n{}_ => return None,\n}}", String::from_iter(shapes.iter().map(|own| arm(own)))),
    ))
}

fn text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|own| own.text()).collect()
}

fn child(node: Node, tag: &str) -> String {
    node.children().find(|own| own.has_tag_name(tag)).map(text).unwrap_or_default()
}

/// The first of these words that a `typedef` has decides.
fn kind_of(definition: &str, known: &HashMap<String, &'static str>) -> &'static str {
    let words = "__APPLE__=uint32,struct=sync,*=handle,ptr=size,ssize=size,uint64=uint64,int64=int64,unsigned int=uint32,\
                 unsigned short=uint16,unsigned char=uint8,short=int16,char=int8,int=int32,float=float,double=double,void=void";
    let alias = definition.split_whitespace().find_map(|word| known.get(word).copied());
    let mut kinds = words.split(',').filter_map(|own| own.split_once('='));
    let found = kinds.find(|(word, _)| definition.contains(word)).map(|(_, kind)| kind);
    alias.filter(|_| !definition.contains('*')).or(found).unwrap_or("handle")
}

/// For each command, words such as `core/3.0`, `gles2/2.0` and `any/GL_ARB_sync`.
fn providers<'a>(all: impl Iterator<Item = Node<'a, 'a>>) -> BTreeMap<&'a str, String> {
    let mut found = BTreeMap::<&str, String>::new();
    for own in all {
        let since = own.attribute("number").or(own.attribute("name")).unwrap_or_default();
        for list in own.children() {
            let apis = match (list.attribute("api").or(own.attribute("api")), list.attribute("profile")) {
                (_, Some(profile @ ("core" | "compatibility"))) => vec![profile],
                (Some("gl"), _) => vec!["core", "compatibility"],
                (api, _) => vec![api.unwrap_or("any")],
            };
            let names = list.children().filter(|own| own.has_tag_name("command"));
            for words in names.filter_map(|own| own.attribute("name")) {
                let words = found.entry(words).or_default();
                match list.has_tag_name("remove") {
                    true => *words = Vec::from_iter(words.split(' ').filter(|own| !own.starts_with("core/"))).join(" "),
                    false => words.extend(apis.iter().map(|api| format!(" {api}/{since}"))),
                }
            }
        }
    }
    found
}

/// A shape is a letter for the result and one for each parameter. Whatever is narrower than 32 bits travels as 32.
fn arm(shape: &str) -> String {
    let kind = |letter| match letter {
        'i' => "u32",
        'l' => "u64",
        'p' => "usize",
        'f' => "f32",
        'd' => "f64",
        _ => "()",
    };
    let argument = |(at, letter)| match letter {
        'f' => format!("f64::from_bits(values[{at}]) as f32"),
        'd' => format!("f64::from_bits(values[{at}])"),
        _ => format!("values[{at}] as _"),
    };
    let (result, parameters) = (shape.chars().next().unwrap_or('v'), shape.chars().skip(1));
    let call = format!(
        "unsafe {{ std::mem::transmute::<Address, unsafe extern \"system\" fn({}) -> {}>(address)({}) }}",
        Vec::from_iter(parameters.clone().map(kind)).join(", "),
        kind(result),
        Vec::from_iter(parameters.enumerate().map(argument)).join(", ")
    );
    let body = match result {
        'v' => format!("{{ {call}; 0 }}"),
        'f' | 'd' => format!("f64::from({call}).to_bits()"),
        _ => format!("({call}) as _"),
    };
    format!("{shape:?} => |address, {}| {body},\n", if shape.len() > 1 { "values" } else { "_" })
}
