/* One run of a command that reads sources: its shared options, the dataset that they load, and the
 * query on it. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "base/data/table.h"
#include "cli/options.h"
#include "ingest/ingest.h"
#include "report/query.h"

/* It must not move between run_init and run_release. */
struct run {
    const struct invocation *invocation;
    struct context context;
    struct read_options reading; /* a command may adjust it before loading */
    struct request request;
    enum format format;
    const char *columns; /* as given, or null */
    size_t top;
    bool quiet;
    bool brief;  /* the answer is about one job, so remarks on the log as a whole are left out */
    bool silent; /* faults of the input are printed only if it cannot be loaded */
    const char *source_folder; /* of the site file that set `source`, with its slash; or "" */
    struct dataset data;
    struct query query;
    struct arena texts;
};

/* Parses the options, with the words from `first_source` on as sources. Reads no source yet.
 * Release the run either way. */
int run_init(struct run *run, const struct invocation *invocation, size_t first_source,
             struct error *error);
/* Loads the dataset, prints any faults in it, and makes the query. `fields` are those that will be
 * used besides the request's own: EVERY_FIELD if in doubt. */
int run_load(struct run *run, uint64_t fields, struct error *error);
/* The same with every field, for a command that changes the cluster. If --cluster names just one,
 * the others are left out, so that a change is to that one alone. */
int run_load_one_cluster(struct run *run, struct error *error);
/* The instant of --now, which may be after the end of the loaded log; or missing. */
int run_now(const struct run *run, double *now, struct error *error);
void run_release(struct run *run);

/* Prints each fault of the input, and unless quiet each note, on standard error. */
void run_print_faults(const struct run *run);
/* A table's notes, on standard error unless quiet. */
void run_print_notes(const struct run *run, const struct table *table);
/* The sentences that open an answer, one on each line. In text and Markdown they are printed, and
 * in the other formats they become notes of the table. */
void run_tell(const struct run *run, const char *lines, struct table *table);
/* One paragraph, in lines that fit the terminal. */
void run_print_text(const struct run *run, const char *text, size_t indent);
/* Applies --sort, --top and --columns, and prints the table to standard output and its notes to
 * standard error. A column that it lacks is misuse. */
int run_print(const struct run *run, struct table *table, struct error *error);

/* Whether the table itself is wanted, and not an answer in words. */
static inline bool run_wants_table(const struct run *run)
{
    return run->format == FORMAT_CSV || run->format == FORMAT_JSON || run->columns ||
           run->request.sort || run->top != INT64_MAX;
}
/* The command line, without what cannot change the results, and with pseudonyms under --anonymous.
 * With `as`, it is that of another command with the same sources and shared options. It lasts as
 * long as the run. */
const char *run_command(struct run *run, const char *as);

#endif
