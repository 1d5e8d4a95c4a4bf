/* Predictors kept between runs, under XDG_CACHE_HOME. The cache is disposable: whatever goes wrong
 * with it only costs time. */
#ifndef CLI_PREDICTION_CACHE_H
#define CLI_PREDICTION_CACHE_H

#include "cli/run.h"
#include "model/forecast/predictor.h"

struct cache {
    char *folder;        /* null if this run cannot be cached */
    struct strbuf place; /* what was asked for, which names the file */
    struct strbuf stamp; /* the state of the sources and the program, which the file must match */
};

/* Call it before the sources are read, so that a change meanwhile makes the next run miss. */
void cache_init(struct cache *cache, const struct run *run);
void cache_release(struct cache *cache);
/* `at` is the moment as it was worded, or null for the log's end. Release the predictor either way.
 */
bool cache_fetch(const struct cache *cache, const char *at, struct predictor *predictor);
void cache_keep(const struct cache *cache, const char *at, const struct predictor *predictor);

#endif
