//! Confirms, in the assembly that NVIDIA's driver shows, that what a case is about survived optimisation.

use crate::measure::{Check, Metric};

/// What a kernel's assembly has to hold.
#[derive(Default)]
pub struct Expected {
    /// Each instruction, with the fewest times that it occurs. Zero means that it must not occur.
    pub instructions: Vec<(&'static str, usize)>,
    pub shared_bytes: u64,
}

impl Expected {
    pub fn metric() -> Metric {
        Metric::new("in_assembly", "", "What the driver's assembly shows of the accesses under test")
    }

    /// Notes what is there, and takes the case out of the ranking if something is amiss.
    pub fn confirm(&self, assembly: Option<&str>, check: Check) -> Check {
        let Some(assembly) = assembly else { return check };
        let lines = || assembly.lines().map(|line| line.trim_start().split(['.', ' ', ';']));
        let count = |name: &str| lines().filter_map(|mut words| words.next()).filter(|word| *word == name).count();
        let declared = lines().find_map(|mut words| words.find(|word| *word == "SHARED_MEMORY").and(words.next()));
        let shared_bytes = declared.and_then(|bytes| bytes.parse().ok()).unwrap_or(0u64);

        let found = self.instructions.iter().map(|(name, _)| format!("{} {name}, ", count(name)));
        let found = format!("{}{shared_bytes} shared bytes", found.collect::<String>());
        let holds = |&(name, fewest): &(&str, usize)| count(name) >= fewest && (fewest > 0 || count(name) == 0);
        let intact = self.instructions.iter().all(holds) && shared_bytes >= self.shared_bytes;
        let unranked = (!intact).then(|| format!("the driver compiled something other than what is tested: {found}"));
        Check { unranked, ..check }.metric("in_assembly", found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_access_a_stray_atomic_or_a_shrunken_array_unranks_the_case() {
        let expected = Expected { instructions: vec![("LDS", 2), ("ATOMS", 0)], shared_bytes: 4096 };
        let intact = "SHARED_MEMORY 4096;\nLDS.U32 R0.x, shared_mem[R0.x];\nLDS.U32 R1.x, shared_mem[R0.x + 4];\n";
        let check = expected.confirm(Some(intact), Check::default());
        assert_eq!(check.unranked, None);
        assert_eq!(check.metrics["in_assembly"], "2 LDS, 0 ATOMS, 4096 shared bytes");
        for changed in [intact.replacen("LDS", "MOV", 1), intact.replace("4096", "1600"), format!("{intact}ATOMS.OR;")]
        {
            assert!(expected.confirm(Some(&changed), Check::default()).unranked.is_some(), "{changed}");
        }
        assert_eq!(expected.confirm(None, Check::default()).unranked, None);
    }
}
