// Command sluice is a digital twin for lossless RDMA fabrics.
package main

import (
	"os"
	"runtime"

	"github.com/sluice-fabric/sluice/internal/cli"
)

func main() {
	// Memory that is never touched takes no pages, and keeps the collector from running over and over while the heap is small.
	ballast := make([]byte, 48<<20)
	status := cli.Main(os.Args[1:], os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
