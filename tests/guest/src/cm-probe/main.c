// SPDX-License-Identifier: GPL-2.0
/* cm-probe observe DEVICE | case NAME [ARGUMENT...] */
#include "probe.h"

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc >= 3 && !strcmp(argv[1], "case"))
		return case_run(argc - 2, argv + 2);
	if (argc == 3 && !strcmp(argv[1], "observe")) {
		use_device(argv[2]);
		observe_call_order(argv[2]);
		observe_all(argv[2]);
		return 0;
	}
	errx(2, "usage: cm-probe observe DEVICE | case NAME [ARGUMENT...]");
}
