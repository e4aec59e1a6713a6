package mixed

import (
	"testing"

	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func TestPasses(t *testing.T)   { t.Log("chatter") }
func TestFails(t *testing.T)    { t.Error("why it fails") }
func TestLacks(t *testing.T)    { testenv.Program(t, "no-such-program") }
func TestLacksToo(t *testing.T) { testenv.Program(t, "no-such-program") }
