/* The files of a slurm.conf: cutting them into records, and following Include. An included file may
 * be on the disk, or be another of the sources, as it must in an archive. */
#ifndef INGEST_SLURM_CONF_FILES_H
#define INGEST_SLURM_CONF_FILES_H

#include "ingest/ingest.h"

/* One line, with any that continue it. */
struct conf_record {
    struct span text;
    uint32_t source;
    size_t line;
};

typedef ARRAY(struct conf_record) conf_records;

/* The file that a line includes; empty if it is no Include. */
struct span conf_include_path(struct span line);
/* Keeps a copy of the input's text in the ingest. */
void conf_files_add(const struct input *input, struct span text);
/* Calls `read` for each of those files that no other includes, with its records and, in their
 * places, those of the files that it includes. An Include that cannot be followed is a fault. */
int conf_files_read(struct ingest *ingest,
                    int (*read)(struct input *input, const conf_records *records,
                                struct error *error),
                    struct error *error);

#endif
