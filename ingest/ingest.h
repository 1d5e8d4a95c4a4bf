/* The records read so far, on their way to a dataset or a store; and one input among many. */
#ifndef INGEST_INGEST_H
#define INGEST_INGEST_H

#include "base/data/dataset.h"
#include "ingest/io/stream.h"

#include <pthread.h>

/* What to read, and how. */
struct read_options {
    ARRAY(const char *) sources; /* files, folders, stores, or "-" */
    const char *columns;         /* --input-columns, or null */
    ARRAY(const char *) maps;    /* each --map FIELD=COLUMN */
    const char *since, *until;   /* the window, or null: jobs far outside it are not loaded */
    uint64_t fields;             /* those that will be used; others may be left unread */
    bool sacct;                  /* ask the cluster itself */
    bool strict;                 /* any rejected row or value is an error */
    bool checksums;              /* note each source's CRC */
    bool anonymous;
};

/* Whether --input-columns is meant for the files of nvidia-smi among the sources, and not for jobs.
 */
static inline bool names_gpu_samples(const char *columns)
{
    return strstr(columns, "utilization.gpu");
}

/* A step whose job row did not come just before it. */
struct orphan_step {
    const char *job_id;
    name_id cluster;
    double start;
    uint32_t source;
    size_t line;
    struct step step;
};

typedef ARRAY(struct job) job_list;
typedef ARRAY(struct orphan_step) orphan_list;
typedef ARRAY(double) id_list;

struct ingest {
    const struct read_options *options;
    struct dataset *data; /* takes the names, the site and the provenance as they come */
    job_list jobs;
    size_t merged_count; /* how many of `jobs` there were after the last merge */
    orphan_list orphans;
    ARRAY(const char *) stores;  /* paths, put by until the logs are read */
    const char *fetched_cluster; /* null unless the cluster itself was asked */
    double fetched_until;        /* how far its history is then whole */
    struct arena steps;
    pthread_mutex_t naming; /* guards data->names while blocks are parsed */
};

void ingest_init(struct ingest *ingest, const struct read_options *options, struct dataset *data);
void ingest_release(struct ingest *ingest);

/* One plain stream, after unpacking. */
struct input {
    struct ingest *ingest;
    struct stream *stream;
    const char *name;
    struct span head; /* its first bytes, not yet used up: all of it, or at least HEAD_BYTES */
    uint32_t source;  /* its entry in the provenance */
    size_t lines;     /* how many have been used up */
};

enum { HEAD_BYTES = 1 << 20 };

/* Adds an entry to the provenance, and returns its index. */
uint32_t ingest_add_source(struct ingest *ingest, const char *name, const char *format);
/* Records one fault; `line` is from 1, or 0 for the source as a whole. */
void ingest_fault(struct ingest *ingest, uint32_t source, size_t line, enum severity severity,
                  struct span example, const char *cause);
/* Records a notice about the input as a whole. */
void input_notice(const struct input *input, const char *cause);
/* Fails for a source of which every row was rejected, and with --strict for any loss at all. */
int ingest_check(const struct ingest *ingest, struct error *error);
/* Uses up the head as far as `to`, counting its lines. */
void input_skip_to(struct input *input, const char *to);

/* For a fault with nothing to quote. */
#define NO_EXAMPLE ((struct span){"", 0})

/* One occurrence of a fault. */
struct fault fault_at(uint32_t source, size_t line, enum severity severity, struct span example,
                      const char *cause);

#endif
