# shellcheck shell=bash disable=SC2016 # the dollars are jq's
# The HTML pages: their data, and what a reader gets from them in Chromium. html/scenarios has the steps.

# browse SCENARIO...: all in one start of the browser.
browse() {
    need chromium node
    node "$SOURCE/testing/integration/html/scenarios.js" "$@" || fail "a scenario fails"
}

data_of_page() {
    grep -F '<script type="application/json"' page.html | cut -d '>' -f 2- | cut -d '<' -f 1 >report.json
}

# page_holds CONDITIONS: as `holds`, with ways to read the page's records by the names of their fields.
page_holds() {
    holds '.layouts as $layouts | ($layouts | map(.fields | with_entries({key: .value, value: (.key + 1)}))) as $places
        | def field($name): .[$places[.[0]][$name]] // 0;
          def is($type): $layouts[.[0]].type == $type;
          def area: .steps as $steps | [$steps[] | field("sinceLast")] as $starts
              | ($starts[1:] + [.end - ($starts | add)]) as $lengths
              | [range($steps | length) as $i | ($steps[$i] | field("mean")) * $lengths[$i]] | add;
          '"$1"
}

# Merged or not, the timeline has every task and all of their time, and so have the histograms.
loses_no_task() {
    data_of_page
    page_holds '[.timeline.rows[] | select(.kind == "task") | .marks[]] as $marks
        | ($marks | map(if is("block") then field("count") else 1 end) | add) == '"$1"',
          (($marks | map(field(if is("block") then "busy" else "length" end)) | add) as $ns
           | .diagnosis.split[0] | near($ns / 1e9; 1e-8)),
          ($marks | all(field("gap") >= 0)),
          ([.kernels[].tasks] | add) == '"$1"', (.kernels[:24][] | ([.cells[] | field("tasks")] | add) == .tasks)'
    (($(wc -c <page.html) < 10000000)) || fail "the page has $(wc -c <page.html) bytes"
}

made_up_pages() {
    local name
    for name in fork stages kinds pinned tiny spike flames empty instant; do html_sample "$name" >"$name.html"; done
    html_sample cholesky 14 16 >sixteen.html
    html_sample chains 60 40 >chains.html
    html_sample ranks 2 2 4 >ranks.html
    html_sample ranks 4 64 1 >crowd.html
}

test_every_part_shows_and_sets_the_selection() {
    made_up_pages
    browse kernel_leads_to_its_slowest_task iteration_that_loses_most address_keeps_the_selection \
        findings_link_to_their_evidence histogram_has_ticks kinds_of_worker flames_cores_and_memory \
        account_opens_the_page
}

test_the_timeline_answers_pointer_and_keys() {
    made_up_pages
    browse pointer keys details_stay_in_the_window path_by_mouse stage_has_its_own_path messages
}

test_links_lead_to_data_dependencies_and_functions() {
    local name
    for name in fork flames submitter; do html_sample "$name" >"$name.html"; done
    html_sample device 40 >device.html
    html_sample device 100001 >merged.html
    browse task_and_transfer_name_each_other links_lead_into_blocks dependency_by_keyboard \
        double_click_low_in_the_window finding_leads_to_its_function widened_frame_is_in_the_address
}

test_tables_follow_the_stage_and_share_the_timelines_clock() {
    need chromium node
    html_sample stages >stages.html
    starprof report "$SOURCE/testing/fixtures/version-1" -o old.html
    starprof report "$SOURCE/testing/fixtures/version-1" --sections all >old.txt
    run starprof run --trace -o profile -- annotated chains 3
    starprof report profile -o fresh.html
    # These sections are the stored figures, which need no trace.
    starprof report profile --sections iterations,full >fresh.txt
    browse tables_follow_the_stage whole_rows_respond one_clock old_run_says_what_it_lacks
}

test_sweeps_and_diffs_show_their_noise() {
    local long runs=$SOURCE/testing/fixtures/version-2/sweep
    long=$(printf 'x%.0s' {1..40})
    mkdir s
    printf '%s\n' '{"starprof_sweep": 1, "repeats": 2, "settings": [{"name": "STARPU_SCHED", "values": ["lws", "eager"]},' \
        '{"name": "FOLDER", "values": ["'"$long"'"]}]}' '{"configuration": 1, "wall_s": '{1,3}'}' \
        '{"configuration": 2, "wall_s": '{3.9,4.1}'}' | sed '/,$/{N;s/\n//}' >s/sweep.jsonl
    run starprof report s -o noisy.html
    starprof diff "$runs"/configuration-{1,2} --format html >bands.html
    starprof diff "$runs"/configuration-{1,2} --format json >bands.json
    browse sweep_shows_whole_intervals sweep_has_one_selection diff_shows_whole_bands
}

# Reading the join's predecessors once for each task after it would take many minutes of the processor.
test_a_wide_join_is_read_once() {
    (ulimit -t 120 && html_sample fan 300000 >page.html) || fail "the page takes too long"
    loses_no_task 600000
    html_sample fan 100 >page.html
    data_of_page
    page_holds '[.timeline.rows[].marks[] | select(is("task") and field("number") > 100)
        | field("number") - field("back")] | length == 100 and unique == [99]'
}

test_odd_names_runs_and_windows() {
    need jq pdftotext
    made_up_pages
    local long names
    long=$(printf 'x%.0s' {1..3000})
    names=('</script><img src=x onerror=console.log(1)>' '<!--<script>' '"a",b;&amp;' '%s%n' '=1+1' 'é 日本'
        '@DATA@' '${data}' '__proto__' "${long}1" "${long}2")
    html_sample names "${names[@]}" $'a\nb' 'a\nb' $'\xff' >names.html
    jq -n '$ARGS.positional + ["a\\nb", "a\\\\nb", "\\\\xff"]' --args "${names[@]}" >names.json
    html_sample names a_kernel_whose_name_is_long_enough_to_wrap_{1,2} >long.html
    sed 's/%0astartSelection();/&missing();/' fork.html >broken.html
    browse names_stay_text narrow_window_and_paper edge_cases
}

test_a_million_tasks_fit_and_keep_their_links() {
    html_sample cholesky 181 32 >page.html
    loses_no_task $((181 * 182 * 183 / 6))
    html_sample chains 90000 60000 >chains.html
    browse merged
}

test_random_runs_lose_no_task() {
    local seed
    for seed in 1 2 3; do
        html_sample random "$seed" 2000 8 >page.html
        loses_no_task 2000
        # The area under the ready tasks is the sum of the tasks' waits.
        page_holds '.timeline.grain == 0,
            ([.timeline.rows[].marks[] | select(is("task")) | field("queued")] | add) == (.curves[0] | area)'
    done
    # These tasks are few enough to stand alone, but their regions' names are too long for that.
    html_sample random 4 12000 900 >page.html
    loses_no_task 12000
    holds '.timeline.grain > 0'
}

test_real_runs_show_what_the_json_has() {
    need BLAS chromium node jq
    profile example_marked_solver
    mv report.json untraced.json
    STARPROF_REPORT=none starprof report profile --format html >untraced.html
    rm -r profile

    run starprof run --trace -o profile -- starprof-testing -o dpotrf -n 400 -b 80
    run starprof report profile -o page.html
    run starprof report profile -o figures.json
    lacks page.html '(src|href)="[^#]|url\(|@import'
    loses_no_task 35
    # The area under the speed is the flops of a Cholesky factorisation.
    page_holds '.curves[] | select(.kind == "speed") | area / 1e6 | near(400 * 400 * 400 / 3; 0.01)'
    local from
    from=$(jq '.iterations[] | select(.name == "3") | .begin / 1e9' report.json)
    jq '.layouts as $layouts | [.timeline.rows[].marks[] | $layouts[.[0]] as {$type, $fields} | select($type == "task")
        | .[($fields | index("number")) + 1] // 0] | max' report.json >last_task
    mv page.html traced.html
    run starprof report profile --from "$from" -o part.html

    run starprof run --trace -o profile -- starprof-testing -o dpotrf -n 640 -b 80
    starprof diff profile/run-1 profile/run-2 --format html >diff.html
    starprof diff profile/run-1 profile/run-2 --format json >diff.json
    starprof diff profile/run-1 profile/run-2 >diff.txt

    run starprof sweep -o s --repeat 2 --set 'kernel=<b>,a' -- sh -c example_solver '{kernel}'
    run starprof report s -o sweep.html
    run starprof report s -o sweep.json
    browse untraced traced diff sweep
}

test_real_samples_make_a_flame_graph() {
    need chromium node
    need_samples
    run starprof run --sample -o profile -- sampled_solver shares
    run starprof report profile -o page.html
    browse sampled
}

test_a_real_run_of_two_ranks() {
    need MPI BLAS chromium node
    run ranks 2 starprof run --trace -o profile -- starprof-testing -o dpotrf -n 400 -b 80
    run starprof report profile -o page.html
    loses_no_task 35
    browse two_ranks
}

test_a_healthy_first_screen_and_the_matrix_of_ranks() {
    html_sample even >even.html
    html_sample ring 3 >ring.html
    html_sample ring 200 >large_ring.html
    browse healthy_run matrix_of_ranks
}

test_the_first_screen_of_a_run_that_evicts() {
    need chromium node
    mkdir disk
    profile STARPROF_MODE=trace STARPU_NCPU=1 STARPU_LIMIT_CPU_MEM=10 STARPU_DISK_SWAP="$PWD/disk" \
        STARPU_DISK_SWAP_BACKEND=unistd STARPU_DISK_SWAP_SIZE=100 data_solver spill
    run starprof report profile -o page.html
    browse run_that_evicts
}

test_the_first_screen_of_four_ranks() {
    need MPI BLAS chromium node
    run ranks 4 starprof run --trace -o profile -- starprof-testing -o dpotrf -n 400 -b 80
    run starprof report profile -o page.html
    run starprof report profile -o report.json
    browse four_ranks
}

test_sections_choose_the_parts() {
    run starprof run --trace -o profile -- example_solver
    starprof report profile --format html --sections kernels >page.html
    data_of_page
    page_holds '.timeline == null, .diagnosis == null, .bars == null,
        ([.kernels[0].cells[] | field("tasks")] | add) == 160'
    exits 2 starprof report profile --format html -o /dev/full
    has err 'No space left on device'
}

test_the_library_does_not_carry_the_page() {
    has "$BUILD/bin/starprof" '<!DOCTYPE html>'
    local library
    library=$(find "$BUILD" -name libstarprof.so -print -quit)
    has "$library" 'starprof report'
    lacks "$library" '<!DOCTYPE html>'
}
