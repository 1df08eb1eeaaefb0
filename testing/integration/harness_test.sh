# shellcheck shell=bash
# The harness itself: a check must be able to fail.

test_no_filter_holds_by_a_null_or_a_missing_key() {
    need jq
    echo '{"one": 1, "unknown": null, "rows": [{"time": 2}, {"time": null}], "kernels": [{"name": "k"}]}' >report.json
    holds '.one < 2 and .one <= 1 and .one >= 1 and .one > 0 and .one != 2 and .one + 1 == 2'
    holds '.unknown == null and .one != null and .rows[1].time == null and [.rows[].time] == [2, null]'
    holds '[.rows[] | select(.time == 2)] | length == 1'
    local filter
    while read -r filter; do
        jq -e "def kernel(name): .kernels[0]; $filter" report.json >/dev/null || fail "plain jq refuses: $filter"
        if (holds "$filter") 2>refusal; then fail "this holds: $filter"; fi
        has refusal 'cannot evaluate'
    done <<'END'
.unknown < 1
.absent <= 1
1 > .unknown
.unknown >= .absent
.unknown != 0
.unknown == .absent
.absent == null
.absent.below == null
kernel("k").absent == null
[.one, .unknown] == [.one, .absent]
.one + .unknown == 1
[.rows[].time] | add == 2
[.rows[].time] | max == 2
.absent | length == 0
.absent | not
END
}
