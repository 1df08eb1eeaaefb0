# shellcheck shell=bash disable=SC2016 # the dollars are jq's
# The HTML report: its data, and what Chromium makes of it. html_sample.c describes the made-up runs.

# look EXPRESSION [FLAG...]: evaluates it in page.html, into report.json.
look() {
    need chromium jq
    "$SOURCE/testing/integration/html/in_browser.sh" page.html "$@" >report.json || fail "the page fails on: $1"
}

data_of_page() {
    grep -F '<script type="application/json"' page.html | cut -d '>' -f 2- | cut -d '<' -f 1 >report.json
}

# Merged or not, the timeline has every task and all of their time, and so have the histograms.
loses_no_task() {
    data_of_page
    holds '[.timeline.rows[] | select(.kind == "task") | .marks[]] as $marks
        | ($marks | map(if .[0] == 3 then .[3] else 1 end) | add) == '"$1"',
          (($marks | map(if .[0] == 3 then .[4] else .[2] end) | add) as $ns
           | .diagnosis.split[0] | near($ns / 1e9; 1e-8)),
          ($marks | all(.[1] >= 0)),
          (.histograms | .leftOut > 0 or ([.kernels[].counts[]] | add) == '"$1"')'
    (($(wc -c <page.html) < 10000000)) || fail "the page has $(wc -c <page.html) bytes"
}

test_pointer_and_keys_zoom_and_select() {
    html_sample fork >page.html
    look '{page: overview(), keys: useTheKeys(), pointer: useThePointer()}'
    holds '.page | .sections == ["Diagnosis", "Timeline", "Workers", "Kernels", "Iterations", "Regions"],
        .bars == ["CPU 0", "50.0%", "CPU 1", "60.0%"], .regions == ["solve", "step"], (.hasBadNumber | not),
        (.diagnosis[0] | test("critical path|chain"))'
    holds '.pointer | .pixels == [.colours.long, .colours.short, "rgb(238, 240, 244)", .colours.long]'
    holds '.pointer.long | [.title, .badges, .Worker, .Start, .Time, .Data, .Speed, .Iteration, .Region]
        == ["long", ["critical path"], "CPU 1", "2.00 ms", "6.00 ms", "4.00 kB", "2.00 GFlop/s", "7", "solve/step"]'
    holds '.pointer.short | [.badges, .["Submitted to ready"], .["Ready to start"], .["Last dependency"]]
        == [[], "2.00 ms", "1.00 ms", "split, task 0"]'
    holds '.pointer | .tip == ["short: 1.00 ms"], .ready == "1 ready task", .idle == null,
        .iteration == "join", .dependency == "long", .folded == ["solve"]'
    holds '.pointer | .start == "10.0 ms, from 0.0 ms to 10.0 ms", .scrolled == .start,
        .dragged == "4.00 ms, from 2.00 ms to 6.00 ms", .moved == "4.00 ms, from 3.00 ms to 7.00 ms",
        (.wheeled | startswith("7.07 ms, from 0.00 ms"))'
    holds '.keys | (.ranges | map(capture("from (?<a>[0-9.]+) ms to (?<b>[0-9.]+)") | [.a, .b] | map(tonumber)))
        == [[2.5, 7.5], [3.75, 8.75], [5, 10], [0, 10], [2.5, 7.5], [0, 10]],
        .path == ["split", "long", "join", "join", "long", null],
        .steps == ["split", "short", "long", "long", null]'
}

test_the_browser_check_sees_a_script_error() {
    need chromium
    html_sample fork | sed 's/^timeline?.start();/&missing();/' >page.html
    exits 1 "$SOURCE/testing/integration/html/in_browser.sh" page.html 'overview()'
    has err 'missing is not defined'
}

test_names_stay_text() {
    local long names
    long=$(printf 'x%.0s' {1..3000})
    names=('</script><img src=x onerror=console.log(1)>' '<!--<script>' '"a",b;&amp;' '%s%n' '=1+1' 'é 日本'
        '@DATA@' '${data}' '__proto__' "${long}1" "${long}2")
    html_sample names "${names[@]}" $'a\nb' 'a\nb' $'\xff' >page.html
    look '{page: overview(), details: Array.from({length: 14}, (_, i) => clickOn("critical path", i + 0.5).title)}'
    jq -n '$ARGS.positional + ["a\\nb", "a\\\\nb", "\\\\xff"]' --args "${names[@]}" >names.json
    holds "$(<names.json)"' as $names | .details == $names, (.page | .regions == $names,
        (.kernels | sort) == ($names | sort), ($names - .histograms) == [], .title == $names[0],
        .bars[0] == $names[0], .foreignElements == 0, (.isTooWide | not))'
}

test_ranks_in_a_dark_and_narrow_window() {
    html_sample ranks 3 2 4 >page.html
    look '{page: overview(), message: clickOn("messages", 1), one: (byId("rank").value = "1",
        byId("rank").dispatchEvent(new Event("change")), overview().rows)}' \
        --window-size=500,900 --blink-settings=preferredColorScheme=0
    holds '.page | (.rows | map(select(startswith("Rank")))) == ["Rank 0", "Rank 1", "Rank 2"],
        (.bars | index("rank 2") and index("CPU 1 of rank 2")), .background == "rgb(18, 21, 26)",
        (.isTooWide or .hasBadNumber | not)'
    holds '.one == ["critical path", "Rank 1", "CPU 0", "CPU 1", "messages", "ready tasks"]'
    holds '.message | [.title, .Ranks, .Data, .["Under way"]] == ["send", "0 to 1", "8.00 kB", "500 us"]'
}

test_keys_scroll_to_a_worker_out_of_view() {
    html_sample ranks 4 64 1 >page.html
    look '(pressKeys(..."nnnnn"), {top: byId("scroller").scrollTop, details: shownDetails(),
        y: timeline.painter.y(timeline.selected.row), height: byId("scroller").clientHeight})'
    holds '(.details.Worker | endswith("of rank 3")), .top > 0, .y > 0, .y < .height'
}

test_a_million_tasks_fit_and_keep_their_critical_path() {
    html_sample cholesky 181 32 >page.html
    loses_no_task $((181 * 182 * 183 / 6))
    look '{page: overview(), first: (pressKeys("n"), shownDetails()), block: clickOn("CPU 5", 20000),
        pixel: pixelAt("CPU 9", 9000), colours: kernelColours()}'
    holds '.first.title == "potrf", .first.Iteration == "0", (.block.title | test("^[0-9]+ tasks$")),
        .pixel == .colours.gemm, (.page.hasBadNumber | not)'
}

test_random_runs_lose_no_task() {
    local seed
    for seed in 1 2 3; do
        html_sample random "$seed" 2000 8 >page.html
        loses_no_task 2000
        # The area under the ready tasks is the sum of the tasks' waits.
        holds '.timeline.grain == 0, ([.timeline.rows[].marks[] | select(.[0] == 1) | .[6]] | add) == (.ready[0]
            | .steps as $steps | ([$steps[1:][][0]] + [.end - ([$steps[][0]] | add)]) as $lengths
            | [range($steps | length) | $steps[.][1] * $lengths[.]] | add)'
    done
    # These tasks are few enough to stand alone, but their regions' names are too long for that.
    html_sample random 4 12000 900 >page.html
    loses_no_task 12000
    holds '.timeline.grain > 0'
}

test_a_slow_task_is_marked_and_found_from_its_table() {
    html_sample spike >page.html
    look '(document.querySelector("#table-outliers .link").click(), shownDetails())'
    holds '[.badges, .Start, .Time] == [["critical path", "outlier"], "1.0500 s", "30.0 ms"]'
}

test_a_trace_with_no_task_says_so() {
    html_sample empty >page.html
    look 'overview()'
    holds '.rows == null, .histograms == [], .bars == [], (.diagnosis[0] | test("no task"))'
}

test_a_task_of_no_time_gives_no_bad_number() {
    html_sample instant >page.html
    look '{task: (pressKeys("ArrowRight", "Enter", "+", "-"), shownDetails()), page: overview()}'
    holds '.task.Time == "0 ns", (.page.hasBadNumber | not)'
}

test_a_real_trace_shows_what_the_json_has() {
    need BLAS chromium jq
    run starprof run --trace -o profile -- starprof-testing -o dpotrf -n 400 -b 80
    run starprof report profile -o page.html
    run starprof report profile -o figures.json
    lacks page.html '(src|href)="[^#]|url\(|@import'
    loses_no_task 35
    look '{page: overview(), last: (document.querySelector("#table-iterations tr:last-child .link").click(),
        shownDetails())}'
    holds "$(<figures.json)"' as $figures | .page | .kernels == [$figures.kernels[].name],
        .diagnosis[0] == $figures.analysis.findings[0].text, (.hasBadNumber | not)'
    holds '.last.title == "dpotrf", .last.Iteration == "4"'
}

test_a_real_run_of_two_ranks() {
    need MPI BLAS chromium
    run ranks 2 starprof run --trace -o profile -- starprof-testing -o dpotrf -n 400 -b 80
    run starprof report profile -o page.html
    loses_no_task 35
    look 'overview()'
    holds '(.rows | map(select(test("^(Rank|CPU 0$|messages|ready)"))))
        == ([0, 1] | map("Rank \(.)", "CPU 0", "messages", "ready tasks")), (.hasBadNumber | not)'
}

test_a_profile_without_a_trace_gets_the_other_parts() {
    profile example_marked_solver
    cp report.json figures.json
    STARPROF_REPORT=none starprof report profile --format html >page.html
    look 'overview()'
    holds "$(<figures.json)"' as $figures | .rows == null, .histograms == [], (.bars | length) == 4,
        .kernels == [$figures.kernels[].name], .regions == [$figures.regions[].path[-1]], .regions != [],
        (.diagnosis[0] | contains("starprof run --trace")), (.hasBadNumber | not)'
}

test_sections_choose_the_parts() {
    run starprof run --trace -o profile -- example_solver
    starprof report profile --format html --sections kernels >page.html
    data_of_page
    holds '.timeline == null, .diagnosis == null, .bars == null, (.histograms.kernels[0].counts | add) == 160'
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
