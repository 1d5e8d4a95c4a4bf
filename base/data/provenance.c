#include "base/data/provenance.h"

#include "base/text/say.h"
#include "base/text/text.h"

void faults_add(fault_list *faults, const struct fault *fault, size_t line_offset)
{
    size_t end = faults->count;
    while (end && faults->items[end - 1].source > fault->source)
        end--;
    size_t at = end;
    for (size_t i = end; i-- && faults->items[i].source == fault->source;)
        if (faults->items[i].severity == fault->severity &&
            !strcmp(faults->items[i].cause, fault->cause))
            at = i;
    if (at == end) {
        PUSH(*faults, *fault);
        memmove(&faults->items[at + 1], &faults->items[at],
                (faults->count - 1 - at) * sizeof(*fault));
        faults->items[at] = *fault;
        faults->items[at].count = 0;
    }
    struct fault *kind = &faults->items[at];
    for (size_t i = 0; i < fault->count && kind->count + i < FAULT_LINES_KEPT; i++)
        kind->lines[kind->count + i] = fault->lines[i] ? fault->lines[i] + line_offset : 0;
    kind->count += fault->count;
}

void provenance_note(struct provenance *provenance, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PUSH(provenance->notes, arena_vformat(&provenance->texts, format, arguments));
    va_end(arguments);
}

char *provenance_describe(const struct provenance *provenance, const struct fault *fault)
{
    static const char *const outcomes[] = {[FAULT_REJECTED] = " rejected",
                                           [FAULT_VALUE] = " kept without that value",
                                           [FAULT_NOTICE] = ""};
    const char *file = provenance->sources.items[fault->source].name;
    struct strbuf text = {0};
    strbuf_adds(&text, file);
    if (fault->lines[0])
        strbuf_addf(&text, ":%zu", fault->lines[0]);
    strbuf_addf(&text, ": %s", fault->cause);
    if (*fault->example) {
        strbuf_adds(&text, " ('");
        text_clean(&text, span_of(fault->example));
        strbuf_adds(&text, "')");
    }
    if (fault->lines[0] || fault->severity != FAULT_NOTICE)
        strbuf_addf(&text, "; %s%s", say_counted((double)fault->count, "row").text,
                    outcomes[fault->severity]);
    for (size_t i = 1; i < fault->count && i < FAULT_LINES_KEPT && fault->lines[i]; i++)
        strbuf_addf(&text, "%s%s:%zu", i == 1 ? ", also at " : ", ", file, fault->lines[i]);
    strbuf_adds(&text, fault->count > FAULT_LINES_KEPT && fault->lines[1] ? " and more." : ".");
    return strbuf_detach(&text);
}

const char *provenance_foreign_format(const struct provenance *provenance)
{
    const char *format = NULL;
    EACH (job_format, provenance->job_formats) {
        format = *job_format;
        if (list_has("sacct,Slurm JSON,jobcomp/filetxt", ',', span_of(format)))
            return NULL;
    }
    return format;
}

bool format_is_sacct_text(const char *format)
{
    return list_has("sacct|sacct, fixed width|Open XDMoD export|table with given columns", '|',
                    span_of(format));
}

void provenance_release(struct provenance *provenance)
{
    free(provenance->sources.items);
    free(provenance->faults.items);
    free(provenance->notes.items);
    free(provenance->job_formats.items);
    arena_release(&provenance->texts);
    *provenance = (struct provenance){0};
}
