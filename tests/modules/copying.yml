# ignore: src after_header backup_file
- shell: |  # prepare
    cd {{ playbook_dir | quote }}; mkdir -p files/tree/sub/empty templates
    echo one >files/one; chmod 751 files/one; printf '\0\377' >files/binary
    echo a >files/tree/a; echo b >files/tree/sub/b; ln -s a files/tree/link
    printf '{{ "{%% for n in [1, 2] %%}" }}\nline {{ "{{ n }}" }}\n{{ "{%% endfor %%}" }}\n' >templates/lines.j2
    printf '[%% if true %%]<< 1 + 1 >>[%% endif %%] é\n' >templates/other.j2; echo '{{ "{{ missing }}" }}' >templates/broken.j2
  delegate_to: localhost
  become: false
- shell: |  # prepare
    set -e; apt-get update -q; apt-get install -qy acl attr
    mkdir -p /etc/t/shared /etc/t/from/sub /etc/t/acl; cd /etc/t; chgrp test shared; chmod 2775 shared
    for name in old target marked from/a from/sub/b; do echo "$name" >$name; done; chown test:pw old; chmod 640 old from/a
    ln -s target followed; ln -s target replaced; ln -s a from/link; ln old twin
    setfacl -m u:test:rw marked; setfattr -n user.note -v kept marked; setfacl -d -m u:pw:rx acl
- copy: {content: "new\n", dest: /etc/t/new, owner: test, mode: "u=rw,g=r,o="}
- copy: {src: one, dest: /etc/t/old, backup: true, validate: grep -q one %s}
- copy: {src: one, dest: /etc/t/made/below/, mode: preserve, directory_mode: "0710", group: test}
- copy: {src: binary, dest: /etc/t/shared}
- copy: {content: other, dest: /etc/t/new, force: false, mode: "0600"}
- copy: {content: "new\n", dest: /etc/t/new, mode: g+w}
- copy: {content: {a: [1, é]}, dest: /etc/t/acl/data}
- copy: {content: through, dest: /etc/t/followed, follow: true}
- copy: {content: instead, dest: /etc/t/replaced}
- copy: {content: marked anew, dest: /etc/t/marked}
- copy: {src: tree, dest: /etc/t/whole, mode: "0640", directory_mode: "0750", owner: test}  # ignore: diff
- copy: {src: tree/, dest: /etc/t/inside, local_follow: false}  # ignore: diff
- copy: {src: /etc/t/from/a, dest: /etc/t/near, remote_src: true, mode: preserve}
- copy: {src: /etc/t/from, dest: /etc/t/near-whole, remote_src: true, owner: test}
- copy: {src: /etc/t/from/, dest: /etc/t/inside, remote_src: true}
- copy: {content: bad, dest: /etc/t/old, validate: "false %s"}  # once, says: failed to validate
- copy: {content: bad, dest: /etc/t/old, validate: "true"}  # once, says: validate must contain
- copy: {content: a, dest: /etc/t/nowhere/a}  # once, says: does not exist
- copy: {content: a, dest: /etc/t/shared}  # once, says: can not use content with a dir as dest
- copy: {src: nothing, dest: /etc/t/a}  # once, says: Could not find or access
- copy: {src: /etc/t/nothing, dest: /etc/t/a, remote_src: true}  # once, says: not found
- copy: {src: one, dest: /etc/t/a, checksum: "0000"}  # once, says: does not match the expected checksum
- template: {src: lines.j2, dest: /etc/t/lines, mode: "0604", validate: grep -q line %s}
- template: {src: lines.j2, dest: /etc/t/lines, trim_blocks: false, newline_sequence: '\r\n', backup: true}
- template: {src: other.j2, dest: /etc/t/shared/, block_start_string: "[%", block_end_string: "%]", variable_start_string: "<<", variable_end_string: ">>", output_encoding: latin-1}  # ignore: diff
- template: {src: broken.j2, dest: /etc/t/lines}  # once, says: is undefined
- shell: cd /etc/t; getfacl marked acl/data; getfattr -d marked; cat old.*~ lines.*~; stat -c '%a %U %G' old.*~  # once, ignore: start end delta
