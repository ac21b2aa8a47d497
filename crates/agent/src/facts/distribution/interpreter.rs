//! The Python that a distribution's own tools use, which older releases of ansible-core prefer to any other.

use super::OS_RELEASE;
use super::release::settings_in;
use crate::module_utils::ModuleCall;

/// It counts only if it is among the `candidates` of the discovery.
pub(crate) fn preferred_interpreter(call: &ModuleCall<'_>, candidates: &[String]) -> Option<String> {
    if !call.request.release.rules().discovery_prefers_the_distributions_python {
        return None;
    }
    let path = interpreter_of(&std::fs::read_to_string(OS_RELEASE).ok()?)?;
    candidates.iter().find(|candidate| *candidate == path).cloned()
}

fn interpreter_of(os_release: &str) -> Option<&'static str> {
    let settings = settings_in(os_release);
    let setting = |name: &str| settings.iter().rfind(|(own, _)| own == name).map_or("", |(_, value)| value.as_str());
    let is_like = |id: &str| setting("ID") == id || setting("ID_LIKE").split(' ').any(|word| word == id);
    let major: u32 = setting("VERSION_ID").split('.').next()?.parse().ok()?;
    match (setting("ID"), major) {
        ("debian", ..10) | ("ubuntu", ..16) => Some("/usr/bin/python"),
        (_, ..8) if is_like("rhel") => Some("/usr/bin/python"),
        (_, 8) if is_like("rhel") || setting("ID") == "ol" => Some("/usr/libexec/platform-python"),
        _ if is_like("debian") || is_like("rhel") || is_like("fedora") => Some("/usr/bin/python3"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::interpreter_of;

    #[test]
    fn each_family_has_its_own_interpreter() {
        let rocky = |version| format!("ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"{version}\"\n");
        assert_eq!(interpreter_of(&rocky("8.10")), Some("/usr/libexec/platform-python"));
        assert_eq!(interpreter_of(&rocky("9.4")), Some("/usr/bin/python3"));
        assert_eq!(interpreter_of("ID=centos\nID_LIKE=\"rhel fedora\"\nVERSION_ID=7\n"), Some("/usr/bin/python"));
        assert_eq!(interpreter_of("ID=ubuntu\nID_LIKE=debian\nVERSION_ID=24.04\n"), Some("/usr/bin/python3"));
        assert_eq!(interpreter_of("ID=alpine\nVERSION_ID=3.20.1\n"), None);
    }
}
