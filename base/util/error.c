#include "base/util/error.h"

#include "base/text/strbuf.h"

#include <stdio.h>

void error_set(struct error *error, bool misuse, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    error->misuse = misuse;
}

void error_prefix(struct error *error, const char *format, ...)
{
    struct strbuf text = {0};
    va_list arguments;
    va_start(arguments, format);
    strbuf_vaddf(&text, format, arguments);
    va_end(arguments);
    strbuf_addf(&text, ": %s", error->message);
    error_set(error, error->misuse, "%s", strbuf_text(&text));
    strbuf_release(&text);
}
