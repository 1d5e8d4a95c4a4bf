#include "model/replay/sim/preemption.h"

#include "cluster/rules/accounts.h"

enum { LOWEST_LEVEL = -7 };

struct qos_preemption {
    name_id name;
    struct victim_terms terms;
    bool within; /* PreemptMode=WITHIN */
    bool is_preemptor, is_preemptable;
    int level;
};

static void add_qos(struct preemption *preemption, name_id name)
{
    const struct cluster *cluster = preemption->cluster;
    const struct policy *policy = &cluster->policy;
    struct rule_list rules = qos_rules(cluster, &cluster->rules, name);
    if (numbering_add(&preemption->numbers, name) < preemption->qos.count)
        return;
    struct qos_preemption qos = {
        name,
        {or_else(preempt_mode_of(rules), policy->preempt_mode), rule_seconds(rules, "GraceTime", 0),
         rule_seconds(rules, "PreemptExemptTime", policy->preempt_exempt_s),
         rule_number(rules, "Priority", 0)},
        .within =
            rule_has(rules, "PreemptMode", "WITHIN") ||
            rule_has(rules_about(&cluster->rules, RULE_CONFIG, 0, ""), "PreemptMode", "WITHIN")};
    preemption->depends_on_time |= qos.terms.exempt_s > 0 || qos.within;
    PUSH(preemption->qos, qos);
}

void preemption_init(struct preemption *preemption, const struct cluster *cluster)
{
    *preemption = (struct preemption){
        cluster, .enabled = cluster->on_nodes && cluster->policy.preempt_type != PREEMPT_NONE};
    if (!preemption->enabled)
        return;
    EACH (association, request_set_of(cluster)->associations)
        add_qos(preemption, association->qos);
    size_t count = preemption->qos.count;
    struct qos_preemption *qos = preemption->qos.items;
    preemption->preempts = xcalloc(count * count, sizeof(bool));
    for (size_t i = 0; i < count * count && cluster->policy.preempt_type == PREEMPT_BY_QOS; i++) {
        struct qos_preemption *preemptor = &qos[i / count], *victim = &qos[i % count];
        preemption->preempts[i] =
            victim->terms.mode != PREEMPT_OFF &&
            (preemptor == victim ? victim->within
                                 : rule_has(qos_rules(cluster, &cluster->rules, preemptor->name),
                                            "Preempt", dataset_name(cluster->data, victim->name)));
        preemptor->is_preemptor |= preemption->preempts[i];
        victim->is_preemptable |= preemption->preempts[i];
    }
    for (int level = 0; level > LOWEST_LEVEL; level--)
        for (size_t i = 0; i < count * count; i++)
            if (preemption->preempts[i] && i / count != i % count && qos[i / count].level == level)
                qos[i % count].level = level - 1;
}

void preemption_release(struct preemption *preemption)
{
    numbering_release(&preemption->numbers);
    free(preemption->qos.items);
    free(preemption->preempts);
}

static const struct qos_preemption *qos_of(const struct preemption *preemption, name_id name)
{
    return &preemption->qos.items[numbering_find(&preemption->numbers, name)];
}

static bool is_by_qos(const struct preemption *preemption)
{
    return preemption->cluster->policy.preempt_type == PREEMPT_BY_QOS;
}

struct victim_terms preemption_terms(const struct preemption *preemption,
                                     struct preempt_party victim)
{
    const struct partition_policy *own = &victim.partition->policy;
    struct victim_terms terms = qos_of(preemption, victim.qos)->terms;
    return is_by_qos(preemption)
               ? terms
               : (struct victim_terms){
                     or_else(own->preempt_mode, preemption->cluster->policy.preempt_mode),
                     own->grace_s, terms.exempt_s, own->tier};
}

bool may_preempt(const struct preemption *preemption, struct preempt_party preemptor,
                 struct preempt_party victim, bool outranks)
{
    if (!is_by_qos(preemption))
        return victim.partition->policy.tier < preemptor.partition->policy.tier &&
               preemption_terms(preemption, victim).mode != PREEMPT_OFF;
    size_t from = numbering_find(&preemption->numbers, preemptor.qos),
           to = numbering_find(&preemption->numbers, victim.qos);
    return preemption->preempts[from * preemption->qos.count + to] && (from != to || outranks);
}

bool is_preemptor(const struct preemption *preemption, struct preempt_party job)
{
    if (!preemption->enabled || is_by_qos(preemption))
        return preemption->enabled && qos_of(preemption, job.qos)->is_preemptor;
    EACH (partition, preemption->cluster->partitions)
        if (may_preempt(preemption, job, (struct preempt_party){partition, job.qos}, false))
            return true;
    return false;
}

bool is_preemptable(const struct preemption *preemption, struct preempt_party job)
{
    if (!preemption->enabled || is_by_qos(preemption))
        return preemption->enabled && qos_of(preemption, job.qos)->is_preemptable;
    EACH (partition, preemption->cluster->partitions)
        if (may_preempt(preemption, (struct preempt_party){partition, job.qos}, job, false))
            return true;
    return false;
}

int preemption_level(const struct preemption *preemption, name_id qos)
{
    return preemption->enabled ? qos_of(preemption, qos)->level : 0;
}

/* Some versions record a job that was preempted and requeued as REQUEUED. */
bool preemption_explains(const struct preemption *preemption, size_t index)
{
    const struct job *job = &preemption->cluster->data->jobs[index];
    return (job->state == STATE_PREEMPTED || job->state == STATE_REQUEUED) &&
           is_preemptable(
               preemption,
               (struct preempt_party){cluster_job_partition(preemption->cluster, index), job->qos});
}
