//! Compiling CUDA C++, which needs no GPU.

use std::ffi::{CString, c_char};

use anyhow::{Result, bail, ensure};
use cudarc::nvrtc::sys::{self, nvrtcResult};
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

/// To machine code, since a driver refuses PTX from a newer NVRTC. A GPU that NVRTC does not know gets PTX.
pub fn compile(source: &str, (major, minor): (i32, i32)) -> Result<Compiled> {
    let Ok(source) = CString::new(source) else { bail!(DidNotCompile("the kernel holds a NUL character".into())) };
    let attempt = |options: &[&str]| -> Result<Option<Compiled>> {
        let program = Program(result::create_program(&source, None)?);
        // SAFETY: the program is alive, and the machine code gets as much room as NVRTC asks for.
        unsafe {
            let outcome = result::compile_program(program.0, options);
            let log = text(&result::get_program_log(program.0)?);
            match outcome {
                Err(error) if error.0 == nvrtcResult::NVRTC_ERROR_INVALID_OPTION => return Ok(None),
                Err(error) => bail!(DidNotCompile(if log.is_empty() { error.to_string() } else { log })),
                Ok(()) => {}
            }
            let (ptx, mut size) = (text(&result::get_ptx(program.0)?), 0);
            sys::nvrtcGetCUBINSize(program.0, &raw mut size).result()?;
            if size == 0 {
                return Ok(Some(Compiled { image: Ptx::from_src(&ptx), ptx, log }));
            }
            let mut code = vec![0u8; size];
            sys::nvrtcGetCUBIN(program.0, code.as_mut_ptr().cast()).result()?;
            Ok(Some(Compiled { image: Ptx::from_binary(code), ptx, log }))
        }
    };
    for options in [&[format!("--gpu-architecture=sm_{major}{minor}").as_str()][..], &[]] {
        if let Some(compiled) = attempt(options)? {
            return Ok(compiled);
        }
    }
    bail!("NVRTC refuses its own default options")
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
