#include "base/text/hostlist.h"

#include "tests/unit/support.h"

#define LOG "JobID|Submit|State\n1|1700000000|COMPLETED\n"
#define LOAD(fixture, ...) fixture_load(fixture, (const char *const[]){LOG, __VA_ARGS__, NULL})
#define MB 1048576.0

static const struct site_node *node_named(const struct site *site, const char *name)
{
    for (size_t i = 0; i < site->nodes.count; i++)
        if (!strcmp(site->nodes.items[i].name, name))
            return &site->nodes.items[i];
    fail_msg("no node %s", name);
    return NULL;
}

TEST(slurm_conf_applies_defaults_sets_and_continued_lines)
{
    struct fixture fixture;
    LOAD(&fixture,
         "# A site\nClusterName=Big\nPriorityWeightAge = 10 # old\n"
         "priorityweightage=20\nAccountingStoragePass=secret\n"
         "NodeName=DEFAULT Sockets=2 CoresPerSocket=8 RealMemory=1000\n"
         "NodeName=a[1-2] ThreadsPerCore=2 Feature=fast\n"
         "NodeName=DEFAULT RealMemory=2000\n"
         "nodename=g1 CPUs=16 \\\n  Gres=gpu:v100:1,shard:8,gpu:a100:2 Reason=\"a CPUs=1\"\n"
         "NodeName=later State=FUTURE\n"
         "PartitionName=DEFAULT MaxTime=2-00 Priority=7\n"
         "PartitionName=all Nodes=ALL Default=YES DefMemPerCPU=50 QOS=small\n"
         "PartitionName=quick Nodes=quick,g1 MaxTime=30 OverSubscribe=EXCLUSIVE\n"
         "NodeSet=quick Feature=fast\n");
    const struct site *site = &fixture.data.site;
    const struct site_node *a = node_named(site, "a2"), *g = node_named(site, "g1");
    const struct site_partition *all = site->partitions.items, *quick = all + 1;
    assert_int_equal(site->nodes.count, 4);
    assert_true(a->exists == 1 && node_named(site, "later")->exists == 0);
    assert_string_equal(a->cluster, "big");
    assert_true(a->cpus == 32 && a->cores == 16 && a->mem_bytes == 1000 * MB && a->gpus == 0);
    assert_true(g->cpus == 16 && g->mem_bytes == 2000 * MB && g->gpus == 3);
    assert_string_equal(g->gpu_kinds[0].type, "a100");
    assert_true(g->gpu_kinds[0].count == 2 && !g->gpu_kinds[2].type);
    assert_string_equal(all->nodes, "a[1-2],g1,later");
    assert_string_equal(quick->nodes, "a[1-2],g1");
    assert_true(all->is_default && all->max_time_s == 2 * DAY_S && all->priority_tier == 7);
    assert_true(all->default_mem_per_cpu_bytes == 50 * MB && !all->exclusive);
    assert_true(quick->exclusive && quick->max_time_s == 1800 && !quick->is_default);
    assert_string_equal(site_option(site, "PriorityWeightAge"), "20");
    struct site_rules partitions = site_rules_at(site, "big", "partition", 0);
    assert_string_equal(site_rule_value(partitions, "all", "QOS"), "small");
    assert_string_equal(site_rule_value(partitions, "all", "Nodes"), "a[1-2],g1,later");
    assert_string_equal(site_rule_value(partitions, "all", "MaxTime"), "2-00:00:00");
    assert_string_equal(site_rule_value(partitions, "quick", "Nodes"), "a[1-2],g1");
    assert_string_equal(site_rule_value(partitions, "quick", "MaxTime"), "00:30:00");
    assert_string_equal(site_rule_value(partitions, "quick", "PriorityJobFactor"), "7");
    assert_null(site_option(site, "AccountingStoragePass"));
    fixture_release(&fixture);
}

TEST(overlapping_descriptions_merge_in_any_order)
{
    const char *const texts[] = {
        "ClusterName=c\nPriorityWeightAge=5\nNodeName=n[1-2] CPUs=64 Gres=gpu:2\n"
        "PartitionName=p Nodes=n1 MaxTime=10\n",
        "NODELIST|PARTITION|MEMORY|GRES\nn2|p*|4096|gpu:a100:2(S:0-1)\n",
        "Configuration data as of 2025-01-01T00:00:00\nClusterName             = c\n"
        "PriorityWeightAge       = 3\nSchedulerTimeSlice      = 30 sec\n"
        "NodeName=n1 Arch=x86_64\n   CPUAlloc=0 CPUTot=32\n   Gres=(null)\n   Reason=CPUTot=1\n"};
    for (int order = 0; order < 6; order++) {
        struct fixture fixture;
        int first = order % 3, second = (first + 1 + order / 3) % 3;
        LOAD(&fixture, texts[first], texts[second], texts[3 - first - second], texts[first]);
        const struct site *site = &fixture.data.site;
        const struct site_node *n1 = node_named(site, "n1"), *n2 = node_named(site, "n2");
        assert_true(site->nodes.count == 2 && site->partitions.count == 1);
        assert_true(n1->cpus == 32 && n1->gpus == 0 && !n1->gpu_kinds[0].type);
        assert_true(n2->cpus == 64 && n2->gpus == 2 && n2->mem_bytes == 4096 * MB);
        assert_string_equal(n2->gpu_kinds[0].type, "a100");
        assert_string_equal(site->partitions.items->nodes, "n[1-2]");
        assert_true(site->partitions.items->is_default &&
                    site->partitions.items->max_time_s == 600);
        assert_string_equal(site_option(site, "PriorityWeightAge"), "3");
        assert_string_equal(site_option(site, "SchedulerTimeSlice"), "00:00:30");
        fixture_release(&fixture);
    }
}

TEST(an_outage_that_has_ended_replaces_its_open_record)
{
    struct fixture fixture;
    LOAD(&fixture,
         "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n"
         "c||1700000000|Unknown||Cluster Registered TRES|\nc|n1|1700000100|Unknown|DOWN|a|b|root\n",
         "NodeName|Start|End\nn1|1700000100|1700000400\n");
    const struct site_outage *outages = fixture.data.site.outages.items;
    assert_int_equal(fixture.data.site.outages.count, 2);
    assert_string_equal(outages[0].node, "");
    assert_true(outages[1].from == 1700000100 && outages[1].to == 1700000400);
    assert_string_equal(outages[1].reason, "a|b");
    fixture_release(&fixture);
}

TEST(a_compressed_list_keeps_each_name_s_padding)
{
    const char *hosts[] = {"n10", "n9",   "n08",  "n09",  "n9",  "login",
                           "n",   "r1n2", "r1n1", "n099", "n100"};
    struct strbuf list = {0};
    hostlist_compress(&list, hosts, COUNT_OF(hosts));
    assert_string_equal(list.data, "login,n,n[9,08-10,099-100],r1n[1-2]");
    strbuf_release(&list);
}

RUN_TESTS(CASE(slurm_conf_applies_defaults_sets_and_continued_lines),
          CASE(overlapping_descriptions_merge_in_any_order),
          CASE(an_outage_that_has_ended_replaces_its_open_record),
          CASE(a_compressed_list_keeps_each_name_s_padding))
