#include "ingest/formats.h"

#include "ingest/checks.h"
#include "ingest/io/unpack.h"
#include "ingest/merge/merge.h"

static const struct input_format *const formats[] = {
#define FORMAT(name) &name##_format,
#include "ingest/formats.def"
};

static int refuse(struct input *input, struct error *error)
{
    bool empty = !span_trim(input->head).length;
    if (input->stream->optional) {
        input->source = ingest_add_source(input->ingest, input->name, NOT_READ_FORMAT);
        input_notice(input, empty ? "passed over, as it is empty"
                                  : "passed over, as it is in no format that qwatt reads");
        return 0;
    }
    if (empty)
        return fail(error, "%s: it is empty", input->name);
    return fail(error,
                "%s:1: not in any format that qwatt reads. A table of jobs needs a header with "
                "sacct's column names; give others with --input-columns or --map",
                input->name);
}

static int read_plain(void *context, struct stream *stream, struct error *error)
{
    struct ingest *ingest = context;
    struct input input = {.ingest = ingest, .stream = stream, .name = stream->name};
    if (stream_peek(stream, HEAD_BYTES, &input.head, error))
        return -1;
    if (ingest->options->checksums)
        stream_start_crc(stream);
    input_skip_to(&input, span_without_bom(input.head).at);
    size_t which = 0;
    while (which < COUNT_OF(formats) && !formats[which]->recognise(&input))
        which++;
    if (which == COUNT_OF(formats))
        return refuse(&input, error);
    input.source = ingest_add_source(ingest, input.name, formats[which]->name);
    check_thousands_points(&input);
    input.first_job = ingest->jobs.count;
    size_t site_rows = site_size(&ingest->data->site);
    if (formats[which]->read(&input, error))
        return -1;
    check_sacct_options(&input);
    struct source *source = input_source(&input);
    /* ingest_check accepts a source that has site rows, but an SWF header alone is not enough. */
    if (formats[which] != &swf_format)
        source->site_rows = site_size(&ingest->data->site) - site_rows;
    if (source->job_rows)
        PUSH(ingest->data->provenance.job_formats, source->format);
    source->bytes = stream->total;
    source->crc = stream->crc;
    source->has_crc = stream->has_crc;
    /* A year of daily dumps repeats most jobs many times, so merge early to save memory. */
    if (input.source && ingest->jobs.count > 2 * ingest->merged_count + (1 << 20))
        merge_records(ingest);
    return 0;
}

int formats_read(struct ingest *ingest, struct stream *stream, struct error *error)
{
    return unpack(stream, read_plain, ingest, error);
}
