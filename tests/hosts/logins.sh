# Any login shell, a login that prints, and an account with no home.
for shell in sh bash zsh tcsh fish; do
  has $shell || continue
  account u$shell -s "$(command -v $shell)"
  mkdir -p /home/u$shell/.config/fish
  for file in .bashrc .zshenv .cshrc .config/fish/config.fish; do printf 'echo Welcome\nprintf "no newline"\n' >/home/u$shell/$file; done
  chown -R u$shell /home/u$shell
  play 0 -u u$shell <<'END'
- {command: id -un, register: own}
- {command: id -un, register: raised, become: true}
- {raw: echo word, register: raw}
- assert: {that: "own.stdout == ansible_user and raised.stdout == 'root' and 'word' in raw.stdout"}
END
done
useradd -d /nowhere -p x homeless
play 0 -u homeless <<<'- command: "true"'

# A command that reads its input gets none of the link's, and one that leaves a daemon is not waited for.
play 0 <<'END'
- {command: cat, register: read}
- {shell: "sleep 600 & echo started", register: daemon, timeout: 20}
- assert: {that: "read.stdout == '' and daemon.stdout == 'started'"}
END

# Two runs that meet on a host with no agent yet.
account shared
play 0 <<<'- {command: "true", loop: [1, 2, 3], become: true}'
churten playbook -i $hosts -u shared play.yml >other 2>&1 &
again 0 -u shared
wait $!
