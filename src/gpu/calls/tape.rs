//! What one run of a pass did, to be done again without interpreting or checking.
//!
//! Interpreting costs about as much as a cheap call does. A tape is played only from the very state in which it was made,
//! so it makes the calls that interpreting would, and they would pass the same checks.

use std::collections::HashSet;

use super::Interpreter;
use super::entry::{Entry, Role, Values};
use super::memory::is_offset;
use crate::calls::{Call, Code, Scalar, Takes};

const MOST_STEPS: usize = 1 << 20;

pub(super) enum Step {
    /// The place of its entry, and of its first argument in the words.
    Call(usize, usize),
    Store {
        to: *mut u8,
        value: u64,
        kind: Scalar,
    },
    Copy {
        to: *mut u8,
        from: *const u8,
        bytes: usize,
    },
    Fill {
        to: *mut u8,
        value: u8,
        bytes: usize,
    },
}

#[derive(Default)]
pub(super) struct Tape {
    steps: Vec<Step>,
    words: Vec<u64>,
    /// Each one that the pass uses, with its values before and after.
    registers: Vec<(usize, [u64; 2])>,
    /// The regions that it takes values from.
    loaded: HashSet<usize>,
    /// Those with their versions at its start, so a pass that changes one of them is never played.
    versions: Vec<(usize, u64)>,
    written: Vec<usize>,
    mappings_version: u64,
    /// Its stretch of the watch's log, and which log that was.
    logged: (std::ops::Range<usize>, u64),
}

impl Interpreter {
    pub(super) fn start_recording(&mut self, code: &Code) {
        let registers = code.registers().map(|own| (own as usize, [self.registers[own as usize]; 2])).collect();
        let (versions, mappings_version) = (self.memory.versions().enumerate().collect(), self.memory.mappings_version);
        let logged = (self.watch.place()..0, 0);
        self.recording = Some(Tape { registers, versions, mappings_version, logged, ..Tape::default() });
    }

    pub(super) fn finish_recording(&mut self) -> Option<Tape> {
        let mut tape = self.recording.take()?;
        let is_changed = |((_, then), now): &(&(usize, u64), u64)| then != now;
        tape.written =
            tape.versions.iter().zip(self.memory.versions()).filter(is_changed).map(|(own, _)| own.0).collect();
        tape.versions.retain(|(region, _)| tape.loaded.contains(region));
        tape.registers.iter_mut().for_each(|(register, [_, after])| *after = self.registers[*register]);
        tape.logged = (tape.logged.0.start..self.watch.place(), self.watch.version);
        tape.words.extend(Values::default());
        Some(tape)
    }

    #[inline]
    pub(super) fn record(&mut self, step: Step) {
        if let Some(tape) = &mut self.recording {
            tape.steps.push(step);
            self.recording.take_if(|tape| tape.steps.len() > MOST_STEPS);
        }
    }

    #[inline]
    pub(super) fn record_load(&mut self, pointer: u64) {
        if let Some(tape) = &mut self.recording {
            // The GPU may write to a mapping at any time.
            match self.memory.array_of(pointer) {
                Some(region) => _ = tape.loaded.insert(region),
                None => self.recording = None,
            }
        }
    }

    /// `given` are the arguments as the calls know them, and `passed` as the driver got them.
    pub(super) fn record_call(
        &mut self,
        (call, entry, place): (&Call, &Entry, usize),
        given: &Values,
        passed: &Values,
    ) {
        let Some(tape) = &mut self.recording else { return };
        let is_settled = |((_, takes), given): (&(_, Takes), &u64)| match takes {
            Takes::Sync | Takes::Text { .. } | Takes::Texts { .. } | Takes::Answer | Takes::Offsets { .. } => false,
            Takes::Indices => is_offset(*given),
            _ => true,
        };
        let is_simple = matches!(
            entry.role,
            Role::Other | Role::Draw | Role::Begin | Role::End | Role::PixelStore | Role::BindFramebuffer
        ) || entry.role == Role::Unmap && !self.memory.has_mappings();
        let is_blind = entry.result == Scalar::Void && entry.size_query.is_none();
        if !is_simple || !is_blind || !call.arguments.iter().zip(given).all(is_settled) {
            return self.recording = None;
        }
        let start = tape.words.len();
        tape.words.extend(&passed[..call.arguments.len()]);
        self.record(Step::Call(place, start));
    }

    /// Gives whether it could.
    pub(super) fn play(&mut self, pass: usize, entries: &[Entry]) -> bool {
        let Some(tape) = &self.tapes[pass] else { return false };
        let is_as_then = tape.mappings_version == self.memory.mappings_version
            && tape.registers.iter().all(|(register, [before, _])| self.registers[*register] == *before)
            && tape.versions.iter().all(|(region, version)| self.memory.version(*region) == *version);
        if !is_as_then || !self.watch.pass_over(tape.logged.0.clone(), tape.logged.1) {
            return false;
        }
        for step in &tape.steps {
            // SAFETY: each step was checked when it was recorded, and the bindings and mappings are as they were then.
            unsafe {
                match *step {
                    Step::Call(entry, start) => {
                        _ = tape.words[start..].first_chunk().map(|own| entries[entry].invoke(own))
                    }
                    Step::Store { to, value, kind } => {
                        kind.store(value, std::slice::from_raw_parts_mut(to, kind.bytes() as usize))
                    }
                    Step::Copy { to, from, bytes } => to.copy_from(from, bytes),
                    Step::Fill { to, value, bytes } => to.write_bytes(value, bytes),
                }
            }
        }
        tape.registers.iter().for_each(|(register, [_, after])| self.registers[*register] = *after);
        tape.written.iter().for_each(|region| self.memory.note_write(*region));
        true
    }
}
