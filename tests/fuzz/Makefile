# SPDX-License-Identifier: GPL-2.0
# Builds the fuzzers, for tests/host/fuzz. Run it from the top of the tree, with:
#   O       the build folder          HEADERS  the kernel's generated headers and its common ones
#   PROBED  the folder of have.h      EXTRA    more flags for the drivers' files and the linker

CC = clang-14

mad = $(patsubst drivers/%.c,%,$(filter-out %/port.c,$(wildcard drivers/ib_core/mad/*.c)))
cm = ib_cm/msg ib_cm/reason rdma_cm/header rdma_cm/address
mpa = iw_cxgb3/cm/mpa
record = ib_core/sa/record ib_core/wire/fields
rmpp = $(mad)
sa = $(mad) $(patsubst drivers/%.c,%,$(wildcard drivers/ib_core/sa/*.c))
smp = ib_core/mad/smi

sanitize = -fsanitize=address,undefined -fno-sanitize-recover=all
common = -std=gnu11 -O1 -gline-tables-only -fno-pie -fno-omit-frame-pointer -ffunction-sections \
	-Wall -MMD -MP $(sanitize)
folders = arch/x86/include arch/x86/include/generated include arch/x86/include/uapi \
	arch/x86/include/generated/uapi include/uapi include/generated/uapi
# A variable that is read before it is written then fails the targets' comparisons.
kernel = $(common) -ftrivial-auto-var-init=pattern -fno-strict-aliasing -funsigned-char \
	-fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth \
	-fshort-wchar -Wno-pointer-sign -Wno-initializer-overrides -Wno-gnu \
	-Wno-address-of-packed-member -nostdinc \
	-D__KERNEL__ -DKBUILD_MODNAME='"fuzz"' \
	$(addprefix -I,$(wildcard $(foreach f,$(folders),$(HEADERS:%=%/$f)))) \
	-Iinclude -Icompat -I$(PROBED) -idirafter compat/include

runtime = $(patsubst %.c,$O/%.o,$(wildcard tests/fuzz/runtime/*.c))
targets = $(basename $(notdir $(wildcard tests/fuzz/*.c)))

all: $(targets:%=$O/%)
.SECONDARY:
.SECONDEXPANSION:

$O/kernel.pch: tests/fuzz/runtime/kernel.h tests/fuzz/Makefile
	@mkdir -p $(@D)
	$(CC) $(kernel) -x c-header -o $@ $<

# Unrolled as it asks, with a sanitizer's checks in each copy, msg.c takes 20 s to compile.
$O/drivers/%.o: drivers/%.c $O/kernel.pch
	@mkdir -p $(@D)
	$(CC) $(kernel) -include-pch $O/kernel.pch -Idrivers/$(firstword $(subst /, ,$*)) \
		-mllvm -unroll-count=1 -Wno-pass-failed $(EXTRA) -c -o $@ $<

# Only the drivers' edges guide the fuzzer, and only they are counted.
$O/tests/%.o: tests/%.c $O/kernel.pch
	@mkdir -p $(@D)
	$(CC) $(kernel) -include-pch $O/kernel.pch -Idrivers -Idrivers/ib_core -Idrivers/ib_cm \
		-fno-sanitize-coverage=inline-8bit-counters,pc-table,trace-cmp,indirect-calls \
		-Werror -c -o $@ $<

$O/tests/fuzz/runtime/main.o: tests/fuzz/runtime/main.c tests/fuzz/Makefile
	@mkdir -p $(@D)
	$(CC) $(common) -Werror -c -o $@ $<

$O/runtime.a: $(runtime)
	rm -f $@ && ar rc $@ $^

# A kernel function that the runtime lacks stops only a target that calls it. NAME.link lists them.
$(targets:%=$O/%): $O/%: $O/tests/fuzz/%.o $$(addprefix $O/drivers/,$$(addsuffix .o,$$($$*))) \
		$O/runtime.a
	$(CC) $(sanitize) -fsanitize=fuzzer $(EXTRA) -no-pie -Wl,--gc-sections \
		-Wl,--warn-unresolved-symbols -o $@ $^ 2>$@.link || { cat $@.link; false; }

-include $(shell find $O -name '*.d' 2>/dev/null)
