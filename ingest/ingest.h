/* The state of one run of reading: its options, the job records collected so far, and the input
 * that is being read. load.h then turns the records into a dataset or adds them to a store. */
#ifndef INGEST_INGEST_H
#define INGEST_INGEST_H

#include "base/data/dataset.h"
#include "base/time/window.h"
#include "ingest/io/stream.h"
#include "ingest/slurm/job_id.h"

#include <pthread.h>

/* How much of the log is loaded before the moment or the job that a command is about: so many days,
 * but from `least` to `most` jobs. All zeros for the whole log. */
struct history {
    double days;
    size_t least, most;
};

/* What to read, and how. */
struct read_options {
    ARRAY(const char *) sources; /* files, folders, stores, or "-" */
    const char *columns;         /* --input-columns, or null */
    ARRAY(const char *) maps;    /* each --map FIELD=COLUMN */
    const char *since, *until;   /* the window, or null: jobs far outside it are not loaded */
    const char *now;             /* --now, or null: the log is taken as it stood then */
    const char *job_text;        /* or null: only the time around the `job` of this id is loaded */
    struct job_id job;
    struct history history;
    const char *only_cluster; /* or null: if it has jobs, those of other clusters are left out */
    uint64_t fields;          /* those that will be used; others may be left unread */
    bool sacct;               /* also run sacct, scontrol and sacctmgr */
    bool squeue;              /* and squeue too */
    bool strict;              /* any rejected row or value is an error */
    bool checksums;           /* note each source's CRC */
    bool anonymous;
};

/* Whether --input-columns lists the columns of nvidia-smi's output, and not those of a job log. */
static inline bool names_gpu_samples(const char *columns)
{
    return strstr(columns, "utilization.gpu");
}

/* A step whose job's row did not come just before it. merge_orphans finds its job. */
struct orphan_step {
    const char *job_id;
    name_id cluster;
    double start;
    uint32_t source;
    size_t line;
    struct step step;
};

/* A slurm.conf, or a part of one. It is kept until all sources have been seen, as it may include
 * one of them. */
struct conf_file {
    uint32_t source;
    const char *name; /* as it was opened; the provenance has a cleaned copy */
    struct span text;
    bool optional; /* it is one of many files in a folder or an archive */
};

typedef ARRAY(struct job) job_list;
typedef ARRAY(struct orphan_step) orphan_list;
typedef ARRAY(double) number_list;

struct ingest {
    const struct read_options *options;
    struct dataset *data; /* readers add names, site descriptions and faults to it directly */
    job_list jobs;        /* records: until they are merged, a job may have several */
    size_t merged_count;  /* how many of `jobs` there were after the last merge */
    orphan_list orphans;
    job_list listed;             /* the pending jobs that squeue gave */
    ARRAY(const char *) stores;  /* paths of the stores among the sources, which are read last */
    const char *fetched_cluster; /* with --sacct, the cluster's name or ""; else null */
    double fetched_until;        /* its history has been fetched without a gap up to this time */
    struct window dense_period;  /* the log, less a few jobs far from the rest; may be infinite */
    bool *maps_used;             /* for each --map: whether some source was read by it */
    double reservations_from;    /* all of its reservations from this time were fetched; else 0 */
    double undated;              /* the date of rules that bear none: 0, or now for a store */
    ARRAY(struct conf_file) conf_files;
    struct arena conf_texts; /* owns their names and texts */
    struct arena steps;
    pthread_mutex_t naming; /* guards data->names while blocks are parsed */
};

void ingest_init(struct ingest *ingest, const struct read_options *options, struct dataset *data);
void ingest_release(struct ingest *ingest);
/* Adds an entry to the provenance, and returns its index. */
uint32_t ingest_add_source(struct ingest *ingest, const char *name, const char *format);
/* Records one fault; `line` is from 1, or 0 for the source as a whole. */
void ingest_fault(struct ingest *ingest, uint32_t source, size_t line, enum severity severity,
                  struct span example, const char *cause);
/* Records a fault that shows only once the job's records are merged. */
void job_fault(struct dataset *data, const struct job *job, enum severity severity,
               const char *cause);
/* Fails for a source of which every row was rejected, and with --strict for any rejected row or
 * value. Fails too for a --map that no source obeyed. */
int ingest_check(const struct ingest *ingest, struct error *error);

/* One occurrence of a fault. */
struct fault fault_at(uint32_t source, size_t line, enum severity severity, struct span example,
                      const char *cause);

/* For a fault with nothing to quote. */
#define NO_EXAMPLE ((struct span){"", 0})

enum { HEAD_BYTES = 1 << 20 };

/* One file of plain text, as a format's reader gets it. */
struct input {
    struct ingest *ingest;
    struct stream *stream;
    const char *name;
    struct span head; /* its first HEAD_BYTES, less what has been skipped; still in the stream */
    uint32_t source;  /* its entry in the provenance */
    size_t lines;     /* how many have been consumed */
    size_t first_job; /* its records are those of `ingest->jobs` from this index on */
};

static inline struct source *input_source(const struct input *input)
{
    return &input->ingest->data->provenance.sources.items[input->source];
}

/* Records a notice about the input as a whole. */
void input_notice(const struct input *input, const char *cause);
/* Consumes the head as far as `to`, counting its lines. */
void input_skip_to(struct input *input, const char *to);
/* Whether one of the first `tries` lines passes the test, not counting blank lines and those that
 * start with `comment`. */
bool input_has_record(const struct input *input, char comment, int tries,
                      bool (*is_record)(struct span line));

#endif
