/* The letters' template: the built-in one, with any parts that the site has rewritten. */
#ifndef REPORT_LETTERS_WORDING_H
#define REPORT_LETTERS_WORDING_H

#include "base/text/template.h"

#define WORDING_ASSET "report/letters/letter.txt"

/* Zero it to start. */
struct wording {
    struct strbuf own; /* the site's file */
};

/* `path` may be "". A part or a key that the built-in template lacks is an error. */
int wording_load(struct wording *wording, const char *path, struct error *error);
void wording_release(struct wording *wording);
/* A part, filled in and without blank lines around it. */
const char *wording_fill(const struct wording *wording, const char *part, const char *const *values,
                         struct arena *arena);
/* Breaks each line that does not start with a blank at 72 columns, and ends the last. */
void wording_wrap(struct strbuf *out, const char *text);

#endif
