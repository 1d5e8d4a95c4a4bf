# shellcheck shell=bash
# What-ifs and the queue's estimates, against saved runs of a real Slurm: see tests/lab/README.md.
RUNS=$ROOT/tests/lab/runs

# The bound on the error guards the figure in docs/replay.md. It is well above Slurm's difference from itself.
test_the_effects_of_changes_have_the_sign_and_about_the_size_that_slurm_showed() {
    python3 "$ROOT/tests/lab/score.py" "$BUILD/qwatt" "$RUNS" >scores
    tail -n 1 scores | awk '{ exit !($2 <= 0.3 && $6 == 0 && $8 >= 10) }' || die "$(tail -n 1 scores)"
}
