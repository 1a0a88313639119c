// SPDX-License-Identifier: GPL-2.0

package main

import (
	"log"
	"os"
	"sync"
	"syscall"
)

// As in read.h.
const (
	readDisk   = "/dev/nullb0"
	scratchDir = "/dev/shm"
	readSize   = 4096
	readBlocks = 1024
	readDepth  = 32
)

func readOffset(n int) int64 {
	return int64(n * 389 % readBlocks * readSize)
}

// The disk stays open between runs, since the last close empties its page cache.
func reads(flags int) func(count int) int {
	var disk *os.File
	return func(count int) int {
		if disk == nil {
			var err error
			if disk, err = os.OpenFile(readDisk, os.O_RDONLY|flags, 0); err != nil {
				log.Fatal(err)
			}
		}
		var readers sync.WaitGroup
		for first := 0; first < readDepth; first++ {
			readers.Add(1)
			go func(first int) {
				defer readers.Done()
				readEvery(disk, first, count)
			}(first)
		}
		readers.Wait()
		return count
	}
}

func readEvery(disk *os.File, first, count int) {
	// Direct I/O needs aligned memory.
	block, err := syscall.Mmap(-1, 0, readSize, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_ANON|syscall.MAP_PRIVATE)
	for n := first; n < count && err == nil; n += readDepth {
		_, err = disk.ReadAt(block, readOffset(n))
	}
	if err != nil {
		log.Fatal(err)
	}
	syscall.Munmap(block)
}
