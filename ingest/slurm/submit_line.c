/* Slurm joins the command's words with blanks and keeps no quotes, so a value with a blank in it
 * looks like several words. */
#include "ingest/slurm/submit_line.h"

#include "ingest/slurm/arrays.h"
#include "ingest/slurm/sbatch_options.h"

/* What --nice means with no value. */
enum { DEFAULT_NICE = 100 };

/* Options that take a value in srun or salloc, and that sbatch lacks or has without one. */
#define SRUN_NAMES                                                                       \
    "mpi,cpu-bind,cpu_bind,wait,prolog,epilog,task-prolog,task-epilog,threads,relative," \
    "jobid,het-group,slurmd-debug,msg-timeout,accel-bind"
#define SRUN_LETTERS "WTr"

static bool is_made_of(struct span text, bool letters, const char *marks)
{
    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.at[i]) && !(letters && is_letter(text.at[i])) &&
            !span_find(span_of(marks), text.at[i]))
            return false;
    return text.length;
}

/* Whether it is a list such as afterok:12:13,singleton. A bare id counts unless it must be `typed`.
 * Nothing else is kept, so that a misread line cannot leak its text. */
static bool is_dependency(struct span list, bool typed)
{
    char separator = span_find(list, '?') ? '?' : ',';
    do {
        struct span ids = span_take(&list, separator), type = span_take(&ids, ':');
        bool after = list_has("after,afterany,afterok,afternotok,aftercorr,afterburstbuffer,expand",
                              ',', type);
        if (after ? !is_made_of(ids, false, ":_+*")
                  : ids.length ||
                        !(span_is(type, "singleton") || (!typed && is_made_of(type, false, "_*"))))
            return false;
    } while (list.length);
    return true;
}

/* A later option overrides an earlier one. */
static void keep_option(struct parsed_row *row, enum sbatch_option option, struct span value)
{
    double nice = DEFAULT_NICE;
    switch (option) {
    case SBATCH_DEPENDENCY:
        if (is_dependency(value, false))
            row_set_text(row, FIELD_DEPENDENCY, value);
        break;
    case SBATCH_ARRAY:
        row_unset(row, HAS(ARRAY_THROTTLE));
        row_set(row, FIELD_ARRAY_THROTTLE, array_throttle_of(value));
        break;
    case SBATCH_PARTITION:
        row_unset(row, HAS(PARTITIONS_REQ));
        if (span_find(value, ',') && is_made_of(value, true, ",-_."))
            row_set_text(row, FIELD_PARTITIONS_REQ, value);
        break;
    case SBATCH_NICE:
        if (!value.length || (span_number(value, &nice) && fabs(nice) <= INT32_MAX))
            row_set(row, FIELD_NICE, nice);
        break;
    case SBATCH_EXCLUSIVE:
        /* With these two, it shares its nodes with the same user's or group's jobs. */
        row_set(row, FIELD_EXCLUSIVE, !span_is(value, "user") && !span_is(value, "mcs"));
        break;
    case SBATCH_REQUEUE:
    case SBATCH_NO_REQUEUE:
        row_set(row, FIELD_REQUEUE, option == SBATCH_REQUEUE);
        break;
    default:
        break;
    }
}

/* The option in `word`, which starts with a dash. If its value is the next word, that is taken off
 * `rest`. */
static enum sbatch_option take_option(struct span word, struct span *rest, bool is_sbatch,
                                      struct span *value)
{
    enum sbatch_option option = SBATCH_UNKNOWN;
    bool joined = false;
    *value = span_skip(word, 1);
    if (span_eat(value, '-')) {
        joined = span_find(*value, '=');
        struct span name = span_take(value, '=');
        option = !is_sbatch && list_has(SRUN_NAMES, ',', name) ? SBATCH_OTHER
                                                               : sbatch_option_by_prefix(name);
    } else {
        /* Short switches may be written together, and before one that takes a value: -Hpgpu. */
        for (; value->length && !sbatch_needs_value(option); *value = span_skip(*value, 1))
            option = !is_sbatch && span_find(span_of(SRUN_LETTERS), value->at[0])
                         ? SBATCH_OTHER
                         : sbatch_option_by_letter(value->at[0]);
        joined = value->length;
    }
    if (sbatch_needs_value(option) && !joined)
        *value = span_take_word(rest);
    return option;
}

/* Options may follow the wrapped command, and cannot be told from its own. Only a dependency is
 * distinct enough to be read there. */
static void read_after_wrap(struct parsed_row *row, struct span rest)
{
    for (struct span word; (word = span_take_word(&rest)).length && !span_ends(word, "sbatch");) {
        struct span ahead = rest, value;
        if (word.at[0] == '-' && take_option(word, &ahead, true, &value) == SBATCH_DEPENDENCY &&
            is_dependency(value, true))
            row_set_text(row, FIELD_DEPENDENCY, value);
    }
}

void submit_line_read(struct parsed_row *row, struct span line)
{
    struct span command = span_take_word(&line), value;
    bool is_sbatch = span_ends(command, "sbatch"), in_text = false, heterogeneous = false;
    if (!is_sbatch && !span_ends(command, "srun") && !span_ends(command, "salloc"))
        return;
    row_set(row, FIELD_HAS_SUBMIT_LINE, 1);
    for (struct span word; (word = span_take_word(&line)).length && !span_is(word, "--");) {
        if (span_is(word, ":")) {
            heterogeneous = true;
        } else if (word.at[0] == '-') {
            enum sbatch_option option = take_option(word, &line, is_sbatch, &value);
            if (option == SBATCH_WRAP) {
                read_after_wrap(row, span_ends(value, "sbatch") ? span_of("") : line);
                break;
            }
            keep_option(row, option, value);
            in_text = is_sbatch && (option == SBATCH_JOB_NAME || option == SBATCH_COMMENT);
        } else if (!in_text || span_find(word, '.') || span_find(word, '/')) {
            /* It is the script, and not a further word of a name or a comment. */
            break;
        }
    }
    /* Each component of a heterogeneous job has the whole line, and its own value of these. */
    if (heterogeneous)
        row_unset(row, HAS(PARTITIONS_REQ) | HAS(EXCLUSIVE));
}
