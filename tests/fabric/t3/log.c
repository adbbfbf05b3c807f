// SPDX-License-Identifier: GPL-2.0
/* What the engines say, under the card's name. */
#include "t3/card.h"

void t3_complain(struct t3_card *card, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (t3_is_stopped(card))
		sim_trace(card->name, "while stopped: %s", text);
	else
		sim_complain(card->name, "%s", text);
}

void t3_trace(struct t3_card *card, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	sim_trace(card->name, "%s", text);
}
