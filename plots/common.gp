# Draw it again, from this folder:  gnuplot {{name}}.gp
# As PDF or PNG:                    gnuplot -e "format='pdf'" {{name}}.gp
# As PDF for one column of a paper:  gnuplot -e "format='column'" {{name}}.gp
# The data has a label, an x, a note, and then a column for each series.
data = "{{name}}.tsv"
{{{variables}}}
if (!exists("format")) { format = "svg" }
set encoding utf8
if (format eq "svg") {
    set terminal svg size width, height dynamic standalone noenhanced \
        font "Helvetica,Arial,sans-serif,13" background "#ffffff"
}
if (format eq "png") {
    set terminal pngcairo size 2 * width, 2 * height noenhanced font "sans,13" \
        fontscale 1.4 linewidth 2
}
if (format eq "pdf") {
    set terminal pdfcairo size width / 128.0, height / 128.0 noenhanced font "sans,13" fontscale 0.4
}
characters = 108.0
if (format eq "column") {
    set terminal pdfcairo size 3.4, height / 190.0 noenhanced font "sans,13" fontscale 0.36 linewidth 0.5
    characters = 58.0
    key_columns = key_columns > 2 ? key_columns / 2 : 1
}
if (!exists("to_stdout")) { set output "{{name}}.".(format eq "column" ? "pdf" : format) }
set datafile separator "\t"
if (format ne "column") { set title "{{title}}" font ",15" }
set xlabel "{{x_label}}".(series > 1 && series < 100 ? "\n " : "")
set ylabel "{{y_label}}"
set border 3 linecolor rgb "#666666"
set tics nomirror out scale 0.6 textcolor rgb "#222222"
set style line 100 linecolor rgb "#e2e4e7" linewidth 1
set style fill solid 1.0 noborder
set key autotitle columnhead
if (series > 1) { set key below left Left reverse samplen 1.5 width 1 maxcolumns key_columns } else { set key off }
unit = percent ? "%%" : ""
top = high > 0 ? high : 1
value_format = (top >= 1e6 ? "%.1s%c" : top >= 1e3 && !log_y ? "%.0f" : "%g").unit
set style arrow 1 nohead front dashtype 2 linecolor rgb "#222222"
val(i) = valid(i + 3) ? column(i + 3) : 0
below(i) = sum [k = 1:i - 1] val(k)
days = (x_to - x_from) / 86400.0
if (time_x) {
    set xtics time format (days > 400 ? "%b %Y" : days > 8 ? "%d %b\n%Y" : days > 0.01 ? "%H:%M\n%d %b" : "%H:%M:%S")
    # Only a timeline, which has a series for each step, is finer than a day.
    if (days <= 8 && series < 100) { set xtics 86400 format "%d %b\n%Y" }
    if (days > 8 && days <= 70) { set xtics 86400 * (days > 14 ? 7 : 2) }
}

