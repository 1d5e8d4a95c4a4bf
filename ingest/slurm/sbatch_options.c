#include "ingest/slurm/sbatch_options.h"

const struct sbatch_spelling sbatch_spellings[SBATCH_UNKNOWN] = {
    [SBATCH_PARTITION] = {"partition", "p"},
    [SBATCH_CLUSTER] = {"clusters,cluster", "M"},
    [SBATCH_USER] = {"uid", ""},
    [SBATCH_ACCOUNT] = {"account", "A"},
    [SBATCH_QOS] = {"qos", "q"},
    [SBATCH_JOB_NAME] = {"job-name", "J"},
    [SBATCH_NODES] = {"nodes", "N"},
    [SBATCH_NTASKS] = {"ntasks", "n"},
    [SBATCH_NTASKS_PER_NODE] = {"ntasks-per-node,tasks-per-node", ""},
    [SBATCH_CPUS_PER_TASK] = {"cpus-per-task", "c"},
    [SBATCH_CPUS_PER_GPU] = {"cpus-per-gpu", ""},
    [SBATCH_TIME] = {"time", "t"},
    [SBATCH_GPUS] = {"gpus", "G"},
    [SBATCH_GPUS_PER_NODE] = {"gpus-per-node", ""},
    [SBATCH_GPUS_PER_TASK] = {"gpus-per-task", ""},
    [SBATCH_GRES] = {"gres", ""},
    [SBATCH_MEM] = {"mem", ""},
    [SBATCH_MEM_PER_CPU] = {"mem-per-cpu", ""},
    [SBATCH_MEM_PER_GPU] = {"mem-per-gpu", ""},
    [SBATCH_ARRAY] = {"array", "a"},
    [SBATCH_DEPENDENCY] = {"dependency", "d"},
    [SBATCH_OTHER_REQUEST] =
        {"begin,constraint,exclude,nodelist,nodefile,licenses,reservation,deadline,prefer,priority,"
         "switches,time-min,tmp,mincpus,core-spec,thread-spec,extra-node-info,sockets-per-node,"
         "cores-per-socket,threads-per-core,ntasks-per-core,ntasks-per-socket,ntasks-per-gpu,"
         "gpus-per-socket,tres-per-task,cluster-constraint,bb,bbf,batch,segment",
         "bCxwFLSB"},
    [SBATCH_COMMENT] = {"comment", ""},
    [SBATCH_WRAP] = {"wrap", ""},
    [SBATCH_OTHER] =
        {"output,error,input,chdir,workdir,distribution,mail-type,mail-user,export,export-file,"
         "open-mode,signal,wckey,hint,gpu-bind,gpu-freq,cpu-freq,mem-bind,tres-bind,gres-flags,gid,"
         "profile,acctg-freq,network,container,container-id,kill-on-invalid-dep,wait-all-nodes,"
         "extra,mcs-label,delay-boot",
         "oeiDm"},
    [SBATCH_EXCLUSIVE] = {"exclusive", ""},
    [SBATCH_NICE] = {"nice", ""},
    [SBATCH_OTHER_REQUEST_SWITCH] =
        {"hold,contiguous,oversubscribe,overcommit,spread-job,use-min-nodes,reboot", "HsO"},
    [SBATCH_REQUEUE] = {"requeue", ""},
    [SBATCH_NO_REQUEUE] = {"no-requeue", ""},
    [SBATCH_OTHER_SWITCH] =
        {"no-kill,parsable,quiet,verbose,wait,test-only,get-user-env,propagate,ignore-pbs", "kQvW"},
};

enum sbatch_option sbatch_option_by_letter(char letter)
{
    enum sbatch_option option = 0;
    while (option < SBATCH_UNKNOWN && !span_find(span_of(sbatch_spellings[option].letters), letter))
        option++;
    return option;
}

/* The first option with a name that starts with `name`, or if `whole`, that is it. */
static enum sbatch_option find(struct span name, bool whole)
{
    for (enum sbatch_option option = 0; name.length && option < SBATCH_UNKNOWN; option++) {
        const char *names = sbatch_spellings[option].names;
        for (const char *at = names; name.at[0] && (at = strchr(at, name.at[0])); at++)
            if ((at == names || at[-1] == ',') && strcspn(at, ",") >= name.length &&
                !memcmp(at, name.at, name.length) &&
                (!whole || !at[name.length] || at[name.length] == ','))
                return option;
    }
    return SBATCH_UNKNOWN;
}

enum sbatch_option sbatch_option_by_name(struct span name)
{
    return find(name, true);
}

/* sbatch refuses a prefix of several names, so in a line that it accepted the first is the one. */
enum sbatch_option sbatch_option_by_prefix(struct span name)
{
    enum sbatch_option option = find(name, true);
    return option == SBATCH_UNKNOWN ? find(name, false) : option;
}
