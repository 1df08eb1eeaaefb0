# shellcheck shell=bash
# A name stays text on a terminal, in every command and format.

# shellcheck source=/dev/null
source "$SOURCE/testing/integration/faults/common.sh"

# It would set the window's title, clear the screen by a control of 8 bits, and erase a character.
steering=$'a\033]0;title\007b\302\2332Jc\177d\302\265'

test_no_command_passes_control_characters_on() {
    need script
    diamond profile "$steering"
    local command
    while read -r command; do
        NO_COLOR=1 SHELL=/bin/sh script -qec "starprof $command" /dev/null >out </dev/null
        has out $'title.*d\302\265'
        LC_ALL=C lacks out $'[\033\007\177]|\302\233'
    done <<'END'
report profile
report profile --format csv
report profile --format csv --table kernels -o /dev/tty
report profile --format json
report profile --format html -o -
export profile --to csv
export profile --to csv -o /dev/stdout
export profile --to paje
export profile --to perfetto
export profile --to dot
predict profile --speedup 'a*=2'
diff profile profile --format json
END
}

test_json_stays_valid_and_a_pipe_gets_the_name_as_it_is() {
    need script jq
    diamond profile "$steering"
    SHELL=/bin/sh script -qec 'starprof report profile --format json' /dev/null >shown.json </dev/null
    equal "$(jq -r '.kernels[0].name' shown.json)" "$steering"
    equal "$(starprof export profile --to csv | grep -cF "$steering")" 4
}
