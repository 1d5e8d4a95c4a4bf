#include "report/letters/sent.h"

#include "base/text/text.h"
#include "base/time/timestamp.h"
#include "base/util/files.h"
#include "ingest/table/split.h"

#include <sys/stat.h>

enum { FILE_NAME, NAME, TOPICS, BY, JUDGED_TO, ANONYMOUS, USED_COLUMNS };

struct draft_list {
    const char *path;
    size_t line;
    size_t places[USED_COLUMNS];
    struct cell_list cells;
    struct arena texts;
};

static void take_row(struct draft_list *list, struct span *rest)
{
    const struct dialect csv = {.delimiter = span_of(","), .quoted = true};
    split_line(&csv, span_take_line(rest), &list->cells, &list->texts);
    list->line++;
}

static struct span cell_of(const struct draft_list *list, int column)
{
    return list->places[column] < list->cells.count ? list->cells.items[list->places[column]]
                                                    : span_of("");
}

static int read_header(struct draft_list *list, struct span *rest, struct error *error)
{
    static const char *const names[USED_COLUMNS] = {"file", "name",      "topics",
                                                    "by",   "judged_to", "anonymous"};
    take_row(list, rest);
    for (int column = 0; column < USED_COLUMNS; column++) {
        size_t *at = &list->places[column];
        while (*at < MOST_COLUMNS && !span_is(cell_of(list, column), names[column]))
            ++*at;
        if (*at == MOST_COLUMNS)
            return fail(error,
                        "%s:1: it has no column '%s'; write the drafts again with `qwatt letters`",
                        list->path, names[column]);
    }
    return 0;
}

static int add_row(const struct draft_list *list, struct site *site, double sent,
                   struct error *error)
{
    struct span name = cell_of(list, NAME), listed = cell_of(list, TOPICS),
                topic = span_take(&listed, ',');
    struct timestamp judged_to;
    if (!span_is_nocase(cell_of(list, ANONYMOUS), "false"))
        return fail(error, "%s:%zu: the draft was written with --anonymous, so it names nobody",
                    list->path, list->line);
    if (!list_has("user,account,group", ',', cell_of(list, BY)) ||
        !list_has("gpu,cpu,memory", ',', topic) ||
        timestamp_parse(cell_of(list, JUDGED_TO), &zone_utc, DATE_ORDER_UNKNOWN, &judged_to) !=
            TIMESTAMP_OK)
        return fail(error,
                    "%s:%zu: its columns by, topics or judged_to are not as qwatt wrote them",
                    list->path, list->line);
    /* An apostrophe keeps a spreadsheet from taking a name for a formula. */
    name = span_skip(name, name.length > 1 && name.at[0] == '\'' && strchr("=+-@", name.at[1]));
    PUSH(site->letters,
         (struct sent_letter){site_text(site, name), site_text(site, cell_of(list, BY)),
                              site_text(site, topic), judged_to.instant, sent});
    return 0;
}

int sent_add_drafts(struct site *site, const char *path, double sent, struct error *error)
{
    struct draft_list *list = xcalloc(1, sizeof(*list));
    struct strbuf bytes = {0};
    struct stat about;
    bool is_folder = !stat(path, &about) && S_ISDIR(about.st_mode);
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    const char *folder = is_folder ? arena_format(&list->texts, "%s/", path)
                                   : arena_text(&list->texts, path, (size_t)(file - path));
    size_t before = site->letters.count;
    list->path = arena_format(&list->texts, "%s" LETTER_LIST_NAME, folder);
    int status = file_read(list->path, &bytes, error);
    struct span rest = span_without_bom(strbuf_span(&bytes));
    status = status || read_header(list, &rest, error);
    while (!status && rest.length) {
        take_row(list, &rest);
        struct span listed = cell_of(list, FILE_NAME);
        /* A draft that was deleted from the folder was not sent. */
        if (listed.length && (is_folder ? file_exists(arena_format(&list->texts, "%s%.*s", folder,
                                                                   (int)listed.length, listed.at))
                                        : span_is(listed, file)))
            status = add_row(list, site, sent, error);
    }
    if (!status && site->letters.count == before)
        status = is_folder
                     ? fail(error, "'%s' holds no draft", path)
                     : fail(error, "'%s' is not among the drafts that %s lists", path, list->path);
    strbuf_release(&bytes);
    arena_release(&list->texts);
    free(list);
    return status ? -1 : 0;
}

double sent_recently(const struct underuse_rule *rule, enum key key, const char *name)
{
    const struct dataset *data = rule->query.data;
    double repeat_s = dataset_settings(data)->letter_repeat_days * DAY_S, latest = MISSING;
    EACH (letter, data->site.letters)
        if (!strcmp(letter->name, name) && !strcmp(letter->kind, key_infos[key].name) &&
            !strcmp(letter->topic, topics[rule->topic].name))
            latest = greater(latest, letter->sent);
    return repeat_s > 0 && !(latest <= rule->query.selection.to - repeat_s) ? latest : MISSING;
}
