// SPDX-License-Identifier: GPL-2.0
/*
 * Never linked. The build keeps what the compiler says about this file, and
 * wrong_types_test.sh checks that it refuses the marked lines and no others.
 */
#include <kgo/select.h>

struct point {
	int x, y;
};

struct size {
	int width, height;
};

DECLARE_KGO_CHAN(int_chan, int);
DECLARE_KGO_CHAN(point_chan, struct point);
DECLARE_KGO_CHAN(pointer_chan, struct point *);

static __maybe_unused void use(struct int_chan *ints, struct point_chan *points,
			       struct pointer_chan *pointers, struct kgo_chan *raw,
			       int i, long l, struct point point, struct size size, void *any)
{
	const int constant = i;

	kgo_chan_send(ints, i, KGO_NOW);
	kgo_chan_send(ints, constant, KGO_NOW);
	kgo_chan_send(ints, 1, KGO_NOW);
	kgo_chan_send(points, point, KGO_NOW);
	kgo_chan_send(pointers, &point, KGO_NOW);
	kgo_chan_send(pointers, NULL, KGO_NOW);
	kgo_chan_recv(points, &point, KGO_NOW);
	kgo_chan_recv(points, NULL, KGO_NOW);
	kgo_chan_close(raw);

	kgo_chan_send(ints, l, KGO_NOW);		/* refused: send_wider */
	kgo_chan_send(ints, &i, KGO_NOW);		/* refused: send_address */
	kgo_chan_send(ints, "text", KGO_NOW);		/* refused: send_string_constant */
	kgo_chan_send(pointers, 1, KGO_NOW);		/* refused: send_number_as_pointer */
	kgo_chan_send(points, size, KGO_NOW);		/* refused: send_other_struct */
	kgo_chan_send(pointers, &size, KGO_NOW);	/* refused: send_other_pointer */
	kgo_chan_send(raw, i, KGO_NOW);			/* refused: send_on_raw */
	kgo_chan_recv(ints, &l, KGO_NOW);		/* refused: recv_wider */
	kgo_chan_recv(ints, &constant, KGO_NOW);	/* refused: recv_into_const */
	kgo_chan_recv(ints, any, KGO_NOW);		/* refused: recv_into_void */
	kgo_chan_recv(pointers, &point, KGO_NOW);	/* refused: recv_pointee */
	kgo_chan_try_send(ints, l);			/* refused: try_send */
	kgo_chan_try_recv(points, &size);		/* refused: try_recv */
	kgo_case_send(points, size);			/* refused: case_send */
	kgo_case_recv(ints, &l);			/* refused: case_recv */
	kgo_chan_close(&point);				/* refused: not_a_channel */
	ints = kgo_chan_make(point_chan, NULL, 0);	/* refused: make_other_type */
}
