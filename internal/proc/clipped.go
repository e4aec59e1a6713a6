package proc

import (
	"bytes"
	"fmt"
	"slices"
)

// A ClippedBuffer keeps the first Head and the last Tail bytes written to it.
// It allocates only as data arrives, and is not safe for concurrent use.
type ClippedBuffer struct {
	Head, Tail int

	head   []byte
	ring   []byte
	oldest int // where the ring starts, once it is full
	total  int64
}

// Write never fails.
func (b *ClippedBuffer) Write(data []byte) (int, error) {
	size := len(data)
	b.total += int64(size)
	b.head, data = fill(b.head, b.Head, data)
	b.ring, data = fill(b.ring, b.Tail, data)
	data = data[max(0, len(data)-b.Tail):]
	for len(data) > 0 {
		n := copy(b.ring[b.oldest:], data)
		b.oldest = (b.oldest + n) % b.Tail
		data = data[n:]
	}
	return size, nil
}

func fill(kept []byte, limit int, data []byte) (filled, rest []byte) {
	n := min(limit-len(kept), len(data))
	return append(kept, data[:n]...), data[n:]
}

// Len returns the number of bytes written, kept or not.
func (b *ClippedBuffer) Len() int64 { return b.total }

// String returns what was kept, with a line that says how much is missing, if anything is.
func (b *ClippedBuffer) String() string {
	return b.Excerpt(b.Head+b.Tail, 0)
}

// Excerpt is String within a smaller size. Each line counts for perLine more
// bytes than it has, for callers that will put something in front of it.
func (b *ClippedBuffer) Excerpt(size, perLine int) string {
	kept := slices.Concat(b.head, b.ring[b.oldest:], b.ring[:b.oldest])
	head, tail := kept, kept
	if int64(len(kept)) < b.total {
		head, tail = kept[:len(b.head)], kept[len(b.head):]
	} else if len(kept)+perLine*bytes.Count(kept, newline) <= size {
		return string(kept)
	}
	headSize := int(int64(size) * int64(b.Head) / int64(b.Head+b.Tail))
	head = firstLines(head, headSize, perLine)
	tail = lastLines(tail, size-headSize, perLine)
	cut := b.total - int64(len(head)+len(tail))
	gap := ""
	if len(head) > 0 && !bytes.HasSuffix(head, newline) {
		gap = "\n"
	}
	return fmt.Sprintf("%s%s[... %d bytes cut ...]\n%s", head, gap, cut, tail)
}

var newline = []byte{'\n'}

// longLine is the most bytes that are dropped in order to cut between two lines.
const longLine = 1024

func firstLines(data []byte, size, perLine int) []byte {
	end := 0
	for ; end < len(data) && size >= cost(data[end], perLine); end++ {
		size -= cost(data[end], perLine)
	}
	if i := bytes.LastIndexByte(data[:end], '\n'); i >= 0 && end-i <= longLine {
		end = i + 1
	}
	return data[:end]
}

func lastLines(data []byte, size, perLine int) []byte {
	start := len(data)
	for ; start > 0 && size >= cost(data[start-1], perLine); start-- {
		size -= cost(data[start-1], perLine)
	}
	if i := bytes.IndexByte(data[start:], '\n'); i >= 0 && i < longLine && start+i+1 < len(data) {
		start += i + 1
	}
	return data[start:]
}

func cost(c byte, perLine int) int {
	if c == '\n' {
		return 1 + perLine
	}
	return 1
}
