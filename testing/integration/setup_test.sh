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
    mkdir "$1"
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
