//! The escapes that `fstab` and the kernel's tables of mounts have in common.

/// Undoes escapes such as `\040`.
pub(crate) fn unescape(field: &str) -> String {
    let mut parts = field.split('\\');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| match part.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()) {
        Some(code) => format!("{done}{}{}", char::from(code), &part[3..]),
        None => format!("{done}\\{part}"),
    })
}

pub(crate) fn escape(field: &str) -> String {
    let escaped =
        |letter: char| if "\\ &\t\n".contains(letter) { format!("\\{:03o}", u32::from(letter)) } else { letter.into() };
    field.chars().map(escaped).collect()
}
