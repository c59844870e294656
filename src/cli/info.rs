//! `vitro info`

use std::fmt::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::options::Includes;
use super::{Exit, output};
use crate::gpu::{self, Gpu, Need};
use crate::measure::{self, text_of};
use crate::oit::Methods;
use crate::scene::{self, AlphaMode, Shape};

#[derive(clap::Args)]
pub struct Arguments {
    /// A built-in scene, a scene file or a model. Without one, the devices are shown
    scene: Option<String>,
    /// Show only this GPU
    #[arg(long, value_name = "N")]
    device: Option<usize>,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    includes: Includes,
}

pub fn execute(Arguments { scene, device, json, includes }: Arguments) -> Result<Exit> {
    let document = match &scene {
        Some(source) => describe_scene(source, &includes)?,
        None => describe_devices(device)?,
    };
    if json {
        output::print_json(&document)?;
    } else {
        let blocks = document["devices"].as_array().map_or(std::slice::from_ref(&document), Vec::as_slice);
        output::print(&blocks.iter().map(as_lines).collect::<Result<Vec<_>>>()?.join("\n"))?;
    }
    Ok(Exit::Done)
}

fn describe_scene(source: &str, includes: &Includes) -> Result<Value> {
    let scene = scene::load(source, &includes.reach()?)?;
    let warnings = scene.warnings_at(None);
    warnings.iter().for_each(|warning| output::tell("warning", warning));
    let bounds = scene.bounds();
    Ok(json!({
        "name": scene.name,
        "triangles": scene.triangle_count(),
        "lines": scene.count(Shape::Lines),
        "points": scene.count(Shape::Points),
        "bounds": [bounds.min, bounds.max],
        "area": scene.area(),
        "parts": scene.parts.len(),
        "blended_parts": scene.parts.iter().filter(|part| part.material.alpha_mode == AlphaMode::Blend).count(),
        "textured_parts": scene.parts.iter().filter(|part| part.material.texture.is_some()).count(),
        "has_camera": scene.camera.is_some(),
        "up": scene.up,
        "warnings": warnings,
    }))
}

fn describe_devices(only: Option<usize>) -> Result<Value> {
    // Fails with the reasons if none works, or the one asked for.
    drop(Gpu::headless(only)?);
    let describe = |number| {
        describe_device(number).unwrap_or_else(|error| match error.downcast::<gpu::NoDevice>() {
            Ok(gpu::NoDevice(found)) => json!({"device": number, "unusable": found}),
            Err(error) => json!({"device": number, "unusable": format!("{error:#}")}),
        })
    };
    let numbers = only.map_or(0..gpu::device_count()?, |number| number..number + 1);
    Ok(json!({"devices": numbers.map(describe).collect::<Vec<_>>()}))
}

fn describe_device(number: usize) -> Result<Value> {
    let gpu = Gpu::headless(Some(number))?;
    // Whatever waits for the device does so in a worker, which has a deadline.
    let (device, clock) = measure::describe_device(Some(number), &Default::default())?.ok_or(measure::Cancelled)?;
    let capabilities = gpu.capabilities();
    let methods: Vec<&str> = Methods::built_in()
        .iter()
        .filter(|method| capabilities.has(method.needs))
        .map(|method| method.name.as_str())
        .collect();
    Ok(json!({
        "device": number,
        "renderer": capabilities.renderer,
        "vendor": capabilities.vendor,
        "version": capabilities.version_text,
        "glsl_version": capabilities.glsl_version_text,
        "software": capabilities.is_software(),
        "executes": !device.executes_nothing,
        "clock": clock,
        "compute": capabilities.has(Need::Compute),
        "methods": methods,
        "free_memory_bytes": gpu.free_memory_bytes(),
        "limits": capabilities.limits(),
        "extensions": capabilities.extensions,
    }))
}

/// One field a line, with nested ones lifted.
fn as_lines(block: &Value) -> Result<String> {
    let mut text = String::new();
    for (name, value) in block.as_object().into_iter().flatten() {
        let shown = match (name.as_str(), value) {
            ("warnings", _) | (_, Value::Null) => continue,
            (_, Value::Object(_)) => {
                text += &as_lines(value)?;
                continue;
            }
            ("extensions", Value::Array(all)) => format!("{} (--json lists them)", all.len()),
            ("clock", _) if value == "wall" => "wall (the driver's timer is missing or disagrees with it)".into(),
            ("software", Value::Bool(true)) => "yes: times say nothing about graphics cards".into(),
            ("executes", Value::Bool(false)) => "no: it only compiles, for `vitro inspect`".into(),
            (_, Value::Bool(flag)) => if *flag { "yes" } else { "no" }.into(),
            (_, Value::Array(items)) => items.iter().map(text_of).collect::<Vec<_>>().join(", "),
            _ => text_of(value),
        };
        writeln!(text, "{:<26} {}", name.replace('_', " "), crate::text::harmless(&shown))?;
    }
    Ok(text)
}
