//! The one list of native modules. The controller resolves names with it, and the agent builds its table from it.

/// Calls a macro with every native module: its name, which is also its file's, and the full names that it answers to.
#[macro_export]
macro_rules! with_native_modules {
    ($callback:ident) => {
        $callback! {
            apt: "ansible.builtin.apt";
            async_status: "ansible.builtin.async_status";
            blockinfile: "ansible.builtin.blockinfile";
            command: "ansible.builtin.command";
            copy: "ansible.builtin.copy";
            file: "ansible.builtin.file";
            getent: "ansible.builtin.getent";
            group: "ansible.builtin.group";
            lineinfile: "ansible.builtin.lineinfile";
            package: "ansible.builtin.package";
            ping: "ansible.builtin.ping";
            script: "ansible.builtin.script";
            service: "ansible.builtin.service";
            setup: "ansible.builtin.setup";
            shell: "ansible.builtin.shell";
            slurp: "ansible.builtin.slurp";
            stat: "ansible.builtin.stat";
            systemd: "ansible.builtin.systemd", "ansible.builtin.systemd_service";
            sysvinit: "ansible.builtin.sysvinit";
            user: "ansible.builtin.user";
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
