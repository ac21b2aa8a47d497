//! The colours of the `[colors]` settings, as terminal codes.

use churten_config::{Config, Key, settings, types};
use churten_value::{Error, ErrorKind, Result};

/// What a piece of text is about, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ColorRole {
    Plain,
    Ok,
    Changed,
    Skip,
    Included,
    Error,
    Unreachable,
    Warning,
    Deprecation,
    Verbose,
    Debug,
    DiffAdd,
    DiffRemove,
    DiffLines,
}

const SETTINGS: [(ColorRole, Key<types::Text>); 13] = [
    (ColorRole::Ok, settings::COLOR_OK),
    (ColorRole::Changed, settings::COLOR_CHANGED),
    (ColorRole::Skip, settings::COLOR_SKIP),
    (ColorRole::Included, settings::COLOR_INCLUDED),
    (ColorRole::Error, settings::COLOR_ERROR),
    (ColorRole::Unreachable, settings::COLOR_UNREACHABLE),
    (ColorRole::Warning, settings::COLOR_WARN),
    (ColorRole::Deprecation, settings::COLOR_DEPRECATE),
    (ColorRole::Verbose, settings::COLOR_VERBOSE),
    (ColorRole::Debug, settings::COLOR_DEBUG),
    (ColorRole::DiffAdd, settings::COLOR_DIFF_ADD),
    (ColorRole::DiffRemove, settings::COLOR_DIFF_REMOVE),
    (ColorRole::DiffLines, settings::COLOR_DIFF_LINES),
];

/// Empty when colour is off.
#[derive(Default)]
pub(crate) struct Palette(Vec<(ColorRole, String)>);

impl Palette {
    pub fn new(config: &Config, capable_terminal: bool) -> Result<Self> {
        if !config.flag(settings::ANSIBLE_FORCE_COLOR) && (config.flag(settings::ANSIBLE_NOCOLOR) || !capable_terminal)
        {
            return Ok(Self::default());
        }
        let entry = |(tone, setting): (ColorRole, Key<types::Text>)| {
            let name = config.text(setting).unwrap_or("normal");
            let unknown = || {
                let setting = setting.any().setting.name;
                Error::new(ErrorKind::Options, format!("The setting {setting} names an unknown colour '{name}'."))
                    .with_help("Colours look like 'red', 'bright blue', 'color208', 'rgb520' or 'gray12'.")
            };
            Ok((tone, code(name).ok_or_else(unknown)?))
        };
        SETTINGS.into_iter().map(entry).collect::<Result<_>>().map(Self)
    }

    pub fn is_on(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn paint(&self, tone: ColorRole, text: &str, out: &mut String) {
        paint(self.0.iter().find(|(known, _)| *known == tone).map(|(_, code)| code.as_str()), text, out);
    }

    /// In the colour of this name, if it is one and colour is on.
    pub fn paint_named(&self, name: Option<&str>, text: &str) -> String {
        let mut painted = String::new();
        paint(name.filter(|_| self.is_on()).and_then(code).as_deref(), text, &mut painted);
        painted
    }
}

/// Each line is coloured by itself, so that a pager or a log viewer may start at any of them.
fn paint(code: Option<&str>, text: &str, out: &mut String) {
    let Some(code) = code else { return out.push_str(text) };
    for (index, line) in text.split('\n').enumerate() {
        out.extend([if index == 0 { "\x1b[" } else { "\n\x1b[" }, code, "m", line, "\x1b[0m"]);
    }
}

fn code(name: &str) -> Option<String> {
    let number = |prefix| name.strip_prefix(prefix)?.parse::<u8>().ok();
    let cube = name.strip_prefix("rgb").filter(|digits| digits.len() == 3);
    let cube = cube.and_then(|digits| u8::from_str_radix(digits, 6).ok()?.checked_add(16));
    if let Some(index) = number("color").or(cube).or_else(|| number("gray")?.checked_add(232)) {
        return Some(format!("38;5;{index}"));
    }
    let (bold, hue) = match name {
        "normal" => return Some("0".into()),
        "bright gray" => (0, "white"),
        "dark gray" => (1, "black"),
        "white" => (1, "white"),
        _ => name.strip_prefix("bright ").map_or((0, name), |hue| (1, hue)),
    };
    let hues = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
    let index = hues.iter().position(|known| *known == if hue == "purple" { "magenta" } else { hue })?;
    Some(format!("{bold};3{index}"))
}
