/* What a node's state means, in the spellings of slurm.conf, scontrol, sinfo and sacctmgr: IDLE~,
 * IDLE+CLOUD+POWERED_DOWN, DRAIN*, futr. */
#ifndef BASE_DATA_NODE_STATE_H
#define BASE_DATA_NODE_STATE_H

#include "base/text/span.h"

enum node_event_kind {
    NODE_DOWN,   /* or drained, failing or rebooting, whether it is powered or not */
    NODE_ASLEEP, /* powered down to save energy, or on its way down or up; a job would wake it */
    NODE_FUTURE  /* it is only in slurm.conf */
};

bool node_state_is_future(struct span state);
/* Either text may be "". An event that says nothing else is an outage. */
enum node_event_kind node_event_kind(const char *state, const char *reason);
/* Whether the reason is the one that Slurm gives when a node in service is set to FUTURE. */
bool node_event_retires(const char *reason);

#endif
