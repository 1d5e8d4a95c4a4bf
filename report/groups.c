#include "report/groups.h"

#include "cluster/cluster.h"
#include "features/gpu/gpu.h"

/* A job's value for a key is a number: a name, a state, a node, an array id or a period's index. */
#define NO_VALUE UINT32_MAX

struct membership {
    uint32_t group, job;
};

struct divider {
    struct groups *groups;
    const struct selection *selection;
    const struct dataset *data;
    const struct cluster *cluster;
    ARRAY(double) edges;                    /* of the periods */
    uint32_t *user_groups, *account_groups; /* by name: the value of the group that lists it */
    struct names gpu_types;
    struct numbering prefixes[MOST_KEYS]; /* number the values of the first 1, 2... keys */
    uint32_t values[MOST_KEYS];           /* of the job in hand */
    ARRAY(struct membership) memberships;
};

static void find_edges(struct divider *divider, enum key key)
{
    const struct dataset *data = divider->data;
    double from = fmax(divider->selection->from, data->first),
           to = fmin(divider->selection->to, data->last);
    if (!known(from))
        return;
    PUSH(divider->edges, key_period(data, key, from).from);
    while (divider->edges.items[divider->edges.count - 1] < to)
        PUSH(divider->edges,
             key_period(data, key, divider->edges.items[divider->edges.count - 1]).to);
}

static void map_groups(struct divider *divider)
{
    const struct dataset *data = divider->data;
    const setting_map *map = &dataset_settings(data)->groups;
    divider->user_groups = xcalloc(names_limit(&data->names), sizeof(uint32_t));
    divider->account_groups = xcalloc(names_limit(&data->names), sizeof(uint32_t));
    for (size_t i = map->count; i--;) {
        for (struct span rest = span_of(map->items[i].value); rest.length;) {
            struct span member = span_trim(span_take(&rest, ','));
            bool account = span_starts_nocase(member, "account:");
            struct words room;
            member = span_skip(member, account ? strlen("account:") : 0);
            const char *real = arena_text(&divider->groups->texts, member.at, member.length);
            name_id id = names_find(
                &data->names,
                span_of(dataset_alias(data, account ? FIELD_ACCOUNT : FIELD_USER, real, &room)));
            /* A group with an account's name is one with that account. */
            name_id same =
                names_find(&data->names,
                           span_of(dataset_alias(data, FIELD_ACCOUNT, map->items[i].key, &room)));
            if (id)
                (account ? divider->account_groups : divider->user_groups)[id] =
                    same ? same : (uint32_t)(names_limit(&data->names) + i);
        }
    }
}

static uint32_t single_value(struct divider *divider, enum key key, const struct job *job)
{
    switch (key) {
    case KEY_PARTITION:
        return job->partition;
    case KEY_GROUP:
        if (divider->user_groups[job->user])
            return divider->user_groups[job->user];
        return divider->account_groups[job->account] ? divider->account_groups[job->account]
                                                     : job->account;
    case KEY_GPU_TYPE:
        return names_add(&divider->gpu_types, span_of(job_gpu_type(divider->data, job)));
    case KEY_ARRAY:
        return job_array_id(job) < NO_VALUE ? (uint32_t)job_array_id(job) : NO_VALUE;
    default:
        return (uint32_t)or_else(job_number(job, key_infos[key].field), 0);
    }
}

static const char *label_of(struct divider *divider, enum key key, uint32_t value)
{
    const struct dataset *data = divider->data;
    size_t limit = names_limit(&data->names);
    struct words words;
    const char *text = words.text;
    if (value == NO_VALUE)
        return "";
    if (key == KEY_STATE || key == KEY_INTERACTIVE)
        return key == KEY_STATE ? state_name(value) : value ? "true" : "false";
    if (key == KEY_NODE)
        return divider->cluster->nodes.items[value].name;
    if (key_is_period(key)) {
        words = key_period_label(data, key, divider->edges.items[value]);
    } else if (key == KEY_ARRAY) {
        words = say_value(UNIT_PLAIN, value, NULL);
    } else if (key == KEY_GPU_TYPE) {
        text = names_text(&divider->gpu_types, value);
    } else if (value >= limit) {
        text = dataset_alias(data, FIELD_ACCOUNT,
                             dataset_settings(data)->groups.items[value - limit].key, &words);
    } else {
        return dataset_name(data, value);
    }
    return arena_text(&divider->groups->texts, text, strlen(text));
}

static void add_group(struct divider *divider)
{
    const struct keys *keys = &divider->groups->keys;
    struct group group = {.selection = *divider->selection, .node = NO_INDEX};
    group.selection.count = 0;
    for (size_t i = 0; i < keys->count; i++) {
        uint32_t value = divider->values[i];
        group.labels[i] = label_of(divider, keys->items[i], value);
        if (keys->items[i] == KEY_PARTITION)
            group.partition = value;
        if (keys->items[i] == KEY_NODE) {
            group.node = value;
            group.by_node = true;
        }
        if (key_is_period(keys->items[i]) && value != NO_VALUE) {
            group.selection.from = fmax(group.selection.from, divider->edges.items[value]);
            group.selection.to = fmin(group.selection.to, divider->edges.items[value + 1]);
        }
    }
    PUSH(divider->groups->all, group);
}

static void place(struct divider *divider, const struct job *job, size_t depth, uint32_t prefix);

static void place_under(struct divider *divider, const struct job *job, size_t depth,
                        uint32_t prefix, uint32_t value)
{
    divider->values[depth] = value;
    place(divider, job, depth + 1,
          numbering_add(&divider->prefixes[depth], key_pair(prefix, value)));
}

static void place_in_periods(struct divider *divider, const struct job *job, size_t depth,
                             uint32_t prefix)
{
    double born = job_first_seen(job), gone = job_last_seen(job);
    if (!known(born)) {
        place_under(divider, job, depth, prefix, NO_VALUE);
        return;
    }
    size_t period = count_below(divider->edges.items, divider->edges.count, born + 0.5);
    for (period -= period > 0;
         period + 1 < divider->edges.count && divider->edges.items[period] <= gone; period++)
        place_under(divider, job, depth, prefix, (uint32_t)period);
}

static void place(struct divider *divider, const struct job *job, size_t depth, uint32_t prefix)
{
    struct groups *groups = divider->groups;
    if (depth == groups->keys.count) {
        if (prefix == groups->all.count)
            add_group(divider);
        groups->all.items[prefix].selection.count++;
        PUSH(divider->memberships,
             (struct membership){prefix, (uint32_t)job_index(divider->data, job)});
    } else if (key_is_period(groups->keys.items[depth])) {
        place_in_periods(divider, job, depth, prefix);
    } else if (groups->keys.items[depth] == KEY_NODE) {
        struct index_list nodes =
            cluster_job_nodes(divider->cluster, job_index(divider->data, job));
        for (size_t i = 0; i < (nodes.count ? nodes.count : 1); i++)
            place_under(divider, job, depth, prefix, nodes.count ? nodes.items[i] : NO_VALUE);
    } else {
        place_under(divider, job, depth, prefix,
                    single_value(divider, groups->keys.items[depth], job));
    }
}

static void list_members(struct divider *divider)
{
    struct groups *groups = divider->groups;
    uint32_t *next = groups->members = xmalloc(divider->memberships.count, sizeof(uint32_t));
    EACH (group, groups->all) {
        struct selection *selection = &group->selection;
        selection->jobs = next;
        next += selection->count;
        selection->count = 0;
    }
    EACH (membership, divider->memberships) {
        struct selection *selection = &groups->all.items[membership->group].selection;
        ((uint32_t *)selection->jobs)[selection->count++] = membership->job;
    }
}

static int by_labels(const void *first, const void *second)
{
    const struct group *a = first, *b = second;
    int order = 0;
    for (size_t i = 0; i < MOST_KEYS && a->labels[i] && !order; i++)
        order = strverscmp(a->labels[i], b->labels[i]);
    return order ? order : (a->node > b->node) - (a->node < b->node);
}

void groups_init(struct groups *groups, const struct selection *selection, const struct keys *keys)
{
    struct divider divider = {.groups = groups, .selection = selection, .data = selection->data};
    *groups = (struct groups){.keys = *keys};
    if (!keys->count) {
        PUSH(groups->all, (struct group){.selection = *selection, .node = NO_INDEX});
        return;
    }
    EACH (key, *keys) {
        if (key_is_period(*key))
            find_edges(&divider, *key);
        else if (*key == KEY_NODE)
            divider.cluster = cluster_of(divider.data);
        else if (*key == KEY_GROUP)
            map_groups(&divider);
    }
    RESERVE(divider.memberships, selection->count);
    RESERVE(groups->all, 1);
    EACH_JOB (job, selection)
        place(&divider, job, 0, 0);
    list_members(&divider);
    qsort(groups->all.items, groups->all.count, sizeof(struct group), by_labels);
    for (size_t i = 0; i < keys->count; i++)
        numbering_release(&divider.prefixes[i]);
    names_release(&divider.gpu_types);
    free(divider.edges.items);
    free(divider.user_groups);
    free(divider.account_groups);
    free(divider.memberships.items);
}

void groups_release(struct groups *groups)
{
    free(groups->all.items);
    free(groups->members);
    arena_release(&groups->texts);
}

void groups_begin(struct groups *groups, const struct query *query, struct table *table)
{
    groups_init(groups, &query->selection, &query->by);
    for (size_t i = 0; i < query->by.count; i++) {
        const struct key_info *key = &key_infos[query->by.items[i]];
        TABLE_COLUMNS(table, {key->name, key->label, UNIT_TEXT});
    }
    table->key_count = query->by.count;
}

void group_row(const struct groups *groups, const struct group *group, struct table *table)
{
    for (size_t i = 0; i < groups->keys.count; i++)
        table_textf(table, "%s", group->labels[i]);
}
