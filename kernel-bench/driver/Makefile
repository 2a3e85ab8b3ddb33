# SPDX-License-Identifier: GPL-2.0
ccflags-y += -Wall -Wextra -Werror
obj-y += control.o dma.o holdings.o netdev.o reader.o report.o
ifdef CONFIG_SMP
obj-y += live/cores.o live/measure.o live/order.o live/poll.o live/probes.o live/sampler.o
obj-y += live/sender.o
else
obj-y += link.o measure.o moderation.o napi.o nic.o refill.o requests.o settings.o steps.o
obj-y += trace.o writer.o
endif
obj-$(CONFIG_IO_URING_ZCRX) += zcrx.o
