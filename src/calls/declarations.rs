//! Compiles declarations: their types, their memory and their initialisers.

use std::iter::Peekable;
use std::slice::Iter;

use anyhow::{Context, Result, bail, ensure};
use lang_c::ast::{ArraySize, Declaration, DeclarationSpecifier, Declarator, DeclaratorKind, DerivedDeclarator};
use lang_c::ast::{Expression, Initializer, InitializerListItem, PointerQualifier, SpecifierQualifier};
use lang_c::ast::{StorageClassSpecifier, TypeName, TypeQualifier, TypeSpecifier};
use lang_c::span::{Node, Span};

use super::compiler::{Compiler, Declared, Value};
use super::expressions::string_of;
use super::source::TYPES;
use super::types::Type;
use super::{Array, Home, OFFSET_BITS, Op, REGISTRY, Scalar};

/// Values by their offsets in bytes.
type Filling = Vec<(u64, Value)>;

impl Compiler<'_> {
    pub fn declaration(&mut self, declaration: &Node<Declaration>, starts_loop: bool) -> Result<()> {
        let (mut words, mut is_static, mut constant) = (Vec::new(), false, None);
        for own in &declaration.node.specifiers {
            match &own.node {
                DeclarationSpecifier::TypeSpecifier(word) => words.push(word),
                DeclarationSpecifier::TypeQualifier(word) => {
                    constant = constant.or((word.node == TypeQualifier::Const).then_some(word.span))
                }
                DeclarationSpecifier::StorageClass(word) if word.node == StorageClassSpecifier::Static => {
                    is_static = true
                }
                _ => return Err(self.beyond(own.span)),
            }
        }
        let base = self.base_type(&words)?;
        // In C only a static variable starts at zero, and only a constant can be its initialiser.
        let (all, Span { start, end }) = (&declaration.node.declarators, declaration.span);
        let is_made_static = !is_static && !starts_loop && all.iter().all(|own| own.node.initializer.is_none());
        self.edits.extend(is_made_static.then(|| (start..start, "static ".into())));
        for own in all {
            self.note(own.span);
            let (name, kind, is_constant) = self.declarator(&own.node.declarator, base.clone(), constant.is_some())?;
            let skip = is_static.then(|| self.only_once());
            let is_known = self.variable(name, (kind, is_constant), own.node.initializer.as_ref())?;
            skip.into_iter().for_each(|jump| self.land(jump));
            match own.node.initializer.as_ref().map(|own| &own.node) {
                None if !is_static && !is_made_static => self.edits.push((own.span.end..own.span.end, " = {0}".into())),
                Some(Initializer::Expression(value)) if is_static && !is_known => {
                    let text = self.source.text_of(value.span);
                    self.edits.push((value.span.start..value.span.end, "0".into()));
                    self.edits.push((
                        end..end,
                        format!(" {{ static bool vt_is_set; if (!vt_is_set) {name} = {text}; vt_is_set = true; }}"),
                    ));
                    self.edits
                        .extend(constant.filter(|_| is_constant).map(|word| (word.start..word.end, String::new())));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the jump that is taken from the second time on.
    fn only_once(&mut self) -> usize {
        let [is_first, zero] = [1, 0].map(|value| self.number(Scalar::I32, value).register);
        let jump = self.emit(Op::JumpUnless { condition: is_first, step: 0 });
        self.emit(Op::Convert { to: is_first, from: zero, kinds: [Scalar::I32; 2] });
        jump
    }

    /// Gives whether all that it starts with is known.
    fn variable(
        &mut self,
        name: &str,
        (mut kind, is_constant): (Type, bool),
        start: Option<&Node<Initializer>>,
    ) -> Result<bool> {
        ensure!(*kind.element() != Type::Scalar(Scalar::Void), "`{name}` cannot be void");
        let mut filling = Filling::new();
        let count = start.map(|own| self.initialiser(&kind, own, 0, &mut filling)).transpose()?;
        if let Type::Array(_, length @ 0) = &mut kind {
            *length = count.filter(|count| *count > 0).with_context(|| format!("`{name}` needs a length"))?;
        }
        let (is_array, bytes) = (matches!(kind, Type::Array(..)), kind.bytes());
        ensure!(bytes < 1 << (OFFSET_BITS - 2), "`{name}` is larger than any memory");
        let known =
            filling.first().filter(|(_, own)| is_constant && !is_array && own.is_known).map(|(_, own)| own.clone());
        let home = match is_array || self.addressed.contains(name) {
            true => Home::Memory(self.allocate(Array { name: format!("`{name}`"), bytes, content: Vec::new() })?),
            false => Home::Register(self.fresh(kind.clone()).register),
        };
        if let (Home::Memory(at), true) = (home, is_array && start.is_some()) {
            let [to, value, bytes] = [at, 0, bytes].map(|own| self.number(Scalar::U64, own).register);
            self.emit(Op::Fill { to, value, bytes });
        }
        let is_known = filling.iter().all(|(_, own)| own.is_known);
        for (offset, Value { register: from, kind, .. }) in filling {
            let op = match home {
                Home::Register(to) => Op::Convert { to, from, kinds: [kind.scalar(); 2] },
                Home::Memory(at) => {
                    Op::Store { at: self.number(Scalar::U64, at + offset).register, from, kind: kind.scalar() }
                }
            };
            self.emit(op);
        }
        self.scopes.last_mut().map(|scope| scope.insert(name.into(), Declared { home, kind, is_constant, known }));
        Ok(is_known)
    }

    /// Gives how many elements it has.
    fn initialiser(
        &mut self,
        kind: &Type,
        start: &Node<Initializer>,
        offset: u64,
        filling: &mut Filling,
    ) -> Result<u64> {
        match (&start.node, kind) {
            (Initializer::List(items), _) => {
                let mut items = items.iter().peekable();
                let count = self.elements(kind, &mut items, offset, filling)?;
                ensure!(items.next().is_none(), "this initialiser has more values than there is room for");
                Ok(count)
            }
            (Initializer::Expression(own), Type::Array(each, length)) => {
                let (Expression::StringLiteral(parts), 1) = (&own.node, each.bytes()) else {
                    bail!("an array takes its values in braces")
                };
                let bytes = string_of(&parts.node);
                ensure!(*length == 0 || bytes.len() as u64 <= *length, "this string is longer than its array");
                filling.extend((offset..).zip(&bytes).map(|(at, byte)| (at, self.number(Scalar::U8, (*byte).into()))));
                Ok(bytes.len() as u64 + 1)
            }
            (Initializer::Expression(own), _) => {
                let value = self.value(own)?;
                filling.push((offset, self.converted(value, kind.clone())?));
                Ok(1)
            }
        }
    }

    /// Takes as many as it has room for, since the braces around an inner array may be left out.
    fn elements(
        &mut self,
        kind: &Type,
        items: &mut Peekable<Iter<Node<InitializerListItem>>>,
        offset: u64,
        filling: &mut Filling,
    ) -> Result<u64> {
        let (each, length) = if let Type::Array(each, length) = kind { (&**each, *length) } else { (kind, 1) };
        let mut count = 0;
        while let Some(&item) = items.peek().filter(|_| length == 0 || count < length) {
            if let Some(designation) = item.node.designation.first() {
                return Err(self.beyond(designation.span));
            }
            let is_loose = matches!(&item.node.initializer.node, Initializer::Expression(own)
                if !matches!(own.node, Expression::StringLiteral(_)) || each.element().bytes() > 1);
            let offset = offset.saturating_add(each.bytes().saturating_mul(count));
            if is_loose && matches!(each, Type::Array(..)) {
                self.elements(each, items, offset, filling)?;
            } else {
                self.initialiser(each, &item.node.initializer, offset, filling)?;
                items.next();
            }
            count += 1;
        }
        Ok(count)
    }

    pub fn type_name(&mut self, name: &TypeName) -> Result<Type> {
        let words = name.specifiers.iter().filter_map(|own| match &own.node {
            SpecifierQualifier::TypeSpecifier(word) => Some(word),
            _ => None,
        });
        let base = self.base_type(&Vec::from_iter(words))?;
        name.declarator.as_ref().map_or(Ok(base.clone()), |own| Ok(self.declarator(own, base, false)?.1))
    }

    fn base_type(&mut self, words: &[&Node<TypeSpecifier>]) -> Result<Type> {
        let (mut name, mut sign) = ("int32", "");
        for word in words {
            name = match &word.node {
                TypeSpecifier::Void => "void",
                TypeSpecifier::Bool => "bool",
                TypeSpecifier::Char => "int8",
                TypeSpecifier::Short => "int16",
                TypeSpecifier::Long if name != "double" => "int64",
                TypeSpecifier::Float => "float",
                TypeSpecifier::Double => "double",
                TypeSpecifier::Int | TypeSpecifier::Signed | TypeSpecifier::Long => name,
                TypeSpecifier::Unsigned => {
                    sign = "u";
                    name
                }
                TypeSpecifier::TypedefName(own) => {
                    let of_c = || {
                        TYPES.split_whitespace().find_map(|kind| kind.strip_prefix(&own.node.name)?.strip_prefix('='))
                    };
                    REGISTRY.types.get(&*own.node.name).copied().or_else(of_c).unwrap_or_default()
                }
                _ => return Err(self.beyond(word.span)),
            };
        }
        Ok(Type::Scalar(Scalar::named(&format!("{sign}{name}"))))
    }

    /// Its name, its type, and whether it is itself constant.
    fn declarator<'d>(
        &mut self,
        own: &'d Node<Declarator>,
        mut kind: Type,
        mut is_constant: bool,
    ) -> Result<(&'d str, Type, bool)> {
        let is_pointer = |part: &&Node<DerivedDeclarator>| matches!(part.node, DerivedDeclarator::Pointer(_));
        let (pointers, arrays): (Vec<_>, Vec<_>) = own.node.derived.iter().partition(is_pointer);
        for part in pointers.into_iter().chain(arrays.into_iter().rev()) {
            ensure!(kind.bytes() > 0, "only an array's first length may be left out");
            kind = match &part.node {
                DerivedDeclarator::Pointer(words) => {
                    let is_const = |word: &Node<_>| matches!(&word.node, PointerQualifier::TypeQualifier(own) if own.node == TypeQualifier::Const);
                    is_constant = words.iter().any(is_const);
                    Type::Pointer(kind.into())
                }
                DerivedDeclarator::Array(array) => {
                    let ArraySize::VariableExpression(length) = &array.node.size else {
                        kind = Type::Array(kind.into(), 0);
                        continue;
                    };
                    let (span, length) = (length.span, self.value(length)?);
                    let known =
                        self.value_of(&length).filter(|own| own.cast_signed() > 0 && !length.kind.scalar().is_real());
                    let known = known.context(
                        "an array's length has to be a whole number above 0, of `const` variables or macros",
                    )?;
                    // To C a `const` is no constant.
                    self.edits.push((span.start..span.end, known.to_string()));
                    Type::Array(kind.into(), known)
                }
                _ => return Err(self.beyond(own.span)),
            };
        }
        match &own.node.kind.node {
            DeclaratorKind::Abstract => Ok(("", kind, is_constant)),
            DeclaratorKind::Identifier(name) => Ok((&name.node.name, kind, is_constant)),
            DeclaratorKind::Declarator(inner) => self.declarator(inner, kind, is_constant),
        }
    }
}
