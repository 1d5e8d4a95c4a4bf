/* Whole files and folders. Errors name the path and the system's reason. */
#ifndef BASE_UTIL_FILES_H
#define BASE_UTIL_FILES_H

#include "base/text/strbuf.h"

/* Appends the file's bytes to `out`. */
int file_read(const char *path, struct strbuf *out, struct error *error);
/* Whole or not at all, as base/util/output.h says. */
int file_write(const char *path, const struct strbuf *bytes, struct error *error);
/* Whether anything has this path, even a link that leads nowhere. */
bool file_exists(const char *path);
/* Makes the folder and its parents, unless they are there. */
int folder_make(const char *path, struct error *error);
/* Makes a new, private folder whose path starts with `prefix`, or is in TMPDIR if that is null.
 * Returns the path, for the caller to free, or null. */
char *folder_make_temporary(const char *prefix, struct error *error);
/* Removes a folder and all in it, following no link. */
void folder_remove(const char *path);

#endif
