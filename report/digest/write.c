/* The digest as text, as a table, and as a page and a mail file. */
#include "base/util/files.h"
#include "report/digest/digest.h"
#include "report/letters/mail.h"
#include "report/sheet/sheet.h"

enum { MOST_OF_A_KIND = 3, MAIL_WIDTH = 76, NARROWEST = 60, INDENT = 3 };

static const struct {
    const char *name, *plural;
} kinds[CHANGE_KINDS] = {
    [CHANGE_INGEST] = {"ingest", "ingest"},    [CHANGE_NODE] = {"node", "nodes"},
    [CHANGE_LOOP] = {"loop", "failure loops"}, [CHANGE_WAITS] = {"waits", "waits"},
    [CHANGE_METER] = {"meter", "meters"},      [CHANGE_WASTE] = {"waste", "waste"}};

int digest_check_settings(const struct settings *settings, struct error *error)
{
    if (*settings->digest_to && !mail_address_is_plain(settings->digest_to))
        return misuse(error, "digest.to takes one bare address, NAME@DOMAIN, not '%s'",
                      settings->digest_to);
    if (*settings->letter_from && !mail_address_is_plain(settings->letter_from))
        return misuse(error, "letters.from takes one bare address, NAME@DOMAIN, not '%s'",
                      settings->letter_from);
    return 0;
}

static struct words last_day(const struct digest *digest)
{
    return say_date(&digest->data->context->zone, digest->data->last - 1);
}

static const char *headline(struct digest *digest)
{
    size_t count = digest->changes.count;
    return arena_format(&digest->texts, "The week to %s: %s need%s action.", last_day(digest).text,
                        count ? say_counted((double)count, "change").text : "nothing",
                        count > 1 ? "" : "s");
}

/* A check that could not be made is named, so that silence is not taken for good news. */
static const char *coverage(struct digest *digest)
{
    struct strbuf line = {0}, unchecked = {0};
    for (int kind = CHANGE_NODE; kind < CHANGE_KINDS; kind++)
        if (!digest->checked[kind])
            strbuf_join(&unchecked, ", ", kinds[kind].plural);
    strbuf_addf(&line, "Compared with %s.",
                say_counted((double)digest->week_count - 1, "earlier week").text);
    if (unchecked.length)
        strbuf_addf(&line, " Too little data to check: %s.", unchecked.data);
    strbuf_release(&unchecked);
    return strbuf_move(&line, &digest->texts).at;
}

static const char *command_of(struct digest *digest, const struct week_change *change)
{
    return change->table ? arena_format(&digest->texts, "qwatt show %s", change->table) : "";
}

static void add_paragraph(struct strbuf *out, const char *text, size_t indent, size_t width)
{
    struct strbuf clean = {0};
    escape_terminal(&clean, text);
    text_wrap(out, strbuf_span(&clean), indent, width);
    strbuf_addc(out, '\n');
    strbuf_release(&clean);
}

static void add_change(struct digest *digest, const struct week_change *change, size_t width,
                       struct strbuf *out)
{
    strbuf_adds(out, "\n * ");
    add_paragraph(out, change->what, INDENT, width);
    strbuf_addf(out, "%*s", INDENT, "");
    add_paragraph(out, change->action, INDENT, width);
    if (change->table) {
        strbuf_addf(out, "%*s", INDENT, "");
        add_paragraph(out, command_of(digest, change), 0, SIZE_MAX);
    }
}

static size_t count_lines(const struct strbuf *text)
{
    size_t lines = 0;
    for (size_t i = 0; i < text->length; i++)
        lines += text->data[i] == '\n';
    return lines;
}

/* Marks the changes that fit: the first of each kind, then the second of each, and so on. For the
 * caller to free. */
static bool *choose_changes(struct digest *digest, size_t width)
{
    enum { OTHER_LINES = 6 };
    const struct week_change *all = digest->changes.items;
    bool *chosen = xcalloc(digest->changes.count, sizeof(*chosen));
    struct strbuf text = {0};
    for (size_t rank = 0; rank < MOST_OF_A_KIND; rank++) {
        for (size_t i = 0, first = 0; i < digest->changes.count; i++) {
            size_t length = text.length;
            first = all[i].kind == all[first].kind ? first : i;
            if (i - first != rank)
                continue;
            add_change(digest, &all[i], width, &text);
            chosen[i] = count_lines(&text) + OTHER_LINES <= DIGEST_MOST_LINES;
            strbuf_cut(&text, chosen[i] ? text.length : length);
        }
    }
    strbuf_release(&text);
    return chosen;
}

static const char *say_left_out(struct digest *digest, size_t count)
{
    return arena_format(&digest->texts, "There %s %zu more; `qwatt digest --format csv` lists all.",
                        count > 1 ? "are" : "is", count);
}

void digest_text(struct digest *digest, size_t width, struct strbuf *out)
{
    width = width < NARROWEST ? NARROWEST : width;
    bool *chosen = choose_changes(digest, width);
    size_t left_out = 0;
    strbuf_addf(out, "%s\n", headline(digest));
    for (size_t i = 0; i < digest->changes.count; i++) {
        left_out += !chosen[i];
        if (chosen[i])
            add_change(digest, &digest->changes.items[i], width, out);
    }
    if (left_out)
        strbuf_addf(out, "\n%s\n", say_left_out(digest, left_out));
    strbuf_addf(out, "%s%s\n%s\n", digest->changes.count ? "\n" : "", digest->figures,
                coverage(digest));
    free(chosen);
}

void digest_table(struct digest *digest, struct table *table)
{
    TABLE_COLUMNS(table, {"kind", "Kind", UNIT_TEXT}, {"subject", "Subject", UNIT_TEXT},
                  {"change", "What changed", UNIT_TEXT}, {"action", "What to do", UNIT_TEXT},
                  {"command", "Evidence", UNIT_TEXT});
    table->key_count = 2;
    EACH (change, digest->changes) {
        table_text(table, kinds[change->kind].name);
        table_text(table, change->subject);
        table_text(table, change->what);
        table_text(table, change->action);
        table_text(table, command_of(digest, change));
    }
    table_note(table, "%s %s %s", headline(digest), digest->figures, coverage(digest));
}

static void render(struct digest *digest, struct strbuf *html)
{
    bool *chosen = choose_changes(digest, MAIL_WIDTH);
    size_t left_out = 0;
    sheet_begin(html, headline(digest), digest->figures);
    for (size_t i = 0; i < digest->changes.count; i++) {
        const struct week_change *change = &digest->changes.items[i];
        left_out += !chosen[i];
        if (!chosen[i])
            continue;
        SHEET_PUT(html, "lead", "text", change->what);
        SHEET_PUT(html, "notes", NULL);
        sheet_note(html, change->action);
        SHEET_PUT(html, "notes_end", NULL);
        if (change->table)
            SHEET_PUT(html, "lines", "text", command_of(digest, change));
    }
    SHEET_PUT(html, "heading", "text", "What was checked");
    SHEET_PUT(html, "notes", NULL);
    if (left_out)
        sheet_note(html, say_left_out(digest, left_out));
    sheet_note(html, coverage(digest));
    SHEET_PUT(html, "notes_end", NULL);
    SHEET_PUT(html, "end", NULL);
    free(chosen);
}

const char *digest_write(struct digest *digest, const char *folder, struct error *error)
{
    const struct settings *settings = dataset_settings(digest->data);
    const char *page_path =
                   arena_format(&digest->texts, "%s/digest-%s.html", folder, last_day(digest).text),
               *mail_path =
                   arena_format(&digest->texts, "%s/digest-%s.eml", folder, last_day(digest).text);
    bool named = !digest->data->anonymous;
    struct strbuf text = {0}, html = {0}, mail = {0};
    digest_text(digest, MAIL_WIDTH, &text);
    render(digest, &html);
    mail_write(&mail,
               &(struct mail){named && *settings->letter_from ? settings->letter_from : NO_SENDER,
                              named && *settings->digest_to ? settings->digest_to : NULL,
                              or_else(digest->now, digest->data->last),
                              arena_format(&digest->texts, "qwatt: %s", headline(digest)),
                              strbuf_text(&text), strbuf_text(&html)});
    int status = folder_make(folder, error) || sheet_check_path(page_path, error) ||
                 sheet_check_path(mail_path, error) || file_write(page_path, &html, error) ||
                 file_write(mail_path, &mail, error);
    strbuf_release(&text);
    strbuf_release(&html);
    strbuf_release(&mail);
    return status ? NULL : mail_path;
}
