//! The kinds of context that a user's file can ask for.

use glutin::context::{ContextApi, GlProfile, Version};

/// Highest first, because some drivers give exactly the version asked for.
const VERSIONS: [(u8, u8); 11] =
    [(4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 3), (3, 0), (2, 1), (2, 0)];

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Profile {
    /// The best that there is, which on an old device is no core profile.
    #[default]
    Core,
    Compatibility,
    #[strum(serialize = "gl-2.1")]
    Gl21,
    #[strum(serialize = "gles-2.0")]
    Gles20,
    #[strum(serialize = "gles-3.0")]
    Gles30,
    #[strum(serialize = "gles-3.1")]
    Gles31,
    #[strum(serialize = "gles-3.2")]
    Gles32,
}

impl Profile {
    /// The version that it names. A driver may give a later one.
    pub fn version(self) -> Option<(u8, u8)> {
        match self {
            Self::Core | Self::Compatibility => None,
            Self::Gl21 => Some((2, 1)),
            Self::Gles20 => Some((2, 0)),
            Self::Gles30 => Some((3, 0)),
            Self::Gles31 => Some((3, 1)),
            Self::Gles32 => Some((3, 2)),
        }
    }

    /// As the registry calls it.
    pub fn api(self) -> &'static str {
        match self {
            Self::Core => "core",
            Self::Compatibility | Self::Gl21 => "compatibility",
            _ => "gles2",
        }
    }

    pub fn is_embedded(self) -> bool {
        self.api() == "gles2"
    }

    /// What to ask a driver for, best first.
    pub(super) fn requests(self) -> impl Iterator<Item = (ContextApi, GlProfile)> {
        self.version().map_or(VERSIONS.into(), |own| vec![own]).into_iter().map(move |(major, minor)| {
            let version = Some(Version::new(major, minor));
            let api = if self.is_embedded() { ContextApi::Gles(version) } else { ContextApi::OpenGl(version) };
            (
                api,
                if self == Self::Core && (major, minor) >= (3, 2) { GlProfile::Core } else { GlProfile::Compatibility },
            )
        })
    }
}
