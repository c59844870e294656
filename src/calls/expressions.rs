//! Compiles expressions. What is constant is worked out here.

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use lang_c::ast::{BinaryOperator, BinaryOperatorExpression, CallExpression, Constant, Expression, FloatBase};
use lang_c::ast::{FloatFormat, IntegerBase, IntegerSize, UnaryOperator, UnaryOperatorExpression};
use lang_c::span::Node;

use super::compiler::{Compiler, Declared, Value};
use super::types::Type;
use super::{Array, Call, Home, Op, Operator, REGISTRY, Scalar, Takes};

const WORDS: [(&str, u64); 4] = [("NULL", 0), ("nullptr", 0), ("false", 0), ("true", 1)];
const INT: Type = Type::Scalar(Scalar::I32);
const VOID: Type = Type::Scalar(Scalar::Void);

/// What an expression stands for, before it is read.
#[derive(Clone)]
enum Operand {
    Value(Value),
    Variable(Value),
    /// What lies at this pointer.
    Memory(Value, Type),
}

impl Compiler<'_> {
    /// For an expression whose value nobody wants.
    pub fn effect(&mut self, expression: &Node<Expression>) -> Result<()> {
        match &expression.node {
            Expression::UnaryOperator(own) => self.unary(&own.node, false).map(drop),
            _ => self.operand(expression).map(drop),
        }
    }

    pub fn value(&mut self, expression: &Node<Expression>) -> Result<Value> {
        let operand = self.operand(expression)?;
        let value = self.read(operand);
        ensure!(value.kind != VOID, "this has no value");
        Ok(value)
    }

    fn read(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Value(value) | Operand::Variable(value) => value,
            Operand::Memory(at, Type::Array(each, _)) => Value { kind: Type::Pointer(each), ..at },
            Operand::Memory(at, kind) => {
                let value = self.fresh(kind);
                self.emit(Op::Load { to: value.register, at: at.register, kind: value.kind.scalar() });
                value
            }
        }
    }

    fn write(&mut self, target: &Operand, value: Value) -> Result<Value> {
        let (Operand::Variable(Value { register, kind, .. }) | Operand::Memory(Value { register, .. }, kind)) = target
        else {
            bail!("only a variable that is not `const` can be changed")
        };
        let (value, scalar) = (self.converted(value, kind.clone())?, kind.scalar());
        self.emit(match target {
            Operand::Variable(_) => Op::Convert { to: *register, from: value.register, kinds: [scalar; 2] },
            _ => Op::Store { at: *register, from: value.register, kind: scalar },
        });
        Ok(value)
    }

    pub fn converted(&mut self, value: Value, kind: Type) -> Result<Value> {
        ensure!(!matches!(kind, Type::Array(..)), "an array takes no value as a whole; `memcpy` fills one");
        let kinds = [value.kind.scalar(), kind.scalar()];
        let has_pointer = value.kind.pointee().or(kind.pointee()).is_some();
        ensure!(!has_pointer || !kinds.into_iter().any(Scalar::is_real), "a pointer and a real number do not convert");
        if kinds[0] == kinds[1] || !kinds[0].is_real() && [Scalar::I64, Scalar::U64].contains(&kinds[1]) {
            return Ok(Value { kind, ..value });
        } else if let Some(known) = self.value_of(&value) {
            return Ok(self.known(kind, kinds[0].convert(kinds[1], known)));
        }
        let made = self.fresh(kind);
        self.emit(Op::Convert { to: made.register, from: value.register, kinds });
        Ok(made)
    }

    fn operand(&mut self, expression: &Node<Expression>) -> Result<Operand> {
        self.note(expression.span);
        Ok(Operand::Value(match &expression.node {
            Expression::Identifier(own) => return self.named(&own.node.name),
            Expression::UnaryOperator(own) => return self.unary(&own.node, true),
            Expression::BinaryOperator(own) => return self.infix(&own.node),
            Expression::Constant(own) => self.constant(&own.node)?,
            Expression::StringLiteral(own) => {
                let content = string_of(&own.node);
                let bytes = content.len() as u64 + 1;
                let at = match self.strings.get(&content) {
                    Some(known) => *known,
                    None => self.allocate(Array { name: "a string".into(), bytes, content: content.clone() })?,
                };
                self.strings.insert(content, at);
                return Ok(Operand::Memory(
                    self.number(Scalar::U64, at),
                    Type::Array(Type::Scalar(Scalar::I8).into(), bytes),
                ));
            }
            Expression::Call(own) => self.call(&own.node)?,
            Expression::Cast(own) => {
                let (kind, operand) = (self.type_name(&own.node.type_name.node)?, self.operand(&own.node.expression)?);
                let value = self.read(operand);
                self.converted(value, kind)?
            }
            Expression::SizeOfTy(own) => {
                let bytes = self.type_name(&own.node.0.node)?.bytes();
                self.number(Scalar::U64, bytes)
            }
            Expression::SizeOfVal(own) => {
                let before = self.code.steps.len();
                let (Operand::Value(Value { kind, .. })
                | Operand::Variable(Value { kind, .. })
                | Operand::Memory(_, kind)) = self.operand(&own.node.0)?;
                self.code.steps.truncate(before);
                self.number(Scalar::U64, kind.bytes())
            }
            Expression::Conditional(own) => {
                self.choice(&own.node.condition, [Some(&own.node.then_expression), Some(&own.node.else_expression)])?
            }
            Expression::Comma(all) if let Some((last, rest)) = all.split_last() => {
                rest.iter().try_for_each(|own| self.effect(own))?;
                return self.operand(last);
            }
            _ => return Err(self.beyond(expression.span)),
        }))
    }

    fn declared(&self, name: &str) -> Option<Declared> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).cloned()
    }

    fn named(&mut self, name: &str) -> Result<Operand> {
        let numbers = self.inputs.numbers.iter().map(|(name, value)| (*name, u64::from(*value)));
        let number = numbers.chain(WORDS).find(|(own, _)| *own == name).map(|(_, value)| value);
        Ok(match (self.declared(name), number.or(REGISTRY.constants.get(name).copied())) {
            (Some(Declared { known: Some(value), .. }), _) => Operand::Value(value),
            (Some(Declared { home: Home::Memory(at), kind, .. }), _) => {
                Operand::Memory(self.number(Scalar::U64, at), kind)
            }
            (Some(Declared { home: Home::Register(register), kind, is_constant, .. }), _) => {
                let value = Value { register, kind, is_known: false };
                if is_constant { Operand::Value(value) } else { Operand::Variable(value) }
            }
            _ if self.inputs.objects.contains(&name) => {
                let own = self.fresh(Type::Scalar(Scalar::U32));
                Operand::Value(Value {
                    register: *self.program.given.entry(name.into()).or_insert(own.register),
                    ..own
                })
            }
            (None, Some(value)) => {
                let kind = [Scalar::I32, Scalar::U32].into_iter().find(|kind| kind.fit(value) == value);
                Operand::Value(self.number(kind.unwrap_or(Scalar::U64), value))
            }
            (None, None) => {
                let own = self.scopes.iter().flat_map(|scope| scope.keys()).chain(self.inputs.defines.keys());
                let own = own.map(String::as_str).chain(self.inputs.objects.iter().copied());
                return Err(unknown(name, "is not declared", own.chain(REGISTRY.constants.keys().copied())));
            }
        })
    }

    fn constant(&mut self, constant: &Constant) -> Result<Value> {
        use Scalar::*;
        let (kind, value) = match constant {
            Constant::Integer(own) => {
                let base = [(IntegerBase::Octal, 8), (IntegerBase::Hexadecimal, 16), (IntegerBase::Binary, 2)];
                let base = base.into_iter().find(|(base, _)| *base == own.base).map_or(10, |(_, base)| base);
                let value =
                    u64::from_str_radix(&own.number, base).ok().context("this number needs more than 64 bits")?;
                let (is_short, is_signed) = (own.suffix.size == IntegerSize::Int, !own.suffix.unsigned);
                let kind = match value {
                    ..=0x7fff_ffff if is_short && is_signed => I32,
                    ..=0xffff_ffff if is_short && (!is_signed || base != 10) => U32,
                    ..=0x7fff_ffff_ffff_ffff if is_signed => I64,
                    _ => U64,
                };
                (kind, value)
            }
            Constant::Float(own) => {
                let real = own.number.parse::<f64>().ok().filter(|_| own.base == FloatBase::Decimal);
                let kind = if own.suffix.format == FloatFormat::Float { F32 } else { F64 };
                (kind, kind.fit(real.context("a real number has to be decimal")?.to_bits()))
            }
            Constant::Character(own) => {
                (I32, I8.load(string_of(std::slice::from_ref(own)).get(..1).unwrap_or_default()))
            }
        };
        Ok(self.number(kind, value))
    }

    fn unary(
        &mut self,
        UnaryOperatorExpression { operator, operand }: &UnaryOperatorExpression,
        is_wanted: bool,
    ) -> Result<Operand> {
        use UnaryOperator::*;
        if let (Address, Expression::Identifier(name)) = (&operator.node, &operand.node)
            && let Some(Declared { home: Home::Memory(at), kind, .. }) = self.declared(&name.node.name)
        {
            return Ok(Operand::Value(self.known(Type::Pointer(kind.into()), at)));
        }
        let operand = self.operand(operand)?;
        if operator.node == Address {
            let Operand::Memory(at, kind) = operand else { bail!("only a variable of the calls has an address") };
            return Ok(Operand::Value(Value { kind: Type::Pointer(kind.into()), ..at }));
        }
        let mut value = self.read(operand.clone());
        let (operation, other) = match operator.node {
            Indirection => return pointed_to(value),
            Minus => (Operator::Multiply, -1),
            Complement => (Operator::Xor, -1),
            Negate => (Operator::Equal, 0),
            PostIncrement | PreIncrement => (Operator::Add, 1),
            PostDecrement | PreDecrement => (Operator::Subtract, 1),
            Plus | Address => (Operator::Multiply, 1),
        };
        let is_postfix = matches!(operator.node, PostIncrement | PostDecrement);
        if is_postfix && is_wanted {
            let kept = self.fresh(value.kind.clone());
            self.write(&Operand::Variable(kept.clone()), std::mem::replace(&mut value, kept))?;
        }
        let other = self.number(Scalar::I32, i64::cast_unsigned(other));
        let mut result = self.binary(operation, value.clone(), other)?;
        if matches!(operation, Operator::Add | Operator::Subtract) {
            result = self.write(&operand, result)?;
        }
        Ok(Operand::Value(if is_postfix { value } else { result }))
    }

    fn infix(&mut self, BinaryOperatorExpression { operator, lhs, rhs }: &BinaryOperatorExpression) -> Result<Operand> {
        use BinaryOperator::*;
        let operation = match operator.node {
            LogicalAnd => return self.choice(lhs, [Some(rhs), None]).map(Operand::Value),
            LogicalOr => return self.choice(lhs, [None, Some(rhs)]).map(Operand::Value),
            Assign => {
                let (target, value) = (self.operand(lhs)?, self.value(rhs)?);
                return self.write(&target, value).map(Operand::Value);
            }
            Plus | AssignPlus | Index => Operator::Add,
            Minus | AssignMinus => Operator::Subtract,
            Multiply | AssignMultiply => Operator::Multiply,
            Divide | AssignDivide => Operator::Divide,
            Modulo | AssignModulo => Operator::Remainder,
            ShiftLeft | AssignShiftLeft => Operator::ShiftLeft,
            ShiftRight | AssignShiftRight => Operator::ShiftRight,
            BitwiseAnd | AssignBitwiseAnd => Operator::And,
            BitwiseOr | AssignBitwiseOr => Operator::Or,
            BitwiseXor | AssignBitwiseXor => Operator::Xor,
            Less => Operator::Less,
            Greater => Operator::Greater,
            LessOrEqual => Operator::AtMost,
            GreaterOrEqual => Operator::AtLeast,
            Equals => Operator::Equal,
            NotEquals => Operator::Unequal,
        };
        let target = self.operand(lhs)?;
        let (left, right) = (self.read(target.clone()), self.value(rhs)?);
        let result = self.binary(operation, left, right)?;
        match operator.node {
            Index => pointed_to(result),
            _ if operation < Operator::Less && self.source.word_at(operator.span.start).0.ends_with('=') => {
                self.write(&target, result).map(Operand::Value)
            }
            _ => Ok(Operand::Value(result)),
        }
    }

    fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Result<Value> {
        let [one, other] = [&left, &right].map(|own| own.kind.scalar());
        ensure!(one.min(other) != Scalar::Void, "this has no value");
        let whole = |value: Value| Value { kind: Type::Scalar(Scalar::I64), ..value };
        match (left.kind.pointee().map(Type::bytes), operator, right.kind.pointee()) {
            (None, _, None) => {}
            _ if one.max(other).is_real() => bail!("a pointer and a real number do not go together"),
            _ if operator >= Operator::Less => {}
            (None, Operator::Add, Some(_)) => return self.binary(operator, right, left),
            (Some(bytes), Operator::Add | Operator::Subtract, None) => {
                let (kind, bytes) = (left.kind.clone(), self.number(Scalar::I64, bytes));
                let distance = self.binary(Operator::Multiply, right, bytes)?;
                return Ok(Value { kind, ..self.binary(operator, whole(left), distance)? });
            }
            (Some(bytes), Operator::Subtract, Some(_)) => {
                let (distance, bytes) =
                    (self.binary(operator, whole(left), whole(right))?, self.number(Scalar::I64, bytes));
                return self.binary(Operator::Divide, distance, bytes);
            }
            _ => bail!("pointers can only be compared, added to and subtracted from"),
        }
        let is_whole = (Operator::Remainder..Operator::Less).contains(&operator);
        ensure!(!is_whole || !one.max(other).is_real(), "this operator takes whole numbers");
        let is_shift = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight);
        let kind = if is_shift { one } else { one.max(other) }.max(Scalar::I32);
        let (left, right) = (self.converted(left, Type::Scalar(kind))?, self.converted(right, Type::Scalar(kind))?);
        let result = if operator >= Operator::Less { INT } else { Type::Scalar(kind) };
        let known = self.value_of(&left).zip(self.value_of(&right));
        if let Some(known) = known.and_then(|(left, right)| kind.apply(operator, left, right)) {
            return Ok(self.known(result, known));
        }
        let result = self.fresh(result);
        self.emit(Op::Binary { to: result.register, left: left.register, right: right.register, operator, kind });
        Ok(result)
    }

    /// `?:`, or with one branch `&&` and `||`.
    fn choice(&mut self, condition: &Node<Expression>, branches: [Option<&Node<Expression>>; 2]) -> Result<Value> {
        let (condition, is_logic) = (self.condition(condition)?, branches.contains(&None));
        let start = self.emit(Op::JumpUnless { condition: condition.register, step: 0 });
        let mut jump = start;
        let (mut values, mut result) = (Vec::new(), self.fresh(INT));
        for (branch, otherwise) in branches.into_iter().zip([1, 0]) {
            let value = match branch {
                Some(own) => self.value(own)?,
                None => self.number(Scalar::I32, otherwise),
            };
            // The type that it converts to is known only after both.
            values.push((self.emit(Op::Call(0)), value));
            let next = if otherwise == 1 { self.jump(0) } else { jump };
            self.land(std::mem::replace(&mut jump, next));
        }
        let pointer = values.iter().map(|(_, own)| own.kind.clone()).find(|own| own.pointee().is_some() && !is_logic);
        let widest = values.iter().map(|(_, own)| own.kind.scalar()).fold(Scalar::I32, Scalar::max);
        result.kind = pointer.unwrap_or(Type::Scalar(if is_logic { Scalar::Bool } else { widest }));
        for (step, value) in &values {
            let kinds = [value.kind.scalar(), result.kind.scalar()];
            self.code.steps[*step].0 = Op::Convert { to: result.register, from: value.register, kinds };
        }
        // An array's length may be such a choice.
        if let Some(known) = self.value_of(&condition).filter(|_| values.iter().all(|(_, own)| own.is_known))
            && self.code.steps.len() == start + 4
        {
            self.code.steps.truncate(start);
            return self.converted(values.swap_remove(usize::from(known == 0)).1, result.kind);
        }
        Ok(result)
    }

    fn call(&mut self, CallExpression { callee, arguments }: &CallExpression) -> Result<Value> {
        let Expression::Identifier(name) = &callee.node else { return Err(self.beyond(callee.span)) };
        let (name, is_of_c) = (&*name.node.name, ["memcpy", "memset"].contains(&&*name.node.name));
        let command = REGISTRY.commands.get(name);
        let Some(count) = command.map(|own| own.parameters.len()).or(is_of_c.then_some(3)) else {
            let is_windowing =
                ["glfw", "glut", "glew", "glad", "glX", "wgl", "egl", "SDL_"].iter().any(|own| name.starts_with(own));
            ensure!(!is_windowing, "`{name:.60}` is for windows and contexts, which vitro makes itself; leave it out");
            let known = REGISTRY.commands.keys().copied().chain(["memcpy", "memset"]);
            return Err(unknown(name, "is neither OpenGL's nor `memcpy` or `memset`", known));
        };
        ensure!(arguments.len() == count, "`{name}` takes {count} arguments, not {}", arguments.len());
        let values = arguments.iter().map(|own| self.value(own)).collect::<Result<Vec<_>>>()?;
        self.note(callee.span);
        let Some(command) = command else {
            let mut whole = |at: usize| self.converted(values[at].clone(), Type::Scalar(Scalar::U64));
            let [to, from, bytes] = [whole(0)?, whole(1)?, whole(2)?].map(|own| own.register);
            self.emit(if name == "memcpy" {
                Op::Copy { to, from, bytes }
            } else {
                Op::Fill { to, value: from, bytes }
            });
            return Ok(values[0].clone());
        };
        let mut arguments = Vec::new();
        for ((value, parameter), takes) in values.into_iter().zip(&command.parameters).zip(Takes::of(command)?) {
            let is_misfit = parameter.stars == 0 && value.kind.pointee().is_some();
            ensure!(!is_misfit, "`{name}` takes a number as `{}`, not a pointer", parameter.name);
            arguments.push((self.converted(value, Type::Scalar(parameter.scalar()))?.register, takes));
        }
        let returned = Type::Scalar(Scalar::named(command.result.kind));
        let result = self.fresh(if command.result.stars > 0 { Type::Pointer(returned.into()) } else { returned });
        self.emit(Op::Call(self.code.calls.len() as u32));
        self.code.calls.push(Call { command, arguments, result: result.register });
        Ok(result)
    }
}

fn pointed_to(pointer: Value) -> Result<Operand> {
    let kind = pointer.kind.pointee().filter(|own| **own != VOID);
    Ok(Operand::Memory(
        pointer.clone(),
        kind.context("only an array, or a pointer that is not `void *`, has elements")?.clone(),
    ))
}

fn unknown<'a>(name: &str, complaint: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let hint = crate::text::nearest(name, known).map_or(String::new(), |near| format!("; did you mean `{near}`?"));
    anyhow!("`{name:.60}` {complaint}{hint}")
}

/// The bytes of literals in a row, each with its quotes.
pub(super) fn string_of(parts: &[String]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for part in parts {
        let mut rest = part.find(['"', '\'']).and_then(|start| part.get(start + 1..part.len() - 1)).unwrap_or_default();
        while let Some((plain, escaped)) = rest.split_once('\\') {
            let (skipped, base, most) = if escaped.starts_with('x') { (1, 16, 2) } else { (0, 8, 3) };
            let digits = escaped[skipped..].chars().take(most).take_while(|own| own.is_digit(base)).count();
            let letter = escaped.bytes().next().unwrap_or(b'\\');
            let control = b"abtnvfr".iter().position(|own| *own == letter).map_or(letter, |place| 7 + place as u8);
            let number = u32::from_str_radix(&escaped[skipped..skipped + digits], base);
            bytes.extend(plain.bytes().chain([number.map_or(control, |own| own as u8)]));
            rest = escaped.get((skipped + digits).max(1)..).unwrap_or_default();
        }
        bytes.extend(rest.bytes());
    }
    bytes
}
