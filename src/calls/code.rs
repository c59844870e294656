//! What calls are compiled to: steps on numbered registers, with every name resolved.

use indexmap::IndexMap;

use super::{Command, Scalar, Takes};

/// A pointer is no address: it has the number of an array or mapping, from 1 on, above an offset of so many bits. With
/// the number 0 it is an offset into a buffer object.
pub const OFFSET_BITS: u32 = 40;

pub type Register = u32;

#[derive(Default)]
pub struct Program {
    /// What they hold at the start. A constant has one of its own.
    pub registers: Vec<u64>,
    pub arrays: Vec<Array>,
    pub passes: Vec<Code>,
    /// Those that last from pass to pass.
    pub variables: IndexMap<String, Variable>,
    /// The file's buffers, textures and programs that it names.
    pub given: IndexMap<String, Register>,
    /// Each line's file and number.
    pub lines: Vec<String>,
    /// Every name that it uses, macros too.
    pub names: std::collections::HashSet<String>,
    pub handles: Handles,
}

/// The failures that end no case, since its calls ask for them and the file looks at what they found.
#[derive(Clone, Copy, Default)]
pub struct Handles {
    pub compiling: bool,
    pub linking: bool,
    pub errors: bool,
}

/// Also a string, or a variable whose address is taken.
pub struct Array {
    pub name: String,
    pub bytes: u64,
    /// The rest is zero.
    pub content: Vec<u8>,
}

#[derive(Default)]
pub struct Code {
    /// Each with its place in [`Program::lines`].
    pub steps: Vec<(Op, u32)>,
    pub calls: Vec<Call>,
    /// As it was compiled, with its macros expanded.
    pub text: String,
}

impl Code {
    /// All that it reads or writes, each once.
    pub fn registers(&self) -> impl Iterator<Item = Register> {
        let of_steps = self.steps.iter().flat_map(|(op, _)| match *op {
            Op::Convert { to, from, .. } | Op::Load { to, at: from, .. } | Op::Store { at: to, from, .. } => {
                vec![to, from]
            }
            Op::Binary { to, left, right, .. } => vec![to, left, right],
            Op::Copy { to, from, bytes } | Op::Fill { to, value: from, bytes } => vec![to, from, bytes],
            Op::JumpUnless { condition, .. } => vec![condition],
            Op::Call(_) => Vec::new(),
        });
        let of_calls = self.calls.iter().flat_map(|call| call.arguments.iter().map(|(register, _)| *register));
        std::collections::BTreeSet::from_iter(of_steps.chain(of_calls)).into_iter()
    }
}

pub struct Call {
    pub command: &'static Command,
    pub arguments: Vec<(Register, Takes)>,
    pub result: Register,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub home: Home,
    pub scalar: Scalar,
    pub count: usize,
}

#[derive(Clone, Copy)]
pub enum Home {
    Register(Register),
    /// At this pointer.
    Memory(u64),
}

#[derive(Clone, Copy)]
pub enum Op {
    Convert { to: Register, from: Register, kinds: [Scalar; 2] },
    Binary { to: Register, left: Register, right: Register, operator: Operator, kind: Scalar },
    Load { to: Register, at: Register, kind: Scalar },
    Store { at: Register, from: Register, kind: Scalar },
    Copy { to: Register, from: Register, bytes: Register },
    Fill { to: Register, value: Register, bytes: Register },
    JumpUnless { condition: Register, step: u32 },
    Call(u32),
}

/// Those from `Less` on compare.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Less,
    Greater,
    AtMost,
    AtLeast,
    Equal,
    Unequal,
}
