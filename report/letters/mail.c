#include "report/letters/mail.h"

#include "base/text/text.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { LONGEST_LINE = 998, LONGEST_HEADER = 78 };

/* RFC 5322's dot-atom: letters, digits and `marks`, with single dots between them. */
static bool is_dot_atom(struct span text, const char *marks)
{
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];
        bool inner_dot = c == '.' && i && i + 1 < text.length && text.at[i - 1] != '.';
        if (!is_letter(c) && !is_digit(c) && !inner_dot && !strchr(marks, c))
            return false;
    }
    return text.length > 0;
}

bool mail_address_is_plain(const char *address)
{
    struct span domain = span_of(address), name = span_take(&domain, '@');
    return strlen(address) < 255 && is_dot_atom(name, "_-+'") && is_dot_atom(domain, "-");
}

static bool is_ascii(const char *text)
{
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static void add_subject(struct strbuf *out, const char *subject)
{
    enum { WORD_BYTES = 39 };
    struct strbuf line = {0};
    escape_terminal(&line, subject);
    struct span rest = span_of(strbuf_text(&line));
    strbuf_adds(out, "Subject:");
    if (is_ascii(rest.at) && !strstr(rest.at, "=?") &&
        rest.length + strlen("Subject: ") <= LONGEST_HEADER) {
        strbuf_addf(out, " %s\r\n", rest.at);
        rest.length = 0;
    }
    while (rest.length) {
        size_t length = rest.length < WORD_BYTES ? rest.length : WORD_BYTES;
        /* An encoded word holds whole characters. */
        while (length > 1 && (rest.at[length] & 0xc0) == 0x80)
            length--;
        strbuf_adds(out, " =?UTF-8?B?");
        text_base64(out, (struct span){rest.at, length});
        strbuf_adds(out, "?=\r\n");
        rest = span_skip(rest, length);
    }
    strbuf_release(&line);
}

static void add_body(struct strbuf *out, const char *type, const char *body)
{
    enum { BASE64_LINE_BYTES = 57 };
    struct strbuf lines = {0};
    bool too_long = false;
    for (struct span rest = span_of(body); rest.length;) {
        struct span line = span_take_line(&rest);
        too_long |= line.length > LONGEST_LINE;
        strbuf_add(&lines, line.at, line.length);
        strbuf_adds(&lines, "\r\n");
    }
    strbuf_addf(
        out, "Content-Type: text/%s; charset=UTF-8\r\nContent-Transfer-Encoding: %s\r\n\r\n", type,
        too_long         ? "base64"
        : is_ascii(body) ? "7bit"
                         : "8bit");
    if (!too_long)
        strbuf_adds(out, strbuf_text(&lines));
    for (size_t at = 0; too_long && at < lines.length; at += BASE64_LINE_BYTES) {
        size_t left = lines.length - at;
        text_base64(out, (struct span){lines.data + at,
                                       left < BASE64_LINE_BYTES ? left : BASE64_LINE_BYTES});
        strbuf_adds(out, "\r\n");
    }
    strbuf_release(&lines);
}

static void add_alternatives(struct strbuf *out, const struct mail *mail)
{
    char boundary[40];
    unsigned number = 0;
    do
        snprintf(boundary, sizeof(boundary), "--qwatt-part-%u", number++);
    while (strstr(mail->body, boundary) || strstr(mail->html, boundary));
    strbuf_addf(out, "Content-Type: multipart/alternative; boundary=\"%s\"\r\n\r\n%s\r\n",
                boundary + strlen("--"), boundary);
    add_body(out, "plain", mail->body);
    strbuf_addf(out, "\r\n%s\r\n", boundary);
    add_body(out, "html", mail->html);
    strbuf_addf(out, "\r\n%s--\r\n", boundary);
}

void mail_write(struct strbuf *out, const struct mail *mail)
{
    time_t instant = (time_t)floor(mail->date);
    struct tm utc;
    char date[40];
    /* qwatt never calls setlocale, so the names of days and months are English. */
    strftime(date, sizeof(date), "%a, %d %b %Y %H:%M:%S +0000", gmtime_r(&instant, &utc));
    strbuf_addf(out, "From: %s\r\nTo: %s\r\nDate: %s\r\n", mail->from,
                mail->to ? mail->to : "undisclosed-recipients:;", date);
    add_subject(out, mail->subject);
    /* Mail programs that know X-Unsent open the file as a draft. */
    strbuf_adds(out, "X-Unsent: 1\r\nMIME-Version: 1.0\r\n");
    if (mail->html)
        add_alternatives(out, mail);
    else
        add_body(out, "plain", mail->body);
}
