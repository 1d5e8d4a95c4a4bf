/* Running other programs, never through a shell. Safe from any thread. */
#ifndef BASE_UTIL_PROCESS_H
#define BASE_UTIL_PROCESS_H

#include "base/text/strbuf.h"

#include <stdio.h>
#include <sys/types.h>

struct process {
    const char *program;
    pid_t pid;
    int output;       /* read its standard output from here */
    FILE *complaints; /* collects its standard error */
    double started_s; /* on the monotonic clock */
    double limit_s;   /* how long it may run; process_start sets INFINITY */
    bool timed_out;   /* it was killed for running longer */
};

/* Starts `argv[0]`, found on PATH, with no input. `environment` is null, or a null-ended list of
 * KEY=VALUE that override ours. */
int process_start(struct process *process, const char *const *argv, const char *const *environment,
                  struct error *error);
/* Reads from its output. Returns 0 at the end, which is also when it has timed out or reading
 * fails; process_finish then says so. */
size_t process_read(struct process *process, char *into, size_t size);
/* Drains its output and waits. Any exit but 0 is an error that quotes its standard error. If `said`
 * is not null, that text is appended to it in any case. */
int process_finish(struct process *process, struct strbuf *said, struct error *error);
/* Starts it and finishes it. */
int process_run(const char *const *argv, struct error *error);

#endif
