#include "report/letters/wording.h"

#include "base/util/files.h"
#include "base/util/memory.h"

/* The name of the part that a line opens; empty for any other line. */
static struct span heading_of(struct span line)
{
    return span_starts(line, "@@") ? span_trim(span_skip(line, 2)) : span_of("");
}

static bool find_part(const char *text, struct span name, struct span *part)
{
    bool found = false;
    for (struct span rest = span_of(text); rest.length;) {
        struct span heading = heading_of(span_take_line(&rest));
        if (found && heading.length)
            break;
        if (found)
            *part = span_between(part->at, rest.at);
        else if ((found = span_equals(heading, name)))
            *part = (struct span){rest.at, 0};
    }
    return found;
}

static int check_line(struct span line, struct error *error)
{
    const char *built_in = asset_text(WORDING_ASSET);
    struct span heading = heading_of(line), part;
    if (heading.length && !find_part(built_in, heading, &part))
        return misuse(error, "letters have no part '%.*s'", SPAN_BRIEF(heading));
    for (const char *open; (open = memmem(line.at, line.length, "{{", 2));) {
        line = span_between(open, span_end(line));
        const char *close = memmem(line.at, line.length, "}}", 2);
        struct span key = close ? span_between(open, close + 2) : line;
        const char *parts = strstr(built_in, "\n@@");
        if (!close || !memmem(parts, strlen(parts), key.at, key.length))
            return misuse(error, "letters have no key '%.*s'", SPAN_BRIEF(key));
        line = span_skip(line, key.length);
    }
    return 0;
}

int wording_load(struct wording *wording, const char *path, struct error *error)
{
    struct strbuf raw = {0};
    bool in_part = false;
    int status = *path ? file_read(path, &raw, error) : 0;
    struct span rest = {strbuf_text(&raw), raw.length};
    if (span_starts(rest, "\xef\xbb\xbf"))
        rest = span_skip(rest, 3);
    for (int number = 1; rest.length && !status; number++) {
        struct span line = span_take_line(&rest);
        in_part |= heading_of(line).length > 0;
        text_clean(&wording->own, line);
        strbuf_addc(&wording->own, '\n');
        status = in_part ? check_line(line, error) : 0;
        if (status)
            error_prefix(error, "%s:%d", path, number);
    }
    strbuf_release(&raw);
    if (!status && *path && !in_part)
        return misuse(
            error,
            "%s: no line opens a part, as '@@ letter' does; start from `qwatt letters --template`",
            path);
    return status;
}

void wording_release(struct wording *wording)
{
    strbuf_release(&wording->own);
}

const char *wording_fill(const struct wording *wording, const char *part, const char *const *values,
                         struct arena *arena)
{
    struct span text = span_of("");
    struct strbuf filled = {0};
    if (!find_part(strbuf_text(&wording->own), span_of(part), &text))
        find_part(asset_text(WORDING_ASSET), span_of(part), &text);
    template_fill(&filled, span_trim(text), NULL, values);
    const char *kept = arena_text(arena, strbuf_text(&filled), filled.length);
    strbuf_release(&filled);
    return kept;
}

void wording_wrap(struct strbuf *out, const char *text)
{
    enum { WIDTH = 72 };
    for (struct span rest = span_of(text); rest.length; strbuf_addc(out, '\n')) {
        struct span line = span_take_line(&rest);
        if (line.length && is_blank(line.at[0]))
            strbuf_add(out, line.at, line.length);
        else
            text_wrap(out, line, 0, WIDTH);
    }
}
