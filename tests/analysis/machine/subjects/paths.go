// usage: paths SCENE [MILLISECONDS]
// Burns CPU time at the end of known call paths.
package main

import (
	"os"
	"runtime"
	"strconv"
	"time"
)

var (
	sink   int
	kept   [][]*int
	length = 100 * time.Millisecond
	scenes = map[string]func(){"plain": plain, "collect": collect, "deep": deep, "clock": clock}
)

func repeat(work func()) {
	for start := time.Now(); time.Since(start) < length; {
		work()
	}
}

func foldedIn(i int) {
	sink += i * i % 1000003 // the inlined line
}

//go:noinline
func burn() {
	for i := 0; i < 300000; i++ {
		foldedIn(i) // the line of the inlined call
	}
}

//go:noinline
func middle() { burn() }

//go:noinline
func plain() { repeat(middle) }

// Large objects are allocated, and all are marked and swept, on the system stack.
//
//go:noinline
func allocate() {
	if kept = append(kept, make([]*int, 5000)); len(kept) > 200 {
		kept = nil
		runtime.GC()
	}
}

//go:noinline
func collect() { repeat(allocate) }

//go:noinline
func recurse(depth int) int {
	var room [128]int
	room[depth] = depth
	if depth > 1 {
		return recurse(depth-1) + room[sink&127]
	}
	repeat(middle)
	return room[sink&127]
}

//go:noinline
func deep() { sink += recurse(100) }

// The vDSO is called on the system stack.
//
//go:noinline
func clock() { repeat(func() {}) }

func main() {
	if len(os.Args) > 2 {
		milliseconds, _ := strconv.Atoi(os.Args[2])
		length = time.Duration(milliseconds) * time.Millisecond
	}
	scenes[os.Args[1]]()
}
