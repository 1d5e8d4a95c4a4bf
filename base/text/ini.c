#include "base/text/ini.h"

#include "base/util/files.h"
#include "base/util/memory.h"

#include <iconv.h>

/* A comment starts the line, or follows a blank. */
static struct span without_comment(struct span line)
{
    for (size_t i = 0; i < line.length; i++)
        if ((line.at[i] == '#' || line.at[i] == ';') && (!i || is_blank(line.at[i - 1])))
            line.length = i;
    return span_trim(line);
}

static struct span without_quotes(struct span value)
{
    bool quoted = value.length >= 2 && value.at[0] == '"' && value.at[value.length - 1] == '"';
    return quoted ? (struct span){value.at + 1, value.length - 2} : value;
}

/* Windows programs save "Unicode text" as UTF-16, which starts with a byte order mark. */
static int convert_utf16(struct strbuf *text, const char *path, struct error *error)
{
    if (!span_starts(strbuf_span(text), "\xff\xfe") && !span_starts(strbuf_span(text), "\xfe\xff"))
        return 0;
    size_t left = text->length, size = 2 * left, room = size;
    char *from = text->data, *converted = xmalloc(size, 1), *to = converted;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool opened = (intptr_t)converter != -1;
    bool done = opened && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    if (opened)
        iconv_close(converter);
    strbuf_cut(text, 0);
    strbuf_add(text, converted, size - room);
    free(converted);
    return done ? 0 : fail(error, "cannot read '%s' as UTF-16; save it as UTF-8", path);
}

/* Replaces what editors and web pages put in place of a line feed or a space. */
static void add_plain(struct strbuf *out, struct span text)
{
    static const struct {
        const char *from, *to;
    } replacements[] = {
        {"\r\n", "\n"},        {"\r", "\n"}, {"\xc2\xa0", " "}, /* no-break space */
        {"\xe2\x80\xaf", " "},                                  /* narrow no-break space */
        {"\xe2\x80\x87", " "},                                  /* figure space */
        {"\xe2\x80\x89", " "},                                  /* thin space */
        {"\xe3\x80\x80", " "},                                  /* ideographic space */
        {"\xe2\x80\x8b", ""},                                   /* zero-width space */
        {"\xef\xbb\xbf", ""},                                   /* byte order mark */
    };
    while (text.length) {
        size_t i = 0;
        while (i < COUNT_OF(replacements) && !span_starts(text, replacements[i].from))
            i++;
        bool replaced = i < COUNT_OF(replacements);
        /* In UTF-8 this byte never follows ASCII, so there it is Latin-1's no-break space. */
        bool after_ascii = !out->length || !(out->data[out->length - 1] & 0x80);
        if (replaced)
            strbuf_adds(out, replacements[i].to);
        else
            strbuf_add(out, after_ascii && span_starts(text, "\xa0") ? " " : text.at, 1);
        text = span_skip(text, replaced ? strlen(replacements[i].from) : 1);
    }
}

int ini_read(const char *path, ini_entry_fn *entry, void *context, struct error *error)
{
    struct strbuf raw = {0}, text = {0};
    int status = file_read(path, &raw, error) || convert_utf16(&raw, path, error) ? -1 : 0;
    add_plain(&text, strbuf_span(&raw));
    strbuf_release(&raw);
    struct span rest = strbuf_span(&text), section = span_of("");
    for (int number = 1; rest.length && !status; number++) {
        struct span line = without_comment(span_take_line(&rest));
        if (!line.length)
            continue;
        if (line.at[0] == '[' && line.at[line.length - 1] == ']') {
            section = span_trim((struct span){line.at + 1, line.length - 2});
        } else if (span_find(line, '=')) {
            struct span key = span_trim(span_take(&line, '='));
            status = entry(context, section, key, without_quotes(span_trim(line)), error);
        } else {
            status =
                misuse(error, "expected [section] or key = value, not '%.*s'", SPAN_BRIEF(line));
        }
        if (status)
            error_prefix(error, "%s:%d", path, number);
    }
    strbuf_release(&text);
    return status;
}
