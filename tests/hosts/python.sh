# Python modules under become, and a collection's connection plugin.
[[ $PYTHON != none ]] || exit 0
export CHURTEN_PYTHON=$PYTHON ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3
account admin
CHURTEN_NATIVE_MODULES=false play 0 -u admin -b <<'END'
- user: {name: worker}
- {copy: {content: text, dest: /home/worker/note}, become_user: worker}
- {community.general.filesize: {path: /home/worker/blob, size: 1KiB}, become_user: worker}
- {stat: {path: /home/worker/note}, register: note, failed_when: note.stat.pw_name != 'worker'}
- user: {name: worker, state: absent}
END
absent pgrep -u admin python

mkdir /mnt/inner
mount --bind / /mnt/inner
mount --bind /dev /mnt/inner/dev
mount -t tmpfs tmpfs /mnt/inner/opt
hosts=/mnt/inner,
play 0 -c community.general.chroot <<'END'
- {copy: {content: "{{ item }}", dest: "/opt/{{ item }}"}, loop: [a, b]}
- {command: cat /opt/b, register: read, failed_when: read.stdout != 'b'}
END
[[ -e /mnt/inner/opt/a && ! -e /opt/a ]]
