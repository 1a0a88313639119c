// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"sync"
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
