#!/usr/bin/env bash
# on.sh NODE WORD...: has a shell on that node of login.sh run the words, as ssh would.
exec nsenter --target "$(<"$CLUSTER/$1.pid")" --net --uts --mount --ipc --pid --time --wdns="$PWD" -- sh -c "${*:2}"
