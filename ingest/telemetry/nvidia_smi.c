/* Polls of GPUs, as `nvidia-smi --query-gpu=timestamp,index,utilization.gpu,... --format=csv`. */
#include "base/time/timestamp.h"
#include "ingest/formats.h"
#include "ingest/slurm/values.h"
#include "ingest/telemetry/gpu_table.h"

/* The rows of one poll are milliseconds apart. */
#define SAME_POLL_S 0.25

struct poll_reader {
    struct gpu_table *table;
    const char *file_node;     /* for rows that name no host */
    const char *first_heading; /* a host's name, if a script put one before every line */
    bool prefixed;             /* a row has started with the same text, so it did */
    struct gpu_sample last;
    enum date_order order;
};

/* The file's name without its folder, endings and date: logs/g3-2025-03-01.csv.gz is of g3. */
static struct span node_of_file(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        name = *at == '/' || *at == ':' ? at + 1 : name;
    size_t length = strcspn(name, ".");
    for (size_t i = 1; i + 7 <= length; i++) {
        size_t digits = strspn(name + i + 1, "0123456789");
        bool dated = digits >= 8 || (digits == 4 && strspn(name + i + 5, "0123456789-_") >= 3);
        if (strchr("-_", name[i]) && !strncmp(name + i + 1, "20", 2) && dated)
            length = i;
    }
    return (struct span){name, length};
}

static double fraction_of_second(struct span text)
{
    double fraction = 0;
    for (size_t i = 3; i < text.length; i++) {
        struct span rest = span_skip(text, i);
        if (text.at[i] == '.' && text.at[i - 3] == ':' && span_take_number(&rest, '.', &fraction))
            break;
    }
    return fraction < 1 ? fraction : 0;
}

static double read_time(struct poll_reader *reader, struct batch *batch)
{
    struct span text = gpu_table_text(reader->table, GPU_COLUMN_TIME);
    struct timestamp time;
    enum timestamp_status status =
        timestamp_parse(text, &batch->input->ingest->data->context->log_zone, reader->order, &time);
    if (status != TIMESTAMP_OK) {
        batch_fault(batch, FAULT_REJECTED, text,
                    status == TIMESTAMP_AMBIGUOUS
                        ? "day and month could be either way round; write the year first"
                        : "unreadable time of a GPU sample");
        return MISSING;
    }
    reader->order = time.order ? time.order : reader->order;
    /* Polls are in order, so a jump back shows the second pass through a repeated hour. */
    bool second_time =
        time.instant < reader->last.time - MINUTE_S && reader->last.time < time.again + MINUTE_S;
    return (second_time ? time.again : time.instant) + fraction_of_second(text);
}

/* The GPU's index; failing that, a hash of its UUID, or its place in the poll. */
static double read_card(const struct poll_reader *reader, const struct gpu_sample *sample)
{
    enum { EXACT_IN_FLOAT = 1 << 24 };
    double index;
    if (span_number(gpu_table_text(reader->table, GPU_COLUMN_INDEX), &index) && index >= 0 &&
        index < EXACT_IN_FLOAT)
        return index;
    struct span name = gpu_table_text(reader->table, gpu_table_has(reader->table, GPU_COLUMN_UUID)
                                                         ? GPU_COLUMN_UUID
                                                         : GPU_COLUMN_INDEX);
    if (name.length)
        return (double)(span_hash(name) % EXACT_IN_FLOAT);
    bool same_poll =
        sample->node == reader->last.node && fabs(sample->time - reader->last.time) < SAME_POLL_S;
    return same_poll ? reader->last.index + 1 : 0;
}

static float read_bytes(const struct gpu_table *table, enum gpu_column column, struct batch *batch)
{
    struct gpu_reading reading = gpu_table_reading(table, column, batch);
    return (float)(reading.number * or_else(reading.unit, BYTES_PER_MB));
}

static void parse_line(void *context, struct span line, struct batch *batch)
{
    struct poll_reader *reader = context;
    struct gpu_table *table = reader->table;
    struct site *site = &batch->input->ingest->data->site;
    if (!gpu_table_take_row(table, line, batch))
        return;
    struct span first = span_trim(table->cells.items[0]);
    reader->prefixed |= first.length && span_is(first, reader->first_heading);
    struct gpu_sample sample = {.node = reader->file_node, .time = read_time(reader, batch)};
    if (reader->prefixed || gpu_table_has(table, GPU_COLUMN_HOST))
        sample.node =
            site_text(site, reader->prefixed ? first : gpu_table_text(table, GPU_COLUMN_HOST));
    if (!known(sample.time))
        return;
    double percent = gpu_table_reading(table, GPU_COLUMN_UTIL, batch).number;
    if (percent > 100)
        batch_fault(batch, FAULT_VALUE, gpu_table_text(table, GPU_COLUMN_UTIL),
                    "GPU use over 100%%");
    sample.util = (float)(percent <= 100 ? percent / 100 : MISSING);
    sample.index = (float)read_card(reader, &sample);
    sample.mem_used_bytes = read_bytes(table, GPU_COLUMN_MEM_USED, batch);
    sample.mem_total_bytes = read_bytes(table, GPU_COLUMN_MEM_TOTAL, batch);
    PUSH(site->gpu_samples, sample);
    reader->last = sample;
}

static int read_polls(struct input *input, struct error *error)
{
    struct site *site = &input->ingest->data->site;
    struct poll_reader reader = {.table = gpu_table_open(input),
                                 .file_node = site_text(site, node_of_file(input->name)),
                                 .last = {.time = MISSING}};
    int status = 0;
    if (!reader.table) {
        status =
            fail(error,
                 "%s:1: GPU samples with no header; name all their columns as --query-gpu did, "
                 "such as --input-columns timestamp,index,utilization.gpu,memory.used",
                 input->name);
    } else if (!gpu_table_has(reader.table, GPU_COLUMN_TIME)) {
        status = fail(error,
                      "%s:1: GPU samples with no time cannot be joined to jobs; add timestamp to "
                      "nvidia-smi's --query-gpu",
                      input->name);
    } else {
        reader.first_heading = site_text(site, span_trim(reader.table->cells.items[0]));
        input_skip_to(input, reader.table->body);
        status = lines_read(input, parse_line, &reader, true, error);
    }
    gpu_table_free(reader.table);
    return status;
}

/* With `noheader`, nvidia-smi is known by its way of writing the time. */
static bool is_bare_poll(const struct input *input)
{
    const char *names = input->ingest->options->columns;
    struct span rest = input->head, line = span_take_line(&rest);
    if ((names && !names_gpu_samples(names)) || !span_contains(line, ", "))
        return false;
    while (line.length)
        if (span_starts_like(span_trim(span_take(&line, ',')), "0000/00/00 00:00:00.000"))
            return true;
    return false;
}

static bool recognise(const struct input *input)
{
    struct gpu_table *table = gpu_table_open(input);
    bool polled = table && !gpu_table_has(table, GPU_COLUMN_OF_JOB_LOG);
    if (polled) {
        bool timed = gpu_table_has(table, GPU_COLUMN_TIME),
             by_card =
                 gpu_table_has(table, GPU_COLUMN_INDEX) || gpu_table_has(table, GPU_COLUMN_UUID),
             own_spelling = span_starts(gpu_table_text(table, GPU_COLUMN_UTIL), "utilization.gpu");
        polled =
            (own_spelling || (timed && (by_card || !gpu_table_has(table, GPU_COLUMN_UNKNOWN)))) &&
            (!gpu_table_has(table, GPU_COLUMN_JOB) || (timed && by_card));
    }
    polled = table ? polled : is_bare_poll(input);
    gpu_table_free(table);
    return polled;
}

const struct input_format nvidia_smi_format = {"nvidia-smi", recognise, read_polls};
