//! Matches what the linked programs take with what the file declares, and invents the rest.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::{Tool, programs};
use crate::description::plan::{Content, Drawing, Plan, Resource, SCREEN, Shading, Store, TextureKind, Work};
use crate::description::{Description, Pattern};
use crate::gpu::{BufferKind, Format, Number, Sampling, Scalar, Slot, Takes, Target, Traffic, Wrap};
use crate::runtime::{
    CORNERS, Linked, check_fit, components, geometry, is_named, number_of, pad_blocks, stated_format,
};

/// An array of no stated length has one element for each invocation, but at least this many.
const FEWEST_ELEMENTS: u64 = 4096;

pub fn add_missing(
    plan: &mut Plan,
    tools: &[Tool],
    description: &Description,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut invented = IndexMap::<String, Resource>::new();
    let mut offer = |name: &str, resource: Resource| {
        let kept = invented.entry(name.to_owned()).or_insert(resource.clone());
        if kept.bytes() < resource.bytes() {
            *kept = resource;
        }
        kept.clone()
    };
    for (shading, linked) in programs(plan, tools) {
        for slot in &linked.interface.slots {
            let name = shading.resource_for(&slot.name);
            let format = stated_format(slot, linked)?;
            let resource = match plan.resources.get(name) {
                Some(declared) => declared.clone(),
                None => {
                    offer(name, invent((slot, format), shading, invocations(linked, shading, plan), plan, warnings)?)
                }
            };
            check_fit((slot, format), shading, name, &resource)?;
        }
        let Work::Draw(drawing) = &shading.work else { continue };
        for input in linked.further_inputs() {
            let (name, number) = (shading.resource_for(&input.name), number_of(input.scalar));
            if let Some(declared) = plan.resources.get(name) {
                let fits = declared.kind().is_none() && declared.number == number;
                ensure!(fits, "`{name}` is not a buffer of the type of the vertex input `{}`", input.name);
                continue;
            }
            let count = most_vertices(drawing, linked, plan, description)?.max(1) * input.components() as usize;
            let store = Store::Buffer { count, traffic: Traffic::default() };
            let identity =
                Vec::from_iter((0..input.columns * input.rows).map(|at| f64::from(at / input.rows == at % input.rows)));
            let content = match name {
                _ if name == CORNERS.0 => Content::Pattern(Pattern::constant(&CORNERS.1)),
                _ if input.columns > 1 && description.is_bare() => Content::Pattern(Pattern::constant(&identity)),
                _ => Content::Block(Vec::new()),
            };
            offer(name, Resource { store, number, content });
        }
    }
    // A file that declares some of its data has more likely mistyped the name of the rest.
    if plan.resources.keys().chain(plan.meshes.keys()).any(|name| name != SCREEN) {
        let warning = |name| format!("Nothing is declared or bound as `{name}`, so it holds seeded data.");
        warnings.extend(invented.keys().filter(|name| *name != CORNERS.0).map(warning));
    }
    plan.resources.extend(invented);
    pad_blocks(plan, tools.iter().filter_map(Tool::linked));
    Ok(())
}

fn most_vertices(drawing: &Drawing, linked: &Linked, plan: &Plan, description: &Description) -> Result<usize> {
    let Some(from) = &drawing.from else { return Ok(drawing.vertices.unwrap_or(0) as usize) };
    Ok(match plan.meshes.get(from) {
        Some(mesh) => geometry(mesh, &description.files)?.0.len(),
        None => {
            plan.resources[from].count() * plan.resources[from].number.bytes() / 4 / linked.floats_a_vertex().max(1)
        }
    })
}

fn invocations(linked: &Linked, shading: &Shading, plan: &Plan) -> u64 {
    let Work::Draw(drawing) = &shading.work else {
        let counts = linked.groups.to_array().into_iter().chain(linked.interface.workgroup_size.to_array());
        return counts.map(u64::from).fold(1, u64::saturating_mul);
    };
    let pixels = drawing.colours.iter().filter_map(|name| plan.resources[name].kind());
    let pixels = pixels.map(|kind| kind.extent.as_u64vec3().element_product());
    pixels.chain(drawing.vertices.map(u64::from)).max().unwrap_or(0)
}

fn invent(
    (slot, format): (&Slot, Option<Format>),
    shading: &Shading,
    invocations: u64,
    plan: &Plan,
    warnings: &mut Vec<String>,
) -> Result<Resource> {
    let (kind, least_bytes, members) = match &slot.takes {
        Takes::Buffer { kind, least_bytes, members } => (*kind, u64::from(*least_bytes), members),
        &Takes::Texture { is_image, is_shadow, target, scalar } => {
            let format = format.unwrap_or(match scalar {
                _ if is_shadow => Format::Depth32fStencil8,
                Scalar::Int => Format::Rgba32i,
                Scalar::Uint => Format::Rgba32ui,
                _ if is_image => Format::Rgba32f,
                _ => Format::Rgba8,
            });
            let (is_real, is_plain) = (
                scalar == Scalar::Float,
                is_image || is_shadow || target == Target::Rectangle || !target.is_filtered(),
            );
            let wrap = [if is_plain { Wrap::Clamp } else { Wrap::Repeat }; 2];
            let sampling = Sampling { wrap, magnify_linearly: is_real && !is_image, mipmaps: is_real && !is_plain };
            let kind = TextureKind { format, target, extent: TextureKind::usual_extent(target, plan.size()), sampling };
            let content = if is_real { Content::Pattern(Pattern::random()) } else { Content::Block(Vec::new()) };
            return Ok(Resource { store: Store::Texture(kind), number: format.transfer().number(), content });
        }
    };
    let open_strides = members.iter().map(|member| match (member.outer, member.variable.length) {
        ([0, stride], _) => stride,
        (_, 0) => member.strides[0],
        _ => 0,
    });
    let elements = invocations.max(FEWEST_ELEMENTS) - 1;
    let bytes = least_bytes.saturating_add(elements.saturating_mul(open_strides.max().unwrap_or(0).into()));
    let mut numbers = members.iter().map(|member| number_of(member.variable.scalar));
    let number = numbers.next().filter(|first| numbers.all(|other| other == *first)).unwrap_or(Number::Uint);

    let mut filled = Vec::new();
    for member in members {
        let given = shading.uniforms.iter().find(|(name, _)| is_named(&member.variable, name));
        filled.push((member.clone(), given.map(|(_, pattern)| components(&member.variable, pattern)).transpose()?));
    }
    if kind == BufferKind::Uniform && filled.iter().any(|(_, given)| given.is_none()) {
        warnings.push(format!("Members of the uniform block `{}` hold seeded data; --uniform sets them.", slot.name));
    }
    let content = if members.is_empty() { Content::Pattern(Pattern::constant(&[0.0])) } else { Content::Block(filled) };
    let count = bytes.min(1 << 50).div_ceil(number.bytes() as u64) as usize;
    Ok(Resource { store: Store::Buffer { count, traffic: Traffic::default() }, number, content })
}
