// SPDX-License-Identifier: GPL-2.0
#include "fuzzer.h"

#define CHOICES		32
#define STEPS_MAX	48
#define CORPUS_MAX	2048
#define PLACE_BITS	20
#define GOLDEN_RATIO	0x9e3779b97f4a7c15

struct step {
	uint32_t choices[CHOICES];
};

struct input {
	unsigned int nr_steps;
	struct step steps[STEPS_MAX];
};

static struct input corpus[CORPUS_MAX], input;
static unsigned int nr_kept, steps_begun, choices_made, nr_places;
static bool reached[1 << PLACE_BITS];

bool next_step(void)
{
	choices_made = 0;
	if (steps_begun == input.nr_steps)
		return false;
	steps_begun++;
	count(operations, 1);
	return true;
}

uint32_t choose(uint32_t limit)
{
	uint64_t choice = input.steps[steps_begun - 1].choices[choices_made % CHOICES];

	/* A step that runs out of choices uses them again, stirred. */
	return ((choice + choices_made++) * GOLDEN_RATIO >> 32) % limit;
}

void reach(uint64_t place)
{
	bool *seen = &reached[place * GOLDEN_RATIO >> (64 - PLACE_BITS)];

	nr_places += !*seen;
	*seen = true;
}

static void insert_step(const struct step *model)
{
	unsigned int at = roll(input.nr_steps + 1);
	struct step *step = &input.steps[at];

	if (input.nr_steps == STEPS_MAX)
		return;
	memmove(step + 1, step, (input.nr_steps++ - at) * sizeof(*step));
	for (int i = 0; i < CHOICES; i++)
		step->choices[i] = model ? model->choices[i] : random();
}

static void mutate(void)
{
	const struct input *other = &corpus[roll(nr_kept)];
	unsigned int at = roll(input.nr_steps);
	struct step *step = &input.steps[at];

	if (one_in(2))
		step->choices[roll(one_in(2) ? 8 : CHOICES)] = random();
	else if (one_in(3) && input.nr_steps > 1)
		memmove(step, step + 1, (--input.nr_steps - at) * sizeof(*step));
	else
		insert_step(one_in(2) ? NULL : &other->steps[roll(other->nr_steps)]);
}

static void make_input(void)
{
	if (nr_kept && !one_in(4)) {
		input = corpus[roll(nr_kept)];
		for (int left = 1 + roll(16); left; left--)
			mutate();
		return;
	}
	input.nr_steps = 0;
	for (int left = 1 + roll(STEPS_MAX); left; left--)
		insert_step(NULL);
}

void fuzz(const char *name, void (*run)(void))
{
	unsigned int inputs = 0, before;

	start_clock();
	do {
		make_input();
		steps_begun = 0;
		before = nr_places;
		run();
		if (nr_places > before)
			corpus[nr_kept < CORPUS_MAX ? nr_kept++ : roll(CORPUS_MAX)] = input;
		inputs++;
	} while (has_time());
	printf("%s: %u inputs reached %u places, and %u were kept\n", name, inputs, nr_places,
	       nr_kept);
	require(nr_places);
}
