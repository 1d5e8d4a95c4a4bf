#include "ingest/intake.h"

#include "base/text.h"

#include <stdio.h>

void intake_init(struct intake *intake, const struct read_options *options, struct dataset *data)
{
    *intake = (struct intake){.options = options, .data = data};
    pthread_mutex_init(&intake->naming, NULL);
}

void intake_release(struct intake *intake)
{
    free(intake->jobs.items);
    free(intake->strays.items);
    free(intake->stores.items);
    arena_release(&intake->steps);
    pthread_mutex_destroy(&intake->naming);
}

uint32_t intake_add_source(struct intake *intake, const char *name, const char *format)
{
    struct provenance *provenance = &intake->data->provenance;
    struct strbuf clean = {0};
    text_clean(&clean, span_of(name));
    PUSH(provenance->sources,
         (struct source){.name = arena_text(&provenance->texts, clean.data, clean.length),
                         .format = format});
    strbuf_release(&clean);
    return (uint32_t)provenance->sources.count - 1;
}

struct fault fault_at(uint32_t source, size_t line, enum severity severity, struct span example,
                      const char *cause)
{
    struct fault fault = {.source = source, .severity = severity, .count = 1, .lines = {line}};
    snprintf(fault.cause, sizeof(fault.cause), "%s", cause);
    snprintf(fault.example, sizeof(fault.example), "%.*s", SPAN_BRIEF(example));
    return fault;
}

void intake_fault(struct intake *intake, uint32_t source, size_t line, enum severity severity,
                  struct span example, const char *cause)
{
    struct fault fault = fault_at(source, line, severity, example, cause);
    faults_add(&intake->data->provenance.faults, &fault, 0);
    intake->data->provenance.sources.items[source].rejected_rows += severity == FAULT_REJECTED;
}

void input_skip_to(struct input *input, const char *to)
{
    for (const char *at = input->head.at; at < to; at++)
        input->lines += *at == '\n';
    stream_skip(input->stream, to - input->head.at);
    input->head = span_between(to, span_end(input->head));
}
