/* SPDX-License-Identifier: MIT */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stddef.h>

#include "../driver/abi.h"

#define PAGE_SIZE 4096

/* Returns the result of a call, or ends the run with its name and errno if it is negative. */
#define CHECK(call) checked((call), #call)

/* system.c */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void power_off(void);
long checked(long result, const char *call);
void set_sysctl(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));
void bring_up(const char *device, const char *address);
int create_udmabuf(size_t size);

/* config.c */
void read_config(const char *path, struct rxbench_config *config);

/* devmem.c */
void devmem_bind(const struct rxbench_config *config);

/* zcrx.c */
void zcrx_register(const struct rxbench_config *config);
void zcrx_join(const struct rxbench_config *config, struct rxbench_role *role);

#endif
