// SPDX-License-Identifier: MIT
/* Reads the run's parameters: a line of `NAME VALUE` for each. */
#include <stdio.h>
#include <string.h>

#include "workload.h"

static unsigned long long value_of(FILE *file, const char *wanted)
{
	unsigned long long value;
	char name[64];

	rewind(file);
	while (fscanf(file, "%63s %llu", name, &value) == 2) {
		if (!strcmp(name, wanted))
			return value;
	}
	fail("the configuration lacks %s", wanted);
}

void read_config(const char *path, struct rxbench_config *config)
{
	FILE *file = fopen(path, "r");

	if (!file)
		fail("cannot open %s", path);
#define X(name) config->name = value_of(file, #name);
	RXBENCH_PARAMETERS(X)
	if (config->live) {
		RXBENCH_LIVE_PARAMETERS(X)
	}
#undef X
	fclose(file);
}
