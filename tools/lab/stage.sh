# shellcheck shell=bash
# Runs one stage of `check`, and adds its outcome to the summary. It needs `results` and `budget`.
# shellcheck disable=SC2154

# compute-sanitizer's exit status does not show racecheck's warnings, and one that is killed prints
# no summary.
failures='^\[  FAILED  \]|does not conform|was not finished|(ERROR|RACECHECK) SUMMARY: [1-9]'
failures+='|^========= .*(Race reported|hazard detected|Invalid __|Barrier error|Program hit)'

say() { printf '%-34s%s\n' "$1" "$2" | tee -a "$results/summary.txt"; }

# stage NAME SECONDS COMMAND...: a command that outstays its seconds by a twentieth of the budget is
# killed.
stage() {
  local name=$1 seconds=$2 start=$SECONDS status=0
  shift 2
  if [ "$seconds" -eq 0 ]; then
    say "$name" "${unfinished:-skipped}: no time was left"
    return
  fi
  timeout --foreground --kill-after=3 $((seconds + budget / 20)) "$@" >"$results/$name.log" 2>&1 || status=$?
  # One that is slow to stop is killed, which is no crash.
  [ $status -ne 137 ] || [ $((SECONDS - start)) -le "$seconds" ] || status=124
  if [ $status -eq 77 ]; then
    say "$name" skipped
  elif grep -q '^=========.*Device not supported' "$results/$name.log"; then
    say "$name" "skipped: compute-sanitizer does not support this machine"
  elif grep -qE "$failures" "$results/$name.log"; then
    say "$name" "FAILED: see $name.log"
  elif [ $status -eq 124 ] || { [ $status -eq 2 ] && grep -q INCOMPLETE "$results/$name.log"; }; then
    say "$name" "${unfinished:-incomplete}: it ran out of time"
  elif [ $status -ne 0 ]; then
    say "$name" "FAILED, with status $status: see $name.log"
  else
    say "$name" passed
  fi
}

# As stage, for a command under compute-sanitizer. One that does not finish has shown nothing.
sanitized_stage() { unfinished=FAILED stage "$@"; }
