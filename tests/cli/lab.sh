# shellcheck shell=bash
# What-ifs and the queue's estimates, against saved runs of a real Slurm: see tests/lab/README.md.
RUNS=$ROOT/tests/lab/runs

test_the_effects_of_changes_are_those_that_slurm_showed() {
    python3 "$ROOT/tests/lab/score.py" "$BUILD/qwatt" "$RUNS" >scores
    tail -n 1 scores | awk '{ exit !(($2 <= 0.15 || $2 <= 1.5 * $4) && $6 == 0 && $8 >= 5) }' || die "$(tail -n 1 scores)"
}
