/* The SQLite file in which `qwatt ingest` keeps a history. docs/store.md describes it for those who
 * query it themselves. */
#ifndef INGEST_STORE_STORE_H
#define INGEST_STORE_STORE_H

#include "base/time/window.h"
#include "ingest/ingest.h"

struct store_summary {
    size_t jobs;
    double last;     /* the latest time of any job; missing if none has one */
    int64_t ingests; /* grows with every change */
};

/* Waits up to `timeout_s` for another program's lock. */
int store_summarise(const char *path, double timeout_s, struct store_summary *summary,
                    struct error *error);
/* Whether the store's times have a gap in which dates_check might find a wrong date. It reads few
 * of the jobs. */
int store_find_gaps(const struct ingest *ingest, const char *path, bool *gaps, struct error *error);

/* A job that sacct is to be asked for by its id. */
struct wanted_job {
    double raw_id, submit;
};

/* Where --sacct resumes. Zero it, with the times missing, to start. */
struct resume_point {
    double stopped;    /* how far the cluster's history goes */
    double usage_seen; /* the date of its latest usage from sshare */
    ARRAY(struct wanted_job) jobs;
};

/* Fills in what the store knows of a cluster; the jobs are its unfinished ones. The store need not
 * exist; one that cannot be written to is an error. */
int store_find_resume_point(const struct ingest *ingest, const char *path, const char *cluster,
                            struct resume_point *point, struct error *error);
/* The submit time of the job that is `count` places before `time`; missing if there are fewer. */
int store_submit_before(const struct ingest *ingest, const char *path, double time, size_t count,
                        double *submit, struct error *error);
/* Adds to `found` the submit and last times of the records of the job that the options ask for, and
 * lowers `first` to the store's first submit time. */
int store_find_job(const struct ingest *ingest, const char *path, job_list *found, double *first,
                   struct error *error);
/* Adds to the ingest the site, and the jobs that were pending or running within `period`. `alone`
 * says that no other source has jobs. */
int store_load(struct ingest *ingest, const char *path, struct window period, bool alone,
               struct error *error);
/* Merges the ingest's jobs and site into the store in one transaction, after merge_records. */
int store_add(struct ingest *ingest, const char *path, size_t *added, size_t *total,
              struct error *error);

#endif
