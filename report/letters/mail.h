/* A draft as a mail message (RFC 5322, 2045 and 2047). No text can add a header or a recipient. */
#ifndef REPORT_LETTERS_MAIL_H
#define REPORT_LETTERS_MAIL_H

#include "base/text/strbuf.h"

/* .invalid is reserved, so a draft that is sent unedited goes nowhere. */
#define NO_SENDER "support@example.invalid"

struct mail {
    const char *from, *to; /* addresses that mail_address_is_plain accepts; `to` may be null */
    double date;           /* an instant */
    const char *subject;
    const char *body; /* UTF-8, in lines that end in a line feed */
    const char *html; /* the same as HTML, or null */
};

/* Whether it is one address of the usual kind, NAME@DOMAIN, that needs no quoting. */
bool mail_address_is_plain(const char *address);
void mail_write(struct strbuf *out, const struct mail *mail);

#endif
