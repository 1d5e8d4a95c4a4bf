/* A dataset is all the jobs and site descriptions that were read, merged and sorted; a selection is
 * some of its jobs and a window of time. Analyses never change a dataset, so any number of threads
 * may share one. */
#ifndef BASE_DATA_DATASET_H
#define BASE_DATA_DATASET_H

#include "base/data/context.h"
#include "base/data/job.h"
#include "base/data/provenance.h"
#include "base/data/site.h"
#include "base/text/say.h"

struct dataset {
    const struct context *context;
    struct job *jobs; /* by submit time, then id */
    size_t count;
    struct names names; /* sorted, so comparing ids compares their texts */
    struct site site;
    /* Clusters that are in the log, perhaps only by federated jobs that ran elsewhere. */
    struct names sibling_clusters;
    struct provenance provenance;
    uint64_t fields;    /* the fields that at least one job has */
    double first, last; /* the log covers [first, last); missing if it has no times */
    /* The part of that period in which the log has every job, and so shows how full the machine
     * was. It leaves out a start that holds only long jobs, and an end that lacks them. */
    double complete_from, complete_to;
    bool has_pauses; /* some job has */
    bool anonymous;  /* users, accounts and job names are pseudonyms */
    uint64_t pseudonym_key[2];
    struct arena texts; /* owns the jobs' texts and pauses */
    struct memo *memo;  /* the cache of dataset_derived */
};

void dataset_init(struct dataset *data, const struct context *context);
void dataset_release(struct dataset *data);

static inline const char *dataset_name(const struct dataset *data, name_id id)
{
    return names_text(&data->names, id);
}

static inline const struct settings *dataset_settings(const struct dataset *data)
{
    return &data->context->settings;
}

static inline bool dataset_has(const struct dataset *data, uint64_t fields)
{
    return (data->fields & fields) == fields;
}

/* Translates a name from the command line or the site file for comparing with the dataset's: it is
 * returned unchanged, or under --anonymous as its pseudonym, which is written to `room`. */
const char *dataset_alias(const struct dataset *data, enum field field, const char *name,
                          struct words *room);
/* Appends a comma list of names, each translated by dataset_alias. */
void dataset_alias_list(const struct dataset *data, enum field field, const char *list,
                        struct strbuf *out);
/* Whether the name `id` is in a comma list of real names. The wildcards * and ? match real names
 * only without --anonymous. */
bool dataset_name_listed(const struct dataset *data, enum field field, name_id id,
                         const char *list);

/* How to compute something from a whole dataset, for dataset_derived to cache. */
struct derivation {
    void *(*compute)(const struct dataset *data, const void *argument);
    void (*free)(void *result);
};

/* The result of `derivation`, computed on first use and kept as long as the dataset. If it depends
 * on `argument`, give each distinct argument its own `key`; otherwise pass 0 and null. Thread-safe:
 * a thread waits only for the result that it asks for. */
const void *dataset_derived(const struct dataset *data, const struct derivation *derivation,
                            uint64_t key, const void *argument);

/* Some of a dataset's jobs, and a window. Queues and node sharing are still worked out from all the
 * jobs. */
struct selection {
    const struct dataset *data;
    const uint32_t *jobs; /* rising indices */
    size_t count;
    double from, to; /* half open; missing if the log has no times */
};

/* For EACH_JOB. Jobs are large and a group's are far apart, so it prefetches later ones. */
static inline const struct job *selection_job(const struct selection *selection,
                                              const struct job *all, size_t at)
{
    enum { AHEAD = 8, LINE_BYTES = 64 };
    for (size_t byte = 0; at + AHEAD < selection->count && byte < sizeof(*all); byte += LINE_BYTES)
        __builtin_prefetch((const char *)&all[selection->jobs[at + AHEAD]] + byte);
    return &all[selection->jobs[at]];
}

/* A loop in which `job` points at each selected job in turn. */
#define EACH_JOB(job, selection)                                                               \
    for (const struct job *job, *job##_all = (selection)->data->jobs, *job##_once = job##_all; \
         job##_once; job##_once = NULL)                                                        \
        for (size_t job##_at = 0; job##_at < (selection)->count &&                             \
                                  (job = selection_job(selection, job##_all, job##_at), true); \
             job##_at++)

/* A job's index, for arrays that run parallel to `jobs`. */
static inline size_t job_index(const struct dataset *data, const struct job *job)
{
    return (size_t)(job - data->jobs);
}

static inline bool selection_holds(const struct selection *selection, double time)
{
    return time_within(time, selection->from, selection->to);
}

/* The part, 0 to 1, of a job's run that falls in the window. */
static inline double selection_part(const struct selection *selection, const struct job *job)
{
    return job_part_within(job, selection->from, selection->to);
}

/* The same with its suspensions, in which it keeps its memory and GPUs. */
static inline double selection_held_part(const struct selection *selection, const struct job *job)
{
    return job_held_part_within(job, selection->from, selection->to);
}

/* Whether the job ran at some time in the window, or is booked to it. */
static inline bool selection_saw_run(const struct selection *selection, const struct job *job)
{
    return job_ran(job) &&
           (selection_part(selection, job) > 0 || selection_holds(selection, job_booked_end(job)));
}

/* For each of the dataset's jobs, whether it is selected; for the caller to free. */
bool *selection_mask(const struct selection *selection);
/* A hash of its jobs and window, as a key for dataset_derived. */
uint64_t selection_key(const struct selection *selection);

#endif
