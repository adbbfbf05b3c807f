# SPDX-License-Identifier: GPL-2.0
# The entry points. README.md says what each is for.

KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD ?= build
# iw_cxgb3 is a client of the network driver, which some kernels lack.
has_cxgb3 = $(shell grep -lsw cxgb3_register_client '$(KDIR)/Module.symvers')
MODULES ?= ib_core ib_cm iw_cm rdma_cm ib_ucm ib_mthca $(if $(has_cxgb3),iw_cxgb3)
# What `make demo` runs on: roce or infiniband.
FABRIC = roce
# What `make install` installs: full or drivers.
FORM = full
PREFIX = /usr/local

kbuild = $(MAKE) -C '$(abspath $(KDIR))' M='$(abspath $(BUILD))' \
	VERBENA_MODULES='$(MODULES)' VERBENA_VERSION='$(file <VERSION)' \
	VERBENA_GCOV=$(if $(filter 1,$(GCOV)),y) \
	VERBENA_KUNIT=$(if $(filter 1,$(KUNIT)),y) VERBENA_WERROR=$(if $(filter 1,$(WERROR)),y)

.PHONY: modules objects prepare tools install uninstall dist deb rpm build-folder
.PHONY: demo test soak coverage bench lint clean

modules: prepare
	+$(kbuild) modules
	scripts/check-exports '$(KDIR)/Module.symvers' '$(BUILD)/Module.symvers'

# Compiles without linking: make objects OBJECTS=drivers/ib_cm/state.o
objects: prepare
	+$(kbuild) $(OBJECTS)

prepare:
	@test -s '$(KDIR)/Module.symvers' || { \
		echo "$(KDIR) has no Module.symvers: set KDIR to a kernel's headers or built tree" >&2; \
		exit 2; }
	@scripts/mirror '$(BUILD)' Kbuild compat drivers include $(wildcard kunit) scripts/adopt-crcs.awk
	+@compat/probe '$(abspath $(KDIR))' '$(abspath $(BUILD))'

tools: | build-folder
	+@$(MAKE) --no-print-directory -C user O='$(abspath $(BUILD))/user' PREFIX='$(PREFIX)' all

# With DESTDIR, the files are only laid out there.
install:
ifeq ($(DESTDIR),)
	@dkms/install '$(FORM)' '$(PREFIX)'
else
	@scripts/stage '$(DESTDIR)' '$(FORM)' '$(PREFIX)'
endif

uninstall:
ifeq ($(DESTDIR),)
	@dkms/uninstall '$(PREFIX)'
else
	@echo "make uninstall acts on this machine and takes no DESTDIR: delete the staged files" >&2
	@exit 2
endif

dist deb rpm: | build-folder
	@packaging/make-$@ '$(BUILD)/dist'

# The mark lets `make clean` remove the folder, and keeps it out of the tarball.
build-folder:
	@test -d '$(BUILD)' || { mkdir -p '$(BUILD)' && touch '$(BUILD)/.verbena-build'; }

demo:
	@scripts/demo '$(FABRIC)'

test:
	@scripts/setup test
	@tests/run

soak:
	@scripts/setup test
	@tests/run --soak

coverage:
	@scripts/setup test
	@tests/coverage

bench:
	@scripts/setup test
	@tests/bench/run

lint:
	@scripts/setup test
	@tests/run lint

clean:
	@if [ -e '$(BUILD)/.verbena-build' ]; then rm -r '$(BUILD)'; fi
