/* Running Slurm's commands, and reading their output as a source. A command fails if it exits with
 * an error, runs past sacct.timeout_s, reports an error and yet exits with 0, or stops in the
 * middle of a line. */
#ifndef INGEST_SLURM_COMMANDS_H
#define INGEST_SLURM_COMMANDS_H

#include "base/text/strbuf.h"
#include "ingest/ingest.h"

enum { MOST_COMMAND_WORDS = 16 };

struct command_line {
    const char *words[MOST_COMMAND_WORDS]; /* null ends them */
};

/* Zero the rest to start. */
struct command_runner {
    struct ingest *ingest;
    ARRAY(const char *) hung; /* programs that timed out, and so fail at once from then on */
};

/* Runs the commands one after another, and reads all that they print as one input of this name. */
int commands_read(struct command_runner *runner, const char *name, const struct command_line *lines,
                  size_t count, struct error *error);
/* Runs one, and appends what it prints to `out`. */
int command_capture(struct command_runner *runner, struct command_line line, struct strbuf *out,
                    struct error *error);

#endif
