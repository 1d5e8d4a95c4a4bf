#include "ingest/slurm/commands.h"

#include "base/util/process.h"
#include "ingest/formats.h"

#include <stdio.h>
#include <strings.h>

static const char *const environment[] = {"TZ=UTC", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0",
                                          NULL};

struct commands {
    struct command_runner *runner;
    const struct command_line *lines;
    size_t count, next;
    bool running;
    struct process process;
    struct strbuf head; /* the first bytes that the running one has printed */
    char last;          /* and the last byte */
};

static bool mentions(const char *line, const char *words)
{
    for (struct span rest = span_of(words); rest.length;) {
        struct span word = span_take(&rest, ',');
        for (struct span at = span_of(line); at.length; at = span_skip(at, 1))
            if (at.length >= word.length && !strncasecmp(at.at, word.at, word.length))
                return true;
    }
    return false;
}

/* Every command calls an outdated setting of slurm.conf an error too, and then works. */
static bool reports_error(const char *line)
{
    return mentions(line, "error,fatal,problem,fail,denied,refused,timed out,unable,cannot") &&
           !mentions(
               line,
               "warning,obsolete,deprecated,defunct,ignoring,no longer supported,has been removed");
}

/* For a command that has exited with 0. A wrapper may have sent its errors to its output. */
static int check_output(struct commands *commands, struct strbuf *said, struct error *error)
{
    const char *program = commands->process.program;
    struct span head = strbuf_span(&commands->head), first_line = span_take_line(&head);
    if (span_starts(first_line, program) &&
        span_starts(span_skip(first_line, strlen(program)), ": "))
        strbuf_addf(said, "\n%.*s", (int)first_line.length, first_line.at);
    for (char *rest = said->data, *line; rest && (line = strsep(&rest, "\n"));)
        if (reports_error(line))
            return fail(error, "%s reported an error, so its output may not be whole: %s", program,
                        line);
    if (!commands->head.length)
        return fail(error, "%s printed nothing, not even a header", program);
    return commands->last == '\n'
               ? 0
               : fail(error, "the output of %s was cut short in the middle of a line", program);
}

static double time_limit_s(const struct commands *commands)
{
    return dataset_settings(commands->runner->ingest->data)->sacct_timeout_s;
}

static int fail_as_hung(const struct commands *commands, const char *program, struct error *error)
{
    return fail(
        error,
        "%s did not finish within %g s, and was ended. If Slurm is up, raise sacct.timeout_s%s",
        program, time_limit_s(commands),
        strcmp(program, "sacct") ? "" : " or lower sacct.slice_hours");
}

static int start_command(struct commands *commands, struct error *error)
{
    const char *const *words = commands->lines[commands->next++].words;
    EACH (program, commands->runner->hung)
        if (!strcmp(*program, words[0]))
            return fail_as_hung(commands, words[0], error);
    if (process_start(&commands->process, words, environment, error))
        return -1;
    commands->process.limit_s = time_limit_s(commands);
    commands->running = true;
    strbuf_cut(&commands->head, 0);
    return 0;
}

static int finish_command(struct commands *commands, struct error *error)
{
    struct strbuf said = {0};
    int status = process_finish(&commands->process, &said, error);
    commands->running = false;
    if (commands->process.timed_out) {
        PUSH(commands->runner->hung, commands->process.program);
        status = fail_as_hung(commands, commands->process.program, error);
    }
    status = status ? status : check_output(commands, &said, error);
    strbuf_release(&said);
    return status;
}

static ssize_t fill_from_commands(struct stream *stream, char *into, size_t size,
                                  struct error *error)
{
    enum { HEAD_KEPT = 300 };
    struct commands *commands = stream->state;
    int status = 0;
    while (!status && (commands->running || commands->next < commands->count)) {
        if (!commands->running && (status = start_command(commands, error)))
            break;
        size_t got = process_read(&commands->process, into, size);
        if (got) {
            if (commands->head.length < HEAD_KEPT)
                strbuf_add(&commands->head, into, got < HEAD_KEPT ? got : HEAD_KEPT);
            commands->last = into[got - 1];
            return (ssize_t)got;
        }
        stream->offset = (off_t)commands->next;
        status = finish_command(commands, error);
    }
    if (status)
        error_prefix(error, "%s", stream->name);
    return status;
}

static struct stream stream_over(struct commands *commands, const char *name)
{
    return (struct stream){name, .fill = fill_from_commands, .state = commands,
                           .size = (off_t)commands->count};
}

/* A command that is still running is no longer wanted. */
static void release(struct commands *commands, struct stream *stream)
{
    commands->process.limit_s = 0;
    if (commands->running)
        process_finish(&commands->process, NULL, &(struct error){0});
    strbuf_release(&commands->head);
    stream_release(stream);
}

int commands_read(struct command_runner *runner, const char *name, const struct command_line *lines,
                  size_t count, struct error *error)
{
    struct commands commands = {runner, lines, .count = count};
    struct stream stream = stream_over(&commands, name);
    int status = count ? formats_read(runner->ingest, &stream, error) : 0;
    /* A reader need not read to the end, where a failure would show. */
    status = status ? status : stream_drain(&stream, error);
    release(&commands, &stream);
    return status;
}

int command_capture(struct command_runner *runner, struct command_line line, struct strbuf *out,
                    struct error *error)
{
    struct commands commands = {runner, &line, .count = 1};
    struct stream stream = stream_over(&commands, line.words[0]);
    char block[BUFSIZ];
    ssize_t got;
    while ((got = stream_read(&stream, block, sizeof(block), error)) > 0)
        strbuf_add(out, block, (size_t)got);
    release(&commands, &stream);
    return got < 0 ? -1 : 0;
}
