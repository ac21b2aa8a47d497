# What the controller's user may not read is an error, and never counts as absent.
account alice
chmod 755 .

# project MESSAGE: a fresh project whose one task shows the message. Only root may enter `closed`.
project() {
  rm -rf /srv/case
  mkdir -p /srv/case/{group_vars/all,files,cache,closed}
  cd /srv/case
  echo 'one ansible_connection=local' >inventory
  echo 'answer: real' | tee closed/vars.yml >group_vars/all/vars.yml
  echo "- {hosts: one, gather_facts: false, tasks: [debug: {msg: \"${1:-{{ answer | d('default') \}\}}\"}]}" >play.yml
  chmod 700 closed
  chmod 777 cache
}
play() { setpriv --reuid=alice --regid=alice --clear-groups env HOME=/home/alice "$@" churten playbook -i inventory play.yml >out 2>&1; }
stops() { ! play "${@:2}" && grep -q "$1.*Permission denied" out; }

project
chmod 711 group_vars
play
grep -q '"msg": "real"' out
for mode in 700 744; do
  for folder in group_vars group_vars/all; do
    project
    chmod $mode $folder
    stops group_vars
  done
done
project
ln -s ../../closed/vars.yml group_vars/all/more.yml
stops more.yml

project
printf '[defaults]\nforks = 2\n' | tee closed/ansible.cfg >ansible.cfg
stops ansible.cfg ANSIBLE_CONFIG=closed/ansible.cfg
chmod 600 ansible.cfg
stops ansible.cfg

cache=(ANSIBLE_CACHE_PLUGIN=jsonfile ANSIBLE_CACHE_PLUGIN_CONNECTION=cache)
project "{{ ansible_facts.cached | d('default') }}"
ln -s ../closed/facts cache/s1_one
stops s1_one "${cache[@]}"
rm cache/s1_one
echo '{"cached": "stale"}' >cache/one
chmod 755 cache
play "${cache[@]}"
grep -q '"msg": "default"' out

project "{{ lookup('file', 'note') }}"
echo first >files/note
echo second >note
chmod 700 files
stops files/note
for call in "lookup('first_found', ['closed/vars.yml', 'play.yml'])" "query('fileglob', 'closed/*')" \
  "query('community.general.filetree', '/srv/case/closed')" "lookup('template', 'optional.j2')"; do
  project "{{ $call }}"
  echo "{% include 'closed/vars.yml' ignore missing %}" >optional.j2
  stops closed
done

for kind in filter lookup vars connection; do
  project
  mkdir -m 700 ${kind}_plugins
  stops ${kind}_plugins
done
project
mkdir filter_plugins
install -m 600 /dev/null filter_plugins/own.py
stops own.py
