# What a Python says of itself is kept for later runs, unless another one could answer next time.
has strace || exit 0
starts() {
  strace -f -z -e trace=execve -o trace churten adhoc -c local -i here, here -m setup -e "ansible_python_interpreter=$1" >out 2>&1 </dev/null
  shows '"has_sslcontext": true'
  grep -c 'execve("/usr/local/bin/own-python"' trace || true
}

cp /usr/bin/python3 /usr/local/bin/own-python
[[ $(starts /usr/local/bin/own-python) == 1 && $(starts /usr/local/bin/own-python) == 0 ]]
cp /usr/bin/python3 /usr/local/bin/own-python
[[ $(starts /usr/local/bin/own-python) == 1 ]]

printf '#!/bin/sh\nexec /usr/local/bin/own-python "$@"\n' >/usr/local/bin/wrapper
chmod 755 /usr/local/bin/wrapper
[[ $(starts /usr/local/bin/wrapper) == 1 && $(starts /usr/local/bin/wrapper) == 1 ]]
