/* `sacctmgr show event`: when nodes were down, drained, asleep or not there yet. */
#include "ingest/formats.h"
#include "ingest/io/blocks.h"
#include "ingest/slurm/values.h"
#include "ingest/table/split.h"

enum { CLUSTER, NODE, FROM, TO, STATE, REASON, EVENT_COLUMNS };

struct event_table {
    struct dialect dialect;
    struct span header;
    const char *body;
    size_t count;
    int places[EVENT_COLUMNS]; /* -1 for a column that it lacks */
};

static bool name_columns(struct event_table *table)
{
    static const char *const titles[EVENT_COLUMNS][2] = {
        {"Cluster", "ClusterName"}, {"NodeName", "Node Name"}, {"TimeStart", "Start"},
        {"TimeEnd", "End"},         {"State", "State"},        {"Reason", "Reason"}};
    struct cell_list cells;
    struct arena scratch = {0};
    bool of_jobs = false;
    split_line(&table->dialect, table->header, &cells, &scratch);
    table->count = cells.count;
    for (int column = 0; column < EVENT_COLUMNS; column++) {
        table->places[column] = -1;
        for (size_t at = 0; at < cells.count && cells.count < MOST_COLUMNS; at++) {
            struct span name = span_trim(cells.items[at]);
            of_jobs |= span_is_nocase(name, "JobID") || span_is_nocase(name, "Submit");
            if (span_is_nocase(name, titles[column][0]) || span_is_nocase(name, titles[column][1]))
                table->places[column] = (int)at;
        }
    }
    arena_release(&scratch);
    return !of_jobs && table->places[NODE] >= 0 && table->places[FROM] >= 0 &&
           table->places[TO] >= 0;
}

static bool find_table(struct event_table *table, struct span rest)
{
    for (int tried = 0; tried < 10 && rest.length; tried++) {
        table->header = span_take_line(&rest);
        struct span body = rest;
        bool split = dialect_from_header(&table->dialect, table->header, &body);
        table->body = body.at;
        if (split && name_columns(table))
            return true;
    }
    return false;
}

/* Only a reason can hold the delimiter. False if the row does not fit the header. */
static bool pick_cells(const struct event_table *table, const struct cell_list *cells,
                       struct span *picked)
{
    int reason = table->places[REASON];
    size_t extra = cells->count > table->count ? cells->count - table->count : 0;
    if (cells->count > MOST_CELLS || (extra && reason < 0))
        return false;
    for (int column = 0; column < EVENT_COLUMNS; column++) {
        int place = table->places[column];
        size_t at = (size_t)place + (place > reason ? extra : 0);
        picked[column] = place >= 0 && at < cells->count ? cells->items[at] : span_of("");
        if (column == REASON && extra && !table->dialect.quoted)
            picked[column] = span_between(picked[column].at, span_end(cells->items[at + extra]));
        picked[column] = span_trim(picked[column]);
        if (column <= TO && place >= 0 && at >= cells->count)
            return false;
    }
    return true;
}

static bool read_time(struct batch *batch, struct span text, double *instant)
{
    struct timestamp time;
    *instant = MISSING;
    if (!text.length || means_missing(text))
        return true;
    enum timestamp_status status =
        timestamp_parse(text, batch->row.zone, batch->row.date_order, &time);
    if (status == TIMESTAMP_AMBIGUOUS)
        batch_fail(batch,
                   "in '%.*s', day and month could be either way round; say which with --set "
                   "input.date_order=dmy or mdy",
                   SPAN_BRIEF(text));
    else if (status)
        batch_fault(batch, FAULT_REJECTED, text, "an event's time is unreadable");
    else
        *instant = time.instant;
    return !status;
}

static bool is_truncated(const struct event_table *table, struct span text)
{
    return table->dialect.width_count && span_ends(text, "+");
}

static void add_event(const struct event_table *table, const struct span *cell, struct batch *batch)
{
    struct site *site = &batch->input->ingest->data->site;
    double from, to;
    if (!read_time(batch, cell[FROM], &from) || !read_time(batch, cell[TO], &to))
        return;
    /* 0 is how Slurm keeps "not yet". */
    to = to > 0 ? to : MISSING;
    if (is_truncated(table, cell[NODE]))
        batch_fault(batch, FAULT_REJECTED, cell[NODE],
                    "a node's name was cut to its column's width; sacctmgr -P cuts nothing");
    else if (!(from > DAY_S) || to < from)
        batch_fault(batch, FAULT_REJECTED, cell[FROM],
                    "an event has no start in date and time, or ends before it");
    else
        PUSH(site->outages,
             (struct site_outage){
                 is_truncated(table, cell[CLUSTER]) ? "" : site_text(site, cell[CLUSTER]),
                 site_text(site, cell[NODE]), site_text(site, cell[STATE]),
                 site_text(site, cell[REASON]), from, to});
}

static void parse_line(void *context, struct span line, struct batch *batch)
{
    const struct event_table *table = context;
    struct span picked[EVENT_COLUMNS];
    struct cell_list cells;
    struct dialect dashes;
    struct arena scratch = {0};
    if (span_equals(line, table->header) || line.at[0] == '#' || dialect_from_dashes(&dashes, line))
        return;
    split_line(&table->dialect, line, &cells, &scratch);
    if (!pick_cells(table, &cells, picked))
        batch_fault(batch, FAULT_REJECTED, line, "not as many fields as the header has");
    else if (picked[NODE].length || picked[FROM].length)
        add_event(table, picked, batch);
    arena_release(&scratch);
}

static int read_events(struct input *input, struct error *error)
{
    struct event_table table = {0};
    find_table(&table, input->head);
    input_skip_to(input, table.body);
    return lines_read(input, parse_line, &table, true, error);
}

static bool recognise(const struct input *input)
{
    struct event_table table = {0};
    return find_table(&table, input->head);
}

const struct input_format events_format = {"sacctmgr show event", recognise, read_events};
