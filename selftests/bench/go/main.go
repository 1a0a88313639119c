// SPDX-License-Identifier: GPL-2.0

// A listener is plain TCP, as kgo's are, and not the dearer Multipath TCP.
//go:debug multipathtcp=0

// Command bench-go is the driver for the Go rows. The workloads and the driver
// protocol are defined in Documentation/performance.rst.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// A row does about count operations, and returns what ops of them cost.
type row func(count int) (amount int64, ops int)

// size is the size of the case; what that means is up to the row.
var size int

var rows = map[string]row{
	"spawn":          timed(spawn),
	"yield":          timed(yield),
	"independent":    timed(independent),
	"handoff":        percentile(50, handoff),
	"timer-idle-p50": percentile(50, timerIdle),
	"timer-idle-p99": percentile(99, timerIdle),
	"timer-busy-p50": percentile(50, timerBusy),
	"timer-busy-p99": percentile(99, timerBusy),
	"timer-churn":    timed(timerChurn),
	"pingpong":       timed(pingpong[int]),
	"skynet":         timed(skynet),
	"mpmc":           timed(mpmc),
	"select4":        timed(selectAll),
	"select":         timed(selectAll),
	"message":        timed(message),
	"sleep":          timed(sleep),
	"buffered":       timed(buffered),
	"lock":           timed(lock),
	"read-lock":      timed(readLock),
	"semaphore":      timed(semaphore),
	"once":           timed(once),
	"udp":            timed(udp),
	"pipe":           timed(pipe),
	"cond":           timed(cond),
	"join":           timed(join),
	"group":          timed(group),
	"timer":          timed(timer),
	"chan":           timed(chanLife),
	"ticker":         timed(ticker),
	"try-lock":       timed(tryLocks),
	"broadcast":      timed(broadcast),
	"wait-queue":     timed(cond),
	"park":           timed(park),
	"cancel":         timed(cancelOne),
	"check":          timed(checkContext),
	"lock-thread":    timed(lockThread),
	"blocking":       timed(blocking),
	"spawn-limit":    timed(spawnLimit),
	"spawn-later":    timed(spawnLater),
	"func":           timed(report),
	"eventfd":        timed(eventfd),
	"lines":          timed(lines),
	"dial":           timed(dial),
	"write-sync":     timed(writeSync),
	"mutex":          timed(mutex),
	"parked":         parked,
	"read-cached":    timed(reads(0)),
	"read-direct":    timed(reads(syscall.O_DIRECT)),
}

func timed(work func(count int) (ops int)) row {
	return func(count int) (int64, int) {
		start := time.Now()
		ops := work(count)
		return time.Since(start).Nanoseconds(), ops
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func expect(ok bool, what string) {
	if !ok {
		log.Fatal("wrong result of ", what)
	}
}

func number(s string) int {
	n, err := strconv.Atoi(s)
	check(err)
	return n
}

func main() {
	log.SetFlags(0)
	args := os.Args[1:]
	if len(args) == 0 {
		for name := range rows {
			fmt.Println(name, "go")
		}
		return
	}
	if len(args) != 6 || rows[args[0]] == nil {
		log.Fatal("usage: bench-go [CASE go PROCS WARMUP COUNT SIZE]")
	}

	run := rows[args[0]]
	size = number(args[5])
	runtime.GOMAXPROCS(number(args[2]))
	if warmup := number(args[3]); warmup > 0 {
		run(warmup)
	}
	fmt.Println(run(number(args[4])))
}
