/* An analysis turns a query into a table, and perhaps charts and findings. This is the list of all
 * of them, which `show`, `report`, `serve` and the help go through. */
#ifndef REPORT_ANALYSIS_H
#define REPORT_ANALYSIS_H

#include "plots/chart.h"
#include "report/findings.h"
#include "report/groups.h"

/* The parts of a report, in order. */
enum section {
    SECTION_WAITS,
    SECTION_NODES,
    SECTION_REQUESTS,
    SECTION_ENERGY,
    SECTION_WASTE,
    SECTION_GPUS,
    SECTION_USAGE,
    SECTION_POLICY,
    SECTION_LOG,
    SECTION_COUNT
};

extern const char *const section_titles[SECTION_COUNT];

enum analysis_flag {
    ANALYSIS_SHOW_ONLY = 1, /* not in a report */
    ANALYSIS_PER_JOB = 2,   /* a row for each job: a report has only its CSV, if the log is small */
    ANALYSIS_DETAIL = 4,    /* folded away on the page */
    ANALYSIS_NEEDS_MOMENT = 8, /* in a report only with --at */
    ANALYSIS_CUT_SHORT =
        32,                 /* it keeps only the first rows, in the order of the request's `sort` */
    ANALYSIS_RESEARCH = 64, /* it is for the researcher's chapter and the paper */
    ANALYSIS_ACTIONS = 128, /* its findings may come with actions */
    ANALYSIS_OF_PRESENT = 16, /* it needs only the latest jobs, and with --sacct the live queue */
};

struct analysis {
    const char *name; /* never changed once released, nor are its columns */
    const char *title;
    const char *about; /* what it shows, in a sentence or two */
    enum section section;
    unsigned flags;
    uint64_t needs; /* fields without which it cannot run */
    uint64_t reads; /* the other fields that it reads, so that only those are loaded; 0 for all */
    const char *by; /* its default --by; null if it takes none */
    const char *also_by; /* other groupings that a report shows, divided by ';' */
    const char *columns; /* its main ones, as in struct table */
    const char *terms;   /* other names that people know it or its charts by; or null */
    const char *order; /* when a page shows only some rows, the greatest in this column; or null */

    /* Null, or fails if the log or the site file lacks something that `needs` cannot state. */
    int (*check)(const struct dataset *data, struct error *error);
    /* Null, or makes a narrower query for the table, such as one of GPU jobs only. It may add notes
     * to the table. `narrowed` is released even if it fails. */
    int (*narrow)(struct query *narrowed, const struct query *query, struct table *table,
                  struct error *error);
    /* An analysis has one of these two. `run` gets an empty table, and may fail, saying what the
     * log or the request lacks. `fill` gets the --by groups, and a table that has their key
     * columns. */
    int (*run)(const struct query *query, struct table *table, struct error *error);
    void (*fill)(const struct query *query, const struct groups *groups, struct table *table);
    /* The rest may be null, and apply only to a table that has rows. Charts that are always the
     * same are listed in `table_charts` (see report/charting.h), and others are made by `chart`.
     * Findings are asked for only under the default grouping. */
    const struct table_chart *table_charts;
    void (*chart)(const struct query *query, const struct table *table, struct charts *charts);
    void (*findings)(const struct query *query, const struct table *table,
                     struct findings *findings);
};

/* catalogue/all.def lists them. Each is defined as NAME_analysis. */
#define ANALYSIS(name) extern const struct analysis name##_analysis;
#include "report/catalogue/all.def"

extern const struct analysis *const analyses[];
extern const size_t analysis_count;

/* The nth in the order of a report: by section, and within one as in `analyses`. */
const struct analysis *analysis_in_order(size_t n);
/* An unknown name is misuse, with a suggestion. */
const struct analysis *analysis_find(const char *name, struct error *error);
/* Fails, saying what is lacking, if no query of this log can give the table. */
int analysis_check(const struct analysis *analysis, const struct dataset *data,
                   struct error *error);
/* Sets `query->by`, from `by` or if that is null the analysis's default, checks that the log has
 * what is needed, and runs it. The table is to be released either way. */
int analysis_run(const struct analysis *analysis, struct query *query, const char *by,
                 struct table *table, struct error *error);

/* Whether the log, or for KEY_GROUP the site file, has what this --by key is made from. */
bool can_group_by(const struct dataset *data, enum key key);
/* Fails if the log lacks any of the fields: "the log has no users; ask sacct for User". */
int require_fields(const struct dataset *data, uint64_t fields, struct error *error);
int require_cpu_or_memory_use(const struct dataset *data, struct error *error);

/* Gives a selection a new list of jobs: those of its old list for which the condition on `job` is
 * true. The old list is not freed, so use it on a copy of a query, and release the copy. */
#define KEEP_JOBS(selection, job, condition)                                      \
    do {                                                                          \
        uint32_t *kept = xmalloc((selection)->count, sizeof(*kept));              \
        size_t kept_count = 0;                                                    \
        EACH_JOB (job, selection)                                                 \
            if (condition)                                                        \
                kept[kept_count++] = (uint32_t)job_index((selection)->data, job); \
        (selection)->jobs = kept;                                                 \
        (selection)->count = kept_count;                                          \
    } while (0)

/* Its JobID, else its raw id, else "". */
const char *job_id_text(const struct job *job, struct arena *texts);
/* Adds that as the next cell. */
void table_job_id(struct table *table, const struct job *job);

#endif
