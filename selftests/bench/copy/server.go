// SPDX-License-Identifier: GPL-2.0

// Command bench-copy-go copies each connection back to itself. Between TCP
// connections, io.Copy uses splice.
package main

import (
	"flag"
	"io"
	"log"
	"net"
)

func main() {
	addr := flag.String("listen", "", "HOST:PORT")
	flag.Parse()
	listener, err := net.Listen("tcp", *addr)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go func() {
				defer conn.Close()
				io.Copy(conn, conn)
			}()
		}
	}
	log.Fatal(err)
}
