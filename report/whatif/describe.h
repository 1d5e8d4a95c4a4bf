/* A replay in words: what it assumes, and how far it can be trusted. */
#ifndef REPORT_WHATIF_DESCRIBE_H
#define REPORT_WHATIF_DESCRIBE_H

#include "base/data/table.h"
#include "model/replay/calibrate/replay.h"

/* Fills an empty table with a row for each rule. */
void replay_describe(const struct replay *replay, struct table *table);

/* These add notes. */
void replay_note_error(const struct replay *replay, const struct selection *selection,
                       struct table *table);
void replay_note_limits(const struct replay *replay, struct table *table);
/* The same, and what calibration inferred. */
void replay_note_model(const struct replay *replay, struct table *table);
void replay_note_stretch(const struct replay *replay, struct table *table);

#endif
