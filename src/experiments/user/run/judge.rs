//! What a case wrote: its checks, its metrics, and signs that its time means little.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::{Tool, UserCase};
use crate::description::plan::{self, Action, SCREEN, Work};
use crate::experiments::user::across::{Aside, PASSED, outcome_metric};
use crate::experiments::user::output::{BYTE_ROUNDING, Output};
use crate::gpu::{Format, Frame, Number, Unsupported};
use crate::measure::{Case, Check, Digest};

type Outputs = IndexMap<String, Output>;

impl UserCase {
    /// Starts again from fresh data and runs once, so that the output does not depend on how long sampling took.
    pub(super) fn judge(&mut self) -> Result<Check> {
        self.make_objects()?;
        let mut aside = Aside {
            warnings: self.warnings.clone(),
            notes: self.notes.clone(),
            inputs: self.inputs.clone(),
            ..Aside::default()
        };
        let (written, mut check) = (self.written(), Check::default());
        let before = self.read(&written)?;
        self.run_from_the_start()?;
        let mut outputs = self.read(written.iter().chain(self.plan.checks.iter().filter_map(|own| own.of.as_ref())))?;
        let is_drawn =
            |name: &String| self.drawings().any(|own| own.colours.iter().chain(&own.depth).any(|own| own == name));
        let changed =
            Vec::from_iter(written.into_iter().filter(|name| outputs[name] != before[name] || is_drawn(name)));

        let mut faults = self.overflows()?;
        for (name, of, at) in &self.plan.metrics {
            let index = at.as_ref().and_then(|at| self.plan.resources[of].index_of(at)).unwrap_or(0);
            let value = self.output(of)?.value(index);
            // JSON has no such numbers.
            check = if value.is_finite() { check.metric(name, value) } else { check.metric(name, value.to_string()) };
        }
        let shown = self.shown(&changed).map(|name| &outputs[name]);
        let picture = shown.filter(|_| self.description.options.keeps_picture);
        check.picture = picture.map(|own| crate::files::png(&own.picture(usize::MAX))).transpose()?;
        let texels =
            shown.filter(|own| own.is_texture).map(|own| (own.raw(), own.shape[1], own.shape[0] * own.number.bytes()));
        check.digest = shown.map(|_| Digest::of(changed.iter().map(|name| outputs[name].raw()), texels));
        let has_variables = self.plan.resources.values().any(|own| matches!(own.content, plan::Content::Variable(_)));
        aside.wrote_something = has_variables || changed.iter().any(|name| outputs[name] != before[name]);
        let is_about_screen = |own: &&plan::Check| own.of.as_ref().is_none_or(|of| of == SCREEN);
        let mut about_screen = self.plan.checks.iter().filter(is_about_screen);
        check.compared = self.plan.checks.iter().any(|own| own.equals.is_some());
        let is_wanted = about_screen.clone().next().is_some() || !check.compared;
        let needs_floats = about_screen.any(|own| own.equals.as_ref().is_none_or(|own| own.has_special_values()));
        match is_wanted.then(|| self.widen(&mut outputs)) {
            // Only a warning or a NaN was at stake.
            Some(Err(error)) if !needs_floats && error.is::<Unsupported>() => {}
            widened => aside.wrote_something |= widened.unwrap_or(Ok(false))?,
        }
        aside.unset = super::programs(&self.plan, &self.tools).find_map(|(_, own)| own.unset_uniforms.first().cloned());
        aside.is_idle =
            aside.unset.is_some() && changed.iter().all(|name| outputs[name].is_constant(before[name].raw()));
        for planned in &self.plan.checks {
            let (Some(name), Some(pattern)) = (&planned.of, &planned.equals) else {
                let names = planned.of.as_ref().map_or(&changed[..], std::slice::from_ref);
                let compared = names.iter().map(|name| match outputs[name].is_texture || self.plan.is_declared(name) {
                    true => (name.clone(), outputs[name].clone()),
                    // Its length follows the workgroup's size, which says nothing of the output.
                    false => (name.clone(), outputs[name].up_to_last_change(&before[name])),
                });
                match self.unreadable_output() {
                    Some(what) => {
                        aside.warnings.push(format!("vitro cannot read {what}, so the output is not compared."))
                    }
                    None => drop(aside.outputs.insert(planned.name.clone(), (planned.tolerance, compared.collect()))),
                }
                continue;
            };
            // Eight bits clamp, which a check may count on. What they make of NaN is undefined.
            let (is_widened, own) = (self.supplied.contains_key(name), &outputs[name]);
            let clamps = is_widened && own.number == Number::Float && !pattern.has_special_values();
            let clamped = clamps.then(|| own.mapped(|_, value| value.clamp(0.0, 1.0)));
            let output = clamped.as_ref().unwrap_or(own);
            let rounding = if is_widened && own.number == Number::Float { BYTE_ROUNDING } else { 0.0 };
            let start = planned.at.as_ref().and_then(|at| self.plan.resources[name].index_of(at));
            let places = start.map_or(0..output.count(), |start| start..start + pattern.len());
            let mismatch =
                output.against(places.start, pattern.values(name, output.shape, places), planned.tolerance + rounding);
            let fault = mismatch.map(|mismatch| format!("in `{name}`, {}", output.describe(&mismatch)));
            check = check.metric(&outcome_metric(&planned.name), fault.clone().unwrap_or(PASSED.into()));
            faults.extend(fault.map(|fault| format!("check `{}`: {fault}", planned.name)));
        }
        if !check.compared {
            aside.warnings.extend(self.suspicions(&changed, &outputs, &before));
        }
        check.fault = (!faults.is_empty()).then(|| faults.join("; "));
        Ok(Check { unverified: !check.compared, aside: serde_json::to_value(aside)?, ..check })
    }

    /// Which of those that it writes stands for the case in a picture.
    pub(super) fn shown<'a>(&self, names: &'a [String]) -> Option<&'a String> {
        let is_colour =
            |name: &&String| self.plan.resources[*name].format().is_some_and(|own| own != Format::Depth32fStencil8);
        names.iter().find(|name| *name == SCREEN).or(names.iter().rfind(is_colour)).or(names.last())
    }

    pub(super) fn read<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Result<Outputs> {
        let names = IndexSet::<&String>::from_iter(names).into_iter();
        names.map(|name| Ok((name.clone(), self.output(name)?))).collect()
    }

    pub(super) fn run_from_the_start(&mut self) -> Result<()> {
        self.verifying = true;
        self.run_once_passes()?;
        Frame::once(&self.gpu.clone(), |frame| self.run(frame))
    }

    fn drawings(&self) -> impl Iterator<Item = &plan::Drawing> {
        self.plan.passes.iter().filter(|pass| pass.repeat > 0).filter_map(|pass| match &pass.action {
            Action::Shade(shading) if let Work::Draw(drawing) = &shading.work => Some(&**drawing),
            _ => None,
        })
    }

    /// All that a pass could have written.
    pub(super) fn written(&self) -> IndexSet<String> {
        let mut names: IndexSet<String> = self
            .drawings()
            .flat_map(|drawing| drawing.colours.iter().chain(&drawing.depth).chain(&drawing.feedback))
            .cloned()
            .collect();
        for (pass, tool) in self.plan.passes.iter().zip(&self.tools) {
            match (&pass.action, tool) {
                (Action::Shade(shading), Tool::Program(linked)) => {
                    let slots = linked.interface.slots.iter().filter(|slot| slot.is_writable());
                    names.extend(slots.map(|slot| shading.resource_for(&slot.name).to_owned()));
                }
                (Action::Transfer { resource, data: Some(_), .. }, _) => drop(names.insert(resource.clone())),
                (Action::Calls(_), _) => {
                    let given = self.plan.calls.iter().flat_map(|calls| calls.given.keys());
                    let is_readable = |own: &plan::Resource| own.kind().is_none_or(|kind| !kind.target.has_samples());
                    names.extend(given.filter(|name| self.plan.resources.get(*name).is_some_and(is_readable)).cloned());
                    names.insert(SCREEN.into());
                }
                _ => {}
            }
            names.extend(pass.swap.iter().flatten().cloned());
        }
        names.retain(|name| !self.description.is_bare() || self.supplied.get(name) != Some(&[false; 4]));
        names
    }

    fn overflows(&self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        for (name, _) in self.plan.resources.iter().filter(|(name, _)| self.objects.vertices(name).is_ok()) {
            if let Some(counts) =
                self.objects.vertices(name)?.0.captured()?.filter(|counts| counts.written < counts.generated)
            {
                faults.push(format!("`{name}` had room for {} of {} primitives", counts.written, counts.generated));
            }
        }
        Ok(faults)
    }

    /// Output like this often means that the compiler dropped the work, or that an input is missing.
    fn suspicions(&self, changed: &[String], outputs: &Outputs, before: &Outputs) -> Vec<String> {
        let mut warnings = Vec::new();
        if changed.is_empty() && self.plan.passes.iter().any(|pass| matches!(pass.action, Action::Shade(_))) {
            warnings
                .push("The shaders changed no buffer or texture, so the driver may have dropped their work.".into());
        }
        for name in changed {
            let is_depth = self.drawings().any(|drawing| drawing.depth.as_ref() == Some(name));
            if !is_depth && outputs[name].is_constant(before[name].raw()) {
                warnings
                    .push(format!("`{name}` has the same value everywhere, so the work may have been optimised away."));
            }
            if outputs[name].not_finite() > 0 {
                warnings.push(format!("`{name}` gets NaN or infinite values, which often means a missing input."));
            }
        }
        warnings
    }
}
