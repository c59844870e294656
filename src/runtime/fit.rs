//! Whether a plan's resources suit its linked programs and the device.

use anyhow::{Result, ensure};

use super::Linked;
use crate::description::Options;
use crate::description::plan::{Plan, Resource, Shading, Store, Work};
use crate::gpu::{BufferKind, Format, Gpu, Number, Scalar, Slot, Takes, Unsupported};

/// The driver does not tell an image's format, so this is read from its `layout`.
pub fn stated_format(slot: &Slot, linked: &Linked) -> Result<Option<Format>> {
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
pub fn check_fit(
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
        (Takes::Texture { target, scalar, is_image, is_shadow }, Some(kind)) => {
            ensure!(
                !is_shadow || kind.format == Format::Depth32fStencil8,
                "`{own}` compares depths, and `{name}` has none"
            );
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
                ensure!(!is_target, "a draw cannot sample `{name}`, which it writes; use two textures");
            }
        }
        _ => anyhow::bail!("`{own}` and `{name}` are not both buffers or both textures"),
    }
    Ok(())
}

/// Makes room for the blocks whose size the driver has rounded up.
pub fn pad_blocks<'a>(plan: &mut Plan, programs: impl Iterator<Item = &'a Linked>) {
    let least = |slot: &Slot| if let Takes::Buffer { least_bytes, .. } = slot.takes { least_bytes as usize } else { 0 };
    let block_sizes = Vec::from_iter(programs.flat_map(|linked| &linked.interface.slots).map(least));
    // By size and not by name, since a swap can put another buffer of that size in its place.
    for resource in plan.resources.values_mut() {
        let bytes = resource.count() * resource.number.bytes();
        if let Store::Buffer { traffic, .. } = &mut resource.store {
            traffic.padded = block_sizes.iter().any(|&least| bytes < least && least <= bytes.next_multiple_of(16));
        }
    }
}

/// Refuses what cannot fit before anything is allocated.
pub fn check_room<'a>(
    gpu: &Gpu,
    plan: &Plan,
    programs: impl Iterator<Item = (&'a Shading, &'a Linked)>,
    options: &Options,
) -> Result<()> {
    let refuse = |reason: String| Err(Unsupported(reason).into());
    for (name, kind) in plan.resources.iter().filter_map(|(name, resource)| Some((name, resource.kind()?))) {
        let most = gpu.largest_texture(kind.target);
        if kind.extent.cmpgt(most).any() {
            return refuse(format!("`{name}` would be {}; this device's limit is {most}", kind.extent));
        }
    }
    for (shading, linked) in programs {
        let storage = |takes: &Takes| matches!(takes, Takes::Buffer { kind: BufferKind::Storage, .. });
        for slot in linked.interface.slots.iter().filter(|slot| storage(&slot.takes)) {
            let Some(resource) = plan.resources.get(shading.resource_for(&slot.name)) else { continue };
            let most = gpu.capabilities().max_storage_block_bytes;
            let bytes = (resource.count() * resource.number.bytes()) as u64;
            if bytes > most {
                return refuse(format!("`{}` would take {bytes} bytes; this device's limit is {most}", slot.name));
            }
        }
    }
    let bytes = plan.bytes();
    match gpu.free_memory_bytes() {
        Some(free) if bytes > free => refuse(format!("this case needs {bytes} bytes, and the device has {free} free")),
        _ => options.check_memory(bytes).or_else(|error| refuse(error.to_string())),
    }
}
