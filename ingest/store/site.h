/* Loading and saving the site's tables: nodes, partitions, outages, telemetry and letters. */
#ifndef INGEST_STORE_SITE_H
#define INGEST_STORE_SITE_H

#include "base/data/site.h"
#include "base/time/window.h"
#include "ingest/store/database.h"

/* Adds all that the store has to `site`, but of the samples only those within `period`, and the
 * readings of power meters only if they are wanted. */
void store_load_site(struct database *database, struct site *site, struct window period,
                     bool with_power);
/* Adds to the store whatever of `site` it lacks. */
void store_add_site(struct database *database, struct site *site);

#endif
