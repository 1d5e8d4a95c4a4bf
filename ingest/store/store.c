#include "ingest/store/store.h"

#include "base/text/template.h"
#include "base/util/numbering.h"
#include "ingest/merge/finalize.h"
#include "ingest/merge/merge.h"
#include "ingest/store/records.h"
#include "ingest/store/site.h"

#include <sys/stat.h>

/* As in schema.sql: a job that lived longer than this is in an index. */
#define LONG_LIFE_S (7 * DAY_S)
/* What is needed to place any job in time, to find the log's steady period, and to notice that a
 * job is there twice. */
#define TIME_FIELDS                                                                   \
    (HAS(SUBMIT) | HAS(ELIGIBLE) | HAS(START) | HAS(END) | HAS(WAIT) | HAS(ELAPSED) | \
     HAS(SUSPENDED) | HAS(STATE) | HAS(RAN) | HAS(RAW_ID) | HAS(CPUS) | HAS(CPUS_REQ))

enum { ROWS_PER_COMMIT = 2048 };

static struct store_summary read_summary(struct database *database)
{
    struct store_summary summary = {.last = MISSING};
    sqlite3_stmt *statement = database_prepare(database, QUERIES, "summary", NULL);
    if (database_step(database, statement))
        summary =
            (struct store_summary){(size_t)sqlite3_column_int64(statement, 0),
                                   column_number(statement, 1), sqlite3_column_int64(statement, 2)};
    sqlite3_finalize(statement);
    return summary;
}

static void open_for(struct database *database, const struct ingest *ingest, const char *path,
                     bool writing, struct error *error)
{
    double patience_s = dataset_settings(ingest->data)->store_patience_s;
    database_open(database, path, writing, or_else(patience_s, 0), error);
}

int store_summarise(const char *path, struct store_summary *summary, struct error *error)
{
    struct database database;
    database_open(&database, path, false, MINUTE_S, error);
    *summary = read_summary(&database);
    return database_close(&database);
}

int store_raise_last(const struct ingest *ingest, const char *path, double *last,
                     struct error *error)
{
    struct database database;
    open_for(&database, ingest, path, false, error);
    *last = greater(*last, read_summary(&database).last);
    return database_close(&database);
}

static double ask_about(struct database *database, const char *query, const char *cluster,
                        id_list *all)
{
    double answer = MISSING;
    sqlite3_stmt *statement = database_prepare(database, QUERIES, query, NULL);
    if (statement)
        sqlite3_bind_text(statement, 1, cluster, -1, SQLITE_STATIC);
    while (database_step(database, statement)) {
        answer = column_number(statement, 0);
        if (all)
            PUSH(*all, answer);
    }
    sqlite3_finalize(statement);
    return answer;
}

int store_find_unfinished(const struct ingest *ingest, const char *path, const char *cluster,
                          double *stopped, id_list *live, struct error *error)
{
    struct database database;
    struct stat about;
    *stopped = MISSING;
    if (stat(path, &about) || !about.st_size)
        return 0;
    open_for(&database, ingest, path, true, error);
    *stopped = ask_about(&database, "asked_until", cluster, NULL);
    if (!known(*stopped))
        *stopped = ask_about(&database, "cluster_last_time", cluster, NULL);
    ask_about(&database, "live_ids", cluster, live);
    return database_close(&database);
}

/* Reads rows from the store into the ingest. */
struct loader {
    struct database *database;
    uint64_t fields;
    struct input input;
    struct batch batch;
    sqlite3_stmt *range, *survivors;
    size_t expected; /* rows, for progress; 0 if unknown */
};

static void loader_init(struct loader *loader, struct database *database, struct ingest *ingest,
                        uint64_t fields)
{
    char *columns = record_columns(fields, false);
    *loader = (struct loader){.database = database, .fields = fields};
    loader->input = (struct input){.ingest = ingest, .name = database->path};
    loader->input.source = ingest_add_source(ingest, database->path, STORE_FORMAT);
    batch_init(&loader->batch, &loader->input);
    loader->range = database_prepare(database, QUERIES, "select_range", VALUES("columns", columns));
    loader->survivors =
        database_prepare(database, QUERIES, "select_survivors", VALUES("columns", columns));
    free(columns);
}

static void loader_release(struct loader *loader)
{
    sqlite3_finalize(loader->range);
    sqlite3_finalize(loader->survivors);
    batch_release(&loader->batch);
}

static void bind_pair(struct database *database, sqlite3_stmt *statement, int64_t first,
                      int64_t second)
{
    if (database->failed)
        return;
    sqlite3_bind_int64(statement, 1, first);
    sqlite3_bind_int64(statement, 2, second);
}

static void load_rows(struct loader *loader, sqlite3_stmt *statement, int64_t first, int64_t second)
{
    struct ingest *ingest = loader->input.ingest;
    bind_pair(loader->database, statement, first, second);
    for (bool more = true; more;) {
        while (loader->batch.jobs.count < ROWS_PER_COMMIT &&
               (more = database_step(loader->database, statement)))
            record_read(statement, loader->fields, &loader->batch);
        batch_commit(&loader->batch, loader->database->error);
        context_progress(ingest->data->context, loader->input.name,
                         ratio((double)ingest->jobs.count, (double)loader->expected));
    }
}

static void note_rejected(struct database *database, struct ingest *ingest)
{
    sqlite3_stmt *statement = database_prepare(database, QUERIES, "rejected_rows", NULL);
    if (database_step(database, statement) && column_number(statement, 0) > 0)
        provenance_note(
            &ingest->data->provenance,
            "Ingests into the store rejected %s; its table `sources` says from which files.",
            say_counted(column_number(statement, 0), "row").text);
    sqlite3_finalize(statement);
}

static void read_formats(struct database *database, struct provenance *provenance)
{
    sqlite3_stmt *statement = database_prepare(database, QUERIES, "job_formats", NULL);
    while (database_step(database, statement)) {
        const char *format = (const char *)sqlite3_column_text(statement, 0);
        if (format && strcmp(format, STORE_FORMAT) != 0)
            PUSH(provenance->stored_formats, arena_format(&provenance->texts, "%s", format));
    }
    sqlite3_finalize(statement);
}

int store_load(struct ingest *ingest, const char *path, struct window period, uint64_t fields,
               struct error *error)
{
    struct database database;
    struct loader loader;
    open_for(&database, ingest, path, false, error);
    loader_init(&loader, &database, ingest, fields | TIME_FIELDS);
    int64_t from = record_first_key(or_else(period.from - LONG_LIFE_S, 0));
    if (known(period.from))
        load_rows(&loader, loader.survivors, from, (int64_t)period.from);
    else if (!known(period.to))
        loader.expected = read_summary(&database).jobs;
    load_rows(&loader, loader.range, from,
              record_first_key(or_else(ceil(period.to), LAST_INSTANT)));
    load_rows(&loader, loader.range, record_first_key(MISSING), INT64_MAX);
    loader_release(&loader);
    store_load_site(&database, &ingest->data->site, period);
    note_rejected(&database, ingest);
    read_formats(&database, &ingest->data->provenance);
    return database_close(&database);
}

static void move_out(struct loader *loader, sqlite3_stmt *deletion, int64_t from, int64_t to)
{
    load_rows(loader, loader->range, from, to);
    bind_pair(loader->database, deletion, from, to);
    database_step(loader->database, deletion);
}

/* Pushes the submit times of the stored jobs whose id a orphan step or an undated record has. */
static void find_same_ids(struct database *database, const struct ingest *ingest, id_list *submits)
{
    struct numbering ids = {0};
    for (size_t i = 0; i < ingest->orphans.count; i++)
        numbering_add(&ids, strtoull(ingest->orphans.items[i].job_id, NULL, 10));
    for (size_t i = ingest->jobs.count; i-- && !known(ingest->jobs.items[i].submit);) {
        const struct job *job = &ingest->jobs.items[i];
        if (job_is_identified(job))
            numbering_add(&ids, job->id ? strtoull(job->id, NULL, 10) : (uint64_t)job->raw_id);
    }
    sqlite3_stmt *all = ids.count ? database_prepare(database, QUERIES, "all_ids", NULL) : NULL;
    while (all && database_step(database, all))
        if (numbering_find(&ids, (uint64_t)sqlite3_column_int64(all, 1)) != NO_INDEX ||
            numbering_find(&ids, (uint64_t)sqlite3_column_int64(all, 2)) != NO_INDEX)
            PUSH(*submits, column_number(all, 0));
    sqlite3_finalize(all);
    numbering_release(&ids);
}

/* Moves into the ingest every stored job that a new record could be of: those submitted within an
 * hour of one, which allows for a change of the clocks; those with no submit time; and those with
 * the id of a new record or step that has none. */
static void take_out_candidates(struct database *database, struct ingest *ingest)
{
    struct loader loader;
    id_list submits = {0};
    RESERVE(submits, ingest->jobs.count);
    for (size_t i = 0; i < ingest->jobs.count; i++)
        PUSH(submits, ingest->jobs.items[i].submit);
    find_same_ids(database, ingest, &submits);
    size_t count = sort_values(submits.items, submits.count);
    loader_init(&loader, database, ingest, EVERY_FIELD);
    sqlite3_stmt *deletion = database_prepare(database, QUERIES, "delete_range", NULL);
    for (size_t from = 0, to; from < count; from = to) {
        for (to = from + 1; to < count && submits.items[to] - submits.items[to - 1] < 2 * HOUR_S;)
            to++;
        move_out(&loader, deletion, record_first_key(submits.items[from] - HOUR_S),
                 record_first_key(submits.items[to - 1] + HOUR_S) + KEYS_PER_SECOND);
    }
    move_out(&loader, deletion, record_first_key(MISSING), INT64_MAX);
    sqlite3_finalize(deletion);
    loader_release(&loader);
    free(submits.items);
}

struct inserter {
    struct database *database;
    sqlite3_stmt *statement;
    int64_t key; /* the last one used */
    double last; /* the latest moment that a job told of */
};

static void insert_rows(struct inserter *inserter, const struct job *jobs,
                        const struct row_value *values, size_t count)
{
    for (size_t i = 0; i < count && !inserter->database->failed; i++, values += RECORD_VALUES) {
        int64_t first_key = record_first_key(jobs[i].submit);
        double last_time = record_last_time(&jobs[i]);
        inserter->key = first_key > inserter->key ? first_key : inserter->key + 1;
        inserter->last = greater(inserter->last, last_time);
        sqlite3_bind_int64(inserter->statement, 1, inserter->key);
        bind_number(inserter->statement, 2, job_is_over(&jobs[i]) ? ceil(last_time) : MISSING);
        record_bind(inserter->statement, 3, values, i ? values - RECORD_VALUES : NULL);
        database_step(inserter->database, inserter->statement);
    }
}

/* While one thread inserts a stretch of jobs, another prepares the next. Returns the latest moment
 * that they tell of. */
static double insert_jobs(struct database *database, const struct ingest *ingest)
{
    const struct context *context = ingest->data->context;
    char *columns = record_columns(EVERY_FIELD, false), *marks = record_columns(EVERY_FIELD, true);
    struct inserter inserter = {
        database,
        database_prepare(database, QUERIES, "insert", VALUES("columns", columns, "marks", marks)),
        -1, MISSING};
    size_t total = ingest->jobs.count;
#pragma omp parallel num_threads(context->threads > 1 ? 2 : 1)
    {
        struct row_value *values = xmalloc(ROWS_PER_COMMIT, RECORD_VALUES * sizeof(*values));
        struct strbuf scratch = {0};
#pragma omp for ordered schedule(static, 1)
        for (size_t from = 0; from < total; from += ROWS_PER_COMMIT) {
            const struct job *jobs = ingest->jobs.items + from;
            size_t count = total - from < ROWS_PER_COMMIT ? total - from : ROWS_PER_COMMIT;
            struct arena texts = {0};
            for (size_t i = 0; i < count; i++)
                record_prepare(values + i * RECORD_VALUES, &jobs[i], &ingest->data->names, &scratch,
                               &texts);
#pragma omp ordered
            insert_rows(&inserter, jobs, values, count);
            context_progress(context, database->path, (double)from / (double)total);
            arena_release(&texts);
        }
        strbuf_release(&scratch);
        free(values);
    }
    sqlite3_finalize(inserter.statement);
    free(columns);
    free(marks);
    return inserter.last;
}

static void record_ingest(struct database *database, const struct provenance *provenance,
                          size_t source_count, double added, double last)
{
    sqlite3_stmt *update = database_prepare(database, QUERIES, "update_summary", NULL);
    sqlite3_stmt *insert = database_prepare(database, QUERIES, "add_source", NULL);
    if (!database->failed) {
        bind_number(update, 1, added);
        bind_number(update, 2, last);
        database_step(database, update);
    }
    for (size_t i = 0; i < source_count && !database->failed; i++) {
        const struct source *source = &provenance->sources.items[i];
        const uint64_t counts[] = {source->bytes, source->job_rows, source->step_rows,
                                   source->rejected_rows};
        bind_text(insert, 1, source->name);
        bind_text(insert, 2, source->format);
        for (size_t k = 0; k < COUNT_OF(counts); k++)
            bind_number(insert, 3 + (int)k, (double)counts[k]);
        database_step(database, insert);
    }
    sqlite3_finalize(update);
    sqlite3_finalize(insert);
}

static void record_asking(struct database *database, const struct ingest *ingest)
{
    sqlite3_stmt *statement = database_prepare(database, QUERIES, "record_asking", NULL);
    if (statement) {
        sqlite3_bind_text(statement, 1, ingest->fetched_cluster, -1, SQLITE_STATIC);
        bind_number(statement, 2, ingest->fetched_until);
    }
    database_step(database, statement);
    sqlite3_finalize(statement);
}

int store_add(struct ingest *ingest, const char *path, size_t *added, size_t *total,
              struct error *error)
{
    struct database database;
    size_t source_count = ingest->data->provenance.sources.count, incoming = ingest->jobs.count;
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
    if (ingest->fetched_cluster)
        record_asking(&database, ingest);
    double last = greater(before.last, insert_jobs(&database, ingest));
    *total = before.jobs + ingest->jobs.count - taken_out;
    *added = *total > before.jobs ? *total - before.jobs : 0;
    record_ingest(&database, &ingest->data->provenance, source_count,
                  (double)*total - (double)before.jobs, last);
    return database_close(&database);
}
