# ignore: atime ctime mtime inode dev blocks disk_usage_bytes
- shell: |  # prepare
    mkdir -p /srv/tree; mount -t tmpfs tmpfs /srv/tree; cd /srv/tree; mkdir -p a/b .hidden
    printf 'one\r\ntwo\r\n' >old.log; touch -d 2001-01-01 old.log; head -c 3000 /dev/zero >big.log; chmod 640 big.log
    echo two >a/mid.txt; echo three >a/b/deep.txt; : >.dot; : >.hidden/in.txt; ln -s a link
    printf '[a]\nkey=1\n[b]\nkey=1\n[c]\nkey=1' >/etc/parts; printf 'a=1\r\nb=2\r\n' >/etc/crlf; ln -s parts /etc/linked
- find: {paths: /srv/tree}  # once
- find: {paths: /srv/tree/, recurse: true, patterns: "*.txt,*.log", excludes: big*, get_checksum: true}  # once
- find: {paths: /srv/tree, recurse: true, depth: 2, hidden: true, file_type: any, size: -1k}  # once
- find: {paths: /srv/tree, recurse: true, follow: true, use_regex: true, patterns: 'd.*\.t'}  # once
- find: {paths: /srv/tree, file_type: link}  # once
- find: {paths: /srv/tree, file_type: directory, recurse: true, limit: 1}  # once, since: 2.18
- find: {paths: /srv/tree, age: 4W}  # once
- find: {paths: /srv/tree, age: -1h, size: 2k, mode: "u=rw,g=r"}  # once, since: 2.16
- find: {paths: /srv/tree, mode: "0004", exact_mode: false}  # once, since: 2.16
- find: {paths: /srv/tree, recurse: true, contains: two$}  # once
- find: {paths: /srv/tree, recurse: true, contains: 'e\nt', read_whole_file: true}  # once
- find: {paths: [/srv/nowhere, /srv/tree/a]}  # once
- find: {paths: /srv/tree, age: soon}  # once, says: failed to process age
- replace: {path: /etc/parts, regexp: '^key=(1)$', replace: 'key=\g<1>0', after: '\[a\]', before: '\[b\]'}
- replace: {path: /etc/linked, regexp: '=1$', replace: =2, after: '\[c\]', mode: "0600", backup: true}  # ignore: backup_file
- replace: {path: /etc/parts, regexp: key, replace: name, before: '\[b\]', validate: grep -q name %s}
- replace: {path: /etc/parts, regexp: key, validate: "false %s"}  # says: failed to validate
- replace: {path: /etc/parts, regexp: key, after: nowhere}
- replace: {path: /etc/parts, regexp: key, replace: '\3'}  # says: Unable to process replace
- replace: {path: /etc/crlf, regexp: '1$', replace: "3"}
- replace: {path: /etc/nowhere, regexp: a}  # says: does not exist
- tempfile: {path: /srv, prefix: a-, suffix: .b}  # ignore: path
- tempfile: {state: directory}  # ignore: path size
- tempfile: {prefix: ../a}  # says: must be a valid file name component
- tempfile: {path: /srv/nowhere}  # says: No such file or directory
