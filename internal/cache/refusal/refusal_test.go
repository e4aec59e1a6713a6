package refusal

import (
	"errors"
	"testing"
)

func TestReasonLeavesOutOnlyTheDetail(t *testing.T) {
	for _, c := range []struct {
		err  error
		want string
	}{
		{New("links a thin archive", "/a: b.a"), "links a thin archive"},
		{errors.New("the effects of -x a: b are not known"), "the effects of -x a: b are not known"},
	} {
		if got, _ := Split(c.err); got != c.want {
			t.Errorf("Split(%q) = %q, want %q", c.err, got, c.want)
		}
	}
}
