# shellcheck shell=bash
# --sacct against stand-ins for Slurm's commands. tests/slurm/ has the real ones.
MINI=$INPUTS/mini-cluster
HEADER='JobID|JobIDRaw|Cluster|State|Submit|Start|End|ElapsedRaw|NCPUS|NodeList'

# sacct prints ./by-period and then runs ./afterwards, or prints ./by-id when asked for ids.
# All note their words in ./calls.
stand_in() {
    mkdir bin
    cat >bin/sacct <<END
#!/bin/sh
echo "\$TZ \$SLURM_TIME_FORMAT \$(basename "\$0") \$*" >>calls
case "\$0 \$*" in
*--helpformat) cat fields ;;
*--jobs=*) cat by-id ;;
*--starttime=*) cat by-period && . ./afterwards ;;
*sacctmgr*config) cat slurmdbd ;;
*LimitFactor*) echo "Unknown field 'LimitFactor'" >&2 && exit 1 ;;
*qos*) cat qos ;;
*assoc*) printf '%s\n' 'Cluster|Account|ParentName|User|Share' 'mini|lab|root||4' ;;
*sacctmgr*reservation*) cat reservations ;;
*reservation) echo 'No reservations in the system' ;;
*sshare*) printf '%s\n' 'Account|User|RawShares|RawUsage' "root|||\$\$" ;;
*config) printf '%s\n' 'Configuration data as of 1740816000' 'ClusterName = mini' 'PrivateData = jobs' ;;
*nodes) cat "$MINI/scontrol-node.txt" ;;
*partitions) cat "$MINI/scontrol-partition.txt" ;;
*event*) cat "$MINI/sacctmgr-event-P.txt" ;;
esac
END
    chmod +x bin/sacct
    ln -s sacct bin/scontrol
    ln -s sacct bin/sacctmgr
    ln -s sacct bin/sshare
    PATH=$PWD/bin:$PATH
    touch fields afterwards
    printf '%s\n' 'Configuration data as of 1740816000' 'SlurmDBD configuration:' 'PrivateData = none' >slurmdbd
    printf '%s\n' 'Name|MaxJobsPU' 'normal|5' >qos
    echo 'Cluster|Name|TimeStart|TimeEnd|NodeName' >reservations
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

TWO_DAYS=(--since 2025-03-01 --until 2025-03-03)

test_sacct_is_asked_for_the_fields_that_it_has() {
    stand_in
    qwatt ingest --sacct --db store "${TWO_DAYS[@]}"
    has calls ',Reason,Flags,Reservation,'
    has calls ',Constraints,AdminComment,'
    printf '%s\n' 'Constraints   JobID    JobIDRaw ' 'JobName  State  Submit   SubmitLine' >fields
    qwatt ingest --sacct --db store "${TWO_DAYS[@]}"
    has calls '-o JobID,JobIDRaw,State,Submit,Constraints,SubmitLine,JobName '
}

test_the_policy_is_fetched_and_only_its_changes_are_stored() {
    stand_in
    printf '%s\n' 'mini|held|1740900000|1740903600|c01' 'mini|moved|4000000000|4000003600|c01' >>reservations
    qwatt ingest --sacct --db store "${TWO_DAYS[@]}" 2>errors
    lacks errors 'Left out'
    lacks errors PrivateData
    sqlite3 store 'SELECT * FROM rules; SELECT * FROM snapshots' >before
    for rule in 'mini|qos|normal|MaxJobsPerUser|5|' 'mini|association|lab|||Parent|root|' 'mini|usage|root|||RawUsage|' \
        'mini|reservation|moved|4000000000|Nodes|c01|' 'mini|partition|debug|MaxTime|00:30:00|'; do
        has before "$rule"
    done
    qwatt ingest --sacct --db store "${TWO_DAYS[@]}"
    same before <(sqlite3 store 'SELECT * FROM rules; SELECT * FROM snapshots')
    sed -i s/5// qos
    sed -i '/held/d; s/|4000000000|/|4000000060|/' reservations
    sed -i s/none/jobs/ slurmdbd
    qwatt ingest --sacct --db store --since 2025-03-03 --until 2025-03-04 --set sacct.usage_days=0 2>errors
    has errors 'slurmdbd.conf has PrivateData=jobs'
    same <(sqlite3 store "SELECT key FROM rules WHERE until IS NOT NULL ORDER BY key") \
        <(printf '%s\n' MaxJobsPerUser PrivateData RawUsage)
    same <(sqlite3 store "SELECT subject FROM rules WHERE key = 'End'") <(printf '%s\n' 'held|1740900000' 'moved|4000000060')
}

test_an_older_job_with_a_wanted_id_is_left_out() {
    stand_in
    printf '%s\n' '7|7|mini|COMPLETED|1600000000|1600000000|1600000020|20|2|c01' \
        '7_1|9|mini|COMPLETED|1600000000|1600000000|1600000020|20|2|c01' \
        '7|7|mini|COMPLETED|1740816000|1740816010|1740916010|100000|2|c01' >>by-id
    qwatt ingest --sacct --db store --since 2025-03-02 --until 2025-03-03
    has calls '--jobs=7 --starttime=2025-03-01T07:59:59'
    show jobs store
    expect '' elapsed_s=100000
}

test_the_resume_mark_stays_when_sacct_reports_an_error_or_is_cut_short_or_hangs() {
    stand_in
    echo 'echo "sacct: error: Ignoring obsolete CacheGroups option." >&2' >afterwards
    qwatt ingest --sacct --db store "${TWO_DAYS[@]}"
    cp store before
    fails_with() {
        echo "$1" >afterwards
        refuses 1 "$2" ingest --sacct --db store --until 2025-03-09 "${@:3}"
        cmp before store
    }
    fails_with 'case "$*" in *03-05*) echo "sacct: error: slurmdbd: Query result exceeds size limit" >&2 ;; esac' \
        'sacct reported an error, so its output may not be whole: sacct: error: slurmdbd: Query result'
    fails_with 'printf "8|8|mini|COMPLETED|1740816000|1740816010|1740816030|20|2|c0"' 'cut short in the middle of a line'
    # shellcheck disable=SC2016 # $$ is for the stand-in
    fails_with 'kill -KILL $$' 'sacct was ended by signal 9'
    SECONDS=0
    fails_with 'exec sleep 100' 'sacct did not finish within 3 s, and was ended' --set sacct.timeout_s=3
    fails_with 'exec sleep 100 >&-' 'raise sacct.timeout_s' --set sacct.timeout_s=3
    ((SECONDS < 60))
    echo 'sacct: error: Problem talking to the database: Connection refused' >by-period
    fails_with : 'Problem talking to the database'
    : >by-period
    fails_with : 'sacct printed nothing'
}
