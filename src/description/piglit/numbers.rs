//! A test's numbers as an array of C. A real number in hexadecimal gives its bits.

use anyhow::{Context, Result};

/// The declaration of `values`. `kind` is a scalar type of GLSL.
pub fn array(kind: &str, words: &[&str]) -> Result<String> {
    let whole = |word: &str| {
        let word = word.trim_end_matches(['u', 'U', 'l', 'L']);
        let (is_negative, digits) =
            word.strip_prefix('-').map_or((false, word.trim_start_matches('+')), |own| (true, own));
        let value = match digits.to_lowercase().strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
        };
        value.map(|value| if is_negative { value.wrapping_neg() } else { value })
    };
    let bits = |word: &str| match kind {
        _ if word.starts_with("0x") => whole(word),
        "float" => word.trim_end_matches('f').parse().or(word.parse()).ok().map(|real| f32::to_bits(real).into()),
        "double" => word.parse().ok().map(f64::to_bits),
        _ => whole(word),
    };
    let all = words.iter().map(|word| bits(word).with_context(|| format!("`{word:.40}` is no {kind}")));
    let (all, is_wide) = (all.collect::<Result<Vec<u64>>>()?, kind == "double" || kind.contains("64"));
    let real = |bits: &u64| if is_wide { f64::from_bits(*bits) } else { f32::from_bits(*bits as u32).into() };
    let (kind, texts): (_, Vec<String>) = match kind {
        "float" | "double" if all.iter().all(|bits| real(bits).is_finite()) => {
            (kind, all.iter().map(|bits| format!("{:?}", real(bits))).collect())
        }
        _ if is_wide => ("GLuint64", all.iter().map(|bits| format!("{bits:#x}")).collect()),
        _ => ("GLuint", all.iter().map(|bits| format!("{:#x}", *bits as u32)).collect()),
    };
    Ok(format!("{kind} values[] = {{{}}};", texts.join(", ")))
}
