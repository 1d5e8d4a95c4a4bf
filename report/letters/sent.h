/* The record of which letters were sent. */
#ifndef REPORT_LETTERS_SENT_H
#define REPORT_LETTERS_SENT_H

#include "report/letters/underuse_rule.h"

#define LETTER_LIST_NAME "letters.csv"

/* Adds a draft, or every draft in a folder, to the site's letters, as its letters.csv describes
 * it. */
int sent_add_drafts(struct site *site, const char *path, double sent, struct error *error);
/* When the user, account or group last got a letter on the rule's topic, if that is within
 * letters.repeat_days of the end of the rule's window; else missing. */
double sent_recently(const struct underuse_rule *rule, enum key key, const char *name);

#endif
