// SPDX-License-Identifier: GPL-2.0

package main

import (
	"runtime"
	"sort"
	"sync/atomic"
	"syscall"
	"time"
)

// percentile makes a row of the p-th percentile of the delays that sample stores.
func percentile(p int, sample func(delays []time.Duration)) row {
	return func(count int) (int64, int) {
		delays := make([]time.Duration, count)
		sample(delays)
		sort.Slice(delays, func(i, j int) bool { return delays[i] < delays[j] })
		return delays[count*p/100].Nanoseconds(), 1
	}
}

func handoff(delays []time.Duration) {
	nap := syscall.NsecToTimespec(time.Millisecond.Nanoseconds())
	started := make(chan time.Time, 1)
	for i := range delays {
		go func() { started <- time.Now() }()
		blocked := time.Now()
		syscall.Nanosleep(&nap, nil)
		delays[i] = (<-started).Sub(blocked)
	}
}

func timerIdle(delays []time.Duration) {
	const nap = 100 * time.Microsecond
	for i := range delays {
		start := time.Now()
		time.Sleep(nap)
		delays[i] = time.Since(start) - nap
	}
}

func timerBusy(delays []time.Duration) {
	var done atomic.Bool
	together(1+4*runtime.GOMAXPROCS(0), func(i int) {
		if i == 0 {
			timerIdle(delays)
			done.Store(true)
		}
		for !done.Load() {
			compute(100)
			runtime.Gosched()
		}
	})
}
