// With paths.go: a scene that runs in C.
package main

/*
static volatile long sum;
__attribute__((noinline)) void in_c(void) { for (long i = 0; i < 1000000; i++) sum += i; }
*/
import "C"

//go:noinline
func callC() { C.in_c() }

func init() { scenes["cgo"] = func() { repeat(callC) } }
