/* Slurm's lists of hosts, such as c01,r[1-2]n[01-04,07]. */
#ifndef BASE_TEXT_HOSTLIST_H
#define BASE_TEXT_HOSTLIST_H

#include "base/text/strbuf.h"
#include "base/util/names.h"

enum { HOSTLIST_LIMIT = 200000, HOST_NAME_LIMIT = 255 };

/* How many hosts the list names, without expanding it. -1 when it is malformed, and
 * HOSTLIST_LIMIT + 1 for any number past the limit. */
long hostlist_count(struct span list);
/* Calls `visit` with each name in turn. False, with no call, when the list is malformed or too
 * long. */
bool hostlist_each(struct span list, void (*visit)(void *context, struct span host), void *context);
/* The same, but adds each name to `pool`. */
bool hostlist_add_to(struct span list, struct names *pool);
/* Sorts `hosts`, and appends a list that names each once, with ranges as Slurm writes them. */
void hostlist_compress(struct strbuf *out, const char **hosts, size_t count);
/* The same for all the names in a pool. */
void hostlist_compress_pool(struct strbuf *out, const struct names *pool);

#endif
