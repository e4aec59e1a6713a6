package crashing

import (
	"os"
	"testing"
)

func TestEndsTheProgram(t *testing.T) {
	t.Log("last words")
	os.Exit(3)
}
