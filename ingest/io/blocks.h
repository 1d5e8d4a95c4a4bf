/* The block reader: cuts an input into pieces of whole records, parses them on all threads, and
 * commits them in order. Memory does not grow with the input. */
#ifndef INGEST_IO_BLOCKS_H
#define INGEST_IO_BLOCKS_H

#include "ingest/batch.h"

enum { LINE_LIMIT_BYTES = 16 << 20 };

struct block_parser {
    /* Whether a line surely opens a job, so that a block may start there. Null: any line does. */
    bool (*starts_job)(const void *context, struct span line);
    /* Reads whole lines into `batch`, and leaves batch->line at how many there were. */
    void (*parse)(const void *context, struct span block, struct batch *batch);
    const void *context; /* shared by the threads */
    bool in_order;       /* parse on one thread: for a reader that writes to the site */
};

/* Reads the rest of the input. */
int blocks_read(struct input *input, const struct block_parser *parser, struct error *error);

/* The same for a format with one record a line. `parse` gets each line that is not blank. */
typedef void line_fn(const void *context, struct span line, struct batch *batch);
int lines_read(struct input *input, line_fn *parse, const void *context, bool in_order,
               struct error *error);

#endif
