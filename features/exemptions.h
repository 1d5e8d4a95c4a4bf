/* The site file's letters.exempt_* lists: jobs whose low use is never flagged. */
#ifndef FEATURES_EXEMPTIONS_H
#define FEATURES_EXEMPTIONS_H

#include "base/data/dataset.h"

struct exemptions {
    const struct dataset *data;
    signed char *answers; /* by name and field, as they are asked for */
};

void exemptions_init(struct exemptions *exemptions, const struct dataset *data);
void exemptions_release(struct exemptions *exemptions);
bool exemptions_cover(const struct exemptions *exemptions, const struct job *job);
/* Whether some list has a wildcard that cannot match, as --anonymous hides the names. */
bool exemptions_cannot_match(const struct dataset *data);

#endif
