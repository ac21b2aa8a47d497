//! Names that ansible-core's own plugins read for themselves, and that the table therefore lacks.

pub const OTHER_PLUGINS_KEYS: [&str; 18] = [
    "inventory_plugin_generator.use_extra_vars",
    "powershell.async_dir",
    "powershell.remote_tmp",
    "runas_become_plugin.flags",
    "runas_become_plugin.password",
    "runas_become_plugin.user",
    "url_lookup.agent",
    "url_lookup.ca_path",
    "url_lookup.ciphers",
    "url_lookup.follow_redirects",
    "url_lookup.force",
    "url_lookup.force_basic_auth",
    "url_lookup.timeout",
    "url_lookup.unix_socket",
    "url_lookup.unredirected_headers",
    "url_lookup.use_gssapi",
    "url_lookup.use_netrc",
    "winrm.kinit_env_vars",
];

pub const OTHER_PLUGINS_VARIABLES: [&str; 15] = [
    "ANSIBLE_GENERATOR_USE_EXTRA_VARS",
    "ANSIBLE_LOOKUP_URL_AGENT",
    "ANSIBLE_LOOKUP_URL_CA_PATH",
    "ANSIBLE_LOOKUP_URL_CIPHERS",
    "ANSIBLE_LOOKUP_URL_FOLLOW_REDIRECTS",
    "ANSIBLE_LOOKUP_URL_FORCE",
    "ANSIBLE_LOOKUP_URL_FORCE_BASIC_AUTH",
    "ANSIBLE_LOOKUP_URL_TIMEOUT",
    "ANSIBLE_LOOKUP_URL_UNIX_SOCKET",
    "ANSIBLE_LOOKUP_URL_UNREDIR_HEADERS",
    "ANSIBLE_LOOKUP_URL_USE_GSSAPI",
    "ANSIBLE_LOOKUP_URL_USE_NETRC",
    "ANSIBLE_RUNAS_FLAGS",
    "ANSIBLE_RUNAS_PASS",
    "ANSIBLE_RUNAS_USER",
];

/// The keys of a section `[galaxy_server.NAME]`, which only `ansible-galaxy` reads.
pub const GALAXY_SERVER_KEYS: [&str; 9] =
    ["auth_url", "client_id", "client_secret", "password", "timeout", "token", "url", "username", "validate_certs"];
