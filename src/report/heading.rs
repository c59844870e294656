//! What every format says about a run before its numbers: the machine, the clock, and reasons for caution.

use super::distinct;
use super::words::plain;
use crate::gpu::Clock;
use crate::kernel::KernelDevice;
use crate::measure::{Device, Record, label_of};

/// Old and hand-written records lack the flag, so the name counts too.
pub(super) fn is_software(device: &Device) -> bool {
    device.software || crate::gpu::is_software_renderer(&device.renderer)
}

pub(super) fn device_name(device: &Device) -> String {
    let name = Some(plain(&device.renderer)).filter(|name| !name.is_empty()).unwrap_or("unnamed device".into());
    if is_software(device) { format!("{name} (software renderer)") } else { name }
}

/// A name for each record, numbered where renderers are alike, and with what sets its work apart from the first one's.
pub(super) fn machine_names(records: &[&Record]) -> Vec<String> {
    let names: Vec<String> = records.iter().map(|record| device_name(&record.device)).collect();
    let first = super::grouped(records.iter().take(1).flat_map(|record| &record.cases), |case| label_of(&case.params));
    let numbered = |(place, name): (usize, &String)| {
        let alike = |names: &[String]| names.iter().filter(|other| *other == name).count();
        let name = if alike(&names) > 1 { format!("#{} {name}", alike(&names[..=place])) } else { name.clone() };
        let twins =
            records[place].cases.iter().filter_map(|case| Some((case, *first.get(&label_of(&case.params))?.first()?)));
        let others = distinct(twins.flat_map(|(case, twin)| case.work_against(twin)).map(|(name, _)| plain(name)));
        if others.is_empty() { name } else { format!("{name}, with other work: {}", Vec::from_iter(others).join(", ")) }
    };
    names.iter().enumerate().map(numbered).collect()
}

/// Captions and their text, for those that the record has.
pub(super) fn facts(record: &Record) -> Vec<(&'static str, String)> {
    let clocks = distinct(record.cases.iter().filter_map(|case| case.clock).map(|clock| match clock {
        Clock::Gpu => "gpu (the driver's own timer)",
        Clock::Wall => {
            "wall (timed by the processor, where the driver's timer is missing, wrong or blind to part of the work)"
        }
    }));
    let version =
        if record.vitro_version.is_empty() { String::new() } else { format!("vitro {}", record.vitro_version) };
    let run = [record.date.as_str(), &record.system, &version].into_iter().filter(|part| !part.is_empty());
    let others = kernel_devices(record)
        .map(|device| (device.api.title(), plain(&format!("{}, {}", device.name, device.version))));
    let facts = [("Clock", Vec::from_iter(clocks).join("; ")), ("Run", plain(&run.collect::<Vec<_>>().join(", ")))];
    let facts = [("OpenGL", plain(&record.device.version))].into_iter().chain(others).chain(facts);
    let facts = facts.chain(record.notes.iter().map(|note| ("Adapted", plain(note))));
    facts.filter(|(_, text)| !text.is_empty()).collect()
}

/// One for each API besides GLSL that ran.
fn kernel_devices(record: &Record) -> impl Iterator<Item = &KernelDevice> {
    let devices = record.cases.iter().filter_map(|case| case.device.as_ref());
    super::grouped(devices, |device| device.api.title()).into_values().map(|devices| devices[0])
}

pub fn cautions(record: &Record) -> Vec<String> {
    let is_silent = !record.shaders.is_empty() && record.shaders.iter().all(|program| program.stages.is_empty());
    let device = match record.compiled_only {
        true if is_silent => Some("Only compiled, and this driver tells no more of that than how long it took."),
        true => Some("Only compiled: nothing was run, checked or timed."),
        false => is_software(&record.device)
            .then_some("This is a software renderer: its times say nothing about graphics cards."),
    };
    let interrupted =
        record.interrupted.then_some("The run was interrupted: cases that it had not reached are missing.");
    let apart = kernel_devices(record).filter(|device| !device.same_as_gl).map(|device| {
        let place = if device.software { "the processor" } else { "a GPU that may not be OpenGL's" };
        plain(&format!(
            "{} ran on {place} ({}): no verdict compares it with another API.",
            device.api.title(),
            device.name
        ))
    });
    let own = device.into_iter().chain(interrupted).chain(record.warnings.iter().map(String::as_str));
    own.map(plain).chain(apart).collect()
}

/// What the driver said, each thing once and with its cases unless it is said of all.
pub fn driver_messages(record: &Record) -> Vec<String> {
    const MOST_SHOWN: usize = 8;
    const MOST_NAMED: usize = 3;
    let said =
        record.cases.iter().flat_map(|case| case.driver_messages.iter().map(move |message| (plain(message), case)));
    // NVIDIA tells where it put every buffer, which is no cause for concern.
    let (routine, mut others): (Vec<_>, Vec<_>) = super::grouped(said, |(message, _)| message.clone())
        .into_iter()
        .partition(|(message, _)| message.contains(" detailed info: "));
    let rest = others.split_off(others.len().min(MOST_SHOWN)).len() + routine.len();
    let axes = record.varying_axes();
    let lines = others.into_iter().map(|(message, cases)| match cases.len() {
        count if count >= record.cases.len() => message,
        count if count > MOST_NAMED => format!("In {count} cases: {message}"),
        _ => {
            let labels = cases.iter().map(|(_, case)| axes.label(&case.params));
            plain(&format!("With {}: {message}", Vec::from_iter(labels).join("; ")))
        }
    });
    let mut lines = Vec::from_iter(lines);
    let further = if lines.is_empty() { "routine" } else { "further" };
    lines.extend((rest > 0).then(|| {
        format!("The JSON and the HTML page have {rest} {further} message{}.", if rest == 1 { "" } else { "s" })
    }));
    lines
}
