//! Shaders under comparison get the same inputs. Seeded data follows from its name, so what a later shader calls
//! something else takes the name that an earlier one gave it.

use indexmap::IndexMap;

use super::{Tool, programs};
use crate::experiments::user::glsl::{Adapted, Declaration, Target, first_word};
use crate::experiments::user::plan::{Action, Plan, SCREEN, Shading, Work};
use crate::experiments::user::study::{Study, VARIANT};
use crate::gpu::Stage;
use crate::measure::Params;

/// A block, sampler, image, counter or vertex input that the file gives nothing.
#[derive(Clone)]
struct Input {
    name: String,
    kind: String,
    binding: Option<u32>,
    members: Vec<String>,
    access: [bool; 2],
}

pub fn bind(plan: &mut Plan, tools: &[Tool], case: (&Study, &Params), target: &Target, notes: &mut Vec<String>) {
    let own = programs(plan, tools).flat_map(|(shading, linked)| inputs(plan, shading, &linked.shaders));
    let (own, mut known) = (Vec::from_iter(own), Vec::new());
    if own.is_empty() {
        return;
    }
    for earlier in earlier_cases(case, target) {
        pair(&earlier, &mut known);
    }
    let mut names = pair(&own, &mut known);
    names.retain(|own, earlier| own != earlier && !plan.resources.contains_key(earlier));
    notes.extend(names.iter().map(|(own, earlier)| format!("`{own}` gets the same data as `{earlier}`.")));
    // A bare shader's own `screen` is not the one that it draws to.
    names.extend(
        case.0
            .is_bare()
            .then(|| (SCREEN.to_owned(), "its own screen".to_owned()))
            .filter(|_| !names.contains_key(SCREEN)),
    );
    for (pass, tool) in plan.passes.iter_mut().zip(tools) {
        let (Action::Shade(shading), Tool::Program(linked)) = (&mut pass.action, tool) else { continue };
        let slots = linked.program.slots.iter().map(|slot| &slot.name);
        for name in slots.chain(linked.further_inputs().map(|input| &input.name)) {
            if let Some(earlier) = names.get(first_word(name)) {
                shading.bind.entry(name.clone()).or_insert(name.replacen(first_word(name), earlier, 1));
            }
        }
    }
}

/// The inputs of the very first case, and of each variant before this one. A shader that is broken has none.
fn earlier_cases((study, params): (&Study, &Params), target: &Target) -> Vec<Vec<Input>> {
    let mut first = params.clone();
    first.retain(|name, _| name != VARIANT && study.own_axes.iter().all(|axis| axis.name != *name));
    let variants = study.variants.iter().take_while(|(name, _)| params.get(VARIANT).is_some_and(|own| own != name));
    let variants =
        variants.map(|(name, _)| params.clone().into_iter().chain([(VARIANT.into(), name.as_str().into())]).collect());
    let plans = std::iter::once(first).chain(variants).filter_map(|params| Plan::new(study, &params).ok());
    let of_plan = |plan: Plan| {
        let target = &Target { defines: &plan.defines, ..*target };
        let of_pass = |shading: &Shading| {
            let shaders = shading.stages.iter().filter_map(|(stage, source)| source.adapted(*stage, target).ok());
            inputs(&plan, shading, &Vec::from_iter(shaders))
        };
        let shadings =
            plan.passes.iter().filter_map(|pass| if let Action::Shade(own) = &pass.action { Some(own) } else { None });
        shadings.flat_map(|shading| of_pass(shading)).collect()
    };
    plans.map(of_plan).collect()
}

/// Those that are used, in the order of their declaration.
fn inputs(plan: &Plan, shading: &Shading, shaders: &[Adapted]) -> Vec<Input> {
    let input = |shader: &Adapted, own: Declaration| {
        let members = Vec::from_iter(own.members().iter().map(|member| member.name.to_owned()));
        let storage = ["uniform", "buffer"].into_iter().find(|storage| own.has(storage) && !own.has("struct"));
        let is_opaque = ["sampler", "image", "atomic_uint"].iter().any(|kind| own.kind().contains(kind));
        let is_attribute = shader.stage == Stage::Vertex && (own.has("in") || own.has("attribute"));
        let (name, kind) = match storage {
            Some(storage) if !members.is_empty() => (own.kind(), storage),
            _ if is_opaque || is_attribute => (own.name, own.kind()),
            _ => return None,
        };
        let is_used = members.iter().map(String::as_str).chain([own.name]).any(|name| shader.tokens.count(name) > 1);
        let is_drawn =
            matches!(&shading.work, Work::Draw(drawing) if drawing.attributes.iter().any(|(own, _)| own == name));
        let is_given = shading.bind.contains_key(name)
            || is_drawn
            || plan.is_declared(name) && !(name == SCREEN && plan.supplies_screen);
        let binding = own.layout_number(if is_attribute { "location" } else { "binding" });
        let access = ["readonly", "writeonly"].map(|word| own.has(word));
        (is_used && !is_given).then(|| Input { name: name.into(), kind: kind.into(), binding, members, access })
    };
    shaders
        .iter()
        .flat_map(|shader| shader.tokens.globals().into_iter().filter_map(move |own| input(shader, own)))
        .collect()
}

/// Each input's name among the `known` ones, to which those without a counterpart are added.
fn pair(inputs: &[Input], known: &mut Vec<Input>) -> IndexMap<String, String> {
    let surest_first: [fn(&Input, &Input) -> bool; 5] = [
        |own, other| own.name == other.name,
        |own, other| own.kind == other.kind && own.binding.is_some() && own.binding == other.binding,
        |own, other| own.kind == other.kind && !own.members.is_empty() && own.members == other.members,
        |own, other| own.kind == other.kind && own.access == other.access,
        |own, other| own.kind == other.kind,
    ];
    let mut names = IndexMap::<String, String>::new();
    for alike in surest_first {
        for own in inputs {
            let is_free = |other: &&Input| names.values().all(|taken| *taken != other.name);
            if let Some(other) = known.iter().filter(is_free).find(|other| alike(own, other)) {
                names.entry(own.name.clone()).or_insert(other.name.clone());
            }
        }
    }
    known.extend(inputs.iter().filter(|own| !names.contains_key(&own.name)).cloned());
    names
}
