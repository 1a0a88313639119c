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
