#include "cli/options.h"

#include "base/text/text.h"

static const struct option shared[] = {
    {"since", 0, "TIME",
     "start of the window: a date, a date and time, or 30d back from the log's end",
     OPTIONS_SELECTING},
    {"until", 0, "TIME", "end of the window, which it leaves out", OPTIONS_SELECTING},
    {"now", 0, "TIME", "take the log as it stood at this time (default: its end)",
     OPTIONS_SELECTING},
    {"partition", 0, "LIST", "show only these partitions", OPTIONS_SELECTING},
    {"user", 0, "LIST", "show only these users", OPTIONS_SELECTING},
    {"account", 0, "LIST", "show only these accounts", OPTIONS_SELECTING},
    {"qos", 0, "LIST", "show only these QOS", OPTIONS_SELECTING},
    {"state", 0, "LIST", "show only jobs in these states", OPTIONS_SELECTING},
    {"cluster", 0, "LIST", "show only these clusters", OPTIONS_SELECTING},
    {"anonymous", 0, NULL, "replace users, accounts and job names by pseudonyms",
     OPTIONS_SELECTING},
    {"seed", 0, "N", "seed of all random choices (default 1)", OPTIONS_SELECTING},
    {"by", 0, "KEYS",
     "group by partition, user, account, group, qos, state, gpu_type, cluster, name, exit_code, "
     "array, node, interactive, day, week, month, quarter, year or none",
     OPTIONS_GROUPING},
    {"method", 0, "NAME", "how drivers are ranked: holdout or paper", OPTIONS_GROUPING},
    {"at", 0, "TIME", "the date of a change, for the table before-after", OPTIONS_GROUPING},
    {"format", 0, "NAME", "text, csv, json, markdown or latex", OPTIONS_FORMAT},
    {"columns", 0, "LIST", "print these columns, or all", OPTIONS_FORMAT},
    {"sort", 0, "[-]COLUMN", "order the rows by this column; with a minus, the greatest first",
     OPTIONS_FORMAT},
    {"top", 0, "N", "print only the first N rows", OPTIONS_FORMAT},
    {"sacct", 0, NULL, "ask the cluster itself, as well as reading any sources", OPTIONS_READING},
    {"tz", 0, "ZONE", "zone of days, hours and the window (default the machine's)",
     OPTIONS_READING},
    {"log-tz", 0, "ZONE", "zone of the log's bare times (default --tz)", OPTIONS_READING},
    {"input-columns", 0, "A,B,...", "the columns of a log that has no header", OPTIONS_READING},
    {"map", 0, "FIELD=COLUMN", "read a column of another name as this sacct field",
     OPTIONS_READING},
    {"strict", 0, NULL, "fail on any row or value that cannot be read", OPTIONS_READING},
    {"threads", 0, "N", "how many to use (default: the CPUs allowed, up to 16)", OPTIONS_READING},
    {"quiet", 0, NULL, "print no notes or progress; faults in the input are still named",
     OPTIONS_READING},
    {"config", 0, "FILE", "the site file; `qwatt config` prints one", OPTIONS_SITE},
    {"set", 0, "KEY=VALUE", "one key of the site file", OPTIONS_SITE},
    {"help", 'h', NULL, "print this help", ~0u},
    {0},
};

/* Iterates over a command's own options, then the shared ones that it takes and does not redefine.
 * `place` starts at 0. */
static const struct option *next_option(const struct command *command, size_t *place)
{
    size_t own = 0;
    while (command->options && command->options[own].name)
        own++;
    for (;;) {
        size_t at = (*place)++;
        if (at < own)
            return &command->options[at];
        const struct option *option = &shared[at - own];
        bool hidden = false;
        for (size_t i = 0; option->name && i < own; i++)
            hidden |= !strcmp(option->name, command->options[i].name);
        if (!option->name || (option->set & (command->sets | 1u << 31) && !hidden))
            return option->name ? option : NULL;
    }
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1];
}

/* `value` gets what is joined to the option, as in --by=user and -oDIR, or null. */
static const struct option *match(const struct command *command, const char *word,
                                  const char **value)
{
    struct span name = {word + 2, word[1] == '-' ? strcspn(word + 2, "=") : 0};
    const struct option *option;
    for (size_t place = 0; (option = next_option(command, &place));)
        if (word[1] == '-' ? span_is(name, option->name) : word[1] == option->letter)
            break;
    *value = word[1] != '-'    ? (word[2] ? word + 2 : NULL)
             : *span_end(name) ? span_end(name) + 1
                               : NULL;
    return option;
}

int options_find_command(char **argv, const struct command *const *commands, size_t count)
{
    for (int at = 1; argv[at]; at++) {
        const struct option *option = NULL;
        const char *value = NULL;
        if (!is_option(argv[at]))
            return at;
        for (size_t i = 0; i < count && !option; i++)
            option = match(commands[i], argv[at], &value);
        at += option && option->argument && !value && argv[at + 1];
    }
    return 0;
}

static int refuse(const struct command *command, const char *word, struct error *error)
{
    struct suggestion suggestion = {
        .typed = {word + strspn(word, "-"), strcspn(word + strspn(word, "-"), "=")}};
    const struct option *option;
    for (size_t place = 0; (option = next_option(command, &place));)
        suggestion_consider(&suggestion, option->name);
    if (suggestion.best)
        return misuse(error, "%s has no option '%s'; did you mean '--%s'?", command->name, word,
                      suggestion.best);
    return misuse(error, "%s has no option '%s'; see `qwatt %s --help`", command->name, word,
                  command->name);
}

int invocation_parse(struct invocation *invocation, const struct command *command, char **argv,
                     int command_at, struct error *error)
{
    bool options_ended = false;
    *invocation = (struct invocation){.command = command};
    for (int at = 1; argv[at] && !invocation->passed; at++) {
        const char *word = argv[at], *value;
        if (!options_ended && !strcmp(word, "--")) {
            options_ended = true;
            invocation->passed = command->passes_on ? argv + at + 1 : NULL;
        } else if (options_ended || !is_option(word)) {
            if (at != command_at)
                PUSH(invocation->words, word);
        } else {
            const struct option *option = match(command, word, &value);
            if (!option)
                return refuse(command, word, error);
            if (!option->argument && value)
                return misuse(error, "--%s takes no value", option->name);
            if (option->argument && ((!value && !(value = argv[++at])) || !*value))
                return misuse(error, "--%s needs %s", option->name, option->argument);
            PUSH(invocation->options, (struct given_option){option, value ? value : ""});
        }
    }
    return 0;
}

void invocation_release(struct invocation *invocation)
{
    free(invocation->options.items);
    free(invocation->words.items);
}

const char *invocation_value(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->options.count; i--;)
        if (!strcmp(invocation->options.items[i].option->name, name))
            return invocation->options.items[i].value;
    return NULL;
}

int parse_whole_number(const char *name, const char *text, long long least, long long most,
                       long long *value, struct error *error)
{
    struct span rest = span_of(text ? text : "");
    int64_t number;
    if (!text)
        return 0;
    if (!span_take_whole(&rest, &number) || rest.length || number < least || number > most)
        return misuse(error, "%s takes a whole number from %lld to %lld, not '%s'", name, least,
                      most, text);
    *value = number;
    return 0;
}

void command_help(const struct command *command, FILE *out)
{
    enum { INDENT = 28, WIDTH = 100 };
    const struct option *option;
    fprintf(out, "usage: qwatt %s %s\n\n%s.\n\n", command->name, command->usage, command->summary);
    for (size_t place = 0; (option = next_option(command, &place));) {
        int column =
            option->letter ? fprintf(out, "  -%c,", option->letter) : fprintf(out, "%5s", "");
        column += fprintf(out, " --%s %s", option->name, option->argument ? option->argument : "");
        for (struct span rest = span_of(option->help), word;
             (word = span_take_word(&rest)).length;) {
            if (column + (int)word.length >= WIDTH)
                column = fprintf(out, "\n") - 1;
            column += fprintf(out, "%*s%.*s", column < INDENT ? INDENT - column : 1, "",
                              (int)word.length, word.at);
        }
        fputc('\n', out);
    }
}
