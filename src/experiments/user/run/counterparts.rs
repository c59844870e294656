//! Shaders under comparison get the same inputs. Seeded data follows from its name, so what a later shader calls
//! something else takes the name that an earlier one gave it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Tool, programs};
use crate::description::plan::{Action, Plan, SCREEN, Shading, Work};
use crate::description::{Description, VARIANT};
use crate::glsl::{Declaration, first_word, joined, word};
use crate::gpu::Stage;
use crate::measure::Params;
use crate::runtime::{Adapted, Target};

/// A block, sampler, image, counter, plain uniform or vertex input that the file gives nothing.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    name: String,
    kind: String,
    binding: Option<u32>,
    members: Vec<String>,
    /// Whatever decides where each value lies: types, lengths and packing.
    shape: String,
    access: [bool; 2],
    is_used: bool,
}

/// By the names of their data.
pub type Inputs = IndexMap<String, Input>;

const PLAIN: &str = "plain";

/// Why two cases may have read different values although they were given the same bytes, if they may.
pub fn why_unlike(own: &Inputs, theirs: &Inputs) -> Option<String> {
    let is_unlike = |own: &Input, other: &Input| {
        let is_reordered = own.members != other.members && own.members.iter().all(|name| other.members.contains(name));
        own.is_used && other.is_used && (own.shape != other.shape || is_reordered)
    };
    if let Some(input) = own.iter().find_map(|(name, own)| is_unlike(own, theirs.get(name)?).then_some(own)) {
        return Some(format!("they lay out `{}` differently, so it may hold other values", input.name));
    }
    let alone = |one: &Inputs, other: &Inputs| {
        one.iter().find(|(name, own)| own.is_used && !other.contains_key(*name)).map(|(_, own)| own.clone())
    };
    let (own, theirs) =
        alone(own, theirs).zip(alone(theirs, own)).filter(|(a, b)| a.kind != PLAIN || b.kind != PLAIN)?;
    Some(format!("`{}` cannot be given the data of `{}`", own.name, theirs.name))
}

pub fn bind(
    plan: &mut Plan,
    tools: &[Tool],
    case: (&Description, &Params),
    target: &Target,
    notes: &mut Vec<String>,
) -> Inputs {
    let own = programs(plan, tools).flat_map(|(shading, linked)| inputs(plan, shading, &linked.shaders));
    let (own, mut known) = (Vec::from_iter(own), Vec::new());
    if own.is_empty() {
        return Inputs::new();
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
        let slots = linked.interface.slots.iter().map(|slot| &slot.name);
        for name in slots.chain(linked.further_inputs().map(|input| &input.name)) {
            if let Some(earlier) = names.get(first_word(name)) {
                shading.bind.entry(name.clone()).or_insert(name.replacen(first_word(name), earlier, 1));
            }
        }
    }
    own.into_iter().map(|input| (names.get(&input.name).unwrap_or(&input.name).clone(), input)).collect()
}

/// The inputs of the very first case, and of each variant before this one. A shader that is broken has none.
fn earlier_cases((description, params): (&Description, &Params), target: &Target) -> Vec<Vec<Input>> {
    let mut first = params.clone();
    first.retain(|name, _| name != VARIANT && description.own_axes.iter().all(|axis| axis.name != *name));
    let variants =
        description.variants.iter().take_while(|(name, _)| params.get(VARIANT).is_some_and(|own| own != name));
    let variants =
        variants.map(|(name, _)| params.clone().into_iter().chain([(VARIANT.into(), name.as_str().into())]).collect());
    let plans = std::iter::once(first).chain(variants).filter_map(|params| Plan::new(description, &params).ok());
    let of_plan = |plan: Plan| {
        let target = &Target { defines: &plan.defines, ..*target };
        let of_pass = |shading: &Shading| {
            let target = &Target { is_fed: shading.stages[0].0 == Stage::Vertex, ..*target };
            let shaders = shading.stages.iter().filter_map(|(stage, source)| source.adapted(*stage, target).ok());
            inputs(&plan, shading, &Vec::from_iter(shaders))
        };
        let shadings =
            plan.passes.iter().filter_map(|pass| if let Action::Shade(own) = &pass.action { Some(own) } else { None });
        shadings.flat_map(|shading| of_pass(shading)).collect()
    };
    plans.map(of_plan).collect()
}

/// In the order of their declaration.
fn inputs(plan: &Plan, shading: &Shading, shaders: &[Adapted]) -> Vec<Input> {
    let input = |shader: &Adapted, own: Declaration| {
        let members = Vec::from_iter(own.members().iter().map(|member| member.name.to_owned()));
        let storage = ["uniform", "buffer"].into_iter().find(|storage| own.has(storage) && !own.has("struct"));
        let is_opaque = ["sampler", "image", "atomic_uint"].iter().any(|kind| own.kind().contains(kind));
        let is_attribute = shader.stage == Stage::Vertex && (own.has("in") || own.has("attribute"));
        let (name, kind) = match storage {
            Some(storage) if !members.is_empty() => (own.kind(), storage),
            _ if is_opaque || is_attribute => (own.name, own.kind()),
            Some(_) if !own.is_initialised() => (own.name, PLAIN),
            _ => return None,
        };
        let is_used = members.iter().map(String::as_str).chain([own.name]).any(|name| shader.tokens.count(name) > 1);
        let is_drawn =
            matches!(&shading.work, Work::Draw(drawing) if drawing.attributes.iter().any(|(own, _)| own == name));
        let is_given = shading.bind.contains_key(name)
            || is_drawn
            || kind == PLAIN && shading.uniforms.contains_key(name)
            || plan.is_declared(name) && !(name == SCREEN && plan.supplies_screen);
        let binding = own.layout_number(if is_attribute { "location" } else { "binding" });
        let access = ["readonly", "writeonly"].map(|word| own.has(word));
        let is_packed = own.has("buffer") && own.layout().all(|item| word(item, 0) != "std140");
        let part = |own: &Declaration| format!("{}{}", own.kind(), joined(own.tail, ""));
        let mut shape = if members.is_empty() { part(&own) } else { own.members().iter().map(part).collect() };
        // Only what is smaller than a vec4 lies closer together in std430.
        shape.extend((is_packed && own.members().iter().any(|own| !own.kind().ends_with('4'))).then_some('!'));
        (!is_given).then(|| Input { name: name.into(), kind: kind.into(), binding, members, shape, access, is_used })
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
        |own, other| !own.members.is_empty() && own.members == other.members,
        |own, other| own.kind == other.kind && own.access == other.access,
        |own, other| own.kind == other.kind,
    ];
    let mut names = IndexMap::<String, String>::new();
    for (rank, alike) in surest_first.into_iter().enumerate() {
        for own in inputs {
            let is_free = |other: &&Input| names.values().all(|taken| *taken != other.name);
            let may_be_renamed = |other: &Input| own.is_used && other.is_used && own.kind != PLAIN;
            if let Some(other) =
                known.iter().filter(is_free).find(|other| alike(own, other) && (rank == 0 || may_be_renamed(other)))
            {
                names.entry(own.name.clone()).or_insert(other.name.clone());
            }
        }
    }
    known.extend(inputs.iter().filter(|own| !names.contains_key(&own.name)).cloned());
    names
}
