# The learners are optimised in every build: otherwise a debug build's report takes minutes.
$(BUILD)/model/learn/%.o: override CFLAGS += -O2
