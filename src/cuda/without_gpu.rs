//! For tests: a driver that compiles with NVRTC and counts arguments, but runs nothing.

use anyhow::Result;

use super::nvrtc;
use crate::kernel::{Api, Built, Driver, Handle, KernelDevice, Launch, Limits, Shape, Usage};

struct CompileOnly(KernelDevice);

/// `None` without NVRTC.
pub fn open() -> Option<Box<dyn Driver>> {
    nvrtc::version()?;
    Some(Box::new(CompileOnly(KernelDevice { api: Api::Cuda, ..KernelDevice::default() })))
}

impl Driver for CompileOnly {
    fn device(&self) -> &KernelDevice {
        &self.0
    }

    fn limits(&self) -> Limits {
        Limits { workgroup_threads: 1024, shared_bytes: 99 << 10, buffer_bytes: 1 << 30 }
    }

    fn build(&self, source: &str, _shape: Shape) -> Result<Built> {
        let compiled = nvrtc::compile(source, "sm_86")?;
        assert_eq!(compiled.log, "", "a kernel compiles with warnings");
        let kernel = Handle::new(compiled.parameters());
        Ok(Built { kernel, usage: Usage::default(), log: compiled.log, ptx: Some(compiled.ptx) })
    }

    fn upload(&self, bytes: &[u8]) -> Result<Handle> {
        Ok(Handle::new(bytes.to_vec()))
    }

    fn read(&self, buffer: &Handle, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&buffer.get::<Vec<u8>>()[..bytes.len()]);
        Ok(())
    }

    fn run(&self, batches: &[Vec<Launch>]) -> Result<Vec<f64>> {
        for launch in batches.iter().flatten() {
            nvrtc::require_arguments(*launch.kernel.get(), &launch.arguments)?;
        }
        Ok(vec![0.0; batches.len()])
    }
}
