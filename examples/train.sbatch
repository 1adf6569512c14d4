#!/bin/bash
# A run that outlives pre-emption and time limits. With jaxgene on the PATH:
#   sbatch --nodes=2 --gpus-per-node=4 examples/train.sbatch gpu --out runs/big
#SBATCH --job-name=jaxgene
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120

# The tasks know one another by this, whether or not their nodes share a home folder.
JAXGENE_SECRET=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export JAXGENE_SECRET

# Slurm requeues a pre-empted job by itself, but not one that runs out of time. Either way the tasks
# get SIGTERM, on which they save.
trap 'scontrol requeue "$SLURM_JOB_ID"' USR1
srun jaxgene train "$@" --resume --slurm &
wait $!
