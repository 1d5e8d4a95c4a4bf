/* What goes to standard error: notes, errors, and progress when that is a terminal. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "base/util/error.h"

#include <stddef.h>

/* One message, with any control characters in it made visible. */
void console_say(const char *format, ...) PRINTF_LIKE(1);
/* The columns that text may fill: COLUMNS, else the width of the terminal that it goes to, else
 * 100. */
size_t console_width(void);
/* For struct context. It shows nothing in a run's first half second. */
void console_progress(const char *task, double done);
/* Wipes the progress line, before anything is printed. */
void console_clear(void);

#endif
