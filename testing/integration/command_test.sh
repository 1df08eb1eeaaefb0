# shellcheck shell=bash
# What all commands share: help, usage errors, the terminal.
# shellcheck source=/dev/null
source "$SOURCE/testing/integration/store/common.sh"

commands=(run report export view import predict diff sweep tune adapt info)

test_every_command_has_help_with_an_example() {
    run starprof --help
    mv out overview
    local command
    for command in "${commands[@]}"; do
        has overview "^  $command "
        run starprof "$command" --help
        has out "^Usage: starprof $command"
        sed -n '/^Example/,$p' out >examples
        has examples "starprof $command"
        starprof help "$command" | cmp - out
    done
    run starprof --version
    has out '^starprof [0-9]+\.[0-9]+\.[0-9]+$'
}

test_the_man_page_has_every_option() {
    need groff
    run groff -man -ww -Tascii -P-cbou "$BUILD/runtime/tool/cli/starprof.1"
    [[ ! -s err ]] || fail "groff warns"
    local command option
    for command in "${commands[@]}"; do
        has out "^   starprof $command$"
        for option in $(starprof "$command" --help | grep -Eo -- '--[a-z-]+'); do
            has out "$option"
        done
    done
}

test_bad_usage_says_what_is_wrong() {
    refused '^Usage:'
    refused '"repot" is not a command; the commands are run, report' repot
    refused 'report lacks an argument' report
    refused 'run lacks an argument' run --trace --
    refused '"b" is an argument too many' predict a b
    refused 'no option --colour' report a --colour
    refused 'no option -z' report a -z
    refused '--format needs a value' report a --format
    refused '--per-rank takes no value' report a --per-rank=1
    refused '"xml" is unknown; the valid values are text, json, csv' report a --format xml
    refused '--format takes one of' report a --format text,json
    refused 'export needs --to' export a
}

test_info_describes_the_build() {
    local answers=(no yes)
    run starprof info
    has out "^StarPU +$SERIES"
    has out "^FxT +${answers[HAVE_FXT]}"
    has out "^MPI +${answers[HAVE_MPI]}"
    has out "^CUPTI +${answers[HAVE_CUPTI]}"
    has out '^Bridges +[a-z]'
}

test_the_command_needs_no_starpu() {
    run ldd "$BUILD/bin/starprof"
    has out libjansson
    lacks out 'libstarpu|libmpi'
}

# on_terminal COMMAND: leaves what a terminal is sent in the file out.
on_terminal() {
    TERM=xterm SHELL=/bin/sh script -qec "$1" /dev/null >out </dev/null
}

test_colour_obeys_no_color() {
    need script
    NO_COLOR='' on_terminal 'starprof --help'
    has out $'\033'
    NO_COLOR=1 on_terminal 'starprof --help'
    has out Usage
    lacks out $'\033'
}

test_long_work_shows_progress_on_a_terminal() {
    need script
    mkfifo slow.rec
    (
        awaits grep -qs 'Reading the tasks' out
        cat "$SOURCE/testing/fixtures/tasks.rec"
    ) >slow.rec &
    on_terminal 'starprof import slow.rec'
    wait $!
    has out $'\r +\rstarprof: 4 tasks'
}
