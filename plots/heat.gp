set key off
set border 0
set xrange [0.5:series + 0.5]
set yrange [rows - 0.5:-0.5]
set tics scale 0
if (slanted) { set xtics rotate by 35 right }
set tmargin at screen 1 - 1.0 * head / height
set bmargin at screen 1.0 * foot / height
set lmargin at screen 1.0 * left / width
# The cells have their values written in, so a short map does without a scale.
if (rows < 5) { unset colorbox; set rmargin at screen 0.97 } else { set rmargin at screen 0.88 }
if (signed) {
    set palette defined (-1 "#b35806", 0 "#f7f7f7", 1 "#08519c")
    set cbrange [-1:1]
} else {
    set palette defined (0 "#f7fbff", 0.5 "#6baed6", 1 "#08306b")
    set cbrange [0:top]
}
set format cb "%g".unit
set cbtics scale 0
number(v) = sprintf((signed ? "%.2f" : top >= 20 ? "%.0f" : top >= 2 ? "%.1f" : "%.2f").(series > 14 ? "" : unit), abs(v) < 0.005 ? 0 : v)
ink(v) = abs(v) > 0.6 * (signed ? 1 : top) ? 0xffffff : 0x222222
plot for [i = 1:series] data \
        using (i):0:(i - 0.49):(i + 0.49):($0 - 0.48):($0 + 0.48):(column(i + 3)):xtic(columnhead(i + 3)):ytic(1) \
        with boxxyerror fillcolor palette, \
    for [i = 1:series] data using (i):0:(valid(i + 3) ? number(val(i)) : ""):(ink(val(i))) \
        with labels font (series > 14 ? ",9" : series > 9 ? ",11" : ",12") textcolor rgb variable
