#include "ingest/slurm/fetch.h"

#include "base/time/window.h"
#include "base/util/numbering.h"
#include "ingest/merge/finalize.h"
#include "ingest/merge/site_tables.h"
#include "ingest/slurm/commands.h"
#include "ingest/slurm/squeue.h"
#include "ingest/store/store.h"

#include <unistd.h>

/* Those of free text are last. */
#define SACCT_FIELDS                                                                              \
    "JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,State,ExitCode,Submit,Eligible,Start,End," \
    "ElapsedRaw,Suspended,TimelimitRaw,Priority,Reason,Flags,Reservation,NNodes,NCPUS,NTasks,"    \
    "ReqCPUS,ReqMem,ReqTRES,AllocTRES,TotalCPU,MaxRSS,TRESUsageInTot,TRESUsageInMax,"             \
    "ConsumedEnergyRaw,NodeList,DerivedExitCode,Constraints,SubmitLine,AdminComment,JobName"
/* Of those, the ones that Slurm 20.11 lacks. */
#define NEWER_SACCT_FIELDS "SubmitLine"
/* ASCII's unit separator, as constraints, submit lines and names may all have a | in them. */
#define SACCT_DELIMITER "--delimiter=\x1f"

#define QOS_FORMAT                                                                                \
    "format=Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThreshold,"  \
    "UsageFactor,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpWall," \
    "MaxTRES,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MaxTRESPerUser,MaxJobsPerUser,"             \
    "MaxSubmitJobsPerUser,MaxJobsAccruePerUser,MaxTRESPerAccount,MaxJobsPerAccount,"              \
    "MaxSubmitJobsPerAccount,MaxJobsAccruePerAccount,MaxTRESRunMinsPerUser,"                      \
    "MaxTRESRunMinsPerAccount,MinTRESPerJob,MinPrioThreshold"
#define NEWER_QOS_FORMAT ",LimitFactor"
#define ASSOCIATION_FORMAT                                                                    \
    "format=Cluster,Account,ParentName,User,Partition,Share,Priority,QOS,DefaultQOS,GrpJobs," \
    "GrpJobsAccrue,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpSubmitJobs,GrpWall,MaxJobs,"         \
    "MaxJobsAccrue,MaxSubmitJobs,MaxTRES,MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,"           \
    "MinPrioThreshold"

#define LINE(...) ((struct command_line){{__VA_ARGS__}})

enum { IDS_PER_CALL = 500 };

struct fetch {
    struct ingest *ingest;
    struct command_runner runner;
    struct site before;       /* a copy of the site, for its counts */
    const char *cluster;      /* its name, or "" */
    const char *only_cluster; /* that as a condition for sacctmgr, or null */
    const char *fields;
    struct resume_point resume;
    struct window window;
    ARRAY(struct command_line) lines; /* calls of sacct that have yet to be made */
    struct arena texts;
};

static void note_left_out(struct fetch *fetch, struct error *error)
{
    error->message[strcspn(error->message, "\n")] = '\0';
    provenance_note(&fetch->ingest->data->provenance, "Left out %s.", error->message);
}

/* Reads one command, whose failure is only noted: the jobs are worth having even while slurmctld is
 * down, or to a user from whom the rest is private. */
static bool read_optional(struct fetch *fetch, const char *name, struct command_line line)
{
    struct error error;
    if (!commands_read(&fetch->runner, name, &line, 1, &error))
        return true;
    note_left_out(fetch, &error);
    return false;
}

/* The value of a setting that this fetch has read, or "". */
static const char *fetched_setting(const struct fetch *fetch, const char *kind, const char *key)
{
    const struct site *site = &fetch->ingest->data->site;
    for (size_t i = fetch->before.rules.count; i < site->rules.count; i++)
        if (!strcmp(site->rules.items[i].kind, kind) && !strcmp(site->rules.items[i].key, key))
            return site->rules.items[i].value;
    return "";
}

static void fetch_configuration(struct fetch *fetch)
{
    read_optional(fetch, "scontrol show config", LINE("scontrol", "show", "config"));
    fetch->cluster = fetched_setting(fetch, "config", "ClusterName");
    if (*fetch->cluster)
        fetch->only_cluster = arena_format(&fetch->texts, "clusters=%s", fetch->cluster);
}

static const char *slurm_time(struct fetch *fetch, const char *prefix, double instant)
{
    return arena_format(&fetch->texts, "%s%.19s", prefix, say_iso(instant).text);
}

/* slurmdbd has the reservations of the past, and slurmctld their users and accounts. */
static void fetch_reservations(struct fetch *fetch, double now)
{
    enum { YEARS_AHEAD = 10 };
    bool past = read_optional(fetch, "sacctmgr show reservation",
                              LINE("sacctmgr", "-P", "show", "reservation",
                                   slurm_time(fetch, "start=", fetch->window.from),
                                   slurm_time(fetch, "end=", now + YEARS_AHEAD * 365 * DAY_S),
                                   "format=Cluster,Name,TRES,Start,End,NodeNames,Flags",
                                   fetch->only_cluster));
    bool present =
        read_optional(fetch, "scontrol show reservation", LINE("scontrol", "show", "reservation"));
    if (past && present)
        fetch->ingest->reservations_from = fetch->window.from;
}

static void fetch_descriptions(struct fetch *fetch, double now)
{
    struct ingest *ingest = fetch->ingest;
    struct command_line qos = LINE("sacctmgr", "-P", "show", "qos", QOS_FORMAT NEWER_QOS_FORMAT);
    double usage_age_s = now - fetch->resume.usage_seen;
    read_optional(fetch, "scontrol show nodes", LINE("scontrol", "--all", "show", "nodes"));
    read_optional(fetch, "scontrol show partitions",
                  LINE("scontrol", "--all", "show", "partitions"));
    read_optional(fetch, "sacctmgr show config", LINE("sacctmgr", "show", "config"));
    if (commands_read(&fetch->runner, "sacctmgr show qos", &qos, 1, &(struct error){0}))
        read_optional(fetch, "sacctmgr show qos",
                      LINE("sacctmgr", "-P", "show", "qos", QOS_FORMAT));
    read_optional(fetch, "sacctmgr show assoc",
                  LINE("sacctmgr", "-P", "show", "assoc", ASSOCIATION_FORMAT, fetch->only_cluster));
    fetch_reservations(fetch, now);
    if (!strstr(fetched_setting(fetch, "config", "PriorityType"), "basic") &&
        !(usage_age_s < dataset_settings(ingest->data)->sacct_usage_days * DAY_S))
        read_optional(fetch, "sshare", LINE("sshare", "-a", "-m", "-P"));
    site_label_new(&ingest->data->site, &fetch->before, fetch->cluster, now);
    read_optional(fetch, "sacctmgr show event",
                  LINE("sacctmgr", "-P", "show", "event",
                       slurm_time(fetch, "start=", fetch->window.from),
                       slurm_time(fetch, "end=", fetch->window.to),
                       "format=Cluster,NodeName,Start,End,State,Reason", fetch->only_cluster));
}

/* One field that sacct does not know is fatal to it, so it is asked which it has. */
static void choose_fields(struct fetch *fetch)
{
    struct strbuf help = {0}, offered = {0}, fields = {0};
    command_capture(&fetch->runner, LINE("sacct", "--helpformat"), &help, &(struct error){0});
    for (struct span rest = strbuf_span(&help), word; (word = span_take_word(&rest)).length;)
        strbuf_addf(&offered, "%.*s,", (int)word.length, word.at);
    bool answered = list_has(strbuf_text(&offered), ',', span_of("JobIDRaw"));
    for (struct span rest = span_of(SACCT_FIELDS); rest.length;) {
        struct span field = span_take(&rest, ',');
        if (answered ? list_has(offered.data, ',', field)
                     : !list_has(NEWER_SACCT_FIELDS, ',', field))
            strbuf_addf(&fields, "%s%.*s", fields.length ? "," : "", (int)field.length, field.at);
    }
    fetch->fields = strbuf_move(&fields, &fetch->texts).at;
    strbuf_release(&help);
    strbuf_release(&offered);
}

static void add_sacct(struct fetch *fetch, const char *first, const char *second)
{
    PUSH(fetch->lines, LINE("sacct", "-a", "-D", "-P", "--noconvert", "-o", fetch->fields,
                            SACCT_DELIMITER, first, second));
}

static int read_sacct(struct fetch *fetch, const char *name, struct error *error)
{
    int status = commands_read(&fetch->runner, name, fetch->lines.items, fetch->lines.count, error);
    fetch->lines.count = 0;
    return status;
}

static int fetch_period(struct fetch *fetch, struct error *error)
{
    struct window window = fetch->window;
    double slice_s = ceil(dataset_settings(fetch->ingest->data)->sacct_slice_hours * HOUR_S);
    for (size_t i = 0; window.from + (double)i * slice_s < window.to; i++) {
        double from = window.from + (double)i * slice_s;
        add_sacct(fetch, slurm_time(fetch, "--starttime=", from),
                  slurm_time(fetch, "--endtime=", lesser(from + slice_s, window.to)));
    }
    return read_sacct(fetch, "sacct", error);
}

/* By id, and then the earliest first. A missing time comes before all others. */
static int by_id_then_submit(const void *first, const void *second)
{
    const struct wanted_job *a = first, *b = second;
    double order = a->raw_id != b->raw_id ? a->raw_id - b->raw_id
                                          : or_else(a->submit, 0) - or_else(b->submit, 0);
    return (order > 0) - (order < 0);
}

/* Slurm reuses ids, so the jobs from `first` on may include older ones that had a wanted job's id.
 * An id also gives the other tasks of its array. `places` numbers the ids as the wanted jobs are.
 */
static void drop_older_jobs(struct fetch *fetch, const struct numbering *places, size_t first)
{
    job_list *jobs = &fetch->ingest->jobs;
    size_t kept = first;
    for (size_t i = first; i < jobs->count; i++) {
        const struct job *job = &jobs->items[i];
        uint32_t place =
            known(job->raw_id) ? numbering_find(places, (uint64_t)job->raw_id) : NO_INDEX;
        if (place == NO_INDEX && job->id)
            place = numbering_find(places, strtoull(job->id, NULL, 10));
        if (place == NO_INDEX || !(job->submit < fetch->resume.jobs.items[place].submit))
            jobs->items[kept++] = *job;
    }
    jobs->count = kept;
}

/* Fetches jobs by id. A query by time leaves out the steps that fall outside its window, and jobs
 * that are not eligible. With no start, one by id would search from 1970. */
static int fetch_ids(struct fetch *fetch, struct error *error)
{
    struct wanted_job *wanted = RESERVE(fetch->resume.jobs, 1);
    struct numbering places = {0};
    qsort(wanted, fetch->resume.jobs.count, sizeof(*wanted), by_id_then_submit);
    EACH (job, fetch->resume.jobs)
        if (numbering_find(&places, (uint64_t)job->raw_id) == NO_INDEX)
            wanted[numbering_add(&places, (uint64_t)job->raw_id)] = *job;
    for (size_t from = 0; from < places.count; from += IDS_PER_CALL) {
        struct strbuf list = {0};
        double earliest = INFINITY;
        for (size_t i = from; i < from + IDS_PER_CALL && i < places.count; i++) {
            strbuf_addf(&list, "%s%.0f", i > from ? "," : "--jobs=", wanted[i].raw_id);
            earliest = lesser(earliest, or_else(wanted[i].submit, 0));
        }
        add_sacct(fetch, strbuf_move(&list, &fetch->texts).at,
                  slurm_time(fetch, "--starttime=", greater(earliest - 1, DAY_S)));
    }
    size_t first = fetch->ingest->jobs.count;
    int status = read_sacct(fetch, "sacct, by job", error);
    drop_older_jobs(fetch, &places, first);
    numbering_release(&places);
    return status;
}

/* `stopped` is where the last fetch into the store stopped, or missing. */
static int choose_window(const struct ingest *ingest, bool for_store, double stopped, double now,
                         struct window *window, struct error *error)
{
    const struct context *context = ingest->data->context;
    const struct settings *settings = &context->settings;
    double margin_s = for_store ? 0 : settings->window_margin_days * DAY_S;
    double moment;
    if (moment_parse("--now", ingest->options->now, &context->zone, now, &moment, error) ||
        window_parse(window, ingest->options->since, ingest->options->until, &context->zone,
                     lesser(now, moment), error))
        return -1;
    now = lesser(now, moment + DAY_S);
    double end = lesser(window->to, lesser(now, moment));
    window->from =
        or_else(window->from - margin_s, stopped - settings->sacct_overlap_hours * HOUR_S);
    if (!known(window->from)) {
        window->from = end - settings->sacct_days * DAY_S;
        provenance_note(&ingest->data->provenance,
                        "sacct was asked for the jobs since %s; --since reaches further back.",
                        say_date(&context->zone, window->from).text);
    }
    /* To sacct, the time 0 means that none was given. */
    window->from = floor(greater(window->from, DAY_S));
    window->to = ceil(lesser(window->to + margin_s, now));
    if (window->from >= window->to)
        return fail(error, "there is nothing to ask sacct for: the period would start on %s",
                    say_time(&context->zone, window->from).text);
    return 0;
}

/* The PrivateData of slurm.conf hides jobs only from squeue. Root is an administrator, unless it is
 * so only in a container, which the jobs then show by having one user. */
static void note_private_data(const struct fetch *fetch, size_t first_job)
{
    const job_list *jobs = &fetch->ingest->jobs;
    const char *private = fetched_setting(fetch, "slurmdbd", "PrivateData");
    bool sees_others = false;
    for (size_t i = first_job; i < jobs->count; i++)
        sees_others |= jobs->items[i].user != jobs->items[first_job].user;
    if (!geteuid() && sees_others)
        return;
    if (strcasestr(private, "jobs"))
        provenance_note(
            &fetch->ingest->data->provenance,
            "slurmdbd.conf has PrivateData=jobs, so sacct gives everyone's jobs only to "
            "the cluster's operators and administrators.");
    if (strcasestr(private, "users"))
        provenance_note(
            &fetch->ingest->data->provenance,
            "slurmdbd.conf has PrivateData=users, so sacctmgr gives everyone's shares and "
            "limits only to the cluster's operators and administrators.");
}

static int fetch_jobs(struct fetch *fetch, struct error *error)
{
    struct ingest *ingest = fetch->ingest;
    struct error squeue_error;
    /* squeue comes first, so that sacct knows of any job that starts meanwhile. */
    if (ingest->options->squeue && squeue_fetch(&fetch->runner, fetch->cluster, &squeue_error))
        note_left_out(fetch, &squeue_error);
    size_t first = ingest->jobs.count;
    /* Stops formats_read from merging, which would move the new jobs from the list's end. */
    ingest->merged_count = SIZE_MAX / 4;
    if (fetch_period(fetch, error))
        return -1;
    for (size_t i = first; i < ingest->jobs.count; i++) {
        const struct job *job = &ingest->jobs.items[i];
        if ((job->start < fetch->window.from || job->end > fetch->window.to) && job->raw_id > 0)
            PUSH(fetch->resume.jobs, (struct wanted_job){job->raw_id, job->submit});
    }
    note_private_data(fetch, first);
    return fetch_ids(fetch, error);
}

/* Asks for one job by its id, and takes the days around it as the window. */
static int choose_window_of_job(struct fetch *fetch, double now, struct error *error)
{
    const struct read_options *options = fetch->ingest->options;
    struct window life = {MISSING, MISSING};
    add_sacct(fetch, arena_format(&fetch->texts, "--jobs=%.0f", options->job.number),
              slurm_time(fetch, "--starttime=", DAY_S));
    if (read_sacct(fetch, "sacct, by job", error))
        return -1;
    /* An id that was used before is listed from its own record, so only the latest needs a window.
     */
    EACH (job, fetch->ingest->jobs) {
        if (!job_id_names(options->job, job) || job->submit >= fetch->window.to)
            continue;
        life.from = job->submit <= life.to + HOUR_S ? life.from : job->submit;
        life.to = greater(life.to, job_is_over(job) ? record_last_time(job) : now);
    }
    fetch->window = (struct window){floor(or_else(life.from, now) - options->history.days * DAY_S),
                                    ceil(lesser(life.to + DAY_S, now))};
    return 0;
}

int slurm_fetch(struct ingest *ingest, const char *store, struct error *error)
{
    struct fetch fetch = {
        ingest, {.ingest = ingest}, ingest->data->site, .resume = {MISSING, MISSING, {0}}};
    double now = ingest->undated ? ingest->undated : clock_now();
    fetch_configuration(&fetch);
    int status =
        store ? store_find_resume_point(ingest, store, fetch.cluster, &fetch.resume, error) : 0;
    double stopped = fetch.resume.stopped;
    /* To the end of this second. */
    status = status ? status
                    : choose_window(ingest, store, stopped, floor(clock_now()) + 1, &fetch.window,
                                    error);
    if (!status)
        choose_fields(&fetch);
    if (!status && ingest->options->job_text)
        status = choose_window_of_job(&fetch, floor(clock_now()) + 1, error);
    if (!status) {
        fetch_descriptions(&fetch, now);
        status = fetch_jobs(&fetch, error);
        /* If this period leaves a gap, the next fetch resumes at the old point, and fills it. */
        ingest->fetched_cluster = fetch.cluster;
        ingest->fetched_until =
            fetch.window.from > stopped ? stopped : greater(stopped, fetch.window.to);
    }
    free(fetch.resume.jobs.items);
    free(fetch.lines.items);
    free(fetch.runner.hung.items);
    arena_release(&fetch.texts);
    return status;
}
