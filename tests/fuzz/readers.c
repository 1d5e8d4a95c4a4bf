/* libFuzzer's entry points. FUZZ_TARGET names an entry of ingest/formats.def, `unpack` for the way
 * in through archives, or `values` for the small parsers. Without it, the names are listed. */
#include "base/text/hostlist.h"
#include "base/text/ini.h"
#include "base/text/text.h"
#include "ingest/formats.h"
#include "ingest/merge/finalize.h"
#include "ingest/merge/merge.h"
#include "ingest/merge/site_merge.h"
#include "ingest/reconcile/reconcile.h"
#include "ingest/slurm/slurm_conf.h"
#include "ingest/slurm/values.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct target {
    const char *name;
    const struct input_format *format;
} targets[] = {
#define FORMAT(name) {#name, &name##_format},
#include "ingest/formats.def"
    {"unpack", NULL}, {"values", NULL}};

/* libFuzzer passes no state of ours. */
static const struct target *target;
static struct context context = {.threads = 1};

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");
    struct error error;
    (void)argc, (void)argv;
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (!name)
            puts(targets[i].name);
        else if (!strcmp(name, targets[i].name))
            target = &targets[i];
    }
    if (!target)
        exit(name ? 2 : 0);
    settings_init(&context.settings);
    return zone_init(&context.log_zone, "CET-1CEST,M3.5.0,M10.5.0/3", &error);
}

static ssize_t fill_from_memory(struct stream *stream, char *into, size_t size, struct error *error)
{
    struct span *rest = stream->state;
    (void)error;
    size = size < rest->length ? size : rest->length;
    if (size)
        memcpy(into, rest->at, size);
    *rest = span_skip(*rest, size);
    return (ssize_t)size;
}

static int read_as(const struct input_format *format, struct ingest *ingest, struct stream *stream,
                   struct error *error)
{
    struct input input = {.ingest = ingest, .stream = stream, .name = "fuzz"};
    if (stream_peek(stream, ((struct span *)stream->state)->length, &input.head, error) ||
        !format->recognise(&input))
        return -1;
    input.source = ingest_add_source(ingest, input.name, format->name);
    return format->read(&input, error);
}

/* What was read must also survive merging, and being made into a dataset. */
static void read_log(struct span text)
{
    struct read_options options = {.fields = text.length % 4 ? EVERY_FIELD : HAS(SUBMIT)};
    struct stream stream = {"fuzz", .fill = fill_from_memory, .state = &text};
    struct dataset data;
    struct ingest ingest;
    struct error error;
    dataset_init(&data, &context);
    ingest_init(&ingest, &options, &data);
    if (!(target->format ? read_as(target->format, &ingest, &stream, &error)
                         : formats_read(&ingest, &stream, &error)) &&
        !slurm_conf_finish(&ingest, &error)) {
        merge_records(&ingest);
        merge_orphans(&ingest);
        federation_drop_copies(&ingest);
        dates_check(&ingest, true);
        site_merge(&data.site, &data.provenance);
        finalize_dataset(&ingest, records_last_time(&ingest));
    }
    for (size_t i = 0; i < data.provenance.faults.count; i++)
        free(provenance_describe(&data.provenance, &data.provenance.faults.items[i]));
    ingest_release(&ingest);
    dataset_release(&data);
    stream_release(&stream);
}

/* A list that is expanded and compressed must name as many hosts. */
static void try_hostlist(struct span text)
{
    struct names hosts = {0};
    struct strbuf list = {0};
    if (hostlist_count(text) > 2000 || !hostlist_add_to(text, &hosts))
        return;
    hostlist_compress_pool(&list, &hosts);
    if (text.length < HOST_NAME_LIMIT / 4 &&
        hostlist_count(span_of(strbuf_text(&list))) != (long)hosts.texts.count)
        abort();
    strbuf_release(&list);
    names_release(&hosts);
}

static void try_site_file(struct span text)
{
    struct settings settings;
    struct error error;
    int fd = memfd_create("site", 0);
    char *path = xformat("/proc/self/fd/%d", fd);
    settings_init(&settings);
    if (write(fd, text.at, text.length) >= 0)
        settings_load(&settings, path, &error);
    settings_release(&settings);
    free(path);
    close(fd);
}

static void try_values(struct span text)
{
    struct timestamp time;
    struct quantity quantity;
    struct parsed_row row = {0};
    struct strbuf clean = {0};
    double number;
    for (int order = DATE_ORDER_UNKNOWN; order <= DATE_ORDER_MDY; order++)
        if (timestamp_parse(text, &context.log_zone, order, &time) == TIMESTAMP_OK &&
            !(time.instant >= 0 && time.instant < LAST_INSTANT))
            abort();
    duration_parse(text, 1, &number);
    duration_parse_unit(text, &number);
    quantity_parse(text, 1024, 1, &quantity);
    for (int kind = TRES_REQUESTED; kind <= TRES_OTHER; kind++)
        tres_parse(&row, kind, text, true);
    state_parse(text);
    text_clean(&clean, text);
    strbuf_release(&clean);
    try_hostlist(text);
    if (span_find(text, '='))
        try_site_file(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct span text = {(const char *)bytes, size};
    (strcmp(target->name, "values") ? read_log : try_values)(text);
    return 0;
}
