/* The tables, words and page of `qwatt advise`. */
#ifndef REPORT_ADVISE_ADVISE_H
#define REPORT_ADVISE_ADVISE_H

#include "cluster/change/config_lines.h"
#include "model/advise/growth.h"
#include "plots/chart.h"
#include "report/advise/goals.h"
#include "report/whatif/outcome.h"

/* One ranked plan, in words. */
struct plan_story {
    const struct advised_plan *advised;
    const char *changes, *words, *cost;
    const char *gain, *losers; /* sentences */
    const char *assumes;       /* sentences, or "" */
    const char *command;       /* the whatif that repeats it */
    struct config_lines lines;
};

/* Set those up to `whatif_command`, and zero the rest, to start. */
struct advice_report {
    const struct query *query;
    const struct selection *everyone; /* the window's jobs, whatever the filters */
    const struct goals *goals;
    const struct price_list *prices;
    const char *whatif_command; /* with the sources and the shared options */

    const struct advice *advice;
    struct groups partitions,
        people; /* of everyone; people are accounts or, without those, users */
    ARRAY(struct plan_story) stories;
    struct strbuf answer; /* the sentences that it opens with, a line each */
    struct table table;   /* a row for each story, and the notes */
    struct arena texts;
};

/* The experiment must still hold the advice's runs. */
void advice_report_make(struct advice_report *report, const struct advice *advice);
void advice_report_release(struct advice_report *report);
/* "2 nodes", "120,000 EUR" or "nothing". It lasts as long as the report. */
const char *advice_say_cost(struct advice_report *report, const struct cluster *cluster,
                            double cost);
/* Appends a line on each kind of remedy that could not be tried. */
void advice_add_untried(const struct advice_report *report, const struct remedies *remedies,
                        struct strbuf *out);
/* The notes on how cost is counted, and on the replay. */
void advice_note_basis(const struct advice_report *report, const struct experiment *experiment,
                       struct table *table);

/* tables.c */
void advice_fill_table(struct advice_report *report);
/* Every plan that was tried. */
void advice_tried_table(const struct advice_report *report, struct table *table);
/* The price over its life, plus the change in energy, for a year; missing unless both are known. */
double plan_yearly_cost(const struct advice_report *report, const struct advised_plan *advised);

/* growth.c: fills the report's answer and table. */
void growth_report_make(struct advice_report *report, const struct growth *growth);

/* page.c: writes advice.html, advice.csv and plans.csv. */
int advice_write_folder(struct advice_report *report, const char *folder, struct error *error);

#endif
