# make test: set up, build and run everything. make check: the same without set-up.
# ONLY=store runs the files of tests/cli/ and tests/unit/ with that word in their names.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(call objects_of,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

.PHONY: test check check-sanitized test-tools
.SECONDARY: $(UNIT_TESTS:=.o) $(UNIT_SUPPORT)

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(UNIT_SUPPORT) $(BUILD)/libqwatt.a
	@$(LINK) $(LIBRARIES) -lcmocka

test:
	@sh scripts/setup.sh build test
	@+$(REMAKE) check

check: $(BUILD)/qwatt $(BUILD)/generate $(UNIT_TESTS)
	@bash tests/run.sh $(BUILD) $(ONLY)

# What qwatt writes for other programs, through those programs: Prometheus, LaTeX and systemd.
test-tools:
	@sh scripts/setup.sh build test tools
	@+$(REMAKE) all
	@SUITE=tools bash tests/run.sh $(BUILD) $(ONLY)

check-sanitized:
	@+$(REMAKE) check BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g $(SANITIZERS)'
