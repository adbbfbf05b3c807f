# SPDX-License-Identifier: GPL-2.0
# make OUT=DIR unit                         DIR/unit and DIR/unit-*, the native tests, under ASan
# make OUT=DIR QEMU=HEADERS plugin          DIR/fabric.so, for QEMU; scripts/fabric provides HEADERS
# make OUT=DIR QEMU=HEADERS plugin-asan     DIR/fabric-asan.so, the same under ASan and UBSan

OUT ?= $(error set OUT to a folder outside the source tree)
MODELS ?= $(wildcard base/*.c ib/*.c infinihost/*.c infinihost/*/*.c ethernet/*.c t3/*.c \
	t3/*/*.c subnet/*.c)
TESTS ?= $(wildcard unit/*.c unit/*/*.c)

FLAGS := -std=gnu11 -g -I. -D_GNU_SOURCE -MMD -MP -Wall -Wextra -Werror -Wno-unused-parameter \
	-Wmissing-prototypes $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0 lwip))
LIBS := $(shell pkg-config --libs glib-2.0 zlib lwip)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
PLUGIN := -fPIC -fvisibility=hidden
# A symbol that QEMU lacks stops it at once, not in the middle of a test.
SHARED := -shared -Wl,-z,now

native = $(patsubst %.c,$(OUT)/native/%.o,$(1))
# An engine of the T3 is tested on a mock of the rest of the card, so it needs its own program.
engine_objects = $(call native,$(wildcard base/*.c unit/main.c t3/log.c t3/$(1)/*.c \
	unit/t3/$(1)/*.c))

unit_programs := $(OUT)/unit $(OUT)/unit-t3-offload $(OUT)/unit-t3-rdma
unit_objects := $(call native,$(MODELS) $(TESTS))
offload_objects := $(call engine_objects,offload)
rdma_objects := $(call engine_objects,rdma)
plugin_objects := $(patsubst %.c,$(OUT)/pic/%.o,$(MODELS) $(wildcard qemu/*.c))
asan_objects := $(patsubst %.c,$(OUT)/pic-asan/%.o,$(MODELS) $(wildcard qemu/*.c))

.PHONY: unit plugin plugin-asan
unit: $(unit_programs)
plugin: $(OUT)/fabric.so
plugin-asan: $(OUT)/fabric-asan.so

$(OUT)/unit: $(unit_objects)
$(OUT)/unit-t3-offload: $(offload_objects)
$(OUT)/unit-t3-rdma: $(rdma_objects)

# Each is replaced rather than rewritten, because a guest or a test may be running the old file.
$(unit_programs):
	$(CC) $(SANITIZE) $^ $(LIBS) -o $@.new && mv $@.new $@

$(OUT)/fabric.so: $(plugin_objects)
	$(CC) $(SHARED) $^ $(LIBS) -o $@.new && mv $@.new $@

$(OUT)/fabric-asan.so: $(asan_objects)
	$(CC) $(SHARED) $(SANITIZE) $^ $(LIBS) -o $@.new && mv $@.new $@

$(OUT)/native/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(SANITIZE) -c $< -o $@

$(OUT)/pic/qemu/%.o $(OUT)/pic-asan/qemu/%.o: FLAGS += -D_FILE_OFFSET_BITS=64 \
	-fno-strict-aliasing -fwrapv -iquote qemu -isystem $(QEMU)/build -isystem $(QEMU)/include

$(OUT)/pic/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(PLUGIN) -O2 -c $< -o $@

$(OUT)/pic-asan/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(PLUGIN) $(SANITIZE) -c $< -o $@

-include $(patsubst %.o,%.d,$(sort $(unit_objects) $(offload_objects) $(rdma_objects) \
	$(plugin_objects) $(asan_objects)))
