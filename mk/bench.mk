# make bench: speed and memory as ratios against peers. It takes some twenty minutes.
.PHONY: bench
bench:
	@sh scripts/setup.sh build bench
	@+$(REMAKE) all $(BUILD)/generate
	@bash tests/bench/replay.sh $(BUILD)
	@bash tests/bench/questions.sh $(BUILD)
	@bash tests/bench/weekly.sh $(BUILD)
	@bash tests/bench/run.sh $(BUILD)
