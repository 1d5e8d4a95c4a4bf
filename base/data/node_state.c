#include "base/data/node_state.h"

#include <strings.h>

/* Whether any word of the state starts with one of a comma list. Underscores are within words. */
static bool has_word(struct span state, const char *starts)
{
    for (size_t at = 0; at < state.length; at++) {
        if (at && (is_letter(state.at[at - 1]) || state.at[at - 1] == '_'))
            continue;
        for (struct span rest = span_of(starts); rest.length;) {
            struct span start = span_take(&rest, ',');
            if (state.length - at >= start.length &&
                !strncasecmp(state.at + at, start.at, start.length))
                return true;
        }
    }
    return false;
}

bool node_state_is_future(struct span state)
{
    return has_word(state, "FUT");
}

/* The reasons are Slurm's own. A node that it powers down within a reservation for maintenance has
 * the state MAINT, with no mark, for as long as it sleeps. */
enum node_event_kind node_event_kind(const char *state, const char *reason)
{
    struct span words = span_of(state);
    if (node_state_is_future(words) ||
        (!*state && (!strcmp(reason, "Future") || node_event_retires(reason))))
        return NODE_FUTURE;
    if (has_word(words, "DOWN,DRAIN,DRNG,FAIL,INVAL,BOOT,REBOOT"))
        return NODE_DOWN;
    return strpbrk(state, "~%#!") || has_word(words, "POW,CLOUD") ||
                   span_starts(span_of(reason), "Powered down")
               ? NODE_ASLEEP
               : NODE_DOWN;
}

bool node_event_retires(const char *reason)
{
    return !strcmp(reason, "Set to State=FUTURE");
}
