# A conda-forge environment in which qwatt builds without root: see docs/install.md.
name: qwatt
channels:
  - conda-forge
dependencies:
  - c-compiler
  - make
  - pkg-config
  - gsl
  - libsvm
  - sqlite
  - zlib
  - libarchive
  - json-c
  - libmicrohttpd
  - gnuplot
