/* What a job's exit code and signal usually mean. */
#ifndef FEATURES_ENERGY_EXIT_MEANING_H
#define FEATURES_ENERGY_EXIT_MEANING_H

#include "base/data/dataset.h"

/* Up to Slurm 25.05, sacct's text shows a code of 128 or more with 128 taken off. Its JSON, jobcomp
 * and other schedulers do not. Among tables, such a code shows that the release is a later one. */
bool exit_codes_may_lack_128(const struct dataset *data);
/* Appends the meaning of code:signal, if there is one. */
void exit_meaning(enum state state, const char *exit_code, bool may_lack_128, struct strbuf *out);

#endif
