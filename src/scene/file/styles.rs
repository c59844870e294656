//! Which of an object's `parts` and `materials` keys hold for which name.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexSet;

use super::{PartKeys, Styles, fault};
use crate::text;

/// A name's own keys go before those of a pattern, and a longer pattern's before a shorter one's.
pub(super) fn by_name<'a>(
    (kind, styles): (&str, &Styles),
    names: impl Iterator<Item = &'a String>,
    text: &str,
) -> Result<HashMap<String, PartKeys>> {
    let names: IndexSet<&str> = names.map(String::as_str).collect();
    // What has no name is reached only by the empty one.
    let named = || names.iter().copied().filter(|name| !name.is_empty());
    let (mut styles, mut found) = (Vec::from_iter(styles), HashMap::<String, PartKeys>::new());
    styles.sort_by_key(|(key, _)| (names.contains(key.get_ref().as_str()), key.get_ref().len(), key.get_ref()));
    for (key, keys) in styles {
        let pattern = text::of(key.get_ref().as_bytes());
        let matched = match names.get(key.get_ref().as_str()) {
            Some(&own) => vec![own],
            None => named().filter(|name| fits(&pattern, &text::of(name.as_bytes()))).collect(),
        };
        if matched.is_empty() {
            return Err(fault(text, key.span(), text::unknown(kind, key.get_ref(), &Vec::from_iter(named()))));
        }
        for name in matched {
            let own = found.entry(name.to_owned()).or_default();
            *own = keys.over(*own);
        }
    }
    Ok(found)
}

impl PartKeys {
    pub(super) fn over(self, other: Self) -> Self {
        let (visible, colour) = (self.visible.or(other.visible), self.colour.or(other.colour));
        let (blend, emissive) = (self.blend.or(other.blend), self.emissive.or(other.emissive));
        Self { visible, colour, opacity: self.opacity.or(other.opacity), blend, emissive }
    }
}

/// A `*` in the pattern stands for any text.
pub fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, later)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = later.rsplit_once('*').unwrap_or(("", later));
    let between = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    between.and_then(|rest| middle.split('*').try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}
