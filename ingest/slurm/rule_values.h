/* The keys of the site's rules, and checking their values and giving them one spelling. */
#ifndef INGEST_SLURM_RULE_VALUES_H
#define INGEST_SLURM_RULE_VALUES_H

#include "base/text/strbuf.h"

enum rule_form {
    FORM_UNKNOWN, /* of a key that is not in rule_keys.def; its value is kept as text */
    FORM_IGNORED, /* of one that is no rule */
    FORM_TEXT,
    FORM_FLAG,
    FORM_COUNT,
    FORM_DECIMAL,
    FORM_SHARES,
    FORM_MEMORY,
    FORM_MINUTES, /* a duration, in which a bare number is minutes */
    FORM_SECONDS,
    FORM_MINUTES_OR_UNLIMITED,
    FORM_SECONDS_OR_UNLIMITED,
    FORM_HOSTS,
    FORM_OVERSUBSCRIBE,
    /* The rest are comma lists. */
    FORM_NAMES,
    FORM_NAMES_OR_ALL,   /* ALL is the default, and so no rule */
    FORM_DATABASE_NAMES, /* the same, of names that slurmdbd keeps in lower case */
    FORM_WORDS,          /* whose case does not matter */
    FORM_PREEMPT_MODE,
    FORM_TRES,
    FORM_WEIGHTS,
    FORM_PARAMETERS
};

struct rule_key {
    struct span name; /* its one spelling */
    struct span tres; /* for an old key such as GrpCPUs, which item of the list it is */
    enum rule_form form;
};

/* Whether the text is in a comma list of words, ignoring case. */
bool is_one_of(const char *words, struct span text);
/* Equal but for case, and for blanks in `given`, as in sacctmgr's heading "Def QOS". */
bool spelled_alike(struct span known, struct span given);
/* The key of this kind of rule that a dump spells so, ignoring case and blanks. */
struct rule_key rule_key_find(const char *kind, struct span spelling);
/* Replaces `out` by the value as the rules spell it, which is empty if it is unset. False if it is
 * malformed; then `out` has only the sound items of a list of TRES or parameters. */
bool rule_value_parse(struct rule_key key, struct span text, struct strbuf *out);
/* Replaces `out` by the items of both comma lists, sorted. Of two with one name, as cpu=1 and
 * cpu=2, that of `first` is kept. */
void rule_lists_unite(struct strbuf *out, struct span first, struct span second);

#endif
