#!/usr/bin/env bash
# The server under real Neovim, 0.11 or later, set up exactly as docs/editors.md says. Usage: neovim.sh BINARY
PATH=$(dirname "$(realpath "$1")"):$PATH
# shellcheck source=tests/adoption/common.sh
source "$(dirname "$0")/common.sh"
export XDG_STATE_HOME=$scratch/state XDG_CACHE_HOME=$scratch/cache
awk '/^```/ { inside = /lua/; next } inside' "$project/docs/editors.md" >init.lua
cat >sound.sbatch <<'END'
#!/bin/bash
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4

HEAD=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
srun torchrun --nnodes 2 --nproc_per_node 4 --rdzv_backend c10d --rdzv_endpoint "$HEAD:29500" train.py --name é😀 \
    --epochs 3
END
sed 's/\\$/\\ /' sound.sbatch >job.sbatch

expect 0 "2 nodes × 1 task × 4 workers = 8 on 8 GPUs" nvim -u init.lua -i NONE -n -l "$here/neovim.lua"
cmp fixed.sbatch sound.sbatch
sbatchlint convert sound.sbatch --to srun 2>/dev/null | cmp - converted.sbatch
echo "ok: neovim"
