/* Drafts mail to the users or groups that underuse_rule.h lists. Nothing here sends anything. */
#ifndef REPORT_LETTERS_LETTERS_H
#define REPORT_LETTERS_LETTERS_H

#include "report/letters/underuse_rule.h"
#include "report/letters/wording.h"

struct letter {
    const char *name;    /* of the user, account or group */
    const char *address; /* or null */
    const char *subject, *body;
    const char *topics; /* all that they are listed for; the letter is about the first */
    enum topic topic;
    struct underuse_sums sums;
    double date; /* the end of the window, so that the same log gives the same bytes */
};

/* Zero it to start. */
struct letters {
    ARRAY(struct letter) all;
    struct table notes; /* has only notes, for whoever runs the command */
    const char *from;
    bool anonymous;
    double held_back; /* how many letters were not drafted, as one like them was sent lately */
    enum key key;     /* KEY_USER, KEY_ACCOUNT or KEY_GROUP: who gets a letter */
    enum topic topics[TOPIC_COUNT];
    int topic_count;
    struct wording wording;
    struct arena texts;
};

/* Checks all that can be checked without the log. `by` is user, account, group or null. */
int letters_init(struct letters *letters, const struct settings *settings, const char *by,
                 struct error *error);
int letters_draft(struct letters *letters, const struct query *query, struct error *error);
void letters_release(struct letters *letters);

/* Why this user, account or group is listed or is not, for each topic. */
int letters_explain(const struct letters *letters, const struct query *query, const char *name,
                    struct strbuf *out, struct error *error);

/* Fails if the folder has an earlier run's drafts, unless they are to be replaced. */
int letters_check_folder(const char *folder, bool replace, struct error *error);
/* A file for each letter, as mail or as plain text, and their list, letters.csv. The drafts that an
 * earlier list names are removed; no other file is touched. */
int letters_write(const struct letters *letters, const char *folder, bool as_mail,
                  struct error *error);

#endif
