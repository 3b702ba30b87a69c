#!/usr/bin/env bash
# Runs a command in the cgroups of $CGROUPS and in new namespaces, with all state in $TMPDIR. When it ends, the kernel
# ends every daemon and pod, and the mounts and links go with them.
set -euo pipefail

if [ "$$" != 1 ]; then
  for group in $CGROUPS; do echo "$$" > "$group/cgroup.procs"; done
  exec unshare --net --mount --propagation private --uts --ipc --cgroup --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

# Mounted again, each hierarchy has our cgroup as its root.
hierarchies=$(grep -E '^\S+ \S+ cgroup2? ' /proc/mounts)
mount -t tmpfs tmpfs /run
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r _ folder type options _; do
  mkdir -p "$folder"
  mount -t "$type" -o "$options" "$type" "$folder"
done <<< "$hierarchies"

# The kubelet and CNI write here whatever their flags say.
for folder in /var/lib /var/log /var/tmp; do
  mkdir -p "$TMPDIR$folder"
  mount --bind "$TMPDIR$folder" "$folder"
done

# The kubelet insists on these values, and no namespace separates them from the machine's.
for tunable in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp)
  echo "${tunable#*=}" > "$file"
  mount --bind "$file" "/proc/sys/${tunable%=*}"
done

hostname node
ip link set lo up
# Without an address of its own, a bridge borrows that of a pod, and loses it when the pod goes.
ip link add cni0 address 02:00:0a:58:00:01 type bridge
ip address add 10.88.0.1/24 dev cni0
ip link set cni0 up
# The Services' addresses, at which services.js listens.
ip route add local 10.0.0.0/16 dev lo

# This shell stays, as process 1 has to reap orphans.
"$@" &
wait "$!"
