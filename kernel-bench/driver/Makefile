# SPDX-License-Identifier: GPL-2.0
ccflags-y += -Wall -Wextra -Werror
obj-y += control.o dma.o holdings.o link.o measure.o napi.o netdev.o nic.o reader.o
obj-y += requests.o trace.o writer.o
obj-$(CONFIG_IO_URING_ZCRX) += zcrx.o
