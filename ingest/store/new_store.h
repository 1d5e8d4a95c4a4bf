/* A new store is written under a hidden name beside its own, and renamed once it is complete. So a
 * first ingest that fails or is killed leaves nothing that could be taken for the store. */
#ifndef INGEST_STORE_NEW_STORE_H
#define INGEST_STORE_NEW_STORE_H

#include "base/util/error.h"

/* Messages for a store that is new or not. */
#define STORE_IS_BUSY                                                                      \
    "%s: another program has held the store for over %g s; try again when it is done, or " \
    "raise store.patience_s"
#define STORE_IS_READ_ONLY "no permission to write to the store or its folder"

/* Zero it to start. */
struct new_store {
    char *path; /* the hidden file; null if the store exists */
    int fd;     /* holds a lock on it */
};

/* Whether there is no file at `path`, or only an empty one. */
bool new_store_is_needed(const char *path);
/* Fails, naming the cause, if `path` is a folder, or its folder is missing. */
int store_check_path(const char *path, struct error *error);
/* If a new store is needed, provides the hidden file, which is empty. Waits up to `timeout_s` while
 * another program makes the same store. */
int new_store_begin(struct new_store *draft, const char *path, double timeout_s,
                    struct error *error);
/* Renames the hidden file, if there is one, to `path`; or removes it if that is null. */
int new_store_end(struct new_store *draft, const char *path, struct error *error);

#endif
