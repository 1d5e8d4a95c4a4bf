# make check-threads: the tests of the server and of parallel reading, under ThreadSanitizer.
# It takes clang, whose OpenMP library loads Archer to tell the sanitizer how its threads synchronise.
# Archer needs ignore_noninstrumented_modules, which skips only what happens inside system libraries.
THREADS_BUILD := $(BUILD)/threads
THREADS_TESTS = TSAN_OPTIONS='halt_on_error=1 ignore_noninstrumented_modules=1' OMP_NUM_THREADS=4 \
	bash tests/run.sh $(THREADS_BUILD)

.PHONY: check-threads
check-threads:
	@sh scripts/setup.sh build test threads
	@+$(REMAKE) $(THREADS_BUILD)/qwatt $(THREADS_BUILD)/generate CC=clang BUILD=$(THREADS_BUILD) \
		CFLAGS='-O1 -g -fsanitize=thread'
	@$(THREADS_TESTS) parallel_reading
	@$(THREADS_TESTS) serve
