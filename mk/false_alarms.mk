# make false-alarms: how often each claim is made on generated logs, with nothing in them and with
# something planted. It takes some fifteen minutes. SEED=N gives other logs.
SEED ?= 1001

.PHONY: false-alarms
false-alarms: $(BUILD)/qwatt
	@bash tests/false_alarms/run.sh $(BUILD) $(SEED)
