#!/usr/bin/env bash
# Prints the CUDA toolkit's folder and, on a second line, that of its libraries. Fails if there is no toolkit.
# CUDA_HOME names one; without it, the first of nvcc's, /usr/local/cuda and /opt/cuda that is whole counts.
set -euo pipefail

candidates=(/usr/local/cuda /opt/cuda)
! nvcc=$(command -v nvcc) || candidates=("${nvcc%/*}/.." "${candidates[@]}")
[[ -z ${CUDA_HOME:-} ]] || candidates=("$CUDA_HOME")

for toolkit in "${candidates[@]}"; do
    [[ -x $toolkit/bin/nvcc && -f $toolkit/include/cusolverDn.h ]] || continue
    toolkit=$(realpath "$toolkit")
    for libraries in "$toolkit"/{lib64,lib,"lib/$(uname -m)-linux-gnu"}; do
        [[ -f $libraries/libcudart.so && -f $libraries/libcublas.so && -f $libraries/libcusolver.so ]] || continue
        printf '%s\n' "$toolkit" "$libraries"
        exit 0
    done
done
exit 1
