#include "ingest/slurm/dump_date.h"

#include "base/time/timestamp.h"

/* Where the last part of a path starts. */
static const char *last_part(struct span path)
{
    while (span_ends(path, "/"))
        path.length--;
    const char *slash = memrchr(path.at, '/', path.length);
    return slash ? slash + 1 : path.at;
}

/* How long the date is that starts the text, or 0. */
static size_t date_length(struct span text, bool starts_part)
{
    static const char *const shapes[] = {"0000-00-00T00:00:00", "0000-00-00T00:00", "0000-00-00"};
    if (starts_part && span_starts_like(text, "0000000000/"))
        return strlen("0000000000");
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (span_starts_like(text, shapes[i]))
            return strlen(shapes[i]);
    return 0;
}

double dump_date_in_name(const struct input *input)
{
    const struct zone *zone = &input->ingest->data->context->log_zone;
    struct span name = span_of(input->name);
    const char *from = last_part(span_between(name.at, last_part(name)));
    double date = 0;
    EACH (source, input->ingest->options->sources) {
        const char *own =
            span_starts(name, *source) ? last_part((struct span){name.at, strlen(*source)}) : from;
        from = own < from ? own : from;
    }
    for (const char *at = from; *at; at++) {
        struct timestamp time;
        if (at > from && is_digit(at[-1]))
            continue;
        size_t length = date_length(span_between(at, span_end(name)),
                                    at == from || at[-1] == '/' || at[-1] == ':');
        if (length && timestamp_parse((struct span){at, length}, zone, DATE_ORDER_UNKNOWN, &time) ==
                          TIMESTAMP_OK)
            date = time.instant;
    }
    return date;
}
