# SPDX-License-Identifier: GPL-2.0
# Read by kbuild inside the build folder that `make modules` lays out.
# A module is every C file in and one level below its folder under drivers/.

sources = $(sort $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/$1/*.c $(src)/$1/*/*.c)))

define module
obj-m += $1.o
$1-y := $(call sources,drivers/$1) $(if $(VERBENA_KUNIT),$(call sources,kunit/$1))
$$(foreach o,$$($1-y),$$(eval CFLAGS_$$o := -I$(src)/drivers/$1))
$$(foreach o,$(call sources,drivers/$1),$$(eval GCOV_PROFILE_$$o := $(VERBENA_GCOV)))
endef
$(foreach m,$(VERBENA_MODULES),$(eval $(call module,$m)))

ccflags-y += -I$(src)/include -include $(src)/compat/compat.h
# Searched after the kernel's own folders, so it supplies only the headers that they lack.
ccflags-y += -I$(src)/compat/include
ccflags-y += -DVERBENA_VERSION='"$(VERBENA_VERSION)"'
ccflags-$(VERBENA_WERROR) += -Werror
ccflags-$(VERBENA_KUNIT) += -I$(src)/kunit

# Without our ib_core, the others are built to run on the distribution's.
ifeq ($(filter ib_core,$(VERBENA_MODULES)),)
ccflags-y += -DVERBENA_STOCK_CORE
endif

# Stock modules were linked against the target's symbol CRCs, so ours must carry the same.
override genksyms = scripts/genksyms/genksyms | \
	awk -f $(src)/scripts/adopt-crcs.awk $(objtree)/Module.symvers -
