#include "features/exemptions.h"

enum { FIELDS = 5 };

void exemptions_init(struct exemptions *exemptions, const struct dataset *data)
{
    *exemptions = (struct exemptions){data, xcalloc(names_limit(&data->names), FIELDS)};
}

void exemptions_release(struct exemptions *exemptions)
{
    free(exemptions->answers);
}

bool exemptions_cover(const struct exemptions *exemptions, const struct job *job)
{
    const struct dataset *data = exemptions->data;
    const struct settings *settings = dataset_settings(data);
    const struct {
        enum field field;
        name_id name;
        const char *list;
    } rules[FIELDS] = {{FIELD_USER, job->user, settings->exempt_users},
                       {FIELD_ACCOUNT, job->account, settings->exempt_accounts},
                       {FIELD_PARTITION, job->partition, settings->exempt_partitions},
                       {FIELD_QOS, job->qos, settings->exempt_qos},
                       {FIELD_NAME, job->name, settings->exempt_names}};
    for (size_t i = 0; i < FIELDS; i++) {
        if (!*rules[i].list)
            continue;
        signed char *answer = &exemptions->answers[(size_t)rules[i].name * FIELDS + i];
        if (!*answer)
            *answer =
                dataset_name_listed(data, rules[i].field, rules[i].name, rules[i].list) ? 1 : -1;
        if (*answer > 0)
            return true;
    }
    return false;
}

bool exemptions_cannot_match(const struct dataset *data)
{
    const struct settings *settings = dataset_settings(data);
    return data->anonymous &&
           (strpbrk(settings->exempt_users, "*?") || strpbrk(settings->exempt_accounts, "*?") ||
            strpbrk(settings->exempt_names, "*?"));
}
