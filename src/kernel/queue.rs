//! A case's kernels, memory and named passes.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::Pod;
use glam::UVec2;

use super::{Argument, Driver, Handle, KernelDevice, Launch, Shape, Usage};
use crate::gpu::{Compiler, Defines, PassTimes, ShaderListing, ShaderSource, Unsupported};

/// Launches are kept until [`Self::finish`] or a read, and then submitted in one go, so that recording them is no part
/// of their time.
#[derive(Clone)]
pub struct Queue {
    driver: &'static dyn Driver,
    pending: Rc<RefCell<Pending>>,
}

#[derive(Default)]
struct Pending {
    names: Vec<&'static str>,
    batches: Vec<Vec<Launch>>,
}

pub struct Kernel {
    handle: Handle,
    threads: UVec2,
    pub usage: Usage,
    pub ptx: Option<String>,
}

pub struct Memory {
    handle: Handle,
    bytes: usize,
}

impl Argument {
    /// Every kernel takes its buffers first.
    pub fn list(buffers: &[&Memory], words: &[u32]) -> Vec<Self> {
        let buffers = buffers.iter().map(|memory| Self::Buffer(memory.handle.clone()));
        buffers.chain(words.iter().copied().map(Self::Word)).collect()
    }
}

impl Kernel {
    /// The workgroups that cover so many threads.
    pub fn covering(&self, threads: UVec2) -> UVec2 {
        (threads + self.threads - 1) / self.threads
    }
}

impl Queue {
    pub fn new(driver: &'static dyn Driver) -> Self {
        Self { driver, pending: Rc::default() }
    }

    pub fn device(&self) -> &'static KernelDevice {
        self.driver.device()
    }

    /// Builds a file, which also gets the workgroup's `COLUMNS` and `ROWS` as defines, and has `compiler` list it.
    pub fn kernel(&self, compiler: &mut Compiler, path: &str, defines: &Defines, shape: Shape) -> Result<Kernel> {
        let (limits, threads) = (self.driver.limits(), shape.threads.as_u64vec2().element_product());
        self.require("a workgroup", threads, "threads", limits.workgroup_threads)?;
        self.require("a workgroup", shape.shared_bytes, "bytes of shared memory", limits.shared_bytes)?;
        let defines = defines.clone().with("COLUMNS", shape.threads.x).with("ROWS", shape.threads.y);
        let ((label, text), started) = (compiler.c_source(path, &defines)?, Instant::now());
        let built = self.driver.build(&text, shape)?;
        compiler.list(ShaderListing {
            label,
            compile_ms: started.elapsed().as_secs_f64() * 1e3,
            sources: vec![ShaderSource { stage: self.device().api.to_string(), text }],
            assembly: built.ptx.as_ref().map(|ptx| heading(built.usage, &built.log) + ptx),
            ..ShaderListing::default()
        });
        Ok(Kernel { handle: built.kernel, threads: shape.threads, usage: built.usage, ptx: built.ptx })
    }

    fn require(&self, what: &str, needed: u64, unit: &str, limit: u64) -> Result<()> {
        if needed > limit {
            let api = self.device().api.title();
            bail!(Unsupported(format!("{what} would take {needed} {unit}; this {api} device's limit is {limit}")));
        }
        Ok(())
    }

    pub fn upload<T: Pod>(&self, label: &str, values: &[T]) -> Result<Memory> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.require(label, bytes.len() as u64, "bytes", self.driver.limits().buffer_bytes)?;
        // Neither API has empty buffers.
        let handle = self.driver.upload(if bytes.is_empty() { &[0; 4] } else { bytes });
        Ok(Memory { handle: handle.with_context(|| format!("allocating {label}"))?, bytes: bytes.len() })
    }

    pub fn filled(&self, label: &str, words: u64, word: u32) -> Result<Memory> {
        self.padded(label, &[], words, word)
    }

    /// `content`, and then `word` up to a length of `words`.
    pub fn padded(&self, label: &str, content: &[u32], words: u64, word: u32) -> Result<Memory> {
        self.require(label, words * 4, "bytes", self.driver.limits().buffer_bytes)?;
        let mut all = vec![word; words as usize];
        all[..content.len()].copy_from_slice(content);
        self.upload(label, &all)
    }

    /// Launches of one name in a row share one timed interval.
    pub fn launch(&self, name: &'static str, kernel: &Kernel, workgroups: UVec2, arguments: &[Argument]) {
        let pending = &mut *self.pending.borrow_mut();
        let launch = Launch { kernel: kernel.handle.clone(), workgroups, arguments: arguments.to_vec() };
        match pending.batches.last_mut().filter(|_| pending.names.last() == Some(&name)) {
            Some(batch) => batch.push(launch),
            None => {
                pending.names.push(name);
                pending.batches.push(vec![launch]);
            }
        }
    }

    /// Runs what has been launched, and gives the time of each name.
    pub fn finish(&self) -> Result<PassTimes> {
        let (Pending { names, batches }, mut times) = (self.pending.take(), PassTimes::new());
        for (name, ms) in names.into_iter().zip(self.driver.run(&batches)?) {
            *times.entry(name.into()).or_default() += ms;
        }
        Ok(times)
    }

    /// The first `count` values, after all that has been launched.
    pub fn read<T: Pod>(&self, memory: &Memory, count: usize) -> Result<Vec<T>> {
        ensure!(count * size_of::<T>() <= memory.bytes, "a read reaches past the end of its buffer");
        self.finish()?;
        let mut values = vec![T::zeroed(); count];
        if count > 0 {
            self.driver.read(&memory.handle, bytemuck::cast_slice_mut(&mut values))?;
        }
        Ok(values)
    }
}

/// What the compiler said, as comments above its assembly.
fn heading(usage: Usage, log: &str) -> String {
    let figures = [
        (usage.registers, "registers a thread"),
        (usage.local_bytes, "bytes of local memory a thread"),
        (usage.shared_bytes, "bytes of shared memory a workgroup"),
    ];
    let figures = figures.into_iter().filter_map(|(count, what)| Some(format!("{} {what}", count?)));
    let said = log.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned);
    figures.chain(said).map(|line| format!("// {line}\n")).collect()
}
