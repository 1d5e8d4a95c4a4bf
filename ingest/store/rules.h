/* The site's rules in a store. A rule has one row for as long as its value stays the same, so a
 * snapshot costs only what has changed. */
#ifndef INGEST_STORE_RULES_H
#define INGEST_STORE_RULES_H

#include "base/data/provenance.h"
#include "base/data/site.h"
#include "ingest/store/database.h"

/* Adds to `site` a whole snapshot for each date at which the rules changed. Up to version 2 a store
 * had a table `options` instead, which is read as rules too. */
void store_load_rules(struct database *database, struct site *site);
/* Adds the site's snapshots, in whatever order of dates. One that is dated `undated`, the time of
 * the ingest, leaves no trace unless it changes a rule. Notes go to `provenance`. */
void store_add_rules(struct database *database, struct site *site, double undated,
                     struct provenance *provenance);
/* For a `site` that has all of a cluster's reservations that start at `from` or later, and has been
 * through store_add_rules: deletes any other of that time, which was moved or cancelled. */
void store_drop_cancelled_reservations(struct database *database, struct site *site,
                                       const char *cluster, double from);

#endif
