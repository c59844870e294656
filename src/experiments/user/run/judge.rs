//! What a case wrote: its checks, its metrics, and signs that its time means little.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::{Tool, UserCase};
use crate::experiments::user::across::{Aside, outcome_metric};
use crate::experiments::user::output::Output;
use crate::experiments::user::plan::{self, Action, SCREEN, Store, Work};
use crate::gpu::{Blend, Format, Frame, Number};
use crate::measure::{Case, Check};

impl UserCase {
    /// Starts again from fresh data and runs once, so that the output does not depend on how long sampling took.
    pub(super) fn judge(&mut self) -> Result<Check> {
        self.make_objects()?;
        let (mut aside, mut check) = (Aside { warnings: self.warnings.clone(), ..Aside::default() }, Check::default());
        let written = self.written();
        let read_all = |case: &Self| {
            let read = |name: &String| Ok((name.clone(), case.objects.content(name, &case.plan)?));
            written.iter().map(read).collect::<Result<IndexMap<String, Output>>>()
        };
        let before = read_all(self)?;
        self.run_from_the_start()?;
        let mut outputs = read_all(self)?;
        let is_drawn = |name: &String| self.drawings().any(|drawing| drawing.colours.contains(name));
        outputs.retain(|name, output| *output != before[name] || is_drawn(name));

        let mut faults = self.overflows()?;
        for planned in &self.plan.checks {
            let Some(name) = &planned.of else {
                aside.outputs.insert(planned.name.clone(), (planned.tolerance, outputs.clone()));
                continue;
            };
            let output = self.objects.content(name, &self.plan)?;
            if planned.equals.is_none() {
                aside.outputs.insert(planned.name.clone(), (planned.tolerance, [(name.clone(), output)].into()));
                continue;
            }
            let fault = self.fault_in(planned, name, &output);
            check = check.metric(&outcome_metric(&planned.name), fault.clone().unwrap_or("passed".into()));
            check.compared = true;
            faults.extend(fault.map(|fault| format!("check `{}`: {fault}", planned.name)));
        }
        for (name, of, at) in &self.plan.metrics {
            let index = at.as_ref().and_then(|at| self.plan.resources[of].index_of(at)).unwrap_or(0);
            check = check.metric(name, self.objects.content(of, &self.plan)?.value(index));
        }
        if self.study.options.preview {
            let shown = outputs.get(SCREEN).or(outputs.values().rfind(|output| output.is_texture));
            check.picture = shown.or(outputs.values().last()).map(Output::picture).transpose()?;
        }
        if !check.compared {
            self.suspect(&outputs, &before, &mut aside.warnings)?;
        }
        check.fault = (!faults.is_empty()).then(|| faults.join("; "));
        Ok(Check { unverified: !check.compared, aside: serde_json::to_value(aside)?, ..check })
    }

    fn run_from_the_start(&mut self) -> Result<()> {
        self.verifying = true;
        self.run_once_passes()?;
        Frame::once(&self.gpu.clone(), |frame| self.run(frame))
    }

    fn drawings(&self) -> impl Iterator<Item = &plan::Drawing> {
        self.plan.passes.iter().filter(|pass| pass.repeat > 0).filter_map(|pass| match &pass.action {
            Action::Shade(shading) if let Work::Draw(drawing) = &shading.work => Some(drawing),
            _ => None,
        })
    }

    /// All that a pass could have written.
    fn written(&self) -> IndexSet<String> {
        let mut names: IndexSet<String> =
            self.drawings().flat_map(|drawing| drawing.colours.iter().chain(&drawing.feedback)).cloned().collect();
        for (pass, tool) in self.plan.passes.iter().zip(&self.tools) {
            match (&pass.action, tool) {
                (Action::Shade(shading), Tool::Program(linked)) => {
                    let slots = linked.program.slots.iter().filter(|slot| slot.is_writable());
                    names.extend(slots.map(|slot| shading.resource_for(&slot.name).to_owned()));
                }
                (Action::Transfer { resource, data: Some(_), .. }, _) => drop(names.insert(resource.clone())),
                _ => {}
            }
            names.extend(pass.swap.iter().flatten().cloned());
        }
        names.retain(|name| self.plan.resources[name].format() != Some(Format::Depth32fStencil8));
        names
    }

    fn overflows(&self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        for (name, _) in self.plan.resources.iter().filter(|(_, resource)| resource.kind().is_none()) {
            if let Some(counts) =
                self.objects.vertices(name)?.0.captured()?.filter(|counts| counts.written < counts.generated)
            {
                faults.push(format!("`{name}` had room for {} of {} primitives", counts.written, counts.generated));
            }
        }
        Ok(faults)
    }

    fn fault_in(&self, check: &plan::Check, name: &str, output: &Output) -> Option<String> {
        let pattern = check.equals.as_ref()?;
        let start = check.at.as_ref().and_then(|at| self.plan.resources[name].index_of(at));
        let places = start.map_or(0..output.count(), |start| start..start + pattern.len());
        let mismatch = output.against(places.start, pattern.values(name, output.shape, places), check.tolerance)?;
        Some(format!("in `{name}`, {}", output.describe(&mismatch)))
    }

    /// Output like this often means that the compiler dropped the work, or that an input is missing.
    fn suspect(
        &mut self,
        outputs: &IndexMap<String, Output>,
        before: &IndexMap<String, Output>,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let shades = self.plan.passes.iter().any(|pass| matches!(pass.action, Action::Shade(_)));
        if outputs.is_empty() && shades {
            warnings
                .push("The shaders changed no buffer or texture, so the driver may have dropped their work.".into());
        }
        for (name, output) in outputs {
            if output.is_constant(before[name].raw()) {
                warnings
                    .push(format!("`{name}` has the same value everywhere, so the work may have been optimised away."));
            }
            if output.not_finite() > 0 || name == SCREEN && self.screen_hides_nan()? {
                warnings.push(format!("`{name}` gets NaN or infinite values, which often means a missing input."));
            }
        }
        Ok(())
    }

    /// Eight bits cannot hold a NaN, so this draws again to floats. It spoils the case for further use.
    fn screen_hides_nan(&mut self) -> Result<bool> {
        let blends = self.drawings().any(|drawing| drawing.state.blend != Blend::Replace);
        let only_shades =
            self.plan.passes.iter().all(|pass| matches!(pass.action, Action::Shade(_)) && pass.swap.is_none());
        let extra = self.plan.resources[SCREEN].bytes() * 3;
        let fits = self.study.options.check_memory(self.plan.bytes() + extra).is_ok();
        let screen = &mut self.plan.resources[SCREEN];
        let (Store::Texture(kind), true) = (&mut screen.store, only_shades && fits && !blends) else {
            return Ok(false);
        };
        if kind.format != Format::Rgba8 {
            return Ok(false);
        }
        (kind.format, screen.number) = (Format::Rgba32f, Number::Float);
        self.make_objects()?;
        self.run_from_the_start()?;
        Ok(self.objects.content(SCREEN, &self.plan)?.not_finite() > 0)
    }
}
