/* Running other programs, never through a shell. Safe from any thread. */
#ifndef BASE_UTIL_PROCESS_H
#define BASE_UTIL_PROCESS_H

#include "base/util/error.h"

#include <stdio.h>
#include <sys/types.h>

struct process {
    const char *program;
    pid_t pid;
    int output;       /* read its standard output from here */
    FILE *complaints; /* collects its standard error */
};

/* Starts `argv[0]`, found on PATH, with no input. `environment` is null, or a null-ended list of
 * KEY=VALUE that override ours. */
int process_start(struct process *process, const char *const *argv, const char *const *environment,
                  struct error *error);
/* Drains its output and waits. Any exit but 0 is an error that quotes its standard error. */
int process_finish(struct process *process, struct error *error);
/* Both of the above. */
int process_run(const char *const *argv, struct error *error);

#endif
