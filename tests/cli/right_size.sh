# shellcheck shell=bash
# Suggested requests, and unused CPUs and memory. Expected values are arithmetic.

# runs AWK: sixty jobs of 4 CPUs, 100 GB and ten hours, a day apart. AWK sets the ith's gb, minutes and state.
runs() {
    awk 'BEGIN { print "JobID|User|JobName|Partition|State|Submit|Start|ElapsedRaw|Timelimit|AllocTRES|TotalCPU|MaxRSS"
        for (i = 1; i <= 60; i++) { state = "COMPLETED"; '"$1"'
            at = 1740787200 + i * 86400
            printf "%d|a|sim|p|%s|%d|%d|%d|10:00:00|cpu=4,mem=100G,node=1|%d:00|%dG\n",
                i, state, at, at, minutes * 60, minutes, gb } }' >log
}

test_a_suggestion_is_the_95th_of_earlier_jobs_and_is_checked_on_later_ones() {
    # The earlier 40 use 1 to 40, of which the 38th serves 95%. One of the later 20 uses 39.
    runs 'gb = i <= 40 ? i : i == 60 ? 39 : 10; minutes = i <= 40 ? 5 * i : 60'
    show right-size log --set right_size.headroom=1
    expect 'user=a name=sim' checked_jobs=20 mem_req_bytes=$((100 << 30)) mem_suggested_bytes=$((38 << 30)) \
        mem_served_share=0.95 mem_holds=true saved_gb_hours=$((19 * 62)) \
        time_suggested_s=$((195 * 60)) time_served_share=1 saved_limit_cpu_hours=540
    printf 'NodeName=n1 CPUs=32 RealMemory=65536\nPartitionName=p Nodes=n1\n' >slurm.conf
    show right-size-defaults log slurm.conf
    expect partition=p node_mem_bytes=$((2 << 30)) mem_req_bytes=$((25 << 30)) mem_suggested_bytes=$((11 << 30))
}

test_a_suggestion_that_later_jobs_outgrow_does_not_hold() {
    runs 'gb = i <= 50 ? 10 : 50; minutes = 60'
    show right-size log
    expect '' mem_suggested_bytes=$((11 << 30)) mem_served_share=0.5 mem_holds=false time_holds=true
}

test_a_killed_job_is_not_served_by_what_it_had_reached() {
    runs 'gb = 10; minutes = 60; if (i % 10 == 0) state = "OUT_OF_MEMORY"'
    show right-size log
    expect '' mem_suggested_bytes= mem_holds= time_suggested_s=4500
    runs 'gb = 10; minutes = 60; state = i % 2 ? "OUT_OF_MEMORY" : "TIMEOUT"'
    show right-size log
    expect '' checked_jobs=20 mem_suggested_bytes= time_suggested_s=
    runs 'gb = 10; minutes = 60; if (i > 55) state = "TIMEOUT"'
    show right-size log
    expect '' time_served_share=0.75 time_holds=false mem_served_share=1
}

test_too_few_jobs_suggest_nothing() {
    runs 'gb = 10; minutes = 60'
    refuses 1 'right_size.jobs' show right-size log --until 2025-03-20
}

test_unused_cpus_and_memory_follow_arithmetic() {
    runs 'gb = 10; minutes = 60'
    show unused-requests log
    expect user=a cpu_hours=240 cpu_eff=0.25 unused_cpu_hours=180 mem_eff=0.1 unused_gb_hours=5400
}

test_savings_of_an_unknown_size_are_not_zero() {
    runs 'gb = 10; minutes = 595'
    sed -i 's/cpu=4,//' log
    show right-size log
    expect '' time_suggested_s=39600 saved_limit_cpu_hours=
}
