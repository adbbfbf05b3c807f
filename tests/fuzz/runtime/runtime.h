/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a target can do with the stand-in for the kernel. That has one thread and a clock of its
 * own: work runs, and time passes, only when the target says so or when a driver waits.
 */
#ifndef FUZZ_RUNTIME_H
#define FUZZ_RUNTIME_H

#include "fuzz.h"

/* memory.c */
extern unsigned int fuzz_nr_allocated;	/* and not yet freed */
extern unsigned int fuzz_nr_refused;
/* Each allocation shifts out the lowest bit, and fails if that is set. */
extern unsigned int fuzz_refusals;
bool fuzz_refuse_allocation(void);

/* lock.c */
extern unsigned int fuzz_nr_spinlocks;	/* held */

/* work.c */
void fuzz_run_work(void);
void fuzz_pass_ms(unsigned int ms);
/* Checks that nothing is allocated, locked or pending, and makes all as it was at the start. */
void fuzz_kernel_reset(void);

/* index.c */
void fuzz_xarrays_reset(void);

#endif
