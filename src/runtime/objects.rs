//! A case's buffers, textures, meshes and framebuffers on the GPU, found by name.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use glam::{UVec2, Vec3};

use super::content::{content, encode};
use crate::description::Files;
use crate::description::plan::{Content, Mesh, Plan, Store, TextureKind};
use crate::gpu::{Bound, Buffer, Format, Framebuffer, Gpu, Pass, Route, State, Stream, TexelRoute, Texture, Traffic};
use crate::gpu::{Compiler, Defines, Frame, SAMPLES, ShaderFiles, Target};
use crate::scene::{self, Vertex};

const SAMPLES_SHADER: &str = "experiments/user/samples.frag";

enum Object {
    Buffer(Stream),
    Texture(Rc<Texture>),
    Mesh(Stream, Buffer),
    /// A variable of the calls.
    Elsewhere,
}

#[derive(Default)]
pub struct Objects {
    gpu: Option<Gpu>,
    objects: Vec<Object>,
    /// Swapping exchanges two of these places.
    places: HashMap<String, usize>,
    /// By the places of their textures, so that ping-pong gets two.
    framebuffers: RefCell<HashMap<Vec<usize>, Rc<Framebuffer>>>,
}

impl Objects {
    /// `given` has a texture for each resource that is not the plan's own.
    pub fn new(
        gpu: &Gpu,
        plan: &Plan,
        (files, shaders): (&Files, &ShaderFiles),
        given: &[(&str, &Rc<Texture>)],
    ) -> Result<Self> {
        let mut objects = Vec::new();
        for (name, resource) in &plan.resources {
            let (bytes, given) = (content(name, resource)?, given.iter().find(|(own, _)| own == name));
            objects.push(match (resource.store, given) {
                (_, Some((_, texture))) => Object::Texture(Rc::clone(texture)),
                _ if matches!(resource.content, Content::Variable(_)) => Object::Elsewhere,
                (Store::Buffer { traffic, .. }, _) => {
                    let stream =
                        Stream::undefined(gpu, name, (resource.count() * resource.number.bytes()) as u64, traffic)?;
                    bytes.iter().for_each(|bytes| stream.write(bytes));
                    Object::Buffer(stream)
                }
                (Store::Texture(kind), _) => Object::Texture(texture((gpu, shaders), name, kind, bytes)?.into()),
            });
        }
        for (name, mesh) in &plan.meshes {
            let (vertices, indices) = geometry(mesh, files)?;
            let vertices = Stream::new(gpu, name, bytemuck::cast_slice(&vertices), Traffic::default())?;
            objects.push(Object::Mesh(vertices, Buffer::with_data(gpu, name, &indices)?));
        }
        // Without a framebuffer a surfaceless context refuses even a draw that rasterises nothing.
        objects.push(Object::Texture(Texture::new(gpu, "no target", Format::Rgba8, UVec2::ONE)?.into()));
        let places = plan.resources.keys().chain(plan.meshes.keys()).cloned().zip(0..).collect();
        Ok(Self { gpu: Some(gpu.clone()), objects, places, framebuffers: RefCell::default() })
    }

    /// Puts one value in every texel, or its first in every element.
    pub fn clear(&self, pass: &mut Pass, name: &String, plan: &Plan, value: [f64; 4]) -> Result<()> {
        let (resource, names) = (&plan.resources[name], std::slice::from_ref(name));
        match resource.format() {
            Some(Format::Depth32fStencil8) => {
                _ = pass.target(&*self.framebuffer(&[], Some(name))?, State::default()).clear_depth_and_stencil()
            }
            Some(_) => {
                _ = pass.target(&*self.framebuffer(names, None)?, State::default()).clear_attachment(
                    0,
                    self.texture(name)?,
                    value,
                )
            }
            None => {
                let mut word = Vec::new();
                encode(resource.number, value[0], &mut word);
                self.vertices(name)?.0.fill(bytemuck::pod_read_unaligned(&word[..4]));
            }
        }
        Ok(())
    }

    /// What those of the plan's own take on the GPU.
    pub fn bytes(&self, plan: &Plan) -> u64 {
        let own = plan
            .resources
            .values()
            .zip(&self.objects)
            .filter(|(resource, _)| !matches!(resource.content, Content::Given));
        let bytes = |(_, object): (_, &Object)| match object {
            Object::Buffer(stream) | Object::Mesh(stream, _) => stream.bytes(),
            Object::Texture(texture) => texture.bytes(),
            Object::Elsewhere => 0,
        };
        own.map(bytes).sum()
    }

    pub fn swap(&mut self, one: &str, other: &str) {
        if one != other
            && let [Some(one), Some(other)] = self.places.get_disjoint_mut([one, other])
        {
            std::mem::swap(one, other);
        }
    }

    fn get(&self, name: &str) -> Result<&Object> {
        Ok(&self.objects[*self.places.get(name).with_context(|| format!("there is no `{name}`"))?])
    }

    pub fn bound(&self, name: &str) -> Result<Bound<'_>> {
        Ok(match self.get(name)? {
            Object::Buffer(stream) | Object::Mesh(stream, _) => Bound::Stream(stream),
            Object::Texture(texture) => Bound::Texture(texture),
            Object::Elsewhere => bail!("`{name}` is a variable of the calls"),
        })
    }

    /// OpenGL's name for a buffer or texture.
    pub fn number(&self, name: &str) -> Option<u32> {
        match self.objects.get(*self.places.get(name)?)? {
            Object::Buffer(stream) => Some(stream.number()),
            Object::Texture(texture) => Some(texture.number()),
            _ => None,
        }
    }

    pub fn texture(&self, name: &str) -> Result<&Texture> {
        if let Object::Texture(texture) = self.get(name)? { Ok(texture) } else { bail!("`{name}` is not a texture") }
    }

    /// A buffer or a mesh, with the mesh's indices.
    pub fn vertices(&self, name: &str) -> Result<(&Stream, Option<&Buffer>)> {
        match self.get(name)? {
            Object::Buffer(stream) => Ok((stream, None)),
            Object::Mesh(stream, indices) => Ok((stream, Some(indices))),
            _ => bail!("`{name}` is not a buffer"),
        }
    }

    pub fn framebuffer(&self, colours: &[String], depth: Option<&String>) -> Result<Rc<Framebuffer>> {
        let key: Vec<usize> = colours.iter().chain(depth).filter_map(|name| self.places.get(name).copied()).collect();
        if let Some(known) = self.framebuffers.borrow().get(&key) {
            return Ok(Rc::clone(known));
        }
        let mut textures = colours.iter().map(|name| self.texture(name)).collect::<Result<Vec<_>>>()?;
        if let (true, Some(Object::Texture(spare))) = (key.is_empty(), self.objects.last()) {
            textures.push(spare);
        }
        let (gpu, depth) = (self.gpu.as_ref().context("nothing is made yet")?, depth.map(|name| self.texture(name)));
        let made = Rc::new(Framebuffer::new(gpu, &colours.join(" and "), &textures, depth.transpose()?)?);
        self.framebuffers.borrow_mut().insert(key, Rc::clone(&made));
        Ok(made)
    }

    pub fn transfer(
        &self,
        name: &String,
        way: (Route, Option<&TexelRoute>),
        uploads: bool,
        data: &mut [u8],
    ) -> Result<()> {
        match (way, uploads) {
            ((route, None), true) => self.vertices(name)?.0.upload(route, data),
            ((route, None), false) => self.vertices(name)?.0.read(route, data),
            ((_, Some(texels)), true) => texels.upload(self.texture(name)?, data),
            ((_, Some(texels)), false) => {
                texels.read(&*self.framebuffer(std::slice::from_ref(name), None)?, self.texture(name)?, data)
            }
        }
    }

    /// Read by the plainest route.
    pub fn read(&self, name: &str, plan: &Plan) -> Result<Vec<u8>> {
        let resource = &plan.resources[name];
        let mut bytes = vec![0u8; resource.count() * resource.number.bytes()];
        match resource.kind() {
            Some(kind) => self.texture(name)?.read_into(kind.transfer(), &mut bytes)?,
            None if !self.vertices(name)?.0.has_its_size() => bail!("calls have deleted `{name}`, or made it smaller"),
            None => self.vertices(name)?.0.read(Route::SubData, &mut bytes)?,
        }
        Ok(bytes)
    }
}

fn texture(
    (gpu, shaders): (&Gpu, &ShaderFiles),
    name: &str,
    kind: TextureKind,
    mut bytes: Option<Vec<u8>>,
) -> Result<Texture> {
    let TextureKind { format, target, extent, sampling } = kind;
    if format == Format::Depth32fStencil8 {
        bytes = bytes.map(|depths| {
            bytemuck::cast_slice(&Vec::from_iter(depths.as_chunks::<4>().0.iter().map(|depth| [*depth, [0; 4]])))
                .to_vec()
        });
    }
    let made = |target| Texture::with_layers(gpu, name, target, format, extent, bytes.as_deref(), sampling);
    let texture = made(target)?;
    if target.has_samples() && bytes.is_some() {
        let defines = Defines::default().flag(&format!("{:?}", format.transfer().number()).to_uppercase(), true);
        let program = Compiler::new(gpu, shaders.clone()).fullscreen(SAMPLES_SHADER, &defines)?;
        let (samples, framebuffer) = (made(Target::Array)?, Framebuffer::new(gpu, name, &[&texture], None)?);
        for layer in 0..extent.z / SAMPLES {
            if target == Target::MultisampleArray {
                framebuffer.attach_layer(&texture, layer);
            }
            let fill = |pass: &mut Pass| {
                let mut call = pass.target(&framebuffer, State::default()).program(&program)?;
                call.texture("u_samples", &samples).uniform("u_first", (layer * SAMPLES) as i32).draw_fullscreen()
            };
            Frame::once(gpu, |frame| frame.untimed_pass("fill the samples", fill))?;
        }
    }
    Ok(texture)
}

pub fn geometry(mesh: &Mesh, files: &Files) -> Result<(Vec<Vertex>, Vec<u32>)> {
    Ok(match mesh {
        Mesh::Grid { squares, in_quads } => grid(*squares, if *in_quads { &[0, 1, 2, 3] } else { &[0, 1, 2, 0, 2, 3] }),
        Mesh::Model(source, _) => fitted(scene::load_geometry(source, &files.reach)?),
    })
}

/// From -1 to 1 in x and y. Each square has these of its corners, which count anticlockwise.
fn grid(squares: UVec2, corners: &[usize]) -> (Vec<Vertex>, Vec<u32>) {
    let cells = |size: UVec2| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec2::new(x, y)));
    let vertex = |corner: UVec2| {
        let uv = corner.as_vec2() / squares.as_vec2();
        Vertex { position: (uv * 2.0 - 1.0).extend(0.0), normal: Vec3::Z, uv, colour: [1.0; 4] }
    };
    let row = squares.x + 1;
    let square = |cell: UVec2| corners.iter().map(move |&corner| cell.y * row + cell.x + [0, 1, row + 1, row][corner]);
    (cells(squares + 1).map(vertex).collect(), cells(squares).flat_map(square).collect())
}

/// All parts as one, centred and scaled to lie within -1 to 1.
fn fitted(scene: scene::Scene) -> (Vec<Vertex>, Vec<u32>) {
    let bounds = scene.bounds();
    let (centre, reach) =
        ((bounds.centre() - scene.origin).as_vec3(), (bounds.max - bounds.min).max_element() as f32 / 2.0);
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for part in scene.parts {
        indices.extend(part.indices.iter().map(|index| index + vertices.len() as u32));
        // With one texel everywhere, wrong shaders would agree and texturing would cost nothing.
        let has_uvs = part.vertices.iter().any(|own| own.uv != part.vertices[0].uv);
        vertices.extend(part.vertices.iter().map(|own| {
            let position = (own.position - centre) / reach;
            let projected = (position.truncate() + position.z * glam::vec2(0.25, 0.125)) * 0.5 + 0.5;
            Vertex { position, uv: if has_uvs { own.uv } else { projected }, ..*own }
        }));
    }
    (vertices, indices)
}
