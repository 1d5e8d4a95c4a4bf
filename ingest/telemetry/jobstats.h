/* Decodes the GPU figures that Princeton's Jobstats keeps in a job's AdminComment: "JS1:", then
 * JSON in gzip in base64. */
#ifndef INGEST_TELEMETRY_JOBSTATS_H
#define INGEST_TELEMETRY_JOBSTATS_H

#include "base/util/stats.h"

/* Over all the cards of all nodes. Memory is missing unless every card has a figure. */
struct jobstats {
    double cards, idle_cards; /* those with a reading of use, and those of them at zero */
    double util;              /* their mean, 0 to 1 */
    double mem_used_bytes, mem_total_bytes, card_peak_bytes;
};

/* False if the comment is damaged. One that holds no figures, as JS1:Short, gives no cards. */
bool jobstats_decode(const char *comment, struct jobstats *stats);

#endif
