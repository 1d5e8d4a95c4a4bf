#include "base/text/text.h"

#include <stdlib.h>

static bool continues(char c)
{
    return ((unsigned char)c & 0xc0) == 0x80;
}

/* Bytes in the valid multi-byte character that `s` starts with, else 0. C1 controls are not valid.
 */
static size_t character_length(struct span s)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    unsigned char lead = (unsigned char)s.at[0];
    size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
    if (!length || length > s.length)
        return 0;
    uint32_t code = lead & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if (!continues(s.at[i]))
            return 0;
        code = code << 6 | ((unsigned char)s.at[i] & 0x3f);
    }
    bool forbidden = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code >= least[length] && code <= 0x10ffff && !forbidden ? length : 0;
}

void text_clean(struct strbuf *out, struct span raw)
{
    while (raw.length) {
        unsigned char c = (unsigned char)raw.at[0];
        bool plain = (c >= 0x20 && c < 0x7f) || c == '\n' || c == '\t';
        size_t length = plain ? 1 : character_length(raw);
        if (length)
            strbuf_add(out, raw.at, length);
        else if (c < 0x80)
            strbuf_addf(out, "\xe2\x90%c", 0x80 + (c == 0x7f ? 0x21 : c));
        else if (c < 0xa0)
            strbuf_adds(out, "\xef\xbf\xbd");
        else
            strbuf_addf(out, "%c%c", 0xc0 | c >> 6, 0x80 | (c & 0x3f));
        raw = span_skip(raw, length ? length : 1);
    }
}

/* Copies `text`, with each of the `special` bytes replaced by the matching entry of `with`. */
static void replace(struct strbuf *out, const char *text, const char *special,
                    const char *const *with)
{
    for (;;) {
        size_t plain = strcspn(text, special);
        strbuf_add(out, text, plain);
        if (!text[plain])
            return;
        strbuf_adds(out, with[strchr(special, text[plain]) - special]);
        text += plain + 1;
    }
}

void escape_terminal(struct strbuf *out, const char *text)
{
    struct strbuf clean = {0};
    text_clean(&clean, span_of(text));
    replace(out, strbuf_text(&clean), "\n\t", (const char *[]){"\\n", "\\t"});
    strbuf_release(&clean);
}

void escape_html(struct strbuf *out, const char *text)
{
    replace(out, text, "&<>\"'", (const char *[]){"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"});
}

void escape_markdown(struct strbuf *out, const char *text)
{
    replace(out, text, "\\`*_[]|~$&<>\n\t",
            (const char *[]){"\\\\", "\\`", "\\*", "\\_", "\\[", "\\]", "\\|", "\\~", "\\$",
                             "&amp;", "&lt;", "&gt;", " ", " "});
}

void escape_latex(struct strbuf *out, const char *text)
{
    replace(out, text, "\\{}$&#%_~^<>|[*\n\t",
            (const char *[]){"\\textbackslash{}", "\\{", "\\}", "\\$", "\\&", "\\#", "\\%", "\\_",
                             "\\textasciitilde{}", "\\textasciicircum{}", "\\textless{}",
                             "\\textgreater{}", "\\textbar{}", "{[}", "{*}", " ", " "});
}

void escape_csv(struct strbuf *out, const char *text)
{
    bool quoted = strpbrk(text, ",;\"\n\r\t");
    char first = text[strspn(text, " \n")];
    if (quoted)
        strbuf_addc(out, '"');
    if (first && strchr("=+-@\t\r", first))
        strbuf_addc(out, '\'');
    replace(out, text, "\"", (const char *[]){"\"\""});
    if (quoted)
        strbuf_addc(out, '"');
}

void escape_file_name(struct strbuf *out, const char *text)
{
    enum { LONGEST = 80 };
    bool changed = !*text || strlen(text) > LONGEST;
    for (size_t i = 0; text[i] && i < LONGEST; i++) {
        char c = text[i];
        bool safe = is_letter(c) || is_digit(c) || c == '_' || (c == '-' && i);
        strbuf_addc(out, (char)(safe ? c : '_'));
        changed |= !safe;
    }
    if (changed)
        strbuf_addf(out, "-%08x", (unsigned)span_hash(span_of(text)));
}

void text_base64(struct strbuf *out, struct span bytes)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < bytes.length; i += 3) {
        size_t count = bytes.length - i < 3 ? bytes.length - i : 3;
        uint32_t bits = 0;
        char group[4] = {'=', '=', '=', '='};
        for (size_t k = 0; k < count; k++)
            bits |= (uint32_t)(unsigned char)bytes.at[i + k] << (16 - 8 * k);
        for (size_t k = 0; k <= count; k++)
            group[k] = alphabet[bits >> (18 - 6 * k) & 63];
        strbuf_add(out, group, sizeof(group));
    }
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += !continues(*text);
    return width;
}

static const char *after_characters(const char *text, size_t count)
{
    for (; count; count--)
        for (text++; continues(*text);)
            text++;
    return text;
}

void text_shorten(struct strbuf *out, const char *text, size_t width)
{
    size_t full = text_width(text);
    if (full > width && width > 2) {
        size_t tail = width / 3;
        strbuf_add(out, text, after_characters(text, width - tail - 1) - text);
        strbuf_adds(out, "…");
        text = after_characters(text, full - tail);
    }
    strbuf_adds(out, text);
}

enum { LONGEST_WORD = 63 };

/* Levenshtein's distance, ignoring case. */
static size_t edits_between(struct span a, struct span b)
{
    size_t row[LONGEST_WORD + 1] = {0};
    for (size_t k = 0; k <= b.length; k++)
        row[k] = k;
    for (size_t i = 0; i < a.length; i++) {
        size_t diagonal = row[0]++;
        for (size_t k = 1; k <= b.length; k++) {
            size_t swap = diagonal + ((a.at[i] | 32) != (b.at[k - 1] | 32));
            size_t gap = (row[k] < row[k - 1] ? row[k] : row[k - 1]) + 1;
            diagonal = row[k];
            row[k] = swap < gap ? swap : gap;
        }
    }
    return row[b.length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    struct span typed = suggestion->typed, word = span_of(candidate);
    if (word.length > LONGEST_WORD || typed.length > LONGEST_WORD)
        return;
    size_t distance = edits_between(typed, word);
    bool part = typed.length >= 4 && memmem(word.at, word.length, typed.at, typed.length);
    if (!part && distance > 1 + typed.length / 4)
        return;
    /* An abbreviation is likelier than two slips. */
    if (part && distance > 1)
        distance = 1;
    if (!suggestion->best || distance < suggestion->distance)
        *suggestion = (struct suggestion){typed, candidate, distance};
}

int suggestion_refuse(const struct suggestion *suggestion, const char *what, struct error *error)
{
    if (!suggestion->best)
        return misuse(error, "unknown %s '%.*s'", what, SPAN_BRIEF(suggestion->typed));
    return misuse(error, "unknown %s '%.*s'; did you mean '%s'?", what,
                  SPAN_BRIEF(suggestion->typed), suggestion->best);
}
