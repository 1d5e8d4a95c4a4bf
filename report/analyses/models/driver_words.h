/* Names and sentences for drivers, their effects and rules, which several tables share. */
#ifndef REPORT_ANALYSES_MODELS_DRIVER_WORDS_H
#define REPORT_ANALYSES_MODELS_DRIVER_WORDS_H

#include "base/data/table.h"
#include "model/forecast/drivers.h"

/* "the wait", "failure". */
const char *target_words(enum target_kind target);
/* A feature's name among drivers, where submit_priority is also called priority. */
const char *driver_name(const struct feature *feature);
/* Adds a feature as the next cell, which is blank for null. */
void table_driver(struct table *table, const struct dataset *data, const struct feature *feature);
/* Appends a label as it reads within a sentence. */
void say_label(const char *label, struct strbuf *out);
/* Appends "asking for 4 GPUs rather than 1 goes with a wait 3.2 times as long". */
void say_effect(const struct dataset *data, enum target_kind target,
                const struct feature_effect *effect, struct strbuf *out);
/* Appends "requested GPUs from 4; time limit up to 2 h". */
void say_rule(const struct dataset *data, const struct wait_rule *rule, struct strbuf *out);

#endif
