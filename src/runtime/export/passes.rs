//! An export's passes in order, with their timers, repeats and swaps; and those that are calls or transfers.

use anyhow::Result;

use super::data::{crossing, gl};
use super::{Export, Writer, comment};
use crate::calls::literal;
use crate::description::plan::{Action, Pass, SCREEN};
use crate::gpu::{Route, Traffic, Transfer};
use crate::runtime::filled;

impl Writer<'_> {
    /// What they need that is made once.
    pub(super) fn prepare_passes(&mut self) -> Result<()> {
        let Export { plan, programs, .. } = self.case;
        self.line("GLuint vt_spare;\nglGenFramebuffers(1, &vt_spare);");
        self.prepare_scene()?;
        for pass in &plan.passes {
            let own = self.name("pass", &pass.name);
            match &pass.action {
                Action::Shade(shading) => self.prepare_shading(&own, pass, shading),
                Action::Transfer { resource: name, route, bgra, data } => {
                    let (resource, uploads) = (&plan.resources[name], data.is_some());
                    let length = resource.count() * resource.number.bytes();
                    let mut bytes = data.as_ref().map_or(vec![0; length], |own| {
                        filled(own, name, resource.number, resource.shape(), resource.count())
                    });
                    bytes.chunks_exact_mut(4).filter(|_| *bgra).for_each(|texel| texel.swap(0, 2));
                    let data = self.data(&own, resource.number, bytes);
                    self.line(format!("void *{own} = {data};"));
                    if resource.kind().is_some() && !matches!(route, Route::SubData | Route::Orphan) {
                        let traffic = Traffic {
                            uploads,
                            reads: !uploads,
                            persistent: *route == Route::Persistent,
                            padded: false,
                        };
                        self.buffer(&format!("{own}_staging"), length, "NULL", traffic);
                    }
                }
                _ => {}
            }
        }
        let Some(calls) = &plan.calls else { return Ok(()) };
        for (name, _) in programs {
            let own = self.name("program", name);
            self.line(format!("GLuint {own} = {}();", own.replacen("vt_", "vt_link_", 1)));
        }
        let ([width, height], size) = (plan.resources[SCREEN].shape()[1..].try_into()?, plan.size());
        self.line("\nvt_turn_to(1);\nGLuint vt_screen, vt_depth;\nglGenFramebuffers(1, &vt_screen);");
        self.bind_targets(&[SCREEN.into()], None, "vt_screen");
        self.line("glGenRenderbuffers(1, &vt_depth);\nglBindRenderbuffer(GL_RENDERBUFFER, vt_depth);");
        self.line(format!("glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH24_STENCIL8, {width}, {height});"));
        self.line("glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_STENCIL_ATTACHMENT, GL_RENDERBUFFER, vt_depth);");
        self.line(format!(
            "glClear(GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);\nglScissor(0, 0, {width}, {height});"
        ));
        let sides = [("width", size.x), ("height", size.y)].into_iter();
        for (name, value) in sides.filter(|(name, _)| calls.names.contains(*name) && !calls.given.contains_key(*name)) {
            self.line(format!("enum {{ {name} = {value} }};"));
        }
        calls.given.keys().for_each(|name| self.give(name, "GLuint "));
        Ok(())
    }

    fn give(&mut self, name: &String, declaration: &str) {
        let own = match self.case.plan.resources.get(name).map(|own| own.kind()) {
            Some(Some(_)) => self.name("texture", name),
            Some(None) => self.name("buffer", name) + ".name",
            None => self.name("program", name),
        };
        self.line(format!("{declaration}{name} = {own};"));
    }

    /// It leaves a block open for each pass of calls, whose variables last.
    pub(super) fn passes(&mut self, once: bool) -> Result<()> {
        let (plan, mut timed_on) = (self.case.plan, None);
        for (place, pass) in plan.passes.iter().enumerate().filter(|(_, own)| own.once == once && own.repeat > 0) {
            let (context, own) = (Self::context_of(&pass.action), self.name("pass", &pass.name));
            let wanted =
                if matches!(pass.action, Action::Nothing) { timed_on } else { pass.is_timed().then_some(context) };
            if timed_on.is_some() && wanted != timed_on {
                self.line("vt_stop_timing();");
            }
            self.line(format!("\n{}", comment(&format!("The pass `{}`", pass.name))));
            if plan.calls.is_some() && !matches!(pass.action, Action::Nothing) {
                self.line(format!("vt_turn_to({context});"));
            }
            if wanted.is_some() && wanted != timed_on {
                self.line("vt_start_timing();");
            }
            timed_on = wanted;
            // A loop's braces would end the variables of calls.
            if pass.repeat > 1 {
                self.line(format!("int {own}_left = {};\n{own}:;", pass.repeat));
            }
            self.action(&own, place, pass)?;
            pass.swap.iter().for_each(|names| self.swap(names));
            if pass.repeat > 1 {
                self.line(format!("if (--{own}_left > 0) goto {own};"));
            }
            self.line(format!("if (vt_runs == 0) vt_check_errors({});", literal(&crate::text::harmless(&pass.name))));
        }
        if timed_on.is_some() {
            self.line("vt_stop_timing();");
        }
        Ok(())
    }

    fn swap(&mut self, names: &[String; 2]) {
        let plan = self.case.plan;
        let (kind, declared) =
            if plan.resources[&names[0]].kind().is_some() { ("texture", "GLuint") } else { ("buffer", "vt_buffer") };
        let [one, other] = names.each_ref().map(|name| self.name(kind, name));
        self.line(format!("{{ {declared} vt_kept = {one}; {one} = {other}; {other} = vt_kept; }}"));
        let is_given = |name: &&String| {
            plan.calls.as_ref().is_some_and(|own| own.given.contains_key(*name) && !own.variables.contains_key(*name))
        };
        names.iter().filter(is_given).for_each(|name| self.give(name, ""));
    }

    fn action(&mut self, own: &str, place: usize, pass: &Pass) -> Result<()> {
        let plan = self.case.plan;
        match &pass.action {
            Action::Shade(shading) => self.shade(own, shading, self.case.passes[place])?,
            Action::Transfer { resource, route, bgra, data } => {
                self.transfer(own, resource, (*route, *bgra), data.is_some())
            }
            Action::Compile(other) => {
                let other = self.name("pass", &plan.passes[*other].name);
                self.line(format!("glDeleteProgram({other});\n{other} = {}();", other.replacen("vt_", "vt_link_", 1)));
            }
            Action::Calls(code) => {
                let [_, width, height] = plan.resources[SCREEN].shape();
                if plan.passes.iter().any(|own| own.swap.iter().flatten().any(|name| name == SCREEN)) {
                    self.bind_targets(&[SCREEN.into()], None, "vt_screen");
                }
                self.line("vt_window = vt_screen;\nglBindFramebuffer(GL_FRAMEBUFFER, 0);");
                self.line(format!("glViewport(0, 0, {width}, {height});\n{{"));
                let (indentation, text) =
                    ("    ".repeat(self.depth), plan.calls.as_ref().map_or("", |calls| &calls.passes[*code].text));
                self.text.extend(text.lines().map(|line| format!("{indentation}{line}").trim_end().to_owned() + "\n"));
                self.line("vt_window = 0;");
            }
            Action::Nothing => {}
        }
        Ok(())
    }

    fn transfer(&mut self, data: &str, name: &String, (route, bgra): (Route, bool), uploads: bool) {
        let resource = &self.case.plan.resources[name];
        let (bytes, is_mapped) =
            (resource.count() * resource.number.bytes(), !matches!(route, Route::SubData | Route::Orphan));
        let Some(kind) = resource.kind() else {
            let own = self.name("buffer", name);
            if is_mapped || !uploads && self.case.plan.profile.is_embedded() {
                return self.line(format!("vt_copy_mapped(&{own}, {data}, {uploads});"));
            }
            self.line(format!("glBindBuffer(GL_ARRAY_BUFFER, {own}.name);"));
            if route == Route::Orphan {
                self.line(format!("glBufferData(GL_ARRAY_BUFFER, {own}.bytes, NULL, GL_STREAM_DRAW);"));
            }
            return self.line(format!(
                "gl{}BufferSubData(GL_ARRAY_BUFFER, {own}.offset, {bytes}, {data});",
                if uploads { "" } else { "Get" }
            ));
        };
        let (own, target, [x, y, _]) = (self.name("texture", name), gl(kind.target as u32), kind.extent.into());
        let (transfer, copy) = (
            crossing(if bgra { Transfer::BGRA_BYTES } else { kind.transfer() }),
            format!("vt_copy_mapped(&{data}_staging, {data}, {uploads});"),
        );
        let (binding, pixels) = (
            if uploads { "GL_PIXEL_UNPACK_BUFFER" } else { "GL_PIXEL_PACK_BUFFER" },
            if is_mapped { format!("(void *){data}_staging.offset") } else { data.into() },
        );
        let call = match (uploads, route) {
            (true, Route::Orphan) => format!(
                "glTexImage2D({target}, 0, {}, {x}, {y}, 0, {transfer}, {pixels});",
                gl(kind.format.layout().internal)
            ),
            (true, _) => format!("glTexSubImage2D({target}, 0, 0, 0, {x}, {y}, {transfer}, {pixels});"),
            (false, _) => format!("glReadPixels(0, 0, {x}, {y}, {transfer}, {pixels});"),
        };
        match uploads {
            true => self.line(format!("glBindTexture({target}, {own});")),
            false => self.bind_targets(std::slice::from_ref(name), None, "vt_spare"),
        }
        let staged = format!("glBindBuffer({binding}, {data}_staging.name);\n{call}\nglBindBuffer({binding}, 0);");
        self.line(match (is_mapped, uploads) {
            (false, _) => call,
            (true, true) => format!("{copy}\n{staged}"),
            (true, false) => format!("{staged}\n{copy}"),
        });
    }
}
