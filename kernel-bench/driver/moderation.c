// SPDX-License-Identifier: GPL-2.0
/* When a queue may interrupt: by fixed limits, or by those that the kernel's net_dim chooses. */
#include "rxbench.h"

static void use_profile(struct moderation *moderation)
{
	u32 index = moderation->dim.profile_ix;

	moderation->delay_ns = rxbench_profile(bench.config.dim_usecs, index) * NSEC_PER_USEC;
	moderation->frames = rxbench_profile(bench.config.dim_frames, index);
}

static void on_decision(struct work_struct *work)
{
	struct moderation *moderation = container_of(work, struct moderation, dim.work);

	use_profile(moderation);
	moderation->dim.state = DIM_START_MEASURE;
}

void moderation_init(struct moderation *moderation)
{
	moderation->delay_ns = bench.config.rx_usecs_ns;
	moderation->frames = bench.config.rx_frames;
	moderation->load_ppm = NSEC_PER_MSEC;
	if (!bench.config.adaptive)
		return;
	INIT_WORK(&moderation->dim.work, on_decision);
	moderation->dim.profile_ix = bench.config.dim_start;
	use_profile(moderation);
}

void moderation_count(struct moderation *moderation, const struct packet *packet)
{
	moderation->micropackets += (u64)packet->segments * moderation->load_ppm;
	moderation->microbytes += (u64)(packet->bytes + packet->segments * (ETH_HLEN + DATA_HEADERS)) *
				  moderation->load_ppm;
}

/* Each sample sees the load off by a share of its own, as `nic.dim_noise_pct` says. */
void moderation_sample(struct moderation *moderation, u64 interrupts)
{
	ktime_t began = moderation->dim.start_sample.time;
	u64 noise = bench.config.dim_noise_ppm;
	struct dim_sample sample = {};

	if (!bench.config.adaptive || !bench.started_at)
		return;
	dim_update_sample(interrupts, moderation->micropackets / NSEC_PER_MSEC,
			  moderation->microbytes / NSEC_PER_MSEC, &sample);
	net_dim(&moderation->dim, DIM_SAMPLE(sample));
	if (!noise || moderation->dim.start_sample.time == began)
		return;
	moderation->load_ppm = NSEC_PER_MSEC - 3 * noise;
	for (int draw = 0; draw < 3; draw++)
		moderation->load_ppm += link_random_below(2 * noise);
}
