// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"io"
	"log"
	"net"
	"os"
	"sync"
	"time"
)

func buffered(count int) (ops int) {
	ch := make(chan int, size)
	for ; ops < count; ops += size {
		for i := 0; i < size; i++ {
			ch <- i
		}
		for i := 0; i < size; i++ {
			<-ch
		}
	}
	return ops
}

func lock(count int) int {
	var mu sync.Mutex
	for i := 0; i < count; i++ {
		mu.Lock()
		mu.Unlock()
	}
	return count
}

func readLock(count int) int {
	var mu sync.RWMutex
	for i := 0; i < count; i++ {
		mu.RLock()
		mu.RUnlock()
	}
	return count
}

func semaphore(count int) int {
	sem := make(chan struct{}, 1)
	for i := 0; i < count; i++ {
		sem <- struct{}{}
		<-sem
	}
	return count
}

func once(count int) int {
	var first sync.Once
	for i := 0; i < count; i++ {
		first.Do(func() {})
	}
	return count
}

func cond(count int) (turns int) {
	changed := sync.NewCond(new(sync.Mutex))
	together(2, func(task int) {
		changed.L.Lock()
		for i := 0; i < count/2; i++ {
			for turns%2 != task {
				changed.Wait()
			}
			turns++
			changed.Signal()
		}
		changed.L.Unlock()
	})
	return turns
}

func join(count int) int {
	result := make(chan int, 1)
	task := func() { result <- 0 }
	for i := 0; i < count; i++ {
		go task()
		<-result
	}
	return count
}

func group(count int) int {
	parent, stop := context.WithCancel(context.Background())
	defer stop()
	var wg sync.WaitGroup
	for i := 0; i < count; i++ {
		ctx, cancel := context.WithCancel(parent)
		wg.Add(1)
		go func() {
			<-ctx.Done()
			wg.Done()
		}()
		cancel()
		wg.Wait()
	}
	return count
}

func timer(count int) int {
	t := time.NewTimer(time.Minute)
	for i := 0; i < count; i++ {
		t.Reset(time.Minute)
		t.Stop()
	}
	return count
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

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
