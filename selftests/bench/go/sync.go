// SPDX-License-Identifier: GPL-2.0

package main

import (
	"log"
	"runtime"
	"sync"
	"time"
)

func pingpong[T any](count int) int {
	var ball T
	ping, pong := make(chan T), make(chan T)
	go func() {
		for v := range ping {
			pong <- v
		}
	}()
	for i := 0; i < count; i++ {
		ping <- ball
		ball = <-pong
	}
	close(ping)
	return count
}

func message(count int) int {
	return map[int]func(int) int{
		1:     pingpong[[1]byte],
		64:    pingpong[[64]byte],
		4096:  pingpong[[4096]byte],
		32768: pingpong[[32768]byte],
	}[size](count)
}

func skynetNode(parent chan<- int, first, leaves int) {
	if leaves == 1 {
		parent <- first
		return
	}
	children := make(chan int, 10)
	for i := 0; i < 10; i++ {
		go skynetNode(children, first+i*leaves/10, leaves/10)
	}
	sum := 0
	for i := 0; i < 10; i++ {
		sum += <-children
	}
	parent <- sum
}

func skynet(count int) (ops int) {
	const leaves, tasks = 100000, 111111
	root := make(chan int, 1)
	for ; ops < count; ops += tasks {
		go skynetNode(root, 0, leaves)
		if sum := <-root; sum != leaves*(leaves-1)/2 {
			log.Fatal("skynet: wrong sum ", sum)
		}
	}
	return ops
}

func mpmc(count int) int {
	const pairs = 4
	each := count / pairs
	ch := make(chan int, 128)
	together(2*pairs, func(task int) {
		for i := 0; i < each; i++ {
			if task < pairs {
				ch <- i
			} else {
				<-ch
			}
		}
	})
	return pairs * each
}

func mutex(count int) (ops int) {
	const tasks = 8
	var mu sync.Mutex
	together(tasks, func(int) {
		for i := 0; i < count/tasks; i++ {
			mu.Lock()
			ops++
			runtime.Gosched() // Or one P would never see contention.
			mu.Unlock()
		}
	})
	return ops
}

func timerChurn(count int) int {
	const timeout = time.Minute
	tasks, laps := size, share(count)
	links := make([]chan int, tasks)
	for i := range links {
		links[i] = make(chan int, 1)
	}
	links[0] <- 0
	together(tasks, func(task int) {
		timer := time.NewTimer(timeout)
		defer timer.Stop()
		for i := 0; i < laps; i++ {
			select {
			case token := <-links[task]:
				links[(task+1)%tasks] <- token
			case <-timer.C:
				log.Fatal("timer-churn: the token was lost")
			}
			timer.Reset(timeout)
		}
	})
	return tasks * laps
}
