#include "ingest/slurm/fetch.h"

#include "base/time/window.h"
#include "base/util/process.h"
#include "ingest/formats.h"
#include "ingest/merge/site_tables.h"
#include "ingest/store/store.h"

#include <time.h>
#include <unistd.h>

/* JobName is last, so that a | in it is harmless. Every release from 20.11 has them all. */
#define SACCT_FIELDS                                                                              \
    "JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,State,ExitCode,Submit,Eligible,Start,End," \
    "ElapsedRaw,Suspended,TimelimitRaw,Priority,Reason,Flags,Reservation,NNodes,NCPUS,NTasks,"    \
    "ReqCPUS,ReqMem,ReqTRES,AllocTRES,TotalCPU,MaxRSS,TRESUsageInTot,TRESUsageInMax,"             \
    "ConsumedEnergyRaw,NodeList,DerivedExitCode,AdminComment,JobName"

enum { IDS_PER_CALL = 500, MOST_WORDS = 16 };

static const char *const environment[] = {"TZ=UTC", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0",
                                          NULL};

struct call {
    const char *words[MOST_WORDS];
};

/* Commands that run one after another, and whose output is read as one stream. */
struct calls {
    ARRAY(struct call) list;
    size_t next;
    bool running;
    struct process process;
    struct arena texts;
};

static int command_failed(const struct stream *stream, struct error *error)
{
    error_prefix(error, "%s", stream->name);
    return -1;
}

static ssize_t fill_from_calls(struct stream *stream, char *into, size_t size, struct error *error)
{
    struct calls *calls = stream->state;
    while (calls->running || calls->next < calls->list.count) {
        if (!calls->running &&
            process_start(&calls->process, calls->list.items[calls->next++].words, environment,
                          error))
            return command_failed(stream, error);
        calls->running = true;
        struct stream output = stream_over_fd(calls->process.output, stream->name);
        ssize_t got = output.fill(&output, into, size, error);
        if (got)
            return got;
        calls->running = false;
        stream->offset = (off_t)calls->next;
        if (process_finish(&calls->process, error))
            return command_failed(stream, error);
    }
    return 0;
}

/* Reads the output of the calls, and empties their list. */
static int read_calls(struct ingest *ingest, struct calls *calls, const char *name,
                      struct error *error)
{
    struct stream stream = {name, .fill = fill_from_calls, .state = calls,
                            .size = (off_t)calls->list.count};
    int status = calls->list.count ? formats_read(ingest, &stream, error) : 0;
    if (calls->running)
        process_finish(&calls->process, &(struct error){0});
    calls->running = false;
    calls->next = calls->list.count = 0;
    stream_release(&stream);
    return status;
}

/* Reads one command, whose failure is only noted: the jobs are worth having even while slurmctld is
 * down. */
static void read_optional(struct ingest *ingest, struct calls *calls, const char *name,
                          struct call call)
{
    struct error error;
    PUSH(calls->list, call);
    if (read_calls(ingest, calls, name, &error)) {
        error.message[strcspn(error.message, "\n")] = '\0';
        provenance_note(&ingest->data->provenance, "Left out %s.", error.message);
    }
}

/* Returns the cluster's name, or "". */
static const char *fetch_site(struct ingest *ingest, struct calls *calls)
{
    struct site *site = &ingest->data->site;
    const struct site before = *site;
    read_optional(ingest, calls, "scontrol show config",
                  (struct call){{"scontrol", "show", "config"}});
    const char *cluster =
        site->rules.count > before.rules.count ? site->rules.items[before.rules.count].cluster : "";
    read_optional(ingest, calls, "scontrol show nodes",
                  (struct call){{"scontrol", "--all", "show", "nodes"}});
    read_optional(ingest, calls, "scontrol show partitions",
                  (struct call){{"scontrol", "--all", "show", "partitions"}});
    site_label_new(site, &before, cluster, clock_now());
    return cluster;
}

static const char *slurm_time(struct calls *calls, const char *prefix, double instant)
{
    return arena_format(&calls->texts, "%s%.19s", prefix, say_iso(instant).text);
}

static void add_sacct(struct calls *calls, const char *first, const char *second)
{
    PUSH(calls->list, (struct call){{"sacct", "-a", "-D", "-P", "--noconvert", "-o", SACCT_FIELDS,
                                     first, second}});
}

static int fetch_period(struct ingest *ingest, struct calls *calls, struct window window,
                        struct error *error)
{
    double slice_s = ceil(dataset_settings(ingest->data)->sacct_slice_hours * HOUR_S);
    for (size_t i = 0; window.from + (double)i * slice_s < window.to; i++) {
        double from = window.from + (double)i * slice_s;
        add_sacct(calls, slurm_time(calls, "--starttime=", from),
                  slurm_time(calls, "--endtime=", lesser(from + slice_s, window.to)));
    }
    return read_calls(ingest, calls, "sacct", error);
}

/* Fetches jobs by id. A query by time leaves out the steps that fall outside its window, and jobs
 * that are not eligible. */
static int fetch_ids(struct ingest *ingest, struct calls *calls, number_list *ids,
                     struct error *error)
{
    struct strbuf list = {0};
    size_t count = ids->count ? sort_values(ids->items, ids->count) : 0, listed = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && ids->items[i + 1] == ids->items[i])
            continue;
        strbuf_addf(&list, "%s%.0f", list.length ? "," : "--jobs=", ids->items[i]);
        if (++listed % IDS_PER_CALL == 0 || i + 1 == count) {
            add_sacct(calls, arena_text(&calls->texts, list.data, list.length), NULL);
            strbuf_cut(&list, 0);
        }
    }
    strbuf_release(&list);
    return read_calls(ingest, calls, "sacct, by job", error);
}

/* `stopped` is where the last fetch into the store stopped, or missing. */
static int choose_window(const struct ingest *ingest, bool for_store, double stopped, double now,
                         struct window *window, struct error *error)
{
    const struct context *context = ingest->data->context;
    const struct settings *settings = &context->settings;
    double margin_s = for_store ? 0 : settings->window_margin_days * DAY_S;
    if (window_parse(window, ingest->options->since, ingest->options->until, &context->zone, now,
                     error))
        return -1;
    double end = lesser(window->to, now);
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

static int fetch_history(struct ingest *ingest, struct calls *calls, struct window window,
                         const char *cluster, number_list *ids, struct error *error)
{
    size_t first = ingest->jobs.count;
    /* Stops formats_read from merging, which would move the new jobs from the list's end. */
    ingest->merged_count = SIZE_MAX / 4;
    if (fetch_period(ingest, calls, window, error))
        return -1;
    for (size_t i = first; i < ingest->jobs.count; i++) {
        const struct job *job = &ingest->jobs.items[i];
        if (job->start < window.from || job->end > window.to)
            PUSH(*ids, job->raw_id);
    }
    if (fetch_ids(ingest, calls, ids, error))
        return -1;
    read_optional(
        ingest, calls, "sacctmgr show event",
        (struct call){{"sacctmgr", "-P", "show", "event", slurm_time(calls, "start=", window.from),
                       slurm_time(calls, "end=", window.to),
                       "format=Cluster,NodeName,Start,End,State,Reason",
                       *cluster ? arena_format(&calls->texts, "clusters=%s", cluster) : NULL}});
    return 0;
}

int slurm_fetch(struct ingest *ingest, const char *store, struct error *error)
{
    struct calls calls = {0};
    struct window window;
    number_list ids = {0};
    /* To the end of this second. */
    double now = (double)time(NULL) + 1, stopped = MISSING;
    const char *cluster = fetch_site(ingest, &calls);
    int status = store ? store_find_unfinished(ingest, store, cluster, &stopped, &ids, error) : 0;
    if (!status && !(status = choose_window(ingest, store, stopped, now, &window, error))) {
        status = fetch_history(ingest, &calls, window, cluster, &ids, error);
        /* If this period leaves a gap, the next fetch resumes at the old point, and fills it. */
        ingest->fetched_cluster = cluster;
        ingest->fetched_until = window.from > stopped ? stopped : greater(stopped, window.to);
    }
    free(ids.items);
    free(calls.list.items);
    arena_release(&calls.texts);
    return status;
}
