package cache

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const sizeUnits = "KMGT"

// ParseSize reads a size such as 5G, 1.5GB or 512MiB. Units are powers of 1024; a bare number is bytes.
func ParseSize(text string) (int64, error) {
	upper := strings.ToUpper(strings.TrimSpace(text))
	unit := strings.TrimLeft(upper, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(upper, unit), 64)
	size := number * unitSize(strings.TrimSpace(unit))
	if err != nil || size < 1 || size >= math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size; write a positive number with K, M, G or T, such as 5G", text)
	}
	return int64(size), nil
}

// unitSize returns 0 for an unknown unit.
func unitSize(unit string) float64 {
	if unit == "" || unit == "B" {
		return 1
	}
	power := strings.IndexByte(sizeUnits, unit[0])
	if power < 0 || !slices.Contains([]string{"", "B", "IB"}, unit[1:]) {
		return 0
	}
	return math.Pow(1024, float64(power+1))
}

func formatSize(bytes int64) string {
	text := fmt.Sprintf("%d B", bytes)
	for _, unit := range sizeUnits {
		if scaled := float64(bytes) / unitSize(string(unit)); scaled >= 1 {
			text = fmt.Sprintf("%.1f %ciB", scaled, unit)
		}
	}
	return text
}
