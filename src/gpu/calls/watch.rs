//! Knows OpenGL's bindings without asking while the timer runs.
//!
//! The checks ask the driver, which is right whatever changed its state. Each round logs those answers, and the calls that
//! bear on them. Once several rounds in a row have the same log, the answers come from it for as long as the calls follow it.

use std::collections::HashMap;

use crate::calls::{Program, REGISTRY};

/// A round's first calls may capture what the round before bound last, and so on.
pub const ROUNDS_TO_TRUST: u32 = 3;
const LONGEST_LOG: usize = 1 << 24;
/// With these an attribute need not be where its pointer says.
const REBINDERS: &str = "Divisor|Binding|VertexBuffer|Format|glVertexArray";

#[derive(Clone, Copy)]
pub(super) enum Question {
    /// How many vertices a draw may read.
    Vertices,
    Indices,
    /// Of `glGetIntegerv`.
    Integer(u32),
}

#[derive(Default)]
pub(super) struct Watch {
    log: Vec<u64>,
    at: usize,
    /// Counts the changes of the log.
    pub version: u64,
    /// How many rounds have repeated the log. `None` once this one has left it.
    repeats: Option<u32>,
    /// The answers that every draw needs, until a call could change them.
    pub latest: [Option<u64>; 2],
    /// For each address in an array that an attribute was given, the fewest vertices that it had room for.
    pub rooms: HashMap<u64, u64>,
    pub has_rebinders: bool,
    /// The question for each target of buffers.
    bindings: HashMap<u64, u32>,
}

impl Watch {
    pub fn new(program: &Program) -> Self {
        let targets = REGISTRY.constants.iter().filter(|(name, _)| name.ends_with("_BUFFER"));
        let binding = |name| REGISTRY.constants.get(&*format!("{name}_BINDING")).map(|value| *value as u32);
        let bindings = targets.filter_map(|(name, target)| Some((*target, binding(name)?))).collect();
        let has_rebinders = program.passes.iter().flat_map(|code| &code.calls).any(|call| call.command.has(REBINDERS));
        Self { bindings, has_rebinders, ..Self::default() }
    }

    pub fn binding_of(&self, target: u64) -> Option<u32> {
        self.bindings.get(&target).copied()
    }

    pub fn next_round(&mut self) {
        let is_repeat = self.at == self.log.len();
        self.version += u64::from(!is_repeat);
        self.log.truncate(std::mem::take(&mut self.at));
        (self.repeats, self.latest) =
            (Some(self.repeats.filter(|_| is_repeat).map_or(0, |count| count + 1)), [None; 2]);
    }

    #[inline]
    fn note(&mut self, word: u64) {
        if self.log.get(self.at) != Some(&word) {
            self.at %= LONGEST_LOG;
            self.log.truncate(self.at);
            self.log.push(word);
            (self.repeats, self.version) = (None, self.version + 1);
        }
        self.at += 1;
    }

    #[inline]
    pub fn note_change(&mut self, function: u64, arguments: &[u64], is_repeatable: bool) {
        [function].iter().chain(arguments).for_each(|word| self.note(*word));
        (self.repeats, self.latest) = (self.repeats.filter(|_| is_repeatable), [None; 2]);
    }

    /// `None` if the driver has to be asked, and its answer given to [`Self::learn`].
    #[inline]
    pub fn recall(&mut self, question: Question) -> Option<u64> {
        self.note(match question {
            Question::Vertices => 1,
            Question::Indices => 2,
            Question::Integer(name) => name.into(),
        });
        let answer = *self.log.get(self.at).filter(|_| self.repeats >= Some(ROUNDS_TO_TRUST))?;
        self.at += 1;
        Some(answer)
    }

    pub fn place(&self) -> usize {
        self.at
    }

    /// Moves on as if that stretch had been noted, if it comes next and the log can be trusted.
    pub fn pass_over(&mut self, stretch: std::ops::Range<usize>, version: u64) -> bool {
        let is_next = (self.at, self.version) == (stretch.start, version) && self.repeats >= Some(ROUNDS_TO_TRUST);
        if is_next {
            (self.at, self.latest) = (stretch.end, [None; 2]);
        }
        is_next
    }

    pub fn learn(&mut self, answer: u64) {
        self.note(answer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_driver_is_asked_until_rounds_repeat_and_again_once_they_do_not() {
        let mut watch = Watch::default();
        let mut is_asked = |bound: u64, is_repeatable| {
            watch.next_round();
            watch.note_change(7, &[bound], is_repeatable);
            let recalled = watch.recall(Question::Indices);
            assert!(recalled.is_none_or(|own| own == bound));
            recalled.is_none().then(|| watch.learn(bound)).is_some()
        };
        assert_eq!([5; 6].map(|bound| is_asked(bound, true)), [true, true, true, true, false, false]);
        assert_eq!([0, 5, 5].map(|bound| is_asked(bound, true)), [true; 3]);
        assert_eq!([5; 6].map(|bound| is_asked(bound, false)), [true; 6]);
    }
}
