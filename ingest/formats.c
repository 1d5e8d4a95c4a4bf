#include "ingest/formats.h"

#include "ingest/checks.h"
#include "ingest/io/unpack.h"
#include "ingest/merge/merge.h"

static const struct input_format *const formats[] = {
#define FORMAT(name) &name##_format,
#include "ingest/formats.def"
};

struct visit {
    struct ingest *ingest;
    bool optional;
};

static int refuse(struct input *input, bool optional, struct error *error)
{
    bool empty = !span_trim(input->head).length;
    if (optional) {
        input->source = ingest_add_source(input->ingest, input->name, "not read");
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

static int read_plain(void *context, struct stream *stream, const char *name, bool member,
                      struct error *error)
{
    const struct visit *visit = context;
    struct ingest *ingest = visit->ingest;
    struct input input = {.ingest = ingest, .stream = stream, .name = name};
    if (stream_peek(stream, HEAD_BYTES, &input.head, error)) {
        error_prefix(error, "%s", name);
        return -1;
    }
    if (ingest->options->checksums)
        stream_start_sum(stream);
    if (span_starts(input.head, "\xef\xbb\xbf"))
        input_skip_to(&input, input.head.at + 3);
    size_t which = 0;
    while (which < COUNT_OF(formats) && !formats[which]->recognise(&input))
        which++;
    if (which == COUNT_OF(formats))
        return refuse(&input, visit->optional || member, error);
    input.source = ingest_add_source(ingest, name, formats[which]->name);
    size_t first_job = ingest->jobs.count, site_rows = site_size(&ingest->data->site);
    if (formats[which]->read(&input, error))
        return -1;
    check_sacct_options(&input, first_job);
    struct source *source = &ingest->data->provenance.sources.items[input.source];
    /* An SWF header is no reason to accept a log with no usable job. */
    if (formats[which] != &swf_format)
        source->site_rows = site_size(&ingest->data->site) - site_rows;
    source->bytes = stream->total;
    source->crc = stream->crc;
    source->has_crc = stream->summing;
    /* A year of daily dumps repeats most jobs many times, so do not hold them all. */
    if (input.source && ingest->jobs.count > 2 * ingest->merged_count + (1 << 20))
        merge_records(ingest);
    return 0;
}

int formats_read(struct ingest *ingest, struct stream *stream, const char *name, bool optional,
                 struct error *error)
{
    return unpack(stream, name, read_plain, &(struct visit){ingest, optional}, error);
}
