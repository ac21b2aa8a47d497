//! A `.repo` file, read and written as Python's `configparser` does it, which keeps no comments.

use std::fmt::Write;

#[derive(Clone, Default)]
pub(super) struct RepoFile {
    pub(super) sections: Vec<Section>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Section {
    pub(super) name: String,
    /// A value of several lines has newlines between them.
    pub(super) options: Vec<(String, String)>,
}

impl RepoFile {
    /// The error has the line's number, and says what is wrong with it.
    pub(super) fn parse(text: &str) -> Result<Self, (usize, &'static str)> {
        let mut file = Self::default();
        let mut option_indent = 0;
        for (line, number) in text.split(['\n', '\r']).zip(1..) {
            let content = line.trim();
            if content.starts_with(['#', ';']) {
                continue;
            }
            let indent = line.chars().take_while(|letter| letter.is_whitespace()).count();
            match file.sections.last_mut().and_then(|section| section.options.last_mut()) {
                Some((_, value)) if content.is_empty() || indent > option_indent => *value += &format!("\n{content}"),
                None if content.is_empty() => {}
                _ => {
                    option_indent = indent;
                    file.add_line(content).map_err(|fault| (number, fault))?;
                }
            }
        }
        for (_, value) in file.sections.iter_mut().flat_map(|section| &mut section.options) {
            value.truncate(value.trim_end().len());
        }
        Ok(file)
    }

    fn add_line(&mut self, line: &str) -> Result<(), &'static str> {
        let header = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']'));
        if let Some((name, _)) = header.filter(|(name, _)| !name.is_empty()) {
            if self.sections.iter().any(|section| section.name == name) {
                return Err("this section already exists");
            }
            self.sections.push(Section { name: name.into(), options: Vec::new() });
            return Ok(());
        }
        let section = self.sections.last_mut().ok_or("no section header comes before it")?;
        let option = line.split_once(['=', ':']).filter(|(name, _)| !name.is_empty());
        let (name, value) = option.ok_or("it is neither a section header nor an option")?;
        let name = name.trim_end().to_lowercase();
        if section.options.iter().any(|(other, _)| *other == name) {
            return Err("this option already exists in its section");
        }
        section.options.push((name, value.trim_start().into()));
        Ok(())
    }

    pub(super) fn to_text(&self) -> String {
        self.write("\n\t")
    }

    /// The form that is compared and shown in a diff, in which order does not count.
    pub(super) fn to_sorted_text(&self) -> String {
        let mut sorted = self.clone();
        sorted.sections.sort();
        sorted.sections.iter_mut().for_each(|section| section.options.sort());
        sorted.write("\n")
    }

    fn write(&self, line_break: &str) -> String {
        let mut text = String::new();
        for section in &self.sections {
            writeln!(text, "[{}]", section.name).ok();
            for (name, value) in &section.options {
                writeln!(text, "{name} = {}", value.replace('\n', line_break)).ok();
            }
            text.push('\n');
        }
        text
    }
}
