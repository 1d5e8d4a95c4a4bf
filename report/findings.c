#include "report/findings.h"

#include "base/util/stats.h"

void findings_add(struct findings *findings, double weight, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PUSH(findings->all,
         (struct finding){or_else(weight, 0), arena_vformat(&findings->texts, format, arguments),
                          NULL, findings->evidence});
    va_end(arguments);
}

void findings_advise(struct findings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    findings->all.items[findings->all.count - 1].advice =
        arena_vformat(&findings->texts, format, arguments);
    va_end(arguments);
}

void findings_act(struct findings *findings, struct action action, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    action.text = arena_vformat(&findings->texts, format, arguments);
    action.evidence = findings->evidence;
    PUSH(findings->actions, action);
    va_end(arguments);
}

void findings_rank(struct findings *findings)
{
    struct finding *all = findings->all.items;
    for (size_t i = 1; i < findings->all.count; i++) {
        struct finding held = all[i];
        size_t k = i;
        for (; k && all[k - 1].weight < held.weight; k--)
            all[k] = all[k - 1];
        all[k] = held;
    }
}

void findings_release(struct findings *findings)
{
    free(findings->all.items);
    free(findings->actions.items);
    arena_release(&findings->texts);
}
