#!/usr/bin/env bash
#SBATCH --job-name=edgepack
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#
# Usage: sbatch [SLURM OPTIONS] ingest.sbatch INPUT... -o DIR [INGEST OPTIONS]
#
# Keep one task a GPU, and ask for GPUs by the node: --gpus-per-task breaks CUDA IPC under cgroups.
# The cores of a task read its input. EDGEPACK names the program, if it is not on the PATH.
set -euo pipefail
exec srun --mpi=pmix --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "${EDGEPACK:-edgepack}" ingest "$@"
