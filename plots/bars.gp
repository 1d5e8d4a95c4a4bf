set yrange [rows - 0.4:-0.6]
set ytics scale 0
set grid xtics linestyle 100
set format x value_format
if (mark) { set arrow from first mark, graph 0 to first mark, graph 1 arrowstyle 1 }
bottom = low < 0 ? low * 1.05 : 0
room = 1 + 1.1 * (note_width + 1) / (label_width + note_width < characters - 12 ? characters - label_width - note_width : 12.0)
set xrange [bottom:bottom + (top - bottom) * room]
thick = stacked ? 0.7 : 0.76 / series
edge(i) = stacked ? $0 - 0.35 : $0 - 0.38 + (i - 1) * thick
start(i) = stacked ? below(i) : 0
reach(i) = i < 1 ? 0 : stacked ? below(i + 1) : val(i) > reach(i - 1) ? val(i) : reach(i - 1)
plot for [i = 1:series] data \
        using (0):0:(start(i)):(start(i) + val(i)):(edge(i)):(edge(i) + thick):ytic(1) \
        with boxxyerror linetype i title columnhead(i + 3), \
    data using (reach(series)):0:3 with labels left offset 0.6, 0 font ",12" notitle
