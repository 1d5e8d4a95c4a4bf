set key off
set yrange [rows - 0.4:-0.6]
set ytics scale 0
set grid xtics linestyle 100
set format x value_format
bottom = low < 0 ? low * 1.05 : 0
room = 1 + 1.1 * (note_width + 1) / (label_width + note_width < characters - 12 ? characters - label_width - note_width : 12.0)
set xrange [bottom:bottom + (top - bottom) * room]
reach(a, b) = a > b ? (a > 0 ? a : 0) : (b > 0 ? b : 0)
plot data using (0):0:(0):(val(1)):($0 - 0.35):($0 + 0.35):ytic(1) with boxxyerror linetype 1, \
    data using (val(1)):0:(valid(5) ? $5 : val(1)):(valid(6) ? $6 : val(1)) \
        with xerrorbars pointsize 0 linecolor rgb "#222222", \
    data using (reach(val(1), val(3))):0:3 with labels left offset 0.6, 0 font ",12"
