/* sacct escapes nothing, so a row may have more cells than there are columns. This finds which
 * columns hold the extra delimiters, by which division leaves the other cells readable. */
#ifndef INGEST_TABLE_REALIGN_H
#define INGEST_TABLE_REALIGN_H

#include "ingest/table/layout.h"

/* Joins cells until there is one a column. False when no column could hold the delimiter. */
bool realign(const struct table_layout *layout, struct cell_list *cells);

#endif
