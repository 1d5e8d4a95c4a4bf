/* Defines one of a family of analyses that differ only in their target. The file supplies
 *     void tabulate(query, target, table)
 *     void draw(query, target, table, charts)
 *     void find(query, target, table, findings)
 * `target` may be any expression of `query`. The other arguments are members of struct analysis. */
#ifndef REPORT_ANALYSES_MODELS_TARGET_ANALYSIS_H
#define REPORT_ANALYSES_MODELS_TARGET_ANALYSIS_H

#include "report/charting.h"

#define TARGET_ANALYSIS(id, target, ...)                                                     \
    static int run_##id(const struct query *query, struct table *table, struct error *error) \
    {                                                                                        \
        (void)error;                                                                         \
        tabulate(query, target, table);                                                      \
        return 0;                                                                            \
    }                                                                                        \
    static void draw_##id(const struct query *query, const struct table *table,              \
                          struct charts *out)                                                \
    {                                                                                        \
        draw(query, target, table, out);                                                     \
    }                                                                                        \
    static void find_##id(const struct query *query, const struct table *table,              \
                          struct findings *out)                                              \
    {                                                                                        \
        find(query, target, table, out);                                                     \
    }                                                                                        \
    const struct analysis id##_analysis = {                                                  \
        .run = run_##id, .chart = draw_##id, .findings = find_##id, __VA_ARGS__}

#endif
