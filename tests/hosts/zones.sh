# A zip archive holds local times, which are compared in the zone of the task.
for program in zip unzip; do has $program || exit 0; done
mkdir /srv/unpacked
touch -d '2020-07-01 12:00:00' member
zip -q /srv/archive.zip member
play 0 -c local <<'TASKS'
- {unarchive: {src: /srv/archive.zip, dest: /srv/unpacked, remote_src: true}, environment: {TZ: AAA-9}}
TASKS
shows changed=1
again 0 -c local
shows changed=0
