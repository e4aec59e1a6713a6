package testenv

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var fixSeed = sync.OnceFunc(func() {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		_ = seed.Value.Set("1") // a number is always valid
	}
})

// Property is rapid.Check with the same cases on every run, unless -rapid.seed asks for others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	fixSeed()
	rapid.Check(t, property)
}
