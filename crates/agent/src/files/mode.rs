//! Permission bits, from numbers and from `chmod`'s symbols.

use std::sync::OnceLock;

use churten_value::{Value, literal};
use rustix::fs::Mode;

pub(crate) const PERMISSIONS: u32 = 0o7777;

/// It can be read only by setting it, so the first call must come before any thread starts.
pub(crate) fn umask() -> u32 {
    static UMASK: OnceLock<u32> = OnceLock::new();
    *UMASK.get_or_init(|| {
        let mask = rustix::process::umask(Mode::empty());
        rustix::process::umask(mask);
        mask.bits()
    })
}

pub(crate) fn show(mode: u32) -> String {
    format!("0{:03o}", mode & PERMISSIONS)
}

/// The bits that `wanted` gives a file which now has `current`. The error is the part that makes no sense.
pub(crate) fn resolve(wanted: &Value, current: u32, is_folder: bool, umask: u32) -> Result<u32, String> {
    let text = wanted.to_text();
    let number = wanted.as_i64().map(i128::from).or_else(|| literal::integer(&text, 8));
    match number {
        Some(number) => u32::try_from(number).map(|bits| bits & PERMISSIONS).map_err(|_| text.to_string()),
        None => text.split(',').try_fold(current & PERMISSIONS, |mode, clause| {
            apply(clause, mode, is_folder, umask).ok_or_else(|| clause.into())
        }),
    }
}

fn shift(class: char) -> Option<u32> {
    "ogu".find(class).map(|place| 3 * place as u32)
}

fn apply(clause: &str, mut mode: u32, is_folder: bool, umask: u32) -> Option<u32> {
    const OPERATORS: [char; 3] = ['+', '-', '='];
    let (who, actions) = clause.split_at(clause.find(OPERATORS).unwrap_or(clause.len()));
    let masked = if who.is_empty() { umask } else { 0 };
    let classes: Vec<_> =
        if matches!(who, "" | "a") { "ugo" } else { who }.chars().map(shift).collect::<Option<_>>()?;
    for (operator, letters) in actions.matches(OPERATORS).zip(actions.split(OPERATORS).skip(1)) {
        for &class in &classes {
            let special = 0o1000 << (class / 3);
            let bits = letters.chars().try_fold(0, |bits, letter| {
                let more = match letter {
                    'r' => 4 << class & !masked,
                    'w' => 2 << class & !masked,
                    'x' => 1 << class & !masked,
                    'X' => u32::from(is_folder || mode & 0o111 != 0) << class,
                    's' => special & 0o6000,
                    't' => special & 0o1000,
                    other => (mode >> shift(other)? & 7) << class,
                };
                Some(bits | more)
            })?;
            mode = match operator {
                "+" => mode | bits,
                "-" => mode & !bits,
                _ => mode & !(7 << class | special) | bits,
            };
        }
    }
    Some(mode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_numbers_and_symbols() {
        for (wanted, current, is_folder, expected) in [
            ("0640", 0, false, Ok(0o640)),
            ("0o1755", 0, false, Ok(0o1755)),
            ("u=rw,g=r,o=", 0o4777, false, Ok(0o640)),
            ("a+X", 0o644, false, Ok(0o644)),
            ("a+X", 0o644, true, Ok(0o755)),
            ("+w", 0o444, false, Ok(0o644)),
            ("g=u-w,o+t,ug+s", 0o700, false, Ok(0o7750)),
            ("u=rw,z+r", 0, false, Err("z+r".into())),
            ("u+q", 0, false, Err("u+q".into())),
            ("0999", 0, false, Err("0999".into())),
        ] {
            assert_eq!(resolve(&wanted.into(), current, is_folder, 0o022), expected, "{wanted}");
        }
    }
}
