#include "base/text/ini.h"

#include "base/util/files.h"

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

int ini_read(const char *path, ini_entry_fn *entry, void *context, struct error *error)
{
    struct strbuf text = {0};
    int status = file_read(path, &text, error);
    struct span rest = span_without_bom(strbuf_span(&text)), section = span_of("");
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
