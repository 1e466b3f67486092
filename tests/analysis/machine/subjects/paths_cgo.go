// With paths.go: scenes that run in C.
package main

/*
#cgo CFLAGS: -fomit-frame-pointer
static volatile long sum;
__attribute__((noinline)) void in_c(void) { for (long i = 0; i < 1000000; i++) sum += i; }
__attribute__((noinline)) void clobbering(void) {
	__asm__ volatile("mov $1000000, %%ebp; 1: dec %%ebp; jnz 1b" : : : "rbp");
}
*/
import "C"

//go:noinline
func callC() { C.in_c() }

func init() {
	scenes["cgo"] = func() { repeat(callC) }
	scenes["clobber"] = func() { repeat(func() { C.clobbering() }) }
}
