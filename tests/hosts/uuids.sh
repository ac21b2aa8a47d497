# A mount's UUID is the one that udev knows for its device, whether or not a link in /dev/disk/by-uuid leads to it.
read -r name number _ < <(lsblk --list --noheadings --nodeps --output NAME,MAJ:MIN,SIZE | grep -v ' 0B$') || skip 'there is no block device'
mknod -m 0 "/dev/$name" b "${number%:*}" "${number#*:}" || skip 'no device file can be made'
mkdir -p /run/udev/data
printf 'I:1\nE:ID_FS_UUID=1234-ABCD\nE:ID_FS_UUID_ENC=1234-ABCD\n' >"/run/udev/data/b$number"
rm -f /etc/mtab
printf '/dev/%s /srv ext4 rw 0 0\n/dev/missing /mnt ext4 rw 0 0\n' "$name" >/etc/mtab
play 0 <<'END'
- setup: {gather_subset: mounts}
- assert: {that: "ansible_facts.mounts | sort(attribute='mount') | map(attribute='uuid') == ['N/A', '1234-ABCD']"}
END

# Where udev is installed, no program has to be asked.
install /bin/false /usr/local/bin/udevadm
install /bin/false /usr/local/bin/lsblk
again 0
