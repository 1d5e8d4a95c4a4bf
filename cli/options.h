/* Parsing the command line: how commands and options are declared, and what a user gave. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/util/error.h"
#include "base/util/memory.h"

#include <stdio.h>

/* Options that commands share, in sets. */
enum option_set {
    OPTIONS_SITE = 1,    /* the site file */
    OPTIONS_READING = 2, /* how sources are read; a command with these takes SOURCE... */
    OPTIONS_SELECTING = 4,
    OPTIONS_GROUPING = 8,
    OPTIONS_FORMAT = 16,
};

struct option {
    const char *name;     /* null ends a list */
    char letter;          /* its short form, or 0 */
    const char *argument; /* what it takes, or null for a switch */
    const char *help;
    unsigned set; /* of a shared option */
};

struct given_option {
    const struct option *option;
    const char *value; /* "" for a switch */
};

/* A parsed command line. */
struct invocation {
    const struct command *command;
    ARRAY(struct given_option) options; /* in order */
    ARRAY(const char *) words;          /* what is not an option, after the command's name */
    char **passed; /* what follows "--" for a command that passes it on; null-ended */
};

/* A file NAME.c in commands/ defines NAME_command; the Makefile lists them. */
struct command {
    const char *name;
    const char *usage; /* after the name */
    const char *summary;
    unsigned sets;                /* the shared options that it takes */
    const struct option *options; /* its own, or null */
    bool passes_on;               /* what follows "--" goes unparsed into `passed` */
    int (*run)(const struct invocation *invocation, struct error *error);
};

/* The first word of `argv` that is neither an option nor an option's value, or 0. */
int options_find_command(char **argv, const struct command *const *commands, size_t count);
/* Parses all but the word at `command_at`. Release the invocation either way. */
int invocation_parse(struct invocation *invocation, const struct command *command, char **argv,
                     int command_at, struct error *error);
void invocation_release(struct invocation *invocation);
/* The last value given, or null. */
const char *invocation_value(const struct invocation *invocation, const char *name);
/* Parses the value of an option or a URL parameter, whose `name` is for the error. Leaves `value`
 * alone if `text` is null. */
int parse_whole_number(const char *name, const char *text, long long least, long long most,
                       long long *value, struct error *error);
void command_help(const struct command *command, FILE *out);

#endif
