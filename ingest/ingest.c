#include "ingest/ingest.h"

#include "base/text/text.h"

#include <stdio.h>

void ingest_init(struct ingest *ingest, const struct read_options *options, struct dataset *data)
{
    *ingest =
        (struct ingest){.options = options, .data = data, .dense_period = {-INFINITY, INFINITY}};
    ingest->maps_used = xcalloc(options->maps.count, sizeof(*ingest->maps_used));
    pthread_mutex_init(&ingest->naming, NULL);
}

void ingest_release(struct ingest *ingest)
{
    free(ingest->jobs.items);
    free(ingest->orphans.items);
    free(ingest->listed.items);
    free(ingest->stores.items);
    free(ingest->maps_used);
    free(ingest->conf_files.items);
    arena_release(&ingest->conf_texts);
    arena_release(&ingest->steps);
    pthread_mutex_destroy(&ingest->naming);
}

uint32_t ingest_add_source(struct ingest *ingest, const char *name, const char *format)
{
    struct provenance *provenance = &ingest->data->provenance;
    PUSH(provenance->sources,
         (struct source){.name = text_clean_copy(&provenance->texts, span_of(name)),
                         .format = format});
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

void ingest_fault(struct ingest *ingest, uint32_t source, size_t line, enum severity severity,
                  struct span example, const char *cause)
{
    struct fault fault = fault_at(source, line, severity, example, cause);
    faults_add(&ingest->data->provenance.faults, &fault, 0);
    ingest->data->provenance.sources.items[source].rejected_rows += severity == FAULT_REJECTED;
}

void job_fault(struct dataset *data, const struct job *job, enum severity severity,
               const char *cause)
{
    char id[64] = "";
    if (job->id)
        snprintf(id, sizeof(id), "job %s", job->id);
    else if (known(job->raw_id))
        snprintf(id, sizeof(id), "job %.0f", job->raw_id);
    struct fault fault = fault_at(job->origin, job->line, severity, span_of(id), cause);
    faults_add(&data->provenance.faults, &fault, 0);
    data->provenance.sources.items[job->origin].rejected_rows += severity == FAULT_REJECTED;
}

void input_notice(const struct input *input, const char *cause)
{
    ingest_fault(input->ingest, input->source, 0, FAULT_NOTICE, NO_EXAMPLE, cause);
}

int ingest_check(const struct ingest *ingest, struct error *error)
{
    const struct provenance *provenance = &ingest->data->provenance;
    for (size_t i = 0; ingest->options->strict && i < provenance->faults.count; i++) {
        if (provenance->faults.items[i].severity == FAULT_NOTICE)
            continue;
        char *description = provenance_describe(provenance, &provenance->faults.items[i]);
        error_set(error, false, "%s With --strict, that is fatal", description);
        free(description);
        return -1;
    }
    /* Its format was probably mistaken, and going on would leave a silent gap in the history. */
    EACH (source, provenance->sources)
        if (source->rejected_rows && !source->job_rows && !source->step_rows && !source->site_rows)
            return fail(error, "%s: no usable job row or description", source->name);
    for (size_t i = 0; i < ingest->options->maps.count; i++)
        if (!ingest->maps_used[i])
            return misuse(error,
                          "--map %s applies to none of the sources; it can name a column of a "
                          "table's header or of --input-columns, or a key in a PBS log",
                          ingest->options->maps.items[i]);
    return 0;
}

void input_skip_to(struct input *input, const char *to)
{
    for (const char *at = input->head.at; at < to; at++)
        input->lines += *at == '\n';
    stream_skip(input->stream, to - input->head.at);
    input->head = span_between(to, span_end(input->head));
}

bool input_has_record(const struct input *input, char comment, int tries,
                      bool (*is_record)(struct span line))
{
    for (struct span rest = input->head; rest.length && tries;) {
        struct span line = span_trim(span_take_line(&rest));
        if (!line.length || line.at[0] == comment)
            continue;
        if (is_record(line))
            return true;
        tries--;
    }
    return false;
}
