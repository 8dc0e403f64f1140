package sample

import (
	"os"
	"testing"
)

//go:noinline
func tested(number int) int {
	return number % 2
}

func TestHalfAreOdd(t *testing.T) {
	sum := 0
	for i := 0; i < 1000; i++ {
		sum += tested(i)
	}
	if sum != 500 || os.Getenv("SAMPLE_FAILS") != "" {
		t.Fail()
	}
}
