#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kgo-kv, with Redis's clients, and with Redis itself to say what the replies should be.

. common/servers.sh

require_bpf kgo-kv --listen 127.0.0.1:0 --max-keys 2000
shared_port=$port

redis-server --port 0 --unixsocket "$tmp/redis" --save '' >/dev/null &
until socat -u /dev/null "unix:$tmp/redis" 2>/dev/null; do
	kill -0 $! || exit
	sleep 0.05
done

use_shared()
{
	port=$shared_port
}

# Usage: resp WORD...
# Print a command whose words are in printf's notation.
resp()
{
	local LC_ALL=C word bytes

	printf '*%d\r\n' $#
	for word; do
		printf -v bytes %b "${word//\\0/.}"
		printf '$%d\r\n%b\r\n' ${#bytes} "$word"
	done
}

# Errors need not be worded alike.
printable()
{
	sed 's/^-ERR .*/-ERR/' | cat -v
}

# Usage: matches_redis [FILTER]
# Send the standard input to both servers.
matches_redis()
{
	local expected

	cat >"$tmp/commands"
	expected=$(socat -t 60 - "unix:$tmp/redis" <"$tmp/commands" | printable)
	[[ $expected ]] && same "$("${1-cat}" <"$tmp/commands" | exchange | printable)" "$expected"
}

# Usage: replies REPLY...
replies()
{
	same "$(exchange | printable | tr '\n' ' ' | sed 's/\^M//g')" "$* "
}

key64=$(printf 'k%.0s' {1..64})
value1024=$(printf 'v%.0s' {1..1024})

test_each_command_matches_redis()
{
	{
		resp PING; resp ping hi; resp ECHO ''; resp eChO 'a\r\nb'
		resp GET a; resp SET a 1; resp SET b ''; resp GET a; resp GET b; resp SET a longer
		resp SET a s; resp GET a; resp EXISTS a b a c; resp DEL a c a; resp EXISTS a; resp GET a
	} | matches_redis
}

test_wrong_commands_match_redis()
{
	{
		resp NOPE x; resp ''; resp GET; resp GET a b; resp SET a; resp SET a b c; resp ECHO
		resp PING a b; resp DEL; resp EXISTS; resp INCR; printf '*0\r\n*-1\r\n'; resp PING
	} | matches_redis
}

test_incr_matches_redis()
{
	local value

	{
		resp INCR fresh; resp INCR fresh
		for value in 0 -1 41 9223372036854775806 9223372036854775807 9223372036854775808 \
			-9223372036854775808 '' x 1x ' 1' '1 ' +1 01 -0 - 1.0; do
			resp SET n "$value"; resp INCR n; resp GET n
		done
	} | matches_redis
}

test_keys_and_values_are_binary()
{
	{
		resp SET k 1; resp SET 'k\0' '\0\xff\r\n'; resp SET '' 3; resp SET "$key64" "$value1024"
		resp GET k; resp GET 'k\0'; resp GET 'k\0\0'; resp GET ''; resp GET "$key64"
	} | matches_redis
}

test_inline_commands_match_redis()
{
	matches_redis <<-'EOF'
	PING

	  set  i	"a b"
	GET i
	ECHO "\x41\x4g\n\t\"\\\z"
	ECHO 'a\'b\n"'
	ECHO x"y z"
	ECHO ""
	EXISTS i i
	EOF
}

test_protocol_errors_match_redis_and_close()
{
	local bad

	# shellcheck disable=SC2016 # the protocol's own dollar signs
	for bad in '*x' '*1\r\n+PING' '*1\r\n$-1' '*1\r\n$x' '*1\r\n$999999999999' 'ECHO "a' "ECHO 'a'b"; do
		printf %b "PING\r\n$bad\r\n" | matches_redis || return
	done
	connect && printf '*x\r\n' >&"$fd" && read -r -t 60 -u "$fd" _ && is_closed
}

test_commands_may_arrive_in_any_pieces()
{
	{ resp SET piece 'a\r\nb'; echo 'GET piece'; resp DEL piece other; } | matches_redis dribble
}

test_too_long_is_an_error_that_loses_nothing()
{
	{
		resp SET long kept; resp SET long "$value1024."; resp SET "$key64." v
		resp SET long "$(printf %99999s '')"; echo "SET long $value1024.."
		resp DEL long "$key64."; resp DEL long {1..1024}; resp GET long; resp DEL long {1..1023}
	} | replies +OK -ERR -ERR -ERR -ERR -ERR -ERR "\$4" kept :1
}

test_the_body_of_an_http_request_is_not_run()
{
	printf '%s\r\n' 'POST / HTTP/1.1' 'Host: x' '' 'SET posted 1' |
		socat -t 30 - "tcp:127.0.0.1:$port" >/dev/null 2>&1
	same "$(redis-cli -p "$port" EXISTS posted)" 0
}

test_a_control_byte_is_not_taken_for_a_colon()
{
	{ resp $'host\x1a'; resp PING; } | replies -ERR +PONG
}

test_a_full_store_refuses_only_new_keys()
{
	start small kgo-kv --listen 127.0.0.1:0 --max-keys 2 &&
		printf '%s\r\n' 'SET a 1' 'SET b 2' 'SET c 3' 'INCR c' 'SET a 4' 'INCR b' 'GET a' \
			'DEL a' 'SET c 5' | replies +OK +OK -ERR -ERR +OK :3 "\$1" 4 :1 +OK
}

test_incr_is_atomic_under_redis_benchmark()
{
	redis-benchmark -p "$port" -q -c 20 -n 4000 -P 8 INCR counted >/dev/null 2>&1 &&
		same "$(redis-cli -p "$port" GET counted)" 4000
}

test_redis_benchmark_and_redis_cli_pipe_see_no_error()
{
	local report

	report=$(redis-benchmark -p "$port" --csv -c 10 -n 500 -r 100 -t ping,set,get 2>&1) &&
		same "$(grep -c '^"[PSG]' <<<"$report")" 4 &&
		report=$(for i in {1..500}; do resp SET "p$i" "$i"; done | redis-cli -p "$port" --pipe) &&
		same "${report##*$'\n'}" 'errors: 0, replies: 500'
}

run_tests use_shared
