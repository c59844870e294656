//! How far OpenGL reaches through each pointer: by the registry where that tells, and else by one table. What neither
//! covers is refused.

use anyhow::{Context, Result, ensure};

use super::Command;

/// They load native code, take what belongs to the system, keep a pointer for later, read arrays that no draw checks, or
/// take more than the registry says.
const BARRED: &str = "glProgramBinary|glImport|glVDPAU|glFeedbackBuffer|glSelectBuffer|glInstrumentsBuffer|glPixelDataRange|\
    glVertexArrayRange|glTextureRange|glArrayElement|glLockArrays|glVertexAttribs|glProgramBufferParameters|StreamAttribs";
const ATTRIBUTES: &str = "glVertexAttribPointer|glVertexAttribIPointer|glVertexAttribLPointer|glVertexPointer|glNormalPointer|\
    glColorPointer|glSecondaryColorPointer|glTexCoordPointer|glFogCoordPointer|glIndexPointer|glEdgeFlagPointer";
const PIXELS: &str =
    "glTexImage|glTexSubImage|glTextureImage|glTextureSubImage|glDrawPixels|glReadPixels|glGetTexImage";
/// Lengths that the registry lacks: words in the command's name, parameters, and the length as the registry would put it.
const LENGTHS: [(&str, &str, &str); 8] = [
    ("NamedBufferData|NamedBufferSubData", "data", "size"),
    ("VertexArrayVertexBuffers", "buffers offsets strides", "count"),
    ("MultiDrawArrays|MultiDrawElements", "first count basevertex", "drawcount"),
    ("MultiDrawArrays|MultiDrawElements", "first count basevertex", "primcount"),
    ("GetUniformIndices", "uniformNames uniformIndices", "uniformCount"),
    ("ViewportArray|ScissorArray", "v", "count*4"),
    ("DepthRangeArray", "v", "count*2"),
    ("SpecializeShader", "pConstantIndex pConstantValue", "numSpecializationConstants"),
];

/// So many bytes, times the value of the parameter at this place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length(pub u64, pub Option<usize>);

/// What a parameter takes. Each `usize` is the place of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    Number,
    Sync,
    /// A framebuffer, where 0 is the screen.
    Framebuffer,
    /// One of a framebuffer's buffers, for which a window has other names.
    Attachment(Whose),
    Attachments {
        whose: Whose,
        count: usize,
    },
    Values {
        length: Length,
        /// It may be NULL if that one is, which may be itself.
        null_with: Option<usize>,
    },
    /// It ends in a zero, or at its length.
    Text {
        length: Option<usize>,
    },
    Texts {
        count: usize,
        lengths: Option<usize>,
    },
    /// As many values of so many bytes as the setting of this name has.
    Setting {
        name: usize,
        bytes: u64,
    },
    /// Room for whatever `glGet` answers.
    Answer,
    /// In an array or in the bound pixel buffer. The call may state a length too.
    Pixels {
        length: Option<Length>,
    },
    /// To clear to.
    Texel,
    Attribute,
    Indices,
    /// For each of several draws, an offset into the buffer of indices.
    Offsets {
        count: usize,
    },
    Indirect,
}

/// Which framebuffer a call is about: that in its first parameter, that bound there, or else one of the two bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whose {
    Named,
    Target,
    Drawn,
    Read,
}

impl Takes {
    pub fn of(command: &Command) -> Result<Vec<Self>> {
        let name = command.name;
        let is_mapping = name.starts_with("glMapBuffer") || name.starts_with("glMapNamedBuffer");
        let gives_pointer = command.result.stars > 0 || command.result.kind == "handle";
        let is_barred = command.has(BARRED) || gives_pointer && !is_mapping && !command.has("glGetString");
        ensure!(!is_barred, "`{name}` is refused, since it could reach outside the calls' own memory");
        let checked = |place: usize| {
            let own = command.parameters[place].name;
            Self::at(command, place)
                .with_context(|| format!("`{name}` is refused, since vitro cannot check its pointer `{own}`"))
        };
        (0..command.parameters.len()).map(checked).collect()
    }

    fn at(command: &Command, place: usize) -> Option<Self> {
        let (own, place_of) = (&command.parameters[place], |name| command.place_of(&[name]));
        let (is_last, is_void) = (place + 1 == command.parameters.len(), own.kind == "void");
        let (is_text, has_format) =
            (own.declared.contains("GLchar"), place_of("format").and(place_of("type")).is_some());
        let size = command.place_of(&["imageSize", "bufSize"]).map(|place| Length(1, Some(place)));
        let is_draw = command.has("glDraw|glMultiDraw");
        let whose = match command.parameters[0].name {
            "framebuffer" => Whose::Named,
            "target" => Whose::Target,
            _ if command.has("Read") => Whose::Read,
            _ => Whose::Drawn,
        };
        Some(match (own.stars, own.name) {
            _ if own.kind == "handle" => return None,
            (0, _) if own.kind == "sync" => Self::Sync,
            (0, "framebuffer" | "readFramebuffer" | "drawFramebuffer") if !command.has("glIs") => Self::Framebuffer,
            (0, "buf" | "src" | "mode") if command.has("DrawBuffer|ReadBuffer") => Self::Attachment(whose),
            (0, "attachment") => Self::Attachment(whose),
            (1, "bufs" | "attachments") => {
                Self::Attachments { whose, count: command.place_of(&["n", "numAttachments"])? }
            }
            // People give its length in bytes, and it has one value.
            (1, "values") if command.has("glGetSynciv") => Self::Answer,
            (0, _) => Self::Number,
            (1, "pointer") if command.has(ATTRIBUTES) && is_void && !command.has("NV|ATI|INTEL|IBM") => Self::Attribute,
            _ if command.has("Pointer") => return None,
            (1, "indices") if is_draw => place_of("count").and(place_of("type")).and(Some(Self::Indices))?,
            (2, "indices") if is_draw => Self::Offsets { count: command.place_of(&["drawcount", "primcount"])? },
            (1, "indirect") if is_draw => Self::Indirect,
            (1, _) if is_void && size.is_some() && command.has("Image|Pixels") => Self::Pixels { length: size },
            (1, _) if is_void && has_format && command.has(PIXELS) && !command.has("SGIS") => {
                Self::Pixels { length: None }
            }
            (1, "data") if has_format && command.has("glClear") => Self::Texel,
            (2, _) if is_text && own.is_read_only() => {
                Self::Texts { count: length(command, place)?.1?, lengths: place_of("length") }
            }
            (1, _) if is_text && own.is_read_only() => {
                Self::Text { length: length(command, place).and_then(|own| own.1).or(place_of("length")) }
            }
            (2.., _) => return None,
            // Where the registry gives these a fixed length, it holds for only some of the questions.
            _ if command.has("glGet")
                && is_last
                && !own.is_read_only()
                && !is_void
                && !is_text
                && length(command, place).is_none_or(|own| own.1.is_none()) =>
            {
                Self::Answer
            }
            _ if let Some(length) = length(command, place) => {
                let first = command.parameters.iter().position(|own| own.stars > 0);
                let is_optional = command.has("BufferData|BufferStorage") || own.name == "length";
                let unbinds = command.has("glBind|VertexBuffers");
                Self::Values { length, null_with: if unbinds { first } else { is_optional.then_some(place) } }
            }
            _ if !is_last || is_void || !own.is_read_only() => return None,
            _ if command.has("glClear") => Self::Setting { name: place_of("buffer")?, bytes: 4 },
            _ => Self::Setting {
                name: place_of("pname").filter(|_| command.parameters.len() <= 3)?,
                bytes: super::Scalar::named(own.kind).bytes(),
            },
        })
    }
}

fn length(command: &Command, place: usize) -> Option<Length> {
    let own = &command.parameters[place];
    let listed =
        LENGTHS.iter().filter(|(words, names, _)| command.has(words) && names.split(' ').any(|name| name == own.name));
    [own.length].into_iter().chain(listed.map(|(.., length)| *length)).find_map(|text| {
        let mut length = Length(super::Scalar::named(own.kind).bytes(), None);
        for factor in text.split('*') {
            match factor.parse::<u64>() {
                Ok(number) => length.0 *= number,
                Err(_) => length.1 = Some(command.place_of(&[factor]).filter(|at| command.parameters[*at].stars == 0)?),
            }
        }
        Some(length)
    })
}
