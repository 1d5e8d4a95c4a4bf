# shellcheck shell=bash
# Reading the site's policy. The rules are checked in a store's table.

# Ingests the sources into a new store, and writes "subject key=value" for each rule to ./rules.
rules_of() {
    rm -f store
    qwatt ingest "$@" --db store 2>errors || die "$(cat errors)"
    sqlite3 store "SELECT ltrim(subject || ' ' || key || '=' || value) FROM rules
        ORDER BY kind, subject, key" >rules
}
rule() { for line in "$@"; do grep -qxF -- "$line" rules || die "no rule '$line' in: $(cat rules)"; done; }

test_slurm_conf_and_scontrol_spell_keys_and_values_alike() {
    printf '%s\n' 'clustername=Elm' 'priorityweightfairshare=5' 'KillWait=90' 'OverTimeLimit=90' 'SuspendTime=INFINITE' \
        'DefMemPerGPU=2048' 'NodeName=n[1-2]' 'PartitionName=DEFAULT maxtime=90 Shared=FORCE GraceTime=90' \
        'PartitionName=p Nodes=n2,n1 qos=Small lln=1 DefCpuPerGPU=2 PreemptMode=suspend,gang' >conf
    printf '%s\n' 'Configuration data as of 2025-01-01T00:00:00' 'BOOT_TIME = 2025-01-01T00:00:00' 'ClusterName = elm' \
        'JobDefaults = DefMemPerGPU=2048' 'KillWait = 90 sec' 'MaxMemPerNode = UNLIMITED' 'OverTimeLimit = 90 min' \
        'PriorityWeightFairShare = 5' 'Prolog = (null)' 'SuspendTime = INFINITE' '' 'Cgroup Support Configuration:' \
        'ConstrainCores = yes' 'PartitionName=p' '   AllowAccounts=ALL QoS=small MaxNodes=UNLIMITED MaxTime=01:30:00' \
        '   GraceTime=90 LLN=YES Nodes=n[1-2] OverSubscribe=FORCE:4 OverTimeLimit=NONE PreemptMode=GANG,SUSPEND' \
        '   TotalNodes=2 JobDefaults=DefCpuPerGPU=2' >shown
    rules_of shown --strict
    mv rules shown.rules
    rules_of conf --strict
    same rules shown.rules
    rule KillWait=00:01:30 OverTimeLimit=01:30:00 PriorityWeightFairshare=5 'p MaxTime=01:30:00' 'p GraceTime=00:01:30'
}

write_included_files() {
    mkdir -p etc/parts
    printf '%s\n' 'ClusterName=Elm' 'PriorityWeightAge=1' 'NodeName=DEFAULT CPUs=8' 'Include %c-nodes.conf # a comment' \
        'include /etc/no-such-slurm/parts/*.conf' 'Include ./empty.conf' 'PriorityWeightQOS=3' >etc/slurm.conf
    printf '%s\n' 'NodeName=n[1-2]' 'NodeSet=every Nodes=ALL' >etc/elm-nodes.conf
    printf '%s\n' 'PartitionName=DEFAULT MaxTime=60' 'Include weights.conf' >etc/parts/1.conf
    printf '%s\n' 'PartitionName=p Nodes=every' >etc/parts/2.conf
    printf '%s\n' 'PriorityWeightAge=2' 'PriorityWeightQOS=9' >etc/weights.conf
    printf '%s\n' 'PriorityWeightJobSize=4' >etc/unused.conf
    printf '%s\n' 'AuthType=auth/munge' 'SlurmUser=slurm' 'DbdHost=head' 'PrivateData=jobs' >etc/slurmdbd.conf
    : >etc/empty.conf
}

test_includes_are_read_once_and_in_place_from_a_file_a_folder_or_an_archive() {
    write_included_files
    tar czf etc.tgz etc
    tar cf flat.tar -C etc .
    for source in etc/slurm.conf etc etc.tgz flat.tar 'etc/weights.conf etc/slurm.conf etc/parts/2.conf'; do
        # shellcheck disable=SC2086 # the last is three sources
        rules_of $source --strict
        same rules - <<END
ClusterName=elm
PriorityWeightAge=2
PriorityWeightQOS=3
p MaxTime=01:00:00
p Name=p
p Nodes=n[1-2]
END
        [ "$(sqlite3 store 'SELECT count(*), sum(cpus) FROM nodes')" = '2|16' ]
        lacks errors differ
    done
}

test_a_copy_of_slurm_conf_includes_the_copies_beside_it() {
    mkdir live copy elsewhere
    printf '%s\n' 'ClusterName=elm' "Include $PWD/live/a.conf" "Include $PWD/elsewhere/b.conf" | tee live/slurm.conf >copy/slurm.conf
    echo PriorityWeightAge=1 >live/a.conf
    echo PriorityWeightAge=2 >copy/a.conf
    echo PriorityWeightQOS=3 >elsewhere/b.conf
    echo PriorityWeightQOS=4 >live/b.conf
    rules_of live/slurm.conf
    rule PriorityWeightAge=1 PriorityWeightQOS=3
    rules_of copy
    rule PriorityWeightAge=2 PriorityWeightQOS=3
}

test_an_include_that_cannot_be_followed_is_named_with_its_file_and_line() {
    mkdir etc
    printf '%s\n' 'Include %c.conf' 'ClusterName=elm' 'Include a.conf' 'Include gone.conf' >etc/slurm.conf
    printf '%s\n' 'PriorityWeightAge=many' 'Include slurm.conf' 'NodeName=n1' >etc/a.conf
    rules_of etc
    has errors 'etc/slurm.conf:1: an Include has %c, but no ClusterName'
    has errors "etc/slurm.conf:4: an included file is missing; put it beside slurm.conf ('gone.conf')"
    has errors "etc/a.conf:1: PriorityWeightAge is unreadable ('many')"
    has errors 'etc/a.conf:2: a file includes itself'
    rule ClusterName=elm
    refuses 1 'With --strict' ingest etc/slurm.conf --db other --strict
}

test_node_sets_and_all_may_stand_anywhere_in_a_list() {
    printf '%s\n' 'NodeName=a[1,3] Features=x' 'NodeName=b1' 'NodeSet=every Nodes=ALL' 'NodeSet=some Feature=x' \
        'NodeSet=none Feature=y' 'PartitionName=p Nodes=every,b1' 'PartitionName=q Nodes=b1,all' \
        'PartitionName=r Nodes=none,some' 'SuspendExcNodes=some' >conf
    rules_of conf --strict
    rule 'p Nodes=a[1,3],b1' 'q Nodes=a[1,3],b1' 'r Nodes=a[1,3]' SuspendExcNodes=a1,a3
}

test_a_partition_in_json_gives_rules_and_may_be_exclusive() {
    echo '{"partitions": [{"name": "p", "nodes": {"configured": "n1"}, "partition": {"state": ["UP"], "exclusive": "NODE"},
        "maximums": {"time": {"set": false, "infinite": true, "number": 0}, "oversubscribe": {"jobs": 1, "flags": []}}},
        {"name": "q", "nodes": {"configured": "n1"}, "partition": {"exclusive": ["USER"]}, "grace_time": 60,
        "maximums": {"oversubscribe": {"jobs": 2, "flags": ["force"]}}}]}' >partitions.json
    echo '{"sinfo": [{"nodes": {"nodes": ["n1"]}, "partition": {"name": "r", "partition": {"exclusive": "TOPO"}}}]}' >sinfo.json
    rules_of partitions.json sinfo.json --strict
    rule 'p OverSubscribe=EXCLUSIVE' 'q OverSubscribe=FORCE:2' 'q ExclusiveUser=YES' 'q GraceTime=00:01:00'
    lacks rules MaxTime
    [ "$(sqlite3 store 'SELECT name FROM partitions WHERE exclusive ORDER BY name' | xargs)" = 'p r' ]
}

test_sacctmgr_dump_gives_what_show_assoc_does_and_the_two_unite() {
    cat >dump <<'END'
# A comment
QOS - 'high':Description='it's: high':GraceTime=90:MaxJobsPU=2:PreemptExemptTime=90:Preempt='normal'
Cluster - 'elm':Fairshare=1:QOS='normal'
Parent - 'root'
Account - 'lab':Fairshare=2147483647:GrpTRES=gres/gpu:a100=2,cpu=9:MaxWallDurationPerJob=90:MaxTRESPerJob=cpu=4,node=1
Parent - 'lab'
User - 'ann':Partition='gpu':DefaultAccount='lab':Fairshare=3:MaxCPUs=2:QOS='+high,-normal'
END
    printf '%s\n' 'Cluster|Account|ParentName|User|Partition|Share|GrpTRES|MaxTRES|MaxWall|QOS' 'elm|root||||1||||normal' \
        'elm|lab|root|||parent|cpu=9,gres/gpu:a100=2|cpu=4,node=1|01:30:00|normal' \
        'elm|lab||ann|gpu|3||cpu=2,node=1|01:30:00|high' 'Name|GraceTime|Preempt|PreemptExemptTime|PreemptMode|MaxJobsPU' \
        'high|00:01:30|normal|00:01:30|cluster|2' >tables
    rules_of dump --strict
    mv rules dump.rules
    rules_of tables --strict
    same rules dump.rules
    rule 'lab|| Fairshare=parent' 'lab|ann|gpu MaxTRESPerJob=cpu=2,node=1' 'high MaxJobsPerUser=2'
    printf '%s\n' 'Cluster|Account|User|Share|GrpJobs' 'elm|lab||parent|7' >short
    rules_of short dump
    rule 'lab|| Parent=root' 'lab|| GrpJobs=7'
    lacks errors differ
    sed -i s/parent/5/ short
    rules_of short dump
    has errors 'Dumps of one date differ on 1 rule, such as the association key Fairshare'
}

test_what_fixed_widths_cut_is_named_and_never_guessed() {
    cat >qos <<'END'
      Name   Priority     MaxTRESPU
---------- ---------- -------------
    normal         10 cpu=192,gres+
interacti+         20         cpu=4
END
    cat >sshare <<'END'
Account                    User  RawShares    RawUsage  EffectvUsage
-------------------- ---------- ---------- ----------- -------------
root                                       1234567890123      1.000000
 a_very_long_accoun+                     2          10      0.500000
  lab                                    3          10      0.500000
   lab                      ann     parent          10      0.500000
END
    rules_of qos sshare
    rule 'normal MaxTRESPerUser=cpu=192' 'root|| RawUsage=1234567890123' 'lab|ann| Fairshare=parent'
    has errors "qos:3: MaxTRESPerUser was cut to its column's width; -P cuts nothing ('cpu=192,gres+')"
    has errors "qos:4: a name was cut"
    has errors "sshare:4: a name was cut"
    lacks rules interacti
    lacks rules Parent=
}

test_rows_that_differ_only_in_a_column_that_was_left_out_do_not_replace_each_other() {
    printf '%s\n' 'Account|User|RawUsage' 'lab||30' ' lab|ann|10' ' lab|ann|20' >sshare
    printf '%s\n' 'Account|User|MaxJobs' 'lab|ann|1' 'lab|ann|2' >assoc
    rules_of sshare assoc
    rule 'lab|ann| RawUsage=30' 'lab|ann| MaxJobs=1'
    has errors 'assoc:3: a row has the names of an earlier one'
}

test_a_malformed_dump_gets_its_file_line_and_cause() {
    printf '%s\n' 'Name|Priority|GrpTRES|PreemptMode' 'a|high||' 'b|1|cpu=4,gpu=2|' 'c|1' 'd|1||sometimes' >qos
    printf '%s\n' "Cluster - 'elm'" "Parent - 'lap'" "User - 'ann':MaxJob=4" "User - 'bob" 'Users: cat' >dump
    printf '%s\n' 'Name|TimeStart|TimeEnd|NodeName' 'a|1800000060|1800000000|n1' 'b|soon|1800000000|n1' \
        'c|1800000000|1800000060|n[1-' >reservations
    printf '%s\n' 'ClusterName=elm' 'SchedulerParameters=bf_continue,bf_window=2days' 'PriorityWeigthAge=5' \
        'PriorityFlags=MAX_TRES, NO_FAIR_TREE' 'PartitionName=p MaxTime=long' >conf
    rules_of qos dump reservations conf
    for fault in "qos:2: Priority is unreadable ('high')" 'qos:3: GrpTRES is unreadable' 'qos:4: not as many fields' \
        'qos:5: PreemptMode is unreadable' 'dump:2: a Parent has no Account line' "dump:3: an option is not one of sacctmgr's" \
        'dump:4: a quote is not closed' 'dump:5: a line does not start with' 'reservations:2: a reservation has no name, or ends' \
        "reservations:3: a reservation's time is unreadable" 'reservations:4: Nodes is unreadable' \
        'conf:2: SchedulerParameters is unreadable' 'conf:3: a setting that is not in the manual' \
        "conf:4: a word is not part of any Key=value ('NO_FAIR_TREE')" "conf:5: MaxTime is unreadable ('long'); 1 row"; do
        has errors "$fault"
    done
    rule 'b GrpTRES=cpu=4' SchedulerParameters=bf_continue
}

test_an_unchanged_snapshot_adds_no_rule_and_an_edited_one_replaces_the_last() {
    printf '%s\n' 'ClusterName=elm' 'PriorityWeightAge=9' 'NodeName=n1' 'PartitionName=p Nodes=n1 MaxTime=90' >conf
    rules_of conf
    sqlite3 store 'SELECT * FROM rules' >before
    qwatt ingest conf --db store --quiet
    same before <(sqlite3 store 'SELECT * FROM rules')
    sed -i 's/=9$/=2/; s/ MaxTime=90//' conf
    qwatt ingest conf --db store --quiet
    same <(sqlite3 store 'SELECT key, value FROM rules WHERE until IS NOT NULL ORDER BY key') - <<END
MaxTime|01:30:00
PriorityWeightAge|9
END
    [ "$(sqlite3 store "SELECT value FROM options WHERE key = 'PriorityWeightAge' ORDER BY seen DESC LIMIT 1")" = 2 ]
}

test_a_dump_is_dated_by_its_text_or_else_by_its_name() {
    mkdir -p all/2025-02-01/config
    printf '%s\n' 'Configuration data as of 2025-01-01T06:00:00' 'ClusterName = elm' 'PriorityWeightAge = 1' \
        'Configuration data as of 2025-01-02T06:00:00' 'ClusterName = elm' 'PriorityWeightAge = 2' >all/2025-02-01/shown
    printf '%s\n' 'Name|Priority' 'a|1' >all/2025-02-01/config/qos
    printf '%s\n' 'Name|Priority' 'a|2' >all/2025-02-01/qos-2025-03-01T12:30.txt
    printf '%s\n' 'Configuration data as of 2025-04-01T00:00:00' 'PrivateData = none' '' 'SlurmDBD configuration:' \
        'PrivateData = jobs' >all/sacctmgr-config
    rules_of all --log-tz CET-1
    same <(sqlite3 store "SELECT kind, value, datetime(seen, 'unixepoch') FROM rules WHERE key LIKE 'Pri%' AND until IS NULL") - <<END
qos|2|2025-03-01 11:30:00
slurmdbd|jobs|2025-03-31 23:00:00
config|2|2025-01-02 05:00:00
END
    [ "$(sqlite3 store "SELECT datetime(min(seen), 'unixepoch') FROM rules WHERE kind = 'qos'")" = '2025-01-31 23:00:00' ]
}

test_the_options_of_an_older_store_become_rules() {
    zcat "$ROOT/tests/released/store-2.db.gz" >store
    sqlite3 store "UPDATE partitions SET seen = 2000; DELETE FROM options; INSERT INTO options VALUES ('KillWait', NULL, '30 sec', 1000),
        ('KillWait', NULL, '60 sec', 2000), ('PreemptMode', NULL, 'CANCEL', 1000), ('partition.p.QoS', NULL, 'small', 2000)"
    qwatt ingest "$INPUTS/waits.txt" --db store --quiet
    same <(sqlite3 store "SELECT subject, key, value, seen, until FROM rules") - <<END
|KillWait|00:00:30|1000|1001
|KillWait|00:01:00|1001|
|PreemptMode|CANCEL|1000|1001
p|MaxTime|01:00:00|2000|
p|Name|p|2000|
p|Nodes|n[1-2]|2000|
p|QOS|small|2000|
END
}

test_squeue_and_sprio_are_no_job_logs_but_a_log_in_capitals_is() {
    mkdir dumps
    printf '%s\n' 'JOBID,USER,STATE,SUBMIT_TIME,START_TIME,END_TIME' \
        '1,ann,COMPLETED,2025-03-01T08:00:00,2025-03-01T08:00:00,2025-03-01T09:00:00' >dumps/log
    printf '%s\n' 'JOBID|PARTITION|NAME|STATE|REASON|PRIORITY|SUBMIT_TIME|START_TIME' \
        '64|cpu|a|PENDING|Resources|6650|2025-03-01T08:00:00|2025-03-02T08:00:00' >dumps/a
    printf '%s\n' '  JOBID PARTITION NAME USER ST  TIME NODES NODELIST(REASON)' '     65       cpu    a  ann  R  0:05     1 n1' >dumps/b
    printf '%s\n' 'JOBID|PARTITION|PRIORITY|AGE|FAIRSHARE' '66|cpu|1882|186|1613' >dumps/c
    printf '%s\n' 'JOBID|USER|PRIORITY|AGE' '67|ann|1882|186' >dumps/d
    show jobs dumps --strict
    expect_rows 1
    has errors 'dumps/a: passed over, like any other output of squeue or sprio'
}
