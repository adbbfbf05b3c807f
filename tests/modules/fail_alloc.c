// SPDX-License-Identifier: GPL-2.0
/*
 * Fail-nth injection that counts by call site, and in every context.
 *
 * The kernel's /proc/PID/fail-nth reaches one task, while most of a connection is made by workers.
 * It also counts each of the thousands of like allocations that a device's sysfs files need. This
 * module answers the same two hooks, should_failslab() and should_fail_alloc_page(). A site is the
 * innermost frames that lie in Verbena's modules, and its first "depth" allocations fail in turn.
 *
 * Writing 1 to "armed" begins a run, in which one allocation that has never failed does; 0 ends it.
 * "failed" then names the site, or is empty if the run met none. Load this before the stack.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/irq.h>
#include <linux/jhash.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/stacktrace.h>

#define MAX_MODULES 8
#define MAX_SITES 8192
#define SITE_FRAMES 4
/* An allocation that does not warn has a fallback, such as vmalloc(), which must fail with it. */
#define MAX_FALLBACKS 4

/**
 * struct site - A place that allocates
 * @key: the hash of its frames, which stays the same when a module is loaded again; 0 if unused
 * @run: the last run that came here
 * @hits: how often that one did
 * @tried: how many of its allocations have failed, one in each run
 */
struct site {
	u32 key;
	unsigned int run, hits, tried;
};

/* The last two calls in our modules, and the function of another module that they called. */
struct place {
	void *ours[2];
	void *callee;
};

/* Protects all of these. */
static DEFINE_RAW_SPINLOCK(lock);
static struct module *watched[MAX_MODULES];
static struct site sites[MAX_SITES];
static struct site *falling;
static unsigned int run, fallbacks;
static bool armed, fired;

static char failed[256];
module_param_string(failed, failed, sizeof(failed), 0400);

static unsigned int depth = 2;
module_param(depth, uint, 0600);

/* Returns a name for the address that does not depend on where its module lies, or 0. */
static u32 frame_key(unsigned long address)
{
	for (int i = 0; i < MAX_MODULES; i++) {
		struct module *module = watched[i];
		unsigned long base;

		if (!module || !within_module(address, module))
			continue;
		base = within_module_init(address, module) ? (unsigned long)module->init :
							     (unsigned long)module->exit;
		return jhash(module->name, strlen(module->name), address - base) | 1;
	}
	return 0;
}

#ifdef CONFIG_GCOV_KERNEL
void __gcov_init(void *info);
#endif

/* The kernel's own functions that do not survive a failure, whoever calls them. */
static struct spared {
	void *start;
	unsigned long size;
} spared[] = {
#ifdef CONFIG_GCOV_KERNEL
	{ __gcov_init },
#endif
	/* With no memory for a page table, x86's clean-up warns. */
	{ remap_pfn_range },
	/* With none to erase a descriptor from its tree, 6.12 frees it and leaves it there. */
	{ irq_free_descs },
};

static int spared_measure(void)
{
	char text[KSYM_SYMBOL_LEN];

	for (int i = 0; i < ARRAY_SIZE(spared); i++) {
		const char *slash;

		sprint_symbol(text, (unsigned long)spared[i].start);
		slash = strchr(text, '/');
		if (!slash || kstrtoul(slash + 1, 0, &spared[i].size))
			return -ENOENT;
	}
	return 0;
}

static bool frame_is_spared(unsigned long address)
{
	for (int i = 0; i < ARRAY_SIZE(spared); i++)
		if (address - (unsigned long)spared[i].start < spared[i].size)
			return true;
	return false;
}

/* Returns NULL unless one of our modules is behind the allocation. */
static struct site *site_find(const unsigned long *frames, unsigned int count, struct place *place)
{
	unsigned int found = 0;
	u32 key = 0;

	for (unsigned int i = 0; i < count && found < SITE_FRAMES; i++) {
		u32 frame = frame_key(frames[i]);

		if (frame_is_spared(frames[i]))
			return NULL;
		if (!frame) {
			if (!found && frames[i] >= MODULES_VADDR &&
			    !within_module(frames[i], THIS_MODULE))
				place->callee = (void *)frames[i];
			continue;
		}
		if (found < ARRAY_SIZE(place->ours))
			place->ours[found] = (void *)frames[i];
		key = jhash_2words(key, frame, 0) | 1;
		found++;
	}
	for (unsigned int i = 0; found && i < MAX_SITES; i++) {
		struct site *site = &sites[(key / 2 + i) % MAX_SITES];

		if (!site->key)
			site->key = key;
		if (site->key == key)
			return site;
	}
	WARN_ONCE(found, "too many sites");
	return NULL;
}

static bool site_fails(struct site *site, gfp_t gfp, const struct place *place)
{
	if (site->run != run) {
		site->run = run;
		site->hits = 0;
	}
	site->hits++;

	if (!fired && site->tried < depth && site->hits > site->tried) {
		site->tried++;
		fired = true;
		fallbacks = 0;
		snprintf(failed, sizeof(failed), "%pS #%u, from %ps, inside %ps", place->ours[0],
			 site->hits, place->ours[1], place->callee);
	} else if (site != falling || ++fallbacks > MAX_FALLBACKS) {
		return false;
	}
	falling = gfp & __GFP_NOWARN ? site : NULL;
	return true;
}

/* KASAN, kmemleak and debugobjects allocate with these, as does the slab's first try for a page. */
static bool is_optional(gfp_t gfp)
{
	const gfp_t nested = __GFP_NORETRY | __GFP_NOMEMALLOC | __GFP_NOWARN;

	return (gfp & nested) == nested || gfp == (__GFP_HIGH | __GFP_NOWARN);
}

static bool allocation_fails(gfp_t gfp)
{
	unsigned long frames[48], flags;
	struct place place = {};
	unsigned int count;
	struct site *site;
	bool fails;

	/* What an interrupt allocates has nothing to do with the code that it interrupted. */
	count = filter_irq_stacks(frames, stack_trace_save(frames, ARRAY_SIZE(frames), 0));

	raw_spin_lock_irqsave(&lock, flags);
	site = armed ? site_find(frames, count, &place) : NULL;
	fails = site && site_fails(site, gfp, &place);
	raw_spin_unlock_irqrestore(&lock, flags);
	return fails;
}

/* Returns 0 if the hook's answer is to be looked at. */
static int hook_enter(struct kretprobe_instance *call, gfp_t gfp)
{
	*(gfp_t *)call->data = gfp;
	return !READ_ONCE(armed) || (READ_ONCE(fired) && !READ_ONCE(falling)) ||
	       (gfp & __GFP_NOFAIL) || is_optional(gfp);
}

static int slab_enter(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return hook_enter(call, (__force gfp_t)regs_get_kernel_argument(regs, 1));
}

static int page_enter(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return hook_enter(call, (__force gfp_t)regs_get_kernel_argument(regs, 0));
}

static int hook_leave(struct kretprobe_instance *call, struct pt_regs *regs)
{
	if (allocation_fails(*(gfp_t *)call->data))
		regs_set_return_value(regs, true);
	return 0;
}

#define HOOK(name, enter)								\
	(&(struct kretprobe){ .kp.symbol_name = (name), .entry_handler = (enter),	\
			      .handler = hook_leave, .maxactive = 64, .data_size = sizeof(gfp_t) })

static struct kretprobe *hooks[] = {
	HOOK("should_failslab", slab_enter),
	HOOK("should_fail_alloc_page", page_enter),
};

static int armed_set(const char *text, const struct kernel_param *param)
{
	bool on;

	if (kstrtobool(text, &on))
		return -EINVAL;

	guard(raw_spinlock_irqsave)(&lock);
	WRITE_ONCE(armed, on);
	if (on) {
		run++;
		failed[0] = '\0';
		WRITE_ONCE(fired, false);
		WRITE_ONCE(falling, NULL);
	}
	return 0;
}

static const struct kernel_param_ops armed_ops = { .set = armed_set };
module_param_cb(armed, &armed_ops, NULL, 0200);

static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data, *old = state == MODULE_STATE_COMING ? NULL : module;

	if (state == MODULE_STATE_LIVE || !module->version ||
	    !strstarts(module->version, "verbena"))
		return NOTIFY_DONE;

	guard(raw_spinlock_irqsave)(&lock);
	for (int i = 0; i < MAX_MODULES; i++) {
		if (watched[i] == old) {
			watched[i] = old ? NULL : module;
			break;
		}
	}
	return NOTIFY_OK;
}

static struct notifier_block module_events = { .notifier_call = module_event };

static int __init fail_alloc_init(void)
{
	int err = spared_measure() ?: register_kretprobes(hooks, ARRAY_SIZE(hooks));

	if (err)
		return err;
	err = register_module_notifier(&module_events);
	if (err)
		unregister_kretprobes(hooks, ARRAY_SIZE(hooks));
	return err;
}

static void __exit fail_alloc_exit(void)
{
	unregister_module_notifier(&module_events);
	unregister_kretprobes(hooks, ARRAY_SIZE(hooks));
}

module_init(fail_alloc_init);
module_exit(fail_alloc_exit);
MODULE_DESCRIPTION("Fails each allocation of Verbena's modules in turn");
MODULE_LICENSE("GPL");
