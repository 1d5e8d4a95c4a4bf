# make fuzz: libFuzzer on every reader for FUZZ_SECONDS each. FUZZ='sacct values' picks targets.
FUZZ_SECONDS ?= 300

.PHONY: fuzz fuzzer
$(BUILD)/readers: $(call objects_of,tests/fuzz/readers.c $(filter base/% ingest/%,$(SOURCES))) $(BUILD)/assets.o
	@$(LINK) -fsanitize=fuzzer $(LIBRARIES)

fuzzer:
	@sh scripts/setup.sh build fuzz
	@+$(REMAKE) $(BUILD)/fuzz/readers CC=clang BUILD=$(BUILD)/fuzz \
		CFLAGS='-O1 -g -w -fsanitize=fuzzer-no-link $(SANITIZERS)'

fuzz: fuzzer
	@bash tests/fuzz/run.sh $(BUILD)/fuzz/readers $(FUZZ_SECONDS) $(FUZZ)
