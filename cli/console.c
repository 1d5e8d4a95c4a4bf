#include "cli/console.h"

#include "base/text/text.h"
#include "base/util/stats.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* The progress line is global, as there is one terminal. stderr's lock guards
 * it. */
static struct {
    double next_s; /* when to draw again; 0 before the first call */
    bool showing;
} line;

void console_clear(void)
{
    flockfile(stderr);
    if (line.showing)
        fputs("\r\033[K", stderr);
    line.showing = false;
    funlockfile(stderr);
}

void console_say(const char *format, ...)
{
    struct strbuf text = {0}, shown = {0};
    int cause = errno; /* of a failed write to standard output, which is reported last */
    va_list arguments;
    va_start(arguments, format);
    strbuf_vaddf(&text, format, arguments);
    va_end(arguments);
    escape_terminal(&shown, text.data);
    console_clear();
    strbuf_cut(&text, 0);
    /* In a file or a pipe, one message stays one line. */
    if (isatty(STDERR_FILENO) || getenv("COLUMNS"))
        text_wrap(&text, strbuf_span(&shown), strlen("qwatt: "), console_width());
    fprintf(stderr, "qwatt: %s\n", strbuf_text(text.length ? &text : &shown));
    strbuf_release(&text);
    strbuf_release(&shown);
    errno = cause;
}

void console_progress(const char *task, double done)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now_s = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
    flockfile(stderr);
    if (line.next_s == 0) {
        line.next_s = now_s + 0.5;
    } else if (now_s >= line.next_s) {
        struct strbuf clean = {0}, shown = {0};
        escape_terminal(&clean, task);
        text_shorten(&shown, strbuf_text(&clean), 60);
        if (known(done))
            strbuf_addf(&shown, " %.0f%%", 100 * done);
        fprintf(stderr, "\r%s\033[K", shown.data);
        line.next_s = now_s + 0.1;
        line.showing = true;
        strbuf_release(&clean);
        strbuf_release(&shown);
    }
    funlockfile(stderr);
}

size_t console_width(void)
{
    enum { NARROWEST = 40, USUAL = 100 };
    const char *columns = getenv("COLUMNS");
    struct winsize size = {0};
    int cause = errno;
    long width = columns ? strtol(columns, NULL, 10) : 0;
    if (width <= 0 && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
        width = size.ws_col;
    errno = cause;
    return width <= 0 ? USUAL : width < NARROWEST ? NARROWEST : (size_t)width;
}
