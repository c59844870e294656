//! Matches what the linked programs take with what the file declares, and invents the rest.

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::objects::geometry;
use super::shading::{Linked, components, is_named};
use super::{Tool, programs};
use crate::experiments::user::arithmetic::{Pattern, random, seed_of};
use crate::experiments::user::description::Description;
use crate::experiments::user::output::encode;
use crate::experiments::user::plan::{Content, Drawing, Plan, Resource, SCREEN, Shading, Store, TextureKind, Work};
use crate::gpu::{
    BufferKind, Format, Member, Number, Sampling, Scalar, Slot, Takes, Target, Traffic, Unsupported, Wrap,
};

/// An array of no stated length has one element for each invocation, but at least this many.
const FEWEST_ELEMENTS: u64 = 4096;
/// Invented whole numbers stay below this, so that they do no harm as counts or indices.
const WHOLE_NUMBERS: f64 = 256.0;

pub fn add_missing(
    plan: &mut Plan,
    tools: &[Tool],
    description: &Description,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let (mut invented, mut block_sizes) = (IndexMap::<String, Resource>::new(), Vec::new());
    let mut offer = |name: &str, resource: Resource| {
        let kept = invented.entry(name.to_owned()).or_insert(resource.clone());
        if kept.bytes() < resource.bytes() {
            *kept = resource;
        }
        kept.clone()
    };
    for (shading, linked) in programs(plan, tools) {
        for slot in &linked.program.slots {
            let name = shading.resource_for(&slot.name);
            if let Takes::Buffer { least_bytes, .. } = slot.takes {
                block_sizes.push(least_bytes as usize);
            }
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
            offer(name, Resource { store, number, content: Content::Block(Vec::new()) });
        }
    }
    // A file that declares some of its data has more likely mistyped the name of the rest.
    if plan.resources.keys().chain(plan.meshes.keys()).any(|name| name != SCREEN) {
        let warning = |name| format!("Nothing is declared or bound as `{name}`, so it holds seeded data.");
        warnings.extend(invented.keys().map(warning));
    }
    plan.resources.extend(invented);
    // By size and not by name, since a swap can put another buffer of that size in its place.
    for resource in plan.resources.values_mut() {
        let bytes = resource.count() * resource.number.bytes();
        if let Store::Buffer { traffic, .. } = &mut resource.store {
            traffic.padded = block_sizes.iter().any(|&least| bytes < least && least <= bytes.next_multiple_of(16));
        }
    }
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

fn number_of(scalar: Scalar) -> Number {
    match scalar {
        Scalar::Float => Number::Float,
        Scalar::Double => Number::Double,
        Scalar::Int => Number::Int,
        Scalar::Uint | Scalar::Bool => Number::Uint,
    }
}

fn invocations(linked: &Linked, shading: &Shading, plan: &Plan) -> u64 {
    let Work::Draw(drawing) = &shading.work else {
        let counts = linked.groups.to_array().into_iter().chain(linked.program.workgroup_size.to_array());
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
        &Takes::Texture { is_image, target, scalar } => {
            let format = format.unwrap_or(match scalar {
                Scalar::Int => Format::Rgba32i,
                Scalar::Uint => Format::Rgba32ui,
                _ if is_image => Format::Rgba32f,
                _ => Format::Rgba8,
            });
            let (is_real, is_plain) = (scalar == Scalar::Float, is_image || target == Target::Rectangle);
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

/// The driver does not tell an image's format, so this is read from its `layout`.
fn stated_format(slot: &Slot, linked: &Linked) -> Result<Option<Format>> {
    let Takes::Texture { is_image: true, scalar, .. } = slot.takes else { return Ok(None) };
    let layout = linked.uniform(&slot.name).into_iter().flat_map(|own| own.layout());
    let mut words = layout.filter(|item| item.len() == 1).map(|item| item[0].text.to_lowercase());
    let Some(word) = words.find(|word| !word.ends_with("_image")) else { return Ok(None) };
    // EXT_shader_image_load_store writes `rg32f` as `size2x32`.
    let name = word.strip_prefix("size").and_then(|sizes| sizes.split_once('x')).map(|(channels, bits)| {
        let channels = &"rgba"[..channels.parse().unwrap_or(4).min(4)];
        format!(
            "{channels}{bits}{}",
            [(Scalar::Int, "i"), (Scalar::Uint, "ui")].iter().find(|own| own.0 == scalar).map_or("f", |own| own.1)
        )
    });
    let format = name.as_ref().unwrap_or(&word).parse();
    Ok(Some(
        format
            .map_err(|_| Unsupported(format!("vitro cannot supply `{}`, an image of the format {word}", slot.name)))?,
    ))
}

/// OpenGL passes over most of these mistakes in silence.
fn check_fit(
    (slot, format): (&Slot, Option<Format>),
    shading: &Shading,
    name: &str,
    resource: &Resource,
) -> Result<()> {
    let own = &slot.name;
    match (&slot.takes, resource.kind()) {
        (Takes::Buffer { least_bytes, .. }, None) => {
            let bytes = resource.count() * resource.number.bytes();
            ensure!(
                bytes.next_multiple_of(16) >= *least_bytes as usize,
                "`{own}` needs {least_bytes} bytes, and `{name}` has {bytes}"
            );
        }
        (Takes::Texture { target, scalar, is_image }, Some(kind)) => {
            ensure!(*target == kind.target, "`{own}` takes a {target} texture, and `{name}` is {}", kind.target);
            let alike = match resource.number {
                Number::Int => Scalar::Int,
                Number::Uint => Scalar::Uint,
                _ => Scalar::Float,
            };
            let fits = *scalar == alike && format.is_none_or(|own| own == kind.format);
            ensure!(fits, "`{own}` is not declared for the format of `{name}`, which is {}", kind.format);
            if let (Work::Draw(drawing), false) = (&shading.work, is_image) {
                let is_target = drawing.colours.iter().any(|colour| colour == name);
                ensure!(!is_target, "a draw cannot sample `{name}`, which it writes; use two, and `swap` them");
            }
        }
        _ => anyhow::bail!("`{own}` and `{name}` are not both buffers or both textures"),
    }
    Ok(())
}

/// Small whole numbers, and then each member's own kind of value over its places.
pub fn block_content(name: &str, resource: &Resource, members: &[(Member, Option<Vec<f64>>)]) -> Vec<u8> {
    let (seed, length) = (seed_of(name), resource.count() * resource.number.bytes());
    let value_for = |number, place| {
        random(seed, place) * if matches!(number, Number::Int | Number::Uint) { WHOLE_NUMBERS } else { 1.0 }
    };
    let mut bytes = Vec::with_capacity(length);
    (0..resource.count()).for_each(|place| encode(resource.number, value_for(resource.number, place), &mut bytes));
    let mut encoded = Vec::new();
    for (Member { variable, offset, strides, outer }, given) in members {
        let number = number_of(variable.scalar);
        if given.is_none() && number == resource.number {
            continue;
        }
        let steps = |count: u32, stride: u32| {
            let count = if count == 0 { length.div_ceil(stride.max(1) as usize) } else { count as usize };
            (0..count).map(move |index| index * stride as usize)
        };
        let places = steps(outer[0], outer[1])
            .flat_map(|at| steps(variable.length, strides[0]).map(move |step| at + step))
            .flat_map(|at| steps(variable.columns, strides[1]).map(move |step| at + step))
            .flat_map(|at| steps(variable.rows, strides[2]).map(move |step| at + step + *offset as usize));
        for (index, at) in places.enumerate().filter(|(_, at)| at + number.bytes() <= length) {
            encoded.clear();
            encode(
                number,
                given.as_ref().map_or_else(|| value_for(number, at / 4), |given| given[index % given.len()]),
                &mut encoded,
            );
            bytes[at..at + encoded.len()].copy_from_slice(&encoded);
        }
    }
    bytes
}
