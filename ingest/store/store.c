#include "ingest/store/store.h"

#include "base/util/numbering.h"
#include "ingest/merge/finalize.h"
#include "ingest/merge/merge.h"
#include "ingest/reconcile/reconcile.h"
#include "ingest/store/new_store.h"
#include "ingest/store/records.h"
#include "ingest/store/rules.h"
#include "ingest/store/site.h"

#include <assert.h>

/* As in schema.sql: a job that lived longer than this is in an index. */
#define LONG_LIFE_S (7 * DAY_S)
/* Always loaded, to place a job in time, and to check it against the others. */
#define TIME_FIELDS                                                                               \
    (HAS(SUBMIT) | HAS(ELIGIBLE) | HAS(START) | HAS(END) | HAS(WAIT) | HAS(ELAPSED) |             \
     HAS(SUSPENDED) | HAS(STATE) | HAS(RAN) | HAS(RAW_ID) | HAS(CPUS) | HAS(CPUS_REQ) | HAS(ID) | \
     HAS(TIMELIMIT))

enum { ROWS_PER_BATCH = 2048 };

static struct store_summary read_summary(struct database *database)
{
    sqlite3_stmt *row = database_prepare(database, "summary", NULL);
    if (!database_step(database, row))
        return (struct store_summary){.last = MISSING};
    return (struct store_summary){(size_t)sqlite3_column_int64(row, 0), sql_column_number(row, 1),
                                  sqlite3_column_int64(row, 2)};
}

static void open_for(struct database *database, const struct ingest *ingest, const char *path,
                     bool writing, struct error *error)
{
    database_open(database, path, writing, dataset_settings(ingest->data)->store_patience_s, error);
    if (writing)
        schema_migrate(database);
}

int store_summarise(const char *path, double timeout_s, struct store_summary *summary,
                    struct error *error)
{
    struct database database;
    database_open(&database, path, false, timeout_s, error);
    *summary = read_summary(&database);
    return database_close(&database);
}

int store_find_gaps(const struct ingest *ingest, const char *path, bool *gaps, struct error *error)
{
    struct database database;
    open_for(&database, ingest, path, false, error);
    struct store_summary summary = read_summary(&database);
    double first = database_number(&database, database_prepare(&database, "first_submit", NULL));
    double newest = MISSING, later = MISSING;
    /* Each job has three times, of which any one may be among the last. */
    sqlite3_stmt *latest =
        QUERY(&database, "latest_submits", sql_integer(record_first_key(MISSING)),
              sql_integer(3 * (int64_t)few_jobs(summary.jobs) + 1));
    *gaps = summary.last - first >= ABSURD_GAP_S;
    while (database_step(&database, latest)) {
        *gaps |= later - sql_column_number(latest, 0) >= DOUBTFUL_GAP_S;
        later = sql_column_number(latest, 0);
        newest = or_else(newest, later);
    }
    *gaps |= summary.last - newest >= WRONG_GAP_S ||
             database_number(&database, QUERY(&database, "late_overruns",
                                              sql_number(newest + DOUBTFUL_GAP_S))) > 0;
    return database_close(&database);
}

int store_find_resume_point(const struct ingest *ingest, const char *path, const char *cluster,
                            struct resume_point *point, struct error *error)
{
    struct database database;
    if (new_store_is_needed(path))
        return 0;
    open_for(&database, ingest, path, true, error);
    point->stopped =
        database_number(&database, QUERY(&database, "fetched_until", sql_text(cluster)));
    if (!known(point->stopped))
        point->stopped =
            database_number(&database, QUERY(&database, "cluster_last_time", sql_text(cluster)));
    point->usage_seen = database_number(
        &database, QUERY(&database, "last_snapshot", sql_text(cluster), sql_text("usage")));
    sqlite3_stmt *unfinished = QUERY(&database, "unfinished_ids", sql_text(cluster));
    while (database_step(&database, unfinished))
        PUSH(point->jobs, (struct wanted_job){sql_column_number(unfinished, 0),
                                              sql_column_number(unfinished, 1)});
    /* A migration must be committed with the jobs that are fetched, or not at all. */
    database_run(&database, QUERIES, "discard_changes", NULL);
    return database_close(&database);
}

/* Reads rows from the store into the ingest. */
struct loader {
    struct database *database;
    uint64_t fields;
    struct input input;
    struct batch batch;
    sqlite3_stmt *range, *long_lived;
    size_t expected; /* rows, for progress; 0 if unknown */
};

static void loader_init(struct loader *loader, struct database *database, struct ingest *ingest,
                        uint64_t fields)
{
    *loader = (struct loader){.database = database, .fields = fields};
    loader->input = (struct input){.ingest = ingest, .name = database->path};
    loader->input.source = ingest_add_source(ingest, database->path, STORE_FORMAT);
    batch_init(&loader->batch, &loader->input);
    struct store_table table = schema_of_records(fields, false);
    loader->range = schema_prepare(database, table, "select_range");
    loader->long_lived = schema_prepare(database, table, "select_long_lived");
}

static void load_rows(struct loader *loader, sqlite3_stmt *statement, int64_t first, int64_t second)
{
    struct ingest *ingest = loader->input.ingest;
    BIND(statement, sql_integer(first), sql_integer(second));
    for (bool more = true; more;) {
        while (loader->batch.jobs.count < ROWS_PER_BATCH &&
               (more = database_step(loader->database, statement)))
            record_read(statement, loader->fields, &loader->batch);
        batch_commit(&loader->batch, loader->database->error);
        context_progress(ingest->data->context, loader->input.name,
                         ratio((double)ingest->jobs.count, (double)loader->expected));
    }
}

/* What the table `sources` says of earlier ingests. */
static void load_provenance(struct database *database, struct provenance *provenance)
{
    double rejected = database_number(database, database_prepare(database, "rejected_rows", NULL));
    if (rejected > 0)
        provenance_note(
            provenance,
            "Ingests into the store rejected %s; its table `sources` says from which files.",
            say_counted(rejected, "row").text);
    provenance->last_ingest =
        greater(provenance->last_ingest,
                database_number(database, database_prepare(database, "last_ingest", NULL)));
    sqlite3_stmt *formats = QUERY(database, "job_formats", sql_text(STORE_FORMAT));
    while (database_step(database, formats))
        PUSH(provenance->job_formats,
             arena_format(&provenance->texts, "%s", sql_column_text(formats, 0)));
}

int store_submit_before(const struct ingest *ingest, const char *path, double time, size_t count,
                        double *submit, struct error *error)
{
    struct database database;
    open_for(&database, ingest, path, false, error);
    *submit = database_number(&database,
                              QUERY(&database, "submit_before", sql_integer(record_first_key(time)),
                                    sql_integer((int64_t)count - 1)));
    return database_close(&database);
}

int store_find_job(const struct ingest *ingest, const char *path, job_list *found, double *first,
                   struct error *error)
{
    struct database database;
    open_for(&database, ingest, path, false, error);
    *first = lesser(*first,
                    database_number(&database, database_prepare(&database, "first_submit", NULL)));
    sqlite3_stmt *rows =
        QUERY(&database, "lives_by_id", sql_integer((int64_t)ingest->options->job.number));
    while (database_step(&database, rows)) {
        struct job job = job_blank;
        job.id = sql_column_text(rows, 0);
        job.raw_id = sql_column_number(rows, 1);
        job.submit = sql_column_number(rows, 2);
        job.end = sql_column_number(rows, 3);
        job.state = known(job.end) ? STATE_UNKNOWN : STATE_PENDING;
        if (!job_id_names(ingest->options->job, &job))
            continue;
        job.id = NULL;
        PUSH(*found, job);
    }
    return database_close(&database);
}

int store_load(struct ingest *ingest, const char *path, struct window period, bool alone,
               struct error *error)
{
    struct database database;
    struct loader loader;
    open_for(&database, ingest, path, false, error);
    /* A merge needs every field. A store that is the only source needs none, so fewer will do. */
    loader_init(&loader, &database, ingest,
                alone ? ingest->options->fields | TIME_FIELDS : EVERY_FIELD);
    int64_t from = record_first_key(or_else(period.from - LONG_LIFE_S, 0));
    if (known(period.from))
        load_rows(&loader, loader.long_lived, from, (int64_t)period.from);
    else if (!known(period.to))
        loader.expected = read_summary(&database).jobs;
    if (alone && known(period.from)) {
        sqlite3_stmt *alive =
            schema_prepare(&database, schema_of_records(loader.fields, false), "select_alive");
        int64_t to = record_first_key(period.from);
        load_rows(&loader, alive, from, to);
        from = to;
    }
    load_rows(&loader, loader.range, from,
              record_first_key(or_else(ceil(period.to), LAST_INSTANT)));
    load_rows(&loader, loader.range, record_first_key(MISSING), INT64_MAX);
    batch_release(&loader.batch);
    store_load_site(&database, &ingest->data->site, period, loader.fields & HAS(ENERGY));
    store_load_rules(&database, &ingest->data->site);
    load_provenance(&database, &ingest->data->provenance);
    return database_close(&database);
}

/* Loads the rows with keys in [from, to), and deletes them from the store. */
static void move_out(struct loader *loader, sqlite3_stmt *deletion, int64_t from, int64_t to)
{
    load_rows(loader, loader->range, from, to);
    database_step(loader->database, BIND(deletion, sql_integer(from), sql_integer(to)));
}

/* An orphan step or a record with no submit time can be matched only by its id. This adds the
 * submit times of the stored jobs that have such an id. */
static void find_same_ids(struct database *database, const struct ingest *ingest,
                          number_list *submits)
{
    struct numbering ids = {0};
    EACH (orphan, ingest->orphans)
        numbering_add(&ids, strtoull(orphan->job_id, NULL, 10));
    for (size_t i = ingest->jobs.count; i-- && !known(ingest->jobs.items[i].submit);) {
        const struct job *job = &ingest->jobs.items[i];
        if (job_is_identified(job))
            numbering_add(&ids, job->id ? strtoull(job->id, NULL, 10) : (uint64_t)job->raw_id);
    }
    sqlite3_stmt *all = ids.count ? database_prepare(database, "all_ids", NULL) : NULL;
    while (all && database_step(database, all))
        if (numbering_find(&ids, (uint64_t)sqlite3_column_int64(all, 1)) != NO_INDEX ||
            numbering_find(&ids, (uint64_t)sqlite3_column_int64(all, 2)) != NO_INDEX)
            PUSH(*submits, sql_column_number(all, 0));
    numbering_release(&ids);
}

/* Moves into the ingest every stored job that a new record could merge with: those submitted within
 * an hour of one, which allows for a change of the clocks; those with no submit time; and those
 * that find_same_ids finds. They are inserted again after the merge. */
static void take_out_candidates(struct database *database, struct ingest *ingest)
{
    struct loader loader;
    number_list submits = {0};
    RESERVE(submits, ingest->jobs.count);
    EACH (job, ingest->jobs)
        PUSH(submits, job->submit);
    find_same_ids(database, ingest, &submits);
    size_t count = sort_values(submits.items, submits.count);
    loader_init(&loader, database, ingest, EVERY_FIELD);
    sqlite3_stmt *deletion = database_prepare(database, "delete_range", NULL);
    for (size_t from = 0, to; from < count; from = to) {
        for (to = from + 1; to < count && submits.items[to] - submits.items[to - 1] < 2 * HOUR_S;)
            to++;
        move_out(&loader, deletion, record_first_key(submits.items[from] - HOUR_S),
                 record_first_key(submits.items[to - 1] + HOUR_S) + KEYS_PER_SECOND);
    }
    move_out(&loader, deletion, record_first_key(MISSING), INT64_MAX);
    batch_release(&loader.batch);
    free(submits.items);
}

/* While one thread inserts a run of jobs, another prepares the next. */
static void insert_jobs(struct database *database, const struct ingest *ingest)
{
    const struct context *context = ingest->data->context;
    sqlite3_stmt *insert = schema_prepare(database, schema_of_records(EVERY_FIELD, true), "insert");
    size_t total = ingest->jobs.count;
    int64_t key = -1;
#pragma omp parallel num_threads(context->threads > 1 ? 2 : 1)
    {
        struct sql_value(*rows)[RECORD_VALUES] = xmalloc(ROWS_PER_BATCH, sizeof(*rows));
        struct strbuf scratch = {0};
#pragma omp for ordered schedule(static, 1)
        for (size_t from = 0; from < total; from += ROWS_PER_BATCH) {
            const struct job *jobs = ingest->jobs.items + from;
            size_t count = total - from < ROWS_PER_BATCH ? total - from : ROWS_PER_BATCH;
            struct arena texts = {0};
            for (size_t i = 0; i < count; i++)
                record_prepare(rows[i], &jobs[i], &ingest->data->names, &scratch, &texts);
#pragma omp ordered
            for (size_t i = 0; i < count && !database->failed; i++) {
                key = rows[i][0].integer > key ? rows[i][0].integer : key + 1;
                rows[i][0].integer = key;
                database_step(database,
                              sql_bind(insert, rows[i], RECORD_VALUES, i ? rows[i - 1] : NULL));
            }
            context_progress(context, database->path, (double)from / (double)total);
            arena_release(&texts);
        }
        strbuf_release(&scratch);
        free(rows);
    }
}

static void add_sources(struct database *database, const struct source *sources, size_t count)
{
    sqlite3_stmt *insert = database_prepare(database, "add_source", NULL);
    for (size_t i = 0; i < count; i++)
        database_step(database,
                      BIND(insert, sql_text(sources[i].name), sql_text(sources[i].format),
                           sql_integer(sources[i].bytes), sql_integer(sources[i].job_rows),
                           sql_integer(sources[i].step_rows),
                           sql_integer(sources[i].rejected_rows)));
}

int store_add(struct ingest *ingest, const char *path, size_t *added, size_t *total,
              struct error *error)
{
    struct database database;
    size_t source_count = ingest->data->provenance.sources.count, incoming = ingest->jobs.count;
    /* Stored jobs are taken out and written again, so a field that went unread would be lost. */
    assert(ingest->options->fields == EVERY_FIELD);
    open_for(&database, ingest, path, true, error);
    struct store_summary before = read_summary(&database);
    if (before.jobs)
        take_out_candidates(&database, ingest);
    size_t taken_out = ingest->jobs.count - incoming;
    if (taken_out)
        merge_records(ingest);
    merge_orphans(ingest);
    if (!database.failed && ingest_check(ingest, error))
        database.failed = true;
    store_add_site(&database, &ingest->data->site);
    store_add_rules(&database, &ingest->data->site, ingest->undated, &ingest->data->provenance);
    if (ingest->reservations_from)
        store_drop_cancelled_reservations(&database, &ingest->data->site, ingest->fetched_cluster,
                                          ingest->reservations_from);
    if (ingest->fetched_cluster)
        database_step(&database, QUERY(&database, "record_fetch", sql_text(ingest->fetched_cluster),
                                       sql_number(ingest->fetched_until)));
    insert_jobs(&database, ingest);
    *total = before.jobs + ingest->jobs.count - taken_out;
    *added = *total > before.jobs ? *total - before.jobs : 0;
    double last = greater(before.last, records_last_time(ingest));
    database_step(&database,
                  QUERY(&database, "update_summary", sql_integer(*total), sql_number(last)));
    add_sources(&database, ingest->data->provenance.sources.items, source_count);
    return database_close(&database);
}
