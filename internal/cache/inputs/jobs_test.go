package inputs

import (
	"slices"
	"testing"
)

func FuzzParseJobListing(f *testing.F) {
	f.Add("Target: x86_64\n \"/bin/clang-22\" \"-cc1\" \"-Ia\"\n \"/bin/llvm-foreach\" \"--\" \"/bin/llvm-spirv\"\n")
	f.Add(" \"/bin/x86_64-ld\" \"-o\" \"a\"\n \"ld\" \"-L\" \"\"\n")
	f.Add(" \"/bin/clang\" \"-DA=cut\nin two\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		listing := parseJobListing(text)
		isAccepted := listing.check(true) == nil
		for _, j := range listing.jobs {
			if _, isKnown := helpers[j.name()]; isAccepted && !isKnown {
				t.Errorf("%q is accepted, although its inputs are unknown", j)
			}
			if slices.Contains(j.paths(), "") || len(j.values("-I", "-L")) >= len(j) {
				t.Errorf("%q has the paths %q and the folders %q", j, j.paths(), j.values("-I", "-L"))
			}
		}
		if isAccepted && !slices.ContainsFunc(listing.jobs, job.links) {
			t.Errorf("%q is accepted as a link", listing.jobs)
		}
	})
}
