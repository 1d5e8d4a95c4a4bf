/* The entry points of ingest/: reading sources into a dataset, or adding them to a store. */
#ifndef INGEST_LOAD_H
#define INGEST_LOAD_H

#include "ingest/ingest.h"

/* Fills an initialised dataset. A log with no usable job is an error. The provenance is filled in
 * either way. */
int load_dataset(struct dataset *data, const struct read_options *options, struct error *error);

/* Fills `site` from descriptions alone, files or folders, merged as in a dataset; release it with
 * site_release. A job log or a store among them is misuse, and any malformed line is an error. Its
 * names are real ones: for an anonymous dataset, follow it with pseudonyms_apply_to_rules. */
int load_site(struct site *site, const struct context *context, const char *const *paths,
              size_t count, struct error *error);

struct store_change {
    size_t read;      /* jobs in the sources */
    size_t added;     /* of which the store had no record */
    size_t total;     /* in the store now */
    size_t site_rows; /* descriptions of nodes, events and GPU samples in the sources */
};

/* Adds the sources to the store at `path`, which is made if need be: all of them, or none. `data`
 * gets only the provenance. */
int load_into_store(struct dataset *data, const struct read_options *options, const char *path,
                    struct store_change *change, struct error *error);

/* Adds the site of an otherwise empty dataset to a store, which must exist. */
int add_site_to_store(struct dataset *data, const char *path, struct error *error);

#endif
