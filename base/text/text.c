#include "base/text/text.h"

#include "base/util/memory.h"

#include <iconv.h>

static bool is_continuation_byte(char c)
{
    return ((unsigned char)c & 0xc0) == 0x80;
}

/* Appends the first character of `raw`, made safe, and returns how many bytes it had. */
static size_t clean_character(struct strbuf *out, struct span raw, iconv_t utf8)
{
    /* iconv leaves this as it is if the bytes are not UTF-8, and Unicode begins with Latin-1. */
    wchar_t code = (unsigned char)raw.at[0];
    char *from = (char *)raw.at, *to = (char *)&code;
    size_t left = raw.length < 4 ? raw.length : 4, room = sizeof(code);
    iconv(utf8, &from, &left, &to, &room);
    size_t length = (size_t)(from - raw.at);
    if ((code < ' ' && code != '\n' && code != '\t') || code == 0x7f)
        strbuf_addf(out, "\xe2\x90%c", code == 0x7f ? 0xa1 : 0x80 + code); /* ␡, or ␀ to ␟ */
    else if ((code >= 0x80 && code < 0xa0) || code == 0xfffe || code == 0xffff || code > 0x10ffff)
        strbuf_adds(out, "\xef\xbf\xbd"); /* the replacement character */
    else if (length)
        strbuf_add(out, raw.at, length);
    else
        strbuf_addf(out, "%c%c", 0xc0 | code >> 6, 0x80 | (code & 0x3f));
    return length ? length : 1;
}

static bool is_printable_ascii(struct span text)
{
    bool printable = true;
    for (size_t i = 0; i < text.length; i++)
        printable &= text.at[i] >= ' ' && text.at[i] <= '~';
    return printable;
}

void text_clean(struct strbuf *out, struct span raw)
{
    if (is_printable_ascii(raw)) {
        strbuf_add(out, raw.at, raw.length);
        return;
    }
    /* The C library has this conversion built in, so it can fail only for lack of memory. */
    iconv_t utf8 = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)utf8 == -1)
        abort();
    while (raw.length)
        raw = span_skip(raw, clean_character(out, raw, utf8));
    iconv_close(utf8);
}

const char *text_clean_copy(struct arena *arena, struct span raw)
{
    struct strbuf clean = {0};
    if (is_printable_ascii(raw))
        return arena_text(arena, raw.at, raw.length);
    text_clean(&clean, raw);
    return strbuf_move(&clean, arena).at;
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

void escape_shell(struct strbuf *out, const char *text)
{
    bool plain =
        *text &&
        !text[strspn(text,
                     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/%")];
    strbuf_adds(out, plain ? "" : "'");
    for (; *text; text++)
        strbuf_add(out, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    strbuf_adds(out, plain ? "" : "'");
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
        width += !is_continuation_byte(*text);
    return width;
}

static const char *after_characters(const char *text, size_t count)
{
    for (; count; count--)
        for (text++; is_continuation_byte(*text);)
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
    /* An abbreviation is likelier than two typing errors. */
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

void text_wrap(struct strbuf *out, struct span text, size_t indent, size_t width)
{
    size_t column = indent;
    for (struct span word; (word = span_take_word(&text)).length;) {
        size_t length = 0;
        for (size_t i = 0; i < word.length; i++)
            length += (word.at[i] & 0xc0) != 0x80;
        bool fits = column + 1 + length <= width;
        if (column > indent)
            strbuf_addf(out, "%s%*s", fits ? "" : "\n", fits ? 1 : (int)indent, "");
        column = (column > indent && fits ? column + 1 : indent) + length;
        strbuf_add(out, word.at, word.length);
    }
}
