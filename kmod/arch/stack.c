// SPDX-License-Identifier: GPL-2.0
/* Stacks that the kernel can take for a task's own. */
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "arch/context.h"

#define STACK_PAGES (THREAD_SIZE / PAGE_SIZE)

/*
 * The stack tracer, and arm64's test for overflow, need THREAD_ALIGN. A module can
 * ask only through VM_IOREMAP, which aligns an area to its size rounded up to a power
 * of two. Where THREAD_ALIGN is twice THREAD_SIZE, that takes one more page.
 */
#define MAPPED_PAGES (STACK_PAGES + (THREAD_ALIGN > THREAD_SIZE))

static void put_pages(struct page **pages, unsigned int count)
{
	while (count--)
		__free_page(pages[count]);
}

/* The unmapped page between areas is the guard. */
void *kgo_arch_stack_alloc(gfp_t gfp)
{
	struct page *pages[STACK_PAGES + 1];
	unsigned int count = 0;
	void *stack = NULL;

	while (count < STACK_PAGES && (pages[count] = alloc_page(gfp)))
		count++;
	if (count == STACK_PAGES) {
		/* The extra page is never used, so it can be one that is there already. */
		pages[count] = pages[0];
		stack = vmap(pages, MAPPED_PAGES, VM_IOREMAP, PAGE_KERNEL);
	}
	if (!stack) {
		put_pages(pages, count);
		return NULL;
	}
	*(unsigned long *)stack = STACK_END_MAGIC;
	memset(kgo_stack_top(stack), 0, sizeof(struct pt_regs));
	return stack;
}

void kgo_arch_stack_free(void *stack)
{
	struct page *pages[STACK_PAGES];

	for (unsigned int i = 0; i < STACK_PAGES; i++)
		pages[i] = vmalloc_to_page(stack + i * PAGE_SIZE);
	vunmap(stack);
	put_pages(pages, STACK_PAGES);
}
