/* sacct's text, delimited or in fixed widths, and any other table with a row for each job. */
#include "ingest/checks.h"
#include "ingest/formats.h"
#include "ingest/io/blocks.h"
#include "ingest/slurm/values.h"

enum { MOST_LINES_IN_ROW = 2000 };

/* One thread's place in a block. */
struct cursor {
    const struct table_layout *layout;
    struct batch *batch;
    struct span rest;
    struct span text;        /* of the current row, which may have several lines */
    size_t more_lines;       /* how many of them follow the first */
    struct span rejected_id; /* of the last job row, if it was rejected: its steps go with it */
    int32_t step_count;      /* of the last job, to number steps that have no id */
    struct cell_list cells;
    struct arena scratch;
};

static bool is_free_text(const struct table_layout *layout, size_t at)
{
    return layout_traits(layout, at) & COLUMN_FREE_TEXT;
}

static bool is_truncated(const struct table_layout *layout, size_t at, struct span text)
{
    return layout->dialect.width_count && text.length == layout->dialect.widths[at] &&
           text.at[text.length - 1] == '+';
}

static struct span cell_at(const struct cell_list *cells, int at)
{
    return at >= 0 && (size_t)at < cells->count ? span_trim(cells->items[at]) : span_of("");
}

/* The ".batch" of 12.batch, with its dot; empty for a job. The dots in 7.server and in a truncated
 * list of tasks do not mark a step. */
static inline struct span step_suffix(struct span id)
{
    size_t at = 0;
    while (at < id.length && id.at[at] != '.' && id.at[at] != '[')
        at++;
    struct span suffix = span_skip(id, at);
    bool step =
        suffix.length > 1 && suffix.at[0] == '.' &&
        (is_digit(suffix.at[1]) || id.at[id.length - 1] == '+' || span_is(suffix, ".batch") ||
         span_is(suffix, ".extern") || span_is(suffix, ".interactive") || span_is(suffix, ".TBD"));
    return step ? suffix : span_skip(id, id.length);
}

/* For a row with a time limit: a step is submitted as it starts, and lacks what jobs have. */
static bool is_step_with_limit(const struct table_layout *layout, const struct cell_list *cells)
{
    bool lacks = false;
    for (size_t at = 0; at < layout->count; at++) {
        if (layout->marks_jobs[at] && cell_at(cells, (int)at).length)
            return false;
        lacks |= layout->marks_jobs[at];
    }
    return lacks &&
           (layout->submit_at < 0 || layout->start_at < 0 ||
            span_equals(cell_at(cells, layout->submit_at), cell_at(cells, layout->start_at)));
}

/* If the id is absent or truncated, a step is known by its blanks in the columns that only jobs
 * fill. */
static bool is_step(const struct table_layout *layout, const struct cell_list *cells)
{
    struct span id = cell_at(cells, layout->id_at);
    if (id.length && (step_suffix(id).length || !is_truncated(layout, layout->id_at, id)))
        return step_suffix(id).length;
    bool blank = false;
    for (size_t at = 0; at < layout->count; at++) {
        if (layout_traits(layout, at) & COLUMN_JOB_ONLY && cell_at(cells, (int)at).length)
            return layout->columns[at]->field == FIELD_TIMELIMIT &&
                   is_step_with_limit(layout, cells);
        blank |= layout_traits(layout, at) & COLUMN_JOB_ONLY;
    }
    struct span name = cell_at(cells, layout->name_at);
    return blank || span_is(name, "batch") || span_is(name, "extern");
}

static bool read_cells(struct cursor *cursor, const struct column_list *list)
{
    row_clear(&cursor->batch->row);
    for (size_t i = 0; i < list->count; i++) {
        size_t at = list->items[i].at;
        struct span text = span_trim(cursor->cells.items[at]);
        if (!(list->items[i].mapped ? column_read_mapped : column_read)(
                cursor->batch, list->items[i].column, text, is_truncated(cursor->layout, at, text)))
            return false;
    }
    return true;
}

/* Whether a step whose id starts with `parent` is of this job, which may be null. */
static bool belongs_to(const struct job *job, struct span parent, bool truncated)
{
    double raw_id;
    if (!job || !parent.length)
        return job;
    if (job->id &&
        (truncated ? !strncmp(job->id, parent.at, parent.length - 1) : span_is(parent, job->id)))
        return true;
    return span_number(parent, &raw_id) && raw_id == job->raw_id;
}

static void read_step(struct cursor *cursor)
{
    const struct table_layout *layout = cursor->layout;
    struct batch *batch = cursor->batch;
    struct span id = cell_at(&cursor->cells, layout->id_at), name = step_suffix(id);
    struct span parent = {id.at, id.length - name.length};
    int32_t unnamed = (1 << 30) + cursor->step_count++;
    if (!span_eat(&name, '.') || span_is(name, "+"))
        name = cell_at(&cursor->cells, layout->name_at);
    struct step step = {.id = step_id_parse(name, unnamed)};
    if (cursor->rejected_id.at && span_equals(parent, cursor->rejected_id))
        return;
    if (belongs_to(batch_open_job(batch), parent,
                   id.length && is_truncated(layout, layout->id_at, id))) {
        if (batch->input->ingest->options->fields & HAS(STEPS) &&
            read_cells(cursor, &layout->step_columns))
            step = row_as_step(&batch->row, step.id);
        batch_add_step(batch, &step);
    } else if (read_cells(cursor, &layout->job_columns)) {
        batch_add_orphan(batch, parent, step.id);
    }
}

static void note_rejected_job(struct cursor *cursor)
{
    struct span id = cell_at(&cursor->cells, cursor->layout->id_at);
    if (id.length && is_digit(id.at[0]) && !step_suffix(id).length) {
        batch_close_job(cursor->batch);
        cursor->rejected_id = id;
    }
}

static void split_row(struct cursor *cursor)
{
    split_line(&cursor->layout->dialect, cursor->text, &cursor->cells, &cursor->scratch);
}

static void extend_row(struct cursor *cursor)
{
    struct span line = span_take_line(&cursor->rest);
    cursor->text = span_between(cursor->text.at, span_end(line));
    cursor->more_lines++;
}

static size_t count_cells(const struct table_layout *layout, struct span line)
{
    if (layout->dialect.width_count)
        return line.length > layout->dialect.starts[layout->count - 1] ? layout->count : 1;
    return 1 + count_delimiters(line, layout->dialect.delimiter);
}

/* Whether the next lines, none of them whole, are together a row that a line break divided. */
static bool broken_row_follows(const struct table_layout *layout, struct span rest)
{
    size_t cells = 1;
    for (size_t lines = 0; rest.length && lines < MOST_LINES_IN_ROW; lines++) {
        size_t more = count_cells(layout, span_take_line(&rest));
        if (more >= layout->count)
            break;
        if ((cells += more - 1) >= layout->count)
            return true;
    }
    return false;
}

/* Whether the next line continues the free text in the last column, rather than being a row, even a
 * damaged one. */
static bool name_continues(const struct cursor *cursor)
{
    const struct table_layout *layout = cursor->layout;
    struct span rest = cursor->rest, line;
    size_t at = 0;
    while (layout->id_at == 0 && at < rest.length && is_digit(rest.at[at]))
        at++;
    if (at && (at == rest.length || !(is_letter(rest.at[at]) || rest.at[at] == ' ')))
        return false;
    do
        line = span_take_line(&rest);
    while (!span_trim(line).length && rest.length && rest.at - cursor->rest.at < 80);
    return span_trim(line).length && line.at[0] != '#' &&
           count_cells(layout, line) <= layout->count / 2 &&
           (layout->id_at == 0 || count_cells(layout, line) == 1 ||
            !broken_row_follows(layout, span_between(line.at, span_end(rest))));
}

/* Adds such lines to the last cell. */
static void take_final_lines(struct cursor *cursor)
{
    const struct table_layout *layout = cursor->layout;
    size_t last = layout->count - 1;
    if (layout->dialect.quoted || !layout->dialect.delimiter.length ||
        !is_free_text(layout, last) || !name_continues(cursor))
        return;
    struct span id = cell_at(&cursor->cells, layout->id_at);
    if (span_is(step_suffix(id), ".batch") || span_is(step_suffix(id), ".extern"))
        return;
    while (cursor->more_lines < MOST_LINES_IN_ROW && name_continues(cursor))
        extend_row(cursor);
    cursor->cells.items[last] = span_between(cursor->cells.items[last].at, span_end(cursor->text));
    batch_fault(cursor->batch, FAULT_NOTICE, NO_EXAMPLE,
                "the next line is not a row, and was read as part of this row's last column");
}

static bool is_short(const struct cursor *cursor)
{
    return cursor->cells.unclosed || cursor->cells.count < cursor->layout->count;
}

/* Whether a short row may have been broken by a line break in a user's text. */
static bool may_be_broken(const struct cursor *cursor)
{
    const struct table_layout *layout = cursor->layout;
    struct span rest = cursor->rest;
    size_t count = cursor->cells.count;
    if (cursor->cells.unclosed || !count)
        return cursor->cells.unclosed;
    /* Not if the next line is a whole row; but it looks like one after a break in column 1. */
    if (count > 1 || !is_free_text(layout, 0))
        if (count_cells(layout, span_take_line(&rest)) >= layout->count &&
            layout->dialect.delimiter.length && !span_is(layout->dialect.delimiter, ","))
            return false;
    for (size_t at = layout->dialect.width_count ? count - 1 : 0; at < count && at < layout->count;
         at++)
        if (is_free_text(layout, at))
            return true;
    return false;
}

/* Whether every line break fell in a column that can hold one. */
static bool breaks_fit(const struct cursor *cursor)
{
    const struct table_layout *layout = cursor->layout;
    for (size_t at = 0; at < layout->count; at++)
        if (layout->columns[at] && !is_free_text(layout, at) &&
            span_find(cursor->cells.items[at], '\n'))
            return false;
    return true;
}

/* Pads or realigns the cells, so that there is one for each column. False if it cannot. */
static bool fit_cells(struct cursor *cursor)
{
    const struct table_layout *layout = cursor->layout;
    struct cell_list *cells = &cursor->cells;
    /* Editors trim a fixed-width row's last blanks. */
    while (layout->dialect.width_count && cells->count < layout->count &&
           !(layout_traits(layout, cells->count) & COLUMN_ESSENTIAL) &&
           cells->count > layout->count / 2)
        cells->items[cells->count++] = span_of("");
    return !is_short(cursor) && (cells->count == layout->count || layout_realign(layout, cells));
}

/* For a line with too few or too many cells: tries joining the next lines to it, and failing that,
 * fitting it alone. */
static bool repair_row(struct cursor *cursor)
{
    struct span first = cursor->text, rest = cursor->rest;
    while (is_short(cursor) && cursor->rest.length && cursor->more_lines < MOST_LINES_IN_ROW &&
           may_be_broken(cursor)) {
        extend_row(cursor);
        split_row(cursor);
    }
    if (cursor->more_lines) {
        size_t width = cursor->layout->dialect.starts[cursor->layout->count - 1] +
                       cursor->layout->dialect.widths[cursor->layout->count - 1];
        if (!(width && cursor->text.length > width + 1) && fit_cells(cursor) && breaks_fit(cursor))
            return true;
        cursor->text = first;
        cursor->rest = rest;
        cursor->more_lines = 0;
        split_row(cursor);
    }
    return fit_cells(cursor);
}

/* Blank lines, comments, and the header again where dumps were joined end to end. */
static bool is_filler(const struct table_layout *layout, struct span line)
{
    struct dialect dashes;
    if (line.length && is_digit(line.at[0]))
        return false;
    line = span_without_bom(line);
    if (span_equals(line, layout->header) ||
        (layout->dialect.width_count && dialect_from_dashes(&dashes, line)))
        return true;
    if (span_starts(line, "#") && !is_free_text(layout, 0))
        return true;
    for (size_t i = 0; i < line.length; i++)
        if (!is_blank(line.at[i]) && line.at[i] != '"' &&
            !span_find(layout->dialect.delimiter, line.at[i]))
            return false;
    return true;
}

/* Most rows are the batch and extern steps of the job just read. When steps are not wanted, such a
 * row is only counted, provided that it has all its cells. */
static bool skip_step(struct cursor *cursor)
{
    const struct table_layout *layout = cursor->layout;
    const struct job *job = batch_open_job(cursor->batch);
    if (cursor->batch->input->ingest->options->fields & HAS(STEPS) || layout->id_at != 0 ||
        layout->dialect.delimiter.length != 1 || !job || !job->id ||
        !span_starts(cursor->text, job->id))
        return false;
    struct span rest = span_skip(cursor->text, strlen(job->id));
    bool whole = (span_starts(rest, ".batch") || span_starts(rest, ".extern")) &&
                 count_cells(layout, rest) == layout->count;
    cursor->batch->step_rows += whole;
    return whole;
}

/* Turns a spreadsheet's id of 12.0 back into 12. */
static void drop_point(const struct table_layout *layout, struct cell_list *cells)
{
    if (!layout->ids_have_point)
        return;
    struct span id = cell_at(cells, layout->id_at);
    if (span_is(step_suffix(id), ".0"))
        cells->items[layout->id_at] = (struct span){id.at, id.length - 2};
}

/* Data frames and databases write a list as ['n1', 'n2'], [n1 n2] or {n1,n2}. */
static void unwrap_hosts(struct cursor *cursor)
{
    struct span list = cell_at(&cursor->cells, cursor->layout->hosts_at);
    if (!span_starts(list, "[") && !span_starts(list, "{"))
        return;
    char *plain = arena_alloc(&cursor->scratch, list.length);
    size_t length = 0;
    for (size_t i = 1; i + 1 < list.length; i++) {
        if (!span_find(span_of("'\", \n"), list.at[i]))
            plain[length++] = list.at[i];
        else if (length && plain[length - 1] != ',')
            plain[length++] = ',';
    }
    length -= length && plain[length - 1] == ',';
    cursor->cells.items[cursor->layout->hosts_at] = (struct span){plain, length};
}

static bool is_job(struct cursor *cursor)
{
    uint64_t times_and_state = cursor->layout->times_and_state;
    struct span id = cell_at(&cursor->cells, cursor->layout->id_at);
    if (cursor->batch->row.have[0] & times_and_state || !times_and_state ||
        (id.length && is_digit(id.at[0])))
        return true;
    batch_fault(cursor->batch, FAULT_REJECTED, cursor->text,
                "no time and no state, as in a row of totals");
    return false;
}

static void read_row(struct cursor *cursor)
{
    const struct table_layout *layout = cursor->layout;
    struct batch *batch = cursor->batch;
    split_row(cursor);
    if ((cursor->cells.count != layout->count || cursor->cells.unclosed) && !repair_row(cursor)) {
        batch_fault(batch, FAULT_REJECTED, cursor->text, "%s than the %zu columns expected",
                    is_short(cursor) ? "fewer fields" : "more fields", layout->count);
    } else {
        take_final_lines(cursor);
        drop_point(layout, &cursor->cells);
        if (is_step(layout, &cursor->cells)) {
            read_step(cursor);
            return;
        }
        cursor->rejected_id = (struct span){0};
        cursor->step_count = 0;
        if (layout->dialect.quoted)
            unwrap_hosts(cursor);
        if (read_cells(cursor, &layout->job_columns) && is_job(cursor) && batch_add_job(batch))
            return;
    }
    note_rejected_job(cursor);
    if (!is_digit(cursor->text.at[0]) && layout_is_header(&layout->dialect, cursor->text) &&
        layout->header.length)
        batch_fail(
            batch,
            "another header starts here, with other columns; give the parts as separate files");
}

static void parse_block(const void *context, struct span block, struct batch *batch)
{
    struct cursor cursor = {.layout = context, .batch = batch, .rest = block};
    if (!batch->row.date_order || cursor.layout->date_order == DATE_ORDER_DAYS)
        batch->row.date_order = cursor.layout->date_order;
    batch->row.from_database = cursor.layout->from_database;
    batch->own_states = cursor.layout->own_states;
    while (cursor.rest.length && !batch->failed) {
        cursor.text = span_take_line(&cursor.rest);
        cursor.more_lines = 0;
        batch->line++;
        if (!is_filler(cursor.layout, cursor.text) && !skip_step(&cursor))
            read_row(&cursor);
        batch->line += cursor.more_lines;
    }
    arena_release(&cursor.scratch);
}

static bool starts_job(const void *context, struct span line)
{
    const struct table_layout *layout = context;
    struct cell_list cells;
    struct arena scratch = {0};
    split_line(&layout->dialect, line, &cells, &scratch);
    bool whole = cells.count == layout->count ||
                 (cells.count > layout->count && layout_realign(layout, &cells));
    drop_point(layout, &cells);
    bool opens = whole && !cells.unclosed && !is_step(layout, &cells) && !is_filler(layout, line);
    arena_release(&scratch);
    return opens;
}

static int read_sacct(struct input *input, struct error *error)
{
    struct table_layout layout;
    if (layout_detect(&layout, input, error) < 0)
        return -1;
    input_source(input)->format = layout.format;
    input_skip_to(input, layout.body);
    check_sacct_units(input, &layout);
    if (layout.from_database)
        input_notice(input, "TRES numbered over 1000 are not read; if 1001 is GPUs in your "
                            "tres_table, replace 1001= by gres/gpu=");
    if (blocks_read(input, &(struct block_parser){starts_job, parse_block, &layout, false}, error))
        return -1;
    check_ambiguous_columns(input, layout.ambiguous);
    if (layout.foreign_ids)
        check_shared_ids(input);
    return 0;
}

const struct input_format sacct_format = {"sacct", layout_is_likely, read_sacct};
