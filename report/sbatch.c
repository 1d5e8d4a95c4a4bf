#include "report/sbatch.h"

#include "base/text/text.h"
#include "base/time/timestamp.h"
#include "ingest/slurm/values.h"

/* How an option's value is read. */
enum reading {
    READ_TEXT,
    READ_COUNT,
    READ_NODES,
    READ_TIME,
    READ_GPUS,
    READ_GRES,
    READ_MEM,
    READ_UNMODELLED, /* it affects the wait; from here on, the value is not looked at */
    READ_IGNORED,
    READ_UNMODELLED_SWITCH, /* from here on, a value must be joined to the option */
    READ_SWITCH,
};

#define AT(member) offsetof(struct submission, member)

static const struct sbatch_option {
    const char *names;   /* a comma list */
    const char *letters; /* their short forms */
    enum reading reading;
    size_t where; /* an offset, or for GPUs and memory an enum sbatch_unit */
} options[] = {
    {"partition", "p", READ_TEXT, AT(partition)},
    {"clusters,cluster", "M", READ_TEXT, AT(cluster)},
    {"uid", "", READ_TEXT, AT(user)},
    {"account", "A", READ_TEXT, AT(account)},
    {"qos", "q", READ_TEXT, AT(qos)},
    {"job-name", "J", READ_TEXT, AT(name)},
    {"nodes", "N", READ_NODES, AT(nodes)},
    {"ntasks", "n", READ_COUNT, AT(ntasks)},
    {"ntasks-per-node,tasks-per-node", "", READ_COUNT, AT(ntasks_per_node)},
    {"cpus-per-task", "c", READ_COUNT, AT(cpus_per_task)},
    {"cpus-per-gpu", "", READ_COUNT, AT(cpus_per_gpu)},
    {"time", "t", READ_TIME, 0},
    {"gpus", "G", READ_GPUS, PER_JOB},
    {"gpus-per-node", "", READ_GPUS, PER_NODE},
    {"gpus-per-task", "", READ_GPUS, PER_TASK},
    {"gres", "", READ_GRES, PER_NODE},
    {"mem", "", READ_MEM, PER_NODE},
    {"mem-per-cpu", "", READ_MEM, PER_CPU},
    {"mem-per-gpu", "", READ_MEM, PER_GPU},
    {"array,begin,constraint,dependency,exclude,nodelist,nodefile,licenses,reservation,deadline,"
     "prefer,priority,switches,time-min,tmp,mincpus,core-spec,thread-spec,extra-node-info,"
     "sockets-per-node,cores-per-socket,threads-per-core,ntasks-per-core,ntasks-per-socket,"
     "ntasks-per-gpu,gpus-per-socket,tres-per-task,cluster-constraint,bb,bbf,batch,segment",
     "abCdxwFLSB", READ_UNMODELLED, 0},
    {"output,error,input,chdir,workdir,distribution,mail-type,mail-user,comment,export,export-file,"
     "open-mode,signal,wckey,wrap,hint,gpu-bind,gpu-freq,cpu-freq,mem-bind,tres-bind,gres-flags,"
     "gid,profile,acctg-freq,network,container,container-id,kill-on-invalid-dep,wait-all-nodes,"
     "extra,"
     "mcs-label,delay-boot",
     "oeiDm", READ_IGNORED, 0},
    {"exclusive,hold,nice,contiguous,oversubscribe,overcommit,spread-job,use-min-nodes,reboot",
     "HsO", READ_UNMODELLED_SWITCH, 0},
    {"requeue,no-requeue,no-kill,parsable,quiet,verbose,wait,test-only,get-user-env,propagate,"
     "ignore-pbs",
     "kQvW", READ_SWITCH, 0},
};

void submission_init(struct submission *submission)
{
    *submission = (struct submission){.gpu_type = span_of("")};
    submission->nodes = submission->ntasks = submission->ntasks_per_node = MISSING;
    submission->cpus_per_task = submission->cpus_per_gpu = submission->timelimit_s = MISSING;
    submission->gpus = submission->mem_bytes = MISSING;
}

static bool read_count(struct span text, double least, double *count)
{
    int64_t whole;
    if (!span_take_whole(&text, &whole) || text.length)
        return false;
    *count = (double)whole;
    return *count >= least && *count <= 1e8;
}

/* [type:]count. */
static bool read_gpus(struct submission *submission, struct span text, enum sbatch_unit per)
{
    submission->gpu_type = span_find(text, ':') ? span_take(&text, ':') : span_of("");
    submission->gpus_per = per;
    return read_count(text, 0, &submission->gpus);
}

static bool read_gres(struct submission *submission, struct span list)
{
    double count;
    submission->gpus = 0;
    submission->gpus_per = PER_NODE;
    bool signed_count = span_contains(list, ":-");
    while (gres_take_gpus(&list, &submission->gpu_type, &count))
        submission->gpus += count;
    return !signed_count && submission->gpus == floor(submission->gpus) && submission->gpus <= 1e8;
}

static bool read_time(struct span text, double *seconds)
{
    bool unlimited = span_is_nocase(text, "unlimited") || span_is_nocase(text, "infinite");
    *seconds = 0;
    if (!unlimited && (!duration_parse(text, MINUTE_S, seconds) || !(*seconds >= 0)))
        return false;
    /* Slurm counts whole minutes, and takes 0 for no limit. */
    *seconds = *seconds > 0 ? ceil(*seconds / MINUTE_S) * MINUTE_S : INFINITY;
    return true;
}

static bool read_value(struct submission *submission, const struct sbatch_option *option,
                       const char *value)
{
    void *member = (char *)submission + option->where;
    struct span text = span_of(value);
    struct quantity quantity;
    double least, most = INFINITY;
    switch (option->reading) {
    case READ_TEXT:
        *(const char **)member = value;
        return true;
    case READ_COUNT:
        return read_count(text, 1, member);
    case READ_NODES:
        if (!read_count(span_take(&text, '-'), 1, &least) ||
            (text.length && !read_count(text, least, &most)))
            return false;
        submission->nodes = least;
        return true;
    case READ_TIME:
        return read_time(text, &submission->timelimit_s);
    case READ_GPUS:
        return read_gpus(submission, text, (enum sbatch_unit)option->where);
    case READ_GRES:
        return read_gres(submission, text);
    default:
        submission->mem_per = (enum sbatch_unit)option->where;
        if (!quantity_parse(text, 1024, BYTES_PER_MB, &quantity) || !(quantity.value >= 0))
            return false;
        submission->mem_bytes = quantity.value;
        return true;
    }
}

static int refuse_option(struct span name, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    struct arena texts = {0};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        for (struct span rest = span_of(options[i].names); rest.length;) {
            struct span known_name = span_take(&rest, ',');
            suggestion_consider(&suggestion,
                                arena_format(&texts, "--%.*s", SPAN_BRIEF(known_name)));
        }
    }
    suggestion_refuse(&suggestion, "sbatch option", error);
    arena_release(&texts);
    return -1;
}

int submission_parse(struct submission *submission, const char *const *words, size_t count,
                     const char **script, struct error *error)
{
    size_t at = 0;
    for (; at < count && words[at][0] == '-' && words[at][1]; at++) {
        const char *word = words[at];
        bool is_long = word[1] == '-';
        struct span name = {word, is_long ? strcspn(word, "=") : 2};
        const char *value = word[name.length] ? word + name.length + is_long : NULL;
        const struct sbatch_option *option = options;
        while (option < options + COUNT_OF(options) &&
               !(is_long ? list_has(option->names, ',', span_skip(name, 2))
                         : strchr(option->letters, word[1]) != NULL))
            option++;
        if (option == options + COUNT_OF(options))
            return refuse_option(name, error);
        if (!value && option->reading < READ_UNMODELLED_SWITCH && at + 1 < count)
            value = words[++at];
        if (option->reading < READ_UNMODELLED_SWITCH && (!value || !*value))
            return misuse(error, "sbatch's %.*s needs a value", SPAN_BRIEF(name));
        if (option->reading == READ_UNMODELLED || option->reading == READ_UNMODELLED_SWITCH)
            submission->unmodelled = word;
        if (option->reading < READ_UNMODELLED && !read_value(submission, option, value))
            return misuse(error, "sbatch's %.*s cannot take '%.60s'", SPAN_BRIEF(name), value);
    }
    if (script)
        *script = at < count ? words[at] : NULL;
    return script || at == count ? 0 : misuse(error, "'%.60s' is no sbatch option", words[at]);
}

struct submission_totals submission_totals_on(const struct submission *submission,
                                              struct submission_totals node)
{
    const struct submission *s = submission;
    double least_nodes = or_else(s->nodes, or_else(ceil(s->ntasks / s->ntasks_per_node), 1));
    double tasks = or_else(s->ntasks, least_nodes * or_else(s->ntasks_per_node, 1));
    double cpus = tasks * or_else(s->cpus_per_task, 1), gpus = or_else(s->gpus, 0);
    gpus *= s->gpus_per == PER_TASK ? tasks : 1;
    double nodes = least_nodes;
    if (!known(s->nodes)) {
        /* Tasks spread over as few nodes as hold them, and so do a job's GPUs. */
        nodes = greater(nodes, lesser(or_else(ceil(ratio(cpus, node.cpus)), 1), tasks));
        if (s->gpus_per != PER_NODE)
            nodes = greater(nodes, ceil(ratio(gpus, node.gpus)));
    }
    gpus *= s->gpus_per == PER_NODE ? nodes : 1;
    cpus = greater(greater(cpus, gpus * s->cpus_per_gpu), nodes);
    const double units[] = {[PER_JOB] = 1, [PER_NODE] = nodes, [PER_CPU] = cpus, [PER_GPU] = gpus};
    /* --mem=0 asks for all of each node's. */
    double mem = s->mem_bytes == 0 ? nodes * node.mem_bytes : s->mem_bytes * units[s->mem_per];
    return (struct submission_totals){cpus, nodes, gpus, mem};
}
