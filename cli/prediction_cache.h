/* Predictors kept between runs, under XDG_CACHE_HOME or beside a store. The cache is disposable:
 * whatever goes wrong with it only costs time. */
#ifndef CLI_PREDICTION_CACHE_H
#define CLI_PREDICTION_CACHE_H

#include "cli/run.h"
#include "model/forecast/predictor.h"

struct prediction_cache {
    char *folder;          /* null if this run cannot be cached */
    char *source;          /* the real path of the only source; or null */
    struct strbuf options; /* the options and the sources' paths, whose hash names the file */
    struct strbuf stamp;   /* the state of the sources and the program, which the file must match */
};

/* Call it before the sources are read, so that a change meanwhile makes the next run miss. */
void prediction_cache_init(struct prediction_cache *cache, const struct run *run);
void prediction_cache_release(struct prediction_cache *cache);
/* `at` is the text of --at, or null for the log's end. Release the predictor either way. */
bool prediction_cache_load(const struct prediction_cache *cache, const char *at,
                           struct predictor *predictor);
void prediction_cache_save(const struct prediction_cache *cache, const char *at,
                           const struct predictor *predictor);

/* Loads what a predictor is fitted to. */
int prediction_load(struct run *run, struct error *error);
/* Fits a predictor to a store, with the zone and the settings of the ingest that is running, and
 * saves it beside the store for all who may read that. */
int prediction_cache_share(const struct invocation *invocation, const char *store,
                           struct error *error);

#endif
