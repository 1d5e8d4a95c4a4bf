/* Finding the records that belong to one job: they share a submit time, a cluster and an id.
 * Records are grouped by submit time, and each group is sorted by each kind of id in turn. */
#include "ingest/merge/merge.h"

#include "base/util/numbering.h"
#include "ingest/slurm/arrays.h"

/* Values of a record's `source`: GONE once it is merged into another, and MERGED once it has been
 * through merge_records. All MERGED records count as one file. */
#define GONE UINT32_MAX
#define MERGED (UINT32_MAX - 1)

/* Marks for the few records that need a further step. */
enum { MARK_PENDING_ARRAY = 1, MARK_REPEATED_HOUR = 2 };

/* What records are picked and sorted by, in the order in which merge_group uses them. */
enum sort_key { BY_RAW_ID, BY_ID, BY_CONTENT, BY_ARRAY_ID, BY_FINAL_ORDER };

struct merging {
    struct ingest *ingest;
    struct job *jobs;
    uint64_t *contents;     /* a hash of each record that has no id; made when one is met */
    bool has_pending_array; /* the current group has a row of pending array tasks */
    enum sort_key key;      /* of the current sort */
};

static bool has_key(const struct job *job, enum sort_key key)
{
    bool has_id = job->id && !(job->inexact & HAS(ID));
    if (key == BY_RAW_ID)
        return known(job->raw_id);
    if (key == BY_CONTENT)
        return !job_is_identified(job);
    return key == BY_FINAL_ORDER || (has_id && (key == BY_ID || known(job_array_id(job))));
}

/* Missing comes last. */
static int compare_numbers(double a, double b)
{
    return known(a) != known(b) ? known(b) - known(a) : (a > b) - (a < b);
}

static int compare_clusters(const struct dataset *data, const struct job *a, const struct job *b)
{
    return strcmp(dataset_name(data, a->cluster), dataset_name(data, b->cluster));
}

static double id_number(const struct job *job)
{
    return known(job->raw_id) || !job->id ? job->raw_id : (double)strtoll(job->id, NULL, 10);
}

static inline int compare_by(const struct merging *merging, enum sort_key key, const struct job *a,
                             const struct job *b)
{
    if (key == BY_RAW_ID)
        return compare_numbers(a->raw_id, b->raw_id);
    if (key == BY_ID || key == BY_ARRAY_ID)
        return strverscmp(a->id ? a->id : "", b->id ? b->id : "");
    if (key == BY_CONTENT) {
        uint64_t first = merging->contents[a - merging->jobs],
                 second = merging->contents[b - merging->jobs];
        return (first > second) - (first < second);
    }
    int order = known(a->submit) ? 0 : compare_numbers(a->start, b->start);
    order = order ? order : compare_numbers(id_number(a), id_number(b));
    order = order ? order : compare_by(merging, BY_ID, a, b);
    order = order ? order : compare_numbers(a->position, b->position);
    order = order ? order : compare_clusters(merging->ingest->data, a, b);
    return order || !merging->contents ? order : compare_by(merging, BY_CONTENT, a, b);
}

/* By the current key; then by cluster, attempt, file and row. */
static int compare_indices(const void *first, const void *second, void *context)
{
    const struct merging *merging = context;
    const struct job *a = &merging->jobs[*(const uint32_t *)first];
    const struct job *b = &merging->jobs[*(const uint32_t *)second];
    int order = compare_by(merging, merging->key, a, b);
    order = order ? order : compare_clusters(merging->ingest->data, b, a);
    order = order ? order : compare_numbers(a->start, b->start);
    order = order ? order : (a->source > b->source) - (a->source < b->source);
    return order ? order : compare_numbers(a->position, b->position);
}

static void absorb(struct merging *merging, struct job *job, struct job *other)
{
    merge_pair(job, other, &merging->ingest->data->names, &merging->ingest->steps);
    other->source = GONE;
}

static bool same_attempt(const struct job *a, const struct job *b)
{
    /* jobcomp gives all the parts of a resized job one submit time. */
    if (a->state == STATE_RESIZING && b->start > a->start && b->start >= a->end)
        return false;
    return (known(a->submit) && known(b->submit)) || !(a->start < b->start || a->start > b->start);
}

/* Merges a run of records with equal ids, sorted with any that name no cluster last. */
static void merge_identified(struct merging *merging, const uint32_t *run, size_t count)
{
    struct job *job = &merging->jobs[run[0]];
    bool one_cluster = true;
    for (size_t i = 1; i < count; i++) {
        struct job *other = &merging->jobs[run[i]];
        bool same_cluster = other->cluster == job->cluster || (!other->cluster && one_cluster);
        bool other_raw_id = job->raw_id < other->raw_id || job->raw_id > other->raw_id;
        one_cluster &= same_cluster;
        if (same_cluster && !other_raw_id && same_attempt(job, other))
            absorb(merging, job, other);
        else
            job = other;
    }
}

/* Merges a run of identical rows with no id, sorted by file. Within a file they are different jobs;
 * the nth of one file is the nth of another. */
static void merge_identical(struct merging *merging, const uint32_t *run, size_t count)
{
    ARRAY(struct job *) kept = {0};
    uint32_t source = GONE;
    for (size_t i = 0, nth = 0; i < count; i++, nth++) {
        struct job *job = &merging->jobs[run[i]];
        if (job->source != source)
            nth = 0;
        source = job->source;
        if (nth < kept.count)
            absorb(merging, kept.items[nth], job);
        else
            PUSH(kept, job);
    }
    free(kept.items);
}

/* Moves the remaining records that have the key to the front, sorted by it. Returns how many. */
static size_t pick_and_sort(struct merging *merging, uint32_t *group, size_t count,
                            enum sort_key key)
{
    size_t picked = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = group[i];
        if (merging->jobs[index].source != GONE && has_key(&merging->jobs[index], key)) {
            group[i] = group[picked];
            group[picked++] = index;
        }
    }
    merging->key = key;
    qsort_r(group, picked, sizeof(*group), compare_indices, merging);
    return picked;
}

static void merge_by(struct merging *merging, uint32_t *group, size_t count, enum sort_key key)
{
    count = pick_and_sort(merging, group, count, key);
    for (size_t from = 0, to; from < count; from = to) {
        for (to = from + 1; to < count && !compare_by(merging, key, &merging->jobs[group[from]],
                                                      &merging->jobs[group[to]]);)
            to++;
        if (to - from > 1)
            (key == BY_CONTENT ? merge_identical : merge_identified)(merging, group + from,
                                                                     to - from);
    }
}

/* Fields numbered after POSITION are left out, so that a row still matches its copy in a store that
 * was written before they existed. */
static uint64_t content_hash(const struct job *job, const struct names *names)
{
    uint64_t hash = 0;
    for (int field = 0; field < FIELD_POSITION; field++) {
        enum field_type type = job_fields[field].type;
        if (type == TYPE_NAME || type == TYPE_TEXT)
            hash = key_mix(hash ^ span_hash(span_of(job_text(job, field, names))), 0);
        else
            hash = key_mix(hash, job_number(job, field));
    }
    return hash;
}

static bool clusters_agree(name_id a, name_id b)
{
    return a == b || !a || !b;
}

static bool is_pending_array(const struct job *job)
{
    return job->state == STATE_PENDING && known(job->tasks) && job->id;
}

/* An old dump's row of pending tasks, such as 50_[1-800], may list tasks that now have rows of
 * their own. This subtracts them, and drops the row once its last task has one. `run` is the
 * records of its array. */
static void trim_array(struct merging *merging, struct job *pending, const uint32_t *run,
                       size_t count)
{
    struct span id = span_of(pending->id);
    struct array_tasks listed = array_tasks_of(id, MISSING);
    double left = listed.count, previous = MISSING;
    for (size_t i = 0; i < count; i++) {
        const struct job *other = &merging->jobs[run[i]];
        struct array_tasks others = array_tasks_of(span_of(other->id ? other->id : ""), MISSING);
        double task = or_else(job_array_index(other), others.last);
        if (is_pending_array(other) || !clusters_agree(other->cluster, pending->cluster) ||
            task == previous || !array_tasks_of(id, task).has)
            continue;
        left -= or_else(others.count, 1);
        previous = task;
        if (task == listed.last || left < 1) {
            pending->source = GONE;
            return;
        }
    }
    pending->tasks = (float)or_else(left, pending->tasks);
}

static void trim_arrays(struct merging *merging, uint32_t *group, size_t count)
{
    count = pick_and_sort(merging, group, count, BY_ARRAY_ID);
    for (size_t from = 0, to; from < count; from = to) {
        double array = job_array_id(&merging->jobs[group[from]]);
        for (to = from + 1; to < count && job_array_id(&merging->jobs[group[to]]) == array;)
            to++;
        for (size_t i = from; i < to; i++)
            if (is_pending_array(&merging->jobs[group[i]]))
                trim_array(merging, &merging->jobs[group[i]], group + from, to - from);
    }
}

static bool raw_ids_rise(const struct merging *merging, const uint32_t *group, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (!(merging->jobs[group[i - 1]].raw_id < merging->jobs[group[i]].raw_id))
            return false;
    return true;
}

/* Merges and sorts the records of one submit time. */
static void merge_group(struct merging *merging, uint32_t *group, size_t count)
{
    /* Records whose raw ids differ are different jobs, and need only be in order. */
    bool plain = known(merging->jobs[group[0]].submit) && !merging->has_pending_array;
    if (count == 1 || (plain && raw_ids_rise(merging, group, count)) ||
        (plain && pick_and_sort(merging, group, count, BY_RAW_ID) == count &&
         raw_ids_rise(merging, group, count)))
        return;
    for (size_t i = 0; i < count; i++) {
        if (job_is_identified(&merging->jobs[group[i]]))
            continue;
        if (!merging->contents)
            merging->contents = xcalloc(merging->ingest->jobs.count, sizeof(uint64_t));
        merging->contents[group[i]] =
            content_hash(&merging->jobs[group[i]], &merging->ingest->data->names);
    }
    merge_by(merging, group, count, BY_RAW_ID);
    merge_by(merging, group, count, BY_ID);
    if (merging->contents)
        merge_by(merging, group, count, BY_CONTENT);
    if (merging->has_pending_array)
        trim_arrays(merging, group, count);
    pick_and_sort(merging, group, count, BY_FINAL_ORDER);
}

/* Finds the latest job with an id, and from each job the one before it with the same id. */
struct id_index {
    struct numbering ids;
    ARRAY(uint32_t) latest; /* by the id's number */
    uint32_t *earlier;      /* by job */
};

static uint64_t id_key(const struct job *job)
{
    return job->id ? span_hash(span_of(job->id)) : key_mix(0, job->raw_id);
}

static struct id_index index_ids(const struct job *jobs, const uint32_t *order, size_t count,
                                 size_t limit)
{
    struct id_index index = {.earlier = xmalloc(limit, sizeof(uint32_t))};
    RESERVE(index.latest, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t at = order ? order[i] : (uint32_t)i;
        if (jobs[at].source == GONE)
            continue;
        uint32_t id = numbering_add(&index.ids, id_key(&jobs[at]));
        if (id == index.latest.count)
            PUSH(index.latest, NO_INDEX);
        index.earlier[at] = index.latest.items[id];
        index.latest.items[id] = at;
    }
    return index;
}

static uint32_t latest_with(const struct id_index *index, uint64_t key)
{
    uint32_t id = numbering_find(&index->ids, key);
    return id == NO_INDEX ? NO_INDEX : index->latest.items[id];
}

static void release_index(struct id_index *index)
{
    numbering_release(&index->ids);
    free(index->latest.items);
    free(index->earlier);
}

/* A record with no submit time joins the latest attempt with its id that it does not contradict. */
static void merge_undated(struct merging *merging, const uint32_t *order, size_t dated,
                          size_t count)
{
    struct id_index index = index_ids(merging->jobs, order, dated, count);
    for (size_t i = dated; i < count; i++) {
        struct job *job = &merging->jobs[order[i]];
        if (job->source == GONE || !job_is_identified(job))
            continue;
        uint32_t at = latest_with(&index, id_key(job));
        while (at != NO_INDEX && !(clusters_agree(job->cluster, merging->jobs[at].cluster) &&
                                   same_attempt(job, &merging->jobs[at])))
            at = index.earlier[at];
        if (at != NO_INDEX)
            absorb(merging, &merging->jobs[at], job);
    }
    release_index(&index);
}

static bool same_job(const struct job *a, const struct job *b)
{
    if (!clusters_agree(a->cluster, b->cluster))
        return false;
    if (known(a->raw_id) && known(b->raw_id))
        return a->raw_id == b->raw_id;
    return has_key(a, BY_ID) && has_key(b, BY_ID) && !strcmp(a->id, b->id);
}

/* A local time in the hour that repeats when summer time ends has two readings, so another record
 * of the job may have a submit time an hour away. The merged record goes where its submit time
 * sorts. */
static void merge_across_repeated_hour(struct merging *merging, struct job *job,
                                       const double *submits, const uint32_t *order, size_t dated)
{
    for (int sign = -1; sign <= 1 && job->source != GONE; sign += 2) {
        double own = job->submit, wanted = own + sign * HOUR_S;
        size_t at = 0;
        for (size_t end = dated; at < end;) {
            size_t middle = at + (end - at) / 2;
            if (submits[order[middle]] < wanted)
                at = middle + 1;
            else
                end = middle;
        }
        for (; at < dated && submits[order[at]] == wanted; at++) {
            struct job *other = &merging->jobs[order[at]];
            /* An attempt that was requeued is not the one that followed it. */
            if (other->source == GONE || !same_job(job, other) ||
                (job_is_over(job) && job_is_over(other) && job->state != other->state))
                continue;
            uint32_t source = job->source;
            absorb(merging, job, other);
            if (job->submit != own) {
                *other = *job;
                other->source = source;
                job->source = GONE;
            }
            break;
        }
    }
}

/* Puts jobs[order[i]] at i, one cycle at a time: a copy would double the peak memory. */
static void permute(struct job *jobs, uint32_t *order, size_t count)
{
    for (uint32_t start = 0; start < count; start++) {
        if (order[start] == start)
            continue;
        struct job held = jobs[start];
        uint32_t to = start;
        for (uint32_t from; (from = order[to]) != start; to = from) {
            jobs[to] = jobs[from];
            order[to] = to;
        }
        jobs[to] = held;
        order[to] = to;
    }
}

void merge_records(struct ingest *ingest)
{
    struct merging merging = {.ingest = ingest, .jobs = ingest->jobs.items};
    size_t count = ingest->jobs.count, dated = 0, kept = 0;
    double *submits = xmalloc(count, sizeof(*submits));
    uint8_t *marks = xmalloc(count, sizeof(*marks));
#pragma omp parallel for num_threads(ingest->data->context->threads) reduction(+ : dated)
    for (size_t i = 0; i < count; i++) {
        const struct job *job = &merging.jobs[i];
        submits[i] = job->submit;
        marks[i] = (is_pending_array(job) ? MARK_PENDING_ARRAY : 0) |
                   (job->inexact & HAS(SUBMIT) ? MARK_REPEATED_HOUR : 0);
        dated += known(submits[i]);
    }
    uint32_t *order = order_by(submits, count);
    for (size_t from = 0, to; from < count; from = to) {
        merging.has_pending_array = false;
        for (to = from; to < count && !compare_numbers(submits[order[from]], submits[order[to]]);)
            merging.has_pending_array |= marks[order[to++]] & MARK_PENDING_ARRAY;
        merge_group(&merging, order + from, to - from);
    }
    for (size_t i = 0; i < dated; i++)
        if (marks[order[i]] & MARK_REPEATED_HOUR)
            merge_across_repeated_hour(&merging, &merging.jobs[order[i]], submits, order, dated);
    if (dated && dated < count)
        merge_undated(&merging, order, dated, count);
    permute(merging.jobs, order, count);
    for (size_t i = 0; i < count; i++) {
        if (merging.jobs[i].source == GONE)
            continue;
        if (kept != i)
            merging.jobs[kept] = merging.jobs[i];
        merging.jobs[kept++].source = MERGED;
    }
    ingest->data->provenance.repeats += count - kept;
    ingest->merged_count = ingest->jobs.count = kept;
    free(merging.contents);
    free(order);
    free(submits);
    free(marks);
}

/* The job's attempt that was last submitted before the step started, or NO_INDEX. */
static uint32_t owner_of(const struct orphan_step *orphan, const struct job *jobs,
                         const struct id_index *index)
{
    double raw_id;
    uint32_t at = latest_with(index, span_hash(span_of(orphan->job_id)));
    if (at == NO_INDEX && span_number(span_of(orphan->job_id), &raw_id))
        at = latest_with(index, key_mix(0, raw_id));
    while (at != NO_INDEX && (jobs[at].submit > orphan->start || !job_ran(&jobs[at]) ||
                              !clusters_agree(jobs[at].cluster, orphan->cluster)))
        at = index->earlier[at];
    return at;
}

void merge_orphans(struct ingest *ingest)
{
    size_t count = ingest->orphans.count;
    if (!count)
        return;
    struct job *jobs = ingest->jobs.items;
    struct id_index index = index_ids(jobs, NULL, ingest->jobs.count, ingest->jobs.count);
    double *owners = xmalloc(count, sizeof(*owners));
    for (size_t i = 0; i < count; i++)
        owners[i] = owner_of(&ingest->orphans.items[i], jobs, &index);
    uint32_t *order = order_by(owners, count);
    ARRAY(struct step) steps = {0};
    for (size_t i = 0; i < count; i++) {
        const struct orphan_step *orphan = &ingest->orphans.items[order[i]];
        uint32_t owner = (uint32_t)owners[order[i]];
        if (owner == NO_INDEX) {
            ingest->data->provenance.sources.items[orphan->source].step_rows--;
            ingest_fault(ingest, orphan->source, orphan->line, FAULT_REJECTED,
                         span_of(orphan->job_id), "a step whose job has no row");
            continue;
        }
        if (orphan->step.id == STEP_INTERACTIVE)
            jobs[owner].interactive = 1;
        PUSH(steps, orphan->step);
        if (i + 1 == count || owners[order[i + 1]] != owner) {
            merge_steps(&jobs[owner], steps.items, steps.count, &ingest->steps);
            steps.count = 0;
        }
    }
    ingest->orphans.count = 0;
    free(steps.items);
    free(order);
    free(owners);
    release_index(&index);
}
