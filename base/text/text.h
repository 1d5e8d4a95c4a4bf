/* Cleaning text that comes from logs, and escaping it for each output format. Every function with
 * an `out` appends to it. */
#ifndef BASE_TEXT_TEXT_H
#define BASE_TEXT_TEXT_H

#include "base/text/span.h"
#include "base/text/strbuf.h"

typedef void escape_fn(struct strbuf *out, const char *text);

/* Appends valid UTF-8 with no control character but line feed and tab. Other controls become
 * visible symbols such as ␛, and a byte that is not UTF-8 is read as Latin-1. All text from logs
 * passes through here. */
void text_clean(struct strbuf *out, struct span raw);
/* The same, as a string in the arena. */
const char *text_clean_copy(struct arena *arena, struct span raw);

void escape_terminal(struct strbuf *out, const char *text); /* one clean line */
void escape_html(struct strbuf *out, const char *text);     /* also safe in a quoted attribute */
void escape_markdown(struct strbuf *out, const char *text); /* also safe in a table cell */
void escape_latex(struct strbuf *out, const char *text);
/* Quoted where needed. What a spreadsheet would run as a formula gets a leading apostrophe. */
void escape_csv(struct strbuf *out, const char *text);
/* One word of a shell command, quoted where needed. */
void escape_shell(struct strbuf *out, const char *text);
/* A short file name of letters, digits, '-' and '_'; different texts give different names. */
void escape_file_name(struct strbuf *out, const char *text);
void text_base64(struct strbuf *out, struct span bytes);

/* Characters, not bytes. */
size_t text_width(const char *text);
/* Appends the words in lines of at most `width` characters, with no line feed after the last. The
 * first starts in column `indent`, and the others are indented as far. */
void text_wrap(struct strbuf *out, struct span text, size_t indent, size_t width);
/* At most `width` characters, with an ellipsis in place of the middle. */
void text_shorten(struct strbuf *out, const char *text, size_t width);

/* Finds the known word that a mistyped one most likely meant. */
struct suggestion {
    struct span typed;
    const char *best; /* null until a candidate is near enough */
    size_t distance;  /* edits from `typed` to `best` */
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
/* Sets a misuse error, "unknown WHAT 'typed'; did you mean 'best'?", and returns -1. */
int suggestion_refuse(const struct suggestion *suggestion, const char *what, struct error *error);

#endif
