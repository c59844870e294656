//! Seeded damage, for the tests of every parser.

pub mod skip;

const HOSTILE: [&str; 10] = ["0", "-1", "7", "4294967295", "9223372036854775807", "1e308", "nan", "é", "/", "\\\n"];

/// Each with its seed. `VITRO_MUTATIONS` says how many.
pub fn damaged_copies(original: &[u8]) -> impl Iterator<Item = (u64, Vec<u8>)> {
    let digits: Vec<usize> = (0..original.len()).filter(|&at| original[at].is_ascii_digit()).collect();
    let rounds = std::env::var("VITRO_MUTATIONS").map_or(400, |rounds| rounds.parse().unwrap());
    (0..rounds).map(move |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bytes = original.to_vec();
        let at = rng.usize(..bytes.len());
        match (seed % 6, rng.choice(&digits)) {
            (0, _) => bytes.truncate(at),
            (1, _) => drop(bytes.drain(at..bytes.len().min(at + rng.usize(1..12)))),
            (2, Some(&at)) => bytes[at] = rng.digit(10) as u8,
            (3 | 4, Some(&at)) => drop(bytes.splice(at..=at, rng.choice(HOSTILE).unwrap().bytes())),
            _ => bytes[at] = rng.u8(..),
        }
        (seed, bytes)
    })
}
