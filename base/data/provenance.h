/* Where the jobs came from, and what was wrong with the input. */
#ifndef BASE_DATA_PROVENANCE_H
#define BASE_DATA_PROVENANCE_H

#include "base/util/error.h"
#include "base/util/memory.h"

#include <stdint.h>

#define STORE_FORMAT "qwatt store"
#define POWER_CSV_FORMAT "power readings"
#define POWER_JSON_FORMAT "Prometheus JSON"
#define NOT_READ_FORMAT "not read"

/* One file, archive member, store or command that was read. */
struct source {
    const char *name;   /* its path; archive:member inside an archive */
    const char *format; /* as recognised */
    uint64_t bytes;     /* after decompression */
    uint32_t crc;       /* CRC-32 of those bytes, if `has_crc` */
    bool has_crc;
    size_t job_rows, step_rows, rejected_rows;
    size_t site_rows; /* nodes, events, GPU samples and the like */
};

enum severity {
    FAULT_REJECTED, /* the row was left out */
    FAULT_VALUE,    /* the row was kept, with one value missing */
    FAULT_NOTICE,   /* nothing was lost, but the user should know */
};

enum { FAULT_LINES_KEPT = 10 };

/* All occurrences of one kind of fault in one source. */
struct fault {
    uint32_t source;
    enum severity severity;
    char cause[200];
    char example[64]; /* the first offending text, or "" */
    size_t count;
    size_t lines[FAULT_LINES_KEPT]; /* of the first few; 0 if it concerns no line */
};

typedef ARRAY(struct fault) fault_list;

/* Zero it to start. */
struct provenance {
    ARRAY(struct source) sources;
    fault_list faults;
    ARRAY(const char *) notes;       /* sentences about the log as a whole */
    ARRAY(const char *) job_formats; /* of the job logs, also those that went into its stores */
    size_t repeats;                  /* records that were merged into another */
    double last_ingest;   /* when jobs were last added to one of its stores; 0 if it has none */
    bool includes_others; /* a slurm.conf includes a file that is not among the sources */
    struct arena texts;
};

/* Adds `fault` to the entry with the same source, severity and cause, or makes that entry
 * among its source's. `line_offset` is added to its line numbers. */
void faults_add(fault_list *faults, const struct fault *fault, size_t line_offset);
void provenance_note(struct provenance *provenance, const char *format, ...) PRINTF_LIKE(2);
/* A sentence that names the file, the lines and the cause, for the caller to free. */
char *provenance_describe(const struct provenance *provenance, const struct fault *fault);
/* The format of its jobs, such as "LSF", if none came from Slurm; else null. */
const char *provenance_foreign_format(const struct provenance *provenance);
/* Whether a source's format is a table as sacct prints it. */
bool format_is_sacct_text(const char *format);
void provenance_release(struct provenance *provenance);

#endif
