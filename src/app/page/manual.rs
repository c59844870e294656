//! A section of an experiment's manual page in a window of its own, with that page's figures.

use egui::text::LayoutJob;
use egui::{Color32, FontId, RichText, ScrollArea, TextFormat, Ui};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::app::{theme, widgets};
use crate::report::Cells;

macro_rules! pages {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../docs/", $name, ".md")))),*] };
}
const PAGES: [(&str, &str); 7] =
    pages!("local-arrays", "oit-sort", "expansion", "ping-pong", "banks", "tile-load", "resample");
const FIGURES: &str = "Figures";
const ELSEWHERE: &str = "The figures here are from another machine, an NVIDIA H200. Yours are in the findings.";

enum Block {
    Heading(u8, String),
    Paragraph(LayoutJob),
    Table(Cells),
}

pub struct Explanation {
    blocks: Vec<Block>,
    heading: String,
    shows_all: bool,
}

impl Explanation {
    /// `None` if the page lacks that heading.
    pub fn of(experiment: &str, heading: &str) -> Option<Self> {
        let (_, page) = PAGES.iter().find(|(name, _)| *name == experiment)?;
        Some(Self { blocks: blocks(page), heading: heading.into(), shows_all: false })
            .filter(|own| !own.section(heading).is_empty())
    }

    fn section(&self, wanted: &str) -> &[Block] {
        let start = self.blocks.iter().position(|block| matches!(block, Block::Heading(_, text) if text == wanted));
        let [Block::Heading(level, _), rest @ ..] = &self.blocks[start.unwrap_or(self.blocks.len())..] else {
            return &[];
        };
        let length = rest.iter().take_while(|block| !matches!(block, Block::Heading(next, _) if next <= level)).count();
        &self.blocks[start.unwrap_or(0)..][..=length]
    }

    /// Gives whether it stays open.
    pub fn show(&mut self, context: &egui::Context) -> bool {
        let (mut is_open, room) = (true, context.content_rect());
        let window = egui::Window::new("From the manual")
            .open(&mut is_open)
            .collapsible(false)
            .pivot(egui::Align2::CENTER_CENTER);
        window.default_pos(room.center()).default_size([680.0, room.height() * 0.7]).show(context, |ui| {
            ui.checkbox(&mut self.shows_all, "The whole page");
            ScrollArea::vertical().id_salt((&self.heading, self.shows_all)).auto_shrink(false).show(ui, |ui| {
                let (own, figures) = if self.shows_all {
                    (&[][..], &self.blocks[..])
                } else {
                    (self.section(&self.heading), self.section(FIGURES))
                };
                // A section with a table has figures of its own.
                let (own, figures) = if own.iter().any(|block| matches!(block, Block::Table(_))) {
                    (&[][..], own)
                } else {
                    (own, figures)
                };
                ui.push_id("own", |ui| show(ui, own));
                ui.add_space(8.0);
                widgets::banner(ui, theme::WARNING, |ui| {
                    (ui.colored_label(theme::WARNING, ELSEWHERE), show(ui, figures))
                });
            });
        });
        is_open && !context.input(|input| input.key_pressed(egui::Key::Escape))
    }
}

fn show(ui: &mut Ui, blocks: &[Block]) {
    for (place, block) in blocks.iter().enumerate() {
        ui.add_space(3.0);
        match block {
            Block::Heading(_, text) => drop(ui.label(RichText::new(text).size(16.0).strong())),
            Block::Paragraph(job) => drop(ui.add(egui::Label::new(job.clone()).wrap())),
            Block::Table(cells) => {
                _ = ui.push_id(place, |ui| ScrollArea::horizontal().show(ui, |ui| super::table(ui, cells, true)))
            }
        }
    }
}

fn blocks(markdown: &str) -> Vec<Block> {
    let (mut blocks, mut job, mut rows) = (Vec::new(), LayoutJob::default(), Vec::<Vec<String>>::new());
    let (prose, code) = (
        TextFormat::simple(FontId::proportional(14.0), theme::TEXT),
        TextFormat::simple(FontId::monospace(12.5), Color32::LIGHT_BLUE),
    );
    let mut is_code = false;
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(text) if !is_code => job.append(&text, 0.0, prose.clone()),
            Event::Text(text) | Event::Code(text) => job.append(&text, 0.0, code.clone()),
            Event::SoftBreak => job.append(" ", 0.0, prose.clone()),
            Event::Start(Tag::Item) => job.append("•  ", 0.0, prose.clone()),
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::Start(Tag::TableHead | Tag::TableRow) => rows.push(Vec::new()),
            Event::End(TagEnd::TableCell) => {
                rows.last_mut().into_iter().for_each(|row| row.push(std::mem::take(&mut job).text))
            }
            Event::End(TagEnd::Table) => {
                let header = rows.remove(0);
                blocks.push(Block::Table(Cells {
                    numeric: vec![false; header.len()],
                    header,
                    rows: std::mem::take(&mut rows),
                    ..Cells::default()
                }));
            }
            Event::End(TagEnd::Heading(level)) => {
                blocks.push(Block::Heading(level as u8, std::mem::take(&mut job).text))
            }
            Event::End(TagEnd::Image) => job = LayoutJob::default(),
            Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::CodeBlock) if !job.is_empty() => {
                blocks.push(Block::Paragraph(std::mem::take(&mut job)));
                is_code = false;
            }
            _ => {}
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::page::{Ground, Plan};
    use crate::experiments::{self, Run};

    #[test]
    fn every_question_has_its_section_in_the_manual_and_cases_that_test_it() {
        for name in experiments::names() {
            let plan = |run: &Run| Plan::of(run, &Ground::default(), &mut Vec::new()).unwrap();
            let quick = Run { quick: true, ..Run::of(name) };
            for question in plan(&quick).questions {
                let explanation =
                    Explanation::of(name, question.why).unwrap_or_else(|| panic!("{name}: `{}`", question.why));
                assert!(explanation.section(question.why).len() > 1 && explanation.section(FIGURES).len() > 1);
                let cases = plan(&Run { questions: vec![question.claim.clone()], ..quick.clone() }).cases;
                assert!(cases.is_ok(), "{name}: {}", question.claim);
            }
        }
    }
}
