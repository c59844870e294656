//! Interprets a stranger's OpenGL calls, in a context of their own. No pointer that the driver gets reaches outside
//! their arrays and mappings.

mod entry;
mod memory;
mod pixels;
mod pointers;
mod screen;
mod tape;
#[cfg(test)]
mod tests;
mod vertices;
mod watch;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use glow::HasContext;

use self::entry::{Entry, Name, Role, Values};
use self::memory::Memory;
use self::screen::Screen;
use self::tape::{Step, Tape};
pub use self::watch::ROUNDS_TO_TRUST;
use self::watch::Watch;
use super::{DidNotCompile, DidNotLink, GlError, Gpu, Texture, Unsupported};
use crate::calls::{Call, Home, Op, Program, REGISTRY, Takes, Variable};

/// The calls themselves are at fault, and the driver has not seen this one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(String);

pub struct Interpreter {
    gpu: Gpu,
    program: Rc<Program>,
    /// For each pass, one for each call.
    entries: Rc<[Vec<Entry>]>,
    registers: Vec<u64>,
    memory: Memory,
    watch: Watch,
    /// For each pass, its last careful run.
    tapes: Vec<Option<Tape>>,
    recording: Option<Tape>,
    screen: Screen,
    /// The calls know each by its place, from 1 on.
    syncs: Vec<u64>,
    /// By the function that deletes them.
    made: HashMap<&'static str, HashSet<u32>>,
    /// Between `glBegin` and `glEnd` nothing may be asked.
    is_in_primitive: bool,
    /// Whether the objects that the calls make are noted, to be deleted by [`Self::restart`].
    pub tidies: bool,
    /// Whether each call is followed by a look for errors, which would count in a time.
    pub is_careful: bool,
}

impl Interpreter {
    /// The calls get a context that shares the objects of `owner`, and none of its state.
    pub fn new(owner: &Gpu, program: Rc<Program>, screen: &Texture) -> Result<Self> {
        let gpu = owner.sharing()?;
        let entry = |call: &Call| Entry::new(&gpu, call.command);
        let entries =
            program.passes.iter().map(|code| code.calls.iter().map(entry).collect()).collect::<Result<_>>()?;
        Ok(Self {
            registers: program.registers.clone(),
            memory: Memory::new(&program.arrays)?,
            watch: Watch::new(&program),
            screen: Screen::new(&gpu, screen)?,
            tapes: program.passes.iter().map(|_| None).collect(),
            recording: None,
            syncs: Vec::new(),
            made: HashMap::new(),
            is_in_primitive: false,
            tidies: true,
            is_careful: true,
            gpu,
            program,
            entries,
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Tells that the passes are about to run once more.
    pub fn next_round(&mut self) {
        self.watch.next_round();
    }

    /// Runs one pass. `objects` has a name for each of [`Program::given`].
    pub fn run(&mut self, pass: usize, screen: &Texture, objects: impl Iterator<Item = u32>) -> Result<()> {
        let (program, entries) = (Rc::clone(&self.program), Rc::clone(&self.entries));
        program
            .given
            .values()
            .zip(objects)
            .for_each(|(register, name)| self.registers[*register as usize] = name.into());
        self.screen.start_pass(screen);
        let (code, mut next) = (&program.passes[pass], 0);
        if self.is_careful {
            self.start_recording(code);
        } else if self.play(pass, &entries[pass]) {
            return Ok(());
        }
        self.steps(code, &entries[pass], &mut next).map_err(|error| {
            let (op, line) = code.steps[next - 1];
            let name = match op {
                Op::Call(place) => code.calls[place as usize].command.name,
                Op::Copy { .. } => "memcpy",
                _ => "this",
            };
            let line = &program.lines[line as usize];
            match error.is::<GlError>()
                || error.is::<DidNotCompile>()
                || error.is::<DidNotLink>()
                || error.is::<Unsupported>()
            {
                true => error.context(line.clone()),
                false => Refused(format!("{line}: {name} is refused: {error:#}")).into(),
            }
        })?;
        ensure!(!self.is_in_primitive, Refused("a pass ends between `glBegin` and `glEnd`".into()));
        if self.is_careful {
            self.tapes[pass] = self.finish_recording();
        }
        Ok(())
    }

    fn steps(&mut self, code: &crate::calls::Code, entries: &[Entry], next: &mut usize) -> Result<()> {
        let mut values = Values::default();
        while let Some(&(op, _)) = code.steps.get(*next) {
            *next += 1;
            let get = |register: u32| self.registers[register as usize];
            let (to, value) = match op {
                Op::Convert { to, from, kinds: [own, wanted] } => (to, own.convert(wanted, get(from))),
                Op::Binary { to, left, right, operator, kind } => {
                    (to, kind.apply(operator, get(left), get(right)).context("it divides by zero")?)
                }
                Op::Load { to, at, kind } => {
                    let (at, value) = (get(at), kind.load(self.memory.read(get(at), kind.bytes())?));
                    self.record_load(at);
                    (to, value)
                }
                Op::Call(place) => {
                    let (call, entry) = (&code.calls[place as usize], &entries[place as usize]);
                    values.iter_mut().zip(&call.arguments).for_each(|(value, (register, _))| *value = get(*register));
                    (call.result, self.call((call, entry, place as usize), &mut values)?)
                }
                Op::JumpUnless { condition, step } => {
                    *next = if get(condition) == 0 { step as usize } else { *next };
                    continue;
                }
                Op::Store { at, from, kind } => {
                    let (value, bytes) = (get(from), self.memory.write(get(at), kind.bytes())?);
                    kind.store(value, bytes);
                    let to = bytes.as_mut_ptr();
                    self.record(Step::Store { to, value, kind });
                    continue;
                }
                Op::Fill { to, value, bytes } => {
                    let (value, all) = (get(value) as u8, self.memory.write(get(to), get(bytes))?);
                    all.fill(value);
                    let step = Step::Fill { to: all.as_mut_ptr(), value, bytes: all.len() };
                    self.record(step);
                    continue;
                }
                Op::Copy { to, from, bytes } => {
                    let step = self.memory.copy(get(to), get(from), get(bytes))?;
                    self.record(step);
                    continue;
                }
            };
            self.registers[to as usize] = value;
        }
        Ok(())
    }

    #[inline]
    fn call(&mut self, site @ (_, entry, _): (&Call, &Entry, usize), values: &mut Values) -> Result<u64> {
        if entry.role == Role::Draw {
            self.check_vertices(entry, values)?;
        }
        if entry.is_plain && !self.is_careful {
            // SAFETY: it takes only numbers, and a draw reads only the vertices that were just checked.
            return Ok(entry.result.fit(unsafe { entry.invoke(values) }));
        }
        self.guarded_call(site, values)
    }

    fn guarded_call(&mut self, site @ (call, entry, _): (&Call, &Entry, usize), values: &mut Values) -> Result<u64> {
        if let Some(is_repeatable) = entry.changes_bindings {
            self.watch.note_change(entry.address as u64, &values[..call.arguments.len()], is_repeatable);
        }
        self.before(entry, values)?;
        let (given, mut list) = (*values, Vec::new());
        for (place, (_, takes)) in call.arguments.iter().enumerate().filter(|(_, (_, takes))| *takes != Takes::Number) {
            let parameter = &call.command.parameters[place];
            let passed = self.argument((*takes, parameter.is_read_only()), entry, (&given, place), &mut list);
            values[place] = passed.with_context(|| format!("as `{}`", parameter.name))?;
        }
        // SAFETY: every pointer has been checked against all that the driver reads or writes through it.
        let result = entry.result.fit(unsafe { entry.invoke(values) });
        self.record_call(site, &given, values);
        if let Some((_, Takes::Answer)) = call.arguments.last() {
            self.memory.take_answer(given[call.arguments.len() - 1], values[call.arguments.len() - 1])?;
        }
        self.is_in_primitive = entry.role == Role::Begin || self.is_in_primitive && entry.role != Role::End;
        if self.is_careful && !self.is_in_primitive && !self.program.handles.errors {
            self.gpu.check(format_args!("calling {}", entry.name))?;
        }
        self.after(entry, &given, result)
    }

    fn before(&mut self, entry: &Entry, values: &Values) -> Result<()> {
        match entry.role {
            Role::Unmap if self.memory.has_mappings() => self.memory.unmap(self.buffer_of(entry, values)?.into()),
            Role::Delete(deleter) => {
                for name in self.names(entry, values, values[0])? {
                    self.made.get_mut(deleter).map(|made| made.remove(&name));
                    if deleter == "glDeleteBuffers" {
                        self.memory.unmap(name.into());
                    } else if deleter == "glDeleteFramebuffers" {
                        self.screen.note_deletion(name);
                    }
                }
            }
            Role::PixelStore => pixels::check_setting(values[0] as u32)?,
            _ => {}
        }
        Ok(())
    }

    /// Gives the result as the calls know it.
    fn after(&mut self, entry: &Entry, values: &Values, result: u64) -> Result<u64> {
        match entry.role {
            Role::Make(deleter) => {
                if self.tidies {
                    let names = self.names(entry, values, result)?;
                    self.made.entry(deleter).or_default().extend(names);
                }
                if self.is_careful && entry.name.starts_with("glCreateShaderProgram") {
                    self.check_build(entry.role, result as u32)?;
                }
            }
            Role::BindFramebuffer => self.screen.note_binding(values[0] as u32, values[1] as u32),
            Role::GetInteger
                if [glow::DRAW_FRAMEBUFFER_BINDING, glow::READ_FRAMEBUFFER_BINDING].contains(&(values[0] as u32)) =>
            {
                let answer = self.memory.write(values[1], 4)?;
                if *answer == self.screen.name().to_ne_bytes() {
                    answer.fill(0);
                }
            }
            Role::GetError => self.gpu.forget_error(),
            Role::Map if result != 0 => {
                let (buffer, access) =
                    (self.buffer_of(entry, values)?, entry.value(Name::Access, values).unwrap_or(0) as u32);
                let (bytes, is_writable) = match entry.value(Name::Length, values) {
                    Some(length) => (length, access & glow::MAP_WRITE_BIT != 0),
                    None => (self.bytes_of(entry, values)?, access != glow::READ_ONLY),
                };
                // SAFETY: the driver has mapped so many bytes, and every call that ends that is a `Role::Unmap` or a deletion.
                return Ok(unsafe { self.memory.map(buffer.into(), result, bytes, is_writable) });
            }
            // SAFETY: these strings end in a zero, and last as long as the context.
            Role::Text if result != 0 => unsafe {
                let bytes = std::ffi::CStr::from_ptr(result as _).count_bytes() as u64 + 1;
                return Ok(self.memory.map(result | 1 << 63, result, bytes, false));
            },
            Role::Fence if result != 0 => {
                self.syncs.push(result);
                return Ok(self.syncs.len() as u64);
            }
            Role::DeleteFence if values[0] != 0 => self.syncs[values[0] as usize - 1] = 0,
            Role::Compile | Role::Link if self.is_careful => self.check_build(entry.role, values[0] as u32)?,
            _ => {}
        }
        Ok(result)
    }

    /// Those in the array that it takes, or else `single`.
    fn names(&self, entry: &Entry, values: &Values, single: u64) -> Result<Vec<u32>> {
        let Some(count) = entry.value(Name::N, values) else { return Ok(vec![single as u32]) };
        let bytes = self.memory.read(values[entry.last], count.saturating_mul(4))?;
        Ok(bytes.as_chunks().0.iter().map(|name| u32::from_ne_bytes(*name)).collect())
    }

    /// The one that it names, or that is bound to its target.
    fn buffer_of(&self, entry: &Entry, values: &Values) -> Result<u32> {
        let Some(target) = entry.value(Name::Target, values) else { return Ok(values[0] as u32) };
        let binding = self.watch.binding_of(target).context("its target is no buffer's")?;
        // SAFETY: a binding is one value.
        Ok(unsafe { self.gpu.gl().get_parameter_i32(binding) } as u32)
    }

    fn bytes_of(&self, entry: &Entry, values: &Values) -> Result<u64> {
        let (mut bytes, mut arguments) = (0i32, Values::default());
        arguments[..3].copy_from_slice(&[values[0], glow::BUFFER_SIZE.into(), &raw mut bytes as u64]);
        // SAFETY: a size is one value.
        unsafe { entry.size_query.as_ref().context("its size cannot be asked")?.invoke(&arguments) };
        Ok(bytes.max(0) as u64)
    }

    /// C goes on after a shader that failed. Here that ends the case, unless the file [handles](crate::calls::Handles) it.
    fn check_build(&self, role: Role, name: u32) -> Result<()> {
        let (gl, Some(name)) = (self.gpu.gl(), std::num::NonZeroU32::new(name)) else { return Ok(()) };
        let (shader, program, handles) = (glow::NativeShader(name), glow::NativeProgram(name), self.program.handles);
        // SAFETY: the driver has just taken the name, and glow sizes the log.
        unsafe {
            match role {
                Role::Compile if !handles.compiling && !gl.get_shader_compile_status(shader) => {
                    bail!(DidNotCompile(format!(
                        "the shader did not compile:\n{}",
                        gl.get_shader_info_log(shader).trim()
                    )))
                }
                Role::Link if !handles.linking && !gl.get_program_link_status(program) => {
                    bail!(DidNotLink(format!("the program did not link:\n{}", gl.get_program_info_log(program).trim())))
                }
                Role::Make(_) if !handles.linking && !gl.get_program_link_status(program) => {
                    bail!(DidNotCompile(format!(
                        "the shader did not compile:\n{}",
                        gl.get_program_info_log(program).trim()
                    )))
                }
                _ => Ok(()),
            }
        }
    }

    /// As C has them.
    pub fn values_of(&self, Variable { home, scalar, count }: Variable) -> Result<Vec<f64>> {
        let values = match home {
            Home::Register(register) => vec![self.registers[register as usize]],
            Home::Memory(at) => {
                let bytes = self.memory.read(at, count as u64 * scalar.bytes())?;
                bytes.chunks(scalar.bytes() as usize).map(|own| scalar.load(own)).collect()
            }
        };
        Ok(values.into_iter().map(|value| scalar.real(value)).collect())
    }

    /// Deletes what the calls have made, and gives their variables their first values. OpenGL's state stays.
    pub fn restart(&mut self) -> Result<()> {
        self.delete_objects()?;
        self.registers.clone_from(&self.program.registers);
        self.memory.refill(&self.program.arrays);
        self.gpu.check("deleting what the calls made")
    }

    fn delete_objects(&mut self) -> Result<()> {
        self.watch.note_change(0, &[], false);
        self.memory.unmap_all();
        let syncs = self.syncs.drain(..).filter(|sync| *sync != 0).map(|sync| ("glDeleteSync", sync));
        let names =
            self.made.drain().flat_map(|(deleter, names)| names.into_iter().map(move |name| (deleter, name.into())));
        for (deleter, name) in syncs.chain(names) {
            let Ok(entry) = Entry::new(&self.gpu, &REGISTRY.commands[deleter]) else { continue };
            let (mut values, short) = (Values::default(), name as u32);
            values[..2].copy_from_slice(&[if entry.last == 0 { name } else { 1 }, &raw const short as u64]);
            // SAFETY: it takes one name, or a count and an array of them.
            unsafe { entry.invoke(&values) };
        }
        Ok(())
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        _ = self.delete_objects();
        // The driver has to be done with the arrays before they go.
        self.gpu.finish();
        _ = self.gpu.check("");
    }
}
