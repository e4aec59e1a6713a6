package cache

import (
	"github.com/e2elit/e2elit/internal/cache/facts"
)

// A kind says how a command was handled, in the words of the log.
type kind string

const (
	hit             kind = "hit"
	miss            kind = "miss"
	uncached        kind = "not cached"
	verified        kind = "hit, verified"
	stale           kind = "STALE entry, removed"
	notReproducible kind = "hit, but the build is not reproducible"
)

// A response is the result of a request.
type response struct {
	kind    kind
	reason  error // why it is uncached or stale
	missed  missReason
	fast    string       // how it was built without the driver, if it was
	notFast error        // why it was not, although it might have been
	inputs  []facts.Fact // nil if they are not known
	status  int
	err     error // from starting or cancelling the compiler
}

func (r response) String() string {
	text := string(r.kind)
	switch {
	case r.kind == miss:
		text += ": " + r.missed.String()
	case r.reason != nil:
		text += ": " + r.reason.Error()
	}
	switch {
	case r.fast != "":
		text += "; fast build: " + r.fast
	case r.notFast != nil:
		text += "; no fast build: " + r.notFast.Error()
	}
	return text
}
