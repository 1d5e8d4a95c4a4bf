/* Which of Slurm's settings the simulator follows. Those that only decide whether a job is
 * accepted, such as MaxSubmitJobs or AllowAccounts, have already shaped the log, and count as not
 * modelled only when they are changed. */
#include "cluster/rules/policy.h"

/* clang-format off */
/* Each is a comma list of patterns. */
static const char *const modelled[RULE_KINDS] = {
    [RULE_CONFIG] = "PriorityWeight*,PriorityType,PriorityMaxAge,PriorityDecayHalfLife,PriorityCalcPeriod,"
                    "PriorityFavorSmall,PriorityFlags,PriorityUsageResetPeriod,FairShareDampeningFactor,"
                    "SchedulerType,SchedulerParameters,AccountingStorageEnforce,SelectType*,Preempt*,"
                    "JobRequeue,SuspendTime,SuspendProgram,SuspendExcNodes,SuspendExcParts",
    [RULE_PARTITION] = "Name,Nodes,PriorityTier,PriorityJobFactor,OverSubscribe,MaxCPUsPerNode,LLN,PreemptMode,"
                       "GraceTime,MaxTime,MaxNodes,QOS,TRESBillingWeights",
    [RULE_QOS] = "Name,Priority,GraceTime,Preempt*,Flags,UsageFactor,GrpTRES,GrpTRESRunMins,GrpJobs,"
                 "MaxTRESPer*,MaxTRESRunMins*,MaxJobsPer*,MaxWall",
    [RULE_ASSOCIATION] = "Name,Parent,Fairshare,Priority,GrpTRES,GrpTRESRunMins,GrpJobs,MaxJobs,MaxTRESPer*,MaxWall",
    [RULE_RESERVATION] = "Name,Start,End,Nodes"};

/* These hold accepted jobs back. */
static const char *const not_modelled[RULE_KINDS] = {
    [RULE_CONFIG] = ("TopologyPlugin,Licenses,MCSPlugin,PrioritySiteFactorPlugin,BurstBufferType,CompleteWait,"
                    "NodeFeaturesPlugins,FederationParameters"),
    [RULE_PARTITION] = "Exclusive*,MaxCPUsPerSocket,PowerDownOnIdle,SuspendTime,State,SelectTypeParameters",
    [RULE_QOS] = "GrpTRESMins,GrpWall,*Accrue*,MinPrioThreshold,UsageThreshold,LimitFactor",
    [RULE_ASSOCIATION] = "GrpTRESMins,GrpWall,*Accrue,MinPrioThreshold,MaxTRESRunMins",
    [RULE_RESERVATION] = ""};

/* These change which jobs are accepted, or what they ask for. */
static const char at_submission[] =
    "Def*,MaxMemPer*,Min*,Allow*,Deny*,*SubmitJobs*,MaxTRESMinsPerJob,QOS,ReqResv,RootOnly,OverTimeLimit,"
    "JobSubmitPlugins,CliFilterPlugins,MaxArraySize,MaxJobCount,EnforcePartLimits,Users,Accounts,Groups,TRES";

/* Values that turn a feature off. */
static const char off[] = "NO,UP,NONE,none,0,00:00:00,*/none,*/default,*/flat";

/* Within a list that is modelled: the items that are not. */
static const struct {
    const char *key, *items;
} exceptions[] = {
    {"PriorityFlags", "DEPTH_OBLIVIOUS,INCR_ONLY"},
    {"PreemptMode", "GANG,PRIORITY"},
    {"PreemptParameters", "min_exempt_priority,strict_order,reclaim_licenses"},
    {"SelectTypeParameters", "CR_SOCKET*,CR_Socket*"},
    {"OverSubscribe", "YES*"},
    {"Flags", "NoDecay,Relative,UsageFactorSafe"},
    {"SchedulerParameters", "bf_busy_nodes,bf_hetjob_*,bf_job_part_count_reserve,bf_licenses,bf_max_job_start,"
                            "bf_max_job_user_part,bf_one_resv_per_job,bf_running_job_reserve,bf_topopt_*,"
                            "partition_job_depth,sched_max_job_start,preempt_strict_order,time_min_as_soft_limit"}};

/* clang-format on */

static void add_name(struct strbuf *out, const char *key, struct span item)
{
    char *name = xformat("%s%s%.*s", key, item.length ? "=" : "", SPAN_BRIEF(item));
    bool listed = false;
    for (struct span rest = span_of(strbuf_text(out)); rest.length;)
        listed |= span_is(span_trim(span_take(&rest, ',')), name);
    if (!listed)
        strbuf_join(out, ", ", name);
    free(name);
}

/* Returns whether the rule has such an item. */
static bool add_items(const struct rule *rule, struct strbuf *out)
{
    bool any = false;
    for (struct span rest = span_of(rule->value); rest.length;) {
        struct span item = span_take(&rest, ','),
                    name = span_take(&(struct span){item.at, item.length}, '=');
        char *text = xformat("%.*s", SPAN_BRIEF(name));
        struct tres tres;
        bool excepted = strstr(rule->key, "TRES") &&
                        !span_is(span_of(rule->key), "AccountingStorageTRES") &&
                        tres_take(&item, &tres) &&
                        (tres.resource == RESOURCE_OTHER ||
                         (tres.gpu_type.length && !strcmp(rule->key, "PriorityWeightTRES")));
        for (size_t i = 0; i < COUNT_OF(exceptions); i++)
            excepted |=
                !strcmp(rule->key, exceptions[i].key) && patterns_match(exceptions[i].items, text);
        if (excepted)
            add_name(out, rule->key, name);
        any |= excepted;
        free(text);
    }
    return any;
}

enum rule_effect rule_effect_of(const struct rule *rule, struct strbuf *out)
{
    if (patterns_match(modelled[rule->kind], rule->key))
        return add_items(rule, out) ? RULE_NOT_MODELLED : RULE_MODELLED;
    bool binds = patterns_match(not_modelled[rule->kind], rule->key) &&
                 (rule->changed || !patterns_match(off, rule->value));
    if (!binds && !(rule->changed && patterns_match(at_submission, rule->key)))
        return RULE_NO_EFFECT;
    add_name(out, rule->key, span_of(""));
    return RULE_NOT_MODELLED;
}
