/* Writes the drafts to a folder, with letters.csv, which tells a later run what it may replace. */
#include "base/util/files.h"
#include "base/util/output.h"
#include "report/letters/letters.h"
#include "report/letters/mail.h"
#include "report/letters/sent.h"

#include <errno.h>
#include <unistd.h>

#define LIST_START "file,name,address,topics,"

/* `list` stays empty if there is none. */
static int read_list(const char *folder, struct strbuf *list, struct error *error)
{
    char *path = xformat("%s/" LETTER_LIST_NAME, folder);
    int status = file_exists(path) ? file_read(path, list, error) : 0;
    if (!status && file_exists(path) && !span_starts(span_of(strbuf_text(list)), LIST_START))
        status =
            fail(error, "'%s' is not qwatt's, and would be replaced; choose another folder with -o",
                 path);
    free(path);
    return status;
}

/* Takes the next file that the list names. Only names that we could have written count. */
static bool take_draft(struct span *list, const char *folder, struct strbuf *path)
{
    while (list->length) {
        struct span line = span_take_line(list), file = span_take(&line, ','), ending = file,
                    stem = span_take(&ending, '.');
        if (!stem.length || span_find(stem, '/') || !list_has("eml,txt", ',', ending))
            continue;
        strbuf_cut(path, 0);
        strbuf_addf(path, "%s/%.*s", folder, (int)file.length, file.at);
        if (file_exists(strbuf_text(path)))
            return true;
    }
    return false;
}

int letters_check_folder(const char *folder, bool replace, struct error *error)
{
    struct strbuf list = {0}, path = {0};
    int status = read_list(folder, &list, error);
    struct span rest = span_of(strbuf_text(&list));
    if (!status && !replace && take_draft(&rest, folder, &path))
        status = fail(error,
                      "'%s' holds drafts of an earlier run, which you may have edited; add "
                      "--replace to remove them, or choose another folder with -o",
                      folder);
    strbuf_release(&list);
    strbuf_release(&path);
    return status;
}

static bool lists_draft(struct span list, const char *folder, const char *draft)
{
    struct strbuf path = {0};
    bool found = false;
    while (!found && take_draft(&list, folder, &path))
        found = !strcmp(strbuf_text(&path), draft);
    strbuf_release(&path);
    return found;
}

static int remove_drafts(struct span list, const char *folder, struct error *error)
{
    struct strbuf path = {0};
    int status = 0;
    while (!status && take_draft(&list, folder, &path))
        if (unlink(strbuf_text(&path)))
            status = fail(error, "cannot remove '%s': %s", strbuf_text(&path), strerror(errno));
    strbuf_release(&path);
    return status;
}

static void list_letters(const struct letters *letters, bool as_mail, struct table *list)
{
    struct strbuf stem = {0};
    TABLE_COLUMNS(list, {"file", "File", UNIT_TEXT}, {"name", "Name", UNIT_TEXT},
                  {"address", "Address", UNIT_TEXT}, {"topics", "Topics", UNIT_TEXT},
                  {"low_jobs", "Jobs of low use", UNIT_COUNT}, {"low_use", "Their use", UNIT_SHARE},
                  {"unused_hours", "Unused", UNIT_NUMBER}, {"unit", "Unit", UNIT_TEXT},
                  {"by", "To a", UNIT_TEXT}, {"judged_to", "Judged up to", UNIT_TIME},
                  {"anonymous", "Anonymous", UNIT_FLAG});
    EACH (letter, letters->all) {
        strbuf_cut(&stem, 0);
        escape_file_name(&stem, letter->name);
        table_textf(list, "%s.%s", strbuf_text(&stem), as_mail ? "eml" : "txt");
        table_text(list, letter->name);
        table_text(list, letter->address);
        table_text(list, letter->topics);
        TABLE_NUMBERS(list, letter->sums.jobs[USE_LOW], fraction_value(letter->sums.low),
                      letter->sums.unused_hours);
        table_text(list, topics[letter->topic].unit);
        table_text(list, key_infos[letters->key].name);
        TABLE_NUMBERS(list, letter->date, letters->anonymous);
    }
    strbuf_release(&stem);
}

static int write_letter(const struct letters *letters, const struct letter *letter, bool as_mail,
                        const char *path, struct error *error)
{
    struct strbuf bytes = {0};
    if (as_mail) {
        mail_write(&bytes, &(struct mail){letters->from, letter->address, letter->date,
                                          letter->subject, letter->body, NULL});
    } else {
        escape_terminal(&bytes, letter->subject);
        strbuf_addf(&bytes, "\n\n%s", letter->body);
    }
    int status = file_write(path, &bytes, error);
    strbuf_release(&bytes);
    return status;
}

static int check_free(const char *path, struct error *error)
{
    return file_exists(path)
               ? fail(error, "'%s' is in the way of a draft; choose another folder with -o", path)
               : 0;
}

static const char *draft_path(struct arena *paths, const char *folder, const struct table *list,
                              size_t row)
{
    return arena_format(paths, "%s/%s", folder, table_text_at(list, row, "file"));
}

static int move_into_place(const struct table *list, const char *staging, const char *folder,
                           struct arena *paths, struct error *error)
{
    struct strbuf earlier = {0};
    int status = read_list(folder, &earlier, error);
    for (size_t i = 0; i < table_rows(list) && !status; i++) {
        const char *path = draft_path(paths, folder, list, i);
        if (file_exists(path) && !lists_draft(strbuf_span(&earlier), folder, path))
            status = check_free(path, error);
    }
    /* The list goes first, so that it names every draft even if the run is interrupted. */
    status = status || remove_drafts(strbuf_span(&earlier), folder, error) ||
             output_move(arena_format(paths, "%s/" LETTER_LIST_NAME, staging),
                         arena_format(paths, "%s/" LETTER_LIST_NAME, folder), error);
    for (size_t i = 0; i < table_rows(list) && !status; i++)
        status = output_move(draft_path(paths, staging, list, i),
                             draft_path(paths, folder, list, i), error);
    strbuf_release(&earlier);
    return status;
}

/* Earlier drafts are removed only once all the new ones are whole, in a hidden staging folder. */
int letters_write(const struct letters *letters, const char *folder, bool as_mail,
                  struct error *error)
{
    struct table list = {0};
    struct arena paths = {0};
    list_letters(letters, as_mail, &list);
    char *staging = folder_make(folder, error)
                        ? NULL
                        : folder_make_temporary(arena_format(&paths, "%s/.qwatt-", folder), error);
    int status =
        !staging || table_save(&list, arena_format(&paths, "%s/" LETTER_LIST_NAME, staging), error);
    for (size_t i = 0; i < letters->all.count && !status; i++) {
        const char *path = draft_path(&paths, staging, &list, i);
        /* A file system that ignores case may take two names for one. */
        status = check_free(path, error) ||
                 write_letter(letters, &letters->all.items[i], as_mail, path, error);
    }
    status = status || move_into_place(&list, staging, folder, &paths, error);
    if (staging)
        folder_remove(staging);
    free(staging);
    table_release(&list);
    arena_release(&paths);
    return status ? -1 : 0;
}
