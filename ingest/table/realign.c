/* layout_realign: finds which columns hold a row's extra delimiters. Each way of joining the cells
 * has a cost, by how badly they then suit their columns; dynamic programming finds the least. */
#include "ingest/table/layout.h"

#include <limits.h>

/* The cost of one cell. RAGGED is free text that starts or ends with the delimiter. */
enum { COST_UNREADABLE = 1000, COST_BLANK = 100, COST_RAGGED = 5, COST_JOINED_LIST = 1 };
enum { MOST_EXTRA = 250, NO_WAY = INT_MAX / 2 };

static bool can_hold_delimiter(const struct table_layout *layout, size_t at)
{
    unsigned traits = layout_traits(layout, at);
    return (traits & COLUMN_FREE_TEXT) ||
           ((traits & COLUMN_LIST) && span_is(layout->dialect.delimiter, ","));
}

/* Whether only the delimiter lies between a cell and the next, and no quote. */
static bool adjacent(const struct table_layout *layout, const struct span *cell)
{
    return span_end(cell[0]) + layout->dialect.delimiter.length == cell[1].at;
}

static struct span key_of(struct span cell)
{
    return span_find(cell, '=') ? span_take(&cell, '=') : (struct span){cell.at, 0};
}

/* Whether `cells[last]` can go on the list that starts at `cells[0]`: a TRES list ends where a key
 * repeats, and no other list has a key. */
static bool extends_list(const struct span *cells, size_t last)
{
    struct span key = key_of(cells[last]);
    if (!cells[0].length || !cells[last].length || !key.length != !key_of(cells[0]).length)
        return false;
    for (size_t i = 0; key.length && i < last; i++)
        if (span_equals(key, key_of(cells[i])))
            return false;
    return true;
}

/* Whether the keys are in alphabetical order, as in the TRES lists of any recent release. */
static bool keys_rise(const struct span *cells, size_t last)
{
    for (size_t i = 0; i < last; i++) {
        size_t shared =
            cells[i].length < cells[i + 1].length ? cells[i].length : cells[i + 1].length;
        if (memcmp(cells[i].at, cells[i + 1].at, shared) > 0)
            return false;
    }
    return true;
}

static int cost_of(const struct table_layout *layout, size_t at, const struct span *cells,
                   size_t joined)
{
    const struct input_column *column = layout->columns[at];
    unsigned traits = layout_traits(layout, at);
    struct span text = span_trim(span_between(cells[0].at, span_end(cells[joined])));
    struct parsed_row row;
    if (!text.length)
        return traits & COLUMN_FILLED ? COST_BLANK : 0;
    if (traits & COLUMN_FREE_TEXT)
        return !cells[0].length || !cells[joined].length ? COST_RAGGED : 0;
    if (!column)
        return key_of(text).length ? COST_BLANK : 0;
    row_clear(&row);
    row.zone = &zone_utc;
    row.from_database = layout->from_database;
    row.date_order = DATE_ORDER_DMY;
    if (column->parse(&row, column, text) == CELL_UNREADABLE)
        return COST_UNREADABLE;
    return joined && (!key_of(text).length || !keys_rise(cells, joined)) ? COST_JOINED_LIST : 0;
}

/* Delimiters between a SubmitLine and the free text after it, such as the job's name, are the
 * line's, unless the line quotes that text. */
static int cost_after_submit_line(const struct table_layout *layout, size_t at,
                                  const struct cell_list *row, const struct span *cells,
                                  size_t joined)
{
    if (!joined || !at || !layout->columns[at - 1] || layout->dialect.quoted ||
        layout->columns[at - 1]->field != FIELD_HAS_SUBMIT_LINE)
        return 0;
    struct span before = span_between(row->items[0].at, cells[0].at);
    struct span text = span_between(cells[0].at, span_end(cells[joined]));
    return memmem(before.at, before.length, text.at, text.length) ? -(int)joined : 1;
}

/* One step of the search. `costs` is the least cost of the columns before `at`, by how many extra
 * cells they use; `next` gets the same with this column, and `joins` how many of them it took. */
static void add_column(const struct table_layout *layout, size_t at, const struct cell_list *cells,
                       const int *costs, int *next, uint8_t *joins)
{
    size_t extra = cells->count - layout->count;
    int least = NO_WAY;
    for (size_t used = 0; used <= extra; used++) {
        next[used] = NO_WAY;
        least = costs[used] < least ? costs[used] : least;
    }
    for (size_t used = 0; used <= extra; used++) {
        const struct span *first = &cells->items[at + used];
        if (costs[used] >= NO_WAY || costs[used] > least + 2 * COST_UNREADABLE)
            continue;
        for (size_t joined = 0; used + joined <= extra; joined++) {
            if (joined &&
                (!can_hold_delimiter(layout, at) || !adjacent(layout, first + joined - 1) ||
                 (!(layout_traits(layout, at) & COLUMN_FREE_TEXT) && !extends_list(first, joined))))
                break;
            int cost = costs[used] + cost_of(layout, at, first, joined) +
                       cost_after_submit_line(layout, at, cells, first, joined);
            if (cost < next[used + joined]) {
                next[used + joined] = cost;
                joins[used + joined] = (uint8_t)joined;
            }
        }
    }
}

static bool only_last_can_hold(const struct table_layout *layout)
{
    for (size_t at = 0; at + 1 < layout->count; at++)
        if (can_hold_delimiter(layout, at))
            return false;
    return can_hold_delimiter(layout, layout->count - 1);
}

bool layout_realign(const struct table_layout *layout, struct cell_list *cells)
{
    size_t extra = cells->count - layout->count, last = layout->count - 1;
    if (cells->count <= MOST_CELLS && !layout->dialect.quoted && only_last_can_hold(layout)) {
        cells->items[last] =
            span_between(cells->items[last].at, span_end(cells->items[last + extra]));
        cells->count = layout->count;
        return true;
    }
    if (extra > MOST_EXTRA)
        return false;
    int costs[2][MOST_EXTRA + 1] = {{0}};
    uint8_t *joins = xcalloc(layout->count, extra + 1);
    for (size_t used = 1; used <= extra; used++)
        costs[0][used] = NO_WAY;
    for (size_t at = 0; at < layout->count; at++)
        add_column(layout, at, cells, costs[at % 2], costs[(at + 1) % 2], joins + at * (extra + 1));
    bool found = costs[layout->count % 2][extra] < NO_WAY;
    struct span aligned[MOST_COLUMNS];
    for (size_t at = layout->count, used = extra; found && at--;) {
        size_t joined = joins[at * (extra + 1) + used];
        aligned[at] =
            span_between(cells->items[at + used - joined].at, span_end(cells->items[at + used]));
        used -= joined;
    }
    if (found) {
        memcpy(cells->items, aligned, layout->count * sizeof(*aligned));
        cells->count = layout->count;
    }
    free(joins);
    return found;
}
