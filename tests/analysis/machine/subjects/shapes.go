package main

//go:noinline
func fill(limit int) (sum int) {
	for i := 0; i < limit; i++ {
		sum ^= i
	}
	return
}

func main() {
	println(fill(100000000))
}
