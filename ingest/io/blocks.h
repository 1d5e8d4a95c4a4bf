/* Reads a text input in parallel: cuts it into blocks of whole records, parses each block on a
 * thread, and commits the results in the input's order. Its buffers do not grow with the input. */
#ifndef INGEST_IO_BLOCKS_H
#define INGEST_IO_BLOCKS_H

#include "ingest/batch.h"

enum { LINE_LIMIT_BYTES = 16 << 20 };

struct block_parser {
    /* Whether a line is certainly the first of a job, so that a block may start there. If null, a
     * block may start at any line. */
    bool (*starts_job)(const void *context, struct span line);
    /* Reads whole lines into `batch`, and leaves batch->line at how many there were. */
    void (*parse)(const void *context, struct span block, struct batch *batch);
    const void *context; /* shared by the threads */
    bool in_order;       /* use one thread: for a parser that keeps state or writes to the site */
};

/* Reads the rest of the input. */
int blocks_read(struct input *input, const struct block_parser *parser, struct error *error);

/* The same for a format with one record a line. `parse` gets each line that is not blank, and may
 * change `context` only if `in_order` is set. */
typedef void line_fn(void *context, struct span line, struct batch *batch);
int lines_read(struct input *input, line_fn *parse, void *context, bool in_order,
               struct error *error);

#endif
