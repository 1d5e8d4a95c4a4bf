# shellcheck shell=bash
# Why jobs waited, the wait target, the calendar, and before and after a change.

# job ID USER SUBMIT ELIGIBLE START END CPUS NODE [REASON], with times in hours from 3 March 2025.
job() {
    local t=1740960000
    echo "$1|$2|p|COMPLETED|$((t + $3 * 3600))|$((t + $4 * 3600))|$((t + $5 * 3600))|$((t + $6 * 3600))|$7|1|$8|${9:-None}"
}

two_nodes() {
    printf '%s\n' 'NodeName=n[1-2] CPUs=4' 'PartitionName=p Nodes=n[1-2]' >slurm.conf
    printf '%s\n' 'Cluster|NodeName|TimeStart|TimeEnd|State|Reason' '|n2|2025-03-05T02:00:00|2025-03-05T07:00:00|DOWN|fan' >events
    {
        echo 'JobID|User|Partition|State|Submit|Eligible|Start|End|NCPUS|NNodes|NodeList|Reason'
        job 1 a 0 0 0 3 4 n1
        job 2 b 0 0 0 3 4 n2
        job 3 c 0 1 3 4 1 n1 # held for 1 h, then both nodes are full for 2 h
        job 4 a 10 10 10 13 2 n1
        job 5 b 10 10 10 13 2 n2
        job 6 c 10 10 13 14 3 n1 # four CPUs are free for 3 h, but two on each node
        job 7 d 20 20 20 24 1 n1
        job 8 d 20 20 24 25 1 n1 QOSMaxJobsPerUserLimit # 4 h
        job 9 a 50 50 50 55 4 n1
        job 10 b 50 50 55 56 4 n2 # n2 is down for 5 h
        job 11 a 60 60 60 70 1 n1
        job 12 e 60 60 66 67 1 n2 # 6 h beside a free node
    } >log
}

test_each_hour_of_waiting_has_its_cause() {
    two_nodes
    show wait-causes log slurm.conf events
    expect cause=held waiting_hours=1.0
    expect cause=partition_full waiting_hours=2.0
    expect cause=did_not_fit waiting_hours=3.0
    expect cause=limit waiting_hours=4.0
    expect cause=reservation_or_outage waiting_hours=5.0
    expect cause=unknown waiting_hours=6.0 share=0.28571429
    show wait-causes log slurm.conf events --by day
    expect 'day=2025-03-03 cause=limit' waiting_hours=4.0 share=0.4
}

test_without_reasons_a_cap_shows_as_a_user_at_their_ceiling_beside_free_nodes() {
    two_nodes
    cut -d'|' -f1-11 log >plain
    show wait-causes plain slurm.conf events
    expect cause=limit waiting_hours=4.0
    expect cause=unknown waiting_hours=6.0
    has errors 'a limit is inferred'
}

test_room_that_is_kept_for_an_earlier_job_is_no_fit() {
    two_nodes
    {
        echo 'JobID|User|Partition|State|Submit|Eligible|Start|End|NCPUS|NNodes|NodeList|Reason|Timelimit'
        echo "$(job 1 a 0 0 0 6 4 n1)|06:00:00"
        echo "$(job 2 b 0 0 6 7 8 'n[1-2]')|01:00:00" | sed 's/|8|1|/|8|2|/'
        echo "$(job 3 c 2 2 7 8 4 n2)|09:00:00" # would have held n2 past hour 6
        echo "$(job 4 d 2 2 7 8 1 n1)|00:01:00" # would not, so it waited for something else
        echo "$(job 5 e 20 20 30 31 1 n2)|09:00:00" # came before the job that did not fit
        echo "$(job 6 a 20 20 20 26 4 n1)|06:00:00"
        echo "$(job 7 a 26 26 26 30 4 n1)|06:00:00"
        echo "$(job 8 b 21 21 30 31 7 'n[1-2]')|01:00:00" | sed 's/|7|1|/|7|2|/'
    } >log
    show wait-causes log slurm.conf --by user
    expect 'user=c cause=did_not_fit' waiting_hours=4.0
    expect 'user=c cause=partition_full' waiting_hours=1.0
    expect 'user=d cause=unknown' waiting_hours=4.0
    expect 'user=e cause=unknown' waiting_hours=10.0
    qwatt show wait-causes log slurm.conf >text
    has text 'Free, but did not fit'
}

test_a_free_node_without_the_feature_asked_for_is_no_fit() {
    printf '%s\n' 'NodeName=n1 CPUs=4 Features=new,ib' 'NodeName=n2 CPUs=4 Features=old,ib' 'PartitionName=p Nodes=n[1-2]' >slurm.conf
    {
        echo 'JobID|User|Partition|State|Submit|Eligible|Start|End|NCPUS|NNodes|NodeList|Reason|Constraints'
        echo "$(job 1 a 0 0 0 3 4 n1)|"
        echo "$(job 2 b 1 1 3 4 1 n1)|new&ib"
        echo "$(job 3 c 0 0 3 4 1 n1)|ib"
    } >log
    show wait-causes log slurm.conf
    expect cause=did_not_fit waiting_hours=2.0
    expect cause=unknown waiting_hours=3.0
}

test_the_samples_planted_cap_is_named_with_or_without_reasons() {
    show wait-causes "$SAMPLE"
    expect 'partition=batch cause=limit' share=0.85..1
    expect 'partition=gpu cause=limit' share=0
    expect 'partition=daytime cause=reservation_or_outage' share=0.95..1
    zcat "$SAMPLE/jobs.sacct.gz" | cut -d'|' -f1-17,19- >log
    show wait-causes log "$SAMPLE/slurm.conf"
    expect 'partition=batch cause=limit' share=0.8..1
    expect 'partition=gpu cause=limit' share=0..0.05
}

test_the_share_within_target_follows_the_site_file() {
    two_nodes
    show waits log
    expect '' within_target_share=0.58333333
    show waits log --set wait_target_minutes.p=240
    expect '' within_target_share=0.83333333
}

test_waits_are_laid_out_by_weekday_and_hour() {
    two_nodes
    show wait-calendar log
    expect 'weekday=Monday hour=10' jobs=3 mean_s=3600 p50_s=0
    expect 'weekday=Wednesday hour=12' jobs=2 mean_s=10800
}

test_before_and_after_finds_the_planted_change_and_no_other() {
    show before-after "$SAMPLE" --at 2025-03-17
    # The sample's mean wait in batch falls from 3.1 to 1.3 hours.
    expect 'partition=batch measure=wait_mean_hours' verdict=fell low=-3..-1.8 high=-1.8..-0.8 placebo_share=0
    has errors 'finds a change at 0 of 10 placebo dates'
    [ "$(grep -v '^batch' table | grep -cE 'rose|fell|nearer')" = 0 ]
    show before-after "$SAMPLE" --at 2025-02-10
    [ "$(grep -cE 'rose|fell|nearer' table)" = 0 ]
    show before-after "$SAMPLE" --at 2025-03-21
    expect 'partition=batch measure=wait_mean_hours' 'verdict=changed nearer 2025-03-17'
    refuses 2 'needs --at' show before-after "$SAMPLE"
    refuses 1 '7 days on each side' show before-after "$SAMPLE" --at 2025-01-08
}

test_a_change_of_job_mix_is_no_change_of_policy() {
    # Large jobs wait 2 h and small ones not at all, throughout. On day 14 they go from 1 in 4 to 3 in 4.
    awk 'BEGIN { print "JobID|State|Submit|Start|End|NCPUS"
        for (i = 0; i < 29 * 24; i++) {
            large = i % 4 < (i < 14 * 24 ? 1 : 3); at = 1740960000 + i * 3600
            print i "|COMPLETED|" at "|" at + 7200 * large "|" at + 7200 * large + 60 "|" (large ? 64 : 1) } }' >log
    show before-after log --at 2025-03-17
    expect measure=wait_mean_hours before=0.5 after=1.5 change=0 'verdict=no clear change'
}
