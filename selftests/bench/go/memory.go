// SPDX-License-Identifier: GPL-2.0

package main

import (
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
)

// footprint returns the bytes of anonymous memory and page tables in use.
func footprint() (bytes int64) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range strings.Split(string(status), "\n") {
		var key string
		var kib int64
		fmt.Sscan(line, &key, &kib)
		if key == "RssAnon:" || key == "VmPTE:" {
			bytes += kib << 10
		}
	}
	return bytes
}

func parked(count int) (int64, int) {
	var started sync.WaitGroup
	gate := make(chan int)
	defer close(gate)

	before := footprint()
	started.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			started.Done()
			<-gate
		}()
	}
	started.Wait()
	return footprint() - before, count
}
