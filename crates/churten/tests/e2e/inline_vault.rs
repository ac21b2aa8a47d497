//! `vault view`, `edit` and `rekey` on a YAML file with `!vault` values.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Project, Ran, Terminal, reference};

const KEYS: &str = "--vault-id dev@dev.key --vault-id prod@prod.key";

/// Each `<ID TEXT>` in the layout becomes the indented lines of that text's ciphertext.
fn project_of(layout: &str) -> Project {
    let project = Project::new();
    project.write("dev.key", "dev-password").write("prod.key", "prod-password").write("new.key", "new-password");
    let mut text = String::new();
    for (index, part) in layout.split(['<', '>']).enumerate() {
        if index % 2 == 0 {
            text += part;
            continue;
        }
        let (id, plain) = part.split_once(' ').unwrap();
        let sealed =
            project.write("plain", plain).run(&format!("churten vault encrypt --vault-id {id}@{id}.key <plain"));
        text += &sealed.stdout.lines().map(|line| format!("          {line}")).collect::<Vec<_>>().join("\n");
    }
    project.write("vars.yml", text).run("rm plain; chmod 644 vars.yml").exits(0);
    project
}

const LAYOUT: &str = "---
# Où sont les clés
user:   admin   # spaced
password: &shared !vault |  # the login
<dev it's#1 \\ hunter2>

again: *shared
list:
- plain
- key: !vault |-
<prod line one\n  line two\n>
  # after the key
  other: 0644
last: !vault |
<dev 12345>
";

const PLAIN: &str = "---
# Où sont les clés
user:   admin   # spaced
password: &shared !vault 'it''s#1 \\ hunter2'  # the login

again: *shared
list:
- plain
- key: !vault |
          line one
            line two
  # after the key
  other: 0644
last: !vault '12345'
";

fn view(project: &Project) -> String {
    project.run(&format!("churten vault view {KEYS} vars.yml")).exits(0).stdout
}

fn edit(project: &Project, script: &str) -> Ran {
    project.write("editor", format!("#!/bin/sh\n{script}\n"));
    project.run(&format!("EDITOR=./editor churten vault edit {KEYS} vars.yml"))
}

fn without_ciphertext(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').filter(|line| !line.starts_with("          ")).collect()
}

#[test]
fn only_the_value_that_was_edited_changes() {
    let lf = project_of(LAYOUT).read("vars.yml");
    for saved in [lf.clone(), lf.replace('\n', "\r\n"), format!("\u{feff}{}", lf.trim_end())] {
        let project = project_of("");
        project.write("vars.yml", &saved);
        assert_eq!(view(&project).replace(['\r', '\u{feff}'], ""), PLAIN);
        edit(&project, "sed -i s/admin/root/ $1").exits(0);
        assert_eq!(project.read("vars.yml"), saved.replace("admin", "root"));
        edit(&project, "stat -c %a $1 $(dirname $1); sed -i 's/root/admin/; s/hunter2/tiger42/' $1")
            .exits(0)
            .prints("600\n700\n");
        let after = project.read("vars.yml");
        assert_eq!(without_ciphertext(&after), without_ciphertext(&saved));
        assert_eq!(after.split_once("again").unwrap().1, saved.split_once("again").unwrap().1);
        assert_eq!(after.matches(";dev").count(), 2);
        assert_eq!(view(&project).replace(['\r', '\u{feff}'], ""), PLAIN.replace("hunter2", "tiger42"));
        assert_eq!(project.path("vars.yml").metadata().unwrap().permissions().mode() & 0o777, 0o644);
        project.run("grep -rl tiger42 . ~ --exclude editor").exits(1);
    }
}

#[test]
fn awkward_text_comes_back_the_same() {
    for secret in
        [" leading\nspace", "two ends\n\n", "tab\tand\rreturn", "\"{{ x }}\": #", "\n", "é\u{85}\u{2028}", "end \n"]
    {
        let project = project_of(&format!("a: !vault |\n<dev {secret}>\n    # indented\nb: 1"));
        let before = project.read("vars.yml");
        edit(&project, "sed -i 's/^b: 1/b: 2/' $1").exits(0);
        assert_eq!(project.read("vars.yml"), before.replace("b: 1", "b: 2"), "{secret:?}");
    }
}

#[test]
fn values_are_added_moved_and_removed() {
    let project = project_of("a: !vault |\n<dev first>\nb: !vault |\n<dev second>\n");
    let ciphertext = project.read("vars.yml").lines().nth(2).unwrap().trim().to_owned();
    let new =
        "deep:\n  renamed: !vault 'first' # moved\nflow: {x: !vault third, y: 1}\nnew: !vault |\n  fourth\n  fifth\n";
    project.write("new", new);
    edit(&project, "cat new >$1").exits(0);
    assert_eq!(view(&project), new.replace("third", "'third'"));
    let after = project.read("vars.yml");
    assert!(after.contains(&ciphertext) && !after.contains("third") && !after.contains("fifth"), "{after}");
    let line = format!(
        "ansible localhost {KEYS} -e @vars.yml -m copy -a 'dest=out content=\"{{{{ flow.x ~ new ~ deep.renamed }}}}\"'"
    );
    project.run(&line).exits(0);
    assert_eq!(project.read("out"), "thirdfourth\nfifth\nfirst");
    let Some(bin) = reference("inline vault values") else { return };
    project.run(&format!("rm out; {}/{line} 2>&1 | cat", bin.display())).prints("CHANGED");
    assert_eq!(project.read("out"), "thirdfourth\nfifth\nfirst");
}

#[test]
fn a_value_that_loses_its_tag_is_still_encrypted() {
    for new in ["password: tiger42", "password: hunter2", "renamed: hunter2"] {
        let project = project_of("password: !vault |\n<dev hunter2>\n");
        edit(&project, &format!("echo '{new}' >$1")).exits(0).complains("had lost its !vault");
        assert!(project.read("vars.yml").contains(": !vault |\n") && !project.read("vars.yml").contains(new));
    }
    let project = project_of("list:\n- !vault |\n<dev hunter2>\n- open\n");
    edit(&project, "sed -i /hunter2/d $1").exits(0);
    assert_eq!(project.read("vars.yml"), "list:\n- open\n");
}

#[test]
fn an_edit_that_cannot_be_saved_is_kept_encrypted() {
    for (script, message) in [
        ("echo 'broken: [hunter2' >>$1", "YAML parsing failed at line"),
        ("sed -i 's/^password/#password/' $1", "The comment on line 4 holds a secret"),
        ("sed -i 's/^last: .*/last: !vault/' $1", "'last' (line 14) is empty"),
        ("echo 'new: !vault tiger42' >>$1", "--encrypt-vault-id"),
        ("echo >>$1; echo >>vars.yml", "Something else has changed the file"),
    ] {
        let project = project_of(LAYOUT);
        let before = project.read("vars.yml");
        let ran = edit(&project, &format!("{script}; cksum <$1 >sum")).complains(message).omits("hunter2");
        assert_ne!(ran.complains(".unsaved").status, 0);
        assert_eq!(project.read("vars.yml").trim_end(), before.trim_end());
        project.run(&format!("churten vault view {KEYS} vars.yml.*.unsaved | cksum | cmp - sum")).exits(0);
        project.run("grep -rl hunter2 . ~ --exclude editor").exits(1);
    }
}

#[test]
fn at_a_terminal_the_editor_opens_again() {
    let project = project_of("a: !vault |\n<dev first>\n");
    project.write(
        "editor",
        "#!/bin/sh\nif grep -q '\\[' $1; then echo ']' >>$1; else echo 'b: [!vault second' >>$1; fi\n",
    );
    let terminal = Terminal::start(&project, &format!("EDITOR=./editor churten vault edit {KEYS} vars.yml"));
    terminal.expect("YAML parsing failed").expect("Edit it again? (Y/n) ").press("\r").finish().exits(0);
    assert_eq!(view(&project), "a: !vault 'first'\nb: [!vault 'second'\n]\n");
}

#[test]
fn rekey_changes_the_values_of_the_ids_that_are_given() {
    let project = project_of(LAYOUT);
    let before = project.read("vars.yml");
    project.run("churten vault rekey --vault-id dev@new.key --new-vault-id new.key vars.yml").exits(1);
    assert_eq!(project.read("vars.yml"), before);
    let ran = project.run("churten vault rekey --vault-id dev@dev.key --new-vault-id dev@new.key vars.yml");
    ran.exits(0).complains("'list.1.key' (line 15) is left as it is: no password for the id 'prod'");
    let after = project.read("vars.yml");
    assert_eq!(without_ciphertext(&after), without_ciphertext(&before));
    project.run(&format!("churten vault view {KEYS} vars.yml")).exits(1).complains("'password' (line 4)");
    project.run("mv new.key dev.key").exits(0);
    assert_eq!(view(&project), PLAIN);
    project
        .write("vars.yml", "a: 1")
        .run(&format!("churten vault view {KEYS} vars.yml"))
        .exits(1)
        .complains("no !vault value");
}
