//! One of the driver's functions, with all that the interpreter needs to know of it looked up beforehand.

use anyhow::Result;
use strum::VariantArray;

use crate::calls::{Command, REGISTRY, Scalar, Takes};
use crate::gpu::{Gpu, Unsupported};

/// Calls that can change where a later one finds its vertices, indices or pixels.
const BINDERS: &str = "BindBuffer|VertexBuffer|ElementBuffer|Array|Pointer|Format|Binding|Divisor|PixelStore|Client|Enable|\
    Disable|DeleteBuffers|GenBuffers|CreateBuffers|CallList|PopAttrib";
/// Of those, the ones whose arguments do not say what they leave.
const UNREPEATABLE: &str = "Delete|Gen|Create|Push|Pop|List|Buffers";

type Address = *const std::ffi::c_void;
/// No function takes more.
pub(super) type Values = [u64; 20];
type Invoker = unsafe fn(Address, &Values) -> u64;

pub(super) struct Entry {
    pub name: &'static str,
    pub address: Address,
    invoker: Invoker,
    pub result: Scalar,
    pub role: Role,
    /// If it does: whether the same arguments always leave the same.
    pub changes_bindings: Option<bool>,
    /// Whether its arguments and its result pass as they are.
    pub is_plain: bool,
    /// The place of its last parameter.
    pub last: usize,
    places: [Option<u8>; Name::VARIANTS.len()],
    /// For one that needs the size of its buffer or texture.
    pub size_query: Option<Box<Entry>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Other,
    Draw,
    Begin,
    End,
    Map,
    Unmap,
    Text,
    Fence,
    DeleteFence,
    /// Both with the function that deletes such objects.
    Make(&'static str),
    Delete(&'static str),
    Compile,
    Link,
    PixelStore,
    BindFramebuffer,
    GetInteger,
    GetError,
}

/// The registry's names for parameters.
#[derive(Clone, Copy, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Name {
    Access,
    BaseVertex,
    Count,
    Depth,
    End,
    First,
    Format,
    Height,
    Indices,
    Length,
    N,
    Size,
    Stride,
    Target,
    Type,
    Width,
    /// Of a draw that is several, or whose counts are in a buffer.
    DrawCount,
}

impl Entry {
    pub fn new(gpu: &Gpu, command: &'static Command) -> Result<Self> {
        let (name, capabilities) = (command.name, gpu.capabilities());
        let lacking = || {
            let ways = Vec::from_iter(command.providers(capabilities.profile.api()).take(3));
            let ways = match ways.is_empty() {
                false => format!("; it comes with {}", ways.join(" or ")),
                true if command.providers("compatibility").next().is_some() => {
                    "; try --set context=compatibility".into()
                }
                true => "; try --set context=gles-3.2".into(),
            };
            Unsupported(format!("this `{}` context lacks {name}{ways}", capabilities.profile))
        };
        let is_offered = command.providers(capabilities.profile.api()).any(|own| capabilities.offers(own));
        let address =
            Some(gpu.address_of(name)).filter(|address| is_offered && !address.is_null()).ok_or_else(lacking)?;
        let (role, takes) = (role_of(command), Takes::of(command)?);
        let is_binder = role != Role::Draw && command.has(BINDERS) && !command.has("glGet|glIs");
        let size_query = match (role, command.has("Named")) {
            _ if name == "glGetTexImage" => Some("glGetTexLevelParameteriv"),
            (Role::Map, _) if command.has("Range") => None,
            (Role::Map, true) if name.ends_with("EXT") => Some("glGetNamedBufferParameterivEXT"),
            (Role::Map, true) => Some("glGetNamedBufferParameteriv"),
            (Role::Map, false) => Some("glGetBufferParameteriv"),
            _ => None,
        };
        let mut places = Name::VARIANTS.iter().map(|name| command.place_of(&[name.into()]).map(|place| place as u8));
        let mut entry = Self {
            name,
            address,
            invoker: invoker(command.shape).ok_or_else(lacking)?,
            result: command.result.scalar(),
            role,
            changes_bindings: is_binder.then(|| !command.has(UNREPEATABLE)),
            is_plain: !is_binder
                && [Role::Other, Role::Draw].contains(&role)
                && takes.iter().all(|own| *own == Takes::Number),
            last: command.parameters.len().saturating_sub(1),
            places: std::array::from_fn(|_| places.next().flatten()),
            size_query: size_query.map(|name| Self::new(gpu, &REGISTRY.commands[name]).map(Box::new)).transpose()?,
        };
        if command.has("Multi|Indirect") {
            entry.places[Name::DrawCount as usize] = Some(0);
        }
        Ok(entry)
    }

    #[inline]
    pub fn value(&self, name: Name, values: &Values) -> Option<u64> {
        self.places[name as usize].map(|place| values[usize::from(place)])
    }

    /// # Safety
    /// Its context is current, and the driver may follow every pointer among the values.
    #[inline]
    pub unsafe fn invoke(&self, values: &Values) -> u64 {
        // SAFETY: the caller's promise, and the registry gives the function this shape.
        unsafe { (self.invoker)(self.address, values) }
    }
}

fn role_of(command: &Command) -> Role {
    let name = command.name;
    // `glGenBuffersARB` and `glCreateBuffers` both go with `glDeleteBuffers`.
    let deleter = |verb: &str| {
        let kind = name.strip_prefix(verb)?.trim_end_matches(|own: char| own.is_ascii_uppercase());
        let deleter = REGISTRY.commands.get(&*format!("glDelete{}", kind.replace("ShaderProgramv", "Program")))?;
        let is_list = |own: &Command| own.place_of(&["n"]).is_some();
        (is_list(deleter) == is_list(command) && (is_list(deleter) || deleter.shape == "vi")).then_some(deleter.name)
    };
    match name {
        "glBegin" => Role::Begin,
        "glEnd" => Role::End,
        "glCompileShader" => Role::Compile,
        "glLinkProgram" => Role::Link,
        "glGetIntegerv" => Role::GetInteger,
        "glGetError" => Role::GetError,
        _ if command.has("glBindFramebuffer") => Role::BindFramebuffer,
        _ if command.result.kind == "sync" => Role::Fence,
        _ if command.has("glDeleteSync") => Role::DeleteFence,
        _ if command.has("glGetString") => Role::Text,
        _ if command.result.stars > 0 => Role::Map,
        _ if command.has("glUnmapBuffer|glUnmapNamed|glBufferData|glNamedBufferData|BufferStorage") => Role::Unmap,
        _ if command.has("glPixelStore") => Role::PixelStore,
        _ if command.has("Draw") && command.has("Array|Element|TransformFeedback|Commands") => Role::Draw,
        _ if let Some(deleter) = deleter("glGen").or_else(|| deleter("glCreate")) => Role::Make(deleter),
        _ => deleter("glDelete").map_or(Role::Other, Role::Delete),
    }
}

#[allow(clippy::undocumented_unsafe_blocks, reason = "each is the call that `Entry::invoke` vouches for")]
fn invoker(shape: &str) -> Option<Invoker> {
    Some(include!(concat!(env!("OUT_DIR"), "/invokers.rs")))
}
