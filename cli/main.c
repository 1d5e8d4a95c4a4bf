/* Finds the command, runs it, and turns its error into a message and an exit status. */
#include "base/data/context.h"
#include "base/text/text.h"
#include "cli/console.h"
#include "cli/options.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <signal.h>

enum { EXIT_MISUSE = 2 };

#define COMMAND(name) extern const struct command name##_command;
COMMANDS
#undef COMMAND
#define COMMAND(name) &name##_command,
static const struct command *const commands[] = {COMMANDS};

static void print_overview(FILE *out)
{
    fputs("qwatt: why jobs wait and where the energy goes, from a cluster's accounting log.\n\n"
          "usage: qwatt COMMAND [SOURCE...] [OPTION...]\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nA SOURCE is a job log, a store, a description of nodes, GPU or power readings, a "
          "folder of\n"
          "these, or - for standard input. `qwatt COMMAND --help` lists a command's options.\n",
          out);
}

static const struct command *find_command(const char *name, struct error *error)
{
    struct suggestion suggestion = {.typed = span_of(name)};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(name, commands[i]->name))
            return commands[i];
        suggestion_consider(&suggestion, commands[i]->name);
    }
    suggestion_refuse(&suggestion, "command", error);
    return NULL;
}

static int run_without_command(char **argv, struct error *error)
{
    if (argv[1] && !strcmp(argv[1], "--version")) {
        puts("qwatt " QWATT_VERSION);
        return 0;
    }
    bool asked = argv[1] && list_has("help,--help,-h", ',', span_of(argv[1]));
    print_overview(asked ? stdout : stderr);
    return asked ? 0 : misuse(error, "no command was given");
}

static int dispatch(char **argv, struct error *error)
{
    int at = options_find_command(argv, commands, COUNT_OF(commands));
    bool wants_help = at && !strcmp(argv[at], "help");
    if (!at || (wants_help && !argv[at + 1]))
        return run_without_command(argv, error);
    const struct command *command = find_command(argv[at + wants_help], error);
    struct invocation invocation;
    if (!command)
        return -1;
    int status = invocation_parse(&invocation, command, argv, at, error);
    if (!status && (wants_help || invocation_value(&invocation, "help")))
        command_help(command, stdout);
    else if (!status)
        status = command->run(&invocation, error);
    invocation_release(&invocation);
    return status;
}

int main(int argc, char **argv)
{
    struct error error = {.misuse = false};
    gsl_set_error_handler_off();
    /* A file size limit should be an error like any full disk. */
    signal(SIGXFSZ, SIG_IGN);
    int status = argc ? dispatch(argv, &error) : misuse(&error, "no command was given");
    if (!status && (fflush(stdout) || ferror(stdout)) && errno != EPIPE)
        status = fail(&error, "cannot write to standard output: %s", strerror(errno));
    console_clear();
    if (!status)
        return EXIT_SUCCESS;
    console_say("%s", error.message);
    return error.misuse ? EXIT_MISUSE : EXIT_FAILURE;
}
