#!/bin/sh
# Prints C that holds the named files, as the `assets` of base/text/template.h.
set -eu
echo '#include "base/text/template.h"'
number=0
for file; do
    number=$((number + 1))
    echo "static const unsigned char asset${number}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo 'const struct asset assets[] = {'
number=0
for file; do
    number=$((number + 1))
    echo "{\"$file\", (const char *)asset$number},"
done
echo '{0, 0}};'
