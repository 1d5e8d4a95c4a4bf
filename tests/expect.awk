# Checks a CSV table against KEYS and WANTED in the environment; see harness.sh.
function parse(line, cells,    count, more) {
    while (gsub(/"/, "&", line) % 2 && (getline more) > 0) line = line "\n" more
    if (line !~ /"/) return split(line, cells, ",")
    for (line = line ","; line != ""; line = substr(line, RLENGTH + 1)) {
        if (match(line, /^("[^"]*")+,/)) {
            cells[++count] = substr(line, 2, RLENGTH - 3)
            gsub(/""/, "\"", cells[count])
        } else {
            match(line, /^[^,]*,/)
            cells[++count] = substr(line, 1, RLENGTH - 1)
        }
    }
    return count
}
function name_of(pair) { return substr(pair, 1, index(pair, "=") - 1) }
function value_of(pair) { return substr(pair, index(pair, "=") + 1) }
function is_number(text) { return text ~ /^-?[0-9]+\.?[0-9]*(e[-+]?[0-9]+)?$/ }
function holds(got, want,    ends) {
    if (is_number(got) && split(want, ends, /\.\./) == 2) return got + 0 >= ends[1] + 0 && got + 0 <= ends[2] + 0
    if (is_number(got) && is_number(want) && want ~ /\./) return (got - want) ^ 2 <= (1e-6 * want) ^ 2
    return got "" == want ""
}
function complain(text) { print text > "/dev/stderr"; failed = 1 }

NR == 1 {
    for (i = parse($0, names); i; i--) column[names[i]] = i
    key_count = split(ENVIRON["KEYS"], keys, " ")
    next
}
{
    width = parse($0, row)
    for (i = 1; i <= key_count; i++) if (row[column[name_of(keys[i])]] "" != value_of(keys[i])) next
    matches++
    for (i = 1; i <= width; i++) found[i] = row[i]
}
END {
    if (ENVIRON["COUNT"]) { print matches + 0; exit }
    if (matches != 1) { complain(matches + 0 " rows have '" ENVIRON["KEYS"] "'"); exit 1 }
    if (ENVIRON["PRINT"]) { print found[column[ENVIRON["PRINT"]]]; exit !(column[ENVIRON["PRINT"]]) }
    for (i = split(ENVIRON["WANTED"], wanted, "\037") - 1; i > 0; i--) {
        name = name_of(wanted[i])
        if (!(name in column)) complain("there is no column " name)
        else if (!holds(found[column[name]], value_of(wanted[i])))
            complain(ENVIRON["KEYS"] ": " name " is '" found[column[name]] "', not '" value_of(wanted[i]) "'")
    }
    exit failed
}
