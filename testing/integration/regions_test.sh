# shellcheck shell=bash disable=SC2016 # jq's variables
# Regions, groups and phases in one process.

# tree_is 'a:1 a/b:2': every region with its calls, in any order.
tree_is() {
    equal "$(jq -r '[.regions[] | "\(.path | join("/")):\(.calls)"] | sort | join(" ")' report.json)" "$1" regions
}

test_a_tree_has_calls_times_and_work() {
    export STARPROF_REPORT=full
    profile regions tree
    tree_is 'solve/step/update:3 solve/step:3 solve:1 update:1'
    holds "region([\"solve\"]).time_s | . >= 0.999 * $(jq .inside out) and . <= 1.001 * $(jq .outside out)"
    holds '(region(["solve"]).time_s - region(["solve", "step"]).time_s) as $rest |
           region(["solve"]).self_s | . >= 0.0049 and near($rest; 1e-6)'
    holds 'region(["solve", "step"]) | .work == 300 and .unit == "cells" and .time_s >= 0.0119'
    has err '^ +step +300 +[0-9]+ +cells$'

    starprof report profile --format csv -o tables
    awk -F, '$1 == "solve/step/update" { mean = $6; min = $7; max = $8 }
             END { exit !(min >= 0.00199 && min < mean && mean < max && max >= 0.00599) }' tables/regions.csv
}

test_switched_off_the_calls_succeed_in_silence() {
    run regions tree
    [[ ! -s err ]]
}

test_resumed_pieces_are_one_call() {
    export STARPROF_REPORT=full
    profile regions resumed
    tree_is 'between:1 step:1'
    holds 'region(["step"]).time_s >= 0.0059 and region(["step"]).time_s + region(["between"]).time_s <= .wall_s'
    has err '^  step +1 +([0-9.]+ ms) .* \1 +\1 +\1 +1$'
}

test_a_name_is_its_text_and_not_its_address() {
    profile regions reused_buffer
    tree_is 'r0:2 r1:2 r2:2'
}

test_each_misuse_warns_once_and_counting_goes_on() {
    profile regions misuse
    tree_is 'open at exit:1 outer/after stray:3 outer/counted:3 outer/later:1 outer/parent/forgotten:1 '\
'outer/parent/right name:1 outer/parent:2 outer:1'
    holds 'region(["outer", "counted"]).work == 5'
    local named
    for named in 'never begun' 'wrong name' 'right name' forgotten 'open at exit' bytes; do
        has_times 1 err "^starprof: .*\"$named\""
    done
}

test_an_end_mistyped_in_a_loop_warns_once_and_nests_nothing() {
    profile regions mistyped_in_a_loop
    tree_is 'output:1 solve/step/update:200 solve/step:200 solve:1'
    has_times 1 err '^starprof: '
}

test_a_filter_leaves_children_and_shares_right() {
    profile STARPROF_REGIONS='solve, state-*,' regions filtered
    tree_is 'solve/state-a:1 solve/state-b:1 solve:1'
    holds '([.regions[] | .self_s] | add) as $sum | region(["solve"]).time_s | near($sum; 1e-6)'
    profile STARPROF_REGIONS='-solve,-*-b' regions filtered
    tree_is 'noise/state-a:1 noise:1 output:1'
    profile STARPROF_REGIONS='state-*,-state-a,Output' regions filtered
    tree_is 'state-b:1'
}

test_nested_members_of_a_group_count_once() {
    profile regions groups
    holds '[.groups[] | [.name, .calls]] == [["MPI", 2], ["IO", 2], ["named late", 1]]'
    holds '(region(["exchange"]).time_s + region(["send"]).time_s) as $sum | .groups[0].time_s | near($sum; 1e-9)'
    holds '(region(["exchange", "send"]).time_s + region(["send"]).time_s) as $sum |
           .groups[1].time_s | near($sum; 1e-9)'
}

test_phases_add_up_to_the_window() {
    profile regions phases
    holds '[.phases[] | [.name, .calls]] == [["before", 1], ["work", 3], ["wait", 3]]'
    holds '.wall_s as $wall | [.phases[].time_s] | add | near($wall; 0.01)'
    holds '.phases[1].time_s >= 0.0119 and .phases[2].time_s >= 0.0029'
}

test_a_region_across_windows_counts_only_their_time() {
    profile regions across_windows
    tree_is 'main/inside:2 main:1'
    holds "region([\"main\"]).time_s | . >= 0.0059 and . <= 1.001 * $(<out)"
}

test_printing_leaves_open_regions_running() {
    profile regions open_while_printing
    has out '^  main +1 +[0-9.]+ ms '
    has out '^    early +1 '
    has err '^    early +1 '
    tree_is 'main/late:1 main:1'
}

test_sections_are_chosen_by_name() {
    profile STARPROF_REPORT=compact regions large_and_small
    has err '^  large +1 '
    lacks err '^ +small|^Regions$'
    profile STARPROF_REPORT=full,detailed regions large_and_small
    has_times 2 err '^    small +1 '
    has err '^Region time over threads'
}

test_threads_nest_under_the_region_around_their_team() {
    export STARPROF_REPORT=full
    profile regions threads
    tree_is 'shared:600 stage 1/first/nested:400 stage 1/first:400 stage 1/second:400 stage 1:1 '\
'stage 2/shared:1200 stage 2:1'
    holds '.regions[] | .self_s >= 0 and .self_s <= .time_s'
    has err '^    first +400 .* 4 +[0-9.]+%$'
}

test_openmp_teams_nest_under_the_region_around_them() {
    need openmp_regions
    profile openmp_regions teams
    tree_is 'main/first/even:400 main/first/odd:400 main/first:1 main/odd/even:400 main/odd/odd:400 main/odd:1 '\
'main/second/even:400 main/second/odd:400 main/second:1 main:1'
    holds 'region(["main", "second"]).tasks == 4 and region(["main"]).tasks == 12'
}

test_threads_lose_no_call_to_reports() {
    profile regions reported_meanwhile
    local calls
    calls=$(jq -s add out)
    tree_is "marked/nested:$calls marked:$calls"
    holds "region([\"marked\"]).work == $calls and ([.phases[].calls] | add) == $calls"
}

test_threads_survive_windows_and_resets() {
    profile regions switched_meanwhile
    holds '.wall_s as $wall | .regions[] | .self_s >= 0 and .time_s <= 1.001 * $wall'
    lacks err '^starprof:'
}

test_tasks_are_charged_to_the_region_that_submitted_them() {
    profile regions stages
    holds '[.regions[] | select(.tasks > 0) | {(.path | join("/")): .tasks}] | add ==
           {"forgetful stage": 4, assemble: 10, "assemble/boundary": 3, solve: 12}'
    holds 'region(["assemble"]).task_time_s >= 0.017 and [.iterations[] | [.path, .tasks]] == [[[5], 12]]'
    tree_is 'assemble/boundary/in task:3 assemble/boundary:1 assemble:1 forgetful stage/left open:4 '\
'forgetful stage:1 in task:1 solve/in task:8 solve:1 wait:1'
    has_times 1 err '^starprof: .*"left open" has no end'
}

test_tasks_are_charged_rightly_after_a_callback_that_ends_nothing() {
    profile STARPU_NCPU=1 regions forgetful_callbacks
    tree_is 'first/left open:1 first:1 second/in task:2 second:1'
    holds 'region(["second"]).tasks == 3 and [.iterations[] | [.path, .tasks]] == [[[2], 3]]'
    has_times 1 err '^starprof: .*"left open" has no end; it is ended where its task ends'
}
