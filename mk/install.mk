# make install, uninstall, dist, deb, rpm and conda. PREFIX and DESTDIR have their usual meanings.
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*QWATT_VERSION "\(.*\)"/\1/p' base/data/context.h)
SHARE = $(DESTDIR)$(PREFIX)/share
UNITS = $(DESTDIR)$(PREFIX)/lib/systemd/system
ARCHIVE := qwatt-$(VERSION)
# Installs a file with @PREFIX@ filled in.
WITH_PREFIX = sh -c 'sed "s|@PREFIX@|$$0|g" "$$1" >"$$2" && chmod 644 "$$2"' '$(PREFIX)'

.PHONY: install uninstall dist deb rpm conda

$(BUILD)/qwatt.1: packaging/qwatt.1.in scripts/manpage.sh $(BUILD)/qwatt
	sh scripts/manpage.sh $(BUILD)/qwatt $< >$@

install: $(BUILD)/qwatt $(BUILD)/qwatt.1
	install -D -m 755 $(BUILD)/qwatt '$(DESTDIR)$(PREFIX)/bin/qwatt'
	install -D -m 644 $(BUILD)/qwatt.1 '$(SHARE)/man/man1/qwatt.1'
	install -D -m 644 packaging/completion.bash '$(SHARE)/bash-completion/completions/qwatt'
	install -D -m 644 -t '$(SHARE)/doc/qwatt' README.md
	install -D -m 644 -t '$(SHARE)/doc/qwatt/docs' docs/*
	install -D -m 644 -t '$(SHARE)/qwatt' data-samples/README.md data-samples/prices.ini packaging/alerts.yml
	install -D -m 644 -t '$(SHARE)/qwatt/synthetic' data-samples/synthetic/*
	install -D -m 644 -t '$(SHARE)/qwatt/scenarios' data-samples/scenarios/*
	install -D -m 644 -t '$(UNITS)' packaging/systemd/*.timer
	for unit in qwatt-ingest.service qwatt-digest.service; do \
		$(WITH_PREFIX) packaging/systemd/$$unit.in '$(UNITS)'/$$unit; done
	$(WITH_PREFIX) packaging/qwatt.cron.in '$(SHARE)/qwatt/qwatt.cron'

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/bin/qwatt' '$(SHARE)/man/man1/qwatt.1' '$(SHARE)/bash-completion/completions/qwatt'
	rm -f '$(UNITS)'/qwatt-ingest.* '$(UNITS)'/qwatt-digest.*
	rm -rf '$(SHARE)/doc/qwatt' '$(SHARE)/qwatt'

# Of the last commit, so that no stray file is shipped.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=$(ARCHIVE)/ -o $(BUILD)/$(ARCHIVE).tar.gz HEAD

deb: dist
	@sh scripts/setup.sh build deb
	rm -rf $(BUILD)/deb && mkdir $(BUILD)/deb
	tar -xzf $(BUILD)/$(ARCHIVE).tar.gz -C $(BUILD)/deb
	cp -r packaging/debian $(BUILD)/deb/$(ARCHIVE)/
	printf 'qwatt (%s) unstable; urgency=medium\n\n  * Built from commit %s.\n\n -- %s  %s\n' $(VERSION) \
		"$$(git rev-parse --short HEAD)" "$$(sed -n 's/^Maintainer: //p' packaging/debian/control)" \
		"$$(git log -1 --format=%cD)" >$(BUILD)/deb/$(ARCHIVE)/debian/changelog
	cd $(BUILD)/deb/$(ARCHIVE) && env -u MAKEFLAGS -u BUILD dpkg-buildpackage -b -us -uc
	@ls $(BUILD)/deb/*.deb

# RPM_OPTIONS=--nodeps builds it where the libraries were not installed by rpm.
rpm: dist
	@sh scripts/setup.sh build rpm
	env -u MAKEFLAGS -u BUILD rpmbuild -bb $(RPM_OPTIONS) --define '_topdir $(abspath $(BUILD))/rpm' \
		--define '_sourcedir $(abspath $(BUILD))' --define 'qwatt_version $(VERSION)' packaging/rpm/qwatt.spec
	@ls $(BUILD)/rpm/RPMS/*/*.rpm

conda: dist
	env -u MAKEFLAGS -u BUILD QWATT_VERSION=$(VERSION) QWATT_ARCHIVE='$(abspath $(BUILD))/$(ARCHIVE).tar.gz' \
		rattler-build build --recipe packaging/conda --channel conda-forge --output-dir $(BUILD)/conda
