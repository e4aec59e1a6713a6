package affected

import (
	"encoding/binary"
	"encoding/gob"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/e2elit/e2elit/internal/base/files"
)

const (
	recordName    = ".e2elit-inputs"
	recordVersion = 1
	// maxInputs bounds a record, which keeps the paths of old toolchains. A larger one is begun again.
	maxInputs = 500_000
)

// A record holds what the compiles of a suite's tests read when they last ran. It is only ever a shortcut:
// a test that it lacks counts as affected, so a record that cannot be read is an empty one.
type record struct {
	FormatVersion int
	Inputs        []input
	Tests         map[string]compiled // by path in the suite

	numbers map[input]int // into Inputs
}

// An input is a file that a compile read, or a place where it looked for one in vain.
type input struct {
	Path   string
	Absent bool
}

// compiled is what is known of one test's compiles.
type compiled struct {
	Commands string    // their digest
	Time     time.Time // no input had changed since then when they ran
	Inputs   numberSet // into record.Inputs
}

// A numberSet holds the differences between its sorted numbers as varints, which is about a byte for each.
type numberSet []byte

func newNumberSet(numbers []int) (set numberSet) {
	slices.Sort(numbers)
	last := 0
	for _, number := range slices.Compact(numbers) {
		set = binary.AppendUvarint(set, uint64(number-last))
		last = number
	}
	return set
}

// all yields -1 at damage.
func (set numberSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest, number := set, 0; len(rest) > 0; {
			difference, size := binary.Uvarint(rest)
			if size <= 0 || difference > maxInputs {
				yield(-1)
				return
			}
			number += int(difference)
			if rest = rest[size:]; !yield(number) {
				return
			}
		}
	}
}

func newRecord() *record { return &record{FormatVersion: recordVersion, Tests: map[string]compiled{}} }

func readRecord(execRoot string) *record {
	file, err := os.Open(filepath.Join(execRoot, recordName))
	if err != nil {
		return newRecord()
	}
	defer func() { _ = file.Close() }() // it was only read
	r := newRecord()
	if gob.NewDecoder(file).Decode(r) != nil || r.FormatVersion != recordVersion || len(r.Inputs) > maxInputs {
		return newRecord()
	}
	return r
}

func (r *record) numberOf(in input) int {
	if r.numbers == nil {
		r.numbers = make(map[input]int, len(r.Inputs))
		for number, known := range r.Inputs {
			r.numbers[known] = number
		}
	}
	number, known := r.numbers[in]
	if !known {
		number = len(r.Inputs)
		r.numbers[in] = number
		r.Inputs = append(r.Inputs, in)
	}
	return number
}

// addTo stores r's tests in the record of an execution root. Of two runs that do so at once, one may lose its
// tests. Their earlier entries stay true, because an entry says when it was made.
func (r *record) addTo(execRoot string) error {
	stored := readRecord(execRoot)
	renumbered := make([]int, len(r.Inputs))
	for i, in := range r.Inputs {
		renumbered[i] = stored.numberOf(in)
	}
	var numbers []int
	for path, test := range r.Tests {
		numbers = numbers[:0]
		for number := range test.Inputs.all() {
			numbers = append(numbers, renumbered[number])
		}
		test.Inputs = newNumberSet(numbers)
		stored.Tests[path] = test
	}
	return files.WriteAtomic(filepath.Join(execRoot, recordName), func(w io.Writer) error {
		return gob.NewEncoder(w).Encode(stored)
	})
}
