#!/usr/bin/env bash
# Prints four folders, one a line: the CUDA toolkit's and that of its libraries, then the same two for cuBLAS and
# cuSOLVER, which NVIDIA's HPC SDK keeps apart. Fails, and says where it looked, if there is no such toolkit.
#
# The toolkit is the one that the user has chosen, whole or not. Only without a choice are the usual places tried.
set -euo pipefail

# Prints the folder of the toolkit itself, given that of an nvcc's bin or of an HPC SDK.
toolkit_of() {
    local folder=$1 sdk release toolkits
    [[ ! -d $folder/compilers ]] || folder+=/compilers
    if [[ -e $folder/bin/nvcc && ! -e $folder/include/cuda_runtime_api.h ]]; then
        folder=$(realpath "$(dirname "$(realpath "$folder/bin/nvcc")")/..")
    fi
    sdk=${folder%/compilers}
    if [[ $sdk != "$folder" && -d $sdk/cuda ]]; then
        # This nvcc only passes its calls on, to one of the SDK's toolkits.
        release=$("$folder/bin/nvcc" --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\),.*/\1/p') || true
        toolkits=("$sdk"/cuda/[0-9]*)
        folder=$sdk/cuda/$release
        [[ -n $release || ${#toolkits[@]} != 1 ]] || folder=${toolkits[0]}
    fi
    # The SDK's cuda/bin is a link into its default toolkit.
    if [[ -L $folder/bin && -d $folder/../math_libs ]]; then
        folder+=/bin/..
    fi
    realpath -m "$folder"
}

# libraries_in FOLDER NAME...
libraries_in() {
    local libraries name
    for libraries in "$1"/{lib64,lib,"lib/$(uname -m)-linux-gnu"}; do
        for name in "${@:2}"; do
            [[ -f $libraries/lib$name.so ]] || continue 2
        done
        echo "$libraries" && return
    done
    return 1
}

candidates=(/usr/local/cuda /opt/cuda) chooser=
if [[ -n ${CUDA_HOME:-} ]]; then
    candidates=("$CUDA_HOME")
elif [[ -n ${NVHPC_CUDA_HOME:-} ]]; then
    candidates=("$NVHPC_CUDA_HOME") chooser=NVHPC_CUDA_HOME
elif nvcc=$(command -v nvcc); then
    candidates=("$(realpath "${nvcc%/*}/..")") chooser="the nvcc on PATH"
elif [[ -n ${NVHPC_ROOT:-} ]]; then
    candidates=("$NVHPC_ROOT") chooser=NVHPC_ROOT
fi

for candidate in "${candidates[@]}"; do
    toolkit=$(toolkit_of "$candidate")
    [[ -x $toolkit/bin/nvcc ]] || continue
    libraries=$(libraries_in "$toolkit" cudart) || continue
    for math in "$toolkit" "${toolkit%/cuda/*}/math_libs/${toolkit##*/}"; do
        [[ -f $math/include/cusolverDn.h ]] || continue
        math_libraries=$(libraries_in "$math" cublas cusolver) || continue
        printf '%s\n' "$toolkit" "$libraries" "$math" "$math_libraries"
        exit 0
    done
done
echo "finds none in ${candidates[0]}${candidates[1]:+ or ${candidates[1]}}${chooser:+, which $chooser names}" >&2
exit 1
