// SPDX-License-Identifier: GPL-2.0
/* The NIC's parent device. It merges DMA segments as an IOMMU does, which sets gen_pool's chunks. */
#include <linux/dma-map-ops.h>
#include <linux/platform_device.h>

#include "rxbench.h"

static int map_sg(struct device *dev, struct scatterlist *list, int count,
		  enum dma_data_direction direction, unsigned long attributes)
{
	static dma_addr_t next_address = SZ_4G;
	struct scatterlist *entry, *segment = NULL;
	int index, segments = 0;

	for_each_sg(list, entry, count, index) {
		/* UML keeps both lengths in one field, which a later segment overwrites. */
		u64 length = entry->length;

		if (segment && sg_dma_len(segment) + length <= bench.config.segment_size) {
			sg_dma_len(segment) += length;
		} else {
			segment = segment ? sg_next(segment) : list;
			sg_dma_address(segment) = next_address;
			sg_dma_len(segment) = length;
			segments++;
		}
		next_address += length;
	}
	return segments;
}

#if RXBENCH_LINUX_7
static dma_addr_t map_one(struct device *dev, phys_addr_t address, size_t size,
			  enum dma_data_direction direction, unsigned long attributes)
{
	return address;
}
#else
static dma_addr_t map_one(struct device *dev, struct page *page, unsigned long offset, size_t size,
			  enum dma_data_direction direction, unsigned long attributes)
{
	return PFN_PHYS(page_to_pfn(page)) + offset;
}
#endif

/* A mapping holds nothing, but the DMA core calls this without a check. */
static void unmap_one(struct device *dev, dma_addr_t address, size_t size,
		      enum dma_data_direction direction, unsigned long attributes)
{
}

static const struct dma_map_ops operations = {
	.map_sg = map_sg,
#if RXBENCH_LINUX_7
	.map_phys = map_one,
	.unmap_phys = unmap_one,
#else
	.map_page = map_one,
	.unmap_page = unmap_one,
#endif
};

struct device *dma_device_create(void)
{
	struct platform_device *platform = platform_device_register_simple("rxbench", 0, NULL, 0);
	int error;

	if (IS_ERR(platform))
		return ERR_CAST(platform);
	set_dma_ops(&platform->dev, &operations);
	error = dma_coerce_mask_and_coherent(&platform->dev, DMA_BIT_MASK(64));
	return error ? ERR_PTR(error) : &platform->dev;
}
