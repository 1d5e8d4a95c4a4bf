/* Finding a job's records, and putting its story together. */
#include "base/text/text.h"
#include "ingest/slurm/job_id.h"
#include "model/energy/energy.h"
#include "report/job/teller.h"

void tell(struct teller *teller, const char *item, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    table_text(teller->facts, teller->section);
    table_textf(teller->facts, "%s", item);
    table_text(teller->facts, arena_vformat(&teller->facts->texts, format, arguments));
    va_end(arguments);
}

void tell_text(struct teller *teller, const char *item, struct strbuf *text)
{
    if (text->length)
        tell(teller, item, "%s", text->data);
    strbuf_release(text);
}

/* A requeue is a new submission at about the time when the last attempt ended. Any other record
 * with the id is another job's. */
static size_t count_jobs(const struct selection *records)
{
    struct numbering owners = {0};
    double *last_seen = xcalloc(records->count, sizeof(*last_seen));
    size_t count = 0;
    EACH_JOB (job, records) {
        uint32_t unseen = owners.count,
                 at = numbering_add(&owners, key_pair(job->cluster, job->user));
        count += at == unseen || job->submit > last_seen[at] + HOUR_S;
        last_seen[at] = greater(last_seen[at], job_last_seen(job));
    }
    numbering_release(&owners);
    free(last_seen);
    return count;
}

static void find_latest(struct teller *teller)
{
    struct numbering ids = {0};
    uint32_t *latest = xmalloc(teller->records.count, sizeof(*latest));
    EACH_JOB (job, &teller->records)
        latest[numbering_add(&ids, job->id ? span_hash(span_of(job->id)) : 0)] =
            (uint32_t)job_index(teller->data, job);
    teller->latest = teller->records;
    teller->latest.jobs = latest;
    teller->latest.count = ids.count;
    bool *is_latest = selection_mask(&teller->latest);
    teller->latest = teller->records;
    KEEP_JOBS(&teller->latest, job, is_latest[job_index(teller->data, job)]);
    teller->first = teller->last = &teller->data->jobs[teller->records.jobs[0]];
    EACH_JOB (job, &teller->latest) {
        teller->first = teller->tasks > 0 ? teller->first : job;
        teller->last = job;
        teller->tasks += or_else(job->tasks, 1);
    }
    numbering_release(&ids);
    free(is_latest);
    free(latest);
}

static bool is_alike(const struct job *a, const struct job *b)
{
    return job_family(a) == job_family(b) && a->cluster == b->cluster && a->user == b->user &&
           !(fabs(or_else(a->cpus_req, a->cpus) - or_else(b->cpus_req, b->cpus)) > 0) &&
           !(fabsf(a->gpus - b->gpus) > 0) &&
           !(fabs(or_else(a->nodes_req, a->nodes) - or_else(b->nodes_req, b->nodes)) > 0);
}

static void find_like(struct teller *teller)
{
    const struct dataset *data = teller->data;
    bool *own = selection_mask(&teller->records);
    uint32_t *like = xmalloc(data->count, sizeof(*like));
    teller->like = (struct selection){data, like, 0, MISSING, MISSING};
    for (uint32_t i = 0; i < data->count; i++)
        if (!own[i] && job_ran(&data->jobs[i]) && job_is_over(&data->jobs[i]) &&
            is_alike(&data->jobs[i], teller->first))
            like[teller->like.count++] = i;
    free(own);
}

static void add_named(struct strbuf *out, const char *before, const char *name)
{
    if (*name)
        strbuf_addf(out, "%s%s", before, name);
}

static void write_outcome(const struct teller *teller, struct strbuf *out)
{
    const struct job *last = teller->last;
    double by_state[STATE_COUNT] = {0};
    const char *joint = ": ";
    if (teller->tasks > 1) {
        EACH_JOB (job, &teller->latest)
            by_state[job->state] += or_else(job->tasks, 1);
        strbuf_addf(
            out, " has %s",
            say_counted(teller->tasks, known(job_array_id(last)) ? "task" : "component").text);
        for (int state = STATE_PENDING; state < STATE_COUNT; state++) {
            if (by_state[state] > 0)
                strbuf_addf(out, "%s%s %s", joint, say_count(by_state[state]).text,
                            state_name(state));
            joint = by_state[state] > 0 ? ", " : joint;
        }
    } else if (!job_ran(last)) {
        strbuf_adds(out, teller->records.count > 1 ? " was requeued, and then" : "");

        strbuf_addf(out,
                    job_is_over(last) ? " left the queue without running, after %s"
                                      : " has been waiting for %s",
                    say_seconds(last->stop - last->submit).text);
        add_named(out, ", as ", job_is_over(last) ? state_name(last->state) : "");
    } else {
        if (known(last->wait_s))
            strbuf_addf(out, " waited %s and", say_seconds(last->wait_s).text);
        strbuf_addf(out, " %s %s", job_is_over(last) ? "ran for" : "has been running for",
                    say_seconds(last->elapsed_s + or_else(last->earlier_s, 0)).text);
        add_named(out, ". It ended as ", job_is_over(last) ? state_name(last->state) : "");
    }
    strbuf_addc(out, '.');
}

static void write_headline(const struct teller *teller, struct job_id id, struct strbuf *out)
{
    const struct dataset *data = teller->data;
    const struct job *job = teller->first;
    if (known(id.part) && job->tasks > 1)
        strbuf_addf(out, "Job %.0f_%.0f", id.number, id.part);
    else if (teller->tasks > 1)
        strbuf_addf(out, "Job %.0f", id.number);
    else
        strbuf_addf(out, "Job %s", job_id_text(job, &teller->facts->texts));
    if (job->name)
        strbuf_addf(out, " (%s)", dataset_name(data, job->name));
    add_named(out, " of ", dataset_name(data, job->user));
    write_outcome(teller, out);
}

static void tell_place_and_times(struct teller *teller)
{
    static const struct {
        const char *label;
        enum field field;
    } places[] = {{"cluster ", FIELD_CLUSTER},         {"partition ", FIELD_PARTITION},
                  {"account ", FIELD_ACCOUNT},         {"QOS ", FIELD_QOS},
                  {"reservation ", FIELD_RESERVATION}, {"on ", FIELD_NODE_LIST}};
    struct strbuf text = {0};
    double start = MISSING, end = MISSING;
    bool over = true;
    teller->section = "Job";
    for (size_t i = 0; i < COUNT_OF(places) - (teller->tasks > 1); i++) {
        const char *name = job_text(teller->last, places[i].field, &teller->data->names);
        strbuf_adds(&text, *name && text.length ? ", " : "");
        add_named(&text, places[i].label, name);
    }
    tell_text(teller, "Where", &text);
    EACH_JOB (job, &teller->latest) {
        start = lesser(start, job->start);
        end = greater(end, job->end);
        over &= job_is_over(job);
    }
    const double times[] = {teller->data->jobs[teller->records.jobs[0]].submit, start,
                            over ? end : MISSING};
    const char *const labels[] = {"submitted", "started", "ended"};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (known(times[i]))
            strbuf_addf(&text, "%s%s %s", text.length ? ", " : "", labels[i],
                        say_time(teller->zone, times[i]).text);
    tell_text(teller, "When", &text);
}

/* The first and the last start among the rows of the queue that are of this record. */
static double queue_time(const struct teller *teller, const struct job *job, const char *column)
{
    double time = MISSING;
    for (size_t row = 0; job_is_waiting(job) && row < table_rows(&teller->queue); row++)
        time = lesser(time, table_number_at(&teller->queue, row, column));
    return time;
}

static void add_columns(const struct teller *teller, struct table *records)
{
    static const struct column columns[] = {
        {"cost", "Cost", UNIT_MONEY},
        {"next_timelimit_s", "Next time limit", UNIT_SECONDS},
        {"next_mem_bytes", "Next memory, for each node", UNIT_BYTES},
        {"next_cpus", "Next CPUs", UNIT_COUNT},
        {"sooner_s", "Sooner by (estimate)", UNIT_SECONDS},
        {"start_p50", "Median start", UNIT_TIME},
        {"start_p90", "90% start by", UNIT_TIME}};
    ARRAY(double) values = {0};
    EACH_JOB (job, &teller->records) {
        const double row[COUNT_OF(columns)] = {
            energy_of(teller->data)[job_index(teller->data, job)].joules / JOULES_PER_KWH *
                tariff_of(teller->data)->money_per_kwh,
            teller->next.timelimit_s,
            teller->next.mem_bytes_per_node,
            teller->next.cpus,
            teller->sooner_s,
            queue_time(teller, job, "start_p50"),
            queue_time(teller, job, "start_p90")};
        for (size_t i = 0; i < COUNT_OF(row); i++)
            PUSH(values, row[i]);
    }
    table_add_number_columns(records, columns, COUNT_OF(columns), values.items);
    free(values.items);
}

static void tell_all(struct teller *teller, const struct query *query, struct job_id id,
                     struct strbuf *headline)
{
    find_latest(teller);
    find_like(teller);
    teller->tasks = known(id.part) ? 1 : teller->tasks;
    write_headline(teller, id, headline);
    tell_place_and_times(teller);
    tell_wait(teller, query);
    tell_use(teller);
    tell_ending(teller);
    tell_next_time(teller);
}

int job_story_init(struct job_story *story, const struct query *query, const char *text,
                   bool with_names, struct error *error)
{
    const struct dataset *data = query->data;
    struct job_id id;
    *story = (struct job_story){.headline = {0}};
    if (job_id_parse(&id, text, error))
        return -1;
    struct query own = *query;
    KEEP_JOBS(&own.selection, job, job_id_names(id, job));
    own.selection.from = own.selection.to = MISSING;
    struct teller teller = {data,
                            &data->context->zone,
                            &story->facts,
                            "",
                            with_names,
                            own.selection,
                            .next = {MISSING, MISSING, MISSING},
                            .sooner_s = MISSING};
    size_t jobs = count_jobs(&own.selection);
    int status = jobs ? jobs_analysis.run(&own, &story->records, error)
                      : fail(error, "there is no job %.60s%s from %s to %s", text,
                             query->filtered ? " that the filters admit" : "",
                             say_time(teller.zone, query->selection.from).text,
                             say_time(teller.zone, query->selection.to).text);
    TABLE_COLUMNS(&story->facts, {"section", "Section", UNIT_TEXT}, {"item", "Item", UNIT_TEXT},
                  {"text", "Text", UNIT_TEXT});
    if (!status && jobs > 1)
        strbuf_addf(
            &story->headline,
            "%zu jobs have had the id %.60s. Choose one by its time, its cluster or its user.",
            jobs, text);
    else if (!status)
        tell_all(&teller, &own, id, &story->headline);
    if (!status)
        add_columns(&teller, &story->records);
    story->records.main_columns = jobs_analysis.columns;
    table_release(&teller.queue);
    free((void *)teller.latest.jobs);
    free((void *)teller.like.jobs);
    query_release(&own);
    return status;
}

void job_story_release(struct job_story *story)
{
    strbuf_release(&story->headline);
    table_release(&story->facts);
    table_release(&story->records);
}

static void write_fact(const char *item, const char *text, size_t item_width, size_t width,
                       struct strbuf *out)
{
    struct strbuf clean = {0};
    escape_terminal(&clean, text);
    size_t indent = *item ? item_width + 4 : 2;
    strbuf_addf(out, "  %s%*s", item, (int)(indent - 2 - text_width(item)), "");
    text_wrap(out, strbuf_span(&clean), indent, width);
    strbuf_addc(out, '\n');
    strbuf_release(&clean);
}

void job_story_write(const struct job_story *story, enum format format, size_t width,
                     struct strbuf *out)
{
    const struct table *facts = &story->facts;
    bool markdown = format == FORMAT_MARKDOWN;
    struct strbuf headline = {0};
    size_t item_width = 0;
    (markdown ? escape_markdown : escape_terminal)(&headline, strbuf_text(&story->headline));
    text_wrap(out, strbuf_span(&headline), 0, width);
    strbuf_addc(out, '\n');
    for (size_t row = 0; row < table_rows(facts); row++)
        item_width = (size_t)greater((double)item_width,
                                     (double)text_width(table_text_at(facts, row, "item")));
    for (size_t row = 0; row < table_rows(facts); row++) {
        const char *section = table_text_at(facts, row, "section"),
                   *item = table_text_at(facts, row, "item"),
                   *text = table_text_at(facts, row, "text");
        if (!row || strcmp(section, table_text_at(facts, row - 1, "section")) != 0)
            strbuf_addf(out, markdown ? "\n**%s**\n\n" : "\n%s\n", section);
        if (markdown) {
            strbuf_addf(out, "- %s%s", item, *item ? ": " : "");
            escape_markdown(out, text);
            strbuf_addc(out, '\n');
        } else if (span_starts(span_of(text), "#SBATCH")) {
            /* sbatch reads such a line only at the margin. */
            strbuf_addf(out, "%s\n", text);
        } else {
            write_fact(item, text, item_width, width, out);
        }
    }
    strbuf_release(&headline);
}
