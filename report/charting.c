#include "report/charting.h"

#include "base/time/timestamp.h"

/* Ranks a field's names by their jobs, so that the busiest get the most distinct colours. */
static void *rank_names(const struct dataset *data, const void *field)
{
    size_t limit = names_limit(&data->names);
    double *sort_keys = xcalloc(limit, sizeof(*sort_keys));
    uint32_t *ranks = xmalloc(limit, sizeof(*ranks));
    for (size_t i = 0; i < data->count; i++)
        sort_keys[(name_id)or_else(job_number(&data->jobs[i], *(const enum field *)field), 0)]--;
    uint32_t *order = order_by(sort_keys, limit);
    for (size_t i = 0; i < limit; i++)
        ranks[order[i]] = (uint32_t)i;
    free(order);
    free(sort_keys);
    return ranks;
}

colour colour_of(const struct dataset *data, enum key key, const char *label, size_t n)
{
    static const struct derivation derivation = {rank_names, free};
    static const colour states[STATE_COUNT] = {
        [STATE_COMPLETED] = COLOUR_BLUE, [STATE_FAILED] = COLOUR_RED,
        [STATE_TIMEOUT] = COLOUR_ORANGE, [STATE_OUT_OF_MEMORY] = COLOUR_PINK,
        [STATE_CANCELLED] = COLOUR_GREY, [STATE_NODE_FAIL] = 0x882255,
        [STATE_PREEMPTED] = 0x332288,    [STATE_REQUEUED] = 0x999933,
        [STATE_RUNNING] = COLOUR_GREEN,  [STATE_PENDING] = COLOUR_SKY,
        [STATE_DEADLINE] = 0xddcc77,     [STATE_SUSPENDED] = 0x88ccaa};
    if (key == KEY_STATE)
        return states[state_parse(span_of(label))];
    if (key > KEY_CLUSTER)
        return colour_nth(n);
    const uint32_t *ranks = dataset_derived(data, &derivation, key, &key_infos[key].field);
    size_t rank = ranks[names_find(&data->names, span_of(label))];
    return colour_nth(key == KEY_PARTITION || rank < MOST_SERIES ? rank : n);
}

struct words say_keys(const struct keys *keys)
{
    struct words words = {""};
    for (size_t i = 0; i < keys->count; i++) {
        size_t used = strlen(words.text);
        enum key key = keys->items[i];
        snprintf(words.text + used, sizeof(words.text) - used, "%s%s",
                 !i                    ? ""
                 : i + 1 < keys->count ? ", "
                                       : " and ",
                 key == KEY_GPU_TYPE    ? "GPU type"
                 : key == KEY_EXIT_CODE ? "exit code"
                 : key == KEY_NAME      ? "job name"
                                        : key_infos[key].name);
    }
    return words;
}

size_t keys_period(const struct keys *keys)
{
    size_t at = 0;
    while (at < keys->count && !key_is_period(keys->items[at]))
        at++;
    return at;
}

enum { REMAINDER_COUNT = 2, MOST_DRAWN = MOST_SERIES + 1 + REMAINDER_COUNT };

static const struct chart_series remainders[REMAINDER_COUNT] = {{FILTERED_LABEL, 0x7d8287},
                                                                {UNUSED_LABEL, 0xe4e6e9}};

/* Which of `remainders` a row is; REMAINDER_COUNT for an ordinary row. */
static size_t remainder_of_row(const struct table *table, size_t row)
{
    for (size_t key = 0; key < table->key_count; key++)
        for (size_t i = 0; table->columns.items[key].unit == UNIT_TEXT && i < REMAINDER_COUNT; i++)
            if (!strcmp(table_cell(table, row, key).text, remainders[i].label))
                return i;
    return REMAINDER_COUNT;
}

/* The table's columns that a chart draws. */
struct drawn {
    const struct column *columns[MOST_SERIES];
    colour colours[MOST_SERIES];
    size_t count;
};

static void add_series_label(const struct query *query, const struct table *table, size_t row,
                             struct strbuf *label)
{
    strbuf_cut(label, 0);
    for (size_t i = 0; i < query->by.count; i++)
        if (!key_is_period(query->by.items[i]))
            strbuf_join(label, " / ",
                        *table_cell(table, row, i).text ? table_cell(table, row, i).text
                                                        : "(none)");
    if (!label->length)
        strbuf_adds(label, "all");
}

/* With more partitions than colours, two in one chart could have the same. */
static colour distinct_colour(const struct chart *chart, colour wanted)
{
    for (size_t spare = MOST_SERIES, i = 0; spare && i < chart->series.count;) {
        bool taken = chart->series.items[i].colour == wanted;
        wanted = taken ? colour_nth(--spare) : wanted;
        i = taken ? 0 : i + 1;
    }
    return wanted;
}

/* Adds a series to the chart for each of the `most` greatest values of the keys that are not
 * periods; with `with_other`, one for all the others; and one for each kind of remainder. Returns
 * the series of each row, for the caller to free. */
static uint32_t *split_series(const struct query *query, const struct table *table,
                              struct drawn columns, bool with_other, size_t most,
                              struct chart *chart)
{
    size_t rows = table_rows(table);
    uint32_t *series_of_row = xmalloc(rows, sizeof(*series_of_row));
    struct names labels = {0};
    double *sort_keys = xcalloc(rows, sizeof(*sort_keys));
    struct strbuf label = {0};
    bool has_remainder[REMAINDER_COUNT + 1] = {false};
    for (size_t row = 0; row < rows; row++) {
        has_remainder[remainder_of_row(table, row)] = true;
        if (remainder_of_row(table, row) < REMAINDER_COUNT)
            continue;
        add_series_label(query, table, row, &label);
        series_of_row[row] = names_add(&labels, span_of(strbuf_text(&label))) - 1;
        for (size_t i = 0; i < columns.count; i++)
            sort_keys[series_of_row[row]] -=
                fabs(or_else(table_number_at(table, row, columns.columns[i]->name), 0));
    }
    size_t count = labels.texts.count;
    uint32_t *order = order_by(sort_keys, count), *rank = xmalloc(count, sizeof(*rank));
    /* A label of several keys is no partition's or state's name, and has no fixed colour. */
    size_t period_at = keys_period(&query->by);
    enum key key = query->by.count - (period_at < query->by.count) == 1
                       ? query->by.items[period_at == 0]
                       : KEY_COUNT;
    for (size_t i = 0; i < count; i++) {
        const char *text = names_text(&labels, order[i] + 1);
        /* A series that is all zero stays out of the legend: its rows can join any other. */
        if (with_other && i && sort_keys[order[i]] == 0) {
            rank[order[i]] = rank[order[i - 1]];
            continue;
        }
        rank[order[i]] = (uint32_t)(i < most ? i : most);
        if (i < most)
            chart_add_series(chart, text,
                             distinct_colour(chart, colour_of(query->data, key, text, i)));
        else if (i == most && with_other)
            chart_add_series(chart, "other", COLOUR_GREY);
    }
    uint32_t remainder_series[REMAINDER_COUNT];
    for (size_t i = 0; i < REMAINDER_COUNT; i++) {
        remainder_series[i] = (uint32_t)chart->series.count;
        if (has_remainder[i])
            chart_add_series(chart, remainders[i].label, remainders[i].colour);
    }
    for (size_t row = 0; row < rows; row++) {
        size_t kind = remainder_of_row(table, row);
        series_of_row[row] =
            kind < REMAINDER_COUNT ? remainder_series[kind] : rank[series_of_row[row]];
    }
    names_release(&labels);
    strbuf_release(&label);
    free(rank);
    free(order);
    free(sort_keys);
    return series_of_row;
}

static struct drawn columns_with_values(const struct table *table, struct table_chart how)
{
    struct drawn drawn = {.count = 0};
    struct span rest = span_of(how.columns);
    for (size_t i = 0; rest.length && drawn.count < MOST_SERIES; i++) {
        struct span item = span_take(&rest, ',');
        char *name = xformat("%.*s", (int)item.length, item.at);
        drawn.columns[drawn.count] = table_column(table, name);
        drawn.colours[drawn.count] = how.colours ? how.colours[i] : colour_nth(drawn.count);
        drawn.count += known(table_sum(table, name));
        free(name);
    }
    return drawn;
}

/* The note beside a bar gives the sum of its values if they are stacked, and otherwise each. */
static void add_bar(struct chart *chart, const char *label, const struct drawn *drawn,
                    struct table_chart how, const double *values)
{
    struct strbuf note = {0};
    double scaled[MOST_SERIES], sum = MISSING;
    for (size_t i = 0; i < drawn->count; i++) {
        scaled[i] = values[i] * how.scale;
        sum = add_known(sum, values[i]);
        if (!how.stacked)
            strbuf_join(&note, " / ", say_value(drawn->columns[i]->unit, values[i], NULL).text);
    }
    if (how.stacked)
        strbuf_adds(&note, say_value(drawn->columns[0]->unit, sum, NULL).text);
    if (known(sum))
        chart_add_row(chart, (struct chart_row){label, note.data, 0}, scaled);
    strbuf_release(&note);
}

static void read_row(const struct table *table, size_t row, const struct drawn *drawn,
                     double *values)
{
    for (size_t i = 0; i < drawn->count; i++)
        values[i] = table_number_at(table, row, drawn->columns[i]->name);
}

/* The rows that get a bar, or a part in "other", in order. For the caller to free. */
static uint32_t *rank_rows(const struct table *table, const struct drawn *drawn,
                           struct table_chart how, size_t *count)
{
    size_t rows = table_rows(table);
    double *keys = xmalloc(rows, sizeof(*keys)), values[MOST_SERIES];
    *count = 0;
    for (size_t row = 0; row < rows; row++) {
        double size = MISSING;
        read_row(table, row, drawn, values);
        /* Where rows add up to a total, those that are zero get no bar. */
        bool wanted = !how.additive;
        for (size_t i = 0; i < drawn->count; i++) {
            size = how.stacked ? add_known(size, values[i]) : or_else(size, values[i]);
            wanted |= or_else(values[i], 0) != 0;
        }
        wanted &= remainder_of_row(table, row) == REMAINDER_COUNT && known(size);
        keys[row] = !wanted ? MISSING : how.least_first ? size : -size;
        *count += wanted;
    }
    uint32_t *order = order_by(keys, rows);
    free(keys);
    return order;
}

static void draw_bars(const struct table *table, const struct drawn *drawn, struct table_chart how,
                      struct chart *chart)
{
    size_t count;
    uint32_t *order = rank_rows(table, drawn, how, &count);
    double values[MOST_SERIES], other[MOST_SERIES];
    struct strbuf label = {0};
    for (size_t i = 0; i < MOST_SERIES; i++)
        other[i] = MISSING;
    for (size_t at = 0; at < count; at++) {
        read_row(table, order[at], drawn, values);
        for (size_t i = 0; at >= MOST_BARS && i < drawn->count; i++)
            other[i] = add_known(other[i], values[i]);
        if (at >= MOST_BARS)
            continue;
        strbuf_cut(&label, 0);
        table_row_label(table, order[at], &label);
        add_bar(chart, label.data, drawn, how, values);
    }
    if (count > MOST_BARS && how.additive)
        add_bar(chart, chart_text(chart, "other (%s)", say_count((double)count - MOST_BARS).text),
                drawn, how, other);
    else if (count > MOST_BARS)
        chart->caption =
            chart_text(chart, "The %s %d of %s.", how.least_first ? "lowest" : "greatest",
                       MOST_BARS, say_count((double)count).text);
    for (size_t row = 0; row < table_rows(table); row++) {
        if (remainder_of_row(table, row) == REMAINDER_COUNT)
            continue;
        read_row(table, row, drawn, values);
        add_bar(chart, remainders[remainder_of_row(table, row)].label, drawn, how, values);
    }
    strbuf_release(&label);
    free(order);
}

/* The local time at which a row's period starts, from its label. */
static double period_of_row(const struct table *table, size_t row, size_t column)
{
    struct timestamp time;
    char date[] = "0000-00-01";
    const char *label = table_cell(table, row, column).text;
    memcpy(date, label, strnlen(label, sizeof(date) - 1));
    return timestamp_parse(span_of(date), &zone_utc, DATE_ORDER_UNKNOWN, &time) ? MISSING
                                                                                : time.instant;
}

static void draw_over_time(const struct query *query, const struct table *table,
                           const struct drawn *drawn, struct table_chart how, size_t period_at,
                           struct chart *chart)
{
    static const double steps[] = {DAY_S, 7 * DAY_S, 30.4 * DAY_S};
    size_t rows = table_rows(table);
    bool by_keys = query->by.count > 1;
    uint32_t *series_of_row = NULL;
    if (by_keys)
        series_of_row = split_series(
            query, table, how.stacked ? *drawn : (struct drawn){{drawn->columns[0]}, .count = 1},
            how.additive, how.additive ? MOST_SERIES : 8, chart);
    double *starts = xmalloc(rows, sizeof(*starts)), values[MOST_DRAWN];
    for (size_t row = 0; row < rows; row++)
        starts[row] = period_of_row(table, row, period_at);
    uint32_t *order = order_by(starts, rows);
    chart->time_x = true;
    double step = steps[query->by.items[period_at] - KEY_DAY];
    double complete_from = zone_local(&query->data->context->zone, query->capacity_from);
    double complete_to = zone_local(&query->data->context->zone, query->capacity_to);
    bool trimmed = false;
    chart->step = chart->kind == CHART_COLUMNS ? step : 0;
    for (size_t from = 0, to = 0; from < rows && known(starts[order[from]]); from = to) {
        for (size_t i = 0; i < MOST_DRAWN; i++)
            values[i] = MISSING;
        /* A line must not run on across periods that have no row. */
        if (chart->kind == CHART_LINES && chart->rows.count &&
            starts[order[from]] - starts[order[from - 1]] > 1.5 * step)
            chart_add_row(chart, (struct chart_row){.x = starts[order[from]] - step}, values);
        for (; to < rows && starts[order[to]] == starts[order[from]]; to++) {
            for (size_t i = 0; i < (by_keys && !how.stacked ? 1 : drawn->count); i++) {
                double *sum = &values[by_keys ? series_of_row[order[to]] : i];
                *sum = add_known(*sum, table_number_at(table, order[to], drawn->columns[i]->name) *
                                           how.scale);
            }
        }
        /* Outside the period in which the log is complete, a few odd jobs would set the scale. */
        double start = starts[order[from]];
        if (chart->kind == CHART_LINES && (start + step <= complete_from || start >= complete_to))
            trimmed = true;
        else
            chart_add_row(chart, (struct chart_row){.x = start}, values);
    }
    chart->caption =
        trimmed ? "The log's thin ends are left out, and the first and last periods may be partial."
                : "The first and last periods may be partial.";
    if (by_keys && drawn->count > 1 && !how.stacked)
        chart->caption = chart_text(chart, "Each series shows: %s.", drawn->columns[0]->label);
    free(series_of_row);
    free(order);
    free(starts);
}

static bool varies(const struct table *table, size_t column)
{
    for (size_t row = 1; row < table_rows(table); row++)
        if (strcmp(table_cell(table, row, column).text, table_cell(table, 0, column).text) != 0)
            return true;
    return false;
}

struct chart *chart_table(const struct query *query, const struct table *table,
                          struct charts *charts, struct table_chart how)
{
    struct drawn drawn = columns_with_values(table, how);
    size_t period_at = keys_period(&query->by);
    /* Quarters and years are few, and have labels that are no dates. */
    bool over_time = period_at < query->by.count && query->by.items[period_at] < KEY_QUARTER &&
                     varies(table, period_at);
    bool summed = how.additive && (how.stacked || drawn.count == 1 || query->by.count > 1);
    struct chart *chart = charts_add(charts,
                                     !over_time ? CHART_BARS
                                     : summed   ? CHART_COLUMNS
                                                : CHART_LINES,
                                     how.subject, "%s%s%s", how.title,
                                     query->by.count ? " by " : "", say_keys(&query->by).text);
    const char **axis = over_time ? &chart->y_label : &chart->x_label;
    *axis = chart_text(chart, "%s", how.axis);
    how.scale = how.scale != 0 ? how.scale : 1;
    if (!drawn.count)
        return chart;
    /* A single series has no legend, so the axis says which column it is. */
    if (drawn.count == 1 && strchr(how.columns, ','))
        *axis = chart_text(chart, "%s (%s)", how.axis, drawn.columns[0]->label);
    chart->stacked = how.stacked && !over_time;
    chart->percent = drawn.columns[0]->unit == UNIT_SHARE;
    for (size_t i = 0; i < drawn.count && !(over_time && query->by.count > 1); i++)
        chart_add_series(chart, drawn.columns[i]->label, drawn.colours[i]);
    if (over_time)
        draw_over_time(query, table, &drawn, how, period_at, chart);
    else
        draw_bars(table, &drawn, how, chart);
    return chart;
}

void analysis_add_charts(const struct analysis *analysis, const struct query *query,
                         const struct table *table, struct charts *charts)
{
    if (!table_rows(table))
        return;
    for (const struct table_chart *how = analysis->table_charts; how && how->title; how++)
        chart_table(query, table, charts, *how);
    if (analysis->chart)
        analysis->chart(query, table, charts);
}

size_t bucket_of(const struct bucket *buckets, double value)
{
    size_t at = 0;
    while (value >= buckets[at].below && buckets[at].below < INFINITY)
        at++;
    return at;
}

struct chart *chart_buckets(const struct query *query, const struct table *table,
                            struct charts *charts, const struct bucket *buckets, const char *column,
                            const char *title)
{
    struct chart *chart = charts_add(charts, CHART_COLUMNS, column, "%s", title);
    const struct column *drawn = table_column(table, column);
    uint32_t *series_of_row =
        split_series(query, table, (struct drawn){{drawn}, .count = 1}, true, MOST_SERIES, chart);
    double all = table_sum(table, column);
    chart->y_label = drawn->label;
    for (size_t at = 0; !at || buckets[at - 1].below < INFINITY; at++) {
        double values[MOST_DRAWN] = {0}, sum = 0;
        for (size_t row = 0; row < table_rows(table); row++) {
            if (strcmp(table_text_at(table, row, "bucket"), buckets[at].label) != 0)
                continue;
            values[series_of_row[row]] += or_else(table_number_at(table, row, column), 0);
            sum += or_else(table_number_at(table, row, column), 0);
        }
        chart_add_row(chart,
                      (struct chart_row){buckets[at].label, say_share(ratio(sum, all)).text, 0},
                      values);
    }
    free(series_of_row);
    return chart;
}

const char *axis_unit(enum unit unit, double top, double *scale)
{
    *scale = 1;
    switch (unit) {
    case UNIT_SECONDS:
        *scale = 1 / (top >= HOURS_AXIS_S ? HOUR_S : MINUTE_S);
        return top >= HOURS_AXIS_S ? " (hours)" : " (minutes)";
    case UNIT_BYTES:
        *scale = 1 / BYTES_PER_GB;
        return " (GB)";
    case UNIT_JOULES:
        *scale = 1 / JOULES_PER_KWH;
        return " (kWh)";
    case UNIT_KWH:
        return " (kWh)";
    default:
        return "";
    }
}
