//! What every format says about a run before its numbers: the machine, the clock, and reasons for caution.

use super::distinct;
use super::words::plain;
use crate::gpu::Clock;
use crate::kernel::KernelDevice;
use crate::measure::{Device, Record};

/// Old and hand-written records lack the flag, so the name counts too.
pub(super) fn is_software(device: &Device) -> bool {
    device.software || crate::gpu::is_software_renderer(&device.renderer)
}

pub(super) fn device_name(device: &Device) -> String {
    let name = Some(plain(&device.renderer)).filter(|name| !name.is_empty()).unwrap_or("unnamed device".into());
    if is_software(device) { format!("{name} (software renderer)") } else { name }
}

/// A name for each record, numbered where renderers are alike.
pub(super) fn machine_names(records: &[&Record]) -> Vec<String> {
    let names: Vec<String> = records.iter().map(|record| device_name(&record.device)).collect();
    let numbered = |(place, name): (usize, &String)| {
        let alike = |names: &[String]| names.iter().filter(|other| *other == name).count();
        if alike(&names) > 1 { format!("#{} {name}", alike(&names[..=place])) } else { name.clone() }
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
    facts.filter(|(_, text)| !text.is_empty()).collect()
}

/// One for each API besides GLSL that ran.
fn kernel_devices(record: &Record) -> impl Iterator<Item = &KernelDevice> {
    let devices = record.cases.iter().filter_map(|case| case.device.as_ref());
    super::grouped(devices, |device| device.api.title()).into_values().map(|devices| devices[0])
}

pub fn cautions(record: &Record) -> Vec<String> {
    let software = is_software(&record.device)
        .then_some("This is a software renderer: its times say nothing about graphics cards.");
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
    let own = software.into_iter().chain(interrupted).chain(record.warnings.iter().map(String::as_str));
    own.map(plain).chain(apart).collect()
}
