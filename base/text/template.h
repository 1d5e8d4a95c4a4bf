/* Files that the Makefile builds into the binary, and filling in those that are templates.
 * A template has parts, each opened by a line "@@ name", which may follow a comment mark. In a
 * part, {{key}} stands for a value after escaping, and {{{key}}} for a value as it is. A backslash
 * at the end of a part drops the final line break. */
#ifndef BASE_TEXT_TEMPLATE_H
#define BASE_TEXT_TEMPLATE_H

#include "base/text/text.h"

struct asset {
    const char *path; /* from the project's root */
    const char *text;
};

/* Ended by a null path. */
extern const struct asset assets[];

/* These abort on a name that is not there, which no input can cause. */
const char *asset_text(const char *path);
struct span asset_part(const char *path, const char *part);

/* VALUES("key", value, "key", value...), for the functions below. */
#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `values` and `escape` may be null. A key with no value stays as it was written. */
void template_fill(struct strbuf *out, struct span text, escape_fn *escape,
                   const char *const *values);

struct template
{
    const char *path;
    escape_fn *escape;
};

/* Appends one part of the template, filled in. */
void template_put(struct strbuf *out, const struct template *template, const char *part,
                  const char *const *values);

#endif
