/* What build.c shares with the files that build a part of a plan. */
#ifndef MODEL_REPLAY_BUILD_H
#define MODEL_REPLAY_BUILD_H

#include "model/replay/plan.h"

/* A setting of slurm.conf, or of an SWF header. */
double option_number(const struct dataset *data, const char *key, double fallback);
bool option_says(const struct dataset *data, const char *key, const char *word);

void plan_read_policy(struct plan *plan, bool plain);
/* These need the tasks. */
void plan_add_pools(struct plan *plan, bool plain);
void plan_set_pace(struct plan *plan);

#endif
