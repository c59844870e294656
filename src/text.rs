//! The text that people write: cleaning it up, showing it harmlessly, and answering their typing mistakes.

use std::borrow::Cow;

/// What web pages and word processors put in place of a plain space.
const ODD_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];
const INVISIBLE: [char; 2] = ['\u{200b}', '\u{feff}'];

/// The one clean-up of every text reader: the text as it was before it went through a forum post, with plain spaces and
/// no code fence. Lines keep their numbers.
pub fn of(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = decode(bytes);
    if !text.is_ascii() && (text.contains(ODD_SPACES) || text.contains(INVISIBLE)) {
        text = text.replace(ODD_SPACES, " ").replace(INVISIBLE, "").into();
    }
    match unfenced(&text) {
        Some(inside) => inside.into(),
        None => text,
    }
}

/// As [`of`] gives it, with plain line ends.
pub fn with_plain_lines(bytes: &[u8]) -> String {
    of(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// UTF-8, or what a byte-order mark says. Any other byte becomes U+FFFD and its value, so that names in an older
/// encoding stay apart.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if !is_damaged || encoding != encoding_rs::UTF_8 {
        return text;
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\u{fffd}{byte:02X}")));
    }
    text.into()
}

fn unfenced(text: &str) -> Option<String> {
    let (before, fenced) = text.split_at(text.len() - text.trim_start().len());
    let fence = ["```", "~~~"].into_iter().find(|fence| fenced.starts_with(fence))?;
    let inside = fenced.trim_end().strip_suffix(fence)?.trim_end_matches(&fence[..1]);
    let (opening, inside) =
        (&fenced[..fenced.len() - fenced.trim_start_matches(&fence[..1]).len()], &inside[inside.find(['\n', '\r'])?..]);
    lines(inside).all(|line| line.trim() != opening).then(|| format!("{before}{inside}"))
}

/// A sentence that names them as the cause, if the line that a message quotes has any.
pub fn curly_quotes_in(line: &str) -> Option<String> {
    let quote = line.chars().find(|letter| ('\u{2018}'..='\u{201f}').contains(letter))?;
    Some(format!("it has curly quotes ({quote}, U+{:04X}) in place of plain ones", u32::from(quote)))
}

/// Whether it would steer a terminal, or reorder the text around it.
pub fn is_harmful(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line that is safe to show.
pub fn harmless(line: &str) -> String {
    line.replace(['\t', '\n', '\r'], " ").replace(is_harmful, "\u{fffd}")
}

/// The same document with those characters as escapes. JSON writers escape only the first 32.
pub fn harmless_json(json: &str) -> String {
    let is_raw = |letter: char| letter > ' ' && is_harmful(letter);
    let escaped = |piece: &str| match piece.chars().next_back().filter(|last| is_raw(*last)) {
        Some(last) => format!("{}\\u{:04x}", &piece[..piece.len() - last.len_utf8()], u32::from(last)),
        None => piece.to_owned(),
    };
    json.split_inclusive(is_raw).map(escaped).collect()
}

/// Like `str::lines`, but a lone carriage return also ends a line, as in models from classic Mac OS.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (line, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len()));
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        Some(line)
    })
}

pub fn nearest<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |name: &str| strsim::jaro_winkler(&given.to_lowercase(), &name.to_lowercase());
    names.into_iter().filter(|name| likeness(name) > 0.75).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// The message for a name that is not among the valid ones, with the nearest if one is near.
pub fn unknown(kind: &str, given: &str, valid: &[impl AsRef<str>]) -> String {
    const MOST_LISTED: usize = 40;
    let valid: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    let hint = nearest(given, valid.iter().copied()).map_or(".".to_owned(), |name| format!("; did you mean `{name}`?"));
    let list = match valid.len() {
        0 => "none".to_owned(),
        1..=MOST_LISTED => valid.join(", "),
        count => format!("{} and {} more", valid[..MOST_LISTED].join(", "), count - MOST_LISTED),
    };
    format!("unknown {kind} `{given}`{hint} Valid: {list}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_choose_the_encoding() {
        let utf16: Vec<u8> = "\u{feff}café".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(of(&utf16), "café");
        assert_eq!(of("\u{feff}café".as_bytes()), "café");
        assert_eq!(of(b"caf\xe9 1"), "caf\u{fffd}E9 1");
    }

    #[test]
    fn a_forum_post_is_undone_and_its_lines_keep_their_numbers() {
        assert_eq!(of("\n````glsl\r\na\u{a0}b\u{200b}\n````\n".as_bytes()), "\n\r\na b\n");
        for whole in ["```", "``````", "a\n```\nb\n```", "```\na\n```\nand\n```\nb\n```"] {
            assert_eq!(of(whole.as_bytes()), whole);
        }
    }

    #[test]
    fn lines_end_in_any_of_three_ways() {
        assert_eq!(Vec::from_iter(lines("a\nb\r\n\r\né\r\rd")), ["a", "b", "", "é", "", "d"]);
        assert_eq!(Vec::from_iter(lines("a\r\n")), ["a"]);
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        let valid = ["panes", "hair"];
        assert_eq!(unknown("scene", "HAR", &valid), "unknown scene `HAR`; did you mean `hair`? Valid: panes, hair");
        assert_eq!(unknown("scene", "zzz", &valid), "unknown scene `zzz`. Valid: panes, hair");
    }
}
