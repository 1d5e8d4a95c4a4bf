#include "base/util/process.h"

#include "base/text/span.h"
#include "base/util/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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
    *process = (struct process){.program = argv[0], .complaints = tmpfile()};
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

int process_finish(struct process *process, struct error *error)
{
    char text[600];
    int outcome = 0;
    while (read(process->output, text, sizeof(text)) > 0)
        continue;
    close(process->output);
    while (waitpid(process->pid, &outcome, 0) < 0 && errno == EINTR)
        continue;
    rewind(process->complaints);
    struct span said = {text, fread(text, 1, sizeof(text), process->complaints)};
    fclose(process->complaints);
    said = span_trim(said);
    if (WIFSIGNALED(outcome))
        return fail(error, "%s was ended by signal %d", process->program, WTERMSIG(outcome));
    if (WEXITSTATUS(outcome))
        return fail(error, "%s failed with status %d: %.*s", process->program, WEXITSTATUS(outcome),
                    (int)said.length, said.at);
    return 0;
}

int process_run(const char *const *argv, struct error *error)
{
    struct process process;
    return process_start(&process, argv, NULL, error) ? -1 : process_finish(&process, error);
}
