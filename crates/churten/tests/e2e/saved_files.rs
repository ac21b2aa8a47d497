//! A project's files as people and editors save them give the clean files' result, or a message that names the cause.

use crate::support::Project;

const FILES: [(&str, &str); 7] = [
    ("ansible.cfg", "[defaults]\n# café\nforks = 17\ninventory = hosts.ini,hosts.yml\n"),
    ("hosts.ini", "[web]\na ansible_connection=local\n[web:vars]\nini=Zoë\n"),
    ("hosts.yml", "web:\n  vars:\n    yaml: 3\n"),
    ("group_vars/web.yml", "listed:\n  - one\nfolded: \"two\n  words\"\n"),
    ("extra.json", "{\n  \"json\": 1.5\n}\n"),
    ("limit", "a\n"),
    (
        "play.yml",
        "- hosts: web\n  gather_facts: false\n  tasks:\n    - debug:\n        msg: '{{ ansible_forks }} {{ ini }} {{ yaml + 1 }} {{ listed }} {{ folded }} {{ json }}'\n",
    ),
];

const RUN: &str = "churten playbook play.yml -e @extra.json -l @limit";

fn saved(change: impl Fn(&str) -> String) -> Project {
    let project = Project::new();
    for (name, text) in FILES {
        project.write(name, change(text));
    }
    project
}

#[test]
fn line_ends_marks_and_spacing_change_nothing() {
    let ways: [fn(&str) -> String; 7] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.trim_end().into(),
        |text| text.replace('\n', "  \n"),
        |text| format!("\n\n{text}\n\n"),
    ];
    for way in ways {
        assert_eq!(saved(way).run(RUN).exits(0).prints("17 Zoë 4 ['one'] two words 1.5").stderr, "");
    }
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause() {
    let utf16: Vec<u8> = "\u{feff}a: 1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, content, cause, place) in [
        ("play.yml", &b"- hosts: web\n\ttasks: []\n"[..], "Tabs", "play.yml:2"),
        ("play.yml", b"```yaml\n- hosts: web\n```\n", "Markdown code fence", "play.yml:1"),
        ("group_vars/web.yml", "a:\u{a0}1\nb: 2\n".as_bytes(), "no-break space", "web.yml:2"),
        ("group_vars/web.yml", b"a: 1\nb: caf\xe9\n", "not UTF-8", "web.yml:2"),
        ("group_vars/web.yml", &utf16, "not UTF-8", "web.yml:1"),
        ("hosts.ini", &utf16, "not UTF-8", "hosts.ini:1"),
        ("ansible.cfg", &utf16, "UTF-8", "ansible.cfg"),
        ("ansible.cfg", b"[defaults]\nforks = \"17\"\n", "without quotes", "ansible.cfg:2"),
    ] {
        saved(str::to_owned).write(name, content).run(RUN).complains(cause).complains(place).omits("ok: [a]");
    }
}

#[test]
fn a_comment_that_ansible_takes_as_part_of_a_value_gets_a_warning() {
    let project = saved(|text| text.replace("Zoë", "Zoë # why").replace("# café", "remote_user = me # who"));
    let ran = project.run(RUN).exits(0).prints("17 Zoë # why 4");
    ran.complains("part of the value of ini").complains("part of the setting remote_user");
}
