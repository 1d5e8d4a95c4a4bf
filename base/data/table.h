/* The result of every analysis: typed columns, rows, and notes on how to read them. */
#ifndef BASE_DATA_TABLE_H
#define BASE_DATA_TABLE_H

#include "base/text/say.h"
#include "base/text/strbuf.h"
#include "base/util/memory.h"

#include <stdio.h>

/* How people see a value. Scripts get text, a number, true or false, or an ISO time. */
enum unit {
    UNIT_TEXT,
    UNIT_COUNT,
    UNIT_NUMBER, /* its label names the unit: hours, watts */
    UNIT_PLAIN,  /* an identifier or an index: no thousands separators */
    UNIT_SHARE,  /* 0 to 1 */
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_JOULES,
    UNIT_KWH,
    UNIT_MONEY,
    UNIT_TIME, /* an instant */
    UNIT_FLAG, /* 0 or 1 */
};

struct column {
    const char *name;  /* for scripts; never changed once released */
    const char *label; /* for people */
    enum unit unit;
};

union cell {
    double number;    /* NaN when missing */
    const char *text; /* "" when missing */
};

/* A column's value that has a name for scripts (NODE_FAIL) and a label for people (Node lost). */
struct term {
    size_t column;
    const char *name, *label;
    double rank; /* 0, or its place among values that have an order of their own */
};

/* Zero it to start. Add all the columns, then the cells from left to right and row by row. */
struct table {
    ARRAY(struct column) columns;
    ARRAY(union cell) cells;
    ARRAY(const char *) notes;
    ARRAY(struct term) terms;
    size_t key_count; /* how many leading columns identify a row */
    /* A comma list of the columns besides the keys that matter most, some of which the table may
     * lack. They are shown where there is no room for all. Null for all. */
    const char *main_columns;
    struct arena texts; /* owns the notes and formatted cells */
};

void table_columns(struct table *table, const struct column *columns, size_t count);
#define TABLE_COLUMNS(table, ...)                              \
    table_columns(table, (const struct column[]){__VA_ARGS__}, \
                  sizeof((const struct column[]){__VA_ARGS__}) / sizeof(struct column))

void table_numbers(struct table *table, const double *values, size_t count);
#define TABLE_NUMBERS(table, ...)                       \
    table_numbers(table, (const double[]){__VA_ARGS__}, \
                  sizeof((const double[]){__VA_ARGS__}) / sizeof(double))
/* Borrows the text, which must outlive the table: a literal, or a dataset's name. */
void table_text(struct table *table, const char *text);
void table_textf(struct table *table, const char *format, ...) PRINTF_LIKE(2);
/* A cell that holds `name`, and is shown to people as `label`. It borrows both. */
void table_term(struct table *table, const char *name, const char *label);
/* A text that sorts by its `place` from 0, such as a weekday or a range. It borrows the text. */
void table_ordinal(struct table *table, const char *text, size_t place);
/* A whole sentence. A repeat of an earlier note is dropped. */
void table_note(struct table *table, const char *format, ...) PRINTF_LIKE(2);
void table_release(struct table *table);

size_t table_rows(const struct table *table);
union cell table_cell(const struct table *table, size_t row, size_t column);
/* The row's keys, joined by " / ": "all" with no keys, and "(none)" for a missing one. */
void table_row_label(const struct table *table, size_t row, struct strbuf *out);

/* For a column that only some tables have, such as a key that depends on --by. */
bool table_has_column(const struct table *table, const char *name);
bool table_column_is_main(const struct table *table, size_t column);
/* For a name that a user typed: an unknown one is misuse, with a suggestion. */
int table_check_column(const struct table *table, const char *name, struct error *error);

/* The functions from here to table_sort take the name of a column that must exist, and be of the
 * right type. Anything else is a bug in the caller: they print the name and abort. */
const struct column *table_column(const struct table *table, const char *name);
size_t table_column_index(const struct table *table, const char *name);
/* Missing, or "", for a row beyond the last. */
double table_number_at(const struct table *table, size_t row, const char *name);
const char *table_text_at(const struct table *table, size_t row, const char *name);
/* The sum of a column, missing when every cell is. */
double table_sum(const struct table *table, const char *name);
/* The row with the greatest value in a column, or -1 if none is known. */
long table_top_row(const struct table *table, const char *name);
/* The greatest value in a column, missing when every cell is. */
double table_max(const struct table *table, const char *name);
/* The row indices in the order of a column, for the caller to free. Stable; missing values come
 * last either way. */
uint32_t *table_order(const struct table *table, const char *name, bool descending);
/* Puts the rows in that order. */
void table_sort(struct table *table, const char *name, bool descending);
/* The same for COLUMN or -COLUMN as a user typed it. */
int table_sort_as_asked(struct table *table, const char *sort, struct error *error);

/* Adds columns of numbers to a table that is filled. `values` has them row by row. */
void table_add_number_columns(struct table *table, const struct column *columns, size_t count,
                              const double *values);
/* Leaves the columns of a comma list, in its order. An unknown name is misuse, with a suggestion.
 */
int table_keep_columns(struct table *table, const char *names, struct error *error);

/* A cell as people read it. Text is not escaped. */
void table_say(const struct table *table, size_t row, size_t column, const struct zone *zone,
               struct strbuf *out);
struct words say_value(enum unit unit, double value, const struct zone *zone);

enum format { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_LATEX };

int format_parse(const char *name, enum format *format, struct error *error);
/* Only JSON includes the notes. Text, Markdown and LaTeX show times in `zone`, the others in UTC.
 * The caller checks `out` for errors. */
void table_write(const struct table *table, enum format format, const struct zone *zone, FILE *out);

/* As text of at most `width` characters, as far as breaking its headings and texts allows. With
 * `left_out`, it may leave columns out too, and lists them there. */
void table_write_text(const struct table *table, size_t width, const struct zone *zone, FILE *out,
                      struct strbuf *left_out);

/* Sets a member of `object` for each cell of the row, as FORMAT_JSON has them, and returns it. */
struct json_object *table_row_json(const struct table *table, size_t row,
                                   struct json_object *object);
/* A new array. */
struct json_object *table_notes_json(const struct table *table);

/* Writes a CSV file. */
int table_save(const struct table *table, const char *path, struct error *error);

#endif
