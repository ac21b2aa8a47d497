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
    }
}
