# For rattler-build; `make conda` gives the version and the archive.
context:
  version: ${{ env.get("QWATT_VERSION") }}

package:
  name: qwatt
  version: ${{ version }}

source:
  path: ${{ env.get("QWATT_ARCHIVE") }}

build:
  script: make -j"$CPU_COUNT" install PREFIX="$PREFIX"

requirements:
  build:
    - ${{ compiler("c") }}
    - sysroot_linux-64 2.28.*
    - make
    - pkg-config
  host:
    - gsl
    - libsvm
    - libsqlite
    - zlib
    - libarchive
    - json-c
    - libmicrohttpd
  run:
    - gnuplot
    - libsvm
    - tzdata

tests:
  - script:
      - qwatt report "$PREFIX/share/qwatt/synthetic" --since 14d -o report
      - test -s report/charts/waits.svg

about:
  summary: Wait-time and energy analysis for HPC clusters
  license: MIT AND GPL-3.0-or-later
  license_file: LICENSE
