// SPDX-License-Identifier: GPL-2.0

package main

import (
	"runtime"
	"sync"
	"time"
)

// together runs body(0) to body(n-1) as goroutines and waits for them.
func together(n int, body func(i int)) {
	var wg sync.WaitGroup
	wg.Add(n)
	for i := 0; i < n; i++ {
		go func(i int) {
			body(i)
			wg.Done()
		}(i)
	}
	wg.Wait()
}

// compute takes steps of xorshift64. Inlined, it could be optimised away.
//
//go:noinline
func compute(steps int) uint64 {
	x := uint64(1)
	for i := 0; i < steps; i++ {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	return x
}

func spawn(count int) (ops int) {
	var wg sync.WaitGroup
	task := func() { wg.Done() } // One closure, not an allocation per task.
	for ; ops < count; ops += size {
		wg.Add(size)
		for i := 0; i < size; i++ {
			go task()
		}
		wg.Wait()
	}
	return ops
}

// share is each task's part of count: at least a few, however many tasks there are.
func share(count int) int {
	if count < 4*size {
		return 4
	}
	return count / size
}

func yield(count int) int {
	each := share(count)
	together(size, func(int) {
		for i := 0; i < each; i++ {
			runtime.Gosched()
		}
	})
	return size * each
}

func sleep(count int) int {
	each := share(count)
	together(size, func(int) {
		for i := 0; i < each; i++ {
			time.Sleep(100 * time.Microsecond)
		}
	})
	return size * each
}

func independent(count int) int {
	together(count, func(int) { compute(50000) })
	return count
}
