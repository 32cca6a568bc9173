#!/usr/bin/env bash
# Profiles MPI jobs on two hosts and under Slurm, through both ways of launching, and spreads
# reports over those hosts.
#
#   tests/cluster/run.sh BUILD_FOLDER [GLOB of the cases' names]
#
# It needs root. The hosts, nodea and nodeb, are sets of namespaces that reach only each
# other. They share one scratch folder, and each has its own TMPDIR and state folder.
# Everything runs in a PID namespace, so that no daemon outlives the script.
# I_MPI_ROOT and MPICH_ROOT name installations of Intel MPI and of an MPICH with libfabric, such as
# conda-forge's, and add their cases. The exit status is 77 if the namespaces are refused.
set -euo pipefail

build=$(realpath "${1:?usage: tests/cluster/run.sh BUILD_FOLDER [GLOB]}")
wanted=${2:-*}

if [[ $$ != 1 ]]; then
  if ! unshare --net --uts --mount --pid --fork true; then
    echo "skipped: this user may not make namespaces" >&2
    exit 77
  fi
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  script=$(realpath "$0")
  cd "$scratch"
  unshare --net --uts --mount --pid --fork --mount-proc --kill-child "$script" "$build" "$wanted"
  exit
fi

root=$PWD
base=(PATH="$build/bin:$PATH:/usr/sbin" HOME="$root/local" TMPDIR="$root/local"
  SLURM_CONF="$root/slurm.conf" OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
export "${base[@]}"
unset XDG_STATE_HOME
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1
export UCX_TLS=self,posix FI_PROVIDER=tcp
export PMIX_MCA_gds=hash PMIX_MCA_psec=native

await() {
  for _ in {1..600}; do
    "$@" >/dev/null 2>&1 && return
    sleep 0.1
  done
  echo "gave up waiting for: $*" >&2
  tail -n 20 "$root"/*.log >&2
  exit 1
}

make_hosts() {
  mkdir local work
  printf '127.0.0.1 localhost\n10.0.0.1 nodea\n10.0.0.2 nodeb\n' >hosts
  mount --bind hosts /etc/hosts
  mount -t tmpfs tmpfs /dev/shm
  local own="mount -t tmpfs tmpfs $root/local && mount -t sysfs sysfs /sys && ip link set lo up"
  unshare --net --uts --mount --pid --fork --mount-proc \
    bash -c "hostname nodeb && $own && touch made && while sleep 600; do :; done" &
  await test -e made
  local other
  other=$(pgrep --parent $!)
  hostname nodea
  sh -c "$own"

  # As with ssh, the command gets a shell and a fresh environment, and Shim does not follow it there.
  cat >remote <<SCRIPT
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
[ "\$1" = nodeb ] && host=$other || host=1
shift
exec env HABANA_SHIM_DISABLE=1 nsenter --target \$host --net --uts --mount --pid env -i ${base[*]@Q} sh -c "\$*"
SCRIPT
  chmod +x remote
  ip link add wire type veth peer name wire netns "$other"
  ./remote nodea 'ip address add 10.0.0.1/24 dev wire && ip link set wire up'
  ./remote nodeb 'ip address add 10.0.0.2/24 dev wire && ip link set wire up'
}

start_slurm() {
  chmod 755 "$root"
  mungekey --create --keyfile munge.key
  munged --force --key-file "$root/munge.key" --socket "$root/munge" --pid-file "$root/munge.pid" \
    --log-file "$root/munge.log" --seed-file "$root/munge.seed"
  echo CgroupPlugin=cgroup/v1 >cgroup.conf
  cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=nodea
SlurmUser=root
AuthInfo=socket=$root/munge
StateSaveLocation=$root/local/controller
SlurmdSpoolDir=$root/local/spool
SlurmctldPidFile=$root/local/slurmctld.pid
SlurmdPidFile=$root/local/slurmd.pid
SlurmctldLogFile=$root/slurmctld.log
SlurmdLogFile=$root/%n.log
TmpFS=$root/local
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
MessageTimeout=60
NodeName=nodea,nodeb CPUs=8
PartitionName=all Nodes=ALL Default=YES
CONF
  slurmctld
  ./remote nodea slurmd
  ./remote nodeb slurmd
  await sh -c 'sinfo --noheader --states idle --format %D | grep -x 2'
}

failures=0

# check NAME RUNS HOSTS PROGRAM LAUNCHER...: RUNS is an output folder, or "" for none.
check() {
  local name=$1 runs=$2 hosts=$3 program=$4 way
  shift 4
  local profiler=(shim_ctl run ${runs:+-o "$runs"} --)
  for way in inside outside; do
    # shellcheck disable=SC2053
    [[ "$name, $way" == $wanted ]] || continue
    cd "$(mktemp -d -p "$root/work")"
    local command=("$@" "${profiler[@]}" "$program")
    [[ $way == inside ]] || command=("${profiler[@]}" "$@" "$program")
    if timeout 120 "${command[@]}" </dev/null >out.txt 2>err.txt && verify "${runs:-.}" "$hosts"; then
      echo "ok: $name, $way"
    else
      echo "FAILED: $name, $way: ${command[*]}"
      cat out.txt err.txt
      failures=$((failures + 1))
    fi
  done
}

# The program is tests/fixtures/mpi/ring.c, whose four ranks send ten messages each.
verify() {
  python3 - "$@" <<'PYTHON'
import glob, json, subprocess, sys

folder, hosts = sys.argv[1:]
assert open("out.txt").read() == "sum 6\n"
runs = glob.glob(folder + "/*/run.json")
assert len(runs) == 1, runs
text = open("err.txt").read()
assert "40 messages" in text, "no summary has the whole job"
assert folder == "." or text.count("recorded in") == 1, "there are several summaries"
report = json.loads(subprocess.check_output(["shim_ctl", "report", folder, "--json"]))
assert not report["trust"].get("warnings"), report["trust"]["warnings"]
assert report["trust"]["exit"] == {"status": 0}, report["trust"]["exit"]
(job,) = report["mpi"]["jobs"]
assert "".join(rank["host"][-1] for rank in job["ranks"]) == hosts, job["ranks"]
assert job["matched_messages"] == 40 and job["backward_messages"] == 0, job
PYTHON
}

# check_report NAME LAUNCHER...: the ranks share the report on a run of both hosts, with no note.
check_report() {
  local name="report, $1"
  shift
  # shellcheck disable=SC2053
  [[ $name == $wanted ]] || return 0
  cd "$(mktemp -d -p "$root/work")"
  local report=(shim_ctl report runs --json --all)
  if timeout 120 srun --mpi=pmix -N 2 --ntasks-per-node 2 shim_ctl run -o runs -- "$openmpi" \
    </dev/null >out.txt 2>err.txt && verify runs aabb &&
    timeout 120 "$@" "${report[@]}" </dev/null >shared.json 2>err.txt &&
    ! grep shim: err.txt && "${report[@]}" | cmp - shared.json; then
    echo "ok: $name"
  else
    echo "FAILED: $name"
    cat err.txt
    failures=$((failures + 1))
  fi
}

make_hosts
start_slurm

openmpi=$build/tests/fixtures/mpi/ring_openmpi
mpich=$build/tests/fixtures/mpi/ring_mpich
# shellcheck disable=SC2016
passed_on=(sh -c 'exec mpirun.openmpi ${SHIM_PLAN:+-x LD_PRELOAD -x SHIM_PLAN} "$@"' sh)
for runs in runs ""; do
  place=${runs:+shared folder}
  place=${place:-state folders}
  check "Open MPI, two hosts, $place" "$runs" aabb "$openmpi" "${passed_on[@]}" \
    --mca plm_rsh_agent "$root/remote" --bind-to none --host nodea:2,nodeb:2 -np 4
  check "srun, one node, $place" "$runs" aaaa "$openmpi" srun --mpi=pmix -w nodea -N 1 -n 4
  check "srun, two nodes, $place" "$runs" aabb "$openmpi" srun --mpi=pmix -N 2 --ntasks-per-node 2
done
allocate=(salloc --quiet -N 2 --ntasks-per-node 2)
check "srun with PMI-2" runs aaaa "$mpich" srun --mpi=pmi2 -w nodea -N 1 -n 4
check "Open MPI in an allocation" runs aabb "$openmpi" "${allocate[@]}" mpirun.openmpi --bind-to none
check "MPICH in a step of one task" runs aaaa "$mpich" \
  srun --mpi=pmix -w nodea -n 1 mpirun.mpich -launcher fork -hosts nodea -np 4
check_report "Open MPI, two hosts" \
  mpirun.openmpi --mca plm_rsh_agent "$root/remote" --bind-to none --host nodea:2,nodeb:2 -np 3
check_report "srun, two nodes" srun --mpi=pmix -N 2 --ntasks-per-node 2
check_report "srun with PMI-2" srun --mpi=pmi2 -w nodea -N 1 -n 3
check_report "Open MPI in an allocation" "${allocate[@]}" mpirun.openmpi --bind-to none

# check_hydra NAME PREFIX, for an MPI with MPICH's interface and launcher.
check_hydra() {
  local name=$1 prefix=$2 flags
  read -ra flags < <(pkg-config --cflags mpich)
  cc "${flags[@]}" "$(dirname "$0")/../fixtures/mpi/ring.c" "$prefix/lib/libmpi.so.12" \
    -Wl,-rpath,"$prefix/lib" -o "$root/ring"
  check "$name, two hosts" runs aabb "$root/ring" \
    "$prefix/bin/mpiexec" -launcher ssh -launcher-exec "$root/remote" -hosts nodea,nodeb -ppn 2 -n 4
  check "$name in an allocation" runs aabb "$root/ring" \
    "${allocate[@]}" "$prefix/bin/mpiexec" -ppn 2 -n 4
}

# Debian's has only UCX, over whose TCP it often hangs in MPI_Finalize, with or without Shim.
if [[ -n ${MPICH_ROOT:-} ]]; then
  MPIR_CVAR_CH4_NETMOD=ofi check_hydra MPICH "$MPICH_ROOT"
fi
if [[ -n ${I_MPI_ROOT:-} ]]; then
  I_MPI_FABRICS=ofi FI_PROVIDER_PATH=$I_MPI_ROOT/lib I_MPI_WAIT_MODE=1 I_MPI_PIN=0 \
    check_hydra "Intel MPI" "$I_MPI_ROOT"
fi

((failures == 0))
