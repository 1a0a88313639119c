// SPDX-License-Identifier: GPL-2.0

package main

import (
	"sync"
)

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

func tryLocks(count int) int {
	var rw sync.RWMutex
	var mu sync.Mutex
	sem := make(chan struct{}, 1)
	for i := 0; i < count; i++ {
		rw.Lock()
		rw.Unlock()
		expect(rw.TryLock(), "RWMutex.TryLock")
		rw.Unlock()
		expect(rw.TryRLock(), "RWMutex.TryRLock")
		rw.RUnlock()
		expect(mu.TryLock(), "Mutex.TryLock")
		mu.Unlock()
		expect(trySend(sem, struct{}{}), "send")
		<-sem
	}
	return count
}

func broadcast(count int) (turns int) {
	changed := sync.NewCond(new(sync.Mutex))
	together(size, func(int) {
		changed.L.Lock()
		for all := size; all <= count; all += size {
			if turns++; turns == all {
				changed.Broadcast()
			}
			for turns < all {
				changed.Wait()
			}
		}
		changed.L.Unlock()
	})
	return turns
}
