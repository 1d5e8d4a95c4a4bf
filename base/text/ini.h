/* INI files: [section] lines, key = value lines, and comments that start with # or ;. Lines may
 * end in LF, CRLF or CR, no-break spaces count as spaces, and UTF-16 is converted. */
#ifndef BASE_TEXT_INI_H
#define BASE_TEXT_INI_H

#include "base/text/span.h"
#include "base/util/error.h"

typedef int ini_entry_fn(void *context, struct span section, struct span key, struct span value,
                         struct error *error);

/* Calls `entry` for each key, and stops at its first failure. Errors name the file and line. */
int ini_read(const char *path, ini_entry_fn *entry, void *context, struct error *error);

#endif
