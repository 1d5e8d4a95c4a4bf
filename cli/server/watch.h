/* Reading the sources again when a store among them has changed. */
#ifndef CLI_SERVER_WATCH_H
#define CLI_SERVER_WATCH_H

#include "cli/run.h"
#include "cli/server/shelf.h"

#include <sys/stat.h>

struct watched_store {
    const char *path;
    struct stat file; /* when it was last looked at */
};

struct watch {
    const struct run *run;
    ARRAY(struct watched_store) stores; /* none, if some source cannot be read twice */
};

/* Call it before the sources are first read, so that no change is missed. */
void watch_init(struct watch *watch, const struct run *run);
void watch_release(struct watch *watch);
/* Cheap unless a store has changed. If the sources then cannot be read, the shelf keeps what it has
 * and says why. */
void watch_check(struct watch *watch, struct shelf *shelf);

#endif
