/* The lasting SQLite store. docs/store.md describes it for those who query it themselves. */
#ifndef INGEST_STORE_STORE_H
#define INGEST_STORE_STORE_H

#include "base/time/window.h"
#include "ingest/ingest.h"

struct store_summary {
    size_t jobs;
    double last;     /* the latest moment that any job tells of; missing if none does */
    int64_t ingests; /* grows with every change */
};

int store_summarise(const char *path, struct store_summary *summary, struct error *error);
/* Raises `last` to the summary's. */
int store_raise_last(const struct ingest *ingest, const char *path, double *last,
                     struct error *error);
/* For resuming --sacct: how far the cluster's history goes, or missing, and the raw ids of its jobs
 * that have not ended. The store need not exist; one that cannot be written to is an error. */
int store_find_unfinished(const struct ingest *ingest, const char *path, const char *cluster,
                          double *stopped, id_list *live, struct error *error);
/* Adds to the ingest the site, and the jobs that were alive within `period`, with at least
 * `fields` of each. */
int store_load(struct ingest *ingest, const char *path, struct window period, uint64_t fields,
               struct error *error);
/* Merges the ingest's jobs, which must be merged themselves, and its site into the store, in one
 * transaction. */
int store_add(struct ingest *ingest, const char *path, size_t *added, size_t *total,
              struct error *error);

#endif
