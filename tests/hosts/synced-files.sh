# The fact cache and the vault commands put a file's new content on disk before it takes the old one's place.
has strace || exit 0

# syncs_first NAME COMMAND...: the call just before the rename to NAME is a sync.
syncs_first() {
  strace -f -qq -o trace -e signal=none -e trace=fsync,rename,renameat,renameat2 "${@:2}" >out 2>&1
  grep -B1 "rename.*/$1\"" trace | grep -q fsync
}

ANSIBLE_CACHE_PLUGIN=jsonfile ANSIBLE_CACHE_PLUGIN_CONNECTION=cache \
  syncs_first s1_localhost churten adhoc localhost -m set_fact -a 'answer=42 cacheable=true'
echo password >key
echo 'answer: 42' >secrets.yml
syncs_first secrets.yml churten vault encrypt --vault-password-file key secrets.yml
