/* Energy as money and CO2, by the site file's price, PUE and carbon intensity. */
#ifndef FEATURES_ENERGY_COST_H
#define FEATURES_ENERGY_COST_H

#include "base/data/dataset.h"

struct tariff {
    double money_per_kwh; /* these two include the PUE, and are missing if the site gives none */
    double kg_per_kwh;    /* of CO2e; with an hourly file, the mean over the log */
    double covered_share; /* how much of the log's time that file covers */

    ARRAY(double) times;     /* at which the intensity changes */
    ARRAY(double) integrals; /* of kg per kWh over time, up to each of them */
    double uncovered_kg_per_kwh;
    bool failed; /* the file could not be read */
    struct error error;
};

const struct tariff *tariff_of(const struct dataset *data);
/* The CO2e of energy that was used evenly over [from, to), either of which may be missing. */
double tariff_kg(const struct tariff *tariff, double kwh, double from, double to);
/* Appends a sentence that states the assumptions, if there is a price or an intensity. */
void tariff_describe(const struct dataset *data, struct strbuf *out);

struct energy_words {
    char text[160];
};

/* "1.20 MWh", or with all that the site file gives "1.20 MWh (360.00 EUR, about 288 kg CO2e)". */
struct energy_words say_energy(const struct dataset *data, double kwh);
/* The same for a sum of jobs, which says so if some is an estimate: "1.20 MWh (40% estimated)". */
struct energy_words say_job_energy(const struct dataset *data, double kwh, double estimated_kwh);

#endif
