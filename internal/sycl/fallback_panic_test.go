package sycl

import (
	"context"
	"strings"
	"testing"

	"github.com/e2elit/e2elit/internal/base/panics"
)

func buggyQuery(context.Context) (int, error) { panic("a bug") }

func TestPanicOfAQueryReachesTheCaller(t *testing.T) {
	err := panics.AsError(func() error {
		_, err := withFallback(t.Context(), buggyQuery, func(context.Context) (int, error) { return 1, nil })
		return err
	})()
	if err == nil || !strings.Contains(err.Error(), "buggyQuery") {
		t.Errorf("got %v, want the panic's stack", err)
	}
}
