/* Drivers in words. */
#ifndef REPORT_DRIVER_WORDS_H
#define REPORT_DRIVER_WORDS_H

#include "model/forecast/drivers.h"

/* "the wait", "failure". */
const char *target_words(enum target target);
/* A feature's name among drivers, where priority has one name in any guise. */
const char *driver_name(const struct feature *feature);
/* A ranking's partition, or "the log". */
const char *ranking_place(const struct dataset *data, const struct ranking *ranking);
/* Appends a label as it reads within a sentence. */
void say_label(const char *label, struct strbuf *out);
/* Appends "asking for 4 GPUs rather than 1 goes with a wait 3.2 times as long". */
void say_effect(const struct dataset *data, enum target target, const struct effect *effect,
                struct strbuf *out);
/* Appends "Requested GPUs at least 4 and Time limit up to 2 h". */
void say_rule(const struct dataset *data, const struct rule *rule, struct strbuf *out);

#endif
