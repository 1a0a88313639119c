// SPDX-License-Identifier: GPL-2.0

package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"syscall"
)

// writeAndRead closes both ends.
func writeAndRead(w io.WriteCloser, r io.ReadCloser, message []byte, count int) (ops int) {
	defer w.Close()
	defer r.Close()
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

func openUDP() *net.UDPConn {
	self := &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7878}
	sock, err := net.DialUDP("udp", self, self)
	check(err)
	return sock
}

func udp(count int) int {
	sock := openUDP()
	return writeAndRead(sock, sock, make([]byte, 64), count)
}

func pipe(count int) int {
	r, w, err := os.Pipe()
	check(err)
	return writeAndRead(w, r, make([]byte, 64), count)
}

func eventfd(count int) int {
	const semaphore = 1 // EFD_SEMAPHORE
	fd, _, errno := syscall.Syscall(syscall.SYS_EVENTFD2, 0, semaphore|syscall.O_NONBLOCK, 0)
	expect(errno == 0, "eventfd")
	counter := os.NewFile(fd, "eventfd")
	return writeAndRead(counter, counter, binary.LittleEndian.AppendUint64(nil, 1), count)
}

func lines(count int) (ops int) {
	sock := openUDP()
	defer sock.Close()
	r, w := bufio.NewReader(sock), bufio.NewWriter(sock)
	tag := make([]byte, 4)
	for ; ops < count; ops += size {
		for i := 0; i < size; i++ {
			w.WriteString("key ")
			fmt.Fprintf(w, "%d\n", i)
		}
		check(w.Flush())
		for i := 0; i < size; i++ {
			text, err := r.Peek(1)
			expect(err == nil && text[0] == 'k', "Peek")
			_, err = io.ReadFull(r, tag)
			check(err)
			text, err = r.ReadSlice('\n')
			check(err)
			key, err := strconv.Atoi(string(text[:len(text)-1]))
			expect(err == nil && key == i, "Atoi")
		}
	}
	return ops
}

// Keep-alive is off until it is asked for, since by default it takes four calls at each end.
func dial(count int) int {
	config, dialer := net.ListenConfig{KeepAlive: -1}, net.Dialer{KeepAlive: -1}
	listener, err := config.Listen(context.Background(), "tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	address, message := listener.Addr().String(), make([]byte, 1)
	for i := 0; i < count; i++ {
		conn, err := dialer.Dial("tcp", address)
		check(err)
		client := conn.(*net.TCPConn)
		server, err := listener.Accept()
		check(err)
		check(client.SetKeepAlive(true))
		local, peer := client.LocalAddr().(*net.TCPAddr), server.RemoteAddr().(*net.TCPAddr)
		expect(local.Port == peer.Port, "address")
		_, err = client.Write(message)
		check(err)
		check(client.CloseWrite())
		_, err = server.Read(message)
		check(err)
		check(server.Close())
		check(client.Close())
	}
	return count
}

func writeSync(count int) int {
	file, err := os.CreateTemp(scratchDir, "bench")
	check(err)
	defer file.Close()
	check(os.Remove(file.Name()))
	block := make([]byte, readSize)
	for i := 0; i < count; i++ {
		_, err := file.WriteAt(block, 0)
		check(err)
		check(file.Sync())
	}
	return count
}
