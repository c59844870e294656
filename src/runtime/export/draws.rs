//! An export's draws and dispatches, with their targets, state and bindings.

use std::ops::Range;

use anyhow::{Context, Result};

use super::Writer;
use super::data::{gl, real};
use super::programs::uniforms_of;
use crate::calls::literal;
use crate::description::plan::{Content, Drawing, MESH_ATTRIBUTES, Pass, SCENE, Shading, TextureKind, Work};
use crate::gpu::{
    Blend, Convention, Depth, Factor, Need, Number, Primitive, Program, Scalar, Slot, State, Takes, Texture, Variable,
};
use crate::runtime::{Linked, Moment, geometry, shading::sampling_of};

/// What a technique's passes draw `from = "scene"`.
pub struct SceneDraws<'a> {
    pub vertices: &'a [u8],
    pub indices: &'a [u32],
    /// By the name of the pass.
    pub parts: Vec<(&'a str, Vec<PartDraw<'a>>)>,
}

pub struct PartDraw<'a> {
    indices: Range<u32>,
    is_culled: bool,
    uniforms: Vec<(Variable, Vec<f64>)>,
    /// By the shader's names.
    textures: Vec<(&'a str, &'a Texture)>,
}

impl<'a> PartDraw<'a> {
    /// With the uniforms that the program has now.
    pub fn new(
        program: &Program,
        indices: Range<u32>,
        is_culled: bool,
        textures: Vec<(&'a str, &'a Texture)>,
    ) -> Result<Self> {
        Ok(Self { indices, is_culled, uniforms: uniforms_of(program)?, textures })
    }
}

fn mode(primitive: Primitive) -> String {
    let words = format!("{primitive:?}")
        .chars()
        .flat_map(|own| own.is_uppercase().then_some('_').into_iter().chain([own]))
        .collect::<String>();
    format!("GL{}", words.to_uppercase())
}

fn factors(all: [Factor; 4]) -> String {
    all.map(|own| match own {
        Factor::Zero => "GL_ZERO".into(),
        Factor::One => "GL_ONE".into(),
        _ => gl(own as u32),
    })
    .join(", ")
}

impl Writer<'_> {
    pub(super) fn prepare_scene(&mut self) -> Result<()> {
        let Some(scene) = &self.case.scene else { return Ok(()) };
        self.mesh(SCENE, scene.vertices, scene.indices);
        let textures = scene.parts.iter().flat_map(|(_, parts)| parts).flat_map(|part| &part.textures);
        for texture in indexmap::IndexMap::<_, _>::from_iter(textures.map(|(_, own)| (own.number(), own))).into_values()
        {
            let kind = TextureKind {
                format: texture.format,
                target: texture.target,
                extent: texture.size().extend(1),
                sampling: texture.sampling,
            };
            let mut bytes = vec![0; kind.extent.element_product() as usize * kind.transfer().bytes];
            texture.read_into(kind.transfer(), &mut bytes)?;
            let own = self.name("material", &texture.number().to_string());
            self.texture(&own, kind, Some(bytes))?;
        }
        Ok(())
    }

    pub(super) fn prepare_shading(&mut self, own: &str, pass: &Pass, shading: &Shading) {
        self.line(format!("GLuint {own} = {}();", own.replacen("vt_", "vt_link_", 1)));
        if let Work::Draw(_) = shading.work {
            self.line(format!("GLuint {own}_target, {own}_array;\nglGenFramebuffers(1, &{own}_target);\nglGenVertexArrays(1, &{own}_array);"));
        }
        let place = self.case.plan.passes.element_offset(pass).unwrap_or(0);
        for slot in self.case.passes[place].0.iter().flat_map(|linked| &linked.interface.slots) {
            let Some((sampling, compares)) = sampling_of(slot, shading, self.case.plan) else { continue };
            let sampler = format!("{own}_sampler_{}", slot.number);
            self.line(format!("GLuint {sampler};\nglGenSamplers(1, &{sampler});"));
            let mode = compares.then_some((glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE as i32));
            for (setting, value) in sampling.parameters().into_iter().chain(mode) {
                self.line(format!("glSamplerParameteri({sampler}, {}, {});", gl(setting), gl(value as u32)));
            }
        }
    }

    pub(super) fn bind_targets(&mut self, colours: &[String], depth: Option<&String>, framebuffer: &str) {
        self.line(format!("glBindFramebuffer(GL_FRAMEBUFFER, {framebuffer});"));
        let points = Vec::from_iter((0..colours.len()).map(|place| format!("GL_COLOR_ATTACHMENT{place}")));
        for (name, point) in
            colours.iter().zip(points.iter().map(String::as_str)).chain(depth.zip(Some("GL_DEPTH_STENCIL_ATTACHMENT")))
        {
            let (own, target) =
                (self.name("texture", name), self.case.plan.resources[name].kind().map(|kind| gl(kind.target as u32)));
            self.line(format!(
                "glFramebufferTexture2D(GL_FRAMEBUFFER, {point}, {}, {own}, 0);",
                target.unwrap_or_default()
            ));
        }
        if points.len() > 1 {
            self.line(format!("glDrawBuffers({}, (GLenum[]){{{}}});", points.len(), points.join(", ")));
        } else if points.is_empty() && depth.is_none() {
            // Even a draw that rasterises nothing needs a whole framebuffer.
            self.line("glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_WIDTH, 1);");
            self.line("glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_HEIGHT, 1);");
        }
    }

    fn clear(&mut self, place: usize, name: &String, value: [f64; 4]) {
        let (letters, kind) = match self.case.plan.resources[name].number {
            Number::Int => ("i", "GLint"),
            Number::Uint => ("ui", "GLuint"),
            _ => ("f", "GLfloat"),
        };
        self.line(format!("glClearBuffer{letters}v(GL_COLOR, {place}, ({kind}[]){{{}}});", value.map(real).join(", ")));
    }

    /// A technique's resources start every frame afresh.
    fn start_afresh(&mut self, name: &String) {
        let resource = &self.case.plan.resources[name];
        let value = match resource.content {
            Content::Cleared(Some(value)) => value,
            Content::Given if name == crate::description::plan::SCREEN => [0.0; 4],
            _ => return,
        };
        match resource.kind() {
            Some(kind) if kind.format == crate::gpu::Format::Depth32fStencil8 => {
                let own = self.name("texture", name);
                self.line(format!("glClearTexImage({own}, 0, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, NULL);"));
            }
            Some(_) => {
                self.bind_targets(std::slice::from_ref(name), None, "vt_spare");
                self.clear(0, name, value);
            }
            None => {
                let (own, mut word) = (self.name("buffer", name), Vec::new());
                crate::runtime::encode(resource.number, value[0], &mut word);
                let word: u32 = bytemuck::pod_read_unaligned(&word[..4]);
                self.line(format!("glBindBuffer(GL_ARRAY_BUFFER, {own}.name);"));
                self.line(format!("glClearBufferData(GL_ARRAY_BUFFER, GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, (GLuint[]){{{word:#x}}});"));
            }
        }
    }

    pub(super) fn shade(
        &mut self,
        own: &str,
        shading: &Shading,
        (linked, cleared): (Option<&Linked>, &[String]),
    ) -> Result<()> {
        let (linked, plan) = (linked.context("a pass has no program")?, self.case.plan);
        cleared.iter().for_each(|name| self.start_afresh(name));
        self.line(format!("glUseProgram({own});"));
        for clock in linked.clocks.iter().filter(|_| plan.frames.is_some()) {
            let value = format!("vt_frame * {}", real(Moment::at(1).value_of(&clock.name).unwrap_or(0.0)));
            self.uniform(own, clock, std::iter::repeat_n(value, clock.components() as usize));
        }
        let mut after = Vec::new();
        for slot in &linked.interface.slots {
            let (name, number) = (shading.resource_for(&slot.name), slot.number);
            let Some(resource) = plan.resources.get(name) else { continue };
            let object = self.name(if resource.kind().is_some() { "texture" } else { "buffer" }, name);
            self.bind(slot, &object, resource.kind());
            if let Some((sampling, _)) = sampling_of(slot, shading, plan) {
                let mipmaps = resource
                    .kind()
                    .filter(|_| sampling.mipmaps)
                    .map(|kind| format!("\nglGenerateMipmap({});", gl(kind.target as u32)));
                self.line(format!("glBindSampler({number}, {own}_sampler_{number});{}", mipmaps.unwrap_or_default()));
                after.push(format!("glBindSampler({number}, 0);"));
            }
        }
        match &shading.work {
            Work::Dispatch(_) => {
                self.line(format!("glDispatchCompute({}, {}, {});", linked.groups.x, linked.groups.y, linked.groups.z))
            }
            Work::Draw(drawing) => {
                after.extend(self.target(own, drawing).into_iter().map(|switch| format!("glDisable({switch});")));
                self.line(format!("glBindVertexArray({own}_array);"));
                if plan.is_technique && drawing.from.is_some() {
                    self.draw_scene(own, linked)
                } else {
                    self.draw(own, shading, drawing, linked)?
                }
            }
        }
        after.extend(
            linked
                .interface
                .slots
                .iter()
                .any(Slot::is_writable)
                .then(|| "glMemoryBarrier(GL_ALL_BARRIER_BITS);".into()),
        );
        after.into_iter().for_each(|line| self.line(line));
        Ok(())
    }

    fn bind(&mut self, Slot { takes, number, .. }: &Slot, object: &str, kind: Option<&TextureKind>) {
        self.line(match (takes, kind) {
            (Takes::Texture { is_image: true, .. }, Some(kind)) => {
                format!(
                    "glBindImageTexture({number}, {object}, 0, GL_TRUE, 0, GL_READ_WRITE, {});",
                    gl(kind.format.layout().internal)
                )
            }
            (Takes::Texture { target, .. }, _) => {
                format!("glActiveTexture(GL_TEXTURE0 + {number});\nglBindTexture({}, {object});", gl(*target as u32))
            }
            (Takes::Buffer { kind, .. }, _) => format!(
                "glBindBufferRange({}, {number}, {object}.name, {object}.offset, {object}.bytes);",
                gl(*kind as u32)
            ),
        });
    }

    /// Gives what it has enabled.
    fn target(&mut self, own: &str, drawing: &Drawing) -> Vec<&'static str> {
        let (plan, State { blend, depth, convention, cull_back_faces, rasteriser_off, .. }) =
            (self.case.plan, drawing.state);
        self.bind_targets(&drawing.colours, drawing.depth.as_ref(), &format!("{own}_target"));
        let sizes =
            drawing.colours.iter().chain(&drawing.depth).filter_map(|name| Some(plan.resources[name].kind()?.extent));
        let size = sizes.reduce(glam::UVec3::min).unwrap_or(glam::UVec3::ONE);
        self.line(format!("glViewport(0, 0, {}, {});", size.x, size.y));
        let is_plain = convention == Convention::OpenGl;
        let (is_desktop, has_depth) =
            (is_plain && !plan.profile.is_embedded(), drawing.depth.is_some() && depth != Depth::Ignore);
        let switches = [
            ("GL_BLEND", blend.factors().is_some()),
            ("GL_DEPTH_TEST", has_depth),
            ("GL_CULL_FACE", cull_back_faces),
            ("GL_RASTERIZER_DISCARD", rasteriser_off),
            (
                "GL_FRAMEBUFFER_SRGB",
                is_desktop
                    && drawing
                        .colours
                        .iter()
                        .any(|name| plan.resources[name].format() == Some(crate::gpu::Format::Srgba8)),
            ),
            ("GL_PROGRAM_POINT_SIZE", is_desktop && drawing.vertices != Some(3)),
        ];
        let switches = Vec::from_iter(switches.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)));
        switches.iter().for_each(|name| self.line(format!("glEnable({name});")));
        if let Some(all) = blend.factors() {
            let equation = [(Blend::Max, "MAX"), (Blend::Min, "MIN")]
                .into_iter()
                .find(|(own, _)| *own == blend)
                .map_or("FUNC_ADD", |own| own.1);
            self.line(format!("glBlendEquation(GL_{equation});\nglBlendFuncSeparate({});", factors(all)));
        }
        if let Blend::Each(all) = blend {
            all.into_iter()
                .flatten()
                .zip(0..)
                .for_each(|(own, place)| self.line(format!("glBlendFuncSeparatei({place}, {});", factors(own))));
        }
        if drawing.depth.is_some() {
            let test = if depth == Depth::Write {
                "ALWAYS"
            } else if is_plain {
                "LESS"
            } else {
                "GEQUAL"
            };
            self.line(format!("glDepthFunc(GL_{test});\nglDepthMask({});", depth != Depth::Test));
        }
        if !is_plain && self.case.gpu.capabilities().has(Need::ClipControl) {
            self.line("glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);");
        }
        if let Some(value) = drawing.clear {
            drawing.colours.iter().enumerate().for_each(|(place, name)| self.clear(place, name, value));
            if drawing.depth.is_some() && !drawing.is_depth_given {
                self.line(format!("glClearBufferfi(GL_DEPTH_STENCIL, 0, {}, 0);", u8::from(is_plain)));
            }
        }
        switches
    }

    /// Each is the shader's name for it, its size and whether it is whole numbers.
    fn attributes(&mut self, program: &str, buffer: &str, all: &[(String, u8, bool)]) -> usize {
        let (stride, mut offset) = (all.iter().map(|(_, size, _)| usize::from(*size) * 4).sum::<usize>(), 0);
        self.line(format!("glBindBuffer(GL_ARRAY_BUFFER, {buffer}.name);"));
        for (name, size, is_whole) in all {
            if !name.is_empty() {
                let at = format!("glGetAttribLocation({program}, {})", literal(name));
                self.line(format!("vt_attribute({at}, 0, {size}, {is_whole}, {stride}, {buffer}.offset + {offset});"));
            }
            offset += usize::from(*size) * 4;
        }
        stride
    }

    fn draw(&mut self, own: &str, shading: &Shading, drawing: &Drawing, linked: &Linked) -> Result<()> {
        let (plan, kind, instances) = (self.case.plan, mode(drawing.primitive), drawing.instances);
        for input in linked.further_inputs() {
            let (buffer, stride) = (self.name("buffer", shading.resource_for(&input.name)), input.components() * 4);
            self.line(format!("glBindBuffer(GL_ARRAY_BUFFER, {buffer}.name);"));
            for column in 0..input.columns * input.length {
                let (at, is_whole) =
                    (format!("glGetAttribLocation({own}, {})", literal(&input.name)), input.scalar != Scalar::Float);
                self.line(format!(
                    "vt_attribute({at}, {column}, {}, {is_whole}, {stride}, {buffer}.offset + {});",
                    input.rows,
                    column * input.rows * 4
                ));
            }
        }
        let mut call = format!("glDrawArraysInstanced({kind}, 0, {}, {instances});", drawing.vertices.unwrap_or(0));
        if let Some(from) = &drawing.from {
            let buffer = self.name("buffer", from);
            let stride = self.attributes(own, &buffer, &linked.attributes);
            if let Some(mesh) = plan.meshes.get(from) {
                let count = drawing
                    .vertices
                    .map_or_else(|| geometry(mesh, self.case.files.0).map(|own| own.1.len() as u32), Ok)?;
                self.line(format!("glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, {buffer}.indices);"));
                call = format!("glDrawElementsInstanced({kind}, {count}, GL_UNSIGNED_INT, NULL, {instances});");
            } else if drawing.vertices.is_none() {
                let count = plan.resources[from].count() * plan.resources[from].number.bytes() / stride.max(1);
                call = format!(
                    "if ({buffer}.holds_capture) glDrawTransformFeedback({kind}, {buffer}.feedback);\nelse glDrawArraysInstanced({kind}, 0, {count}, {instances});"
                );
            }
        }
        if drawing.primitive == Primitive::Patches {
            self.line(format!("glPatchParameteri(GL_PATCH_VERTICES, {});", drawing.patch));
        }
        let Some(into) = drawing.feedback.as_ref().map(|name| self.name("buffer", name)) else {
            self.line(call);
            return Ok(());
        };
        self.line(format!("if (!{into}.feedback) glGenTransformFeedbacks(1, &{into}.feedback);\nglBindTransformFeedback(GL_TRANSFORM_FEEDBACK, {into}.feedback);"));
        let emitted = mode(linked.interface.emitted_for(drawing.primitive));
        self.line(format!("glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, {into}.name);\nglBeginTransformFeedback({emitted});\n{call}"));
        self.line(format!("glEndTransformFeedback();\nglBindTransformFeedback(GL_TRANSFORM_FEEDBACK, 0);\n{into}.holds_capture = true;"));
        Ok(())
    }

    fn draw_scene(&mut self, own: &str, linked: &Linked) {
        let (buffer, mut last) = (self.name("buffer", SCENE), None::<&PartDraw>);
        self.attributes(own, &buffer, &MESH_ATTRIBUTES.map(|(name, size)| (name.into(), size, false)));
        self.line(format!("glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, {buffer}.indices);"));
        let mut passes = self.case.scene.iter().flat_map(|scene| &scene.parts);
        for part in passes.find(|(name, _)| self.name("pass", name) == own).into_iter().flat_map(|(_, parts)| parts) {
            let is_new = |place: usize| last.is_none_or(|last| last.uniforms[place].1 != part.uniforms[place].1);
            self.uniforms(
                own,
                (0..part.uniforms.len()).filter(|place| is_new(*place)).map(|place| &part.uniforms[place]),
            );
            for (slot, (_, texture)) in linked
                .interface
                .slots
                .iter()
                .filter_map(|slot| Some((slot, part.textures.iter().find(|own| own.0 == slot.name)?)))
            {
                let object = self.name("material", &texture.number().to_string());
                self.bind(slot, &object, None);
            }
            self.line(format!("gl{}able(GL_CULL_FACE);", if part.is_culled { "En" } else { "Dis" }));
            self.line(format!(
                "glDrawElements(GL_TRIANGLES, {}, GL_UNSIGNED_INT, (void *){});",
                part.indices.len(),
                u64::from(part.indices.start) * 4
            ));
            last = Some(part);
        }
        self.line("glDisable(GL_CULL_FACE);");
    }
}
