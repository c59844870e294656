//! Hands a case to the writer of C, with what its checks expect.

use std::rc::Rc;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::UserCase;
use super::targets::with_format;
use crate::description::plan::{Action, Plan, SCREEN};
use crate::description::{Description, Params, label_of};
use crate::experiments::user::output::{BYTE_ROUNDING, Output};
use crate::gpu::{Compiler, DidNotCompile, DidNotLink, Format, Number, Profile};
use crate::runtime::{Expected, Export, Exported, Objects, Target, adapt, filled};

/// The case itself is not run, since one that crashes is just what a driver's maintainers want.
pub fn export(compiler: &mut Compiler, description: &Rc<Description>, params: &Params) -> Result<Exported> {
    match whole(compiler, description, params) {
        Err(error) if error.is::<DidNotCompile>() || error.is::<DidNotLink>() => {
            shaders_alone(compiler, description, params)
        }
        outcome => outcome,
    }
}

fn title(description: &Description, params: &Params) -> String {
    format!("{}: {}", description.name(), label_of(params))
}

fn shaders_alone(compiler: &Compiler, description: &Description, params: &Params) -> Result<Exported> {
    let (plan, (files, shader_files)) = (&Plan::new(description, params)?, (&description.files, compiler.files()));
    let gpu = &if plan.profile == Profile::Core {
        compiler.gpu().clone()
    } else {
        compiler.gpu().with_profile(plan.profile)?
    };
    let target = Target { gpu, shader_files, files, defines: &plan.defines, salt: None, is_fed: false };
    let of_passes = plan.passes.iter().filter_map(|pass| match &pass.action {
        Action::Shade(shading) => Some((&pass.name, &shading.stages)),
        _ => None,
    });
    let mut all = Vec::new();
    for (name, stages) in plan.programs.iter().chain(of_passes) {
        let texts = adapt(stages, &target, Vec::new())?.1.into_iter().map(|(stage, own)| (stage, own.text()));
        all.push((name.as_str(), texts.collect()));
    }
    let (title, objects, files) = (title(description, params), &Objects::default(), (files, shader_files));
    let (passes, programs, scene, checks, is_single_run) = Default::default();
    Export { gpu, title, plan, files, objects, passes, programs, scene, checks, is_single_run }.files_that_build(all)
}

fn whole(compiler: &mut Compiler, description: &Rc<Description>, params: &Params) -> Result<Exported> {
    let mut set_up =
        |params: &Params| UserCase::new(compiler, Rc::clone(description), Plan::new(description, params)?, params);
    let (keys, mut references) = (description.keys_for(params), IndexMap::new());
    for (name, check) in &keys.check.0 {
        let Some(axis) = description
            .axes()
            .into_iter()
            .find(|own| check.same_across.as_ref().is_some_and(|axis| *axis.get_ref() == own.name))
        else {
            continue;
        };
        let mut first = params.clone();
        first.insert(axis.name.clone(), description.stated.get(&axis.name).map_or(axis.default, |own| own[0].clone()));
        let mut reference =
            set_up(&first).with_context(|| format!("{}, which it is compared with", label_of(&first)))?;
        references.insert(name.get_ref(), reference.outputs_of_one_run(check.of.as_ref().map(|own| own.get_ref()))?);
    }
    compiler.gpu().start_inspecting();
    let mut case = UserCase::new(compiler, Rc::clone(description), Plan::new(description, params)?, params)?;
    let wants_floats =
        case.plan.checks.iter().any(|own| own.equals.as_ref().is_some_and(|own| own.has_special_values()));
    let is_widened = wants_floats && case.supplied.contains_key(SCREEN) && references.is_empty();
    if is_widened {
        case.plan.resources[SCREEN] = with_format(&case.plan.resources[SCREEN], Format::Rgba32f, 0.0);
    }

    let mut checks = Vec::new();
    for check in &case.plan.checks {
        let name = format!("check `{}`", check.name);
        let expected = |of: &String, start, values, tolerance| Expected {
            name: name.clone(),
            of: of.clone(),
            start,
            values,
            tolerance,
            spared: 0,
        };
        if let (Some(of), Some(pattern)) = (&check.of, &check.equals) {
            let resource = &case.plan.resources[of];
            let start = check.at.as_ref().and_then(|at| resource.index_of(at));
            let places = start.map_or(0..resource.count(), |start| start..start + pattern.len());
            let rounds = resource.number == Number::Byte || is_widened && of == SCREEN;
            let (number, mut bytes) = (if rounds { Number::Float } else { resource.number }, Vec::new());
            match start {
                None => bytes = filled(pattern, of, number, resource.shape(), resource.count()),
                Some(_) => pattern
                    .values(of, resource.shape(), places.clone())
                    .for_each(|own| crate::runtime::encode(number, own, &mut bytes)),
            }
            checks.push(expected(
                of,
                places.start,
                (number, bytes),
                check.tolerance + if rounds { BYTE_ROUNDING } else { 0.0 },
            ));
        }
        let (outputs, written) = (references.shift_remove(&check.name).unwrap_or_default(), case.written());
        let only = written.first().filter(|_| written.len() == 1 && outputs.len() == 1);
        for (of, output) in &outputs {
            let of = Some(of).filter(|of| case.plan.resources.contains_key(*of)).or(only);
            let Some(of) = of.filter(|of| case.plan.resources[*of].count() == output.count()) else { continue };
            let only_one_rounds = (output.number == Number::Byte) != (case.plan.resources[of].number == Number::Byte);
            let tolerance = check.tolerance * (1.0 + 1e-4) + if only_one_rounds { BYTE_ROUNDING } else { 0.0 };
            checks.push(expected(of, 0, (output.number, output.raw().into()), tolerance));
        }
    }
    let export = Export {
        gpu: &case.gpu,
        title: title(description, params),
        plan: &case.plan,
        files: (&description.files, &case.shader_files),
        objects: &case.objects,
        passes: case.tools.iter().map(|tool| (tool.linked(), &[][..])).collect(),
        programs: case.programs.iter().collect(),
        scene: None,
        checks,
        is_single_run: case.starts_afresh,
    };
    export.files()
}

impl UserCase {
    /// That one, or all that it writes.
    fn outputs_of_one_run(&mut self, of: Option<&String>) -> Result<IndexMap<String, Output>> {
        self.make_objects()?;
        self.run_from_the_start()?;
        let written = self.written();
        self.read(written.iter().filter(|_| of.is_none()).chain(of))
    }
}
