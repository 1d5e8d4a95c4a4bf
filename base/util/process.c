#include "base/util/process.h"

#include "base/text/span.h"
#include "base/util/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { QUOTED_BYTES = 600, KEPT_BYTES = 1 << 16 };

static double monotonic_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static char **environment_with(const char *const *overrides)
{
    ARRAY(char *) all = {0};
    for (const char *const *entry = overrides; entry && *entry; entry++)
        PUSH(all, (char *)*entry);
    size_t override_count = all.count;
    for (char **entry = environ; *entry; entry++) {
        bool overridden = false;
        for (size_t i = 0; i < override_count; i++)
            overridden |= !strncmp(*entry, all.items[i], strcspn(all.items[i], "=") + 1);
        if (!overridden)
            PUSH(all, *entry);
    }
    PUSH(all, NULL);
    return all.items;
}

int process_start(struct process *process, const char *const *argv, const char *const *environment,
                  struct error *error)
{
    int ends[2];
    *process = (struct process){.program = argv[0],
                                .complaints = tmpfile(),
                                .started_s = monotonic_s(),
                                .limit_s = INFINITY};
    if (!process->complaints || pipe2(ends, O_CLOEXEC)) {
        int cause = errno;
        if (process->complaints)
            fclose(process->complaints);
        return fail(error, "cannot run %s: %s", argv[0], strerror(cause));
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(process->complaints), STDERR_FILENO);
    char **variables = environment_with(environment);
    int cause =
        posix_spawnp(&process->pid, argv[0], &actions, NULL, (char *const *)argv, variables);
    free(variables);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    process->output = ends[0];
    if (!cause)
        return 0;
    close(ends[0]);
    fclose(process->complaints);
    return fail(error, "cannot run %s: %s", argv[0],
                cause == ENOENT ? "it is not on the PATH" : strerror(cause));
}

/* How long poll may wait, up to `most_ms`. Once the limit has passed, kills the process. */
static int time_left_ms(struct process *process, double most_ms)
{
    double left_s = process->started_s + process->limit_s - monotonic_s();
    if (left_s <= 0 && !process->timed_out) {
        kill(process->pid, SIGKILL);
        process->timed_out = true;
    }
    return process->timed_out ? 0 : (int)fmin(ceil(left_s * 1000), most_ms);
}

/* After a time-out the pipe is not read to its end, as the children of a script may hold it open.
 */
size_t process_read(struct process *process, char *into, size_t size)
{
    for (int wait_ms; (wait_ms = time_left_ms(process, 60000));) {
        if (poll(&(struct pollfd){process->output, POLLIN, 0}, 1, wait_ms) <= 0)
            continue;
        ssize_t got = read(process->output, into, size);
        if (got >= 0)
            return (size_t)got;
        if (errno != EINTR) {
            kill(process->pid, SIGKILL);
            break;
        }
    }
    return 0;
}

/* A process may close its output, and yet go on. */
static int wait_for(struct process *process)
{
    int outcome = 0;
    for (double pause_ms = 1;; pause_ms = fmin(2 * pause_ms, 100)) {
        bool patient = process->timed_out || isinf(process->limit_s);
        pid_t ended = waitpid(process->pid, &outcome, patient ? 0 : WNOHANG);
        if (ended > 0 || (ended < 0 && errno != EINTR))
            return outcome;
        poll(NULL, 0, time_left_ms(process, pause_ms));
    }
}

int process_finish(struct process *process, struct strbuf *said, struct error *error)
{
    char text[KEPT_BYTES];
    while (process_read(process, text, sizeof(text)))
        continue;
    close(process->output);
    int outcome = wait_for(process);
    rewind(process->complaints);
    struct span complaints =
        span_trim((struct span){text, fread(text, 1, sizeof(text), process->complaints)});
    fclose(process->complaints);
    if (said)
        strbuf_add(said, complaints.at, complaints.length);
    if (process->timed_out)
        return fail(error, "%s did not finish within %g s, and was ended", process->program,
                    process->limit_s);
    if (WIFSIGNALED(outcome))
        return fail(error, "%s was ended by signal %d", process->program, WTERMSIG(outcome));
    if (WEXITSTATUS(outcome))
        return fail(error, "%s failed with status %d: %.*s", process->program, WEXITSTATUS(outcome),
                    complaints.length < QUOTED_BYTES ? (int)complaints.length : QUOTED_BYTES,
                    complaints.at);
    return 0;
}

int process_run(const char *const *argv, struct error *error)
{
    struct process process;
    return process_start(&process, argv, NULL, error) ? -1 : process_finish(&process, NULL, error);
}
