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
#   EDGEPACK_LAUNCHER  srun (default) or mpirun
#   EDGEPACK_REQUEUES  how often the job may requeue itself (default: 20)
#   EDGEPACK_RESUME    always (default), or requeued: a first start is then a new run, even if it looks like the last
set -euo pipefail

case ${EDGEPACK_LAUNCHER:=srun} in
  # --wait ends the job if a rank dies. --kill-on-bad-exit would take status 75 for such a death.
  srun) launcher=(srun --mpi=pmix --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --kill-on-bad-exit=0 --wait=60) ;;
  # An OpenCL driver that mpirun loads, to list the hardware, can swallow the warning.
  mpirun) launcher=(env "HWLOC_COMPONENTS=-opencl${HWLOC_COMPONENTS:+,$HWLOC_COMPONENTS}" mpirun --bind-to none) ;;
  *)
    echo "EDGEPACK_LAUNCHER is srun or mpirun, not '$EDGEPACK_LAUNCHER'" >&2
    exit 2
    ;;
esac

resume=(--resume) checkpoints=(--checkpoint-every 30m)
[[ ${EDGEPACK_RESUME:-always} == always || ${SLURM_RESTART_COUNT:-0} != 0 ]] || resume=()
for word; do [[ ${word%%=*} != --checkpoint-every ]] || checkpoints=(); done

"${launcher[@]}" "${EDGEPACK:-edgepack}" ingest "${resume[@]}" "${checkpoints[@]}" "$@" &
ranks=$!

# The warning comes to this shell, and either launcher passes it on. Slurm sends SIGTERM to every process itself, for
# a job that is cancelled or that it will requeue on its own.
warned='' terminated=''
trap 'warned=yes; kill -USR1 "$ranks" 2>/dev/null || true' USR1
trap 'terminated=yes' TERM
while kill -0 "$ranks" 2>/dev/null; do wait "$ranks" || true; done
status=0
wait "$ranks" || status=$?

# A warning that comes while the launcher is starting kills it.
if [[ $terminated ]] || ! [[ $status == 75 || ($warned && $status -gt 128) ]]; then exit "$status"; fi
if ((${SLURM_RESTART_COUNT:-0} >= ${EDGEPACK_REQUEUES:-20})); then
  echo "Requeued ${SLURM_RESTART_COUNT:-0} times already; submit the job again, with a longer --time" >&2
else
  scontrol requeue "$SLURM_JOB_ID"
fi
exit 75
