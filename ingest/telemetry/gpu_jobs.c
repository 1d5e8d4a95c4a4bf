/* A row for each job with its GPU use, as some other tool has summed it up. */
#include "ingest/formats.h"
#include "ingest/telemetry/gpu_table.h"

struct reader {
    struct gpu_table *table;
    ARRAY(size_t) bare; /* summaries whose use has no unit, and may be a share or a percentage */
    bool in_percent;    /* some value showed that they are percentages */
};

static double read_bytes(const struct gpu_table *table, enum gpu_column column, struct batch *batch)
{
    struct gpu_reading reading = gpu_table_reading(table, column, batch);
    if (reading.number > 0 && !known(reading.unit))
        batch_fault(batch, FAULT_VALUE, gpu_table_text(table, column),
                    "GPU memory with no unit; end the column's name in _bytes, _mb or _gb");
    return reading.number == 0 ? 0 : reading.number * reading.unit;
}

static void parse_line(void *context, struct span line, struct batch *batch)
{
    struct reader *reader = context;
    struct gpu_table *table = reader->table;
    struct site *site = &batch->input->ingest->data->site;
    if (!gpu_table_take_row(table, line, batch))
        return;
    struct span id = gpu_table_text(table, GPU_COLUMN_JOB);
    /* Data frames write the id 12 as 12.0. */
    if (span_ends(id, ".0"))
        id.length -= 2;
    if (!id.length || !is_digit(id.at[0]) || span_find(id, '.')) {
        batch_fault(batch, FAULT_REJECTED, line, "not the id of a whole job");
        return;
    }
    struct gpu_reading use = gpu_table_reading(table, GPU_COLUMN_UTIL, batch);
    if (use.number > 100) {
        batch_fault(batch, FAULT_VALUE, gpu_table_text(table, GPU_COLUMN_UTIL),
                    "GPU use over 100%%; give the mean over the job's cards, not their sum");
        use.number = MISSING;
    }
    reader->in_percent |= use.number > 1 || (known(use.number) && known(use.unit));
    if (known(use.number) && !known(use.unit))
        PUSH(reader->bare, site->gpu_summaries.count);
    PUSH(site->gpu_summaries,
         (struct gpu_summary){.cluster = site_text(site, gpu_table_text(table, GPU_COLUMN_CLUSTER)),
                              .job_id = site_text(site, id),
                              .util = known(use.unit) ? use.number / 100 : use.number,
                              .mem_used_bytes = read_bytes(table, GPU_COLUMN_MEM_USED, batch),
                              .mem_total_bytes = read_bytes(table, GPU_COLUMN_MEM_TOTAL, batch)});
}

static int read_summaries(struct input *input, struct error *error)
{
    struct site *site = &input->ingest->data->site;
    struct reader reader = {.table = gpu_table_open(input)};
    if (gpu_table_has(reader.table, GPU_COLUMN_UNKNOWN))
        input_notice(input,
                     "only each job's GPU use was read; if this is a log of jobs, name its other "
                     "columns with --map");
    input_skip_to(input, reader.table->body);
    int status = lines_read(input, parse_line, &reader, true, error);
    for (size_t i = 0; i < reader.bare.count && reader.in_percent; i++)
        site->gpu_summaries.items[reader.bare.items[i]].util /= 100;
    if (reader.bare.count && !reader.in_percent)
        input_notice(input,
                     "no GPU use is over 1, so 1 is read as full use; if these are percentages, "
                     "name the column gpu_util_percent");
    free(reader.bare.items);
    gpu_table_free(reader.table);
    return status;
}

/* A table that could also be a log of jobs is left to that reader, unless all its columns are known
 * here. */
static bool recognise(const struct input *input)
{
    struct gpu_table *table = gpu_table_open(input);
    bool ours = table && gpu_table_has(table, GPU_COLUMN_JOB) &&
                !gpu_table_has(table, GPU_COLUMN_TIME) &&
                !gpu_table_has(table, GPU_COLUMN_OF_JOB_LOG) &&
                (!gpu_table_has(table, GPU_COLUMN_UNKNOWN) || !sacct_format.recognise(input));
    gpu_table_free(table);
    return ours;
}

const struct input_format gpu_jobs_format = {"GPU use by job", recognise, read_summaries};
