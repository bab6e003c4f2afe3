#!/usr/bin/env bash
#SBATCH --job-name=edgepack
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#
# Usage: sbatch [SLURM OPTIONS] ingest.sbatch INPUT... -o DIR [INGEST OPTIONS]
#
# Five minutes before its time limit the job writes a checkpoint and requeues itself.
# Keep one task a GPU, and ask for GPUs by the node: --gpus-per-task breaks CUDA IPC under cgroups.
# The cores of a task read its input.
#
#   EDGEPACK           the program, if it is not on the PATH
#   EDGEPACK_LAUNCHER  srun (default), or the name or path of an mpirun or mpiexec
#   SLURM_MPI_TYPE     srun's --mpi (default: pmix, but for an MPICH the cluster's own default, or else pmi2)
#   EDGEPACK_REQUEUES  how often the job may requeue itself (default: 20)
#   EDGEPACK_DONE      a file to which the job adds its number once it has succeeded
set -euo pipefail

mpi_type() {
  local usual
  if ldd "$(command -v "${EDGEPACK:-edgepack}")" 2>/dev/null |
    grep -E 'libmpich|libmpi_(cray|gnu)|libmpi\.so\.12' >/dev/null; then
    usual=$(scontrol show config | sed -n 's/^MpiDefault *= *//p')
    [[ $usual =~ ^(none|\(null\)|)$ ]] && echo pmi2 || echo "$usual"
  else
    echo pmix
  fi
}

: "${EDGEPACK_LAUNCHER:=srun}"
case ${EDGEPACK_LAUNCHER##*/} in
  # --wait ends the job if a rank dies. --kill-on-bad-exit would take status 75 for such a death.
  srun)
    launcher=("$EDGEPACK_LAUNCHER" --mpi="${SLURM_MPI_TYPE:-$(mpi_type)}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}"
      --kill-on-bad-exit=0 --wait=60)
    ;;
  # An OpenCL driver that mpirun loads, to list the hardware, can swallow the warning.
  mpirun* | mpiexec*)
    launcher=(env "HWLOC_COMPONENTS=-opencl${HWLOC_COMPONENTS:+,$HWLOC_COMPONENTS}" "$EDGEPACK_LAUNCHER" --bind-to none)
    ;;
  *)
    echo "EDGEPACK_LAUNCHER is srun, mpirun or mpiexec, not '$EDGEPACK_LAUNCHER'" >&2
    exit 2
    ;;
esac
if [[ $* == --print-launcher ]]; then printf '%q ' "${launcher[@]}" && exit; fi # for the other scripts

checkpoints=(--checkpoint-every 30m)
for word; do [[ ${word%%=*} != --checkpoint-every ]] || checkpoints=(); done

outcome=$(mktemp)
trap 'rm -f "$outcome"' EXIT
"${launcher[@]}" "${EDGEPACK:-edgepack}" ingest --resume "${checkpoints[@]}" "$@" >"$outcome" &
ranks=$!

# The warning comes to this shell, and either launcher passes it on. Slurm sends SIGTERM to every process itself, for
# a job that is cancelled or that it will requeue on its own.
warned='' terminated=''
trap 'warned=yes; kill -USR1 "$ranks" 2>/dev/null || true' USR1
trap 'terminated=yes' TERM
while kill -0 "$ranks" 2>/dev/null; do wait "$ranks" || true; done
status=0
wait "$ranks" || status=$?
cat "$outcome"

# MPICH's mpiexec may return 0 once it has passed a signal on, so only the job's last words show that it has finished.
if ((status == 0)) && ! grep -qE ' edges, digest |^(memory|Usage:) ' "$outcome"; then status=75; fi
if ((status == 0)) && [[ ${EDGEPACK_DONE:-} ]]; then echo "$SLURM_JOB_ID" >>"$EDGEPACK_DONE"; fi

# A warning that comes while the launcher is starting kills it.
if [[ $terminated ]] || ! [[ $status == 75 || ($warned && $status -gt 128) ]]; then exit "$status"; fi
if ((${SLURM_RESTART_COUNT:-0} >= ${EDGEPACK_REQUEUES:-20})); then
  echo "Requeued ${SLURM_RESTART_COUNT:-0} times already; submit the job again, with a longer --time" >&2
else
  scontrol requeue "$SLURM_JOB_ID"
fi
exit 75
