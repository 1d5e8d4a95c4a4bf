/* The lines with which an admin would make some changes. Nothing here applies them. */
#ifndef CLUSTER_CHANGE_CONFIG_LINES_H
#define CLUSTER_CHANGE_CONFIG_LINES_H

#include "cluster/change/change.h"

/* Zero it to start. Each line ends in a line feed. */
struct config_lines {
    const char *cap_reason; /* the caller may set it: Slurm's reason for a cap that was inferred */
    struct strbuf slurm_conf, commands;
};

/* For the kinds of change that `advise` makes; they must be ones that the cluster can take. */
void config_lines_for(struct config_lines *lines, const struct cluster *cluster,
                      const struct change *changes, size_t count);
void config_lines_release(struct config_lines *lines);

#endif
