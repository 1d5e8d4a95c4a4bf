/* A question for `qwatt advise` or the dashboard, and the work of answering it. */
#ifndef REPORT_ADVISE_QUESTION_H
#define REPORT_ADVISE_QUESTION_H

#include "report/advise/advise.h"

/* Start from ADVICE_QUESTION. It must not move once it is prepared. */
struct advice_question {
    struct goals goals;
    struct price_list prices;
    struct keys by;
    double budget;
    unsigned kinds;
    bool of_growth;
    double growth; /* in a year; missing for the log's trend */

    struct query everyone;
    struct experiment experiment; /* its `observer` may be set beforehand */
    struct remedies remedies;
    struct advice advice;
    struct growth forecast;
    struct advice_report report; /* the answer */
};

#define ADVICE_QUESTION                                              \
    {                                                                \
        .budget = INFINITY, .kinds = EVERY_REMEDY, .growth = MISSING \
    }

/* Reads the price file and the budget, either of which may be null. */
int advice_question_read_money(struct advice_question *question, const struct settings *settings,
                               const char *prices, const char *budget, struct error *error);
/* Fails if the log cannot answer it. */
int advice_question_check(struct advice_question *question, const struct query *query,
                          struct error *error);
/* Searches, and fills `report`. It fails if the log cannot be replayed, or the observer cancels. */
int advice_question_answer(struct advice_question *question, const struct query *query,
                           const char *whatif_command, struct error *error);
void advice_question_release(struct advice_question *question);

#endif
