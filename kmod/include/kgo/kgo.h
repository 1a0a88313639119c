/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kgo's API for other modules. Include it before any other header: see
 * <kgo/current.h>.
 */
#ifndef _KGO_KGO_H
#define _KGO_KGO_H

#include <kgo/current.h>

#include <kgo/chan.h>
#include <kgo/export.h>
#include <kgo/goroutine.h>
#include <kgo/group.h>
#include <kgo/io.h>
#include <kgo/lock.h>
#include <kgo/runtime.h>
#include <kgo/select.h>
#include <kgo/timer.h>
#include <kgo/waitqueue.h>

#endif /* _KGO_KGO_H */
