#!/bin/sh
# Runs a command in a real Slurm cluster of two nodes, node1 and node2, and exits as it does.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
#
# The cluster has its own network, process and mount namespaces, and keeps its files in a private
# /run. So it cannot meet another Slurm, and the kernel removes all of it when the command ends.
# The logs are in $SLURM_CLUSTER_DIR. To cut a node's power:
#
#   kill -KILL "$(cat "$SLURM_CLUSTER_DIR/node1.power")"
#
# To make a node's Prolog fail, as a GPU health check might:
#
#   touch "$SLURM_CLUSTER_DIR/node1.unhealthy"
set -eu
PATH=$PATH:/usr/sbin:/sbin
dir=/run/slurm-cluster

fail() {
	printf 'slurm-cluster.sh: %s\n' "$1" >&2
	exit 2
}

# cred_expire is also how long a requeued job is held back.
write_configuration() {
	cat >"$SLURM_CONF" <<-END
		ClusterName=e2elit
		SlurmctldHost=localhost(127.0.0.1)
		SlurmUser=root
		AuthInfo=socket=$dir/munge.socket,cred_expire=10
		StateSaveLocation=$dir/state
		SlurmctldPidFile=$dir/slurmctld.pid
		SlurmdSpoolDir=$dir/spool-%n
		SlurmdPidFile=$dir/%n.pid
		MailProg=/bin/true
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SlurmdParameters=config_overrides
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SchedulerParameters=batch_sched_delay=0,sched_interval=1
		SlurmdTimeout=30
		Prolog=$dir/prolog
		NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=1 Port=17001
		NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=1 Port=17002
		PartitionName=main Nodes=node1,node2 Default=YES
	END
	cat >"$dir/prolog" <<-END
		#!/bin/sh
		[ ! -e "$dir/\$SLURMD_NODENAME.unhealthy" ]
	END
	chmod +x "$dir/prolog"
}

# start NAME COMMAND...: in a session of its own, where Ctrl-C does not reach it.
start() {
	log=$dir/$1.log
	shift
	setsid "$@" </dev/null >"$log" 2>&1 &
}

# A node has its own process namespace, so that its jobs end with it. The shell reaps their orphans.
start_node() {
	# shellcheck disable=SC2016 # The inner shell expands it.
	start "$1" unshare --pid --mount-proc --kill-child sh -c 'slurmd -D -N "$0" & wait' "$1"
	echo $! >"$dir/$1.power"
}

# await WHAT COMMAND...
await() {
	what=$1 deadline=$(($(date +%s) + 60))
	shift
	until "$@"; do
		if [ "$(date +%s)" -gt "$deadline" ]; then
			tail -n 20 "$dir"/*.log >&2
			fail "$what did not start within a minute"
		fi
		sleep 0.1
	done
}

nodes_are_idle() {
	[ "$(sinfo --noheader --format='%D %t' 2>/dev/null)" = '2 idle' ]
}

start_cluster() {
	mount -t tmpfs -o mode=755 tmpfs /run
	mkdir -m 755 "$dir"
	hostname localhost
	ip link set lo up
	# Slurm looks up addresses with AI_ADDRCONFIG, which finds none if 127.0.0.1 is the only one.
	ip address add 127.0.0.2/8 dev lo
	export SLURM_CLUSTER_DIR="$dir" SLURM_CONF="$dir/slurm.conf"
	write_configuration

	(umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
	start munged munged --foreground --key-file="$dir/munge.key" --socket="$dir/munge.socket" \
		--pid-file="$dir/munged.pid" --seed-file="$dir/munged.seed"
	await munged test -S "$dir/munge.socket"
	start slurmctld slurmctld -D
	start_node node1
	start_node node2
	await Slurm nodes_are_idle
}

[ $# -gt 0 ] || fail 'usage: slurm-cluster.sh COMMAND [ARGUMENT...]'
trap : INT # Ctrl-C is for the command, which may still need the cluster.

if [ "$1" = --in-namespaces ] && [ $$ = 1 ]; then
	shift
	start_cluster
	"$@"
	exit
fi

[ "$(id -u)" = 0 ] || fail 'making namespaces needs root'
for program in slurmctld slurmd sinfo munged ip unshare setpriv; do
	command -v "$program" >/dev/null ||
		fail "$program is missing; install slurmctld, slurmd, slurm-client, munge, iproute2 and util-linux"
done
# However this shell ends, --pdeathsig and --kill-child end the processes in the namespaces.
setpriv --pdeathsig KILL unshare --net --uts --pid --mount-proc --kill-child sh "$0" --in-namespaces "$@"
