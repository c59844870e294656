//! What drivers tell of the code that their compilers make.
//!
//! NVIDIA leaves assembly in a program's binary. Mesa's radeonsi and iris send statistics through the debug output while they
//! link, and iris prints the rest on standard error. So an inspecting process copies the former there too, between marks that
//! name the program, and whoever started it reads the whole as a [`Dump`].

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{ShaderListing, ShaderSource, Stage};

const PROGRAM_MARK: &str = "\u{1e}program ";
const END_MARK: &str = "\u{1e}linked";
const MESSAGE_MARK: &str = "\u{1e}says ";

/// Each stage's name in radeonsi's statistics, in iris's, in iris's dump, and in NVIDIA's assembly.
const NAMES: [(Stage, [&str; 4]); 6] = [
    (Stage::Vertex, ["VS", "VS", "vertex", "!!NVvp"]),
    (Stage::TessControl, ["TCS", "TCS", "tessellation control", "!!NVtcp"]),
    (Stage::TessEvaluation, ["TES", "TES", "tessellation evaluation", "!!NVtep"]),
    (Stage::Geometry, ["GS", "GS", "geometry", "!!NVgp"]),
    (Stage::Fragment, ["PS", "FS", "fragment", "!!NVfp"]),
    (Stage::Compute, ["CS", "CS", "compute", "!!NVcp"]),
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageFigures {
    pub stage: String,
    /// Only those that the driver tells.
    #[serde(flatten)]
    pub figures: IndexMap<String, u64>,
}

impl StageFigures {
    fn new<const N: usize>(stage: Stage, figures: [(&str, Option<u64>); N]) -> Self {
        let told = figures.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        Self { stage: stage.to_string(), figures: told.collect() }
    }

    /// That assembly is an intermediate language, so its registers are not the hardware's, and it knows of no spills.
    pub(super) fn of_nvidia(assembly: &str) -> Vec<Self> {
        let of_stage = |text: &str| {
            let (stage, _) = NAMES.iter().find(|(_, names)| text.starts_with(names[3]))?;
            let (declarations, code) = text.split_once("\nmain:").unwrap_or((text, ""));
            let declarations = declarations.lines().filter(|line| line.contains("TEMP lmem"));
            // An element has four components.
            let bytes = |line: &str| Some(after(line, "[")? * if line.starts_with("LONG") { 32 } else { 16 });
            let instructions = code.lines().filter(|line| line.ends_with(';')).count() as u64;
            let instructions = ("instructions", Some(instructions).filter(|count| *count > 0));
            Some(Self::new(*stage, [("scratch_bytes", declarations.map(bytes).sum()), instructions]))
        };
        assembly.split_inclusive("\nEND\n").filter_map(of_stage).collect()
    }
}

/// Mesa's own thread would drop messages or deliver them late, and a shader from a cache is not compiled.
pub fn inspecting_environment() -> impl Iterator<Item = (&'static str, String)> {
    let fixed = [("GALLIUM_THREAD", "0"), ("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0")];
    let added = [("INTEL_DEBUG", "vs,tcs,tes,gs,fs,cs"), ("AMD_DEBUG", "cs,asm")]
        .map(|(name, flags)| (name, std::env::var(name).map_or(flags.into(), |own| format!("{own},{flags}"))));
    fixed.into_iter().map(|(name, value)| (name, value.into())).chain(added)
}

/// Such a message is no warning.
pub(super) fn is_statistics(message: &str) -> bool {
    message.starts_with("Shader Stats:") || message.contains(" spills:fills")
}

pub(super) fn echo(message: &str) {
    eprintln!("{MESSAGE_MARK}{}", message.trim_end().replace('\n', " "));
}

pub(super) fn between_marks(sources: &[ShaderSource], link: impl FnOnce()) {
    eprintln!("\n{PROGRAM_MARK}{}", key_of(sources));
    link();
    eprintln!("\n{END_MARK}");
}

/// The same in every process of one executable.
fn key_of(sources: &[ShaderSource]) -> String {
    let mut hasher = DefaultHasher::new();
    sources.hash(&mut hasher);
    hasher.finish().to_string()
}

/// An inspecting process's standard error, by program.
pub struct Dump<'a>(HashMap<&'a str, &'a str>);

impl<'a> Dump<'a> {
    pub fn of(text: &'a str) -> Self {
        let program = |text: &'a str| text.split_once(END_MARK)?.0.split_once('\n');
        Self(text.rsplit(PROGRAM_MARK).filter_map(program).collect())
    }

    /// Adds the figures and the assembly that it has of this program.
    pub fn complete(&self, listing: &mut ShaderListing) {
        let Some(text) = self.0.get(key_of(&listing.sources).as_str()) else { return };
        let messages = Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix(MESSAGE_MARK)));
        // Drivers compile shaders of their own too.
        let stages = NAMES.iter().filter(|(stage, _)| listing.sources.iter().any(|own| own.stage == stage.to_string()));
        for (stage, names) in stages {
            let told = of_radeonsi(*stage, names[0], &messages).or_else(|| of_iris(*stage, names, &messages, text));
            let Some((figures, assembly)) = told else { continue };
            listing.stages.push(figures);
            assembly.inspect(|own| listing.assembly.get_or_insert_default().push_str(own));
        }
    }
}

/// The number that follows `label`.
fn after(text: &str, label: &str) -> Option<u64> {
    text.split_once(label)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

fn of_radeonsi(stage: Stage, name: &str, messages: &[&str]) -> Option<(StageFigures, Option<String>)> {
    let tag = format!("({name}, W");
    // A geometry shader comes with a small one that copies its output.
    let own = messages.iter().filter(|message| message.contains(&tag)).max_by_key(|own| after(own, "Code Size: "))?;
    let (figure, lanes) = (|label: &str| after(own, &format!("{label}: ")), after(own, &tag));
    // Other stages get their last form, and their disassembly, only with the state of a draw.
    let lines = messages.iter().skip_while(|line| **line != "Shader Disassembly Begin").skip(1);
    let lines = lines.take_while(|line| **line != "Shader Disassembly End").filter(|_| stage == Stage::Compute);
    let assembly = Some(String::from_iter(lines.map(|line| format!("{line}\n")))).filter(|text| !text.is_empty());
    let is_instruction = |line: &&str| line.starts_with('\t');
    let figures = [
        ("registers", figure("VGPRS")),
        ("spills", figure("Spilled SGPRs").zip(figure("Spilled VGPRs")).map(|(scalar, vector)| scalar + vector)),
        ("scratch_bytes", figure("Scratch").zip(lanes).and_then(|(for_a_wave, lanes)| for_a_wave.checked_div(lanes))),
        ("instructions", assembly.as_ref().map(|text| text.lines().filter(is_instruction).count() as u64)),
        ("code_bytes", figure("Code Size")),
        ("waves", figure("Max Waves").filter(|waves| *waves > 0)),
        ("lanes", lanes),
    ];
    Some((StageFigures::new(stage, figures), assembly))
}

/// It compiles a shader for several widths, and drops wide ones that spill. Only the narrowest compares across shaders.
fn of_iris(stage: Stage, names: &[&str; 4], messages: &[&str], dump: &str) -> Option<(StageFigures, Option<String>)> {
    let is_own = |message: &&&str| message.split(' ').next() == Some(names[1]) && is_statistics(message);
    let own = messages.iter().filter(is_own).min_by_key(|message| after(message, "SIMD"))?;
    let spills = after(own, " cycles, ");
    let form = dump.split_once(&format!("NIR (final form) for {} shader:", names[2])).map(|(_, rest)| rest);
    let form = form.map(|text| text.split_once("\nNIR (").map_or(text, |(own, _)| own));
    // That leaves out the scratch of spilled registers.
    let scratch = form.and_then(|text| after(text, "\nscratch: ").or((spills == Some(0)).then_some(0)));
    let figures = [
        ("spills", spills),
        ("scratch_bytes", scratch),
        ("instructions", after(own, " shader: ")),
        ("code_bytes", own.rsplit_once("compacted").and_then(|(_, sizes)| after(sizes, " to "))),
        ("lanes", after(own, "SIMD")),
    ];
    let code = form.and_then(|text| text.split("Native code for ").nth(1)?.split(MESSAGE_MARK).next());
    Some((StageFigures::new(stage, figures), code.map(|code| format!("Native code for {code}"))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nvidias_assembly_gives_each_stage_its_local_memory_and_no_registers() {
        let assembly = "!!NVvp5.0\nTEMP R0;\nmain:\nMOV.F result.position, R0;\nEND\n\
                        !!NVfp5.0\nTEMP R0, R1;\nTEMP lmem0[256];\nTEMP lmem1[2];\nmain:\nMOV.F lmem0[R0.x], R1;\nRET;\nEND\n";
        let expected = json!([
            {"stage": "vertex", "scratch_bytes": 0, "instructions": 1},
            {"stage": "fragment", "scratch_bytes": 258 * 16, "instructions": 2},
        ]);
        assert_eq!(json!(StageFigures::of_nvidia(assembly)), expected);
    }
}
