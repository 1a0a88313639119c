/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fuzzing loop. An input is a list of steps, and a step is a list of choices
 * that the target draws on as it builds one well-formed request. So a mutation
 * changes one field or one request, and the rest keeps its meaning.
 */
#ifndef KGO_STRESS_FUZZER_H
#define KGO_STRESS_FUZZER_H

#include "stress.h"

/* Call @run for one input after another, while there is time. */
void fuzz(const char *name, void (*run)(void));

/* Go on to the input's next step, if it has one. */
bool next_step(void);

/* The step's next choice: a number below @limit, one in @odds, or an element. */
uint32_t choose(uint32_t limit);
#define rarely(odds)	(!choose(odds))
#define pick(array)	((array)[choose(ARRAY_SIZE(array))])

/* An input that is the first to reach some @place is kept, to be mutated. */
void reach(uint64_t place);

#endif /* KGO_STRESS_FUZZER_H */
