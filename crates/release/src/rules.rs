//! The table of what older releases do differently. No rule holds in the newest release.
//! Each row's text is also its entry on the reference page, so it is written for users.

/// One row of the table, for the manual.
pub struct Rule {
    pub subject: &'static str,
    pub name: &'static str,
    /// The minor numbers of the first and the last release in which it holds.
    pub minors: (u8, u8),
    pub description: &'static str,
}

macro_rules! define_rules {
    ($($subject:literal { $($(#[doc = $line:literal])+ $name:ident: $first:literal..=$last:literal;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Rules {
            $($($(#[doc = $line])+ pub $name: bool,)*)*
        }

        impl Rules {
            pub const TABLE: &[Rule] = &[$($(
                Rule {
                    subject: $subject,
                    name: stringify!($name),
                    minors: ($first, $last),
                    description: concat!($($line),+),
                },
            )*)*];

            pub(crate) const fn of_minor(minor: u8) -> Self {
                Self { $($($name: $first <= minor && minor <= $last,)*)* }
            }
        }
    };
}

define_rules! {
    "Templates" {
        /// A template gives text, which becomes a list, a mapping or a boolean if it looks like one.
        templates_give_text: 14..=18;
    }

    "Conditions" {
    }

    "Filters, tests and lookups" {
    }

    "Playbooks" {
    }

    "Modules" {
    }

    "Facts" {
    }

    "Python plugins" {
        /// A module in Python always returns its `invocation`. This goes by the installed ansible-core, whatever is pinned.
        python_modules_always_return_invocation: 14..=20;
        /// A module in Python ignores `target_log_info`. This goes by the installed ansible-core, whatever is pinned.
        python_modules_lack_target_log_info: 14..=16;
        /// A module in Python that crashes or prints no result fails with `MODULE FAILURE`, and its traceback is in `module_stderr`.
        python_modules_crash_with_module_failure: 14..=18;
        /// `ansible-inventory` wraps a plugin's text in `__ansible_unsafe` only if it could be taken for a template.
        listed_inventory_marks_only_templates: 14..=18;
        /// On Debian, Ubuntu, Fedora and Red Hat hosts, interpreter discovery takes the distribution's own Python.
        /// Elsewhere it may fall back to Python 2.7.
        discovery_prefers_the_distributions_python: 14..=16;
        /// The newest Python that interpreter discovery looks for is 3.11.
        discovery_starts_at_python_3_11: 14..=15;
        /// The newest Python that interpreter discovery looks for is 3.12.
        discovery_starts_at_python_3_12: 16..=17;
        /// The newest Python that interpreter discovery looks for is 3.13.
        discovery_starts_at_python_3_13: 18..=19;
        /// The newest Python that interpreter discovery looks for is 3.14.
        discovery_starts_at_python_3_14: 20..=21;
    }
}
