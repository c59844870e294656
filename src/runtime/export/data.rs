//! An export's buffers, textures and meshes, and the checks that read them.

use anyhow::{Result, ensure};

use super::{Writer, comment};
use crate::calls::{REGISTRY, literal};
use crate::description::plan::{Content, Store, TextureKind};
use crate::gpu::{Format, Number, Target, Traffic, Transfer, Unsupported};
use crate::runtime::content::content;
use crate::runtime::geometry;

/// Data with a longer period goes into a file.
const LONGEST_LIST: usize = 16;

/// What a check wants of a resource or a variable.
pub struct Expected {
    pub name: String,
    pub of: String,
    pub start: usize,
    /// With bytes that stand for 0 to 1.
    pub values: (Number, Vec<u8>),
    pub tolerance: f64,
    /// How many values may be further off.
    pub spared: usize,
}

pub(super) fn gl(value: u32) -> String {
    REGISTRY.name_of(value)
}

pub(super) fn real(value: f64) -> String {
    match value {
        _ if value.is_nan() => "NAN".into(),
        _ if value.is_infinite() => format!("{}INFINITY", if value < 0.0 { "-" } else { "" }),
        _ if f64::from(value as f32) == value && value.fract() != 0.0 => format!("{:?}f", value as f32),
        _ => format!("{value:?}").trim_end_matches(".0").into(),
    }
}

/// `GL_RGBA, GL_FLOAT`
pub(super) fn crossing(transfer: Transfer) -> String {
    format!("{}, {}", gl(transfer.channels), gl(transfer.channel_type))
}

fn type_of(number: Number) -> &'static str {
    match number {
        Number::Byte => "GLubyte",
        Number::Int => "GLint",
        Number::Uint => "GLuint",
        Number::Float => "GLfloat",
        Number::Double => "GLdouble",
    }
}

impl Writer<'_> {
    /// An expression that points to these bytes.
    pub(super) fn data(&mut self, name: &str, number: Number, bytes: Vec<u8>) -> String {
        let repeats = |period: &usize| bytes.get(*period..).is_none_or(|rest| rest == &bytes[..rest.len()]);
        let Some(period) =
            (1..=LONGEST_LIST).map(|count| count * number.bytes()).find(repeats).filter(|_| !bytes.is_empty())
        else {
            return format!("vt_read_file({})", self.file(name, "bin", bytes));
        };
        let value = |own: &[u8]| match number {
            Number::Byte => own[0].to_string(),
            Number::Int => bytemuck::pod_read_unaligned::<i32>(own).to_string(),
            Number::Uint => bytemuck::pod_read_unaligned::<u32>(own).to_string(),
            Number::Float => real(bytemuck::pod_read_unaligned::<f32>(own).into()),
            Number::Double => real(bytemuck::pod_read_unaligned(own)),
        };
        let list = Vec::from_iter(bytes[..period].chunks(number.bytes()).map(value)).join(", ");
        format!("vt_repeat({}, {}, {list})", type_of(number), bytes.len() / number.bytes())
    }

    pub(super) fn resources(&mut self) -> Result<()> {
        let plan = self.case.plan;
        for (name, resource) in plan.resources.iter().filter(|(_, own)| !matches!(own.content, Content::Variable(_))) {
            let bytes = match resource.content {
                Content::Given if name != crate::description::plan::SCREEN => Some(self.case.objects.read(name, plan)?),
                _ => content(name, resource)?,
            };
            match resource.store {
                Store::Texture(kind) => {
                    let own = self.name("texture", name);
                    self.texture(&own, kind, bytes)?;
                }
                Store::Buffer { count, traffic } => {
                    // A block's size is rounded up.
                    let size = (count * resource.number.bytes()).next_multiple_of(if traffic.padded { 16 } else { 1 });
                    let own = self.name("buffer", name);
                    let padded = bytes.map(|own| own.into_iter().chain(std::iter::repeat(0)).take(size).collect());
                    let data = padded.map_or("NULL".into(), |bytes| self.data(&own, resource.number, bytes));
                    self.buffer(&own, size, &data, traffic);
                }
            }
        }
        for (name, mesh) in &plan.meshes {
            let (vertices, indices) = geometry(mesh, self.case.files.0)?;
            self.mesh(name, bytemuck::cast_slice(&vertices), &indices);
        }
        Ok(())
    }

    pub(super) fn mesh(&mut self, name: &str, vertices: &[u8], indices: &[u32]) {
        let own = self.name("buffer", name);
        let data = self.data(&own, Number::Float, vertices.into());
        self.buffer(&own, vertices.len(), &data, Traffic::default());
        let data = self.data(&format!("{own}.indices"), Number::Uint, bytemuck::cast_slice(indices).into());
        self.line(format!(
            "{own}.indices = vt_new_buffer({}, {data}, GL_STATIC_DRAW, 0, 1).name;",
            size_of_val(indices)
        ));
    }

    pub(super) fn buffer(&mut self, own: &str, bytes: usize, data: &str, traffic: Traffic) {
        let access = match traffic {
            Traffic { persistent: false, .. } => "0",
            Traffic { reads: true, .. } => "GL_MAP_WRITE_BIT | GL_MAP_READ_BIT",
            _ => "GL_MAP_WRITE_BIT",
        };
        self.line(format!(
            "vt_buffer {own} = vt_new_buffer({bytes}, {data}, {}, {access}, {});",
            gl(traffic.usage()),
            traffic.regions()
        ));
    }

    pub(super) fn texture(&mut self, own: &str, kind: TextureKind, bytes: Option<Vec<u8>>) -> Result<()> {
        let TextureKind { format, target, extent, sampling } = kind;
        ensure!(!target.has_samples(), Unsupported("an export cannot have a multisample texture".into()));
        let (size, transfer) = (bytes.as_ref().map_or(0, Vec::len), crossing(kind.transfer()));
        let data = bytes.map_or("NULL".into(), |bytes| self.data(own, format.transfer().number(), bytes));
        let (name, internal, [x, y, z]) = (gl(target as u32), gl(format.layout().internal), extent.into());
        self.line(format!("GLuint {own};\nglGenTextures(1, &{own});\nglBindTexture({name}, {own});"));
        self.line(match target {
            Target::Buffer => format!("glTexBuffer({name}, {internal}, vt_new_buffer({size}, {data}, GL_STATIC_DRAW, 0, 1).name);"),
            Target::OneD => format!("glTexImage1D({name}, 0, {internal}, {x}, 0, {transfer}, {data});"),
            Target::Cube => format!(
                "for (int face = 0; face < 6; face++) {{\nglTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, {internal}, {x}, {y}, 0, \
                 {transfer}, (char *){data} + face * {});\n}}",
                size / 6
            ),
            Target::ThreeD | Target::Array | Target::CubeArray => format!("glTexImage3D({name}, 0, {internal}, {x}, {y}, {z}, 0, {transfer}, {data});"),
            Target::TwoD if self.case.plan.profile.is_embedded() => {
                let levels = if sampling.mipmaps { x.max(y).ilog2() + 1 } else { 1 };
                format!("glTexStorage2D({name}, {levels}, {internal}, {x}, {y});\nglTexSubImage2D({name}, 0, 0, 0, {x}, {y}, {transfer}, {data});")
            }
            _ => format!("glTexImage2D({name}, 0, {internal}, {x}, {y}, 0, {transfer}, {data});"),
        });
        for (setting, value) in sampling.parameters().into_iter().filter(|_| target.is_filtered()) {
            self.line(format!("glTexParameteri({name}, {}, {});", gl(setting), gl(value as u32)));
        }
        self.line(if sampling.mipmaps { format!("glGenerateMipmap({name});\n") } else { String::new() });
        Ok(())
    }

    pub(super) fn checks(&mut self) -> Result<()> {
        if self.case.checks.is_empty() {
            self.line("puts(\"No check says what is right.\");");
        }
        for (Expected { name, of, start, values: (number, bytes), tolerance, spared }, place) in
            self.case.checks.iter().zip(1..)
        {
            let (resource, scale) =
                (&self.case.plan.resources[of], |number| if number == Number::Byte { " / 255.0" } else { "" });
            self.line(format!("{{\n{}", comment(name)));
            let got = match resource.content {
                Content::Variable(own) => format!("(({} *)&{of})", own.scalar.in_c()),
                _ => self.read_back(of).map(|()| "vt_got".to_owned())?,
            };
            let data = self.data(&format!("expected_{place}"), *number, bytes.clone());
            self.line(format!("const {} *vt_expected = {data};", type_of(*number)));
            let (count, start) =
                (bytes.len() / number.bytes(), if *start > 0 { format!("{start} + ") } else { String::new() });
            let [own, theirs] = [resource.number, *number].map(scale);
            let name = literal(&crate::text::harmless(name));
            self.line(format!(
                "vt_check({name}, {count}, {got}[{start}vt_i]{own}, vt_expected[vt_i]{theirs}, {}, {spared});\n}}",
                real(*tolerance)
            ));
        }
        Ok(())
    }

    /// Into `vt_got`.
    fn read_back(&mut self, name: &String) -> Result<()> {
        let (plan, resource) = (self.case.plan, &self.case.plan.resources[name]);
        let bytes = resource.count() * resource.number.bytes();
        self.line(format!("vt_turn_to(0);\n{} *vt_got = malloc({bytes} + 16);", type_of(resource.number)));
        let Some(kind) = resource.kind() else {
            let own = self.name("buffer", name);
            self.line(match plan.profile.is_embedded() {
                true => format!("vt_copy_mapped(&{own}, vt_got, false);"),
                false => format!("glBindBuffer(GL_ARRAY_BUFFER, {own}.name);\nglGetBufferSubData(GL_ARRAY_BUFFER, {own}.offset, {bytes}, vt_got);"),
            });
            return Ok(());
        };
        let (own, target, transfer) = (self.name("texture", name), gl(kind.target as u32), crossing(kind.transfer()));
        let is_readable = !plan.profile.is_embedded()
            || kind.is_flat() && resource.shape()[0] == 4 && kind.format != Format::Depth32fStencil8;
        let is_readable = is_readable && ![Target::Cube, Target::Buffer].contains(&kind.target);
        ensure!(is_readable, Unsupported(format!("an export cannot read `{name}` back in this context")));
        if plan.profile.is_embedded() {
            self.bind_targets(std::slice::from_ref(name), None, "vt_spare");
            self.line(format!("glReadPixels(0, 0, {}, {}, {transfer}, vt_got);", kind.extent.x, kind.extent.y));
        } else {
            self.line(format!("glBindTexture({target}, {own});\nglGetTexImage({target}, 0, {transfer}, vt_got);"));
        }
        Ok(())
    }
}
