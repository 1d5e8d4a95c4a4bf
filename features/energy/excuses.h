/* The site file's [excused] section: families of jobs whose failures are not waste. */
#ifndef FEATURES_ENERGY_EXCUSES_H
#define FEATURES_ENERGY_EXCUSES_H

#include "base/data/dataset.h"

struct excuses {
    const struct dataset *data;
    ARRAY(struct excuse_condition) conditions; /* line after line */
    struct arena texts;
};

/* Refuses a line that cannot be read. */
int excuses_check(const struct settings *settings, struct error *error);
/* Such a line excuses nothing. */
void excuses_init(struct excuses *excuses, const struct dataset *data);
void excuses_release(struct excuses *excuses);
bool excuses_cover(struct excuses *excuses, const struct job *job);
/* Appends the conditions that pick out the job's family. */
void excuse_suggest(const struct dataset *data, const struct job *job, struct strbuf *out);

#endif
