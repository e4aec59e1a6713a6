package facts

import (
	"fmt"
	"os"
	"strings"

	"github.com/e2elit/e2elit/internal/cache/host"
)

const pathSeparator = "\x00"

// ReadWithIdentity records the content of each path and, among those with equal content, which are the same file.
// The compiler skips a second name for a header that it has seen, but reads a copy.
func (r *Recorder) ReadWithIdentity(paths []string) {
	var digests []string
	groups := map[string][]string{}
	for _, path := range paths {
		r.Read(Content, path)
		digest := r.answers[Question{Kind: Content, Path: path}]
		if groups[digest] == nil {
			digests = append(digests, digest)
		}
		groups[digest] = append(groups[digest], path)
	}
	for _, digest := range digests {
		if group := groups[digest]; len(group) > 1 {
			r.record(Question{Identity, group[0], strings.Join(group[1:], pathSeparator)})
		}
	}
}

// identities numbers the files in order of appearance, so that the answer is the same in a fresh checkout.
func identities(paths []string) (string, error) {
	seen := map[[2]uint64]int{}
	numbers := make([]int, len(paths))
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return "", Unreadable(err)
		}
		stamp := host.StampOf(info)
		file := [2]uint64{stamp.Device, stamp.Inode}
		if seen[file] == 0 {
			seen[file] = i + 1
		}
		numbers[i] = seen[file]
	}
	return fmt.Sprint(numbers), nil
}
