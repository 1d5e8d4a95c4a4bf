#include "base/text/template.h"

#include <stdlib.h>

const char *asset_text(const char *path)
{
    for (const struct asset *asset = assets; asset->path; asset++)
        if (!strcmp(asset->path, path))
            return asset->text;
    abort();
}

static const char *line_start(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

struct span asset_part(const char *path, const char *part)
{
    const char *text = asset_text(path);
    for (const char *mark = text; (mark = strstr(mark, "@@ ")); mark++) {
        struct span heading = {mark + 3, strcspn(mark + 3, "\n")};
        const char *body = span_end(heading) + (*span_end(heading) != '\0');
        if (!span_is(span_take_word(&heading), part))
            continue;
        const char *next = strstr(body, "@@ ");
        struct span found = next ? span_between(body, line_start(body, next)) : span_of(body);
        if (found.length >= 2 && !memcmp(span_end(found) - 2, "\\\n", 2))
            found.length -= 2;
        return found;
    }
    abort();
}

static const char *value_of(const char *const *values, struct span key)
{
    for (; values && *values; values += 2)
        if (span_is(key, values[0]))
            return values[1] ? values[1] : "";
    return NULL;
}

void template_fill(struct strbuf *out, struct span text, escape_fn *escape,
                   const char *const *values)
{
    for (const char *open; text.length && (open = memmem(text.at, text.length, "{{", 2));) {
        strbuf_add(out, text.at, open - text.at);
        text = span_between(open, span_end(text));
        size_t braces = span_starts(text, "{{{") ? 3 : 2;
        struct span inside = span_skip(text, braces);
        const char *close = memmem(inside.at, inside.length, "}}}", braces);
        const char *value = close ? value_of(values, span_between(inside.at, close)) : NULL;
        if (!value)
            strbuf_addc(out, '{');
        else if (braces == 3 || !escape)
            strbuf_adds(out, value);
        else
            escape(out, value);
        text = span_between(value ? close + braces : open + 1, span_end(text));
    }
    strbuf_add(out, text.at, text.length);
}

void template_put(struct strbuf *out, const struct template *template, const char *part,
                  const char *const *values)
{
    template_fill(out, asset_part(template->path, part), template->escape, values);
}
