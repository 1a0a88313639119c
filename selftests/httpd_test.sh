#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kgo-httpd, with curl, wrk and requests of our own.

. common/servers.sh

root=$tmp/root
mkdir -p "$root/dir"
echo -n file >"$root/a b.txt"
echo secret >"$tmp/secret"
ln -s ../secret "$root/link"
head -c 3M /dev/urandom >"$root/dir/large"
mkfifo "$root/fifo"

require_bpf kgo-httpd --listen 127.0.0.1:0 --root "$root"
shared_pid=$pid shared_port=$port

get='GET / HTTP/1.1\r\nHost: h\r\n\r\n'
post='POST / HTTP/1.1\r\nHost: h\r\n'

start_own()
{
	start own kgo-httpd --listen 127.0.0.1:0 "$@"
}

stop_own()
{
	[[ $pid == "$shared_pid" ]] || { kill -KILL "$pid"; wait "$pid"; } 2>/dev/null
	pid=$shared_pid port=$shared_port
}

# Each reply as its status, and a colon and its body if it has one.
summarise()
{
	local LC_ALL=C replies summary=''

	replies=$(cat; echo .)
	replies=${replies%.}
	while [[ $replies == 'HTTP/1.1 '* ]]; do
		summary+=" ${replies:9:3}"
		replies=${replies#*$'\r\n\r\n'}
		[[ $replies == HTTP/* || ! $replies ]] && continue
		summary+=":${replies%%HTTP/*}"
		replies=${replies#"${replies%%HTTP/*}"}
	done
	echo "${summary# }$replies"
}

# Usage: gets SUMMARY REQUEST...
# Each request, in printf's notation, goes on a connection of its own.
gets()
{
	local request

	for request in "${@:2}"; do
		same "$(printf %b "$request" | exchange | summarise)" "$1" ||
			{ echo "# for ${request:0:100}"; return 1; }
	done
}

hello='200:Hello, World!'

test_curl_gets_hello_twice_on_one_connection()
{
	same "$(curl -sS -w ' %{num_connects} ' "http://127.0.0.1:$port/"{,?query})" \
		'Hello, World! 1 Hello, World! 0 '
}

test_head_has_the_length_and_no_body()
{
	[[ $(curl -sSI "http://127.0.0.1:$port/") == *'Content-Length: 13'* ]] &&
		gets "200 200 $hello" "HEAD / HTTP/1.1\r\n\r\nHEAD /dir/large HTTP/1.1\r\n\r\n$get"
}

test_connections_persist_as_each_version_asks()
{
	local keep='GET / HTTP/1.0\r\nconnection: Keep-Alive\r\n\r\n'

	gets "$hello" "GET / HTTP/1.0\r\n\r\n$get" \
		"GET / HTTP/1.1\r\nCONNECTION: te ,\tCLOSE \r\n\r\n$get" &&
		gets "$hello $hello" "$keep$get" "\r\n$get\r\nGET http://h HTTP/1.1\nHost: h\n\n" &&
		[[ $(printf %b "$keep" | exchange) == *'Connection: keep-alive'* ]] &&
		connect && printf 'GET / HTTP/1.0\r\n\r\n' >&"$fd" &&
		same "$(timeout 60 cat <&"$fd" | summarise)" "$hello"
}

test_requests_may_arrive_in_any_pieces()
{
	same "$(printf %b "${post}Content-Length: 3\r\n\r\nabcGET /a%20b.txt HTTP/1.1\r\n\r\n$get" |
		dribble | exchange | summarise)" "405 200:file $hello"
}

test_a_long_pipeline_is_answered_in_full()
{
	same "$(for _ in {1..2000}; do printf %b "$get"; done | exchange | grep -c 'HTTP/1.1 200')" 2000
}

test_files_keep_their_place_in_a_pipeline()
{
	local file='GET /a%20b.txt?x HTTP/1.1\r\n\r\n'

	gets "$hello 200:file 200:file 404 $hello" "$get$file${file}GET /none HTTP/1.1\r\n\r\n$get"
}

test_a_large_file_arrives_whole()
{
	curl -sS "http://127.0.0.1:$port/dir/large" | cmp - "$root/dir/large"
}

test_a_client_that_does_not_read_holds_up_no_other()
{
	connect && printf 'GET /dir/large HTTP/1.1\r\n\r\n%.0s' {1..9} >&"$fd" &&
		gets 200:file 'GET /a%20b.txt HTTP/1.1\r\n\r\n' && exec {fd}>&-
}

test_only_regular_files_under_the_root_are_served()
{
	gets 403 'GET /'{../secret,%2e%2e/secret,dir/../../secret,link}' HTTP/1.1\r\n\r\n' &&
		gets 404 'GET /'{dir,fifo,"$tmp/secret"}' HTTP/1.1\r\n\r\n' &&
		gets 400 'GET /'{%00,%2,%zz}' HTTP/1.1\r\n\r\n' &&
		start_own && gets 404 'GET /a%20b.txt HTTP/1.1\r\n\r\n'
}

test_a_body_is_never_read_as_a_request()
{
	gets "405 $hello" "${post}content-length: 27\r\n\r\n$get$get" &&
		gets "$hello $hello" "GET / HTTP/1.1\r\nContent-Length:  27 \r\n\r\n$get$get" &&
		gets 405 "${post}Expect: 100-continue\r\nContent-Length: 1\r\n\r\n$get" &&
		gets 413 "${post}Content-Length: 9999999\r\n\r\n$get" &&
		gets 501 "${post}Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n$get" &&
		gets 400 "${post}Content-Length"{': '{-1,+1,1x,,'1, 1',99999999999999999999},' : 1'}"\r\n\r\n$get" \
			"${post}Content-Length: 1\r\nContent-Length: 2\r\n\r\n$get"
}

test_malformed_input_gets_400_and_no_more()
{
	gets 400 {'GET','GET /',' / HTTP/1.1','GET  / HTTP/1.1','GET / HTTP/1.1 x','GET x HTTP/1.1'}"\r\n\r\n$get" \
		{'G\0T / HTTP/1.1','GET /\001 HTTP/1.1','GET / http/1.1'}"\r\n\r\n$get" \
		'GET / HTTP/1.1\r\n'{'no colon',': v',' folded: v','a: b\rc','a: \0'}"\r\n\r\n$get" \
		'GET / HT' &&
		gets 505 'GET / HTTP/2.0\r\n\r\n'
}

test_headers_past_8_kib_get_431()
{
	local fits

	printf -v fits 'GET / HTTP/1.1\\r\\nA: %8169s' ''
	gets "$hello" "$fits\r\n\r\n" &&
		gets 431 "$fits.\r\n\r\n" "$fits$(printf %99999s '')\r\n\r\n" \
			"GET / HTTP/1.1\r\n$(printf 'A: b\\r\\n%.0s' {1..2000})\r\n"
}

test_idle_and_stalled_connections_time_out()
{
	start_own --timeout 0.2 && connect && is_closed &&
		connect && printf 'GET / HT' >&"$fd" && is_closed
}

# A pipeline is answered within one second, or else some of its requests earn their way.
test_each_address_has_its_own_rate()
{
	local replies

	start_own --rate 2 || return
	replies=$(printf "$get%.0s" {1..100} | exchange | summarise)
	[[ $replies == "$hello $hello "*429* ]] || same "$replies" 'some 429' || return
	same "$(printf %b "$get$get" | exchange ,bind=127.0.0.2 | summarise)" "$hello $hello" &&
		sleep 0.6 && gets "$hello" "$get"
}

test_wrk_sees_no_error()
{
	local url=http://127.0.0.1:$port path seconds report

	for path in / /a%20b.txt; do
		# A run that ends before the first reply shows nothing.
		for seconds in 2 8 32; do
			report=$(wrk -t 1 -c 16 -d $seconds --timeout 60 "$url$path")
			[[ $report == *' requests in '* && $report != *@(errors|Non-2xx)* ]] ||
				same "$report" 'no errors' || return
			[[ $report == *' 0 requests'* ]] || continue 2
		done
		same "$report" 'some requests' || return
	done
}

test_bad_options_are_explained()
{
	fails_with 2 Usage kgo-httpd && fails_with 2 --rate kgo-httpd -l :0 --rate 0 &&
		fails_with 1 'No such file' kgo-httpd -l :0 --root "$tmp/none"
}

run_tests stop_own
