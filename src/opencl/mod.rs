//! OpenCL 1.2 through the system's loader, which is itself loaded at run time.
//!
//! OpenCL checks the number and sizes of a kernel's arguments. On a processor a kernel can still reach the memory of
//! its process, which is one more reason why cases run in workers.
#![allow(unsafe_code)]

use std::ptr::null;

use anyhow::{Context as _, Result, bail};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::gpu::{DidNotCompile, Gpu, Unsupported};
use crate::kernel::{
    Api, Argument, Built, Driver, ENTRY, Handle, KernelDevice, Launch, Limits, Shape, Usage, same_as_gl,
};

pub const TO_INSTALL: &str = "It needs the loader (the package ocl-icd-libopencl1) and your GPU's OpenCL driver, or \
                              pocl-opencl-icd to run on the processor";

struct OpenCl {
    queue: CommandQueue,
    context: Context,
    device: KernelDevice,
    limits: Limits,
    /// NVIDIA's compiler can report its registers, and its binaries are PTX.
    is_nvidia: bool,
}

struct Function {
    kernel: Kernel,
    threads: [usize; 2],
}

fn has_extension(device: &Device, name: &str) -> bool {
    device.extensions().is_ok_and(|all| all.split_whitespace().any(|extension| extension == name))
}

fn is_gpu(device: &Device) -> bool {
    device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0)
}

/// Opens the GPU that `gpu` is, or else the first GPU, or else any device.
pub fn open(gpu: &Gpu) -> Result<Box<dyn Driver>> {
    let platforms = get_platforms().unwrap_or_default();
    let ids = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let mut devices: Vec<Device> = ids.map(Device::new).collect();
    devices.sort_by_key(|device| !is_gpu(device));
    let identify = |device: &Device| {
        let uuid = has_extension(device, "cl_khr_device_uuid").then(|| device.uuid_khr().ok()).flatten();
        (device.name().unwrap_or_default(), uuid)
    };
    let identities: Vec<_> = devices.iter().filter(|device| is_gpu(device)).map(identify).collect();
    let same = same_as_gl((&gpu.capabilities().renderer, gpu.device_uuid()), &identities);
    let device = devices.get(same.unwrap_or(0)).context("no device was found")?;
    let context = Context::from_device(device)?;
    Ok(Box::new(OpenCl {
        queue: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?,
        context,
        device: KernelDevice {
            api: Api::Opencl,
            name: device.name()?,
            version: format!("{}, driver {}", device.version()?, device.driver_version()?),
            software: !is_gpu(device),
            same_as_gl: same.is_some(),
        },
        limits: Limits {
            workgroup_threads: device.max_work_group_size()? as u64,
            shared_bytes: device.local_mem_size()?,
            // Kernels index with 32 bits.
            buffer_bytes: device.max_mem_alloc_size()?.min(u32::MAX.into()),
        },
        is_nvidia: has_extension(device, "cl_nv_compiler_options"),
    }))
}

impl OpenCl {
    fn launch(&self, Launch { kernel, workgroups, arguments }: &Launch) -> Result<Event> {
        let Function { kernel, threads } = kernel.get();
        let all = [workgroups.x as usize * threads[0], workgroups.y as usize * threads[1]];
        // SAFETY: the buffers are alive, and both sizes have two dimensions.
        let launched = unsafe {
            for (index, argument) in (0..).zip(arguments) {
                let set = match argument {
                    Argument::Word(word) => kernel.set_arg(index, word),
                    Argument::Buffer(buffer) => kernel.set_arg(index, &buffer.get::<Buffer<u8>>().get()),
                };
                set.with_context(|| format!("setting the kernel's parameter {index}"))?;
            }
            self.queue.enqueue_nd_range_kernel(kernel.get(), 2, null(), all.as_ptr(), threads.as_ptr(), &[])
        };
        launched.context("launching an OpenCL kernel")
    }
}

/// From `ptxas info : Used 24 registers, ...`.
fn registers_in(log: &str) -> Option<u64> {
    log.split_once(" registers")?.0.rsplit(' ').next()?.parse().ok()
}

impl Driver for OpenCl {
    fn device(&self) -> &KernelDevice {
        &self.device
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn build(&self, source: &str, shape: Shape) -> Result<Built> {
        let (id, mut program) = (self.context.default_device(), Program::create_from_source(&self.context, source)?);
        let outcome = program.build(&[id], if self.is_nvidia { "-cl-nv-verbose" } else { "" });
        let log = program.get_build_log(id)?.trim().to_owned();
        if let Err(error) = outcome {
            bail!(DidNotCompile(if log.is_empty() { error.to_string() } else { log }));
        }
        let kernel = Kernel::create(&program, ENTRY).with_context(|| format!("there is no kernel `{ENTRY}`"))?;
        let threads = shape.threads.to_array().map(|side| side as usize);
        // NVIDIA reports 256 for every kernel, and runs more.
        let most = kernel.get_work_group_size(id)?;
        if !self.is_nvidia && threads[0] * threads[1] > most {
            bail!(Unsupported(format!("this OpenCL device runs at most {most} threads of this kernel a workgroup")));
        }
        let usage = Usage {
            registers: registers_in(&log),
            // PoCL gives the same number for every kernel.
            local_bytes: kernel.get_private_mem_size(id).ok().filter(|_| !self.device.software),
            shared_bytes: kernel.get_local_mem_size(id).ok(),
        };
        let binary = if self.is_nvidia { program.get_binaries()?.pop() } else { None };
        let ptx = binary.and_then(|binary| Some(String::from_utf8(binary).ok()?.trim_end_matches('\0').to_owned()));
        Ok(Built { kernel: Handle::new(Function { kernel, threads }), usage, log, ptx })
    }

    fn upload(&self, bytes: &[u8]) -> Result<Handle> {
        let (flags, content) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast());
        // SAFETY: with this flag OpenCL only reads the slice, and does so before it returns.
        Ok(Handle::new(unsafe { Buffer::<u8>::create(&self.context, flags, bytes.len(), content) }?))
    }

    fn read(&self, buffer: &Handle, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the read blocks, and writes only the slice.
        unsafe { self.queue.enqueue_read_buffer(buffer.get::<Buffer<u8>>(), CL_BLOCKING, 0, bytes, &[]) }?;
        Ok(())
    }

    fn run(&self, batches: &[Vec<Launch>]) -> Result<Vec<f64>> {
        let submit = |batch: &Vec<Launch>| batch.iter().map(|launch| self.launch(launch)).collect::<Result<Vec<_>>>();
        let events = batches.iter().map(submit).collect::<Result<Vec<_>>>()?;
        self.queue.finish().context("running an OpenCL kernel")?;
        let ms = |events: &Vec<Event>| {
            let (first, last) = events.first().zip(events.last()).context("a batch is empty")?;
            Ok(last.profiling_command_end()?.saturating_sub(first.profiling_command_start()?) as f64 / 1e6)
        };
        events.iter().map(ms).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn registers_are_read_from_the_log() {
        assert_eq!(super::registers_in("ptxas info    : Used 24 registers, used 0 barriers"), Some(24));
        assert_eq!(super::registers_in(""), None);
    }
}
