// SPDX-License-Identifier: GPL-2.0
/*
 * An interrupt handler that feeds a goroutine. An hrtimer stands in for a device
 * that has a reading every period, and the goroutine reports on them each second.
 *
 *	insmod kgo_sensor.ko period_us=1000 count=5000
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <kgo/kgo.h>

#include <linux/hrtimer.h>
#include <linux/module.h>

#define PERIOD_MIN_US	100
#define BACKLOG		256

static unsigned int period_us = 1000;
module_param(period_us, uint, 0444);
MODULE_PARM_DESC(period_us, "Time between readings; at least " __stringify(PERIOD_MIN_US));

static unsigned long count = 5000;
module_param(count, ulong, 0444);
MODULE_PARM_DESC(count, "Readings to take");

struct reading {
	ktime_t taken_at;
};

DECLARE_KGO_CHAN(reading_chan, struct reading);

static struct kgo_group *group;
static struct reading_chan *readings;
static struct hrtimer device;

/* An interrupt cannot wait, so a reading that finds the channel full is dropped. */
static enum hrtimer_restart device_interrupt(struct hrtimer *timer)
{
	static unsigned long taken;
	struct reading reading = { .taken_at = ktime_get() };

	kgo_chan_try_send(readings, reading);
	if (++taken == count) {
		kgo_chan_close(readings);
		return HRTIMER_NORESTART;
	}
	hrtimer_forward_now(timer, (u64)period_us * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static long consume(void *ticker)
{
	unsigned long received = 0;
	struct reading reading;
	s64 worst_us = 0;
	int ret;

	for (;;) {
		ret = kgo_select(NULL, KGO_FOREVER, kgo_case_recv(readings, &reading),
				 kgo_case_timer(ticker));
		switch (ret) {
		case 0:
			received++;
			worst_us = max(worst_us, ktime_us_delta(ktime_get(), reading.taken_at));
			break;
		case 1:
			pr_info("%lu readings so far, up to %lld us late\n", received, worst_us);
			break;
		case -EPIPE:
			pr_info("%lu readings, %lu dropped\n", received, count - received);
			return 0;
		default:
			return ret;
		}
	}
}

static int __init start(void)
{
	struct kgo_timer *ticker = kgo_timer_make(group);

	readings = kgo_chan_make(reading_chan, group, BACKLOG);
	return PTR_ERR_OR_ZERO(readings) ?: PTR_ERR_OR_ZERO(ticker) ?:
	       kgo_timer_start(ticker, kgo_after(NSEC_PER_SEC), NSEC_PER_SEC) ?:
	       kgo_spawn(group, consume, ticker);
}

static int __init kgo_sensor_init(void)
{
	int err;

	if (period_us < PERIOD_MIN_US || !count)
		return -EINVAL;
	group = kgo_group_create(NULL, NULL);
	if (IS_ERR(group))
		return PTR_ERR(group);
	err = start();
	if (err) {
		kgo_group_destroy(group);
		return err;
	}

	hrtimer_init(&device, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	device.function = device_interrupt;
	hrtimer_start(&device, 0, HRTIMER_MODE_REL);
	return 0;
}
module_init(kgo_sensor_init);

/* The device goes quiet first, since the group frees the channel that it sends on. */
static void __exit kgo_sensor_exit(void)
{
	hrtimer_cancel(&device);
	kgo_group_destroy(group);
}
module_exit(kgo_sensor_exit);

MODULE_DESCRIPTION("kgo sample: an interrupt handler that feeds a goroutine");
MODULE_LICENSE("GPL");
