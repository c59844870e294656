//! Inputs that are the same in every process, and the comparison of outputs with the CPU's.

use std::fmt::Debug;

/// Outputs start as this, which as a float is not a number, so that an earlier case's memory cannot pass a check.
pub const UNWRITTEN: u32 = u32::MAX;

/// Bits that look random, and need no state.
pub fn scrambled(index: u32) -> u32 {
    let spread = index.wrapping_add(1).wrapping_mul(0x9e37_79b1);
    let mixed = (spread ^ spread >> 15).wrapping_mul(0x85eb_ca6b);
    mixed ^ mixed >> 13
}

/// How `found` differs from `expected`, if it does.
pub fn difference<T: PartialEq + Debug>(what: &str, found: &[T], expected: &[T]) -> Option<String> {
    if found.len() != expected.len() {
        return Some(format!("there are {} {what}, not {}", found.len(), expected.len()));
    }
    let mut wrong = found.iter().zip(expected).enumerate().filter(|(_, (found, expected))| found != expected);
    let (index, (value, right)) = wrong.next()?;
    Some(format!("{} {what} differ from the CPU's; number {index} is {value:?}, not {right:?}", wrong.count() + 1))
}
