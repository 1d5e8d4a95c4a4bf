#include "ingest/telemetry/gpu_table.h"

#include "ingest/slurm/values.h"

/* Headings, in lower case, with only the letters and digits, and without a unit. */
static const char *const spellings[GPU_COLUMN_UNKNOWN] = {
    [GPU_COLUMN_TIME] = "timestamp,time,datetime",
    [GPU_COLUMN_HOST] = "host,hostname,node,nodename",
    [GPU_COLUMN_INDEX] = "index,gpuindex,gpu,gpuid",
    [GPU_COLUMN_UUID] = "uuid,gpuuuid,pcibusid,gpubusid,serial,gpuserial",
    [GPU_COLUMN_JOB] = "jobid,jobidraw,job,slurmjobid,idjob",
    [GPU_COLUMN_CLUSTER] = "cluster",
    [GPU_COLUMN_UTIL] =
        "utilizationgpu,gpuutil,gpuutilization,gpuutilisation,gpuuse,gpuusage,"
        "gpucomputeusage,avggpuutil,gpuutilavg,meangpuutil,gpuutilmean,avgsmutilization",
    [GPU_COLUMN_MEM_USED] = "memoryused,gpumemused,gpumemoryused,gpumem,gpumemusage,gpumemoryusage,"
                            "gpumempeak,maxgpumemoryused",
    [GPU_COLUMN_MEM_TOTAL] = "memorytotal,gpumemtotal,gpumemorytotal",
    [GPU_COLUMN_OF_JOB_LOG] = "state,submit,start,end,elapsed,alloctres",
    [GPU_COLUMN_IGNORED] =
        "user,username,account,name,jobname,partition,samples,note,notes,comment",
};

static const struct {
    const char *words;
    double size;
} units[] = {{"%,pct,percent", 0.01},    {"bytes,b", 1},
             {"kib,kb,k", 1024},         {"mib,mb,m", BYTES_PER_MB},
             {"gib,gb,g", BYTES_PER_GB}, {"tib,tb,t", 1024 * BYTES_PER_GB}};

enum { LONGEST_NAME = 64 };

static struct span normalise(struct span text, char *room)
{
    size_t length = 0;
    for (size_t i = 0; i < text.length && length < LONGEST_NAME; i++)
        if (is_letter(text.at[i]) || is_digit(text.at[i]) || text.at[i] == '%')
            room[length++] = (char)(text.at[i] | (is_letter(text.at[i]) ? 32 : 0));
    return (struct span){room, length};
}

static double unit_named(struct span word)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (list_has(units[i].words, ',', word))
            return units[i].size;
    return MISSING;
}

static enum gpu_column column_named(struct span heading, double *unit)
{
    char room[LONGEST_NAME];
    struct span name = normalise(heading, room);
    *unit = MISSING;
    for (enum gpu_column column = 0; column < GPU_COLUMN_UNKNOWN; column++) {
        for (struct span rest = span_of(spellings[column]); rest.length;) {
            struct span word = span_take(&rest, ',');
            if (name.length < word.length || memcmp(name.at, word.at, word.length) != 0)
                continue;
            if (name.length == word.length)
                return column;
            if (column >= GPU_COLUMN_UTIL && column <= GPU_COLUMN_MEM_TOTAL &&
                known(*unit = unit_named(span_skip(name, word.length))))
                return column;
        }
    }
    return span_contains(name, "gpu") || !name.length ? GPU_COLUMN_IGNORED : GPU_COLUMN_UNKNOWN;
}

/* Takes the current cells as the header. False, changing nothing, if they are not one. */
static bool take_header(struct gpu_table *table)
{
    int columns[GPU_COLUMN_COUNT];
    double sizes[GPU_COLUMN_COUNT] = {0}, unit;
    if (table->cells.count > MOST_COLUMNS)
        return false;
    memset(columns, -1, sizeof(columns));
    for (size_t i = table->cells.count; i--;) {
        struct span heading = span_trim(table->cells.items[i]);
        /* Headings do not start with a digit: this is a row whose job name looks like one. */
        if (i && heading.length && is_digit(heading.at[0]))
            return false;
        enum gpu_column column = column_named(heading, &unit);
        columns[column] = (int)i;
        sizes[column] = unit;
    }
    if (columns[GPU_COLUMN_UTIL] < 0)
        return false;
    memcpy(table->columns, columns, sizeof(columns));
    memcpy(table->units, sizes, sizeof(sizes));
    table->width = table->cells.count;
    return true;
}

/* --input-columns applies to every source, so it is used only if it fits this one's first line. */
static bool take_given_header(struct gpu_table *table, const char *names, struct span head)
{
    struct timestamp time;
    table->dialect.delimiter = span_of(",");
    split_line(&table->dialect, span_of(names), &table->cells, &table->scratch);
    if (!take_header(table))
        return false;
    head = span_trim(head);
    split_line(&table->dialect, span_take_line(&head), &table->cells, &table->scratch);
    bool fits = table->cells.count == table->width &&
                timestamp_parse(gpu_table_text(table, GPU_COLUMN_TIME), &zone_utc, DATE_ORDER_DMY,
                                &time) == TIMESTAMP_OK;
    split_line(&table->dialect, span_of(names), &table->cells, &table->scratch);
    return fits;
}

struct gpu_table *gpu_table_open(const struct input *input)
{
    enum { LINES_TRIED = 10 };
    struct gpu_table *table = xcalloc(1, sizeof(*table));
    struct span rest = input->head;
    table->dialect.quoted = true;
    for (int tried = 0; rest.length && tried < LINES_TRIED; tried++) {
        struct span line = span_take_line(&rest);
        for (const char *mark = ",;\t|"; *mark; mark++) {
            table->dialect.delimiter = (struct span){mark, 1};
            split_line(&table->dialect, line, &table->cells, &table->scratch);
            table->body = rest.at;
            if (table->cells.count > 1 && take_header(table))
                return table;
        }
    }
    const char *names = input->ingest->options->columns;
    table->body = input->head.at;
    if (names && take_given_header(table, names, input->head))
        return table;
    gpu_table_free(table);
    return NULL;
}

void gpu_table_free(struct gpu_table *table)
{
    if (table)
        arena_release(&table->scratch);
    free(table);
}

struct span gpu_table_text(const struct gpu_table *table, enum gpu_column column)
{
    bool there =
        gpu_table_has(table, column) && (size_t)table->columns[column] < table->cells.count;
    return there ? span_trim(table->cells.items[table->columns[column]]) : span_of("");
}

bool gpu_table_take_row(struct gpu_table *table, struct span line, struct batch *batch)
{
    size_t filled = 0;
    arena_release(&table->scratch);
    split_line(&table->dialect, line, &table->cells, &table->scratch);
    struct span use = gpu_table_text(table, GPU_COLUMN_UTIL);
    bool usual = table->cells.count == table->width && use.length && is_digit(use.at[0]);
    if (span_starts(span_trim(line), "#") || (!usual && take_header(table)))
        return false;
    for (size_t i = 0; i < table->cells.count && i < MOST_CELLS; i++)
        filled = span_trim(table->cells.items[i]).length ? i + 1 : filled;
    if (filled && (table->cells.count < table->width || filled > table->width)) {
        batch_fault(batch, FAULT_REJECTED, line, "not as many cells as the header has");
        return false;
    }
    return filled > 0;
}

struct gpu_reading gpu_table_reading(const struct gpu_table *table, enum gpu_column column,
                                     struct batch *batch)
{
    char room[LONGEST_NAME];
    struct span text = gpu_table_text(table, column), rest = text;
    struct gpu_reading reading = {MISSING, table->units[column]}, none = {MISSING, MISSING};
    /* nvidia-smi puts what it cannot tell in brackets: [N/A], [Not Supported], [Unknown Error]. */
    if (!text.length || text.at[0] == '[' || (!is_digit(text.at[0]) && means_missing(text)))
        return none;
    /* Below GB, memory is in whole numbers, so there 20,480 has a thousands mark. */
    bool whole =
        column != GPU_COLUMN_UTIL && !(reading.unit >= BYTES_PER_GB) && !span_find(text, 'G');
    const char *comma = whole ? span_find(text, ',') : NULL;
    bool grouped = comma && span_end(text) - comma > 3 && is_digit(comma[2]) && is_digit(comma[3]);
    bool good = span_take_number(&rest, grouped ? '.' : ',', &reading.number);
    for (int64_t group; good && grouped && span_eat(&rest, ',');)
        if ((good = span_take_whole(&rest, &group)))
            reading.number = reading.number * 1000 + (double)group;
    if (span_trim(rest).length) {
        reading.unit = unit_named(normalise(rest, room));
        good = good && known(reading.unit);
    }
    if (good && reading.number >= 0 && reading.number < 1e18 &&
        (!known(reading.unit) || (reading.unit < 1) == (column == GPU_COLUMN_UTIL)))
        return reading;
    batch_fault(batch, FAULT_VALUE, text, "unreadable GPU %s",
                column == GPU_COLUMN_UTIL ? "use" : "memory");
    return none;
}
