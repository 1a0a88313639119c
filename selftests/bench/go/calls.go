// SPDX-License-Identifier: GPL-2.0

package main

import (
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

func timer(count int) int {
	t := time.NewTimer(time.Minute)
	for i := 0; i < count; i++ {
		t.Reset(time.Minute)
		t.Stop()
	}
	return count
}

func trySend[T any](ch chan<- T, value T) bool {
	select {
	case ch <- value:
		return true
	default:
		return false
	}
}

func chanLife(count int) int {
	for i := 0; i < count; i++ {
		ch := make(chan int, 1)
		expect(trySend(ch, i) && len(ch) == 1, "send")
		select {
		case word := <-ch:
			expect(word == i, "receive")
		default:
			expect(false, "receive")
		}
		select {
		case ch <- i:
		case <-ch:
		default:
		}
		expect(len(ch) == 1, "select")
		close(ch)
	}
	return count
}

func ticker(count int) int {
	for i := 0; i < count; i++ {
		ticks := time.NewTicker(time.Nanosecond)
		<-ticks.C
		<-ticks.C
		ticks.Stop()
	}
	return count
}
