# What `qwatt advise` puts first for `today`: four more nodes like c01.
s/c\[01-20\]/c[01-24]/
s/c\[01-18\]/c[01-18],c[21-24]/
