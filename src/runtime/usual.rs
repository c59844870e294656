//! What a uniform or a vertex input is usually given, going by its name.

use glam::camera::rh::proj::opengl::perspective;
use glam::camera::rh::view::look_at_mat4;
use glam::{Mat3, Mat4, UVec2, Vec3};

use super::{Adapted, is_named};
use crate::description::Pattern;
use crate::description::plan::{Plan, Shading, Work};
use crate::gpu::{BufferKind, Interface, Scalar, Stage, Takes, Variable};

const EYE: Vec3 = Vec3::new(1.3, 1.1, 2.9);
const LIGHT: Vec3 = Vec3::new(2.0, 3.0, 3.0);
const FRAMES_A_SECOND: f64 = 60.0;

/// A point in the run of an animated shader.
#[derive(Clone, Copy)]
pub struct Moment {
    pub frame: u32,
    pub seconds: f64,
}

impl Moment {
    /// Many shaders are black at the start.
    pub const USUAL: Self = Self::at(FRAMES_A_SECOND as u32);

    pub const fn at(frame: u32) -> Self {
        Self { frame, seconds: frame as f64 / FRAMES_A_SECOND }
    }

    pub(super) fn value_of(self, uniform: &str) -> Option<f64> {
        match uniform {
            "iTime" | "iGlobalTime" | "iChannelTime" | "time" | "u_time" | "uTime" => Some(self.seconds),
            "iFrame" => Some(self.frame.into()),
            _ => None,
        }
    }
}

/// What Shadertoy, The Book of Shaders and GLSL Sandbox supply.
pub(super) fn of_sites(variable: &Variable, shading: &Shading, plan: &Plan) -> Option<Pattern> {
    let sides = |size: UVec2| [size.x.into(), size.y.into(), 1.0, 1.0][..variable.rows as usize].to_vec();
    let channel = |number: u32| {
        let texture = plan.resources.get(shading.resource_for(&format!("iChannel{number}"))).and_then(|own| own.kind());
        sides(texture.map_or(plan.size(), |kind| kind.extent.truncate()))
    };
    Some(Pattern::constant(&match variable.name.as_str() {
        "iChannelResolution" if variable.rows > 1 => (0..variable.length).flat_map(channel).collect(),
        "iResolution" | "resolution" | "u_resolution" | "uResolution" if variable.rows > 1 => sides(plan.size()),
        "iTimeDelta" => vec![FRAMES_A_SECOND.recip()],
        "iFrameRate" => vec![FRAMES_A_SECOND],
        "iSampleRate" => vec![44_100.0],
        "iMouse" | "iDate" => vec![0.0],
        name => vec![Moment::USUAL.value_of(name)?],
    }))
}

/// `u_modelViewMatrix` has `u`, `model`, `view` and `matrix`.
fn words_of(name: &str) -> Vec<String> {
    let (letters, mut spaced) = (Vec::from_iter(name.chars()), String::new());
    for (place, letter) in letters.iter().enumerate() {
        let is_lower =
            |place: Option<usize>| place.and_then(|at| letters.get(at)).is_some_and(char::is_ascii_lowercase);
        spaced.extend(
            (letter.is_ascii_uppercase() && (is_lower(place.checked_sub(1)) || is_lower(Some(place + 1))))
                .then_some(' '),
        );
        spaced.push(if letter.is_ascii_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// A short mark has to be a whole word, and a longer one may be part of one.
fn has(words: &[String], marks: &str) -> bool {
    marks
        .split(' ')
        .any(|mark| words.iter().any(|word| if mark.len() > 3 { word.contains(mark) } else { word == mark }))
}

/// For a program that came with nothing else: binds the mesh's attributes, and gives a camera, a light and a material to
/// the uniforms that have no value. Gives what it did, in words.
pub fn furnish(shading: &mut Shading, program: &Interface, shaders: &[Adapted], size: UVec2) -> Option<String> {
    let vertex = shaders.iter().find(|shader| shader.stage == Stage::Vertex)?;
    let mut supplied = Vec::new();
    if matches!(&shading.work, Work::Draw(drawing) if drawing.from.is_some()) {
        for (input, attribute) in attributes(program, vertex) {
            supplied.push(format!("`{input}` its {attribute}"));
            shading.bind.insert(input, attribute.into());
        }
    }
    let members = program.slots.iter().flat_map(|slot| match &slot.takes {
        Takes::Buffer { kind: BufferKind::Uniform, members, .. } => &members[..],
        _ => &[],
    });
    let is_unset = |own: &&Variable| {
        let is_initialised =
            shaders.iter().filter_map(|shader| shader.tokens.uniform(&own.name)).any(|own| own.is_initialised());
        own.scalar == Scalar::Float && !is_initialised && !shading.uniforms.keys().any(|name| is_named(own, name))
    };
    let unset = Vec::from_iter(program.uniforms.iter().chain(members.map(|member| &member.variable)).filter(is_unset));
    let camera = Camera::for_matrices(&unset, size);
    for variable in unset {
        let value = if variable.columns > 1 { Some(camera.matrix(variable)) } else { lighting(variable) };
        let Some((values, what)) = value else { continue };
        supplied.push(format!("`{}` {what}", variable.name));
        shading
            .uniforms
            .insert(variable.name.clone(), Pattern::constant(&Vec::from_iter(values.into_iter().map(f64::from))));
    }
    (!supplied.is_empty()).then(|| format!("vitro gives {}.", supplied.join(", ").replace("`vitro_", "`gl_")))
}

/// Where no name suggests the position, it is the first input that is declared.
fn attributes(program: &Interface, vertex: &Adapted) -> Vec<(String, &'static str)> {
    let mut inputs =
        Vec::from_iter(program.vertex_inputs.iter().filter(|own| own.scalar == Scalar::Float && own.columns == 1));
    let globals = vertex.tokens.globals();
    let place = |input: &Variable| globals.iter().position(|own| own.name == input.name);
    inputs.sort_by_key(|input| place(input).map(|place| (globals[place].layout_number("location"), place)));
    let mut take = |marks: &str| {
        let place = inputs.iter().position(|input| marks.is_empty() || has(&words_of(&input.name), marks))?;
        Some(inputs.remove(place).name.clone())
    };
    let others =
        [("normal", "norm nor nrm n"), ("uv", "uv uvs st tex texc texture tc"), ("colour", "col color colour")];
    let others = others.map(|(attribute, marks)| take(marks).map(|input| (input, attribute)));
    let position = take("pos position").or_else(|| take("")).map(|input| (input, "position"));
    [position].into_iter().chain(others).flatten().collect()
}

/// Which of the model, view and projection matrices a name multiplies together.
fn factors(words: &[String], is_alone: bool) -> [bool; 3] {
    let is_camera = has(words, "camera cam") && !has(words, "proj");
    match () {
        () if has(words, "bone joint skin tex texture uv color colour") => [false; 3],
        () if has(words, "mvp wvp pvm pmv umvp") => [true; 3],
        () if has(words, "light shadow vp pv") => [false, true, true],
        () if has(words, "mv wv vm") => [true, true, false],
        () => {
            match [has(words, "model world m"), is_camera || has(words, "view v"), has(words, "proj persp ortho p")] {
                [false, false, false] if has(words, "norm n") => [true, true, false],
                [false, false, false] => [true, is_alone, is_alone],
                factors => factors,
            }
        }
    }
}

/// The view and the projection. The model's own matrix is the identity, unless it has to stand in for those.
struct Camera {
    factors: [Mat4; 3],
    is_alone: bool,
    /// Whether shaders light in the world's space, as those do that keep the view apart.
    keeps_view_apart: bool,
}

impl Camera {
    fn for_matrices(uniforms: &[&Variable], size: UVec2) -> Self {
        let matrices = Vec::from_iter(uniforms.iter().filter(|own| own.columns == 4).map(|own| words_of(&own.name)));
        let placing = Vec::from_iter(matrices.iter().filter(|words| !has(words, "norm light shadow inv inverse")));
        let (is_alone, aspect) = (placing.len() == 1, size.x as f32 / size.y as f32);
        let present = Vec::from_iter(placing.iter().map(|words| factors(words, is_alone)));
        let mut all = [Mat4::IDENTITY, look_at_mat4(EYE, Vec3::ZERO, Vec3::Y), perspective(0.8, aspect, 0.5, 12.0)];
        // What the program has no uniform for goes into the nearest that it has.
        let is_present = |factor: usize| present.iter().any(|own| own[factor]);
        for (lacking, host) in [(2, 1), (1, 0), (1, 2)] {
            if !is_present(lacking) && (is_present(host) || host == 1) {
                let moved = std::mem::replace(&mut all[lacking], Mat4::IDENTITY);
                all[host] = if lacking > host { moved * all[host] } else { all[host] * moved };
            }
        }
        Self { factors: all, is_alone, keeps_view_apart: present.iter().any(|own| own[0] && !own[1]) }
    }

    fn matrix(&self, variable: &Variable) -> (Vec<f32>, String) {
        let words = words_of(&variable.name);
        let mut factors =
            if variable.length > 1 { [false; 3] } else { factors(&words, self.is_alone && variable.columns == 4) };
        factors[1] &= !(has(&words, "norm") && self.keeps_view_apart && !has(&words, "view"));
        let chosen = || (0..3).filter(|&factor| factors[factor]);
        let mut matrix = chosen().fold(Mat4::IDENTITY, |product, factor| self.factors[factor] * product);
        let mut what = Vec::from_iter(chosen().map(|factor| ["model", "view", "projection"][factor])).join("-");
        if has(&words, "norm n transpose") {
            (matrix, what) = (Mat4::from_mat3(Mat3::from_mat4(matrix).inverse().transpose()), "normal".into());
        } else if has(&words, "inv inverse") {
            (matrix, what) = (matrix.inverse(), format!("inverse {what}"));
        }
        let columns = matrix.to_cols_array_2d().into_iter().take(variable.columns as usize);
        let values = columns.flat_map(|column| column.into_iter().take(variable.rows as usize)).collect();
        (values, format!("the {} matrix", if what.is_empty() { "identity" } else { &what }))
    }
}

fn lighting(variable: &Variable) -> Option<(Vec<f32>, String)> {
    let words = words_of(&variable.name);
    let has = |marks| has(&words, marks);
    let (value, what) = match variable.rows {
        1 if has("tess inner outer") => (Vec3::splat(4.0), "4"),
        1 if has("shini") => (Vec3::splat(32.0), "32"),
        1 if has("alpha opacity scale constant intensity") => (Vec3::ONE, "1"),
        1 | 2 => return None,
        _ if has("ambient ka") => (Vec3::splat(0.2), "dark grey"),
        _ if has("light") && has("color colour col diffuse intensity") || has("specular ks") => (Vec3::ONE, "white"),
        _ if has("color colour col diffuse albedo tint kd") => (Vec3::new(1.0, 0.6, 0.3), "orange"),
        _ if has("light sun") && has("dir direction") => (LIGHT.normalize(), "the direction to a light"),
        _ if has("light sun") => (LIGHT, "the place of a light"),
        _ if has("view camera cam eye") && has("pos position eye") => (EYE, "the place of the camera"),
        _ => return None,
    };
    Some((value.extend(1.0).to_array()[..variable.rows as usize].into(), what.into()))
}
