/* sinfo's tables, with or without -N: delimited, or in columns that blanks divide. */
#include "ingest/formats.h"
#include "ingest/slurm/describe.h"
#include "ingest/table/split.h"

/* sinfo's headings, and the slurm.conf key of each. */
static const struct {
    const char *title, *key;
    bool of_partition;
} titles[] = {
    {"CPUS", "CPUs", false},
    {"MEMORY", "RealMemory", false},
    {"GRES", "Gres", false},
    {"SOCKETS", "Sockets", false},
    {"CORES", "CoresPerSocket", false},
    {"THREADS", "ThreadsPerCore", false},
    {"WEIGHT", "Weight", false},
    {"AVAIL_FEATURES", "Features", false},
    {"FEATURES", "Features", false},
    {"STATE", "State", false},
    {"PARTITION", "Partitions", false},
    {"TIMELIMIT", "MaxTime", true},
    {"DEFAULTTIME", "DefaultTime", true},
    {"PRIO_TIER", "PriorityTier", true},
    {"PRIO_JOB_FACTOR", "PriorityJobFactor", true},
    {"OVERSUBSCRIBE", "OverSubscribe", true},
    {"EXCLUSIVE", "Exclusive", true},
};

struct sinfo_table {
    struct dialect dialect; /* its delimiter is empty if blanks divide the columns */
    struct span header;
    struct cell_list names, cells;
    conf_pairs row; /* by title */
    conf_pairs node, partition;
    struct arena scratch;
};

static void split_words(struct span line, struct cell_list *cells)
{
    cells->count = 0;
    for (struct span word; cells->count < MOST_COLUMNS && (word = span_take_word(&line)).length;)
        cells->items[cells->count++] = word;
}

static bool take_header(struct sinfo_table *table, struct span line)
{
    bool hosts = false, nodes = false;
    table->dialect = (struct dialect){0};
    table->header = line;
    for (const char *mark = "|,;\t"; *mark && !table->dialect.delimiter.length; mark++)
        if (span_find(line, *mark))
            table->dialect = (struct dialect){.delimiter = {mark, 1}, .quoted = true};
    if (table->dialect.delimiter.length)
        split_line(&table->dialect, line, &table->names, &table->scratch);
    else
        split_words(line, &table->names);
    for (size_t i = 0; i < table->names.count && table->names.count < MOST_COLUMNS; i++) {
        struct span name = span_trim(table->names.items[i]);
        /* Tables of jobs have a NODELIST too. */
        if (list_has("JOBID,JOB_ID,JOBIDRAW,SUBMIT,SUBMIT_TIME,START,END,ELAPSED,ELAPSEDRAW,TIME,"
                     "CPUTIMERAW,JOBNAME",
                     ',', name))
            return false;
        hosts |= span_is(name, "NODELIST") || span_is(name, "HOSTNAMES");
        nodes |= list_has("PARTITION,CPUS,MEMORY,GRES,S:C:T,CPUS(A/I/O/T)", ',', name);
    }
    return hosts && nodes;
}

/* The header need not be the first line: sinfo -l prints the date before it, and -M the cluster. */
static bool find_header(struct sinfo_table *table, struct span *rest, size_t *lines)
{
    for (*lines = 1; *lines < 10; ++*lines)
        if (take_header(table, span_take_line(rest)))
            return true;
    return false;
}

/* Splits a line at the positions of the headings. Where a value fills its column, sinfo -O leaves
 * no blank before the next. */
static void split_under_titles(struct sinfo_table *table, struct span line)
{
    const struct cell_list *names = &table->names;
    table->cells.count = names->count;
    for (size_t i = 0; i < names->count; i++) {
        size_t from = (size_t)(names->items[i].at - table->header.at), to = line.length;
        if (i + 1 < names->count && (size_t)(names->items[i + 1].at - table->header.at) < to)
            to = (size_t)(names->items[i + 1].at - table->header.at);
        table->cells.items[i] = span_between(line.at + (from < to ? from : to), line.at + to);
    }
}

/* sinfo cuts a value to its column's width without a mark. */
static bool may_be_cut(const struct sinfo_table *table, size_t at, struct span line)
{
    struct span name = table->names.items[at], text = span_trim(table->cells.items[at]);
    const char *next =
        at + 1 < table->names.count ? table->names.items[at + 1].at : span_end(table->header);
    return !table->dialect.delimiter.length && next > span_end(name) + 1 &&
           text.at - line.at == name.at - table->header.at &&
           (ptrdiff_t)text.length >= next - name.at - (at + 1 < table->names.count);
}

static bool split_row(struct sinfo_table *table, struct span line)
{
    size_t count = table->names.count;
    if (table->dialect.delimiter.length) {
        split_line(&table->dialect, line, &table->cells, &table->scratch);
    } else {
        split_words(line, &table->cells);
        bool reason_last = span_is(table->names.items[count - 1], "REASON");
        if (table->cells.count > count && reason_last)
            table->cells.count = count;
        if (table->cells.count != count && table->cells.count > count / 2)
            split_under_titles(table, line);
    }
    return table->cells.count == count;
}

static void read_row(struct sinfo_table *table, struct site_description *description,
                     struct span line)
{
    table->row.count = table->node.count = table->partition.count = 0;
    for (size_t i = 0; i < table->names.count; i++) {
        struct conf_pair pair = {span_trim(table->names.items[i]),
                                 span_trim(table->cells.items[i])};
        if (!may_be_cut(table, i, line) || !list_has("GRES,AVAIL_FEATURES", ',', pair.key))
            PUSH(table->row, pair);
        else if (span_is(pair.key, "GRES"))
            description_fault(description, FAULT_VALUE, pair.value,
                              "GRES may be cut to its column's width; sinfo -o %all cuts nothing");
    }
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        pairs_add(titles[i].of_partition ? &table->partition : &table->node, titles[i].key,
                  pairs_find(&table->row, titles[i].title));
    struct span shape = pairs_find(&table->row, "S:C:T");
    struct span counts = pairs_find(&table->row, "CPUS(A/I/O/T)");
    struct span hosts = pairs_find(&table->row, "NODELIST");
    hosts = hosts.at ? hosts : pairs_find(&table->row, "HOSTNAMES");
    if (shape.length && !span_find(shape, '+')) {
        pairs_add(&table->node, "Sockets", span_take(&shape, ':'));
        pairs_add(&table->node, "CoresPerSocket", span_take(&shape, ':'));
        pairs_add(&table->node, "ThreadsPerCore", shape);
    }
    /* The last of these four is the total over all the row's nodes. */
    if (counts.length && !span_find(hosts, '[') && !span_find(hosts, ',')) {
        for (int i = 0; i < 3; i++)
            span_take(&counts, '/');
        pairs_add(&table->node, "CPUs", counts);
    }
    struct span state = pairs_find(&table->row, "STATE");
    if (hosts.length && state.at && !state.length)
        description_fault(description, FAULT_REJECTED, line, "no state, as in a row of totals");
    else if (hosts.length)
        describe_nodes(description, hosts, &table->node);
    describe_partition(description, pairs_find(&table->row, "PARTITION"), &table->partition);
}

static void parse_table(struct site_description *description, struct span rest)
{
    struct sinfo_table table = {0};
    bool found = find_header(&table, &rest, &description->line);
    while (found && rest.length) {
        struct span line = span_take_line(&rest);
        description->line++;
        if (!span_trim(line).length || span_equals(line, table.header) || line.at[0] == '#')
            continue;
        if (split_row(&table, line))
            read_row(&table, description, line);
        else
            description_fault(description, FAULT_REJECTED, line,
                              "not as many fields as the header has");
    }
    free(table.row.items);
    free(table.node.items);
    free(table.partition.items);
    arena_release(&table.scratch);
}

static int read_sinfo(struct input *input, struct error *error)
{
    return description_read(input, parse_table, error);
}

static bool recognise(const struct input *input)
{
    struct sinfo_table table = {0};
    struct span rest = input->head;
    size_t lines;
    bool found = find_header(&table, &rest, &lines);
    arena_release(&table.scratch);
    return found;
}

const struct input_format sinfo_format = {"sinfo", recognise, read_sinfo};
