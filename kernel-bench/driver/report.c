// SPDX-License-Identifier: GPL-2.0
/* Prints results on the host's standard output, a line at a time. */
#include <os.h>

#include "rxbench.h"

void print(const char *format, ...)
{
	static char line[SZ_16K];
	static size_t length;
	va_list arguments;

	va_start(arguments, format);
	length += vscnprintf(line + length, sizeof(line) - length, format, arguments);
	va_end(arguments);
	if (length && line[length - 1] == '\n') {
		os_write_file(1, line, length);
		length = 0;
	}
}

void report(const char *name, u64 value)
{
	print("result %s %llu\n", name, value);
}
