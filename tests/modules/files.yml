# ignore: atime ctime mtime inode dev version
- shell: |  # prepare
    set -e; mkdir -p /etc/t/tree/sub /etc/t/full/sub /etc/t/empty; cd /etc/t
    for name in a b plain outside flagged tree/x tree/sub/y full/sub/z; do echo "$name" >$name; done; chmod 744 tree/x
    ln -s ../outside tree/out; ln -s a to-a; ln -s nowhere dangling; ln -s tree to-tree; printf '\0\377' >binary; mkfifo pipe
    echo '#retired:x:1234:4321::/:/bin/sh' >>/etc/passwd; echo '#retired:x:4321:' >>/etc/group
- file: {path: /etc/t/new/deep/er, state: directory, owner: test, group: pw, mode: "2750"}
- file: {path: /etc/t/tree, recurse: true, mode: "u=rwX,g=rX,o=", owner: test, follow: false}
- file: {path: /etc/t/to-tree, state: directory, recurse: true, group: test}
- file: {path: /etc/t/to-a, mode: "g=u,o-r,u+s"}
- file: {path: /etc/t/to-a, owner: test, follow: false}
- file: {path: /etc/t/to-a, mode: "0600", follow: false}
- file: {path: /etc/t/b, mode: 0600, owner: "1234", group: "4321"}
- file: {path: /etc/t/touched, state: touch, mode: "0640"}  # ignore: diff
- file: {path: /etc/t/touched, state: touch, modification_time: preserve, access_time: preserve}
- file: {path: /etc/t/b, modification_time: "200102030405.06"}
- file: {path: /etc/t/flagged, attributes: +d}
- file: {path: /etc/t/link, src: a, state: link}
- file: {path: /etc/t/link, src: /etc/t/b, state: link}
- file: {path: /etc/t/plain, src: a, state: link}  # says: refusing to convert
- file: {path: /etc/t/plain, src: a, state: link, force: true}
- file: {path: /etc/t/empty, src: nowhere, state: link, force: true, follow: false}
- file: {path: /etc/t/hard, src: /etc/t/a, state: hard}
- file: {path: /etc/t/hard, src: /etc/t/b, state: hard, force: true}
- file: {path: /etc/t/full, src: a, state: link, force: true}  # once, says: is not empty
- file: {path: /etc/t/lost, src: nowhere, state: link}  # once, says: src file does not exist
- file: {path: /etc/t/full, state: absent}
- file: {path: /etc/t/to-tree, state: absent}
- file: {path: /etc/t/nowhere}  # once, says: is absent, cannot continue
- file: {path: /etc/t/a, state: directory}  # once, says: already exists as a file
- file: {path: /etc/t/a, owner: nobody-here}  # says: failed to look up user
- file: {path: /etc/t/a, mode: "u=q"}  # once, says: mode must be in octal or symbolic form
- stat: {path: /etc/t/b, checksum_algorithm: sha256}  # once
- stat: {path: /etc/t/to-a}  # once
- stat: {path: /etc/t/to-a, follow: true, get_checksum: false, get_mime: false, get_attributes: false}  # once
- stat: {path: /etc/t/dangling, follow: true}  # once
- stat: {path: /etc/t/flagged}  # once
- stat: {path: /etc/t/pipe}  # once
- stat: {path: /etc/t/tree}  # once, ignore: size blocks disk_usage_bytes
- stat: {path: /etc/t/a/below}  # once, says: Not a directory
- slurp: {src: /etc/t/binary}
- slurp: {src: /etc/t/tree}  # once, says: directory
- slurp: {src: /etc/t/nowhere}  # once, says: not found
- shell: cd /etc/t; stat -c '%n %h' a b; stat -c %Y b  # once, ignore: start end delta
