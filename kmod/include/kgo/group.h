/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_GROUP_H
#define _KGO_GROUP_H

#include <linux/ktime.h>
#include <linux/types.h>

struct kgo_group;

#define KGO_GROUP_DEPTH_MAX 32	/* deepest nesting of groups */

/**
 * struct kgo_group_opts - what kind of group; all zeroes is a plain one
 * @deadline: if not zero, when the group cancels itself
 * @limit: if not zero, the most live goroutines, not counting nested groups'
 * @cancel_on_error: the first goroutine to fail cancels the group
 */
struct kgo_group_opts {
	ktime_t deadline;
	unsigned int limit;
	bool cancel_on_error;
};

/**
 * struct kgo_owned - something that a group releases when it ends
 * @release: called once, in process context, after the group's goroutines
 *	have returned; newest first. It may sleep, and may free this struct.
 * @group: private
 * @node: private
 */
struct kgo_owned {
	void (*release)(struct kgo_owned *owned);
	struct kgo_group *group;
	struct list_head node;
};

/**
 * kgo_group_create() - make a group
 * @parent: the group to nest in, or NULL for the runtime that modules share
 * @opts: the options, or NULL
 *
 * The group lasts until it or an ancestor is destroyed or released. The child
 * of a cancelled group starts cancelled.
 *
 * Context: Process. May sleep.
 * Return: the group, or an ERR_PTR() of -ENOMEM, -EMLINK past
 * %KGO_GROUP_DEPTH_MAX, or -ECANCELED if @parent has ended.
 */
struct kgo_group *kgo_group_create(struct kgo_group *parent, const struct kgo_group_opts *opts);

/**
 * kgo_group_destroy() - cancel a group, wait for it, and end it
 * @group: the group
 *
 * Ending a group ends those nested in it and releases what they own. After
 * that none of their goroutines or release functions runs, so this one call
 * makes a module safe to unload. Neither cancellation nor a signal cuts it short.
 *
 * Context: May park. Not from a goroutine inside @group: that logs a warning
 * and acts as kgo_group_release().
 * Return: what kgo_group_error() would.
 */
int kgo_group_destroy(struct kgo_group *group);

/**
 * kgo_group_release() - cancel a group, and let it end once it is empty
 * @group: the group, which may be the caller's own
 *
 * Destroying an ancestor waits for this to finish.
 *
 * Context: Any but NMI. Never parks.
 */
void kgo_group_release(struct kgo_group *group);

/**
 * kgo_group_get() - keep a pointer to a group usable after the group ends
 * @group: the group
 *
 * A group that has ended is cancelled and empty, and ending it again does
 * nothing.
 *
 * Context: Any.
 * Return: @group.
 */
struct kgo_group *kgo_group_get(struct kgo_group *group);

/**
 * kgo_group_put() - undo kgo_group_get()
 * @group: the group
 *
 * Context: Any but NMI.
 */
void kgo_group_put(struct kgo_group *group);

/**
 * kgo_group_self() - the calling goroutine's group
 *
 * Context: Any.
 * Return: the group, or NULL outside a goroutine.
 */
struct kgo_group *kgo_group_self(void);

/**
 * kgo_group_cancel() - cancel a group and all that are nested in it
 * @group: the group
 *
 * Their goroutines' waits end, and their safe points and new spawns fail, with
 * -ECANCELED. If another cancellation is under way, this leaves the nested
 * groups to that one.
 *
 * Context: Any but NMI. Never parks.
 */
void kgo_group_cancel(struct kgo_group *group);

/**
 * kgo_group_wait() - wait until no goroutine is left in or under a group
 * @group: the group, which can be used again afterwards
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: 0, or -EDEADLK if the caller is inside @group.
 */
int kgo_group_wait(struct kgo_group *group, ktime_t deadline);

/**
 * kgo_group_cancelled() - whether and why a group is cancelled
 * @group: the group
 *
 * Context: Any.
 * Return: 0, -ETIMEDOUT if its deadline or an ancestor's passed, or -ECANCELED.
 */
int kgo_group_cancelled(const struct kgo_group *group);

/**
 * kgo_group_error() - the first failure among a group's own goroutines
 * @group: the group
 *
 * Returning -ECANCELED after being cancelled is not a failure.
 *
 * Context: Any.
 * Return: the negative errno that the goroutine returned, or 0.
 */
int kgo_group_error(const struct kgo_group *group);

/**
 * kgo_group_own() - have a group release something when it ends
 * @group: the group
 * @owned: embedded in that thing
 * @release: how to release it
 *
 * Context: Any but NMI. Never parks.
 * Return: 0, or -ECANCELED if @group has ended, and the thing stays the caller's.
 */
int kgo_group_own(struct kgo_group *group, struct kgo_owned *owned,
		  void (*release)(struct kgo_owned *owned));

/**
 * kgo_group_disown() - take something back from its group
 * @owned: zeroed, or once passed to kgo_group_own()
 *
 * Context: Any but NMI. Never parks.
 * Return: true if a group owned it, and now will not release it. False if none
 * did, or its release has been called or is about to be.
 */
bool kgo_group_disown(struct kgo_owned *owned);

#endif /* _KGO_GROUP_H */
