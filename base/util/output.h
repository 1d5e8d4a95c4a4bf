/* An output file that replaces the one at its path whole or not at all. It is written under a
 * hidden name beside that one, and then renamed. */
#ifndef BASE_UTIL_OUTPUT_H
#define BASE_UTIL_OUTPUT_H

#include "base/util/error.h"

#include <stdio.h>

struct output {
    FILE *file;       /* write to this */
    const char *path; /* as it was given */
    char *target;     /* where that leads, through any symbolic links */
    char *temporary;  /* null if the target itself is written */
    bool replaces;    /* a file is there already */
};

/* A file that is replaced keeps its mode and group, and links to it stay links. One that is
 * read-only is refused. A device, a pipe and the program's standard output are written directly. */
int output_open(struct output *output, const char *path, struct error *error);
/* Follows a successful output_open. If any write failed, the earlier file stays as it was. */
int output_close(struct output *output, struct error *error);
/* Instead of output_close: leaves the earlier file as it was. */
void output_discard(struct output *output);
/* Moves the whole file `from` to `path` by the same rules. */
int output_move(const char *from, const char *path, struct error *error);

#endif
