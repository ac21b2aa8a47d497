//! The table of what older releases do differently. No rule holds in the newest release.
//! Each row's text is also its entry on the reference page, so it is written for users.

/// One row of the table, for the manual.
pub struct Rule {
    pub subject: &'static str,
    pub name: &'static str,
    /// The minor numbers of the first and the last release of each range in which it holds.
    pub minors: &'static [(u8, u8)],
    pub description: &'static str,
}

macro_rules! define_rules {
    ($($subject:literal { $($(#[doc = $line:literal])+ $name:ident: $($first:literal..=$last:literal)|+;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Rules {
            $($($(#[doc = $line])+ pub $name: bool,)*)*
        }

        impl Rules {
            pub const TABLE: &[Rule] = &[$($(
                Rule {
                    subject: $subject,
                    name: stringify!($name),
                    minors: &[$(($first, $last)),+],
                    description: concat!($($line),+),
                },
            )*)*];

            pub(crate) const fn of_minor(minor: u8) -> Self {
                Self { $($($name: matches!(minor, $($first..=$last)|+),)*)* }
            }
        }
    };
}

define_rules! {
    "Templates" {
        /// A template gives text, so `{{ port + 1 }}` is `"81"` and an empty result is `""`. Text that spells a list, a
        /// mapping, `True` or `False` becomes one, unless it comes straight from a filter in `string_type_filters`.
        /// `"{{ name }}"` keeps a number or a null that the variable holds. `jinja2_native`, `null_representation` and
        /// `error_on_undefined_vars` work. A result that looks like a template is rendered again when it is read from a
        /// variable, unless a host's text, a lookup or `!unsafe` text went into it.
        templates_give_text: 14..=18;
        /// A variable is rendered whole when it is read, so one undefined part makes all of it undefined.
        variables_are_rendered_whole: 14..=18;
        /// A filter or a call that meets an undefined value or an error fails the template, even if `default` follows.
        /// Tests of a value's type, such as `is string` and `is none`, are false for an undefined value.
        failures_are_not_passed_on: 14..=18;
        /// `omit` is a piece of text. It removes an argument, or a key inside one, and stays in lists and longer texts.
        omit_is_text: 14..=18;
        /// A `#jinja2:` header takes any literal for a switch, so `"False"` in quotes is true, and unknown options are ignored.
        headers_are_lenient: 14..=18;
        /// The `template` action converts the line endings of a file that has no Jinja in it.
        plain_template_files_are_rendered: 14..=18;
        /// In a template file, `ansible_managed` is always the setting, even where a variable has that name.
        ansible_managed_hides_variable: 14..=18;
        /// `set_fact` makes booleans of `yes`, `no`, `true` and `false` in any case, unless `jinja2_native` is on.
        set_fact_reads_booleans: 14..=18;
        /// `debug` renders its `var` as a template, and shows `VARIABLE IS NOT DEFINED!` if any part is undefined.
        debug_var_is_a_template: 14..=18;
        /// The name of a task or a play stays as it is written if it cannot be rendered.
        failed_names_stay_as_written: 14..=18;
    }

    "Conditions" {
        /// A condition holds if it is empty or its value is truthy, unless `allow_broken_conditionals` is turned off.
        conditions_are_truthy: 14..=18;
        /// `{{ }}` anywhere in a condition is rendered first, as in `{{ name }} is defined`. The condition fails if a
        /// host's text, a lookup or `!unsafe` text went into it.
        conditions_hold_templates: 14..=18;
        /// If a condition fails on an undefined variable that it tests anywhere with `is defined`, that test decides.
        defined_tests_excuse_conditions: 14..=14;
    }

    "Filters, tests and lookups" {
        /// A lookup's terms are rendered as templates, and `nested` and `together` take a single value for a list.
        /// The `template` lookup has the options `convert_data` and `jinja2_native`.
        lookup_terms_are_templates: 14..=18;
        /// The `template` lookup has no option `trim_blocks`.
        template_lookup_always_trims_blocks: 14..=18;
        /// The `password` lookup uses its keyword arguments beside the options in its term.
        password_keeps_keyword_arguments: 14..=16;
        /// The `sequence` lookup gives nothing for keyword arguments without a term.
        sequence_needs_a_term: 14..=18;
        /// `to_nice_json` sorts keys that are numbers by their value, and `pprint` sorts keys and wraps long mappings.
        dumps_sort_keys_by_value: 14..=18;
        /// `type_debug` and `__class__.__name__` name Ansible's own classes, such as `AnsibleUnicode` and `AnsibleUnsafeText`.
        type_debug_names_classes: 14..=18;
        /// `default` takes any value for its argument `boolean`.
        default_takes_any_switch: 14..=18;
        /// `bool` and `from_yaml_all` give null for null.
        filters_keep_null: 14..=15 | 17..=18;
        /// `union`, `intersect`, `difference` and `symmetric_difference` keep the order of lists of numbers.
        set_filters_keep_order: 14..=15;
        /// `password_hash` and the `password` lookup put a given salt into the hash as it is. If the installed ansible-core
        /// has no passlib beside it, SHA hashes have 5,000 rounds by default.
        salts_are_used_as_given: 14..=20;
        /// `strftime` knows the time zone, for `%z` and `%Z`, and has no `%f`.
        strftime_has_zone_and_no_fraction: 14..=20;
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
