/* Watches the stores among the server's sources, and reads all sources again when one changes. */
#ifndef CLI_SERVER_RELOAD_H
#define CLI_SERVER_RELOAD_H

#include "cli/run.h"
#include "cli/server/result_cache.h"

#include <sys/stat.h>

struct watched_store {
    const char *path;
    struct stat file; /* as it was at the last poll */
};

struct reloader {
    const struct run *run;
    ARRAY(struct watched_store) stores; /* none if some source, such as a pipe, cannot be reread */
};

/* Call it before the sources are first read, so that no change is missed. */
void reloader_init(struct reloader *reloader, const struct run *run);
void reloader_release(struct reloader *reloader);
/* If a store has changed, loads the sources and gives the cache the dataset or the error. Otherwise
 * it costs one stat() for each store. It returns whether they were read. */
bool reloader_poll(struct reloader *reloader, struct result_cache *cache);

#endif
