/* Steps of gpu_uses_of: which type of card each job had, and how much memory that has. */
#ifndef FEATURES_GPU_GPU_MODELS_H
#define FEATURES_GPU_GPU_MODELS_H

#include "features/gpu/gpu.h"

/* Sets each use's `type` and `slice`. */
void gpu_name_types(const struct dataset *data, struct gpu_uses *uses);
/* Fills in `mem_total_bytes` where the job's own telemetry did not, and lists the models. It comes
 * from other jobs' telemetry on the same nodes, the site file, the type's name, or the type's
 * telemetry anywhere if all of that agrees. */
void gpu_size_cards(const struct dataset *data, struct gpu_uses *uses);

#endif
