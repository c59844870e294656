//! What preprocessed GLSL declares and uses.

use std::ops::Range;

use super::preprocess::Preprocessed;
use super::tokens::{Token, bracketed, inside, items, outermost, word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Never,
    /// Only whether it is defined is asked.
    Presence,
    Value,
}

/// A variable, block or structure outside all functions, or a member of one.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    /// The qualifiers and the type, with any members.
    pub head: &'a [Token],
    /// Empty for a block or structure that declares no variable.
    pub name: &'a str,
    /// An array's sizes, and an initialiser.
    pub tail: &'a [Token],
}

impl<'a> Declaration<'a> {
    pub fn has(&self, qualifier: &str) -> bool {
        outermost(self.head).any(|(_, text)| text == qualifier)
    }

    /// The type, or a block's own name.
    pub fn kind(&self) -> &'a str {
        outermost(self.head).filter(|&(at, _)| self.head[at].is_name()).last().map_or("", |(_, text)| text)
    }

    /// Each item of its layouts, such as `binding = 2`.
    pub fn layout(&self) -> impl Iterator<Item = &'a [Token]> + use<'a> {
        let head = self.head;
        outermost(head).filter(|(_, text)| *text == "(").flat_map(move |(at, _)| items(inside(&head[at..])))
    }

    pub fn layout_number(&self, name: &str) -> Option<u32> {
        self.layout().find(|item| word(item, 0) == name).and_then(|item| word(item, 2).parse().ok())
    }

    pub fn members(&self) -> Vec<Self> {
        outermost(self.head)
            .find(|(_, text)| *text == "{")
            .map_or(Vec::new(), |(at, _)| declared(inside(&self.head[at..])))
    }

    pub fn is_initialised(&self) -> bool {
        outermost(self.tail).any(|(_, text)| text == "=")
    }

    pub fn dimensions(&self) -> usize {
        let sizes = outermost(self.head).chain(outermost(self.tail).take_while(|(_, text)| *text != "="));
        sizes.filter(|(_, text)| *text == "[").count()
    }
}

/// A `const` of the shader's own, at any depth.
pub struct Constant<'a> {
    pub kind: &'a str,
    /// The text that has to go for a macro to take its place.
    pub place: Range<(usize, usize)>,
    pub value: &'a [Token],
}

impl Preprocessed {
    fn names(&self) -> impl Iterator<Item = &Token> {
        let in_directives = self.directives.iter().flat_map(|directive| directive.iter().skip(2));
        self.written.iter().chain(&self.code).chain(in_directives).filter(|token| token.is_name())
    }

    /// Those that a message may suggest.
    pub fn quotable_names(&self) -> impl Iterator<Item = &str> {
        let is_quotable = |token: &&Token| self.lines.get(token.start.0).is_some_and(|line| !line.is_foreign);
        self.names().filter(is_quotable).map(|token| &*token.text)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.names().any(|known| &*known.text == name)
    }

    /// How often the compiler meets a name.
    pub fn count(&self, name: &str) -> usize {
        self.code.iter().filter(|token| &*token.text == name).count()
    }

    /// Defining a name does not use it, and nor does the `#ifndef` that guards that.
    pub fn use_of(&self, name: &str) -> Use {
        let as_written = self.written.iter().filter(|token| &*token.text == name).count();
        let in_code = self.count(name).max(as_written) > self.constants(name).len();
        let defines_it = |directive: &[Token]| word(directive, 1) == "define" && word(directive, 2) == name;
        let in_directive = |(index, directive): (usize, &Vec<Token>)| {
            let is_guard = self.directives.get(index + 1).is_some_and(|next| defines_it(next));
            let use_at = |at: usize| match (word(directive, 1), word(directive, at - 1), word(directive, at - 2)) {
                ("define" | "undef", ..) if at == 2 => Use::Never,
                ("ifndef", ..) if is_guard => Use::Never,
                ("ifdef" | "ifndef", ..) | (_, "defined", _) | (_, "(", "defined") => Use::Presence,
                _ => Use::Value,
            };
            (2..directive.len()).filter(|&at| &*directive[at].text == name).map(use_at).max()
        };
        let in_directives = self.directives.iter().enumerate().filter_map(in_directive).max();
        if in_code { Use::Value } else { in_directives.unwrap_or(Use::Never) }
    }

    pub fn constants(&self, name: &str) -> Vec<Constant<'_>> {
        let mut found = Vec::new();
        for start in (0..self.code.len()).filter(|&at| &*self.code[at].text == "const") {
            // A parameter's `const` meets a closing bracket first.
            let end = outermost(&self.code[start..]).find(|(_, text)| [";", ")"].contains(text));
            let Some((length, ";")) = end else { continue };
            let statement = &self.code[start..=start + length];
            let all = declared_in(&statement[..length]);
            let Some(index) = all.iter().position(|own| own.name == name && own.dimensions() == 0) else { continue };
            let ends =
                Vec::from_iter(outermost(statement).filter(|(_, text)| [",", ";"].contains(text)).map(|(at, _)| at));
            let (first, Some(after)) = (&statement[0], ends.get(index).map(|&end| &statement[end])) else { continue };
            let place = match index {
                _ if after.is_from_macro => continue,
                _ if all.len() == 1 => first.start..after.end(),
                0 => statement[all[0].head.len()].start..after.end(),
                _ => statement[ends[index - 1]].start..after.start,
            };
            found.push(Constant {
                kind: all[index].kind(),
                place,
                value: all[index].tail.get(1..).unwrap_or_default(),
            });
        }
        found
    }

    /// Whether a macro in place of these constants would also catch something else of their name, or lose a type.
    pub fn is_shared(&self, name: &str, constants: &[Constant]) -> bool {
        let is_other = |pair: &[Token]| {
            let is_declared = pair[0].is_name() && !["return", "case", "else"].contains(&&*pair[0].text);
            &*pair[1].text == name
                && (is_declared || &*pair[0].text == ".")
                && constants.iter().all(|own| !own.place.contains(&pair[1].start))
        };
        let is_condition = |own: &Vec<Token>| word(own, 1) != "define" && own.iter().any(|token| &*token.text == name);
        let is_shared = constants.iter().any(|own| own.kind != constants[0].kind) || self.code.windows(2).any(is_other);
        is_shared && !constants.is_empty() && !self.directives.iter().any(is_condition)
    }

    pub fn globals(&self) -> Vec<Declaration<'_>> {
        declared(&self.code)
    }

    /// Also a member of a uniform block. `light.colour` and `maps[1]` go by their first word.
    pub fn uniform(&self, name: &str) -> Option<Declaration<'_>> {
        let uniforms = self.globals().into_iter().filter(|global| global.has("uniform"));
        let mut all = uniforms.flat_map(|global| std::iter::once(global).chain(global.members()));
        all.find(|uniform| uniform.name == first_word(name))
    }

    /// The type that stands before a name where it is first declared, as a variable, member or function.
    pub fn type_of(&self, name: &str) -> Option<&str> {
        let declares = |pair: &&[Token]| pair[0].is_name() && &*pair[1].text == name && &*pair[0].text != "return";
        let listed = || self.globals().into_iter().find(|global| global.name == name).map(|global| global.kind());
        self.code.windows(2).find(declares).map(|pair| &*pair[0].text).or_else(listed)
    }

    pub fn has_workgroups(&self) -> bool {
        let sizes = ["local_size_x", "local_size_y", "local_size_z", "local_size_variable"];
        let layouts = (0..self.code.len()).filter(|&at| &*self.code[at].text == "layout");
        layouts.flat_map(|at| items(inside(&self.code[at + 1..]))).any(|item| sizes.contains(&word(item, 0)))
    }
}

pub fn first_word(name: &str) -> &str {
    name.split(['.', '[']).next().unwrap_or(name)
}

fn declared(code: &[Token]) -> Vec<Declaration<'_>> {
    let (mut all, mut start) = (Vec::new(), 0);
    for (at, text) in outermost(code) {
        if text == ";" {
            all.extend(declared_in(code.get(start..at).unwrap_or_default()));
            start = at + 1;
        } else if text == "{" && word(code, at.wrapping_sub(1)) == ")" {
            start = at + bracketed(&code[at..]).len();
        }
    }
    all
}

fn declared_in(statement: &[Token]) -> Vec<Declaration<'_>> {
    let items = items(statement);
    let words = outermost(items[0]).take_while(|(_, text)| *text != "=");
    let last = words.filter(|&(at, text)| statement[at].is_name() || text == "{").last();
    let head = match last {
        None => return Vec::new(),
        Some((_, "{")) => return vec![Declaration { head: items[0], name: "", tail: &[] }],
        Some((at, _)) => &statement[..at],
    };
    let declarators = std::iter::once(&items[0][head.len()..]).chain(items[1..].iter().copied());
    declarators.map(|own| Declaration { head, name: word(own, 0), tail: own.get(1..).unwrap_or_default() }).collect()
}
