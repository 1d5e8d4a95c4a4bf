# make lint: formatting, static analysis, the order of the folders, and that headers can be included
# alone or together. make format: reformat.
# FILES='a.c b.h' narrows format and tidy to those.
CODE := $(FOLDERS) tests data-samples scripts
FILES ?= $(call files_in,$(CODE),-name '*.[ch]')
SHELL_FILES := .ci/run $(call files_in,$(CODE) $(wildcard packaging),\( -name '*.sh' -o -name '*.bash' \))
PYTHON_FILES := $(call files_in,$(CODE),-name '*.py')
SCRIPT_FILES := $(call files_in,$(FOLDERS),-name '*.js')
HEADERS := $(call files_in,$(FOLDERS),-name '*.h')
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c,$(FILES)))

.PHONY: lint format tidy $(TIDY_TARGETS)

format:
	@clang-format -i $(FILES)

tidy: $(TIDY_TARGETS)
$(TIDY_TARGETS): tidy/%:
	@clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) 2>/dev/null

# ESLint's default format needs a module that Debian only recommends.
lint:
	@clang-format --dry-run --Werror $(FILES)
	@shellcheck -x $(SHELL_FILES)
	@sh scripts/check-layers.sh $(FOLDERS)
	@sh scripts/check-headers.sh '$(HEADERS)' $(CC) $(LANGUAGE) $(WARNINGS) -Werror $(CPPFLAGS)
	@pyflakes3 $(PYTHON_FILES)
	@NODE_PATH=/usr/share/nodejs eslint --format unix --no-eslintrc -c scripts/eslint.json $(SCRIPT_FILES)
	@tsc --noEmit --allowJs --checkJs --strict --target es2020 $(SCRIPT_FILES)
	@+$(REMAKE) -k tidy
