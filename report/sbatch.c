#include "report/sbatch.h"

#include "base/text/text.h"
#include "base/time/timestamp.h"
#include "ingest/slurm/arrays.h"
#include "ingest/slurm/sbatch_options.h"
#include "ingest/slurm/values.h"

/* How an option's value is read. */
enum reading {
    READ_IGNORED,
    READ_UNMODELLED, /* it affects the wait, but the forecast does not look at it */
    READ_TEXT,
    READ_COUNT,
    READ_NODES,
    READ_TIME,
    READ_GPUS,
    READ_GRES,
    READ_ARRAY,
    READ_MEM,
};

#define AT(member) offsetof(struct submission, member)

static const struct option_use {
    enum reading reading;
    size_t where; /* an offset, or for GPUs and memory an enum sbatch_unit */
} uses[SBATCH_UNKNOWN] = {
    [SBATCH_PARTITION] = {READ_TEXT, AT(partition)},
    [SBATCH_CLUSTER] = {READ_TEXT, AT(cluster)},
    [SBATCH_USER] = {READ_TEXT, AT(user)},
    [SBATCH_ACCOUNT] = {READ_TEXT, AT(account)},
    [SBATCH_QOS] = {READ_TEXT, AT(qos)},
    [SBATCH_JOB_NAME] = {READ_TEXT, AT(name)},
    [SBATCH_NODES] = {READ_NODES, AT(nodes)},
    [SBATCH_NTASKS] = {READ_COUNT, AT(ntasks)},
    [SBATCH_NTASKS_PER_NODE] = {READ_COUNT, AT(ntasks_per_node)},
    [SBATCH_CPUS_PER_TASK] = {READ_COUNT, AT(cpus_per_task)},
    [SBATCH_CPUS_PER_GPU] = {READ_COUNT, AT(cpus_per_gpu)},
    [SBATCH_TIME] = {READ_TIME, 0},
    [SBATCH_GPUS] = {READ_GPUS, PER_JOB},
    [SBATCH_GPUS_PER_NODE] = {READ_GPUS, PER_NODE},
    [SBATCH_GPUS_PER_TASK] = {READ_GPUS, PER_TASK},
    [SBATCH_GRES] = {READ_GRES, PER_NODE},
    [SBATCH_MEM] = {READ_MEM, PER_NODE},
    [SBATCH_MEM_PER_CPU] = {READ_MEM, PER_CPU},
    [SBATCH_MEM_PER_GPU] = {READ_MEM, PER_GPU},
    [SBATCH_ARRAY] = {READ_ARRAY, 0},
    [SBATCH_DEPENDENCY] = {READ_UNMODELLED, 0},
    [SBATCH_OTHER_REQUEST] = {READ_UNMODELLED, 0},
    [SBATCH_EXCLUSIVE] = {READ_UNMODELLED, 0},
    [SBATCH_NICE] = {READ_UNMODELLED, 0},
    [SBATCH_OTHER_REQUEST_SWITCH] = {READ_UNMODELLED, 0},
};

void submission_init(struct submission *submission)
{
    *submission = (struct submission){.gpu_type = span_of("")};
    submission->nodes = submission->ntasks = submission->ntasks_per_node = MISSING;
    submission->cpus_per_task = submission->cpus_per_gpu = submission->timelimit_s = MISSING;
    submission->gpus = submission->mem_bytes = submission->tasks = submission->throttle = MISSING;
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

static bool read_array(struct submission *submission, const char *list)
{
    char *id = xformat("0_[%s]", list);
    submission->tasks = array_tasks_of(span_of(id), MISSING).count;
    submission->throttle = array_throttle_of(span_of(list));
    free(id);
    return known(submission->tasks) && known(submission->throttle) == (strchr(list, '%') != NULL);
}

static bool read_time(struct span text, double *seconds)
{
    bool unlimited = span_is_nocase(text, "unlimited") || span_is_nocase(text, "infinite");
    *seconds = 0;
    if (!unlimited &&
        (!(duration_parse(text, MINUTE_S, seconds) || duration_parse_unit(text, seconds)) ||
         !(*seconds >= 0)))
        return false;
    /* Slurm counts whole minutes, and takes 0 for no limit. */
    *seconds = *seconds > 0 ? ceil(*seconds / MINUTE_S) * MINUTE_S : INFINITY;
    return true;
}

static bool read_value(struct submission *submission, const struct option_use *use,
                       const char *value)
{
    void *member = (char *)submission + use->where;
    struct span text = span_of(value);
    struct quantity quantity;
    double least, most = INFINITY;
    switch (use->reading) {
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
        return read_gpus(submission, text, (enum sbatch_unit)use->where);
    case READ_ARRAY:
        return read_array(submission, value);
    case READ_GRES:
        return read_gres(submission, text);
    default:
        submission->mem_per = (enum sbatch_unit)use->where;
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
    for (size_t i = 0; i < SBATCH_UNKNOWN; i++) {
        for (struct span rest = span_of(sbatch_spellings[i].names); rest.length;) {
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
        enum sbatch_option option =
            is_long ? sbatch_option_by_name(span_skip(name, 2)) : sbatch_option_by_letter(word[1]);
        if (option == SBATCH_UNKNOWN)
            return refuse_option(name, error);
        if (!value && sbatch_needs_value(option) && at + 1 < count)
            value = words[++at];
        if (sbatch_needs_value(option) && (!value || !*value))
            return misuse(error, "sbatch's %.*s needs a value", SPAN_BRIEF(name));
        if (uses[option].reading == READ_UNMODELLED)
            submission->unmodelled = word;
        if (uses[option].reading > READ_UNMODELLED && value &&
            !read_value(submission, &uses[option], value))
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
