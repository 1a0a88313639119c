// SPDX-License-Identifier: GPL-2.0

// Command bench-echo-go is an echo server with a goroutine per connection.
package main

import (
	"flag"
	"log"
	"net"
)

func echo(conn net.Conn) {
	defer conn.Close()
	buf := make([]byte, 4096)
	for {
		n, err := conn.Read(buf)
		if err != nil {
			return
		}
		if _, err := conn.Write(buf[:n]); err != nil {
			return
		}
	}
}

func main() {
	addr := flag.String("listen", "", "HOST:PORT")
	flag.Parse()
	if *addr == "" {
		log.Fatal("usage: bench-echo-go --listen HOST:PORT")
	}
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go echo(conn)
	}
}
