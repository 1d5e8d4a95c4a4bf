# `make` builds build/qwatt and installs nothing. mk/*.mk add the other targets.
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

FOLDERS := base ingest cluster features model plots report cli
PACKAGES := gsl sqlite3 zlib libarchive json-c
files_in = $(sort $(shell find $(1) -type f $(2)))

SOURCES := $(call files_in,$(FOLDERS),-name '*.c')
ASSETS := $(call files_in,$(FOLDERS),! -name '*.[ch]' ! -name '*.def' ! -name '.*' ! -name '*~')

ifeq ($(shell $(PKG_CONFIG) --exists libmicrohttpd 2>/dev/null && echo yes),yes)
PACKAGES += libmicrohttpd
FEATURES += -DHAVE_MICROHTTPD
endif

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(WERROR)
# snprintf into a short buffer is meant to cut. Older clangs, and clang-tidy, do not know this warning's name.
ifeq ($(findstring clang,$(shell $(CC) --version 2>/dev/null)),)
GCC_WARNINGS := -Wno-format-truncation
endif
# Fused multiply-adds would make results differ between processors.
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -fopenmp -ffp-contract=off $(FEATURES) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
# conda-forge's iconv.h is GNU libiconv's, and not the C library's own.
ICONV = $(shell $(CC) $(LANGUAGE) $(CPPFLAGS) -E -dM -include iconv.h -xc /dev/null | grep -q _LIBICONV_VERSION && echo -liconv)
LIBRARIES = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) $(ICONV) -lsvm -lm -pthread
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(GCC_WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
LINK = $(CC) -fopenmp $(CFLAGS) $(LDFLAGS) $^ -o $@

objects_of = $(patsubst %.c,$(BUILD)/%.o,$(1))
CLI_OBJECTS := $(call objects_of,$(filter cli/%,$(SOURCES)))
LIBRARY_OBJECTS := $(call objects_of,$(filter-out cli/%,$(SOURCES))) $(BUILD)/assets.o

.PHONY: all clean demo setup FORCE
.DELETE_ON_ERROR:
all: $(BUILD)/qwatt

$(BUILD)/qwatt: $(CLI_OBJECTS) $(BUILD)/libqwatt.a
	$(LINK) $(LIBRARIES)

$(BUILD)/libqwatt.a: $(LIBRARY_OBJECTS) $(BUILD)/inputs
	@rm -f $@
	@$(AR) qcs $@ $(LIBRARY_OBJECTS)

# Changes when a file comes or goes, which no time stamp would show.
$(BUILD)/inputs: FORCE
	@mkdir -p $(@D)
	@echo $(SOURCES) $(ASSETS) | cmp -s - $@ || echo $(SOURCES) $(ASSETS) >$@

$(BUILD)/assets.c: scripts/embed.sh $(ASSETS) $(BUILD)/inputs
	@sh scripts/embed.sh $(ASSETS) >$@

$(BUILD)/assets.o: $(BUILD)/assets.c
	@$(COMPILE)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,@echo CC $<)
	@$(COMPILE)

# Each file in cli/commands/ is a command.
COMMANDS := $(basename $(notdir $(filter cli/commands/%,$(SOURCES))))
LANGUAGE += '-DCOMMANDS=$(foreach name,$(COMMANDS),COMMAND($(name)))'
$(BUILD)/cli/main.o: $(BUILD)/inputs

$(BUILD)/generate: $(call objects_of,$(wildcard data-samples/generator/*.c))
	$(LINK) -lm -lz

# Flags come from pkg-config as make starts, so what follows set-up runs in a new make.
CORES := $(shell nproc 2>/dev/null || echo 2)
REMAKE = $(MAKE) --no-print-directory $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(CORES))

setup:
	@sh scripts/setup.sh build

demo: setup
	@+$(REMAKE) all
	$(BUILD)/qwatt report data-samples/synthetic --tz UTC -o out

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
