#include "ingest/telemetry/sheet.h"

#include "ingest/values.h"

/* In lower case, with only the letters and digits, and without a unit. */
static const char *const spellings[ROLE_UNKNOWN] = {
    [ROLE_TIME] = "timestamp,time,datetime",
    [ROLE_HOST] = "host,hostname,node,nodename",
    [ROLE_INDEX] = "index,gpuindex,gpu,gpuid",
    [ROLE_CARD] = "uuid,gpuuuid,pcibusid,gpubusid,serial,gpuserial",
    [ROLE_JOB] = "jobid,jobidraw,job,slurmjobid,idjob",
    [ROLE_CLUSTER] = "cluster",
    [ROLE_UTIL] = "utilizationgpu,gpuutil,gpuutilization,gpuutilisation,gpuuse,gpuusage,"
                  "gpucomputeusage,avggpuutil,gpuutilavg,meangpuutil,gpuutilmean,avgsmutilization",
    [ROLE_MEM_USED] = "memoryused,gpumemused,gpumemoryused,gpumem,gpumemusage,gpumemoryusage,"
                      "gpumempeak,maxgpumemoryused",
    [ROLE_MEM_TOTAL] = "memorytotal,gpumemtotal,gpumemorytotal",
    [ROLE_OF_LOG] = "state,submit,start,end,elapsed,alloctres",
    [ROLE_IGNORED] = "user,username,account,name,jobname,partition,samples,note,notes,comment",
};

static const struct {
    const char *words;
    double size;
} units[] = {{"%,pct,percent", 0.01},    {"bytes,b", 1},
             {"kib,kb,k", 1024},         {"mib,mb,m", BYTES_PER_MB},
             {"gib,gb,g", BYTES_PER_GB}, {"tib,tb,t", 1024 * BYTES_PER_GB}};

enum { LONGEST_NAME = 64 };

static struct span simplify(struct span text, char *room)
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

static enum role role_of(struct span heading, double *unit)
{
    char room[LONGEST_NAME];
    struct span name = simplify(heading, room);
    *unit = MISSING;
    for (enum role role = 0; role < ROLE_UNKNOWN; role++) {
        for (struct span rest = span_of(spellings[role]); rest.length;) {
            struct span word = span_take(&rest, ',');
            if (name.length < word.length || memcmp(name.at, word.at, word.length) != 0)
                continue;
            if (name.length == word.length)
                return role;
            if (role >= ROLE_UTIL && role <= ROLE_MEM_TOTAL &&
                known(*unit = unit_named(span_skip(name, word.length))))
                return role;
        }
    }
    return span_contains(name, "gpu") || !name.length ? ROLE_IGNORED : ROLE_UNKNOWN;
}

/* Changes nothing unless the cells in hand are a header. */
static bool take_header(struct sheet *sheet)
{
    int columns[ROLE_COUNT];
    double sizes[ROLE_COUNT] = {0}, unit;
    if (sheet->cells.count > MOST_COLUMNS)
        return false;
    memset(columns, -1, sizeof(columns));
    for (size_t i = sheet->cells.count; i--;) {
        struct span heading = span_trim(sheet->cells.items[i]);
        /* A row of a log, in which some name happens to be one of ours. */
        if (i && heading.length && is_digit(heading.at[0]))
            return false;
        enum role role = role_of(heading, &unit);
        columns[role] = (int)i;
        sizes[role] = unit;
    }
    if (columns[ROLE_UTIL] < 0)
        return false;
    memcpy(sheet->columns, columns, sizeof(columns));
    memcpy(sheet->units, sizes, sizeof(sizes));
    sheet->width = sheet->cells.count;
    return true;
}

/* The same names are offered to every source, so they must fit this one's first line. */
static bool take_given_header(struct sheet *sheet, const char *names, struct span head)
{
    struct timestamp time;
    sheet->dialect.delimiter = span_of(",");
    split_line(&sheet->dialect, span_of(names), &sheet->cells, &sheet->scratch);
    if (!take_header(sheet))
        return false;
    head = span_trim(head);
    split_line(&sheet->dialect, span_take_line(&head), &sheet->cells, &sheet->scratch);
    bool fits = sheet->cells.count == sheet->width &&
                timestamp_parse(sheet_text(sheet, ROLE_TIME), &zone_utc, DATE_ORDER_DMY, &time) ==
                    TIMESTAMP_OK;
    split_line(&sheet->dialect, span_of(names), &sheet->cells, &sheet->scratch);
    return fits;
}

struct sheet *sheet_open(const struct input *input, const char **header_end)
{
    enum { LINES_TRIED = 10 };
    struct sheet *sheet = xcalloc(1, sizeof(*sheet));
    struct span rest = input->head;
    sheet->dialect.quoted = true;
    for (int tried = 0; rest.length && tried < LINES_TRIED; tried++) {
        struct span line = span_take_line(&rest);
        for (const char *mark = ",;\t|"; *mark; mark++) {
            sheet->dialect.delimiter = (struct span){mark, 1};
            split_line(&sheet->dialect, line, &sheet->cells, &sheet->scratch);
            *header_end = rest.at;
            if (sheet->cells.count > 1 && take_header(sheet))
                return sheet;
        }
    }
    const char *names = input->intake->options->columns;
    *header_end = input->head.at;
    if (names && take_given_header(sheet, names, input->head))
        return sheet;
    sheet_free(sheet);
    return NULL;
}

void sheet_free(struct sheet *sheet)
{
    if (sheet)
        arena_release(&sheet->scratch);
    free(sheet);
}

struct span sheet_text(const struct sheet *sheet, enum role role)
{
    bool there = sheet_has(sheet, role) && (size_t)sheet->columns[role] < sheet->cells.count;
    return there ? span_trim(sheet->cells.items[sheet->columns[role]]) : span_of("");
}

bool sheet_take_row(struct sheet *sheet, struct span line, struct batch *batch)
{
    size_t filled = 0;
    arena_release(&sheet->scratch);
    split_line(&sheet->dialect, line, &sheet->cells, &sheet->scratch);
    struct span use = sheet_text(sheet, ROLE_UTIL);
    bool usual = sheet->cells.count == sheet->width && use.length && is_digit(use.at[0]);
    if (span_starts(span_trim(line), "#") || (!usual && take_header(sheet)))
        return false;
    for (size_t i = 0; i < sheet->cells.count && i < MOST_CELLS; i++)
        filled = span_trim(sheet->cells.items[i]).length ? i + 1 : filled;
    if (filled && (sheet->cells.count < sheet->width || filled > sheet->width)) {
        batch_fault(batch, FAULT_REJECTED, line, "not as many cells as the header has");
        return false;
    }
    return filled > 0;
}

struct measure sheet_measure(const struct sheet *sheet, enum role role, struct batch *batch)
{
    char room[LONGEST_NAME];
    struct span text = sheet_text(sheet, role), rest = text;
    struct measure measure = {MISSING, sheet->units[role]}, none = {MISSING, MISSING};
    /* nvidia-smi puts what it cannot tell in brackets: [N/A], [Not Supported], [Unknown Error]. */
    if (!text.length || text.at[0] == '[' || (!is_digit(text.at[0]) && means_missing(text)))
        return none;
    /* Below GB, memory is in whole numbers, so there 20,480 has a thousands mark. */
    bool whole = role != ROLE_UTIL && !(measure.unit >= BYTES_PER_GB) && !span_find(text, 'G');
    const char *comma = whole ? span_find(text, ',') : NULL;
    bool grouped = comma && span_end(text) - comma > 3 && is_digit(comma[2]) && is_digit(comma[3]);
    bool good = span_take_number(&rest, grouped ? '.' : ',', &measure.number);
    for (int64_t group; good && grouped && span_eat(&rest, ',');)
        if ((good = span_take_whole(&rest, &group)))
            measure.number = measure.number * 1000 + (double)group;
    if (span_trim(rest).length) {
        measure.unit = unit_named(simplify(rest, room));
        good = good && known(measure.unit);
    }
    if (good && measure.number >= 0 && measure.number < 1e18 &&
        (!known(measure.unit) || (measure.unit < 1) == (role == ROLE_UTIL)))
        return measure;
    batch_fault(batch, FAULT_VALUE, text, "unreadable GPU %s",
                role == ROLE_UTIL ? "use" : "memory");
    return none;
}
