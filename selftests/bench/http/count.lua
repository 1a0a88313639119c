-- SPDX-License-Identifier: GPL-2.0
--
-- wrk runs for a time. This ends it after a number of responses, as Ctrl-C would.

local ffi = require("ffi")
ffi.cdef("int getpid(void); int kill(int pid, int signal);")

local SIGINT = 2
local left

function init(args)
	left = tonumber(args[1])
end

function response()
	left = left - 1
	-- Again and again, since the first may come before wrk has gone to sleep.
	if left <= 0 then
		ffi.C.kill(ffi.C.getpid(), SIGINT)
	end
end

function done(summary)
	local e = summary.errors

	if e.connect + e.read + e.write + e.status + e.timeout == 0 then
		io.write(string.format("result %d %d\n", summary.duration * 1000, summary.requests))
	end
end
