"""A stand-in for a Windows host. It logs each script and its input, and answers as a host with no files would.

    windows.py ssh      is an SSH server's forced command
    windows.py PORT     serves WinRM and PSRP
"""

import base64
import gzip
import hashlib
import json
import os
import re
import sys
from pathlib import Path

RANDOM = re.compile(r"success-[\w-]+|ansible-(tmp|local)-[\w.-]+|\btmp\w{8}\b|(?<=\"AsyncJid\": \")j\d+")


def decoded(command):
    """With the script in place of each encoded one."""
    while found := re.search(r"-EncodedCommand '?([A-Za-z0-9+/=]+)'?", command):
        command = command.replace(found[0], base64.b64decode(found[1]).decode("utf-16-le"))
    return command


def parts_of(given):
    """The manifest that lists the scripts to run, if the input has one, and the rest of the input."""
    header, _, rest = given.partition("\0\0\0\0")
    if not header.startswith("{"):
        return None, given
    manifest, _, rest = rest.partition("\0\0\0\0")
    if json.loads(header)["params"].get("DecompressInput"):
        manifest = gzip.decompress(base64.b64decode(manifest)).decode()
    return with_sorted_scripts(json.loads(manifest)), rest


def with_sorted_scripts(manifest):
    """Ansible lists a module's scripts, and some of its arguments, in the order of a Python set."""
    scripts = {name: hashlib.sha1(script["script"].encode()).hexdigest() for name, script in manifest["scripts"].items()}
    for action in manifest["actions"]:
        for name in ("PowerShellModules", "CSharpModules"):
            action["params"].get(name, []).sort()
        if "ArgumentJSON" in action["params"]:
            action["params"]["ArgumentJSON"] = json.loads(action["params"]["ArgumentJSON"])
    return {**manifest, "scripts": scripts}


def run_module(manifest):
    parameters = manifest["actions"][-1]["params"]
    arguments = parameters["ArgumentJSON"]
    module = parameters["Script"].split(".")[-2]
    if manifest["actions"][0]["name"] == "async_wrapper.ps1":
        return {"started": True, "finished": False, "ansible_job_id": "j1.1", "changed": True}
    if module == "setup":
        return {"ansible_facts": {"ansible_os_family": "Windows", "ansible_system": "Win32NT", "ansible_hostname": "{{ 6 * 7 }}"}}
    if module == "win_copy" and arguments["_copy_mode"] == "query":
        return {"changed": False, "files": arguments["files"], "directories": arguments["directories"]}
    if module == "async_status":
        return {"started": True, "finished": True, "ansible_job_id": "j1.1", "changed": True, "rc": 0}
    return {"changed": module != "win_ping", "module": module}


def answer(host, command, given):
    """The output of a command."""
    script = decoded(command)
    manifest, rest = parts_of(given)
    action = manifest["actions"][-1] if manifest else {"name": "", "params": {}}
    name = action["name"]
    entry = json.dumps({"script": script, "manifest": manifest, "input": rest}, sort_keys=True, indent=1)
    log = Path("/srv/heard", host)
    with log.open("a") as file:
        print(RANDOM.sub("RANDOM", entry), file=file)
    if "ArgumentJSON" in action["params"]:
        return json.dumps(run_module(manifest))
    if "mkdtemp" in name:
        os.makedirs(f"/C:/Temp/{action['params']['Name']}")
        return f"C:\\Temp\\{action['params']['Name']}"
    if "put_file" in name:
        content = b"".join(base64.b64decode(line) for line in rest.split())
        return json.dumps({"sha1": hashlib.sha1(content).hexdigest()})
    if "LastBootUpTime" in script:
        return str(log.read_text().count("shutdown.exe /r"))
    # After a reboot, Ansible waits for the host to repeat this.
    return "".join(re.findall(r"success-[\w-]+", script))


def run(host, command, given):
    """The exit status, the output and the error output."""
    return 0, answer(host, command, given.decode()).encode(), b""


def serve_ssh():
    command = os.environ["SSH_ORIGINAL_COMMAND"]
    if command == "internal-sftp":
        os.execv("/usr/lib/openssh/sftp-server", ["sftp-server"])
    # Only the script that starts Ansible's other scripts reads its input. For any other, the input never ends.
    given = sys.stdin.buffer.read() if "$InputFile" in decoded(command) else b""
    status, output, complaint = run(os.environ["USER"], command, given)
    sys.stdout.buffer.write(output)
    sys.stderr.buffer.write(complaint)
    sys.exit(status)


if sys.argv[1] == "ssh":
    serve_ssh()
else:
    import wsman

    wsman.serve(int(sys.argv[1]), run)
