// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"runtime"
	"sync"
	"syscall"
	"time"
)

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

func park(count int) int {
	permits := [2]chan struct{}{make(chan struct{}, 1), make(chan struct{}, 1)}
	permits[0] <- struct{}{}
	together(2, func(task int) {
		own, other := permits[task], permits[1-task]
		for i := 0; i < count/2; i++ {
			<-own
			other <- struct{}{}
		}
	})
	return count / 2 * 2
}

func cancelOne(count int) int {
	result := make(chan error, 1)
	for i := 0; i < count; i++ {
		ctx, cancel := context.WithCancel(context.Background())
		go func() {
			<-ctx.Done()
			result <- ctx.Err()
		}()
		runtime.Gosched()
		cancel()
		expect(<-result == context.Canceled, "cancel")
	}
	return count
}

func checkContext(count int) int {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for i := 0; i < count; i++ {
		select {
		case <-ctx.Done():
			expect(false, "Done")
		default:
		}
		check(ctx.Err())
	}
	return count
}

func lockThread(count int) int {
	for i := 0; i < count; i++ {
		runtime.LockOSThread()
		runtime.UnlockOSThread()
	}
	return count
}

// Unlike syscall.Getpid, Syscall tells the runtime that the call may block.
func blocking(count int) int {
	for i := 0; i < count; i++ {
		_, _, errno := syscall.Syscall(syscall.SYS_GETPID, 0, 0, 0)
		expect(errno == 0, "getpid")
	}
	return count
}

// As errgroup does after SetLimit.
func spawnLimit(count int) int {
	var wg sync.WaitGroup
	room := make(chan struct{}, size)
	task := func() {
		<-room
		wg.Done()
	}
	wg.Add(count)
	for i := 0; i < count; i++ {
		room <- struct{}{}
		go task()
	}
	wg.Wait()
	return count
}

func spawnLater(count int) (ops int) {
	var wg sync.WaitGroup
	task := func() { wg.Done() }
	for ; ops < count; ops += size {
		wg.Add(size)
		for i := 0; i < size; i++ {
			time.AfterFunc(10*time.Microsecond, task)
		}
		wg.Wait()
	}
	return ops
}

func report(count int) int {
	results := make(chan int, 2)
	for i := 0; i < count; i++ {
		go func(arg int) {
			results <- arg
			results <- arg
		}(i)
		expect(<-results == i && <-results == i, "report")
	}
	return count
}
