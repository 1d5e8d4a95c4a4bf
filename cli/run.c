#include "cli/run.h"

#include "base/text/text.h"
#include "cli/console.h"
#include "ingest/load.h"
#include "model/energy/energy.h"

#include <omp.h>
#include <unistd.h>

/* qwatt often runs on a login node, which others share. */
enum { MOST_DEFAULT_THREADS = 16 };

#define SYSTEM_SITE_FILE "/etc/qwatt/site.ini"

/* The site file that is read when --config names none; or null. */
static const char *default_site_file(struct arena *texts)
{
    const char *named = getenv("QWATT_CONFIG"), *base = getenv("XDG_CONFIG_HOME"),
               *home = getenv("HOME");
    if (named)
        return *named ? named : NULL;
    const char *own = base && *base == '/'
                          ? arena_format(texts, "%s/qwatt/site.ini", base)
                          : arena_format(texts, "%s/.config/qwatt/site.ini", home ? home : "");
    return !access(own, F_OK) ? own : !access(SYSTEM_SITE_FILE, F_OK) ? SYSTEM_SITE_FILE : NULL;
}

static int load_site_file(struct run *run, const char *path, struct error *error)
{
    const char *before = run->context.settings.source, *slash = strrchr(path, '/');
    int status = settings_load(&run->context.settings, path, error);
    if (run->context.settings.source != before)
        run->source_folder = arena_text(&run->texts, path, slash ? (size_t)(slash + 1 - path) : 0);
    return status;
}

static void take_default_sources(struct run *run)
{
    for (struct span rest = span_of(run->context.settings.source); rest.length;) {
        struct span path = span_trim(span_take(&rest, ','));
        if (span_is(path, "sacct"))
            run->reading.sacct = true;
        else if (path.length)
            PUSH(run->reading.sources,
                 arena_format(&run->texts, "%s%.*s", *path.at == '/' ? "" : run->source_folder,
                              (int)path.length, path.at));
    }
}

/* The site file is read first, so that --set overrides it wherever it is on the command line. */
static int read_settings(struct run *run, struct error *error)
{
    const struct invocation *invocation = run->invocation;
    const char *fallback =
        invocation_value(invocation, "config") ? NULL : default_site_file(&run->texts);
    if (fallback && load_site_file(run, fallback, error))
        return -1;
    for (int pass = 0; pass < 2; pass++) {
        EACH (given, invocation->options) {
            struct span value = span_of(given->value), key = span_take(&value, '=');
            if (strcmp(given->option->name, pass ? "set" : "config") != 0)
                continue;
            if (pass && !strchr(given->value, '='))
                return misuse(error, "--set takes KEY=VALUE, not '%s'", given->value);
            if (pass ? settings_set(&run->context.settings, span_trim(key), span_trim(value), error)
                     : load_site_file(run, given->value, error))
                return -1;
            if (pass && span_is_nocase(span_trim(key), "source"))
                run->source_folder = "";
        }
    }
    return 0;
}

static int read_context(struct run *run, struct error *error)
{
    const struct invocation *invocation = run->invocation;
    const char *zone = invocation_value(invocation, "tz"),
               *log_zone = invocation_value(invocation, "log-tz");
    long long threads = omp_get_max_threads() < MOST_DEFAULT_THREADS ? omp_get_max_threads()
                                                                     : MOST_DEFAULT_THREADS,
              seed = 1;
    if (read_settings(run, error) ||
        parse_whole_number("--threads", invocation_value(invocation, "threads"), 1, 1024, &threads,
                           error) ||
        parse_whole_number("--seed", invocation_value(invocation, "seed"), 0, 999999999999999,
                           &seed, error) ||
        zone_init(&run->context.zone, zone, error) ||
        zone_init(&run->context.log_zone, log_zone ? log_zone : zone, error))
        return -1;
    run->context.threads = (int)threads;
    run->context.seed = (uint64_t)seed;
    if (!run->quiet && isatty(STDERR_FILENO))
        run->context.progress = console_progress;
    return 0;
}

/* A filter given twice adds to its list. */
static void read_request(struct run *run)
{
    EACH (given, run->invocation->options) {
        const char **slot = request_slot(&run->request, given->option->name);
        bool is_filter = slot && !strcmp(given->option->argument, "LIST");
        if (slot)
            *slot = *slot && is_filter ? arena_format(&run->texts, "%s,%s", *slot, given->value)
                                       : given->value;
        for (struct span rest = span_of(given->value);
             !strcmp(given->option->name, "map") && rest.length;) {
            struct span map = span_take(&rest, ',');
            PUSH(run->reading.maps, arena_text(&run->texts, map.at, map.length));
        }
    }
}

int run_init(struct run *run, const struct invocation *invocation, size_t first_source,
             struct error *error)
{
    const char *format =
        invocation->command->sets & OPTIONS_FORMAT ? invocation_value(invocation, "format") : NULL;
    *run = (struct run){.invocation = invocation, .quiet = invocation_value(invocation, "quiet")};
    settings_init(&run->context.settings);
    dataset_init(&run->data, &run->context);
    read_request(run);
    for (size_t i = first_source; i < invocation->words.count; i++)
        PUSH(run->reading.sources, invocation->words.items[i]);
    run->reading.columns = invocation_value(invocation, "input-columns");
    run->reading.since = run->request.since;
    run->reading.until = run->request.until;
    run->reading.now = invocation_value(invocation, "now");
    run->reading.sacct = invocation_value(invocation, "sacct");
    run->reading.strict = invocation_value(invocation, "strict");
    run->reading.anonymous = invocation_value(invocation, "anonymous");
    long long top = INT64_MAX;
    run->columns = invocation_value(invocation, "columns");
    run->request.sort = invocation_value(invocation, "sort");
    if (parse_whole_number("--top", invocation_value(invocation, "top"), 1, 999999999999, &top,
                           error))
        return -1;
    run->top = (size_t)top;
    if (read_context(run, error) || (format && format_parse(format, &run->format, error)) ||
        request_check(&run->request, &run->reading.fields, error) ||
        moment_parse("--now", run->reading.now, &zone_utc, 0, &(double){0}, error))
        return -1;
    /* What ingest adds to a store is never the store itself. */
    if (!run->reading.sources.count && !run->reading.sacct &&
        invocation->command->sets & OPTIONS_SELECTING)
        take_default_sources(run);
    if (!run->reading.sources.count && !run->reading.sacct)
        return misuse(error, "no source was given; usage: qwatt %s %s", invocation->command->name,
                      invocation->command->usage);
    return 0;
}

void run_print_faults(const struct run *run)
{
    enum { MOST_PRINTED = 40 };
    const struct provenance *provenance = &run->data.provenance;
    for (size_t i = 0; i < provenance->faults.count && i < MOST_PRINTED; i++) {
        char *description = provenance_describe(provenance, &provenance->faults.items[i]);
        if (!(run->quiet || run->brief) || provenance->faults.items[i].severity != FAULT_NOTICE)
            console_say("%s", description);
        free(description);
    }
    if (provenance->faults.count > MOST_PRINTED)
        console_say("and %zu more kinds of fault; `qwatt show faults` lists all.",
                    provenance->faults.count - MOST_PRINTED);
    for (size_t i = 0; i < provenance->notes.count && !run->quiet && !run->brief; i++)
        console_say("%s", provenance->notes.items[i]);
}

int run_load(struct run *run, uint64_t fields, struct error *error)
{
    run->reading.fields |= fields;
    int status = load_dataset(&run->data, &run->reading, error);
    if (status ? !run->reading.strict : !run->silent)
        run_print_faults(run);
    return status || energy_check(&run->data, error)
               ? -1
               : query_init(&run->query, &run->data, &run->request, error);
}

int run_load_one_cluster(struct run *run, struct error *error)
{
    const char *name = run->request.filters[KEY_CLUSTER];
    run->reading.only_cluster = name && !strpbrk(name, ",*?") ? name : NULL;
    return run_load(run, EVERY_FIELD, error);
}

int run_now(const struct run *run, double *now, struct error *error)
{
    int status =
        moment_parse("--now", run->reading.now, &run->context.zone, run->data.last, now, error);
    /* A span such as 7d has moved the log's end back already. */
    *now = !status && known(*now) ? greater(*now, run->data.last - 1) : MISSING;
    return status;
}

void run_release(struct run *run)
{
    query_release(&run->query);
    dataset_release(&run->data);
    zone_release(&run->context.zone);
    zone_release(&run->context.log_zone);
    settings_release(&run->context.settings);
    free(run->reading.sources.items);
    free(run->reading.maps.items);
    arena_release(&run->texts);
}

void run_print_notes(const struct run *run, const struct table *table)
{
    fflush(stdout);
    for (size_t i = 0; i < table->notes.count && !run->quiet; i++)
        console_say("%s", table->notes.items[i]);
}

static int arrange(const struct run *run, struct table *table, struct error *error)
{
    size_t rows = table_rows(table);
    if (run->request.sort && table_sort_as_asked(table, run->request.sort, error))
        return -1;
    if (rows > run->top) {
        table->cells.count = run->top * table->columns.count;
        table_note(table, "These are the first %zu of %s.", run->top,
                   say_counted((double)rows, "row").text);
    }
    return run->columns && strcmp(run->columns, "all") != 0
               ? table_keep_columns(table, run->columns, error)
               : 0;
}

int run_print(const struct run *run, struct table *table, struct error *error)
{
    enum { MOST_NAMED_BYTES = 400 };
    struct strbuf left_out = {0};
    if (arrange(run, table, error))
        return -1;
    console_clear();
    if (run->format == FORMAT_TEXT)
        table_write_text(table, console_width(), &run->context.zone, stdout,
                         run->columns ? NULL : &left_out);
    else
        table_write(table, run->format, &run->context.zone, stdout);
    const char *cut =
        left_out.length > MOST_NAMED_BYTES ? strchr(left_out.data + MOST_NAMED_BYTES, ',') : NULL;
    if (left_out.length)
        table_note(
            table,
            "Left out for lack of room: %.*s%s. Choose with --columns, or give --columns all.",
            (int)(cut ? (size_t)(cut - left_out.data) : left_out.length), left_out.data,
            cut ? " and more" : "");
    run_print_notes(run, table);
    strbuf_release(&left_out);
    return 0;
}

void run_print_text(const struct run *run, const char *text, size_t indent)
{
    struct strbuf clean = {0}, wrapped = {0};
    (run->format == FORMAT_MARKDOWN ? escape_markdown : escape_terminal)(&clean, text);
    text_wrap(&wrapped, strbuf_span(&clean), indent,
              run->format == FORMAT_MARKDOWN ? SIZE_MAX : console_width());
    console_clear();
    printf("%*s%s\n", (int)indent, "", strbuf_text(&wrapped));
    strbuf_release(&clean);
    strbuf_release(&wrapped);
}

void run_tell(const struct run *run, const char *lines, struct table *table)
{
    bool printed = run->format == FORMAT_TEXT || run->format == FORMAT_MARKDOWN;
    for (struct span rest = span_of(lines); rest.length;) {
        struct span line = span_take(&rest, '\n');
        char *whole = xformat("%.*s", (int)line.length, line.at);
        if (printed) {
            run_print_text(run, whole, 0);
            putchar('\n');
        } else {
            table_note(table, "%s", whole);
        }
        free(whole);
    }
}

static void add_shell_word(struct strbuf *line, const char *word)
{
    strbuf_addc(line, ' ');
    escape_shell(line, word);
}

/* Writes the site file's settings as --set, so that the command can be repeated without the file.
 * Under --anonymous only numbers are written, since any text may be a name. */
static void add_settings(const struct run *run, struct strbuf *line)
{
    const setting_map *changed = &run->context.settings.changed;
    for (const struct setting_pair *pair = changed->items;
         pair && pair < changed->items + changed->count; pair++) {
        double number;
        if ((run->data.anonymous && !span_number(span_of(pair->value), &number)) ||
            !strcmp(pair->key, "source"))
            continue;
        char *assignment = xformat("%s=%s", pair->key, pair->value);
        strbuf_adds(line, " --set");
        add_shell_word(line, assignment);
        free(assignment);
    }
}

const char *run_command(struct run *run, const char *as)
{
    const struct invocation *invocation = run->invocation;
    struct strbuf line = {0}, value = {0};
    strbuf_addf(&line, "qwatt %s", as ? as : invocation->command->name);
    EACH (source, run->reading.sources)
        add_shell_word(&line, run->data.anonymous ? "SOURCE" : *source);
    if (run->reading.sacct && !invocation_value(invocation, "sacct"))
        strbuf_adds(&line, " --sacct");
    EACH (given, invocation->options) {
        const char *name = given->option->name;
        bool names_people = !strcmp(name, "user") || !strcmp(name, "account");
        if (list_has("threads,quiet,output,config,set", ',', span_of(name)) ||
            (as && (!given->option->set || given->option->set == OPTIONS_FORMAT)))
            continue;
        strbuf_addf(&line, " --%s", name);
        strbuf_cut(&value, 0);
        if (names_people)
            dataset_alias_list(&run->data, !strcmp(name, "user") ? FIELD_USER : FIELD_ACCOUNT,
                               given->value, &value);
        if (given->option->argument)
            add_shell_word(&line, names_people ? strbuf_text(&value) : given->value);
    }
    add_settings(run, &line);
    strbuf_cut(&value, 0);
    text_clean(&value, span_of(line.data));
    const char *kept = arena_text(&run->texts, value.data, value.length);
    strbuf_release(&line);
    strbuf_release(&value);
    return kept;
}
