//! What a case does for its calls besides running them.

use std::time::{Duration, Instant};

use anyhow::Result;
use indexmap::IndexMap;

use super::UserCase;
use crate::description::plan::{Content, Plan, Resource};
use crate::gpu::{Compiler, Frame, Program, ROUNDS_TO_TRUST};
use crate::measure::Case;
use crate::runtime::{self, Target, encode};

/// Where rounds take longer, a question to the driver counts for nothing in them.
const LONGEST_REHEARSAL: Duration = Duration::from_secs(2);

pub fn link(
    compiler: &mut Compiler,
    plan: &Plan,
    target: &Target,
    notes: &mut Vec<String>,
) -> Result<IndexMap<String, Program>> {
    let mut programs = IndexMap::new();
    for (name, stages) in &plan.programs {
        let (shaders, texts) = runtime::adapt(stages, target, Vec::new())?;
        notes.extend(shaders.iter().filter_map(|shader| shader.note.clone()));
        programs.insert(name.clone(), Program::for_calls(target.gpu, name, texts).inspect(|own| compiler.adopt(own))?);
    }
    Ok(programs)
}

impl UserCase {
    /// Runs the calls with a look for errors after each, until they need no more questions to the driver.
    pub(super) fn rehearse(&mut self) -> Result<()> {
        let (started, is_timed) = (Instant::now(), self.plan.passes.iter().any(|pass| pass.is_timed()));
        let rounds = if is_timed && !self.starts_afresh { ROUNDS_TO_TRUST + 1 } else { 1 };
        for _ in (0..rounds).take_while(|round| *round == 0 || started.elapsed() < LONGEST_REHEARSAL) {
            if self.calls.is_some() {
                Frame::once(&self.gpu.clone(), |frame| self.run(frame))?;
            }
        }
        self.calls.iter_mut().for_each(|calls| calls.is_careful = false);
        Ok(())
    }

    pub(super) fn begin_round(&mut self, frame: &mut Frame, once: bool) -> Result<()> {
        let Some(calls) = &mut self.calls else { return Ok(()) };
        calls.next_round();
        calls.tidies = once || self.starts_afresh;
        if self.starts_afresh { frame.calls(&calls.gpu().clone(), None, || calls.restart()) } else { Ok(()) }
    }

    /// `None` if it is no variable.
    pub(super) fn variable(&self, resource: &Resource) -> Option<Result<Vec<u8>>> {
        let (&Content::Variable(variable), Some(calls)) = (&resource.content, &self.calls) else { return None };
        let mut bytes = Vec::new();
        let values = calls.values_of(variable);
        Some(
            values
                .map(|all| all.into_iter().for_each(|value| encode(resource.number, value, &mut bytes)))
                .map(|()| bytes),
        )
    }
}
