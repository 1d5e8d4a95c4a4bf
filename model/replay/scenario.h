/* A scenario: named changes to a plan. docs/replay.md lists the keys. */
#ifndef MODEL_REPLAY_SCENARIO_H
#define MODEL_REPLAY_SCENARIO_H

#include "model/replay/plan.h"

struct change {
    const struct change_kind *kind;
    const char *key, *value;
    const char *subject; /* the partition, QOS or reservation that the key names, or null */
    double number;       /* the value, where it is a number, a duration or a choice */
    bool relative;       /* it had a sign */
    bool percent;
    const char *rest; /* what follows the number and a colon, or "" */
};

/* Zero it to start. */
struct scenario {
    const char *name;
    ARRAY(struct change) changes;
    struct arena texts;
};

typedef ARRAY(struct scenario) scenario_list;

/* An unknown key, or a value that cannot be read, is misuse. */
int scenario_add(struct scenario *scenario, struct span key, struct span value,
                 struct error *error);
/* Adds a scenario for each section of an INI file. Keys before any section are part of each, or
 * are the only scenario if there is no section. */
int scenarios_read(scenario_list *scenarios, const char *path, struct error *error);
/* Refuses the changes that make sense only as a what-if, such as more demand. */
int scenario_describes_site(const struct scenario *scenario, struct error *error);
/* Makes the changes in order. It fails on one that the plan cannot take. */
int scenario_apply(const struct scenario *scenario, struct plan *plan, struct error *error);
/* Appends a sentence if the change, as part of what turned one plan into the other, does not do
 * just what it seems to. */
bool change_caution(const struct change *change, const struct plan *before,
                    const struct plan *after, struct strbuf *out);
/* Reads 90m, 1-00:00:00, or bare minutes. */
bool scenario_duration(struct span text, double *seconds);
void scenario_release(struct scenario *scenario);
/* Appends a line for each key. */
void scenario_describe_keys(struct strbuf *out);

#endif
