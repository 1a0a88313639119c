// SPDX-License-Identifier: GPL-2.0

// Command bench-http-go answers every request with 13 bytes.
package main

import (
	"flag"
	"io"
	"log"
	"net/http"
)

func main() {
	addr := flag.String("listen", "", "HOST:PORT")
	flag.Parse()
	if *addr == "" {
		log.Fatal("usage: bench-http-go --listen HOST:PORT")
	}
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		io.WriteString(w, "Hello, World!")
	})
	log.Fatal(http.ListenAndServe(*addr, nil))
}
