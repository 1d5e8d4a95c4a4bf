# make test-browser: the dashboard and the report's page in headless Chromium, which it installs.
# CHROMIUM names another browser of that family.
.PHONY: test-browser
test-browser:
	@sh scripts/setup.sh build $(if $(CHROMIUM),,browser)
	@+$(REMAKE) all
	@node tests/browser/run.js $(BUILD)/qwatt
