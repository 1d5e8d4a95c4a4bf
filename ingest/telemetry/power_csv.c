/* Readings of power meters as a table: a time, and then a column for each meter, or a meter's name
 * and its value. */
#include "base/time/timestamp.h"
#include "ingest/formats.h"
#include "ingest/io/blocks.h"
#include "ingest/slurm/values.h"
#include "ingest/table/split.h"
#include "ingest/telemetry/power.h"

#define TIME_HEADINGS "time,timestamp,datetime,date,date_time,date time,ts,_time,epoch"
#define NAME_HEADINGS "node,nodename,host,hostname,instance,rack,room,meter,pdu,name,device,sensor"
#define DELIMITERS ",;\t|"
/* Words in a heading that say what is measured, and not which meter it is. */
#define QUANTITY_WORDS "power,energy,value,reading,counter,total,active,avg,mean"

struct meter_table {
    struct dialect dialect;
    struct cell_list cells;
    struct arena scratch;
    const char *body;
    size_t width;
    int time_column, name_column; /* or -1 */
    ARRAY(struct value_column {
        size_t index;
        struct span heading;
        struct power_unit unit;
        const char *meter;
    })
    values;
    bool states_units, comma_is_decimal;
    enum date_order order;
    struct power_reader reader;
};

/* Where a word is in a comma list, whatever its case; or -1. */
static int place_in(const char *list, struct span word)
{
    int place = 0;
    for (struct span rest = span_of(list); rest.length; place++)
        if (span_equals_nocase(span_take(&rest, ','), word))
            return place;
    return -1;
}

static struct span cell_of(const struct meter_table *table, size_t column)
{
    return span_trim(table->cells.items[column]);
}

/* Of several columns of names, such as node and rack, that of the smallest part is used. */
static void find_keys(struct meter_table *table)
{
    int best_name = INT32_MAX;
    table->time_column = table->name_column = -1;
    for (size_t i = 0; i < table->width; i++) {
        struct span heading = cell_of(table, i);
        int name = place_in(NAME_HEADINGS, heading);
        if (table->time_column < 0 &&
            place_in(TIME_HEADINGS, span_trim(span_take(&heading, '('))) >= 0)
            table->time_column = (int)i;
        if (name >= 0 && name < best_name) {
            best_name = name;
            table->name_column = (int)i;
        }
    }
}

/* The columns that state a unit; or if none does, all but the time and the name. */
static void find_values(struct meter_table *table)
{
    for (size_t i = 0; i < table->width; i++)
        table->states_units |= power_unit_of(cell_of(table, i)).size > 0;
    for (size_t i = 0; i < table->width; i++) {
        struct span heading = cell_of(table, i);
        struct power_unit unit = power_unit_of(heading);
        if (table->states_units ? unit.size > 0
                                : (int)i != table->time_column && heading.length &&
                                      place_in(NAME_HEADINGS, heading) < 0)
            PUSH(table->values, (struct value_column){i, heading, unit, NULL});
    }
}

/* A log of jobs may have a time and an energy too, and nvidia-smi gives the power of one card. */
static bool has_other_subject(const struct meter_table *table)
{
    for (size_t i = 0; i < table->width; i++)
        if (span_starts_nocase(cell_of(table, i), "job") ||
            span_starts(cell_of(table, i), "power.") ||
            place_in("id,user,state,submit,start,end,elapsed", cell_of(table, i)) >= 0)
            return true;
    return false;
}

static void table_free(struct meter_table *table)
{
    if (!table)
        return;
    arena_release(&table->scratch);
    numbering_release(&table->reader.places);
    free(table->values.items);
    free(table);
}

static bool read_header(struct meter_table *table, struct span line)
{
    for (const char *mark = DELIMITERS; *mark; mark++) {
        table->dialect.delimiter = (struct span){mark, 1};
        split_line(&table->dialect, line, &table->cells, &table->scratch);
        table->width = table->cells.count < MOST_CELLS ? table->cells.count : MOST_CELLS;
        find_keys(table);
        if (table->time_column >= 0 && table->width > 1 && !has_other_subject(table)) {
            find_values(table);
            break;
        }
    }
    return table->values.count;
}

/* A title may hold commas, and a spreadsheet may follow it with empty cells. */
static bool is_title(struct span line)
{
    while (line.length && strchr(DELIMITERS, span_end(line)[-1]))
        line.length--;
    return !span_find(line, '|') && !span_find(line, ';') && !span_find(line, '\t');
}

/* Null if the input is no such table. A header under a title must state its units. */
static struct meter_table *table_open(const struct input *input)
{
    enum { MOST_TITLES = 4 };
    struct meter_table *table = xcalloc(1, sizeof(*table));
    struct span rest = input->head;
    table->dialect.quoted = true;
    for (int titles = 0; rest.length && titles <= MOST_TITLES;) {
        struct span line = span_trim(span_take_line(&rest));
        if (!line.length || line.at[0] == '#' || span_starts(line, "sep="))
            continue;
        if (read_header(table, line) && (!titles || table->states_units)) {
            table->body = rest.at;
            table->comma_is_decimal =
                span_is(table->dialect.delimiter, ";") && span_find(rest, ',');
            return table;
        }
        titles += is_title(line) && !table->values.count ? 1 : MOST_TITLES + 1;
    }
    table_free(table);
    return NULL;
}

static bool is_word_mark(char c)
{
    return c && strchr("_ ([", c);
}

/* The heading less its unit and words such as "power": rack1 for "rack1 power (kW)". */
static struct span meter_of_heading(struct span heading)
{
    for (;;) {
        while (heading.length && is_word_mark(span_end(heading)[-1]))
            heading.length--;
        struct span word = {span_end(heading), 0};
        while (word.at > heading.at && !is_word_mark(word.at[-1]))
            word = (struct span){word.at - 1, word.length + 1};
        if (!word.length || (power_unit_of(word).size == 0 && place_in(QUANTITY_WORDS, word) < 0))
            return heading;
        heading.length -= word.length;
    }
}

static bool read_time(struct meter_table *table, struct batch *batch, struct timestamp *time)
{
    struct span text = cell_of(table, (size_t)table->time_column);
    enum timestamp_status status =
        timestamp_parse(text, &batch->input->ingest->data->context->log_zone, table->order, time);
    if (status == TIMESTAMP_OK)
        table->order = time->order ? time->order : table->order;
    else if (status == TIMESTAMP_AMBIGUOUS)
        batch_fail(batch, "day and month could be either way round in '%.*s'; write the year first",
                   SPAN_BRIEF(text));
    else if (status == TIMESTAMP_OUT_OF_RANGE)
        batch_fail(batch, "the meter's clock cannot be right: '%.*s' is not between 1970 and 2099",
                   SPAN_BRIEF(text));
    else
        batch_fault(batch, FAULT_REJECTED, text, "unreadable time of a power reading");
    return status == TIMESTAMP_OK;
}

/* With a decimal comma, and perhaps points or spaces between groups of three digits. */
static bool read_decimal_comma(struct span text, double *value)
{
    char digits[64];
    size_t count = 0;
    for (size_t i = 0; i < text.length && count < sizeof(digits); i++) {
        size_t mark = text.at[i] == '.' || text.at[i] == ' '      ? 1
                      : span_starts(span_skip(text, i), "\u00a0") ? strlen("\u00a0")
                                                                  : 0;
        struct span after = span_skip(text, i + mark);
        if (mark && count && span_starts_like(after, "000") && !span_starts_like(after, "0000"))
            i += mark;
        digits[count++] = text.at[i] == ',' ? '.' : text.at[i];
    }
    return count < sizeof(digits) && span_number((struct span){digits, count}, value);
}

/* A cell may carry its own unit, as in "1.2 kW". False for one that is blank or unreadable. */
static bool read_value(const struct meter_table *table, struct span text, double *value,
                       struct power_unit *unit, struct batch *batch)
{
    struct span number = text;
    if (!text.length || means_missing(text))
        return false;
    while (number.length && is_letter(span_end(number)[-1]))
        number.length--;
    struct span own_unit = span_skip(text, number.length);
    number = span_trim(number);
    *unit = own_unit.length ? power_unit_of(own_unit) : *unit;
    bool good = table->comma_is_decimal
                    ? read_decimal_comma(number, value)
                    : span_number(number, value) || grouped_number(number, true, value);
    if (!good || (own_unit.length && unit->size == 0))
        batch_fault(batch, FAULT_VALUE, text, "unreadable power reading");
    else if (unit->size == 1 && !table->comma_is_decimal &&
             span_is(table->dialect.delimiter, ";") && may_have_thousands_point(number))
        batch_fail(batch,
                   "the point in '%.*s' could mark thousands or decimals; save the file with "
                   "commas between its cells",
                   SPAN_BRIEF(text));
    else if (unit->size == 0)
        batch_fail(batch, "these look like power readings, but nothing states their unit; end the "
                          "heading with it, as in power_w or energy_kwh, or set meter.unit");
    return good && unit->size > 0;
}

static void parse_line(void *context, struct span line, struct batch *batch)
{
    struct meter_table *table = context;
    struct site *site = &batch->input->ingest->data->site;
    struct timestamp time;
    size_t filled = 0;
    arena_release(&table->scratch);
    split_line(&table->dialect, line, &table->cells, &table->scratch);
    for (size_t i = 0; i < table->cells.count && i < MOST_CELLS; i++)
        filled = cell_of(table, i).length ? i + 1 : filled;
    if (!filled || span_starts(span_trim(line), "#") || batch->failed)
        return;
    if (table->cells.count < table->width || filled > table->width) {
        batch_fault(batch, FAULT_REJECTED, line, "not as many cells as the header has");
        return;
    }
    /* Files that were joined repeat their header. */
    if (place_in(TIME_HEADINGS, cell_of(table, (size_t)table->time_column)) >= 0 ||
        !read_time(table, batch, &time))
        return;
    EACH (column, table->values) {
        const char *meter = table->name_column < 0
                                ? column->meter
                                : site_text(site, cell_of(table, (size_t)table->name_column));
        struct power_unit unit = column->unit;
        double value;
        if (!read_value(table, cell_of(table, column->index), &value, &unit, batch))
            continue;
        /* In the hour that repeats in autumn, a second reading at one time is the later one. */
        bool again = power_has_reading(&table->reader, meter, time.instant);
        const char *cause = power_add_reading(&table->reader, meter,
                                              again ? time.again : time.instant, value, unit);
        if (cause)
            batch_fail(batch, "%s", cause);
    }
}

/* Where a meter has both, its power is read and its counter is not. */
static void name_meters(struct meter_table *table, struct input *input)
{
    struct site *site = &input->ingest->data->site;
    size_t kept = 0;
    EACH (column, table->values) {
        struct value_column *same = table->values.items;
        column->unit = table->states_units ? column->unit : power_unit_given(input);
        column->meter =
            table->name_column < 0 ? site_text(site, meter_of_heading(column->heading)) : "";
        while (same < table->values.items + kept && strcmp(same->meter, column->meter) != 0)
            same++;
        bool is_new = same == table->values.items + kept;
        if (!is_new && same->unit.is_counter == column->unit.is_counter)
            input_notice(
                input,
                "it has several columns of readings for one meter, and only the first is read");
        if (is_new || (same->unit.is_counter && !column->unit.is_counter))
            *same = *column;
        kept += is_new;
    }
    table->values.count = kept;
}

/* Any date of the input's start, such as 25/03/2025, may show the order of day and month. */
static void find_date_order(struct meter_table *table, struct span rest)
{
    while (rest.length && !table->order) {
        struct timestamp time;
        split_line(&table->dialect, span_take_line(&rest), &table->cells, &table->scratch);
        if (table->cells.count >= table->width &&
            timestamp_parse(cell_of(table, (size_t)table->time_column), &zone_utc,
                            DATE_ORDER_UNKNOWN, &time) == TIMESTAMP_OK)
            table->order = time.order;
    }
}

static int read_meters(struct input *input, struct error *error)
{
    struct meter_table *table = table_open(input);
    int status = 0;
    if (table->cells.count > MOST_CELLS) {
        status =
            fail(error, "%s:1: over %d columns; give each reading a row, with its meter's name",
                 input->name, MOST_CELLS);
    } else {
        table->reader.input = input;
        name_meters(table, input);
        input_skip_to(input, table->body);
        find_date_order(table, input->head);
        status = lines_read(input, parse_line, table, true, error);
        if (!status && !table->reader.places.count)
            input_notice(input, "it has a header of power readings, but no reading");
    }
    table_free(table);
    return status;
}

/* In a folder, a table of times and numbers with no unit may be about anything. */
static bool recognise(const struct input *input)
{
    struct meter_table *table = table_open(input);
    bool found = table && (table->states_units || power_unit_given(input).size > 0 ||
                           (!input->stream->optional && !input->ingest->options->maps.count));
    table_free(table);
    return found;
}

const struct input_format power_csv_format = {POWER_CSV_FORMAT, recognise, read_meters};
