#!/usr/bin/env bash
# Opens a report in headless Chromium, and prints what a JavaScript expression gives there, as JSON. The
# expression may use probes.js. Fails if anything reaches the console, as a script error does.
#
#   in_browser.sh PAGE EXPRESSION [CHROMIUM'S FLAG...]
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
{
    cat "$1"
    echo '<script>'
    cat "$(dirname "${BASH_SOURCE[0]}")/probes.js"
    echo "answer($2);</script>"
} >"$scratch/page.html"

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --enable-logging=stderr
    "--window-size=1280,1000" --user-data-dir="$scratch/user")
((EUID != 0)) || flags+=(--no-sandbox)
if ! chromium "${flags[@]}" "${@:3}" --dump-dom "file://$scratch/page.html" >"$scratch/dom" 2>"$scratch/log"; then
    tail "$scratch/log" >&2
    exit 1
fi
if grep -a ':CONSOLE' "$scratch/log" >&2; then
    exit 1
fi
grep -aF '<pre id="answer">' "$scratch/dom" | grep -aoP '<pre id="answer">\K[^<]+'
