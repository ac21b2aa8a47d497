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
        /// `vars['name']` gives a variable as it is written, with its templates not rendered.
        vars_are_not_rendered: 14..=18;
        /// `hostvars` lists `localhost` even if the inventory does not.
        hostvars_lists_localhost: 16..=18;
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
        /// `with_list` and `with_indexed_items` fail for a mapping.
        list_loops_refuse_mappings: 14..=18;
        /// The `template` lookup has no option `trim_blocks`.
        template_lookup_always_trims_blocks: 14..=18;
        /// The `password` lookup uses its keyword arguments beside the options in its term.
        password_keeps_keyword_arguments: 14..=16;
        /// `first_found` keeps a relative name's `..` and final slash, so `copy` takes the content of a folder found as `files/`.
        first_found_keeps_spelling: 14..=16;
        /// The `sequence` lookup gives nothing for keyword arguments without a term.
        sequence_needs_a_term: 14..=18;
        /// `to_nice_json` sorts keys that are numbers by their value, and `pprint` sorts keys and wraps long mappings.
        dumps_sort_keys_by_value: 14..=18;
        /// `to_yaml` and `to_nice_yaml` write a vaulted value as `!vault`, still encrypted. What `vault(wrap_object=true)`
        /// gives reads as its encrypted text.
        yaml_keeps_values_vaulted: 14..=18;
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
        /// `include` works. It is an import, unless its file's name is a template, it has a loop, or it stands inside a dynamic
        /// include. Its other arguments become variables, and `--tags` never leaves it out.
        include_is_an_action: 14..=15;
        /// `vars` may be a list of mappings, which are merged in order.
        vars_may_be_a_list: 14..=17;
        /// `import_playbook` ignores what follows the first word, so `site.yml name=value` imports `site.yml`.
        import_playbook_takes_the_first_word: 14..=18;
        /// The `vars` of an entry in `roles` or `dependencies` are seen by the whole play, and the role's own `vars/main.yml`
        /// beats them.
        vars_of_role_entries_are_public: 14..=14;
        /// `role_names` and its kin leave out a role that `include_role` brings in, unless it is `public`.
        private_roles_are_not_listed: 14..=15;
        /// `include_role` prints no `included:` line, and does not count as `ok` in the recap.
        included_roles_are_not_counted: 14..=16;
        /// A `tasks_from`, `vars_from`, `defaults_from` or `handlers_from` that names no file ends the run. If the role lacks
        /// that folder altogether, it is ignored.
        missing_entry_points_end_the_run: 14..=20;
        /// Included tasks do not see the include's `ansible_loop_var` and `ansible_index_var`.
        includes_hide_loop_variable_names: 14..=16;
        /// Every handler that listens to a topic runs, even if several have the same name.
        listeners_of_one_name_all_run: 14..=14;
        /// A handler that fails in `flush_handlers` counts as `failed` in the recap, even if a `rescue` follows.
        failed_handlers_never_count_as_rescued: 14..=18;
        /// Under `any_errors_fatal` or `run_once`, a failure ends the whole run at once. If a `rescue` follows, or the task's
        /// own block has an `always`, the other hosts go on instead. Under `run_once` they all enter that section.
        fatal_errors_end_the_run_or_nothing: 14..=16;
        /// A host that meets `end_host`, `end_batch` or `end_play` in the `rescue` of an outermost block has still failed.
        ending_in_a_rescue_keeps_the_failure: 14..=17;
        /// `retries` has no effect without `until`.
        retries_need_until: 14..=15;
        /// A task whose `until` never holds is registered as `failed`, even where `failed_when` lets the host go on. The
        /// count of retries left includes the next one.
        spent_retries_are_registered_as_failed: 14..=20;
        /// An item whose `when`, `until`, `assert` condition, arguments or keywords cannot be worked out ends its host's loop.
        /// The task's result then has only `failed` and `msg`, and the earlier items set no facts.
        errors_end_the_loop: 14..=18;
        /// An item whose `loop_control.label` is undefined runs, and then counts as failed.
        undefined_labels_fail_their_item: 14..=18;
        /// A loop's failure is ignored only if `ignore_errors` holds for every item that failed. The same goes for
        /// `ignore_unreachable`.
        loops_ignore_errors_item_by_item: 14..=20;
        /// A task whose `when` is false is skipped, even if its `delegate_to` is undefined.
        when_excuses_undefined_delegates: 14..=18;
        /// `delegate_to: ""` runs the task on its own host.
        blank_delegate_is_no_delegate: 14..=21;
        /// A `delegate_to` whose template gives nothing runs the task on its own host.
        empty_delegate_template_is_no_delegate: 14..=14;
        /// `callback_whitelist` and `ANSIBLE_CALLBACK_WHITELIST` are other names for `callbacks_enabled`.
        callback_whitelist_is_read: 14..=14;
        /// `collections_paths` and `ANSIBLE_COLLECTIONS_PATHS` are other names for `collections_path`.
        collections_paths_is_read: 14..=18;
        /// The settings `gather_subset`, `gather_timeout` and `fact_path` are the defaults of a play's keywords of those names.
        gathering_has_settings: 14..=17;
        /// Files named `*.ini` in a folder of inventory sources are not read.
        inventory_folders_skip_ini_files: 14..=18;
    }

    "Results" {
        /// A module's result has no `ansible_parsed`.
        results_lack_ansible_parsed: 14..=21;
        /// A skipped or unreachable task, an include and a loop have `failed` only if it is true. A loop always has `skipped`.
        /// An empty loop has `skipped_reason` but no `skip_reason`.
        skipped_results_lack_failed: 14..=20;
        /// `changed_when` and `break_when` leave no `changed_when_result` or `break_when_result`.
        conditions_leave_no_result_keys: 14..=20;
        /// Each item in a registered loop's `results` has its module's arguments in `invocation.module_args`.
        loop_items_have_invocation: 14..=20;
        /// `ansible_failed_result` has the module's arguments in `invocation.module_args`.
        failed_results_have_invocation: 14..=20;
        /// A failure has `exception` only if a module in Python gave a traceback, and `msg` only if its action gave one.
        failures_lack_exception: 14..=18;
        /// The result of an include has `include` and `include_args`, and in a loop no `changed`.
        includes_return_their_arguments: 14..=18;
        /// `debug` shows a null `msg`, and with `var` it shows `ansible_loop_var` and its kin beside the item.
        debug_hides_less: 14..=18;
        /// Under `no_log`, an item is printed as `item=None`, and its loop ends with a line for the whole task.
        hidden_loops_print_as_single_tasks: 14..=18;
        /// A skipped task's result has no `false_condition`.
        skipped_results_lack_false_condition: 14..=14;
        /// The result of a task that ran out of time has no `timedout`.
        timeouts_lack_timedout: 14..=17;
        /// In the result of `async` and `async_status`, `started` and `finished` are 1 or 0.
        jobs_report_numbers: 14..=18;
        /// In check mode, `raw` and `wait_for_connection` give no `msg`.
        check_mode_skips_without_message: 14..=21;
    }

    "Modules" {
        /// A null for an argument that has a default is false or empty, where later releases refuse it.
        null_arguments_are_not_converted: 14..=14;
        /// A null for a text argument that is required or has a default is an error, where later releases make it empty.
        null_is_refused_as_text: 15..=18;
        /// `lineinfile`, `blockinfile` and `replace` edit a file that is not UTF-8, and keep its carriage returns. In the
        /// patterns of `lineinfile` and `blockinfile`, `\w`, `\d` and `\s` match only ASCII.
        files_are_edited_as_bytes: 14..=19;
        /// A new file gets its user's group, even in a folder that has the setgid bit.
        new_files_ignore_setgid_folders: 14..=15;
        /// `apt` with `clean` goes on to the rest of its work, and does not report the cleaning as a change.
        apt_goes_on_after_clean: 14..=16;
        /// `apt` with `deb` does not install what the file recommends.
        apt_ignores_recommends_of_files: 14..=16;
        /// An `apt` upgrade that only removes packages is not a change.
        apt_overlooks_removals_in_upgrades: 14..=17;
        /// `apt` with `deb` marks the file's dependencies as installed by hand, so that `autoremove` keeps them.
        apt_keeps_dependencies_of_files: 14..=19;
        /// `apt` installs a missing package even if its newest version is older than `>=` asks for.
        apt_installs_below_the_minimum: 14..=20;
        /// `apt_repository` returns no `sources_added` or `sources_removed`, and its diff shows every list.
        apt_repository_lacks_sources_added: 14..=14;
        /// `apt_repository` writes a PPA's address as `http://ppa.launchpad.net`.
        apt_repository_uses_http_for_ppas: 14..=16;
        /// `apt_repository` takes any line that starts with `deb` or `deb-src`, and ignores differences in spacing.
        apt_repository_takes_any_line: 14..=21;
        /// `assemble` is skipped in check mode.
        assemble_skips_check_mode: 14..=18;
        /// Where `assemble` and `uri` are skipped in check mode, their `msg` does not name the action.
        unsupported_check_mode_names_no_action: 14..=16;
        /// The `msg` of a `command` or `shell` that fails is `non-zero return code`.
        command_message_is_short: 14..=20;
        /// `failed_when` and `until` apply to a `copy` whose source is missing.
        copy_lets_failed_when_excuse_missing_sources: 14..=18;
        /// `copy` with `remote_src` gives a copied folder `mode`, and not `directory_mode`.
        copy_ignores_directory_mode_on_the_host: 14..=20;
        /// When `copy` with `remote_src` replaces a file, that keeps its owner and mode, and does not take the source's.
        copy_on_the_host_keeps_attributes: 14..=16;
        /// When `crontab` refuses a table, the `msg` of `cron` is only that program's complaint.
        cron_message_is_the_programs: 14..=18;
        /// `deb822_repository` writes its fields in the order of the task's arguments.
        deb822_keeps_the_order_of_arguments: 15..=16;
        /// `deb822_repository` names its file in lower case, with only letters, digits and hyphens.
        deb822_simplifies_file_names: 15..=20;
        /// `debconf` sets a password every time, and does not need `debconf-utils`.
        debconf_always_sets_passwords: 14..=15;
        /// `debconf` writes a list as Python prints it, even for `multiselect`, and reports a new boolean as it was given.
        debconf_takes_only_text: 14..=16;
        /// `dpkg_selections` does not fail for a package that dpkg does not know.
        dpkg_selections_takes_unknown_packages: 14..=15;
        /// `fetch` returns `file` only if it changed nothing.
        fetch_lacks_file_when_changed: 14..=19;
        /// `file` returns `diff` even without `--diff`.
        file_always_returns_diff: 14..=18;
        /// `file` with `state: hard` links to a symbolic link itself, whatever `follow` says.
        file_hard_links_to_symbolic_links: 14..=17;
        /// For `find` with `contains`, a file that is not UTF-8 does not match, and the search goes on.
        find_passes_over_binary_files: 14..=16;
        /// `git` resets a branch to the server's even without `force`, which drops the commits that only the working copy has.
        git_discards_local_commits: 14..=21;
        /// `git` takes `gpg_whitelist`.
        git_has_gpg_whitelist: 14..=20;
        /// In check mode, `git` takes a `version` that the server does not know for a commit.
        git_trusts_versions_in_check_mode: 14..=20;
        /// In `package_facts`, an RPM's `epoch` is a number or null.
        package_facts_gives_epochs_as_numbers: 14..=20;
        /// `dnf`, `dnf5` and `yum` are native only where every package is already installed, and `pacman` and `zypper` are
        /// not native. Your ansible-core runs the rest, and a `yum_repository` with an argument that 2.22 has dropped.
        package_changes_are_left_to_ansible: 14..=21;
        /// `pip` with `editable` makes only the first package editable.
        pip_repeats_no_editable: 14..=20;
        /// `pip` runs as `python -m pip.__main__`, which its `cmd` shows.
        pip_runs_its_main_module: 14..=18;
        /// `pip` with nothing to install reports no change, even if it creates a virtualenv.
        pip_overlooks_new_environments: 14..=19;
        /// The messages of `slurp` start in lower case, as in `file not found`.
        slurp_messages_are_lower_case: 14..=18;
        /// `stat` takes `get_md5`.
        stat_has_get_md5: 14..=15;
        /// `stat` returns no `disk_usage_bytes`, and `find` neither that nor `blocks`.
        stat_lacks_disk_usage: 14..=20;
        /// `systemd` takes a unit that is enabled until the next boot for enabled.
        systemd_counts_runtime_as_enabled: 14..=17;
        /// `unarchive` does not unpack a tar archive again for a file that differs only in its content or size.
        unarchive_overlooks_content: 14..=17;
        /// `unarchive` does not unpack a tar archive again for a symbolic link that leads elsewhere.
        unarchive_overlooks_links: 14..=16;
        /// In `uri`, `follow_redirects` may be `yes` or `no`.
        uri_takes_yes_and_no_for_redirects: 14..=21;
        /// `user` returns `groups` as the task gave them, and not at all if it gave none.
        user_returns_given_groups: 14..=20;
        /// `user` only warns of `append` without `groups`.
        user_appends_without_groups: 14..=20;
        /// `user` creates a missing home even if it is `/nonexistent` or `/var/empty`.
        user_creates_placeholder_homes: 14..=20;
        /// A home that `user` creates itself takes its mode from `UMASK` in `/etc/login.defs`, never from `HOME_MODE`.
        user_ignores_home_mode: 14..=17;
    }

    "Modules of the collections that came with the release" {
        /// The diff of `alternatives` has no `family`.
        alternatives_lacks_family: 14..=17;
        /// `ini_file` does not reuse a commented option whose `#` or `;` is indented.
        ini_file_overlooks_indented_comments: 14..=17;
        /// `ini_file` takes a comment that holds only the option's name for that option.
        ini_file_reuses_bare_comments: 14..=20;
        /// `ini_file` does not find a section whose header has spaces inside the brackets.
        ini_file_needs_exact_headers: 14..=15;
        /// `locale_gen` reports a change in check mode, and returns `msg` in place of `ubuntu_mode`.
        locale_gen_predicts_changes: 14..=14;
        /// `locale_gen` returns `name` as text.
        locale_gen_returns_one_name: 14..=16;
        /// `locale_gen` returns no `mechanism`, and knows only the locales that `/etc/locale.gen` lists. On a host that has
        /// `/var/lib/locales/supported.d`, it runs through Python.
        locale_gen_lacks_mechanism: 14..=17;
        /// `locale_gen` never adds a line to `/etc/locale.gen`.
        locale_gen_adds_no_lines: 14..=19;
        /// `mount` ignores `boot: false` if `opts` has `defaults`.
        mount_keeps_defaults_at_boot: 14..=15;
        /// `pam_limits` with `backup` makes one even if it changes nothing.
        pam_limits_always_backs_up: 14..=19;
        /// `sysctl` replaces a `sysctl_file` that is a symbolic link.
        sysctl_replaces_links: 14..=15;
        /// On a host with systemd, `timezone` neither reads nor writes `/etc/timezone`.
        timezone_leaves_etc_timezone: 14..=21;
    }

    "Facts" {
        /// There is no `locally_reachable_ips`.
        facts_lack_locally_reachable_ips: 14..=14;
        /// The entries of `mounts` have no `dump` or `passno`.
        mounts_lack_dump_and_passno: 14..=16;
        /// `pkg_mgr` is `yum` on the releases of the Red Hat family that came before `dnf`, such as CentOS 7.
        package_manager_may_be_yum: 14..=16;
        /// There is no `flags` or `systemd`.
        facts_lack_flags_and_systemd: 14..=17;
        /// In `devices`, `sectors` is text and counts units of 512 bytes, and `support_discard` is always the granularity.
        sectors_are_text: 14..=17;
        /// The entries of `lvm.vgs` have no `lvs`.
        volume_groups_lack_lvs: 14..=19;
        /// There is no `distribution_cpe_name`, and the links of devices have no `paths`.
        facts_lack_cpe_name_and_paths: 14..=21;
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
