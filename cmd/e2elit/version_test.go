package main

import "testing"

func TestDescribeBuild(t *testing.T) {
	const (
		full     = "0123456789abcdef0123456789abcdef01234567"
		short    = "commit 0123456789ab"
		untagged = nextRelease + "-dev"
	)
	for _, c := range []struct{ version, revision, name, source string }{
		{"v0.1.0", full, "v0.1.0", short},
		{"v0.1.0", "", "v0.1.0", "commit tagged v0.1.0"},
		{"v0.2.0-rc-1", "", "v0.2.0-rc-1", "commit tagged v0.2.0-rc-1"},
		{"v0.0.0-20260102030405-0123456789ab", "", untagged, short},
		{"v0.1.1-0.20260102030405-0123456789ab+dirty", full, untagged + "+dirty", short},
		{untagged + "+dirty", full, untagged + "+dirty", short},
		{untagged, "", untagged, "commit unknown"},
		{"(devel)", "", untagged, "commit unknown"},
	} {
		if name, source := describeBuild(c.version, c.revision); name != c.name || source != c.source {
			t.Errorf("%s at %q is %s (%s), want %s (%s)", c.version, c.revision, name, source, c.name, c.source)
		}
	}
}
