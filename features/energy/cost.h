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

/* Some energy, and what it rests on. */
struct energy_figure {
    double kwh;
    double estimated_kwh; /* the part of that with no reading */
    double nominal_kwh;   /* the part of it that is from nominal watts */
};

struct energy_range {
    double low, high;
};

/* The range of an `amount` of energy, money or CO2, of which the part `nominal` is from nominal
 * watts. It allows for no other error. */
struct energy_range nominal_range(const struct settings *settings, double amount, double nominal);
/* Whether enough of the figure is from nominal watts for it to be said as a range. */
bool energy_is_range(struct energy_figure figure);

struct energy_words {
    char text[256];
};

/* The kWh alone: "120 kWh", or "12 to 360 kWh". */
struct energy_words say_energy_amount(const struct dataset *data, struct energy_figure figure);
/* With what it rests on: "120 kWh (40% estimated)", or "12 to 360 kWh (from nominal watts)". */
struct energy_words say_energy(const struct dataset *data, struct energy_figure figure);
/* And with all that the site file gives: "120 kWh (40% estimated, 36.00 EUR, about 28 kg CO2e)". */
struct energy_words say_energy_and_cost(const struct dataset *data, struct energy_figure figure);

#endif
