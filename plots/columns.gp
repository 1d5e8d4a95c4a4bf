set grid ytics linestyle 100
set format y value_format
if (mark) { set arrow from graph 0, first mark to graph 1, first mark arrowstyle 1 }
set yrange [0:top * (note_width ? 1.1 : 1.02)]
if (time_x) {
    set xrange [x_from:x_to]
    gap = rows > 100 ? 0 : 0.08
    plot for [i = 1:series] data \
        using 2:(0):($2 + gap * step):($2 + (1 - gap) * step):(below(i)):(below(i + 1)) \
        with boxxyerror linetype i title columnhead(i + 3)
} else {
    set xrange [-0.6:rows - 0.4]
    set xtics scale 0
    if (rows * (label_width + 1) > 110) { set xtics rotate by 40 right }
    plot for [i = 1:series] data \
            using 0:(0):($0 - 0.4):($0 + 0.4):(below(i)):(below(i + 1)):xtic(1) \
            with boxxyerror linetype i title columnhead(i + 3), \
        data using 0:(below(series + 1)):3 with labels offset 0, 0.6 font ",12" notitle
}
