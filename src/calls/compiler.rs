//! Compiles statements. Declarations and expressions have files of their own.

use std::collections::{HashMap, HashSet};

use anyhow::{Error, Result, anyhow, bail};
use indexmap::IndexMap;
use lang_c::ast::{BlockItem, Expression, ForInitializer, Statement};
use lang_c::span::{Node, Span};

use super::source::{Source, names_in, preprocess};
use super::types::Type;
use super::{Array, Code, Home, OFFSET_BITS, Op, Program, Register, Scalar, Variable};
use crate::glsl::Text;

const STACK_BYTES: usize = 256 << 20;
/// Each has pages of its own, and systems limit those.
const MOST_ARRAYS: usize = 10_000;

pub struct Inputs<'a> {
    /// In the order in which they first run.
    pub passes: Vec<&'a Text>,
    pub defines: &'a IndexMap<String, String>,
    /// The names of the file's objects.
    pub objects: Vec<&'a str>,
    /// Whole numbers that it may name.
    pub numbers: &'a [(&'a str, u32)],
    pub is_embedded: bool,
}

#[derive(Clone)]
pub(super) struct Value {
    pub register: Register,
    pub kind: Type,
    /// Then its register holds it already.
    pub is_known: bool,
}

#[derive(Clone)]
pub(super) struct Declared {
    pub home: Home,
    pub kind: Type,
    pub is_constant: bool,
    pub known: Option<Value>,
}

pub(super) struct Compiler<'a> {
    pub inputs: &'a Inputs<'a>,
    pub program: Program,
    pub code: Code,
    pub source: &'a Source,
    pub scopes: Vec<HashMap<String, Declared>>,
    pub addressed: HashSet<&'a str>,
    pub strings: HashMap<Vec<u8>, u64>,
    /// Of what is being compiled.
    pub line: u32,
    /// What its text needs for a compiler of C to do the same.
    pub edits: Vec<(std::ops::Range<usize>, String)>,
    /// The jumps of each open loop's `break`s and `continue`s.
    loops: Vec<[Vec<usize>; 2]>,
}

pub fn compile(inputs: &Inputs) -> Result<Program> {
    let (sources, lines) = preprocess(inputs)?;
    let mut names = HashSet::from_iter(inputs.passes.iter().flat_map(|own| names_in(&own.text)));
    let values = inputs.defines.iter().filter(|(name, _)| names.contains(*name));
    names.extend(Vec::from_iter(values.flat_map(|(_, value)| names_in(value))));
    let all = || {
        let (code, strings, line, edits, loops) = Default::default();
        let (program, scopes) = (Program { lines, names, ..Program::default() }, vec![HashMap::new()]);
        let (addressed, source) = (sources.iter().flat_map(Source::addressed).collect(), &Source::default());
        let mut compiler = Compiler { inputs, program, code, source, scopes, addressed, strings, line, edits, loops };
        sources.iter().try_for_each(|source| compiler.pass(source))?;
        for (name, Declared { home, kind, .. }) in compiler.scopes.remove(0) {
            let (scalar, count) = (kind.element().scalar(), (kind.bytes() / kind.element().bytes()) as usize);
            compiler.program.variables.insert(name, Variable { home, scalar, count });
        }
        compiler.program.variables.sort_keys();
        Ok(compiler.program)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, all)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl<'a> Compiler<'a> {
    fn pass(&mut self, source: &'a Source) -> Result<()> {
        self.source = source;
        if let Statement::Compound(items) = &source.parse(&self.program.lines)?.node {
            let compiled = self.items(items);
            compiled.map_err(|error| anyhow!("{}: {error:#}", self.program.lines[self.line as usize]))?;
        }
        let text = source.edited(std::mem::take(&mut self.edits));
        self.program.passes.push(Code { text, ..std::mem::take(&mut self.code) });
        Ok(())
    }

    pub fn note(&mut self, span: Span) {
        self.line = self.source.word_at(span.start).1;
    }

    /// For what C has and snippets do without.
    pub fn beyond(&mut self, span: Span) -> Error {
        self.note(span);
        anyhow!(
            "`{:.40}` begins C that calls do without, such as a function or a structure",
            self.source.word_at(span.start).0
        )
    }

    /// Gives its place.
    pub fn emit(&mut self, op: Op) -> usize {
        self.code.steps.push((op, self.line));
        self.code.steps.len() - 1
    }

    pub fn known(&mut self, kind: Type, value: u64) -> Value {
        self.program.registers.push(value);
        Value { register: self.program.registers.len() as Register - 1, kind, is_known: true }
    }

    pub fn number(&mut self, kind: Scalar, value: u64) -> Value {
        self.known(Type::Scalar(kind), value)
    }

    pub fn fresh(&mut self, kind: Type) -> Value {
        Value { is_known: false, ..self.known(kind, 0) }
    }

    pub fn value_of(&self, value: &Value) -> Option<u64> {
        value.is_known.then(|| self.program.registers[value.register as usize])
    }

    /// Gives a pointer to it.
    pub fn allocate(&mut self, array: Array) -> Result<u64> {
        if self.program.arrays.len() == MOST_ARRAYS {
            bail!("calls are limited to {MOST_ARRAYS} arrays and strings");
        }
        self.program.arrays.push(array);
        Ok((self.program.arrays.len() as u64) << OFFSET_BITS)
    }

    /// Zero if it is false.
    pub fn condition(&mut self, expression: &Node<Expression>) -> Result<Value> {
        let value = self.value(expression)?;
        if value.kind.scalar().is_real() { self.converted(value, Type::Scalar(Scalar::Bool)) } else { Ok(value) }
    }

    /// Where it goes is left to [`Self::land`].
    fn jump_unless(&mut self, condition: &Node<Expression>) -> Result<usize> {
        let condition = self.condition(condition)?.register;
        Ok(self.emit(Op::JumpUnless { condition, step: 0 }))
    }

    pub fn jump(&mut self, step: usize) -> usize {
        let condition = self.number(Scalar::I32, 0).register;
        self.emit(Op::JumpUnless { condition, step: step as u32 })
    }

    /// Makes a jump lead to the next step.
    pub fn land(&mut self, jump: usize) {
        let next = self.code.steps.len() as u32;
        if let (Op::JumpUnless { step, .. }, _) = &mut self.code.steps[jump] {
            *step = next;
        }
    }

    fn items(&mut self, items: &[Node<BlockItem>]) -> Result<()> {
        items.iter().try_for_each(|item| match &item.node {
            BlockItem::Declaration(own) => self.declaration(own, false),
            BlockItem::Statement(own) => self.statement(own),
            BlockItem::StaticAssert(_) => Err(self.beyond(item.span)),
        })
    }

    fn statement(&mut self, statement: &Node<Statement>) -> Result<()> {
        self.note(statement.span);
        self.scopes.push(HashMap::new());
        match &statement.node {
            Statement::Compound(items) => self.items(items)?,
            Statement::Expression(own) => own.iter().try_for_each(|own| self.effect(own))?,
            Statement::If(Node { node: own, .. }) => {
                let mut skip = self.jump_unless(&own.condition)?;
                self.statement(&own.then_statement)?;
                if let Some(otherwise) = &own.else_statement {
                    let end = self.jump(0);
                    self.land(std::mem::replace(&mut skip, end));
                    self.statement(otherwise)?;
                }
                self.land(skip);
            }
            Statement::While(Node { node: own, .. }) => {
                self.repeat([Some(&own.expression), None, None], &own.statement)?
            }
            Statement::DoWhile(Node { node: own, .. }) => {
                self.repeat([None, None, Some(&own.expression)], &own.statement)?
            }
            Statement::For(Node { node: own, .. }) => {
                match &own.initializer.node {
                    ForInitializer::Expression(start) => self.effect(start)?,
                    ForInitializer::Declaration(start) => self.declaration(start, true)?,
                    _ => {}
                }
                self.repeat([own.condition.as_deref(), own.step.as_deref(), None], &own.statement)?;
            }
            Statement::Break | Statement::Continue => {
                let jump = self.jump(0);
                let Some(open) = self.loops.last_mut() else { bail!("`break` and `continue` belong in a loop") };
                open[usize::from(statement.node == Statement::Continue)].push(jump);
            }
            _ => return Err(self.beyond(statement.span)),
        }
        self.scopes.pop();
        Ok(())
    }

    fn repeat(&mut self, [before, step, after]: [Option<&Node<Expression>>; 3], body: &Node<Statement>) -> Result<()> {
        let start = self.code.steps.len();
        let mut ends = Vec::from_iter(before.map(|own| self.jump_unless(own)).transpose()?);
        self.loops.push(Default::default());
        self.statement(body)?;
        let [breaks, continues] = self.loops.pop().unwrap_or_default();
        continues.into_iter().for_each(|jump| self.land(jump));
        step.map(|own| self.effect(own)).transpose()?;
        ends.extend(after.map(|own| self.jump_unless(own)).transpose()?);
        self.jump(start);
        ends.into_iter().chain(breaks).for_each(|jump| self.land(jump));
        Ok(())
    }
}
