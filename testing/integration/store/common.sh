# shellcheck shell=bash
# What the tests of the command and of stored runs share.

# opened DIR: leaves the run's report in report.json.
opened() {
    starprof report "$1" --format json >report.json 2>err || fail "starprof report $1"
}

# edit FILE FILTER: rewrites a JSON file with jq.
edit() {
    need jq
    jq "$2" "$1" >edited
    mv edited "$1"
}

# query CSV SQL: asks SQLite, a stock parser, about the file as the table t. It warns of any ragged row.
query() {
    need sqlite3
    sqlite3 -batch -json :memory: ".import --csv $1 t" "$2" >report.json 2>sqlite.err
    [[ ! -s sqlite.err ]] || fail "SQLite on $1: $(<sqlite.err)"
}

# awaits COMMAND...: until it succeeds.
awaits() {
    local attempt
    for ((attempt = 0; attempt < 3000; attempt++)); do
        "$@" && return
        sleep 0.1
    done
    fail "gave up waiting for: $*"
}

# fixture: a copy of the version-1 run, in the folder p.
fixture() {
    rm -rf p
    cp -r "$SOURCE/testing/fixtures/version-1" p
}

# refused MESSAGE ARGUMENT...: starprof exits with 2, and says so on standard error alone.
refused() {
    exits 2 starprof "${@:2}"
    has err "$1"
    [[ ! -s out ]] || fail "an error goes to standard output"
}

# A sanitized libstarprof cannot be preloaded into a program that is not, such as a shell.
need_plain_build() {
    [[ -z $SANITIZE ]] || skip "this build has sanitizers"
}

# opens_with DIR REGEX: the first sentences of that run's report.
opens_with() {
    run starprof report "$1"
    sed -n '/^starprof report$/,/^$/p' out | tail -n +2 | tr -s '\n ' ' ' >opening
    has opening "^ $2"
}
