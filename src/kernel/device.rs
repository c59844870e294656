//! The APIs, and telling whether one's device is the GPU of the OpenGL context.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Api {
    #[default]
    Glsl,
    Cuda,
    Opencl,
}

impl Api {
    pub fn title(self) -> &'static str {
        match self {
            Self::Glsl => "GLSL",
            Self::Cuda => "CUDA",
            Self::Opencl => "OpenCL",
        }
    }
}

/// Where a CUDA or OpenCL case ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelDevice {
    pub api: Api,
    pub name: String,
    pub version: String,
    /// The processor stands in for a GPU.
    pub software: bool,
    /// Whether it is the very GPU that OpenGL ran on.
    pub same_as_gl: bool,
}

impl KernelDevice {
    /// Whether two cases' times come from one device. `None` is OpenGL's.
    pub fn is_shared(one: Option<&Self>, other: Option<&Self>) -> bool {
        match (one, other) {
            (Some(one), Some(other)) if one.api == other.api => one.name == other.name,
            _ => one.into_iter().chain(other).all(|device| device.same_as_gl),
        }
    }
}

/// Which of an API's devices is OpenGL's. Each is a name and perhaps a UUID; a name decides only where a UUID is
/// missing and no other device has that name.
pub fn same_as_gl(gl: (&str, Option<[u8; 16]>), devices: &[(String, Option<[u8; 16]>)]) -> Option<usize> {
    let (renderer, gl_uuid) = gl;
    let matches = |(name, uuid): &(String, Option<[u8; 16]>)| match gl_uuid.zip(*uuid) {
        Some((one, other)) => one == other,
        None => model(renderer) == model(name),
    };
    let first = devices.iter().position(matches)?;
    (!devices[first + 1..].iter().any(matches)).then_some(first)
}

/// A device's name without what drivers add to it: trade marks, `Mesa`, NVIDIA's `/PCIe/SSE2` and details in brackets.
fn model(name: &str) -> String {
    let name = name.to_lowercase().replace("(r)", " ").replace("(tm)", " ");
    let words = name.split(['/', '(', '[']).next().unwrap_or_default().split_whitespace();
    Vec::from_iter(words.skip_while(|word| ["mesa", "dri"].contains(word))).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_uuid_picks_the_gpu_and_a_name_only_if_it_is_unique() {
        let twins = [("RTX 4070".to_owned(), Some([1; 16])), ("RTX 4070".to_owned(), Some([2; 16]))];
        assert_eq!(same_as_gl(("RTX 4070/PCIe/SSE2", Some([2; 16])), &twins), Some(1));
        assert_eq!(same_as_gl(("RTX 4070/PCIe/SSE2", Some([3; 16])), &twins[..1]), None);
        assert_eq!(same_as_gl(("RTX 4070/PCIe/SSE2", None), &twins), None);
        assert_eq!(same_as_gl(("RTX 4070/PCIe/SSE2", None), &twins[..1]), Some(0));
        assert_eq!(same_as_gl(("RTX 4070 Ti/PCIe/SSE2", None), &twins[..1]), None);
    }

    #[test]
    fn intels_names_match_whatever_surrounds_them() {
        for (renderer, opencl, expected) in [
            ("Mesa Intel(R) UHD Graphics 620 (KBL GT2)", "Intel(R) UHD Graphics 620 [0x5917]", Some(0)),
            ("Mesa DRI Intel(R) HD Graphics 530 (SKL GT2)", "Intel(R) HD Graphics 530", Some(0)),
            ("Intel(R) Arc(TM) A770 Graphics", "Intel(R) Arc(TM) A770 Graphics", Some(0)),
            ("Mesa Intel(R) UHD Graphics 770 (ADL-S GT1)", "Intel(R) Arc(TM) A770 Graphics", None),
        ] {
            assert_eq!(same_as_gl((renderer, None), &[(opencl.into(), None)]), expected, "{renderer}");
        }
    }
}
