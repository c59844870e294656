//! The workloads that run a simulation: its passes, its transfers and its drift.

use anyhow::{Result, ensure};

use super::field::{Field, Rule};
use super::simulation::{Design, Simulation};
use crate::gpu::{Compiler, Frame, Rect, Transfer};
use crate::measure::{Case, Check};

/// Left to run, Life thins out and diffusion goes flat, which some GPUs draw faster.
const PASSES_FROM_SEED: usize = 16;
pub const OUTSIDE_RANGE: [f32; 2] = [-0.5, 1.5];

fn loaded(compiler: &mut Compiler, design: Design, field: impl FnOnce() -> Field) -> Result<Simulation> {
    let (mut simulation, field) = (Simulation::new(compiler, design)?, field());
    simulation.load(&field)?;
    // The checks start from the stored seed, so a blank one would pass them all.
    let lost = simulation.read()?.difference(&field, simulation.precision.step());
    ensure!(lost.is_none() || compiler.gpu().is_inspecting(), "after the upload, {}", lost.unwrap_or_default());
    Ok(simulation)
}

fn from_noise(compiler: &mut Compiler, design: Design) -> Result<Simulation> {
    loaded(compiler, design, || Field::noise(design.rule, design.size, design.storage.channels()))
}

fn checked(simulation: &Simulation, fault: Option<String>) -> Check {
    let (Design { size, storage, .. }, precision) = (simulation.design, simulation.precision);
    Check::compared(fault)
        .metric("stored_bits", precision.stored_bits())
        .metric("queried_bits", precision.queried_bits)
        .metric("ramp_levels", precision.levels)
        .metric("mantissa_bits", precision.mantissa_bits)
        .metric("cells", size.as_usizevec2().element_product() * storage.channels())
}

pub struct Passes(Simulation);

impl Passes {
    pub fn new(compiler: &mut Compiler, design: Design) -> Result<Self> {
        from_noise(compiler, design).map(Self)
    }
}

impl Case for Passes {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        if self.0.passes() >= PASSES_FROM_SEED {
            self.0.rewind();
        }
        frame.pass("pass", |pass| self.0.step(pass))
    }

    fn check(&mut self) -> Result<Check> {
        let fault = self.0.fault()?;
        Ok(checked(&self.0, fault))
    }
}

/// Moves a board of Life, which every format holds exactly.
pub struct Transfers {
    simulation: Simulation,
    upload: bool,
    transfer: Transfer,
    bytes: Vec<u8>,
    seed: Field,
}

impl Transfers {
    pub fn new(compiler: &mut Compiler, design: Design, upload: bool) -> Result<Self> {
        let (mut simulation, transfer) = (from_noise(compiler, design)?, design.storage.transfer(compiler.gpu()));
        let (seed, texture) = (simulation.read()?, simulation.front());
        let mut bytes = vec![0; texture.size().as_usizevec2().element_product() * transfer.bytes];
        texture.read_into(transfer, &mut bytes)?;
        // Now `bytes` and the front texture differ, until a transfer makes them the same.
        simulation.advance(1)?;
        Ok(Self { simulation, upload, transfer, bytes, seed })
    }

    fn write(&self) -> Result<()> {
        let texture = self.simulation.front();
        texture.write(Rect::whole(texture.size()), self.transfer, &self.bytes)
    }
}

impl Case for Transfers {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        if self.upload {
            return frame.pass("upload", |_| self.write());
        }
        // Freshly drawn, so that the driver has no copy of its own to answer from.
        self.simulation.rewind();
        frame.untimed_pass("pass", |pass| self.simulation.step(pass))?;
        frame.pass("read back", |_| self.simulation.front().read_into(self.transfer, &mut self.bytes))
    }

    fn check(&mut self) -> Result<Check> {
        let expected = if self.upload {
            self.seed.clone()
        } else {
            // The driver decodes what was read, by way of the other texture.
            self.simulation.advance(1)?;
            self.write()?;
            self.seed.after(Rule::Life)
        };
        let fault = self.simulation.read()?.difference(&expected, 0.0);
        Ok(checked(&self.simulation, fault).metric("transfer_bytes", self.bytes.len()))
    }
}

/// Untimed: diffusion for many passes, beside the same in double precision.
pub struct Drift {
    simulation: Simulation,
    passes: u32,
    kept_outside_range: [f64; 2],
}

impl Drift {
    pub fn new(compiler: &mut Compiler, design: Design, passes: u32) -> Result<Self> {
        let simulation = loaded(compiler, design, || Field::discs(design.size, design.storage.channels()))?;
        Ok(Self { simulation, passes, kept_outside_range: design.storage.keeps_of(compiler, OUTSIDE_RANGE)? })
    }
}

impl Case for Drift {
    fn run(&mut self, _frame: &mut Frame) -> Result<()> {
        Ok(())
    }

    fn check(&mut self) -> Result<Check> {
        let (kept, clamps) = (self.kept_outside_range, self.kept_outside_range == [0.0, 1.0]);
        let is_garbled = !clamps && kept != OUTSIDE_RANGE.map(f64::from);
        let fault = self.simulation.fault()?.or(is_garbled.then(|| format!("{OUTSIDE_RANGE:?} came back as {kept:?}")));
        self.simulation.rewind();
        let exact = (0..self.passes).fold(self.simulation.read()?, |field, _| field.after(Rule::Diffusion));
        let (before, last) = (self.simulation.advance(self.passes - 1)?, self.simulation.advance(1)?);
        Ok(checked(&self.simulation, fault)
            .metric("drift", last.furthest_from(&exact))
            .metric("stalled", before == last)
            .metric("clamps", clamps))
    }
}
