//! What a frame's passes are given: the surfaces to draw, and the pictures to draw on.

use anyhow::Result;
use glam::{DVec3, Mat4, Vec4};

use super::record::linear_from_srgb;
use super::surfaces::{Layer, Surfaces};
use super::targets::Targets;
use super::view::View;
use crate::description::plan::OPAQUE;
use crate::gpu::{Blend, Call, Depth, Frame, Framebuffer, Pass, Program, Rect, State, Texture};

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub surfaces: &'a Surfaces,
    pub view: &'a View,
    pub targets: &'a Targets,
    /// Where resolves write each pixel's count and order hash.
    pub audit: &'a Texture,
    pub auditing: bool,
    /// If the targets are a band's: those of the whole picture, and the band's first row.
    pub within: Option<(&'a Targets, u32)>,
}

impl Input<'_> {
    /// Itself, unless the picture is drawn in bands. Moving a triangle by whole rows can change how its corners round, so all
    /// that has to meet a technique's very fragments draws in the same bands.
    pub fn bands(&self) -> impl Iterator<Item = Self> {
        let band = self.targets.band.as_deref();
        let (targets, whole) = (band.unwrap_or(self.targets), band.map(|_| self.targets));
        let first_rows = (0..self.view.size.y).step_by(targets.size().y as usize);
        first_rows.map(move |row| Self { targets, within: whole.map(|whole| (whole, row)), ..*self })
    }

    /// Gives a band its share of the opaque picture and depth.
    pub fn start_band(&self, pass: &mut Pass) {
        if let Some((whole, row)) = self.within {
            pass.copy_with_depth(&whole.opaque.framebuffer, &self.targets.opaque.framebuffer, -(row as i32));
        }
    }

    /// Draws the transparent surfaces that no opaque one hides. `target` must share the targets' depth buffer.
    pub fn draw_transparent(
        &self,
        pass: &mut Pass,
        target: (&Framebuffer, Blend, Option<Rect>),
        program: &Program,
        bind: impl FnOnce(&mut Call),
    ) -> Result<()> {
        let mut call = self.transparent_call(pass, target, program)?;
        bind(&mut call);
        self.draw(&mut call)
    }

    /// Draws all transparent surfaces, to whatever target the pass has. The program is from `surface_program`.
    pub fn draw(&self, call: &mut Call) -> Result<()> {
        if let Some((_, row)) = self.within {
            call.show_from_row(row, self.view.size);
        }
        call.uniform("u_first_row", self.within.map_or(0.0, |(_, row)| row as f32));
        let offset = |at: usize| self.targets.sample_positions.get(at / 2).map_or(0.0, |own| own[at % 2] - 0.5);
        call.uniform("u_sample_offsets", Mat4::from_cols_array(&std::array::from_fn(offset)));
        call.texture("u_depth_behind", &self.targets.depth)
            .uniform("u_is_hidden_somewhere", self.surfaces.has_opaque(self.view));
        self.surfaces.draw(call, self.view, Layer::Transparent)
    }

    pub fn transparent_call<'p>(
        &self,
        pass: &'p mut Pass,
        (target, blend, scissor): (&Framebuffer, Blend, Option<Rect>),
        program: &'p Program,
    ) -> Result<Call<'p>> {
        let depth = if self.surfaces.has_opaque(self.view) { Depth::Test } else { Depth::Ignore };
        let state = State { blend, depth, scissor, ..State::default() };
        pass.target(target, state).program(program)
    }

    /// Draws them for a shader that only writes to buffers.
    pub fn capture(&self, pass: &mut Pass, area: Rect, program: &Program, bind: impl FnOnce(&mut Call)) -> Result<()> {
        let target = if self.targets.samples() > 1 { &self.targets.opaque } else { &self.targets.picture };
        self.draw_transparent(pass, (&target.framebuffer, Blend::Keep, Some(area)), program, bind)
    }

    /// Fills the picture with a full-screen shader, which gets the opaque picture.
    pub fn resolve(&self, frame: &mut Frame, program: &Program, bind: impl FnOnce(&mut Call)) -> Result<()> {
        frame.pass("resolve", |pass| {
            let mut call = pass.target(&self.targets.picture.framebuffer, State::default()).program(program)?;
            self.bind_tone(call.texture(OPAQUE, &self.targets.opaque.texture));
            bind(&mut call);
            call.draw_fullscreen()
        })
    }

    pub fn bind_tone(&self, call: &mut Call) {
        let conditions = self.view.conditions;
        call.uniform("u_exposure", conditions.stops().exp2())
            .uniform("u_tone_map", conditions.tone_map.unwrap_or_default() as i32);
    }

    /// Binds what `oit/layers.glsl` declares, and the picture for compute shaders.
    pub fn bind_resolve(&self, call: &mut Call) {
        self.bind_tone(call);
        call.texture(OPAQUE, &self.targets.opaque.texture)
            .uniform("u_has_opaque", self.surfaces.has_opaque(self.view))
            .uniform("u_background", background_colour(self.view).truncate())
            .texture("u_picture", &self.targets.picture.texture)
            .texture("u_audit", self.audit)
            .uniform("u_auditing", self.auditing)
            .uniform("u_two", 2);
    }
}

/// Linear and premultiplied.
pub(super) fn background_colour(view: &View) -> Vec4 {
    DVec3::from(view.background.map(linear_from_srgb)).as_vec3().extend(1.0) * f32::from(!view.conditions.is_clear())
}
