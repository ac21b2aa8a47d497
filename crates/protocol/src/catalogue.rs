//! The one list of native modules. The controller resolves names with it, and the agent builds its table from it.

/// Calls a macro with every native module: its name, which is also its file's, and the full names that it answers to.
#[macro_export]
macro_rules! with_native_modules {
    ($callback:ident) => {
        $callback! {
            alternatives: "community.general.alternatives";
            apt: "ansible.builtin.apt";
            apt_key: "ansible.builtin.apt_key";
            apt_repository: "ansible.builtin.apt_repository";
            assemble: "ansible.builtin.assemble";
            async_status: "ansible.builtin.async_status";
            authorized_key: "ansible.posix.authorized_key";
            blockinfile: "ansible.builtin.blockinfile";
            command: "ansible.builtin.command";
            copy: "ansible.builtin.copy";
            cron: "ansible.builtin.cron";
            deb822_repository: "ansible.builtin.deb822_repository";
            debconf: "ansible.builtin.debconf";
            dnf: "ansible.builtin.dnf";
            dnf5: "ansible.builtin.dnf5";
            dpkg_selections: "ansible.builtin.dpkg_selections";
            file: "ansible.builtin.file";
            find: "ansible.builtin.find";
            get_url: "ansible.builtin.get_url";
            getent: "ansible.builtin.getent";
            git: "ansible.builtin.git";
            group: "ansible.builtin.group";
            hostname: "ansible.builtin.hostname";
            ini_file: "community.general.ini_file";
            known_hosts: "ansible.builtin.known_hosts";
            lineinfile: "ansible.builtin.lineinfile";
            locale_gen: "community.general.locale_gen";
            modprobe: "community.general.modprobe";
            mount: "ansible.posix.mount";
            package: "ansible.builtin.package";
            package_facts: "ansible.builtin.package_facts";
            pacman: "community.general.pacman";
            pam_limits: "community.general.pam_limits";
            ping: "ansible.builtin.ping";
            pip: "ansible.builtin.pip";
            replace: "ansible.builtin.replace";
            rpm_key: "ansible.builtin.rpm_key";
            script: "ansible.builtin.script";
            service: "ansible.builtin.service";
            service_facts: "ansible.builtin.service_facts";
            setup: "ansible.builtin.setup";
            shell: "ansible.builtin.shell";
            slurp: "ansible.builtin.slurp";
            stat: "ansible.builtin.stat";
            sysctl: "ansible.posix.sysctl";
            systemd: "ansible.builtin.systemd", "ansible.builtin.systemd_service";
            sysvinit: "ansible.builtin.sysvinit";
            tempfile: "ansible.builtin.tempfile";
            timezone: "community.general.timezone";
            unarchive: "ansible.builtin.unarchive";
            uri: "ansible.builtin.uri";
            user: "ansible.builtin.user";
            wait_for: "ansible.builtin.wait_for";
            yum_repository: "ansible.builtin.yum_repository";
            zypper: "community.general.zypper";
        }
    };
}

macro_rules! names {
    ($($module:ident: $($name:literal),+;)*) => {
        /// Each native module's short name, with the full names that it answers to.
        pub const NATIVE_MODULES: &[(&str, &[&str])] = &[$((stringify!($module), &[$($name),+])),*];
    };
}

with_native_modules!(names);

/// The native module that stands for a fully qualified one.
pub fn native_module(full_name: &str) -> Option<&'static str> {
    NATIVE_MODULES.iter().find(|(_, names)| names.contains(&full_name)).map(|(module, _)| *module)
}
