#include "base/data/table.h"

#include "base/text/text.h"
#include "base/util/names.h"
#include "base/util/stats.h"

#include <string.h>

void table_columns(struct table *table, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUSH(table->columns, columns[i]);
}

static _Noreturn void column_bug(const char *name, const char *problem)
{
    fprintf(stderr, "qwatt: internal error: the column '%s' %s\n", name, problem);
    abort();
}

static void check_type(const struct column *column, bool is_text)
{
    if ((column->unit == UNIT_TEXT) != is_text)
        column_bug(column->name, is_text ? "holds numbers, not text" : "holds text, not numbers");
}

/* The type check catches an analysis that skips a cell, which would shift every later one. */
static void add_cell(struct table *table, union cell cell, bool is_text)
{
    check_type(&table->columns.items[table->cells.count % table->columns.count], is_text);
    PUSH(table->cells, cell);
}

void table_numbers(struct table *table, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_cell(table, (union cell){.number = isfinite(values[i]) ? values[i] : MISSING}, false);
}

void table_text(struct table *table, const char *text)
{
    add_cell(table, (union cell){.text = text ? text : ""}, true);
}

void table_textf(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    table_text(table, arena_vformat(&table->texts, format, arguments));
    va_end(arguments);
}

static const char *label_of(const struct table *table, size_t column, const char *name)
{
    EACH (term, table->terms)
        if (term->column == column && !strcmp(term->name, name))
            return term->label;
    return NULL;
}

void table_term(struct table *table, const char *name, const char *label)
{
    size_t column = table->cells.count % table->columns.count;
    if (!label_of(table, column, name))
        PUSH(table->terms, (struct term){column, name, label, 0});
    table_text(table, name);
}

void table_ordinal(struct table *table, const char *text, size_t place)
{
    size_t column = table->cells.count % table->columns.count;
    if (!label_of(table, column, text))
        PUSH(table->terms, (struct term){column, text, text, (double)place + 1});
    table_text(table, text);
}

void table_note(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vformat(&table->texts, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < table->notes.count; i++)
        if (!strcmp(table->notes.items[i], note))
            return;
    PUSH(table->notes, note);
}

void table_release(struct table *table)
{
    free(table->columns.items);
    free(table->cells.items);
    free(table->notes.items);
    free(table->terms.items);
    arena_release(&table->texts);
    *table = (struct table){0};
}

size_t table_rows(const struct table *table)
{
    return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static const struct column *find_column(const struct table *table, const char *name)
{
    EACH (column, table->columns)
        if (!strcmp(column->name, name))
            return column;
    return NULL;
}

bool table_has_column(const struct table *table, const char *name)
{
    return find_column(table, name);
}

bool table_column_is_main(const struct table *table, size_t column)
{
    return column < table->key_count || !table->main_columns ||
           list_has(table->main_columns, ',', span_of(table->columns.items[column].name));
}

int table_check_column(const struct table *table, const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = span_of(name)};
    if (find_column(table, name))
        return 0;
    EACH (column, table->columns)
        suggestion_consider(&suggestion, column->name);
    return suggestion_refuse(&suggestion, "column", error);
}

const struct column *table_column(const struct table *table, const char *name)
{
    const struct column *column = find_column(table, name);
    if (!column)
        column_bug(name, "is not in the table");
    return column;
}

size_t table_column_index(const struct table *table, const char *name)
{
    return (size_t)(table_column(table, name) - table->columns.items);
}

static size_t typed_column_index(const struct table *table, const char *name, bool is_text)
{
    size_t index = table_column_index(table, name);
    check_type(&table->columns.items[index], is_text);
    return index;
}

union cell table_cell(const struct table *table, size_t row, size_t column)
{
    return table->cells.items[row * table->columns.count + column];
}

double table_number_at(const struct table *table, size_t row, const char *name)
{
    size_t column = typed_column_index(table, name, false);
    return row < table_rows(table) ? table_cell(table, row, column).number : MISSING;
}

const char *table_text_at(const struct table *table, size_t row, const char *name)
{
    size_t column = typed_column_index(table, name, true);
    return row < table_rows(table) ? table_cell(table, row, column).text : "";
}

void table_row_label(const struct table *table, size_t row, struct strbuf *out)
{
    if (!table->key_count)
        strbuf_adds(out, "all");
    for (size_t column = 0; column < table->key_count; column++) {
        if (column)
            strbuf_adds(out, " / ");
        size_t before = out->length;
        table_say(table, row, column, &zone_utc, out);
        if (out->length == before)
            strbuf_adds(out, "(none)");
    }
}

double table_sum(const struct table *table, const char *name)
{
    size_t column = typed_column_index(table, name, false);
    struct total total = {0};
    for (size_t row = 0; row < table_rows(table); row++)
        total_add(&total, table_cell(table, row, column).number);
    return total_sum(total);
}

long table_top_row(const struct table *table, const char *name)
{
    size_t column = typed_column_index(table, name, false);
    long top = -1;
    double most = -INFINITY;
    for (size_t row = 0; row < table_rows(table); row++) {
        if (table_cell(table, row, column).number > most) {
            most = table_cell(table, row, column).number;
            top = (long)row;
        }
    }
    return top;
}

double table_max(const struct table *table, const char *name)
{
    return table_number_at(table, (size_t)table_top_row(table, name), name);
}

/* Numbers that sort as the column's texts do: by their places if they have them, and else in
 * natural order (n2 before n10). */
static void text_keys(const struct table *table, size_t column, double *keys)
{
    struct names texts = {0};
    for (size_t row = 0; row < table_rows(table); row++)
        keys[row] = names_add(&texts, span_of(table_cell(table, row, column).text));
    name_id *ranks = names_sort(&texts);
    double *places = xcalloc(names_limit(&texts), sizeof(*places));
    EACH (term, table->terms)
        if (term->column == column)
            places[names_find(&texts, span_of(term->name))] = term->rank;

    for (size_t row = 0; row < table_rows(table); row++)
        keys[row] = keys[row] > 0
                        ? places[ranks[(name_id)keys[row]]] * (double)names_limit(&texts) +
                              ranks[(name_id)keys[row]]
                        : MISSING;
    free(places);
    free(ranks);
    names_release(&texts);
}

uint32_t *table_order(const struct table *table, const char *name, bool descending)
{
    size_t column = table_column_index(table, name), rows = table_rows(table);
    double *keys = xcalloc(rows, sizeof(*keys));
    bool is_text = table->columns.items[column].unit == UNIT_TEXT;
    if (is_text)
        text_keys(table, column, keys);
    for (size_t row = 0; row < rows; row++)
        keys[row] =
            (is_text ? keys[row] : table_cell(table, row, column).number) * (descending ? -1 : 1);
    uint32_t *order = order_by(keys, rows);
    free(keys);
    return order;
}

void table_sort(struct table *table, const char *name, bool descending)
{
    size_t rows = table_rows(table), width = table->columns.count;
    uint32_t *order = table_order(table, name, descending);
    union cell *cells = xmalloc(rows * width, sizeof(*cells));
    for (size_t row = 0; row < rows; row++)
        memcpy(cells + row * width, table->cells.items + order[row] * width,
               width * sizeof(*cells));
    free(table->cells.items);
    table->cells.items = cells;
    table->cells.capacity = rows * width;
    free(order);
}

struct words say_value(enum unit unit, double value, const struct zone *zone)
{
    struct words plain;
    switch (known(value) ? unit : UNIT_NUMBER) {
    case UNIT_COUNT:
        return say_count(value);
    case UNIT_PLAIN:
        snprintf(plain.text, sizeof(plain.text), "%.15g", value);
        return plain;
    case UNIT_SHARE:
        return say_share(value);
    case UNIT_SECONDS:
        return say_seconds(value);
    case UNIT_BYTES:
        return say_bytes(value);
    case UNIT_JOULES:
        return say_joules(value);
    case UNIT_KWH:
        return say_kwh(value);
    case UNIT_MONEY:
        return say_money(value);
    case UNIT_TIME:
        return say_time(zone, value);
    case UNIT_FLAG:
        return value != 0 ? (struct words){"yes"} : (struct words){"no"};
    default:
        return say_number(value);
    }
}

void table_say(const struct table *table, size_t row, size_t column, const struct zone *zone,
               struct strbuf *out)
{
    enum unit unit = table->columns.items[column].unit;
    union cell cell = table_cell(table, row, column);
    if (unit != UNIT_TEXT) {
        strbuf_adds(out, say_value(unit, cell.number, zone).text);
        return;
    }
    const char *label = label_of(table, column, cell.text);
    strbuf_adds(out, label ? label : cell.text);
}

void table_add_number_columns(struct table *table, const struct column *columns, size_t count,
                              const double *values)
{
    size_t rows = table_rows(table), before = table->columns.count;
    union cell *old = table->cells.items;
    table->cells.items = NULL;
    table->cells.count = table->cells.capacity = 0;
    table_columns(table, columns, count);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < before; column++)
            PUSH(table->cells, old[row * before + column]);
        table_numbers(table, values + row * count, count);
    }
    free(old);
}

/* Leaves the columns at these indices. */
static void keep_columns(struct table *table, const index_array *kept)
{
    struct table old = *table;
    *table = (struct table){.notes = {old.notes.items, old.notes.count, old.notes.capacity},
                            .main_columns = old.main_columns,
                            .texts = old.texts};
    EACH (column, *kept) {
        table->key_count += *column < old.key_count && table->key_count == table->columns.count;
        EACH (term, old.terms)
            if (term->column == *column)
                PUSH(table->terms,
                     (struct term){table->columns.count, term->name, term->label, term->rank});
        PUSH(table->columns, old.columns.items[*column]);
    }
    for (size_t row = 0; row < table_rows(&old); row++)
        EACH (column, *kept)
            PUSH(table->cells, table_cell(&old, row, *column));
    free(old.columns.items);
    free(old.cells.items);
    free(old.terms.items);
}

int table_keep_columns(struct table *table, const char *names, struct error *error)
{
    index_array kept = {0};
    struct span rest = span_of(names);
    int status = 0;
    do {
        struct span typed = span_trim(span_take(&rest, ','));
        char *name = xformat("%.*s", (int)typed.length, typed.at);
        status = table_check_column(table, name, error);
        if (!status)
            PUSH(kept, (uint32_t)table_column_index(table, name));
        free(name);
    } while (rest.length && !status);
    if (!status)
        keep_columns(table, &kept);
    free(kept.items);
    return status;
}

int table_sort_as_asked(struct table *table, const char *sort, struct error *error)
{
    if (table_check_column(table, sort + (*sort == '-'), error))
        return -1;
    table_sort(table, sort + (*sort == '-'), *sort == '-');
    return 0;
}
