package forkserver

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

// Expect names the sources of the run's tests, so that a server can start for the first test that needs it.
// It must be called before Compile. The files are read when the first pass has to run.
func (p *Pool) Expect(sources []string) {
	p.sharingSources = sync.OnceValue(func() map[string]bool { return sourcesThatShare(sources) })
}

// The options of a test are known only once it runs. Until then its first RUN line stands for them.
var runLine = regexp.MustCompile(`RUN:[^\r\n]*`)

// sourcesThatShare returns those that probably have the same options and prefix as another. A wrong guess costs a
// server that is used once, or a pass that is not forked.
func sourcesThatShare(sources []string) map[string]bool {
	type signature struct{ runLine, prefix string }
	first := map[signature]string{}
	sharing := map[string]bool{}
	for _, path := range sources {
		data, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		text := strings.TrimPrefix(string(data), "\ufeff")
		var finder prefixFinder
		if _, err := finder.takeFrom(text, path, 0); err != nil {
			continue
		}
		key := signature{runLine.FindString(text), finder.prefix.String()}
		if other, found := first[key]; !found {
			first[key] = path
		} else if other != path {
			sharing[other] = true
			sharing[path] = true
		}
	}
	return sharing
}
