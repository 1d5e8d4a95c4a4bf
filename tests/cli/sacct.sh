# shellcheck shell=bash
# --sacct against stand-ins for Slurm's commands. tests/slurm/ has the real ones.
MINI=$INPUTS/mini-cluster
HEADER='JobID|JobIDRaw|Cluster|State|Submit|Start|End|ElapsedRaw|NCPUS|NodeList'

# sacct prints ./by-period, or ./by-id when asked for ids. All note their words in ./calls.
stand_in() {
    mkdir bin
    cat >bin/sacct <<END
#!/bin/sh
echo "\$TZ \$SLURM_TIME_FORMAT \$(basename "\$0") \$*" >>calls
case "\$0 \$*" in
*--jobs=*) cat by-id ;;
*--starttime=*) cat by-period ;;
*config) printf '%s\n' 'Configuration data as of 1740816000' 'ClusterName = mini' ;;
*nodes) cat "$MINI/scontrol-node.txt" ;;
*partitions) cat "$MINI/scontrol-partition.txt" ;;
*event*) cat "$MINI/sacctmgr-event-P.txt" ;;
esac
END
    chmod +x bin/sacct
    ln -s sacct bin/scontrol
    ln -s sacct bin/sacctmgr
    PATH=$PWD/bin:$PATH
    echo "$HEADER" >by-id
    printf '%s\n' "$HEADER" '7|7|mini|RUNNING|1740816000|1740816010|Unknown|5|2|c01' >by-period
}

periods() { sed -n 's/.*--starttime=\(.*\) --endtime=/\1 /p' calls; }

test_the_period_is_asked_for_in_slices_with_the_nodes() {
    stand_in
    show nodes --sacct --since 2025-03-01 --until 2025-03-03T12:00 --tz CET-1 --set window.margin_days=0
    expect node=g1 gpus=4
    same <(periods) - <<END
2025-02-28T23:00:00 2025-03-01T23:00:00
2025-03-01T23:00:00 2025-03-02T23:00:00
2025-03-02T23:00:00 2025-03-03T11:00:00
END
    has calls 'UTC %s sacct -a -D -P --noconvert -o JobID,'
    has calls ',AdminComment,JobName '
    has calls 'clusters=mini'
}

test_ingest_resumes_and_asks_again_for_live_jobs() {
    stand_in
    qwatt ingest --sacct --db store --since 2025-03-01 --until 2025-03-05
    printf '%s\n' "$HEADER" '7|7|mini|COMPLETED|1740816000|1740816010|1740816030|20|2|c01' >by-id
    echo "$HEADER" >by-period
    # A later period on its own leaves a gap, which the next plain call must fill.
    qwatt ingest --sacct --db store --since 2025-04-01 --until 2025-04-02
    has calls '--jobs=7'
    rm calls
    qwatt ingest --sacct --db store --until 2025-03-06
    same <(periods) <(printf '%s\n' '2025-03-04T00:00:00 2025-03-05T00:00:00' '2025-03-05T00:00:00 2025-03-06T00:00:00')
    lacks calls --jobs
    show jobs store
    expect '' state=COMPLETED elapsed_s=20
    [ "$(sqlite3 store 'SELECT count(*) FROM nodes')" = 6 ]
}

test_a_failing_sacct_fails_the_ingest_but_a_failing_scontrol_does_not() {
    stand_in
    rm bin/scontrol
    printf '#!/bin/sh\necho "cannot reach it" >&2; exit 1\n' >bin/scontrol
    chmod +x bin/scontrol
    show jobs --sacct --since 2025-03-01 --until 2025-03-02 --set window.margin_days=0
    has errors 'scontrol failed with status 1: cannot reach it'
    expect_rows 1
    cp bin/scontrol bin/sacct
    refuses 1 'sacct failed with status 1: cannot reach it' ingest --sacct --db store
    [ ! -e store ]
}
