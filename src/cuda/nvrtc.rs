//! Compiling CUDA C++, which needs no GPU.

use std::ffi::{CString, c_char};

use anyhow::{Result, bail, ensure};
use cudarc::nvrtc::sys;
use cudarc::nvrtc::{Ptx, result};

use crate::gpu::DidNotCompile;
use crate::kernel::{Argument, ENTRY};

pub struct Compiled {
    pub image: Ptx,
    pub ptx: String,
    pub log: String,
}

impl Compiled {
    pub fn parameters(&self) -> usize {
        (0..).take_while(|index| self.ptx.contains(&format!("{ENTRY}_param_{index}"))).count()
    }
}

pub fn require_arguments(parameters: usize, arguments: &[Argument]) -> Result<()> {
    ensure!(parameters == arguments.len(), "the kernel has {parameters} parameters, not {}", arguments.len());
    Ok(())
}

/// `None` if the library is missing, in which case nothing else here may be called.
pub fn version() -> Option<(i32, i32)> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: loading NVIDIA's own library, which then writes the two numbers.
    let found =
        unsafe { sys::is_culib_present() && sys::nvrtcVersion(&raw mut major, &raw mut minor).result().is_ok() };
    found.then_some((major, minor))
}

/// The compute capabilities that it compiles for, such as 75 for 7.5.
pub fn architectures() -> Result<Vec<i32>> {
    let mut count = 0;
    // SAFETY: the list gets as much room as NVRTC asks for.
    unsafe {
        sys::nvrtcGetNumSupportedArchs(&raw mut count).result()?;
        let mut all = vec![0; count.try_into()?];
        sys::nvrtcGetSupportedArchs(all.as_mut_ptr()).result()?;
        Ok(all)
    }
}

/// What to compile for: machine code where NVRTC knows the GPU, and PTX for a newer one. A driver takes machine code from
/// any NVRTC up to its own major version, and PTX only from one that is no newer than itself.
pub fn target(gpu: i32, known: &[i32], nvrtc: (i32, i32), driver: (i32, i32)) -> Result<String> {
    let name = format!("NVRTC {}.{}", nvrtc.0, nvrtc.1);
    let Some(&nearest) = known.iter().filter(|&&known| known <= gpu).max() else {
        bail!(
            "{name} no longer compiles for this GPU, of compute capability {}.{}; an older NVRTC does",
            gpu / 10,
            gpu % 10
        );
    };
    let is_known = nearest == gpu;
    ensure!(
        if is_known { nvrtc.0 <= driver.0 } else { nvrtc <= driver },
        "{name} is too new for this driver, which has CUDA {}.{}",
        driver.0,
        driver.1
    );
    Ok(format!("{}_{nearest}", if is_known { "sm" } else { "compute" }))
}

pub fn compile(source: &str, target: &str) -> Result<Compiled> {
    let Ok(source) = CString::new(source) else { bail!(DidNotCompile("the kernel holds a NUL character".into())) };
    let program = Program(result::create_program(&source, None)?);
    // SAFETY: the program is alive, and the machine code gets as much room as NVRTC asks for.
    unsafe {
        let outcome = result::compile_program(program.0, &[format!("--gpu-architecture={target}")]);
        let log = text(&result::get_program_log(program.0)?);
        if let Err(error) = outcome {
            bail!(DidNotCompile(if log.is_empty() { error.to_string() } else { log }));
        }
        let (ptx, mut size) = (text(&result::get_ptx(program.0)?), 0);
        sys::nvrtcGetCUBINSize(program.0, &raw mut size).result()?;
        if size == 0 {
            return Ok(Compiled { image: Ptx::from_src(&ptx), ptx, log });
        }
        let mut code = vec![0u8; size];
        sys::nvrtcGetCUBIN(program.0, code.as_mut_ptr().cast()).result()?;
        Ok(Compiled { image: Ptx::from_binary(code), ptx, log })
    }
}

struct Program(sys::nvrtcProgram);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this is the program's only owner.
        let _ = unsafe { result::destroy_program(self.0) };
    }
}

fn text(characters: &[c_char]) -> String {
    String::from_utf8_lossy(bytemuck::cast_slice(characters)).trim_end_matches(['\0', '\n']).to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_target_is_one_that_the_gpu_and_its_driver_run() {
        let target =
            |gpu, nvrtc, driver| super::target(gpu, &[75, 80, 90], nvrtc, driver).map_err(|error| error.to_string());
        assert_eq!(target(90, (13, 1), (13, 0)).unwrap(), "sm_90");
        assert_eq!(target(120, (12, 4), (13, 0)).unwrap(), "compute_90");
        assert!(target(61, (13, 0), (13, 0)).unwrap_err().contains("compute capability 6.1"));
        assert!(target(90, (13, 0), (12, 8)).unwrap_err().contains("too new for this driver"));
        assert!(target(120, (12, 9), (12, 8)).unwrap_err().contains("too new for this driver"));
    }
}
