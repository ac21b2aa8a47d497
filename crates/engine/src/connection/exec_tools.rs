//! The connections that enter a container or a chroot, each with the command line that Ansible's plugin for it runs.

use churten_config::settings::*;
use churten_config::{AnyKey, Key, PluginName, types};

type Text = Key<types::Text>;

/// One part of a command line. An option that is not set gives no words.
pub(super) enum Part {
    Word(&'static str),
    /// The option's value.
    Value(Text),
    /// This flag, then the option's value.
    Flag(&'static str, Text),
    /// This flag, if the option is true.
    Switch(&'static str, Key<types::Flag>),
    /// `FLAG=false` if the option is true, and `FLAG=true` if it is not.
    Negated(&'static str, Text),
    /// This flag and `NAME=value`, for each entry of the option's mapping.
    FlagForEach(&'static str, Text),
    SplitAtSpaces(Text),
    SplitAsShellWords(Text),
    /// This flag, then the user.
    User(&'static str),
    /// For a user other than root: the option's program, the user and `-c`.
    SwitchUser(Text),
    Container,
}

pub(super) enum ContainerName {
    /// The option, or else the host's name.
    Named(Text),
    /// The host's address.
    Address,
    /// The option, or else the host's address.
    NamedOrAddress(Text),
    /// `REMOTE:NAME`, of which the name ends at its first dot.
    Instance { remote: Text, name: Text },
    /// The host's address is a folder of the controller.
    Folder,
}

pub(super) enum Copying {
    /// These arguments of the tool, the source, and the container's name with this separator and a path.
    Tool(&'static [&'static str], &'static str),
    /// The folder is the controller's own.
    Directly,
    Impossible,
}

pub(crate) struct ExecTool {
    name: &'static str,
    collections: &'static [&'static str],
    /// The program, and the arguments that all its commands take.
    pub(super) program: &'static [Part],
    pub(super) exec: &'static [Part],
    pub(super) container: ContainerName,
    pub(super) copying: Copying,
    pub(super) user: Option<Text>,
    /// Whether `ansible_ssh_user` names the user if that option does not.
    pub(super) takes_ssh_user: bool,
    /// Without one, it is `ansible_shell_executable`.
    pub(super) shell: Option<Text>,
    pub(super) timeout: Option<Key<types::Integer>>,
    /// Variables for the tool itself.
    pub(super) environment: Option<Text>,
    /// Options that leave the task to Ansible's plugin, unless they have their default.
    pub(super) not_native: &'static [AnyKey],
    pub(super) splits_raw_commands: bool,
    pub(super) signs_of_no_container: &'static [&'static str],
}

const USUAL: ExecTool = ExecTool {
    name: "",
    collections: &["community.general"],
    program: &[],
    exec: &[],
    container: ContainerName::Folder,
    copying: Copying::Impossible,
    user: None,
    takes_ssh_user: false,
    shell: None,
    timeout: None,
    environment: None,
    not_native: &[],
    splits_raw_commands: false,
    signs_of_no_container: &[],
};

static TOOLS: [ExecTool; 6] = {
    use Part::*;
    [
        ExecTool {
            name: "docker",
            collections: &["community.docker", "community.general"],
            program: &[Word("docker"), SplitAtSpaces(DOCKER_EXTRA_ARGS)],
            exec: &[
                Word("exec"),
                User("-u"),
                FlagForEach("-e", DOCKER_EXTRA_ENV),
                Flag("-w", DOCKER_WORKING_DIR),
                Switch("--privileged", DOCKER_PRIVILEGED),
                Word("-i"),
                Container,
            ],
            container: ContainerName::Named(DOCKER_REMOTE_ADDR),
            copying: Copying::Tool(&["cp"], ":"),
            user: Some(DOCKER_REMOTE_USER),
            takes_ssh_user: true,
            timeout: Some(DOCKER_CONTAINER_TIMEOUT),
            ..USUAL
        },
        ExecTool {
            name: "podman",
            collections: &["containers.podman"],
            program: &[Value(PODMAN_EXECUTABLE), SplitAsShellWords(PODMAN_EXTRA_ARGS)],
            exec: &[
                Word("exec"),
                Word("-i"),
                User("--user"),
                FlagForEach("--env", PODMAN_EXTRA_ENV_VARS),
                Flag("--workdir", PODMAN_WORKING_DIRECTORY),
                Container,
            ],
            container: ContainerName::Address,
            copying: Copying::Tool(&["cp"], ":"),
            user: Some(PODMAN_REMOTE_USER),
            // The plugin documents its own variable for the container's name, and yet takes the host's address.
            not_native: &[
                PODMAN_REMOTE_ADDR.any(),
                PODMAN_CONTAINER_TIMEOUT.any(),
                PODMAN_PRIVILEGE_ESCALATION_METHOD.any(),
            ],
            splits_raw_commands: true,
            signs_of_no_container: &["no such container", "container not known"],
            ..USUAL
        },
        ExecTool {
            name: "kubectl",
            collections: &["kubernetes.core", "community.kubernetes"],
            program: &[
                Word("kubectl"),
                Flag("-n", KUBECTL_NAMESPACE),
                Flag("--kubeconfig", KUBECTL_KUBECONFIG),
                Flag("--context", KUBECTL_CONTEXT),
                Flag("--server", KUBECTL_HOST),
                Flag("--username", KUBECTL_USERNAME),
                Flag("--client-certificate", KUBECTL_CLIENT_CERT),
                Flag("--client-key", KUBECTL_CLIENT_KEY),
                Flag("--certificate-authority", KUBECTL_CA_CERT),
                Negated("--insecure-skip-tls-verify", KUBECTL_VALIDATE_CERTS),
                SplitAtSpaces(KUBECTL_EXTRA_ARGS),
            ],
            exec: &[Word("exec"), Word("-i"), Container, Flag("-c", KUBECTL_CONTAINER), Word("--")],
            container: ContainerName::NamedOrAddress(KUBECTL_POD),
            environment: Some(KUBECTL_LOCAL_ENV_VARS),
            // They would stand in the list of processes for the whole run.
            not_native: &[KUBECTL_PASSWORD.any(), KUBECTL_TOKEN.any()],
            ..USUAL
        },
        ExecTool {
            name: "lxd",
            program: &[Word("lxc"), Flag("--project", LXD_PROJECT)],
            exec: &[Word("exec"), Container, Word("--"), SwitchUser(LXD_BECOME_METHOD)],
            container: ContainerName::Instance { remote: LXD_REMOTE, name: LXD_REMOTE_ADDR },
            copying: Copying::Tool(&["file", "push", "--uid", "0", "--gid", "0"], ""),
            user: Some(LXD_REMOTE_USER),
            shell: Some(LXD_EXECUTABLE),
            signs_of_no_container: &["is not running", "Instance not found"],
            ..USUAL
        },
        ExecTool {
            name: "incus",
            program: &[Word("incus"), Flag("--project", INCUS_PROJECT)],
            exec: &[Word("exec"), Container, Word("--"), SwitchUser(INCUS_BECOME_METHOD)],
            container: ContainerName::Instance { remote: INCUS_REMOTE, name: INCUS_REMOTE_ADDR },
            copying: Copying::Tool(&["file", "push", "--uid", "0", "--gid", "0"], ""),
            user: Some(INCUS_REMOTE_USER),
            shell: Some(INCUS_EXECUTABLE),
            signs_of_no_container: &["is not running", "Instance not found", "User does not have "],
            ..USUAL
        },
        ExecTool {
            name: "chroot",
            program: &[Value(CHROOT_EXE)],
            exec: &[Container],
            container: ContainerName::Folder,
            copying: Copying::Directly,
            shell: Some(CHROOT_EXECUTABLE),
            ..USUAL
        },
    ]
};

impl ExecTool {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| PluginName::parse(name).short_within(tool.collections) == Some(tool.name))
    }
}
