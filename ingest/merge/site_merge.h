/* Merging the descriptions of a site that come from several sources or dates. Neither their order
 * nor repeats change the result. */
#ifndef INGEST_MERGE_SITE_MERGE_H
#define INGEST_MERGE_SITE_MERGE_H

#include "base/data/provenance.h"
#include "ingest/merge/site_tables.h"

/* Sorts one table and drops its repeats; of rows that differ only in date, the latest stays. This
 * loses nothing, and is what a store keeps. */
void site_drop_repeats(struct site *site, const struct site_table *table);
/* Leaves one entry for each node, partition and outage, and merges the rules. The latest
 * description wins, then the one with the greatest values, and the others fill in what it lacks. A
 * partition gets every node that any description gives it. */
void site_merge(struct site *site, struct provenance *provenance);

#endif
