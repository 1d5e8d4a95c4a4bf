#include "ingest/table/layout.h"

enum { TITLE_LINES = 40, SAMPLE_LINES = 20000 };

/* Open XDMoD's sacct export has no header. Its columns, by version. */
#define XDMOD(qos, gres, tres)                              \
    "JobID,JobIDRaw,Cluster,Partition," qos                 \
    "Account,Group,GID,User,UID,Submit,Eligible,Start,End," \
    "Elapsed,ExitCode,State,NNodes,NCPUS,ReqCPUS,ReqMem," gres tres "Timelimit,NodeList,JobName"
static const char *const xdmod_exports[] = {
    XDMOD("QOS,", "", "ReqTRES,AllocTRES,"),     XDMOD("", "", "ReqTRES,AllocTRES,"),
    XDMOD("", "ReqGRES,", "ReqTRES,AllocTRES,"), XDMOD("QOS,", "ReqGRES,", "ReqTRES,AllocTRES,"),
    XDMOD("", "ReqGRES,", "ReqTRES,"),           XDMOD("", "", "")};

struct detector {
    const struct input *input;
    struct table_layout *layout;
    struct cell_list cells; /* of the current line */
    struct arena scratch;
    int ranks[MOST_COLUMNS]; /* of each heading, as from column_find; -1 if --map names it */
    int state_at;            /* the place of State, or -1 */
};

static bool is_mapped(const struct detector *detector, size_t at)
{
    return detector->layout->columns[at] && detector->ranks[at] < 0;
}

/* Whether --map gives its field to some other column. */
static bool is_overridden(const struct detector *detector, size_t at)
{
    const struct table_layout *layout = detector->layout;
    for (size_t other = 0; other < layout->count; other++)
        if (other != at && is_mapped(detector, other) &&
            columns_compete(layout->columns[other], layout->columns[at]))
            return true;
    return false;
}

static void add_column(struct column_list *list, const struct detector *detector, size_t at)
{
    list->items[list->count].column = detector->layout->columns[at];
    list->items[list->count].mapped = is_mapped(detector, at);
    list->items[list->count++].at = at;
}

static void choose_column(struct detector *detector, int at)
{
    struct table_layout *layout = detector->layout;
    const struct input_column *column = layout->columns[at];
    add_column(&layout->job_columns, detector, at);
    if (column->traits & COLUMN_STEP)
        add_column(&layout->step_columns, detector, at);
    struct span name = column_name(column);
    if (column_is_time(column) || column_is_state(column))
        layout->times_and_state |= FIELD_BIT(column->field);
    if (span_is(name, "JobID") || (span_is(name, "JobIDRaw") && layout->id_at < 0))
        layout->id_at = at;
    const struct {
        const char *name;
        int *at;
    } places[] = {{"JobName", &layout->name_at},
                  {"NodeList", &layout->hosts_at},
                  {"Submit", &layout->submit_at},
                  {"Start", &layout->start_at},
                  {"State", &detector->state_at}};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (span_is(name, places[i].name))
            *places[i].at = at;
}

/* Lists the columns to read. Of several headings for one column, the lowest in rank is read. Those
 * that --map names come last, so that they win. */
static void choose_columns(struct detector *detector)
{
    struct table_layout *layout = detector->layout;
    layout->job_columns.count = layout->step_columns.count = 0;
    layout->id_at = layout->name_at = layout->hosts_at = -1;
    layout->submit_at = layout->start_at = detector->state_at = -1;
    layout->times_and_state = 0;
    for (const struct input_column *column = input_columns;
         column < input_columns + input_column_count; column++) {
        int best = -1;
        for (size_t at = 0; at < layout->count; at++)
            if (layout->columns[at] == column &&
                (best < 0 || detector->ranks[at] < detector->ranks[best]))
                best = (int)at;
        if (best >= 0 && !(column->traits & COLUMN_UNUSED) && !is_mapped(detector, best) &&
            !is_overridden(detector, best))
            choose_column(detector, best);
    }
    for (size_t at = 0; at < layout->count; at++)
        if (is_mapped(detector, at))
            choose_column(detector, (int)at);
}

/* Applies each --map to the current cells, which are the headings. `unused` gets one whose column
 * is not among them, or null. */
static int apply_maps(struct detector *detector, const char **unused, struct error *error)
{
    struct table_layout *layout = detector->layout;
    *unused = NULL;
    EACH (map, detector->input->ingest->options->maps) {
        const struct input_column *column;
        struct span theirs;
        size_t at = 0;
        if (column_of_map(*map, &column, &theirs, error))
            return -1;
        while (at < layout->count &&
               !span_equals_nocase(span_trim(detector->cells.items[at]), theirs))
            at++;
        if (at == layout->count) {
            *unused = *map;
            continue;
        }
        bool taken = is_mapped(detector, at) && layout->columns[at] != column;
        layout->columns[at] = column;
        detector->ranks[at] = -1;
        if (taken || is_overridden(detector, at))
            return misuse(error, "--map %s names the same field or column as another --map", *map);
    }
    choose_columns(detector);
    return 0;
}

/* Refuses a --map that this table, at `line`, cannot obey. */
static int check_maps(const struct detector *detector, const char *unused, int line,
                      struct error *error)
{
    const struct table_layout *layout = detector->layout;
    struct ingest *ingest = detector->input->ingest;
    if (unused)
        return misuse(error, "%s:%d: the header lacks the column that --map %s names",
                      detector->input->name, line, unused);
    EACH (it, layout->job_columns) {
        int field = it->column->field;
        if (it->mapped && layout->submit_at >= 0 && layout->start_at >= 0 &&
            (field == FIELD_WAIT || field == EXTRA_SUBMIT_TO_START || field == EXTRA_WAIT_CPU))
            return misuse(error,
                          "%s:%d: --map names a column of waits, but this table's waits follow "
                          "from its Submit and Start",
                          detector->input->name, line);
    }
    for (size_t i = 0; i < ingest->options->maps.count; i++)
        ingest->maps_used[i] = true;
    return 0;
}

/* Takes the current cells as the headings. */
static void name_columns(struct detector *detector)
{
    struct table_layout *layout = detector->layout;
    layout->count = detector->cells.count < MOST_COLUMNS ? detector->cells.count : MOST_COLUMNS;
    layout->from_database = false;
    for (size_t at = 0; at < layout->count; at++)
        layout->from_database |=
            column_spelled(span_trim(detector->cells.items[at]), span_of("time_submit"));
    for (size_t at = 0; at < layout->count; at++) {
        struct span name = span_trim(detector->cells.items[at]);
        if (!at)
            span_eat(&name, '#');
        if (layout->from_database && span_is_nocase(name, "state"))
            name = span_of("slurm_state_code");
        layout->columns[at] = name.length ? column_find(name, &detector->ranks[at]) : NULL;
    }
    choose_columns(detector);
}

/* Drops the columns that will not be used. All are needed if rows have no reliable id, as they are
 * then matched by their values, and with --strict, which checks them all. */
static void skip_unwanted(struct table_layout *layout, const struct read_options *options)
{
    struct column_list *list = &layout->job_columns;
    size_t kept = 0;
    if (layout->id_at < 0 || layout->foreign_ids || layout->dialect.width_count || options->strict)
        return;
    for (size_t i = 0; i < list->count; i++)
        if (!(list->items[i].column->traits & COLUMN_LAZY) ||
            options->fields & FIELD_BIT(list->items[i].column->field))
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static void name_columns_from(struct detector *detector, const char *names)
{
    split_line(&(struct dialect){.delimiter = span_of(",")}, span_of(names), &detector->cells,
               &detector->scratch);
    name_columns(detector);
}

/* Whether the columns can describe jobs, and not, say, nodes, events or GPU samples. */
static bool describes_jobs(const struct table_layout *layout)
{
    size_t when = 0, what = 0;
    EACH (job_column, layout->job_columns) {
        struct span name = column_name(job_column->column);
        when += list_has("Submit,Elapsed,ElapsedRaw,CPUTimeRAW,CPUTime,WaitTime", ',', name);
        what += list_has("Start,End,State", ',', name);
    }
    return layout->job_columns.count >= 2 &&
           (when || (what && layout->id_at >= 0) || (what >= 2 && layout->job_columns.count >= 3));
}

bool layout_is_header(const struct dialect *dialect, struct span line)
{
    struct cell_list cells;
    struct arena scratch = {0};
    size_t named = 0;
    split_line(dialect, line, &cells, &scratch);
    for (size_t at = 0; at < cells.count && at < MOST_COLUMNS; at++)
        named += column_find(span_trim(cells.items[at]), NULL) != NULL;
    arena_release(&scratch);
    return named >= 3 && named * 3 >= cells.count;
}

static int find_header(struct detector *detector, struct error *error)
{
    struct table_layout *layout = detector->layout;
    struct span rest = detector->input->head;
    for (int number = 0; number < TITLE_LINES && rest.length; number++) {
        struct span line = span_take_line(&rest), body = rest;
        if (!dialect_from_header(&layout->dialect, line, &body))
            continue;
        split_line(&layout->dialect, line, &detector->cells, &detector->scratch);
        name_columns(detector);
        const char *unused;
        if (apply_maps(detector, &unused, error))
            return -1;
        if (!describes_jobs(layout))
            continue;
        if (check_maps(detector, unused, number + 1, error))
            return -1;
        if (detector->cells.count > MOST_COLUMNS)
            return fail(error, "%s:%d: more columns than the limit of %d", detector->input->name,
                        number + 1, MOST_COLUMNS);
        layout->header = line;
        layout->body = body.at;
        layout->format = layout->dialect.width_count ? "sacct, fixed width"
                         : layout->dialect.quoted    ? "CSV"
                                                     : "sacct";
        return 1;
    }
    return 0;
}

/* How many of the first lines have all the columns, with the essential ones readable. */
static size_t fitting_lines(struct detector *detector)
{
    const struct table_layout *layout = detector->layout;
    struct parsed_row row = {.zone = &zone_utc, .date_order = DATE_ORDER_DMY};
    struct span rest = detector->input->head;
    size_t fitting = 0;
    for (int number = 0; number < TITLE_LINES && rest.length; number++) {
        split_line(&layout->dialect, span_take_line(&rest), &detector->cells, &detector->scratch);
        bool fits = detector->cells.count >= layout->count;
        for (size_t at = 0; fits && at < layout->count; at++) {
            struct span text = span_trim(detector->cells.items[at]);
            const struct input_column *column = layout->columns[at];
            if ((int)at == detector->state_at && layout->own_states)
                continue;
            if (layout_traits(layout, at) & (COLUMN_ESSENTIAL | COLUMN_FILLED) && text.length)
                fits = column->parse(&row, column, text) != CELL_UNREADABLE;
            else if (column && span_is(column_name(column), "State"))
                fits = false;
        }
        fitting += fits;
    }
    return fitting;
}

static int find_xdmod(struct detector *detector)
{
    size_t most = 0, best = 0;
    detector->layout->dialect = (struct dialect){.delimiter = span_of("|")};
    for (size_t i = 0; i < COUNT_OF(xdmod_exports); i++) {
        name_columns_from(detector, xdmod_exports[i]);
        size_t fitting = fitting_lines(detector);
        if (fitting > most) {
            most = fitting;
            best = i;
        }
    }
    name_columns_from(detector, xdmod_exports[best]);
    detector->layout->format = "Open XDMoD export";
    return most > 0;
}

/* For --input-columns: takes the delimiter under which most lines fit. */
static int use_given_columns(struct detector *detector, const char *names, struct error *error)
{
    struct table_layout *layout = detector->layout;
    struct dialect best = {0};
    size_t most = 0;
    const char *unused;
    name_columns_from(detector, names);
    if (apply_maps(detector, &unused, error))
        return -1;
    if (!describes_jobs(layout))
        return misuse(error, "--input-columns names no times or states: '%s'", names);
    if (check_maps(detector, unused, 1, error))
        return -1;
    layout->own_states = detector->state_at >= 0 && is_mapped(detector, detector->state_at);
    for (struct span rest = span_of("| \t \x1f ; , ^|^"); rest.length;) {
        struct span mark = span_take(&rest, ' ');
        layout->dialect =
            (struct dialect){.delimiter = mark, .quoted = span_is(mark, ";") || span_is(mark, ",")};
        size_t fitting = fitting_lines(detector);
        if (fitting > most) {
            most = fitting;
            best = layout->dialect;
        }
    }
    if (!most)
        return fail(error, "%s:1: no line has the %zu columns that --input-columns names",
                    detector->input->name, layout->count);
    layout->dialect = best;
    layout->format = "table with given columns";
    return 1;
}

/* Whether sacct leaves it blank for every step. From Slurm 25.05 a step may have a time limit. */
static bool is_blank_for_steps(const struct input_column *column)
{
    return column && column->field != FIELD_TIMELIMIT &&
           (column->traits & COLUMN_JOB_ONLY ||
            list_has("ReqMem,ReqTRES", ',', column_name(column)));
}

/* Learns from the first rows the order of day and month, whether a spreadsheet has turned the ids
 * into 12.0 and the like, which values have no unit, and whether the states are Slurm's. */
static void study_rows(struct detector *detector)
{
    struct table_layout *layout = detector->layout;
    struct span rest = span_between(layout->body, span_end(detector->input->head));
    unsigned proven = 0;
    size_t ids = 0, ids_with_point = 0, states = 0, unknown_states = 0;
    bool of_jobs[MOST_COLUMNS];
    for (size_t at = 0; at < layout->count; at++)
        of_jobs[at] = is_blank_for_steps(layout->columns[at]);
    for (int number = 0; number < SAMPLE_LINES && rest.length; number++) {
        split_line(&layout->dialect, span_take_line(&rest), &detector->cells, &detector->scratch);
        if (detector->cells.count > layout->count)
            layout_realign(layout, &detector->cells);
        for (size_t at = 0; detector->cells.count == layout->count && at < layout->count; at++) {
            struct span text = span_trim(detector->cells.items[at]);
            struct timestamp time;
            double bare;
            if (layout_traits(layout, at) & COLUMN_AMBIGUOUS && span_number(text, &bare) &&
                bare > 0)
                layout->ambiguous |= FIELD_BIT(layout->columns[at]->field);
            if ((int)at == layout->id_at && text.length && is_digit(text.at[0])) {
                ids++;
                ids_with_point += span_ends(text, ".0");
            }
            layout->marks_jobs[at] |= of_jobs[at] && text.length;
            if ((int)at == detector->state_at && text.length) {
                states++;
                unknown_states += !state_parse(text);
            }
            if (!layout->columns[at] || !column_is_time(layout->columns[at]))
                continue;
            timestamp_parse(text, &zone_utc, DATE_ORDER_UNKNOWN, &time);
            proven |= time.order;
        }
    }
    layout->ids_have_point = layout->dialect.quoted && ids && ids == ids_with_point;
    layout->own_states = layout->dialect.quoted || 2 * unknown_states > states ||
                         (detector->state_at >= 0 && detector->ranks[detector->state_at]);
    layout->own_states &= !layout->from_database;
    unsigned dates = proven & (DATE_ORDER_DMY | DATE_ORDER_MDY);
    if (proven == DATE_ORDER_DAYS)
        layout->date_order = DATE_ORDER_DAYS;
    else if (dates != (DATE_ORDER_DMY | DATE_ORDER_MDY))
        layout->date_order = (enum date_order)dates;
}

static int find_columns(struct detector *detector, struct error *error)
{
    const char *names = detector->input->ingest->options->columns;
    memset(detector->layout, 0, sizeof(*detector->layout));
    detector->layout->body = detector->input->head.at;
    int found = find_header(detector, error);
    if (found)
        return found;
    return names && !names_gpu_samples(names) ? use_given_columns(detector, names, error)
                                              : find_xdmod(detector);
}

bool layout_is_likely(const struct input *input)
{
    struct table_layout layout;
    struct detector detector = {.input = input, .layout = &layout};
    bool likely = find_columns(&detector, &(struct error){0}) != 0;
    arena_release(&detector.scratch);
    return likely;
}

int layout_detect(struct table_layout *layout, const struct input *input, struct error *error)
{
    struct detector detector = {.input = input, .layout = layout};
    int found = find_columns(&detector, error);
    if (found > 0) {
        study_rows(&detector);
        layout->foreign_ids =
            layout->id_at >= 0 && (layout->dialect.quoted || detector.ranks[layout->id_at]);
        skip_unwanted(layout, input->ingest->options);
    }
    arena_release(&detector.scratch);
    return found;
}
