//! Which addresses the threads of `banks` touch, what the rule of thumb predicts for them, and the right results.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::super::outputs::{difference, scrambled};
use crate::gpu::Defines;
use crate::kernel::Api;
use crate::measure::Switch;

/// Threads with addresses of their own. In shared memory, later threads of a workgroup repeat the pattern.
pub const LANES: u32 = 32;
/// What the rule of thumb says. Only predictions use it, never the inference.
pub const RULE_BANKS: u32 = 32;
pub const WORKGROUP: u32 = 256;
/// Accesses in one step of the shared kernel, which writes them out one by one.
pub const UNROLLED: u32 = 16;
const SHARED_STEPS: u32 = 64;
const GLOBAL_WORDS_A_THREAD: u32 = 16;
/// Shared arrays come in whole blocks, so that most strides run the very same program.
const SHARED_BLOCK_WORDS: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Memory {
    Shared,
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Element {
    Uint,
    Float,
    Vec2,
    Vec4,
    Short,
    Byte,
}

impl Element {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Byte => 1,
            Self::Short => 2,
            Self::Uint | Self::Float => 4,
            Self::Vec2 => 8,
            Self::Vec4 => 16,
        }
    }

    /// The size of a cell, which is what one access moves: the element, or the word around a smaller one.
    pub fn cell_words(self) -> u32 {
        self.bytes().div_ceil(4)
    }

    pub fn in_a_cell(self) -> u32 {
        4u32.div_ceil(self.bytes())
    }

    pub fn is_packed(self) -> bool {
        self.in_a_cell() > 1
    }

    /// The first bit of an element within its word.
    fn shift_of(self, element: u32) -> u32 {
        element * self.bytes() % 4 * 8
    }

    fn is_float(self) -> bool {
        !matches!(self, Self::Uint | Self::Short | Self::Byte)
    }

    /// The word that holds this whole number.
    fn encoded(self, number: u32) -> u32 {
        if self.is_float() { (number as f32).to_bits() } else { number }
    }

    fn decoded(self, word: u32) -> u32 {
        if self.is_float() { f32::from_bits(word) as u32 } else { word }
    }
}

/// Each thread has a row of `stride` elements, and all threads access the same column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Pattern {
    pub api: Api,
    pub memory: Memory,
    pub access: Access,
    pub element: Element,
    pub stride: u32,
    pub padding: Switch,
    pub workgroups: u32,
}

/// What a kernel leaves behind.
pub struct Output {
    /// One for each thread.
    pub sums: Vec<u32>,
    /// The buffer, if the kernel writes it.
    pub written: Option<Vec<u32>>,
}

impl Pattern {
    pub const DEFAULT: Self = Self {
        api: Api::Glsl,
        memory: Memory::Shared,
        access: Access::Read,
        element: Element::Uint,
        stride: 1,
        padding: Switch::Off,
        workgroups: 4096,
    };

    /// The case that this one's slowdown is measured against.
    pub fn baseline(&self) -> Self {
        Self { stride: 1, padding: Switch::Off, ..*self }
    }

    /// Elements from one thread's address to the next's.
    pub fn pitch(&self) -> u32 {
        self.stride + if self.padding == Switch::On { self.element.in_a_cell() } else { 0 }
    }

    /// The words that one thread's first access touches.
    pub fn words_of(&self, lane: u32) -> std::ops::Range<u32> {
        let first = lane * self.pitch() * self.element.bytes() / 4;
        first..first + self.element.cell_words()
    }

    /// By the rule, the different words that each bank has to serve for one access by all lanes.
    pub fn words_by_bank(&self) -> Vec<BTreeSet<u32>> {
        let mut banks = vec![BTreeSet::new(); RULE_BANKS as usize];
        for word in (0..LANES).flat_map(|lane| self.words_of(lane)) {
            banks[(word % RULE_BANKS) as usize].insert(word);
        }
        banks
    }

    /// The turns that the busiest bank needs, over those that elements of this size need at best.
    pub fn conflict_degree(&self) -> u32 {
        let turns = self.words_by_bank().iter().map(BTreeSet::len).max().unwrap_or(0) as u32;
        turns.div_ceil(self.element.cell_words())
    }

    pub fn threads(&self) -> u32 {
        self.workgroups * WORKGROUP
    }

    pub fn steps(&self) -> u32 {
        match self.memory {
            Memory::Shared => SHARED_STEPS,
            Memory::Global => GLOBAL_WORDS_A_THREAD / self.element.cell_words(),
        }
    }

    /// The rows of the matrix in global memory, which has one element for each access.
    pub fn rows(&self) -> u32 {
        if self.stride == 0 { self.threads() } else { (self.threads() * self.steps()).div_ceil(self.stride) }
    }

    /// The size of the shared array or the buffer.
    pub fn words(&self) -> u32 {
        let words_up_to = |element: u32| (element / self.element.in_a_cell() + 1) * self.element.cell_words();
        match self.memory {
            Memory::Shared => {
                let travelled = (SHARED_STEPS + UNROLLED) * self.element.cell_words();
                (words_up_to((LANES - 1) * self.pitch()) + travelled).next_multiple_of(SHARED_BLOCK_WORDS)
            }
            Memory::Global => {
                words_up_to((self.rows() - 1) * self.pitch() + self.threads() * self.steps() / self.rows())
            }
        }
    }

    pub fn shared_bytes(&self) -> u64 {
        if self.memory == Memory::Shared { u64::from(self.words()) * 4 } else { 0 }
    }

    /// Those that the kernels of every API have.
    pub fn defines(&self) -> Defines {
        let defines = Defines::default()
            .with("IN_A_CELL", self.element.in_a_cell())
            .flag("WRITES", self.access == Access::Write)
            .flag("SHARED", self.memory == Memory::Shared);
        match self.memory {
            Memory::Shared => defines.with("LANES", LANES).with("CELLS", self.words() / self.element.cell_words()),
            Memory::Global => defines,
        }
    }

    /// Has `read` fetch so many words from a kernel's buffers.
    pub fn output<B>(&self, [cells, sums]: [&B; 2], read: impl Fn(&B, usize) -> Result<Vec<u32>>) -> Result<Output> {
        let writes_buffer = (self.memory, self.access) == (Memory::Global, Access::Write);
        let written = writes_buffer.then(|| read(cells, self.words() as usize)).transpose()?;
        Ok(Output { sums: read(sums, self.threads() as usize)?, written })
    }

    /// What the memory holds before the kernel runs. Small whole numbers keep sums of floats exact.
    pub fn initial_words(&self) -> Vec<u32> {
        match self.access {
            Access::Read => (0..self.words()).map(|index| self.initial_word(index)).collect(),
            Access::Write => vec![0; self.words() as usize],
        }
    }

    fn initial_word(&self, index: u32) -> u32 {
        if self.element.is_packed() { scrambled(index) } else { self.element.encoded(scrambled(index) >> 24) }
    }

    /// Calls `visit` with the thread and the element of each access. For shared memory, only the first lanes.
    fn each_access(&self, mut visit: impl FnMut(u32, u32)) {
        let (pitch, rows, threads) = (self.pitch(), self.rows(), self.threads());
        for step in 0..self.steps() {
            match self.memory {
                Memory::Shared => (0..LANES).for_each(|lane| {
                    (step..step + UNROLLED).for_each(|cell| visit(lane, lane * pitch + cell * self.element.in_a_cell()))
                }),
                Memory::Global => (0..threads).for_each(|thread| {
                    let place = thread + step * threads;
                    visit(thread, place % rows * pitch + place / rows)
                }),
            }
        }
    }

    /// A cell as one number, in which each component counts differently.
    fn folded(&self, cell: u32, word_at: impl Fn(u32) -> u32) -> u32 {
        let count = self.element.cell_words();
        (0..count).map(|part| (part + 1) * self.element.decoded(word_at(cell * count + part))).sum()
    }

    fn sums_read(&self) -> Vec<u32> {
        let mut sums = vec![0; if self.memory == Memory::Shared { LANES } else { self.threads() } as usize];
        self.each_access(|thread, element| {
            sums[thread as usize] += match self.element {
                packed if packed.is_packed() => {
                    let word = self.initial_word(element / packed.in_a_cell());
                    word >> packed.shift_of(element) & ((1 << (packed.bytes() * 8)) - 1)
                }
                _ => self.folded(element, |index| self.initial_word(index)),
            }
        });
        sums
    }

    fn words_written(&self) -> Vec<u32> {
        let (mut words, count) = (self.initial_words(), self.element.cell_words() as usize);
        self.each_access(|_, element| match self.element {
            packed if packed.is_packed() => {
                let word = element / packed.in_a_cell();
                words[word as usize] |= (word % 128 + 1) << packed.shift_of(element)
            }
            _ => words[element as usize * count..][..count].fill(self.element.encoded(element % 65536 + 1)),
        });
        words
    }

    /// What each thread of a workgroup makes of its share of the shared array.
    fn digests(&self, words: &[u32]) -> Vec<u32> {
        let cells = self.words() / self.element.cell_words();
        let add = |digest: u32, cell| digest.wrapping_mul(31).wrapping_add(self.folded(cell, |at| words[at as usize]));
        (0..WORKGROUP).map(|thread| (thread..cells).step_by(WORKGROUP as usize).fold(0, add)).collect()
    }

    /// How a kernel's output differs from the CPU's.
    pub fn fault(&self, output: &Output) -> Option<String> {
        let (repeating, written) = match (self.access, self.memory) {
            (Access::Read, _) => (self.sums_read(), Vec::new()),
            (Access::Write, Memory::Shared) => (self.digests(&self.words_written()), Vec::new()),
            (Access::Write, Memory::Global) => (vec![0], self.words_written()),
        };
        let sums = (0..self.threads()).zip(repeating.iter().cycle()).map(|(thread, sum)| sum.wrapping_add(thread));
        difference("threads' sums", &output.sums, &sums.collect::<Vec<_>>())
            .or_else(|| difference("words written", output.written.as_deref().unwrap_or_default(), &written))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_gives_the_textbook_conflict_degrees() {
        let degrees = |element, padding| {
            [0, 1, 2, 3, 6, 8, 32, 33, 128]
                .map(|stride| Pattern { element, stride, padding, ..Pattern::DEFAULT }.conflict_degree())
        };
        assert_eq!(degrees(Element::Uint, Switch::Off), [1, 1, 2, 1, 2, 8, 32, 1, 32]);
        assert_eq!(degrees(Element::Float, Switch::On), [1, 2, 1, 4, 1, 1, 1, 2, 1]);
        assert_eq!(degrees(Element::Vec2, Switch::Off), [1, 1, 2, 1, 2, 8, 16, 1, 16]);
        assert_eq!(degrees(Element::Vec4, Switch::Off), [1, 1, 2, 1, 2, 8, 8, 1, 8]);
        assert_eq!(degrees(Element::Byte, Switch::Off)[..7], [1, 1, 1, 1, 2, 2, 8]);
    }

    #[test]
    fn every_stride_touches_each_element_of_global_memory_once() {
        for stride in [1, 2, 33, 1024, 65536] {
            let pattern = Pattern { memory: Memory::Global, stride, workgroups: 1, ..Pattern::DEFAULT };
            let mut touched = BTreeSet::new();
            pattern.each_access(|_, element| assert!(touched.insert(element) && element < pattern.words()));
            assert_eq!(touched.len(), 4096);
        }
    }
}
