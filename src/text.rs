//! Reading the files that people write, and answering their typing mistakes.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

const MAX_FILE_BYTES: u64 = 2 << 30;

thread_local! {
    static READABLE_FOLDERS: RefCell<Option<Vec<PathBuf>>> = const { RefCell::new(None) };
}

/// Runs `work` unable to read any file outside these canonical folders. It is enforced where all reading happens, so it
/// also holds for the files that a stranger's model names.
pub fn confined<T>(folders: &[PathBuf], work: impl FnOnce() -> T) -> T {
    let outer = READABLE_FOLDERS.replace(Some(folders.to_vec()));
    let outcome = work();
    READABLE_FOLDERS.set(outer);
    outcome
}

/// Reads a text file: UTF-8, or whatever its byte-order mark says.
pub fn read(path: &Path) -> Result<String> {
    Ok(decode(&read_bytes(path)?).into_owned())
}

/// Bytes that are not valid text become U+FFFD, so that an accent in a comment stops nothing.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Web pages and word processors put non-breaking spaces in place of plain ones.
pub fn with_plain_spaces(text: Cow<'_, str>) -> Cow<'_, str> {
    const NON_BREAKING: [char; 2] = ['\u{a0}', '\u{202f}'];
    if !text.is_ascii() && text.contains(NON_BREAKING) { text.replace(NON_BREAKING, " ").into() } else { text }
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

/// Reads a whole file. Devices and pipes are refused, since they may never end.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    check_readable(path)?;
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn check_readable(path: &Path) -> Result<()> {
    let check = || {
        if let Some(folders) = READABLE_FOLDERS.with_borrow(Clone::clone) {
            let real = path.canonicalize()?;
            ensure!(
                folders.iter().any(|folder| real.starts_with(folder)),
                "it is outside the experiment's own folder; --include DIR allows another"
            );
        }
        let metadata = fs::metadata(path)?;
        ensure!(!metadata.is_dir(), "it is a folder");
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() <= MAX_FILE_BYTES, "it is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30);
        Ok(())
    };
    check().with_context(|| format!("cannot read {}", path.display()))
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
        assert_eq!(decode(&utf16), "café");
        assert_eq!(decode("\u{feff}café".as_bytes()), "café");
        assert_eq!(decode(b"caf\xe9 1"), "caf\u{fffd} 1");
    }

    #[test]
    fn lines_end_in_any_of_three_ways() {
        assert_eq!(Vec::from_iter(lines("a\nb\r\n\r\né\r\rd")), ["a", "b", "", "é", "", "d"]);
        assert_eq!(Vec::from_iter(lines("a\r\n")), ["a"]);
    }

    #[test]
    fn errors_name_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("vast.obj");
        assert!(read(&path).unwrap_err().to_string().contains("vast.obj"));
        fs::File::create(&path).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
        assert!(format!("{:#}", read(&path).unwrap_err()).ends_with("vast.obj: it is larger than the limit of 2 GiB"));
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        let valid = ["panes", "hair"];
        assert_eq!(unknown("scene", "HAR", &valid), "unknown scene `HAR`; did you mean `hair`? Valid: panes, hair");
        assert_eq!(unknown("scene", "zzz", &valid), "unknown scene `zzz`. Valid: panes, hair");
    }
}
