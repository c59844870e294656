//! The targets that nobody declared: the screen, and for a bare shader one for each further output and for its depth.

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::{Tool, UserCase, programs};
use crate::description::Description;
use crate::description::Pattern;
use crate::description::plan::{Action, Content, Plan, Resource, SCREEN, Store, Work};
use crate::experiments::user::output::{Output, unwritten};
use crate::gpu::{Blend, Depth, Format, Number, Unsupported};
use crate::runtime::FragmentOutput;

const DEPTH: &str = "gl_FragDepth";
const FURTHER: &str = "target ";

/// Those of a target that its shader writes. OpenGL leaves the others undefined.
pub type Channels = [bool; 4];

pub fn is_further_target(name: &str) -> bool {
    name.starts_with(FURTHER) || name == DEPTH
}

fn channels_at(outputs: &[(usize, FragmentOutput)], location: usize) -> Channels {
    let own = || outputs.iter().filter(|(at, own)| *at == location && !own.is_second_source);
    [0, 1, 2, 3].map(|channel| own().any(|(_, own)| own.channels.contains(&channel)))
}

pub fn with_format(like: &Resource, format: Format, value: f64) -> Resource {
    let mut resource = Resource {
        number: format.transfer().number(),
        content: Content::Pattern(Pattern::constant(&[value])),
        ..*like
    };
    if let Store::Texture(kind) = &mut resource.store {
        kind.format = format;
    }
    resource
}

pub fn supply(plan: &mut Plan, tools: &[Tool], description: &Description) -> IndexMap<String, Channels> {
    if !plan.supplies_screen || !description.is_bare() {
        let channels = screen_of_file(plan, tools).filter(|_| plan.supplies_screen);
        return channels.map(|channels| (SCREEN.to_owned(), channels)).into_iter().collect();
    }
    let (screen, mut supplied) = (plan.resources[SCREEN].clone(), IndexMap::new());
    let (Action::Shade(shading), [Tool::Program(linked)]) = (&mut plan.passes[0].action, tools) else {
        return supplied;
    };
    let Work::Draw(drawing) = &mut shading.work else { return supplied };
    // Locations that the driver chose mean nothing, so there the order of declaration counts.
    let is_located = linked.outputs.iter().all(|(_, own)| own.is_located);
    for location in 0..=linked.outputs.iter().map(|(location, _)| *location).max().unwrap_or(0) {
        let output = linked.outputs.iter().find(|(at, _)| *at == location).map(|(_, own)| own);
        let name = match output.map(|own| if is_located { location } else { own.rank as usize }) {
            Some(0) => SCREEN.to_owned(),
            Some(place) => format!("{FURTHER}{place}"),
            None => format!("spare {location}"),
        };
        let format = match output.map(|own| own.number) {
            Some(Number::Int) => Format::Rgba32i,
            Some(Number::Uint) => Format::Rgba32ui,
            _ => Format::Rgba8,
        };
        plan.resources.insert(name.clone(), with_format(&screen, format, 0.0));
        supplied.insert(name, channels_at(&linked.outputs, location));
    }
    drawing.colours = supplied.keys().cloned().collect();
    // A shader that leaves the depth alone has one too.
    if [DEPTH, "gl_FragDepthEXT"].iter().any(|name| description.any_shader_mentions(name)) {
        plan.resources.insert(DEPTH.into(), with_format(&screen, Format::Depth32fStencil8, 1.0));
        (drawing.depth, drawing.state.depth) = (Some(DEPTH.into()), Depth::Write);
    }
    supplied
}

/// `None` if some pass reads the screen, so that its format is part of the work.
fn screen_of_file(plan: &Plan, tools: &[Tool]) -> Option<Channels> {
    let is_moved = plan.passes.iter().any(|pass| {
        matches!(&pass.action, Action::Transfer { resource, .. } if resource == SCREEN)
            || matches!(pass.action, Action::Calls(_))
            || pass.swap.iter().flatten().any(|name| name == SCREEN)
    });
    let mut channels = (!is_moved).then_some([true; 4])?;
    for (shading, linked) in programs(plan, tools) {
        if linked.interface.slots.iter().any(|slot| shading.resource_for(&slot.name) == SCREEN) {
            return None;
        }
        if let Work::Draw(drawing) = &shading.work
            && let Some(location) = drawing.colours.iter().position(|name| name == SCREEN)
        {
            let own = (drawing.state.blend == Blend::Replace).then(|| channels_at(&linked.outputs, location))?;
            channels = [0, 1, 2, 3].map(|channel| channels[channel] && own[channel]);
        }
    }
    Some(channels)
}

impl UserCase {
    /// What a bare shader writes that no target takes.
    pub(super) fn unreadable_output(&self) -> Option<&'static str> {
        let (_, linked) = programs(&self.plan, &self.tools).next().filter(|_| self.description.is_bare())?;
        let is_written = |name: &&str| linked.shaders.iter().any(|shader| shader.tokens.count(name) > 0);
        let blends =
            linked.outputs.iter().any(|(_, own)| own.is_second_source).then_some("a second source for blending");
        ["gl_SampleMask", "gl_FragStencilRefARB"].into_iter().find(is_written).or(blends)
    }

    /// Draws again to floats, and puts what the shaders wrote in place of what eight bits kept of it. A file's screen
    /// keeps its rounding from 0 to 1. This spoils the case for further use. Gives whether anything was drawn.
    pub(super) fn widen(&mut self, outputs: &mut IndexMap<String, Output>) -> Result<bool> {
        if self.supplied.is_empty() {
            return Ok(false);
        }
        for name in self.supplied.keys() {
            let resource = &mut self.plan.resources[name];
            let format = resource.format().filter(|format| *format != Format::Rgba8).unwrap_or(Format::Rgba32f);
            *resource = with_format(resource, format, unwritten(format.transfer().number()));
        }
        let room =
            self.description.options.check_memory(self.plan.bytes()).map_err(|error| Unsupported(error.to_string()));
        room.context("reading the output as floats")?;
        self.make_objects()?;
        let (before, mut has_drawn) = (self.read(self.supplied.keys())?, false);
        self.run_from_the_start()?;
        for (name, channels) in &self.supplied {
            let (Some(kept), exact) = (outputs.get_mut(name), self.output(name)?) else {
                continue;
            };
            has_drawn |= exact != before[name];
            let first = channels.iter().position(|written| *written).unwrap_or(0);
            *kept = match self.description.is_bare() {
                true if *channels == [true; 4] => exact,
                // The others read as from a texture that lacks them.
                true => exact.mapped(|index, value| match exact.value(index - index % 4 + first) {
                    _ if channels[index % 4] => value,
                    same if same == unwritten(exact.number) => same,
                    _ => f64::from(index % 4 == 3),
                }),
                false => exact.mapped(|index, value| {
                    if channels[index % 4] && !(0.0..=1.0).contains(&value) { value } else { kept.value(index) }
                }),
            };
        }
        Ok(has_drawn)
    }
}
