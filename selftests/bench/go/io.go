// SPDX-License-Identifier: GPL-2.0

package main

import (
	"io"
	"net"
	"os"
)

// writeAndRead closes both ends.
func writeAndRead(w io.WriteCloser, r io.ReadCloser, count int) (ops int) {
	defer w.Close()
	defer r.Close()
	message := make([]byte, 64)
	for ; ops < count; ops += size {
		for i := 0; i < size; i++ {
			_, err := w.Write(message)
			check(err)
		}
		for i := 0; i < size; i++ {
			_, err := r.Read(message)
			check(err)
		}
	}
	return ops
}

func udp(count int) int {
	self := &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7878}
	sock, err := net.DialUDP("udp", self, self)
	check(err)
	return writeAndRead(sock, sock, count)
}

func pipe(count int) int {
	r, w, err := os.Pipe()
	check(err)
	return writeAndRead(w, r, count)
}
