# shellcheck shell=bash
# For against_slurm.sh, inside the cluster: submits $JOBS under $SETUP, and writes sacct's $LOG.

FIELDS=JobID,Cluster,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,ElapsedRaw
FIELDS+=,TimelimitRaw,Priority,Reason,Flags,NNodes,NCPUS,ReqCPUS,ReqMem,AllocTRES,NodeList

all_are_recorded() { [ "$(sacct -a -n -X -S now-1days -o End | grep -c T)" = "$(wc -l <"$JOBS")" ]; }

test_the_workload_runs() {
    local uid=61010 begin
    while read -r user; do
        echo "$user:x:$((++uid)):61000::/nonexistent:/bin/bash" >>/etc/passwd
        sacctmgr -i add user "$user" Account=physics
    done < <(cut -d' ' -f2 "$JOBS" | sort -u)
    [[ $SETUP != cap* ]] || sacctmgr -i modify qos normal set MaxTRESPerUser=cpu="${SETUP#cap}"
    cd "$SCRATCH/work" || return
    begin=$EPOCHREALTIME
    while read -r at user cpus run_s minutes; do
        sleep "$(awk "BEGIN { left = $begin + $at - $EPOCHREALTIME; printf \"%.3f\", (left > 0 ? left : 0) }")"
        setpriv --reuid "$user" --regid hpc --clear-groups \
            sbatch -Q -N1 -n"$cpus" -t"$minutes" -o /dev/null --wrap "sleep $run_s" </dev/null
    done <"$JOBS"
    while [ -n "$(squeue -h)" ]; do sleep 5; done
    await 60 all_are_recorded
    SLURM_TIME_FORMAT=%s sacct -a -X -P --noconvert -S now-1days -o "$FIELDS" >"$LOG"
}
