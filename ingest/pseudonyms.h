/* --anonymous. Names are replaced in the dataset itself, so that no output can miss one. */
#ifndef INGEST_PSEUDONYMS_H
#define INGEST_PSEUDONYMS_H

#include "base/data/dataset.h"

/* Replaces users, accounts, job names and reservations by keyed pseudonyms, and drops the quoted
 * rows, paths and free text that could hold them. The key comes from the key file, which is made if
 * need be. Afterwards dataset_alias gives the pseudonym of a real name. */
int pseudonyms_apply(struct dataset *data, struct error *error);
/* Gives the users, accounts and reservations in a site's rules the pseudonyms that they have in the
 * dataset, if that is anonymous. pseudonyms_apply does so for the dataset's own site. */
void pseudonyms_apply_to_rules(const struct dataset *data, struct site *site);

#endif
