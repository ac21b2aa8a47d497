# A probe writes nothing, logs nothing, locks nothing, starts no program and opens no connection.
# The first task fails its host after the reply has come, so the second is probed and never has its turn.
has strace || exit 0
hosts=node,
mkdir /srv/probed
echo one >/srv/probed/file
effects() {
  grep -E 'O_WRONLY|O_RDWR|O_CREAT|^[0-9]+ +(execve|connect|send|mkdir|rename|unlink|symlink|link|f?chmod|[fl]?chown|utime|flock)|F_SETLK' trace |
    grep -o '^[0-9]* *[a-z0-9]*(' | awk '{print $2}' | sort | uniq -c
}
traced() {
  CHURTEN_LOOKAHEAD=$1 strace -f -o trace churten playbook -i $hosts -c local play.yml >out 2>&1 </dev/null || [[ $? == 2 ]]
}
# probed PATH TASK: the probe must look at the path.
probed() {
  play 2 -c local <<<"- {stat: {path: /absent}, changed_when: undefined_name}"$'\n'"- $2"
  traced 0
  absent grep -qF "\"$1" trace
  effects >without
  traced 1
  grep -qF "\"$1" trace
  effects | diff without - >out
}
probed /srv/probed 'stat: {path: /srv/probed}'
probed /srv/probed 'file: {path: /srv/probed/folder, state: directory}'
probed /srv/probed 'file: {path: /srv/probed/file, state: absent}'
probed /srv/probed 'file: {path: /srv/probed/file, state: touch, mode: "0600"}'
probed /srv/probed 'file: {path: /srv/probed/link, src: file, state: link}'
probed /srv/probed 'file: {path: /srv/probed/file, owner: nobody-knows}'
probed /srv/probed 'copy: {dest: /srv/probed/file, content: two, backup: true, validate: "true %s"}'
probed /srv/probed 'lineinfile: {path: /srv/probed/new/file, line: two, create: true}'
probed /srv/probed 'blockinfile: {path: /srv/probed/file, block: two, backup: true}'
probed /srv/probed 'replace: {path: /srv/probed/file, regexp: one, replace: two}'
probed /srv/probed 'command: touch /srv/probed/new creates=/srv/probed/new'
probed /srv/probed 'shell: {cmd: rm /srv/probed/file, removes: /srv/probed/file}'
if has dpkg; then
  probed /var/lib/dpkg/status 'apt: {name: not-installed-anywhere}'
  probed /var/lib/dpkg/status 'package: {name: bash, state: absent, use: apt}'

  # A package that is already installed is still marked as wanted for its own sake.
  apt-mark auto strace >out
  play 0 -c local <<<$'- stat: {path: /absent}\n- apt: {name: strace}'
  [[ $(apt-mark showmanual strace) == strace ]]
fi
play 2 -c local <<<"- {stat: {path: /absent}, changed_when: undefined_name}"$'\n'"- group: {name: nobody-knows}"
traced 0
effects >without
traced 1
effects | diff without - >out

# It carries no secret, even one that a template has transformed.
echo key >password
churten vault encrypt_string --vault-password-file password --name secret opensesame >secret.yml 2>out
play 2 -c local -e @secret.yml --vault-password-file password <<'END'
- file: {path: /absent, state: file}
- lineinfile: {path: /srv/probed/file, line: "{{ secret }}"}
- stat: {path: "/srv/{{ secret | reverse }}"}
END
strace -f -s 9999 -o trace churten playbook -i $hosts -c local -e @secret.yml --vault-password-file password play.yml >out 2>&1 || true
absent grep -q 'opensesame\|emasesnepo' trace

[[ $(ls /srv/probed) == file && $(cat /srv/probed/file) == one ]]
