/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_IO_H
#define _KGO_IO_H

#include <kgo/buf.h>
#include <kgo/copy.h>
#include <kgo/file.h>
#include <kgo/serve.h>
#include <kgo/socket.h>

#endif /* _KGO_IO_H */
