#!/bin/sh
# papillon stat, profile and doctor on real counters, in the guest, beside the program and its library.
set -eu
export LD_LIBRARY_PATH="$PWD"

# Two children, which each run a loop of four instructions.
instructions() {
    ./papillon stat -e PAPI_TOT_INS --csv - -- \
        sh -c "./papillon doctor --loop $1; ./papillon doctor --loop $1; true" 2>/dev/null |
        awk -F, '/PAPI_TOT_INS/ { print $3 }'
}

more=$(($(instructions 2000000) - $(instructions 1000000)))
echo "papillon stat: $more more instructions, of 8000000 expected"
[ "$more" -gt 7990000 ]
[ "$more" -lt 8010000 ]

# The emulation gives only about ten samples.
share=$(./papillon profile -e perf::CYCLES --folded - -- sh -c './stacks timed; true' 2>/dev/null |
    awk '/main;timed;slow;/ { slow += $NF } /main;timed;quick;/ { quick += $NF }
        END { print int(100 * slow / (slow + quick)) }')
echo "papillon profile: $share% of the sampled cycles are under slow(), of 75% expected"
[ "$share" -ge 60 ]
[ "$share" -le 90 ]

./papillon stat -e PAPI_TOT_INS -- sh -c '/bin/privileged; true' 2>&1 | grep 'it ran privileged'
