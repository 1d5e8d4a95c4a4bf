/* A pool that holds each distinct text once, and knows it by a small number. */
#ifndef BASE_UTIL_NAMES_H
#define BASE_UTIL_NAMES_H

#include "base/text/span.h"
#include "base/util/memory.h"

/* 0 is the missing name, whose text is "". */
typedef uint32_t name_id;

/* Zero it to start. Adding is not thread-safe. */
struct names {
    ARRAY(struct span) texts; /* of ids 1 and up; terminated, and stable until release */
    name_id *slots;           /* an open-addressed index of them */
    size_t slot_count;        /* a power of two */
    struct arena arena;       /* owns the bytes */
};

/* The id of `text`, which is cleaned (text_clean) and added if new. */
name_id names_add(struct names *names, struct span text);
/* Its id, or 0 when it is not in the pool. */
name_id names_find(const struct names *names, struct span text);
/* Renumbers the pool in natural order (n2 before n10), so that ids do not depend on the order of
 * arrival. Returns each old id's new one, for the caller to apply and free. */
name_id *names_sort(struct names *names);
void names_release(struct names *names);

static inline const char *names_text(const struct names *names, name_id id)
{
    return id ? names->texts.items[id - 1].at : "";
}

/* One more than the greatest id: the size of an array indexed by name. */
static inline size_t names_limit(const struct names *names)
{
    return names->texts.count + 1;
}

#endif
