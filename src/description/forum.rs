//! Undoes what a forum does to code: HTML entities, and prose around a fenced block. Line numbers are only named.

use std::path::Path;

use anyhow::{Result, bail};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::Kind;
use crate::glsl::{Token, is_foreign, tokens_by_line, word};

pub struct Block {
    /// The paragraph or heading before it.
    pub caption: String,
    pub text: String,
    /// How many lines come before its first.
    pub after_lines: usize,
}

/// The code in a post, fenced as in Markdown or between `[code]` lines.
pub fn blocks(post: &str) -> Vec<Block> {
    let is_tag = |line: &str| {
        ["[code", "[/code"].iter().any(|tag| line.starts_with(tag)) && line.find(']') == Some(line.len() - 1)
    };
    let lines = post.lines().map(|line| if is_tag(&line.trim().to_lowercase()) { "```" } else { line });
    let post = Vec::from_iter(lines).join("\n");
    let (mut blocks, mut caption, mut open) = (Vec::new(), String::new(), None::<Block>);
    let (mut counted, mut lines) = (0, 0);
    for (event, place) in Parser::new(&post).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(kind)), _) if kind.is_fenced() => {
                lines += post[std::mem::replace(&mut counted, place.start)..place.start].matches('\n').count();
                open =
                    Some(Block { caption: std::mem::take(&mut caption), text: String::new(), after_lines: lines + 1 });
            }
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            (Event::Text(text), Some(block)) => block.text += &text,
            (Event::Start(Tag::Paragraph | Tag::Heading { .. }) | Event::SoftBreak, _) => caption.clear(),
            (Event::Text(text) | Event::Code(text), None) => caption += &text,
            _ => {}
        }
    }
    blocks
}

/// The shaders in a text that was copied from a rendered page, where nothing but their own look marks them.
pub fn unfenced(text: &str) -> Vec<Block> {
    let lines = Vec::from_iter(text.lines().zip(tokens_by_line(text)));
    let directive = |tokens: &[Token], names: &[&str]| word(tokens, 0) == "#" && names.contains(&word(tokens, 1));
    let is_one_file =
        lines.iter().any(|(_, own)| directive(own, &["shader", "type", "stage", "pragma", "if", "ifdef"]));
    let is_code = |(_, own): &(&str, Vec<Token>)| own.iter().any(|token| ["#", ";", "{", "}"].contains(&&*token.text));
    let is_prose =
        |line: &(&str, Vec<Token>)| !is_code(line) && line.1.last().is_some_and(|own| ":?!.".contains(&*own.text));
    let (mut blocks, mut caption) = (Vec::new(), "");
    for part in lines.chunk_by(|_, (_, next)| is_one_file || !directive(next, &["version"])) {
        let first = part.iter().position(is_code).unwrap_or(part.len());
        let start = part[..first].iter().rposition(is_prose).map_or(0, |last| last + 1);
        let end = part.iter().rposition(is_code).map_or(start, |last| last + 1);
        let end = if part[end..].iter().all(|(_, tokens)| tokens.is_empty()) { part.len() } else { end };
        let text = String::from_iter(part[start..end].iter().flat_map(|(line, _)| [line, "\n"]));
        blocks.push(Block { caption: caption.into(), text, after_lines: 0 });
        caption = part.iter().rfind(|own| !own.1.is_empty()).filter(|own| is_prose(own)).map_or("", |(line, _)| line);
    }
    let is_shader = |own: &Block| Kind::of_text(&own.text) == Some(Kind::Shader);
    let has_prose = lines.iter().filter(|(_, tokens)| !tokens.is_empty()).count()
        > blocks.iter().flat_map(|own| tokens_by_line(&own.text)).filter(|tokens| !tokens.is_empty()).count();
    let is_whole = Kind::of_text(text) != Some(Kind::Shader)
        || !has_prose && blocks.iter().filter(|own| is_shader(own)).count() < 2;
    if is_whole { vec![Block { caption: String::new(), text: text.into(), after_lines: 0 }] } else { blocks }
}

/// Whether any fence in it belongs to a string or a comment.
pub fn is_all_code(text: &str) -> bool {
    let is_fence = |line: &str| {
        ["```", "~~~", "[code]", "[CODE]", "[code="]
            .iter()
            .any(|mark| line.trim_start_matches([' ', '\t', '>']).starts_with(mark))
    };
    let is_outside = |(line, tokens): (&str, Vec<_>)| is_fence(line) && !word(&tokens, 0).is_empty();
    !text.lines().zip(tokens_by_line(text)).any(is_outside) || text.parse::<toml::Table>().is_ok()
}

/// A file's text as its author had it, on the lines where it stands now.
pub fn restored(path: &Path, text: String) -> Result<String> {
    let kind = Kind::of_name(path).or((!is_foreign(path)).then_some(Kind::Shader));
    let Some(kind) = kind.filter(|kind| *kind != Kind::Post) else { return Ok(text) };
    let text = if is_all_code(&text) { text } else { only_block(path, kind, blocks(&text))? };
    if let Some(line) = first_of_numbered_lines(&text) {
        bail!(
            "{}:{line}:1: its lines begin with line numbers, which were copied along with the code; remove them",
            path.display()
        );
    }
    Ok(match kind {
        Kind::Shadertoy if serde_json::from_str::<serde_json::Value>(&text).is_ok() => text,
        Kind::Experiment if text.parse::<toml::Table>().is_ok() => text,
        _ => without_entities(text),
    })
}

fn only_block(path: &Path, kind: Kind, mut blocks: Vec<Block>) -> Result<String> {
    let is_wanted = |block: &Block| Kind::of_text(&block.text).is_some_and(|own| own.extension() == kind.extension());
    if blocks.iter().any(is_wanted) {
        blocks.retain(is_wanted);
    }
    let [Block { text, after_lines, .. }] = &blocks[..] else {
        let lines = Vec::from_iter(blocks.iter().take(8).map(|block| block.after_lines.to_string())).join(", ");
        bail!(
            "{}: it has blocks of code at lines {lines}; keep one, or name the file .md to run them together",
            path.display()
        );
    };
    Ok("\n".repeat(*after_lines) + text)
}

/// `mask&lt;` is GLSL if the shader has a variable `lt`, so an entity counts only if nothing else has its name.
pub fn without_entities(mut text: String) -> String {
    // Quoting a post escapes it once more.
    for _ in 0..3 {
        let is_escape = |name: &&str| {
            let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
            let entities = text.matches(&format!("&{name};")).count() + text.matches(&format!("&amp;{name};")).count();
            entities > 0
                && (name.starts_with('#') || text.split(is_gap).filter(|word| word == name).count() <= entities)
        };
        let names = [
            "lt", "gt", "amp", "quot", "nbsp", "apos", "#34", "#38", "#39", "#43", "#60", "#62", "#91", "#x27", "#160",
        ];
        if !text.contains("&amp;&amp;") && !names.iter().any(is_escape) {
            break;
        }
        text = html_escape::decode_html_entities(&text).replace('\u{a0}', " ");
    }
    text
}

/// They stand before each line's code, or all together above it.
fn first_of_numbered_lines(text: &str) -> Option<usize> {
    let number_of = |line: &str| {
        let (digits, rest) = line.split_at(line.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(line.len()));
        let is_data = rest
            .trim_start_matches(['.', 'u', 'f', ' '])
            .starts_with(|next: char| next.is_ascii_digit() || next == ',');
        digits.parse::<u32>().ok().filter(|_| !is_data)
    };
    let mut filled = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let (first, line) = filled.next()?;
    let (start, later) = (number_of(line)?, Vec::from_iter(filled.take(3).filter_map(|(_, line)| number_of(line))));
    later.first().is_some_and(|next| (1..4).contains(&next.saturating_sub(start))).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shader(text: &str) -> Result<String> {
        restored("a.frag".as_ref(), text.into())
    }

    #[test]
    fn entities_are_undone_unless_they_are_code() {
        for (posted, meant) in [
            ("a &lt; b &amp;&amp; c &gt; d", "a < b && c > d"),
            ("float amp; a &amp;&amp; b", "float amp; a && b"),
            ("a &amp;lt; b", "a < b"),
            ("a &lt; b && c", "a < b && c"),
            ("#include &quot;a&#39;s&quot;&nbsp;", "#include \"a's\" "),
            ("int lt; x = mask&lt;", "int lt; x = mask&lt;"),
        ] {
            assert_eq!(shader(posted).unwrap(), meant);
        }
    }

    #[test]
    fn prose_goes_and_lines_keep_their_numbers() {
        let code = "void main() {}\n";
        for (before, after) in
            [("It's slow:\n```glsl\n", "```\nWhy?\n```\n0:1: error\n```"), ("Hi\n[CODE]\n", "[/CODE]")]
        {
            assert_eq!(shader(&format!("{before}{code}{after}")).unwrap(), format!("\n\n{code}"));
        }
        let commented = "/*\n```\nx\n```\n*/\nvoid main() {}";
        assert_eq!(shader(commented).unwrap(), commented);
        let twice = format!("A\n```\n{code}```\nB\n```\n{code}```\n");
        assert!(shader(&twice).unwrap_err().to_string().contains("at lines 2, 6"));
    }

    #[test]
    fn line_numbers_are_named_and_numbers_are_not() {
        for numbered in [
            "1 #version 330\n2 void main() {}",
            "\n 9: a\n10: b",
            "1. a\n2. b",
            "1\n2\n3\nvoid main() {}",
            "1\na\n2\nb",
        ] {
            assert!(shader(numbered).unwrap_err().to_string().contains("line numbers"), "{numbered}");
        }
        for data in ["1,\n2,\n3", "1.0, 2.0,\n2.0", "1u,\n2u"] {
            assert!(shader(data).is_ok(), "{data}");
        }
    }
}
