/* Drawing a chart: its data file, its gnuplot script, and running that. */
#ifndef PLOTS_GNUPLOT_H
#define PLOTS_GNUPLOT_H

#include "plots/chart.h"

/* Fails, saying why, when gnuplot cannot be run. */
int gnuplot_check(struct error *error);
/* Anything but a comma list of svg, png and pdf is misuse. */
int chart_formats_check(const char *formats, struct error *error);
/* Writes NAME.tsv and NAME.gp in `folder`. */
int chart_write(const struct chart *chart, const char *folder, struct error *error);
/* Then makes NAME.svg, .png or .pdf there, as `format` says. On success an empty `image`, unless it
 * is null, gets the same bytes. */
int chart_draw(const struct chart *chart, const char *folder, const char *format,
               struct strbuf *image, struct error *error);

#endif
