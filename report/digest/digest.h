/* What changed in the last week of a log, against the weeks before, and what to do about it. */
#ifndef REPORT_DIGEST_DIGEST_H
#define REPORT_DIGEST_DIGEST_H

#include "report/analysis.h"

/* The last week, and eight to compare it with. */
enum { DIGEST_WEEKS = 9, DIGEST_MOST_LINES = 50 };
#define DIGEST_SINCE "63d"

/* The most urgent first. */
enum week_change_kind {
    CHANGE_INGEST,
    CHANGE_NODE,
    CHANGE_LOOP,
    CHANGE_WAITS,
    CHANGE_METER,
    CHANGE_WASTE,
    CHANGE_KINDS
};

struct week_change {
    enum week_change_kind kind;
    const char *subject;       /* a node, partition, user or meter; or "" */
    const char *what, *action; /* sentences */
    const char *table;         /* the words after `qwatt show` that give the evidence; or null */
    double weight;             /* ranks it within its kind */
};

struct digest {
    const struct dataset *data;
    struct query weeks[DIGEST_WEEKS]; /* the last one first */
    size_t week_count;                /* the last, and the earlier ones that the log covers */
    double now;                       /* as given, or missing */
    ARRAY(struct week_change) changes;
    bool checked[CHANGE_KINDS]; /* the log has what is needed to tell */
    const char *figures;        /* one sentence on the week */
    struct arena texts;
};

/* Release the digest either way. */
int digest_init(struct digest *digest, const struct query *query, double now, struct error *error);
void digest_release(struct digest *digest);

/* write.c */

int digest_check_settings(const struct settings *settings, struct error *error);
/* At most DIGEST_MOST_LINES lines, or three for a quiet week. */
void digest_text(struct digest *digest, size_t width, struct strbuf *out);
void digest_table(struct digest *digest, struct table *table);
/* Writes digest-DATE.html, and digest-DATE.eml, whose path it returns; or null. */
const char *digest_write(struct digest *digest, const char *folder, struct error *error);

#endif
