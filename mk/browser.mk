# make test-browser: the dashboard and the report's page in headless Chromium, which it installs.
# CHROMIUM names another browser of that family. ONLY=WORD runs the tests with that word in their names.
AXE_VERSION := 4.10.3
AXE := $(BUILD)/browser/node_modules/axe-core/axe.min.js

.PHONY: test-browser
test-browser:
	@sh scripts/setup.sh build $(if $(CHROMIUM),,browser)
	@+$(REMAKE) all $(AXE)
	@node tests/browser/run.js $(BUILD)/qwatt $(AXE) '$(ONLY)'

$(AXE):
	@mkdir -p $(BUILD)/browser
	@npm install --silent --no-save --ignore-scripts --prefix $(BUILD)/browser axe-core@$(AXE_VERSION)
