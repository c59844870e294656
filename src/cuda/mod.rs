//! CUDA through its driver and NVRTC, both loaded at run time.
//!
//! A kernel can reach only the device's memory, and runs in a worker process. cudarc panics on a missing library, so
//! [`open`] looks for both first, and nothing else here can be reached without it.
#![allow(unsafe_code)]

mod nvrtc;
#[cfg(test)]
pub mod without_gpu;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use cudarc::driver::sys::{self, CUdevice_attribute, CUevent_flags, CUfunction_attribute};
use cudarc::driver::{
    CudaContext, CudaEvent, CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg, result,
};

use crate::gpu::Gpu;
use crate::kernel::{
    Api, Argument, Built, Driver, ENTRY, Handle, KernelDevice, Launch, Limits, Shape, Usage, same_as_gl,
};

pub const TO_INSTALL: &str = "It needs an NVIDIA GPU with its driver, and NVRTC from CUDA 12 or 13 on the library path \
                              (the CUDA toolkit, or the package libnvrtc12)";

struct Cuda {
    stream: Arc<CudaStream>,
    device: KernelDevice,
    limits: Limits,
    target: String,
}

struct Function {
    function: CudaFunction,
    threads: (u32, u32, u32),
    dynamic_shared_bytes: u32,
    parameters: usize,
}

/// Opens the GPU that `gpu` is, or else the first.
pub fn open(gpu: &Gpu) -> Result<Box<dyn Driver>> {
    // SAFETY: loading NVIDIA's own library.
    ensure!(unsafe { sys::is_culib_present() }, "NVIDIA's driver was not found");
    let (major, minor) = nvrtc::version().context("NVRTC was not found")?;
    let identify = |ordinal| -> Result<_> {
        let device = result::device::get(ordinal)?;
        Ok((result::device::get_name(device)?, Some(bytemuck::cast(result::device::get_uuid(device)?.bytes))))
    };
    let devices = (0..CudaContext::device_count()?).map(identify).collect::<Result<Vec<_>>>()?;
    let same = same_as_gl((&gpu.capabilities().renderer, gpu.device_uuid()), &devices);
    let context = CudaContext::new(same.unwrap_or(0))?;
    let (capability, mut driver) = (context.compute_capability()?, 0);
    // SAFETY: it writes the one number.
    unsafe { sys::cuDriverGetVersion(&raw mut driver) }.result()?;
    let driver = (driver / 1000, driver % 1000 / 10);
    let limit = |attribute| context.attribute(attribute).map(|limit| u64::from(limit.unsigned_abs()));
    Ok(Box::new(Cuda {
        device: KernelDevice {
            api: Api::Cuda,
            name: context.name()?,
            version: format!("NVRTC {major}.{minor}"),
            software: false,
            same_as_gl: same.is_some(),
        },
        limits: Limits {
            workgroup_threads: limit(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            shared_bytes: limit(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            // Kernels index with 32 bits.
            buffer_bytes: (context.total_mem()? as u64 / 2).min(u32::MAX.into()),
        },
        target: nvrtc::target(capability.0 * 10 + capability.1, &nvrtc::architectures()?, (major, minor), driver)?,
        stream: context.default_stream(),
    }))
}

impl Cuda {
    fn mark(&self) -> Result<CudaEvent> {
        Ok(self.stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?)
    }

    fn launch(&self, Launch { kernel, workgroups, arguments }: &Launch) -> Result<()> {
        let Function { function, threads, dynamic_shared_bytes, parameters } = kernel.get();
        nvrtc::require_arguments(*parameters, arguments)?;
        // An edited kernel may take a word for a pointer, so each has the room of one.
        let widened = |argument: &Argument| if let Argument::Word(word) = argument { u64::from(*word) } else { 0 };
        let words: Vec<u64> = arguments.iter().map(widened).collect();
        let mut builder = self.stream.launch_builder(function);
        for (argument, word) in arguments.iter().zip(&words) {
            match argument {
                Argument::Word(_) => builder.arg(word),
                Argument::Buffer(buffer) => builder.arg(buffer.get::<CudaSlice<u8>>()),
            };
        }
        let grid_dim = (workgroups.x, workgroups.y, 1);
        // SAFETY: there is an argument for each parameter, and there is one stream, so nothing runs alongside.
        unsafe {
            builder.launch(LaunchConfig { grid_dim, block_dim: *threads, shared_mem_bytes: *dynamic_shared_bytes })
        }?;
        Ok(())
    }
}

/// cudarc's own calls a function that drivers before CUDA 12.8 lack.
fn elapsed_ms(start: &CudaEvent, end: &CudaEvent) -> Result<f64> {
    type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> sys::CUresult;
    let mut ms = 0.0;
    // SAFETY: that is the function's signature, and both events are alive.
    unsafe {
        let elapsed = sys::culib().get::<Elapsed>(&b"cuEventElapsedTime"[..]).map_err(|error| anyhow!("{error}"))?;
        elapsed(&raw mut ms, start.cu_event(), end.cu_event()).result()?;
    }
    Ok(ms.into())
}

impl Driver for Cuda {
    fn device(&self) -> &KernelDevice {
        &self.device
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn build(&self, source: &str, shape: Shape) -> Result<Built> {
        let compiled = nvrtc::compile(source, &self.target)?;
        let parameters = compiled.parameters();
        let function = self.stream.context().load_module(compiled.image)?.load_function(ENTRY)?;
        let declared = u64::try_from(function.shared_size_bytes()?)?;
        let dynamic_shared_bytes = shape.shared_bytes.saturating_sub(declared) as u32;
        let allowance = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        function.set_attribute(allowance, dynamic_shared_bytes as i32)?;
        let usage = Usage {
            registers: function.num_regs()?.try_into().ok(),
            local_bytes: function.local_size_bytes()?.try_into().ok(),
            shared_bytes: Some(declared.max(shape.shared_bytes)),
        };
        let threads = (shape.threads.x, shape.threads.y, 1);
        let kernel = Handle::new(Function { function, threads, dynamic_shared_bytes, parameters });
        Ok(Built { kernel, usage, log: compiled.log, ptx: Some(compiled.ptx) })
    }

    fn upload(&self, bytes: &[u8]) -> Result<Handle> {
        let buffer = self.stream.clone_htod(bytes)?;
        self.stream.synchronize()?;
        Ok(Handle::new(buffer))
    }

    fn read(&self, buffer: &Handle, bytes: &mut [u8]) -> Result<()> {
        self.stream.memcpy_dtoh(&buffer.get::<CudaSlice<u8>>().slice(..bytes.len()), bytes)?;
        Ok(self.stream.synchronize()?)
    }

    fn run(&self, batches: &[Vec<Launch>]) -> Result<Vec<f64>> {
        let mut marks = vec![self.mark()?];
        for batch in batches {
            batch.iter().try_for_each(|launch| self.launch(launch))?;
            marks.push(self.mark()?);
        }
        self.stream.synchronize().context("running a CUDA kernel")?;
        marks.windows(2).map(|pair| elapsed_ms(&pair[0], &pair[1])).collect()
    }
}
