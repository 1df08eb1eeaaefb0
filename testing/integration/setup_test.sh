# shellcheck shell=bash
# build.sh and its helpers, on stand-ins for the package manager and for StarPU's source.

export XDG_CACHE_HOME=$PWD/cache

# stand_in COMMAND SCRIPT
stand_in() {
    mkdir -p stand-ins
    printf '#!/bin/sh\n%s\n' "$2" >"stand-ins/$1"
    chmod +x "stand-ins/$1"
    export PATH=$PWD/stand-ins:$PATH
}

refuses() {
    exits 2 "$SOURCE/build.sh" "${@:2}"
    has err "$1"
    lacks out .
}

test_bad_arguments_are_refused_before_any_work() {
    stand_in dpkg-query 'touch worked'
    stand_in apt-get 'exit 1'
    stand_in sudo 'exit 1'
    touch file
    refuses '^usage: '
    refuses "'dmeo' is no command" dmeo
    refuses "'--system' is no option" --system demo
    refuses "'--prefix' is no option" install --prefix
    refuses 'demo takes no argument' demo now
    refuses 'install needs one folder' install
    refuses 'install needs one folder' install ''
    refuses 'a prefix with a space' install 'a b'
    refuses 'is the checkout itself' install "$SOURCE"
    refuses 'cannot write to .*/file/prefix' install file/prefix
    refuses 'needs a file' demo --starpu-tarball
    HOME=$PWD refuses "no file $PWD/absent" --starpu-tarball=~/absent demo
    refuses 'exclude each other' --system-starpu --starpu-tarball file demo
    refuses 'exclude each other' --system-starpu --cuda demo
    refuses 'goes with install' --no-starpu demo
    refuses 'goes with install' --no-starpu --cuda install prefix
    CUDA_HOME=$PWD refuses "needs the CUDA toolkit.* finds none in $PWD: .*CUDA_HOME" --cuda demo
    [[ ! -e worked ]] || fail "packages were looked at"
    run "$SOURCE/build.sh" --help
    has out 'install PREFIX'
}

test_only_missing_packages_are_installed_and_through_sudo() {
    grep -qsx ID=debian /etc/os-release || skip "this is not Debian"
    stand_in dpkg-query 'case "$*" in *libfxt-dev | *vite) exit 1 ;; *) printf installed ;; esac'
    stand_in apt-get 'echo "apt-get $*" >>calls'
    stand_in sudo 'echo sudo >>calls; exec "$@"'
    stand_in id 'echo 0'
    run "$SOURCE/cmake/install-packages.sh" lint
    lacks out .
    run "$SOURCE/cmake/install-packages.sh" build demo
    has out 'Installing Debian packages: libfxt-dev vite$'
    has calls '^apt-get install -y --no-install-recommends libfxt-dev vite$'
    lacks calls sudo

    stand_in id 'echo 1000'
    run "$SOURCE/cmake/install-packages.sh" demo
    equal "$(tail -n 2 calls | xargs)" 'sudo apt-get install -y --no-install-recommends vite'

    rm calls
    stand_in sudo 'exit 1'
    run "$SOURCE/cmake/install-packages.sh" demo
    has err '^  apt-get install --no-install-recommends vite$'
    [[ ! -e calls ]] || fail "apt-get ran without root"
}

# StarPU's own configuration, less one line.
test_a_starpu_without_hwloc_gets_one_message_from_cmake() {
    local header
    header=$(sed -n 's/^STARPU_CONFIG_HEADER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
    grep -v STARPU_HAVE_HWLOC "$header" >starpu_config.h
    printf 'prefix=%s\nName: StarPU\nDescription: none\nVersion: 1.4.7\nCflags: -I%s\n' "$PWD" "$PWD" >starpu-1.4.pc
    PKG_CONFIG_PATH=$PWD exits 1 cmake -S "$SOURCE" -B build
    has_times 1 err 'CMake Error'
    xargs <err >message
    has message 'built without hwloc.*let \./build\.sh build one'
}

# make_tarball NAME [COMMAND]: a StarPU that installs the file NAME, and whose configure first runs COMMAND.
make_tarball() {
    mkdir -p "$1"
    cat >"$1/configure" <<END
#!/bin/sh
${2:-}
echo "\$*" >>"$PWD/configured"
printf 'all:\ninstall:\n\tmkdir -p %s && touch %s/$1\n' "\${1#*=}" "\${1#*=}" >Makefile
END
    chmod +x "$1/configure"
    tar -czf "$1.tar.gz" "$1"
}

build_starpu() {
    exits "$1" "$SOURCE/cmake/build-starpu.sh" "$PWD/cache/starpu" "$PWD/cache" "${2:+$PWD/$2}"
}

test_a_named_tarball_is_built_once_and_kept() {
    need make
    stand_in apt-get 'exit 1'
    make_tarball first
    build_starpu 0 first.tar.gz
    build_starpu 0 first.tar.gz
    build_starpu 0
    has_times 1 configured --enable-fxt

    make_tarball broken 'echo "no compiler"; exit 1'
    build_starpu 2 broken.tar.gz
    has err 'no compiler'
    has err 'configure step failed.*starpu-build.log'
    build_starpu 2 configured
    has err 'does not unpack'
    equal "$(cd cache/starpu && echo *)" 'first share'

    make_tarball second
    build_starpu 0 second.tar.gz
    equal "$(cd cache/starpu && echo *)" 'second share'
}

test_a_starpu_for_cuda_gets_the_toolkit_and_loses_the_test_that_cuda_13_lacks() {
    need make
    export CUDA_HOME=$PWD/toolkit
    mkdir -p toolkit/{bin,include,lib} first/src/drivers/cuda
    touch toolkit/{bin/nvcc,include/cusolverDn.h,lib/libcu{dart,blas,solver}.so}
    chmod +x toolkit/bin/nvcc
    echo 'if (props[devid].computeMode == cudaComputeModeExclusive)' >first/src/drivers/cuda/driver_cuda.c
    make_tarball first "cp src/drivers/cuda/driver_cuda.c '$PWD'"
    run "$SOURCE/cmake/build-starpu.sh" --cuda "$PWD/cache/starpu" "$PWD/cache" "$PWD/first.tar.gz"
    has configured "--enable-fxt .*--enable-cuda --with-cuda-dir=[^ ]*/toolkit --with-cuda-lib-dir=[^ ]*/toolkit/lib "
    equal "$(<driver_cuda.c)" 'if (0)'
    build_starpu 0 first.tar.gz
    has_times 1 configured --disable-cuda
}

# make_hpc_sdk VERSION...: the layout of NVIDIA's HPC SDK, in sdk/.
make_hpc_sdk() {
    local version
    mkdir -p sdk/compilers/bin
    for version in "$@"; do
        mkdir -p "sdk/cuda/$version"/{bin,include,lib64} "sdk/math_libs/$version"/{include,lib64}
        touch "sdk/cuda/$version"/{include/cuda_runtime_api.h,lib64/libcudart.so} \
            "sdk/math_libs/$version"/{include/cu{solverDn,sparse}.h,lib64/libcu{blas,solver}.so}
        printf '#!/bin/sh\necho "Cuda compilation tools, release %s, V%s.131"\n' "$version"{,} >"sdk/cuda/$version/bin/nvcc"
        chmod +x "sdk/cuda/$version/bin/nvcc"
    done
    cp "sdk/cuda/$1/bin/nvcc" sdk/compilers/bin
    unset CUDA_HOME NVHPC_CUDA_HOME NVHPC_ROOT
    cd -P . && export PATH=$PWD/sdk/compilers/bin:$PATH
}

finds_cuda() {
    run "$SOURCE/cmake/find-cuda.sh"
    equal "$(xargs <out)" "$(echo "$PWD"/sdk/{cuda,math_libs}/"$1"{,/lib64})"
}

test_the_toolkit_of_the_hpc_sdk_is_the_one_that_was_loaded() {
    make_hpc_sdk 12.4 11.8 13.0
    finds_cuda 12.4
    CUDA_HOME=$PWD/sdk finds_cuda 12.4
    CUDA_HOME=$PWD/sdk/cuda/11.8 finds_cuda 11.8
    NVHPC_CUDA_HOME=$PWD/sdk/cuda/13.0 finds_cuda 13.0
    PATH=$PWD/sdk/cuda/11.8/bin:$PATH finds_cuda 11.8
    ln -s 13.0/bin sdk/cuda/bin
    CUDA_HOME=$PWD/sdk/cuda finds_cuda 13.0

    rm sdk/math_libs/12.4/lib64/libcublas.so
    refuses "finds none in $PWD/sdk/.*, which the nvcc on PATH names: .*CUDA_HOME" --cuda demo
}

test_starpu_and_starprof_get_the_math_libraries_of_the_hpc_sdk() {
    need make
    make_hpc_sdk 12.4
    local math=$PWD/sdk/math_libs/12.4 header
    mkdir -p first/src/drivers/cuda
    touch first/src/drivers/cuda/driver_cuda.c
    make_tarball first
    run "$SOURCE/cmake/build-starpu.sh" --cuda "$PWD/cache/starpu" "$PWD/cache" "$PWD/first.tar.gz"
    has configured "--with-cuda-dir=$PWD/sdk/cuda/12.4 .* -L$math/lib64 .*CPPFLAGS=.*-isystem $math/include"

    header=$(sed -n 's/^STARPU_CONFIG_HEADER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")
    { cat "$header" && echo '#define STARPU_USE_CUDA 1'; } >starpu_config.h
    printf 'prefix=%s\nlibdir=%s\nName: StarPU\nDescription: none\nVersion: 1.4.7\nCflags: -I%s -I%s\n' \
        "$PWD" "$PWD" "$PWD" "$PWD/sdk/cuda/12.4/include" >starpu-1.4.pc
    PKG_CONFIG_PATH=$PWD run cmake -S "$SOURCE" -B build -DSTARPROF_{BUILD_TESTS,WITH_FORTRAN,WITH_MPI}=OFF
    has out "CUDA +in $PWD/sdk/cuda/12.4, with cuBLAS and cuSOLVER"
    has build/CMakeCache.txt "^SP_LIBRARY_cublas:FILEPATH=$math/lib64/libcublas.so"
    has build/package/starprof-starpu.pc "^Cflags: .*-isystem$math/include"
}

test_a_machine_with_a_gpu_gets_a_hint() {
    mkdir -p checkout/cmake
    cp "$SOURCE/build.sh" checkout
    ln -s "$(type -P true)" checkout/cmake/install-packages.sh
    stand_in cmake true
    stand_in ctest true
    mkdir checkout/build
    printf 'prefix=%s\nName: StarPU\nDescription: none\nVersion: 1.4.7\nCflags: -I%s\n' "$PWD" "$PWD" >starpu-1.4.pc
    echo '#define STARPU_USE_FXT 1' >starpu_config.h
    export PKG_CONFIG_PATH=$PWD
    stand_in nvidia-smi 'exit 9'
    run checkout/build.sh test
    lacks err .
    stand_in nvidia-smi 'echo "GPU 0: NVIDIA H100"'
    run checkout/build.sh test
    has err 'has an NVIDIA GPU.*: ./build.sh --cuda test$'
    echo '#define STARPU_USE_CUDA 1' >>starpu_config.h
    run checkout/build.sh test
    lacks err .
}

test_a_download_with_another_checksum_is_not_built() {
    make_tarball forged
    stand_in apt-get "case \"\$*\" in
        indextargets*) echo file:/mirror ;;
        *--download-only*) cp '$PWD/forged.tar.gz' starpu_1.4.7+dfsg.orig.tar.gz ;;
        esac"
    build_starpu 2
    has err 'not the expected .*--starpu-tarball'
    [[ ! -e configured ]] || fail "it was built"

    stand_in apt-get 'exit 127'
    build_starpu 2
    has err 'no Debian mirror.*--starpu-tarball'
}
