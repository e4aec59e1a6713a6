package facts

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Differences says, in words for a log, which facts are no longer true. It names each path once.
// Changed programs come first, because a new compiler makes every other difference beside the point.
func (v *View) Differences(ctx context.Context, facts []Fact) []string {
	var programs, others []string
	named := map[string]bool{}
	for _, fact := range facts {
		if ctx.Err() != nil {
			break
		}
		answer, info, err := v.ask(fact.Question)
		if err == nil && answer == fact.Answer {
			continue
		}
		subject, change := fact.Path, "cannot be read"
		if err == nil {
			subject, change = fact.describeChange(answer)
		}
		if named[subject] {
			continue
		}
		named[subject] = true
		if fact.Kind == Content && isProgram(info) {
			programs = append(programs, subject+" "+change)
		} else {
			others = append(others, subject+" "+change)
		}
	}
	return append(programs, others...)
}

func isProgram(info fs.FileInfo) bool { return info != nil && typeOf(info) == executable }

// describeChange returns the file or variable that now gives another answer, and what has happened to it.
func (f Fact) describeChange(now string) (subject, change string) {
	switch {
	case f.Kind == Setting:
		return "the variable " + f.Path, "changed"
	case f.Kind == Processor:
		return "the host CPU", "changed"
	case f.Kind == FirstProgram || f.Kind == AllMatches:
		return describeSearch(f.Path, splitPaths(f.Answer), splitPaths(now))
	case f.Kind == Listing:
		return describeListing(f.Path, f.Answer, now)
	case f.Kind == Placement:
		return f.Path, "has another layout for " + f.Detail
	case now == absent:
		return f.Path, "is gone"
	case f.Answer == absent:
		return f.Path, "is new"
	case f.Kind == Presence:
		return f.Path, fmt.Sprintf("changed from %s to %s", f.Answer, now)
	case f.Kind == Location:
		return f.Path, fmt.Sprintf("now leads to %s instead of %s", now, f.Answer)
	case f.Kind == Identity:
		return f.Path, "or a header equal to it changed between being a link and a copy"
	case strings.HasPrefix(now, interfacePrefix):
		return f.Path, "has other symbols or dependencies"
	}
	return f.Path, "changed"
}

func describeSearch(variable string, before, now []string) (subject, change string) {
	if path, found := firstNotIn(now, before); found {
		return path, "is new on " + variable
	}
	if path, found := firstNotIn(before, now); found {
		return path, "is no longer on " + variable
	}
	return now[0], "has another place in the order of " + variable
}

func describeListing(dir, before, now string) (subject, change string) {
	if name, found := firstNotIn(splitListing(now), splitListing(before)); found {
		return Join(dir, name), "is new"
	}
	name, _ := firstNotIn(splitListing(before), splitListing(now))
	return Join(dir, name), "is gone"
}

func splitListing(answer string) []string {
	return strings.FieldsFunc(answer, func(c rune) bool { return c == '/' })
}

func firstNotIn(items, others []string) (item string, found bool) {
	for _, item := range items {
		if !slices.Contains(others, item) {
			return item, true
		}
	}
	return "", false
}

// Digest returns a digest of a file's content, or "" if it has none.
func (f *Files) Digest(path string) string {
	answer, _, _ := f.askFile(Question{Kind: Content, Path: path})
	return answer
}
