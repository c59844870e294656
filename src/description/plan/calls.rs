//! The passes that are OpenGL calls: compiling them for one case, and their variables as things to check.

use std::rc::Rc;

use anyhow::{Result, ensure};

use super::{Content, Plan, Resource, SCREEN, Store};
use crate::calls::{self, Handles, Inputs, Scalar};
use crate::description::format::{Keys, Word, fault};
use crate::description::{Description, Placed, same_name};
use crate::gpu::{Format, Number, Traffic};

/// Those that run once come first.
pub(super) fn in_order(keys: &Keys) -> impl Iterator<Item = (&Word, &Word)> {
    let passes =
        [true, false].into_iter().flat_map(|once| keys.pass.0.iter().filter(move |(_, pass)| pass.once == once));
    passes.filter_map(|(name, pass)| Some((name, pass.calls.as_ref()?)))
}

impl Plan {
    pub(super) fn add_calls(&mut self, keys: &Keys, description: &Description) -> Result<()> {
        for (name, program) in &keys.program.0 {
            let is_taken = self.resources.contains_key(name.get_ref());
            ensure!(!is_taken, fault(name, "a buffer or texture has this name too"));
            let stages = Vec::from_iter(description.shaders_of(&program.as_pass()));
            ensure!(!stages.is_empty(), fault(name, "a program takes a `fragment`, `vertex` or `compute` shader"));
            self.programs.insert(name.get_ref().clone(), stages);
        }
        let Some((first, _)) = in_order(keys).next() else {
            return keys
                .program
                .0
                .first()
                .map_or(Ok(()), |(name, _)| Err(fault(name, "only `calls` can use a program")));
        };
        self.add_screen(description)?;
        let screen =
            self.resources[SCREEN].kind().filter(|kind| kind.is_flat() && kind.format != Format::Depth32fStencil8);
        ensure!(screen.is_some(), fault(first, "calls need a `screen` that is a flat colour texture"));
        for route in keys.pass.0.iter().filter_map(|(_, pass)| pass.route.as_ref()) {
            // Either side could end the other's mapping.
            let is_plain = route.get_ref().to_lowercase().contains("sub");
            ensure!(
                is_plain,
                fault(route, "beside calls the route is `sub-data`; the calls can take any other themselves")
            );
        }
        let objects = self.resources.keys().chain(self.programs.keys()).map(String::as_str).collect();
        let (passes, size) = (in_order(keys).map(|(_, text)| description.calls(text)).collect(), self.size());
        let (numbers, is_embedded) = (&[("width", size.x), ("height", size.y)], self.profile.is_embedded());
        let inputs = Inputs { passes, defines: &self.defines, objects, numbers, is_embedded };
        let mut program = calls::compile(&inputs).map_err(|error| Placed(format!("{error:#}")))?;
        self.scope.used.borrow_mut().extend(program.names.iter().cloned());

        let read = keys.check.0.iter().filter_map(|(_, own)| own.of.as_ref());
        for name in read.chain(keys.metric.0.iter().map(|(_, own)| &own.of)).map(Word::get_ref) {
            let Some(&variable) = program.variables.get(name).filter(|_| !self.resources.contains_key(name)) else {
                continue;
            };
            let number = match variable.scalar {
                Scalar::F32 => Number::Float,
                Scalar::U32 => Number::Uint,
                Scalar::I64 | Scalar::U64 | Scalar::F64 => Number::Double,
                _ => Number::Int,
            };
            let store = Store::Buffer { count: variable.count, traffic: Traffic::default() };
            self.resources.insert(name.clone(), Resource { store, number, content: Content::Variable(variable) });
        }
        let reads_variable = self.resources.values().any(|own| matches!(own.content, Content::Variable(_)));
        let handles = |question: &str, outcome: &str| {
            let mut claimed = description.keys().claim.iter().filter_map(|claim| claim.outcome.as_ref());
            reads_variable && program.names.contains(question) && !claimed.any(|own| same_name(own.get_ref(), outcome))
        };
        program.handles = Handles {
            compiling: handles("GL_COMPILE_STATUS", "compile-error"),
            linking: handles("GL_LINK_STATUS", "link-error"),
            errors: handles("glGetError", "gl-error"),
        };
        self.calls = Some(Rc::new(program));
        Ok(())
    }
}
